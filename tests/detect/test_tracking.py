"""Each of the tracker's rules, in a scene that needs it."""

from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest
from msgspec.structs import replace

from localevents.columns import numbered, post_table
from localevents.detect.candidates import CANDIDATE
from localevents.detect.tracking import tracker
from localevents.detect.tracking.clusters import consider_cluster
from localevents.detect.tracking.matching import Candidate, is_same
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.records import to_micros
from localevents.text.table import TABLE_CATEGORIES
from tests.detect.scenes import FIRE, GIG, NOON, POWER_CUT, alerts, alone, in_city, latest, new_engine, run, scene

STRANDED = [
    "All flights cancelled at the airport, hundreds stranded",
    "Airport is shut, every flight on the board is cancelled",
    "Stuck on the plane for 3 hours, runway closed",
    "No flights leaving, queues out of the terminal",
]


def later(**time):
    return NOON + timedelta(**time)


def varied(texts, *endings):
    return [f"{ending} {text}" for ending in endings for text in texts]


def test_two_events_that_turn_out_to_be_one_are_merged():
    west, east = (
        scene(varied(POWER_CUT, name), name, lon=lon, at=later(minutes=at))
        for name, lon, at in (("ugh", -1.58, 0), ("oh", -1.52, 20))
    )
    everywhere = scene(
        varied(POWER_CUT, "help", "wow", "again", "so", "well"),
        "all",
        lon=-1.55,
        at=later(minutes=30),
        count=90,
        every_s=10,
        across_m=25_000,
    )
    first, second = latest(run(in_city(west, east, everywhere)).revisions)
    assert (second.status, second.merged_into) == ("merged", first.id)
    assert first.radius_m > 5000


def test_a_watched_candidate_keeps_its_id_when_it_is_alerted(city):
    revisions = run(city, sensitivity=0.1).revisions
    watched = {each.event.id for each in revisions if each.event.status == "watching"}
    assert watched & {alert.id for alert in alerts(revisions)}


def test_later_posts_join_without_a_cluster_and_bystanders_do_not():
    lone = scene(["the fire at the carpet factory is still burning"], "lone", at=later(minutes=70))
    bystanders = scene(["having a cup of tea", "my cat is asleep"], "by", at=NOON + timedelta(seconds=10), every_s=15)
    posts = alone(scene(FIRE), lone, bystanders)
    engine = new_engine()
    revisions = engine.feed(posts).revisions + engine.tick(to_micros(later(hours=2)))
    assert {posts["id"][seq].as_py() for each in revisions for seq in each.joined} == {
        "lone0",
        *(f"w{n}" for n in range(6)),
    }


def test_following_adds_a_post_where_no_cluster_is_tested(monkeypatch):
    posts = alone(scene(FIRE), scene(["the fire at the carpet factory is still burning"], "lone", at=later(minutes=70)))
    engine = new_engine()
    engine.feed(posts[:-1])
    monkeypatch.setattr("localevents.detect.tracking.tracker.consider_cluster", lambda *_: None)
    [event] = latest(engine.feed(posts[-1:]).revisions + engine.tick(to_micros(later(hours=2))))
    assert event.posts == 7


def test_a_passer_by_is_left_out_of_a_cluster_that_has_enough_witnesses(monkeypatch):
    posts = alone(scene(FIRE), scene(["having a cup of tea"], "by", at=later(minutes=10)))
    engine = new_engine()
    with monkeypatch.context() as unwatched:
        unwatched.setattr(tracker, "consider_cluster", lambda *_: None)
        engine.feed(posts)
    cluster = np.zeros((), CANDIDATE)[()]
    cluster["members"][:7], cluster["size"] = range(6, -1, -1), 7
    consider_cluster(engine._register, cluster, 0.9, True, np.zeros(0))
    assert sorted(engine.tick(engine.clock)[0].joined) == list(range(6))


@pytest.mark.parametrize(("people", "is_of_it"), [(100, True), (20, False)])
def test_nothing_can_be_told_apart_from_a_throng_on_its_own_spot(people, is_of_it):
    fire, gig = ([9 * (each == kind) for each in TABLE_CATEGORIES] for kind in ("fire", "concert"))
    tracked = TrackedEvent(number=1, id="a", scale=0, status="active", people=set(range(people)), votes=fire)
    seen = Candidate([1, 2, 3], tracked.centre, 1, gig, {-1, -2, -3}, 0, 0, set(), 0.0, False, False)
    assert is_same(tracked, seen) == is_of_it


def test_two_gatherings_in_one_building_are_told_apart_by_their_tags():
    talks = [
        "keynote is starting at the conference",
        "full room for this session",
        "great panel discussion at the congress",
        "inspiring speaker on stage",
        "workshop time at the summit",
        "networking at the conference",
    ]
    one = scene([f"{text} #zorbconf" for text in talks])
    other = scene([f"{text} today #quuxsummit" for text in reversed(talks)], "v", at=later(hours=1))
    assert len(alerts(run(in_city(one, other)).revisions)) == 2


def test_a_crowd_all_over_town_is_watching_a_screen():
    fans = scene(varied(GIG, "wow", "yes", "omg", "so", "ah"), every_s=15, across_m=12_000)
    assert [event for event in alerts(run(in_city(fans), sensitivity=1).revisions) if event.radius_m > 2000] == []


def test_a_fire_inside_a_power_cut_is_an_event_of_its_own():
    cut = scene(varied(POWER_CUT, "help", "wow", "again", "so", "well"), "cut", count=90, every_s=10, across_m=30_000)
    assert [event.category for event in latest(run(in_city(cut, scene(FIRE, at=later(minutes=20)))).revisions)] == [
        "outage",
        "fire",
    ]


def test_a_rise_in_severity_alerts_again_and_growth_alone_does_not():
    texts = [text for text in varied(FIRE, "wow", "omg", "look", "so", "hey", "ah", "oh") if "evacuated" not in text]
    revisions = run(alone(scene(texts))).revisions
    assert [each.event.severity for each in revisions if each.alert] == ["medium", "high"]
    assert len(revisions) > 5


@pytest.mark.parametrize(
    ("texts", "hours", "alerted"), [(FIRE, 5, 1), (FIRE, 9, 2), (POWER_CUT, 9, 1), (POWER_CUT, 14, 2)]
)
def test_an_ended_event_is_remembered_for_as_long_as_its_kind_lingers(texts, hours, alerted):
    again = scene(varied(texts, "oh no,"), "v", at=later(hours=hours))
    assert len(alerts(run(in_city(scene(texts), again)).revisions)) == alerted


def test_one_accounts_hourly_post_does_not_hide_the_next_fire():
    hourly = scene(["carpet factory fire smoke flames"], "h", at=later(hours=1), count=12, every_s=3600, author="w0")
    real = scene(varied(FIRE, "oh no,"), "v", at=later(hours=12, minutes=10))
    assert len(alerts(run(in_city(scene(FIRE), hourly, real)).revisions)) == 2


def test_nobody_witnesses_many_places_at_once():
    fires = [
        scene(varied(FIRE[:3], f"at number {n}"), f"f{n}-", lat=40 + n, at=later(seconds=5 * n), every_s=1)
        for n in range(12)
    ]
    trolls = [[replace(post, author=f"troll{at}") for at, post in enumerate(posts)] for posts in fires]
    assert len(alerts(run(alone(*fires), sensitivity=0.9).revisions)) >= 10
    assert len(alerts(run(alone(*trolls), sensitivity=0.9).revisions)) <= 2


def test_a_backlog_a_day_old_is_found_and_marked_as_late():
    live = scene(varied(FIRE, "now:"), "live", at=later(hours=26))
    backlog = [*scene(FIRE), *scene(varied(FIRE, "oh no,"), "v", at=later(hours=12))]
    step = run(numbered(post_table([*live, *backlog])))
    assert [(event.started_at, event.late) for event in alerts(step.revisions)] == [
        (later(hours=26), False),
        (NOON, True),
        (later(hours=12), True),
    ]


def test_a_post_that_is_too_far_from_the_clock_says_why_it_is_skipped():
    posts = [
        scene(FIRE[:1], name, at=at)[0] for name, at in (("a", NOON), ("b", later(days=-3)), ("c", later(days=400)))
    ]
    assert run(numbered(post_table(posts))).annotations["skipped"].to_pylist() == [None, "late", "ahead"]


def test_a_name_that_is_edited_out_does_not_come_back():
    engine, posts = (
        new_engine(),
        alone(scene([f"{text}, started by Zebulon Quarles" for text in FIRE[:4]] + FIRE[4:] + varied(FIRE, "look"))),
    )
    assert "Zebulon Quarles" in latest(engine.feed(posts[:4]).revisions)[0].keywords
    revisions = engine.edit(pa.table({"seq": range(4), "text": FIRE[:4]})) + engine.feed(posts[4:]).revisions
    assert len(revisions) > 1 and "Zebulon" not in repr(revisions)
    assert not any(b"Zebulon" in array.tobytes() for array in engine.snapshot().values())


def test_events_that_a_person_merged_stay_one():
    engine = new_engine()
    here, there = latest(
        engine.feed(alone(scene(FIRE), scene(varied(POWER_CUT, "oh"), "p", lat=53.85, at=later(minutes=6)))).revisions
    )
    merged, kept = (each.event for each in engine.merge(there.id, here.id))
    assert (merged.status, kept.authors, kept.category) == ("merged", 12, "fire")
    more = numbered(post_table(scene(varied(POWER_CUT, "still"), "q", lat=53.85, at=later(minutes=20))), 100)
    assert alerts(engine.feed(more).revisions) == []


def test_an_arenas_queue_is_the_same_concert():
    queue = scene(
        ["in the queue for the gig, cannot wait", "doors are open, concert time", "support band is playing already"],
        "q",
        lat=53.8142,
        at=NOON + timedelta(minutes=30),
        count=6,
        across_m=20,
    )
    assert len(alerts(run(in_city(queue)).revisions)) == 1
    assert len(alerts(run(in_city(scene(GIG, across_m=20), queue)).revisions)) == 1


def test_travellers_at_an_airport_raise_nothing_until_they_tell_of_disruption():
    travelling = [
        "Waiting for my flight at the airport",
        "On the plane, waiting for take-off",
        "Airport wifi is slow, flight in two hours",
        "Nearly missed my flight, ran through the terminal",
        "Layover at the airport, next flight at six",
        "Sitting at the gate waiting to board",
    ]
    assert not alerts(run(in_city(scene(travelling))).revisions)
    assert [event.category for event in alerts(run(in_city(scene(STRANDED))).revisions)] == ["transport"]


def test_one_publishers_accounts_on_one_coordinate_are_no_witnesses():
    news = [
        "Severe thunderstorms sweep the region, forecasters say https://example.org/1",
        "Storm front brings hail and damaging winds, officials report https://example.org/2",
        "Thunderstorm damage reported across the county https://example.org/3",
        "Violent storm hits city, authorities say https://example.org/4",
    ]
    assert alerts(run(in_city(scene(news))).revisions)
    assert not alerts(run(in_city(scene(news, across_m=0))).revisions)


def test_a_throngs_repeated_clusters_are_passed_over_and_its_posts_still_join(monkeypatch):
    considered, consider = [], tracker.consider_cluster
    monkeypatch.setattr(tracker, "consider_cluster", lambda *each: considered.append(1) or consider(*each))
    posts = alone(scene(varied(FIRE, *(f"number {n}," for n in range(50))), every_s=1))
    engine = new_engine()
    engine.feed(posts[:150])
    considered.clear()
    [event] = latest(engine.feed(posts[150:]).revisions + engine.tick(to_micros(later(hours=1))))
    assert event.posts == 300
    assert not considered


def test_a_second_hold_up_across_town_is_not_part_of_the_first():
    stuck = [
        "Our train has been stuck outside the station for an hour",
        "All trains cancelled, hundreds stranded on the platform",
        "Signal failure, no trains are moving",
        "Train services suspended, replacement buses nowhere to be seen",
    ]
    station = scene(stuck, lon=-1.6, across_m=900)
    airport = scene(STRANDED, "a", lon=-1.51, at=later(hours=10), across_m=3000)
    assert len(alerts(run(in_city(station, airport)).revisions)) == 2


def test_a_doubtful_cluster_needs_someone_who_tells_of_the_incident():
    words_only = ["fire drill at work tomorrow", "remember the big fire last year", "new smoke alarms fitted"]
    assert not alerts(run(in_city(scene(words_only))).revisions)


def test_an_ended_event_stays_so_and_lends_its_posts_to_no_other():
    revisions = run(in_city(scene(varied(FIRE, "wow", "omg", "look"), every_s=10))).revisions
    assert [each.event.status for each in revisions if each.event.detected_at].count("ended") == 1
