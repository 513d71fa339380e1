"""What is alerted and what is not."""

from datetime import timedelta

import pytest

from localevents.geo.distance import metres
from localevents.records import Post
from tests.detect.scenes import FIRE, NOON, POWER_CUT, alerts, alone, in_city, latest, run, scene


def test_an_ordinary_city_raises_nothing():
    assert alerts(run(in_city()).revisions) == []


def test_a_fire_is_alerted_once_within_minutes_with_its_evidence():
    revisions = run(in_city(scene(FIRE))).revisions
    [first], [last] = alerts(revisions), latest(revisions)
    # It is alerted again for the evacuation, which makes it graver.
    assert [revision.event.severity for revision in revisions if revision.alert] == ["medium", "high"]
    assert first.detected_at <= NOON + timedelta(minutes=3)
    assert (first.category, first.status, first.started_at) == ("fire", "active", NOON)
    assert metres(first.latitude, first.longitude, 53.81, -1.57) < 100
    assert first.title.startswith("Fire ")
    assert {"activity", "words"} <= set(first.signals)
    assert first.signals["activity"].observed > first.signals["activity"].usual
    assert first.examples[0].text == FIRE[0]
    assert (last.status, last.detected_at) == ("ended", first.detected_at)
    assert last.authors >= len(FIRE)
    assert "carpet factory" in last.keywords


@pytest.mark.parametrize(("lat", "lon"), [(0.5, 30), (65, 25), (-16.8, 179.9999), (51.48, 0), (82.5, -62.3)])
def test_a_fire_is_found_anywhere_with_no_history(lat, lon):
    [event] = alerts(run(alone(scene(FIRE, lat=lat, lon=lon))).revisions)
    assert metres(event.latitude, event.longitude, lat, lon) < 100


def test_one_person_is_not_an_event():
    assert alerts(run(in_city(scene(FIRE, count=30, author="ann"))).revisions) == []


def test_copies_of_an_advert_are_not_an_event():
    advert = ["Huge fire sale at Carpet World this weekend, 50% off every rug! Shop now https://example.com/sale"]
    assert alerts(run(in_city(scene(advert, count=30))).revisions) == []


def test_without_authors_distinct_texts_stand_in():
    posts = scene(FIRE)
    for post in posts:
        post.author = None
    assert [event.category for event in alerts(run(alone(posts)).revisions)] == ["fire"]


def test_two_fires_far_apart_are_two_events():
    elsewhere = scene([text.replace("carpet factory", "old school") for text in FIRE], "v", lat=55.95, lon=-3.19)
    assert len(alerts(run(alone(scene(FIRE), elsewhere)).revisions)) == 2


def test_a_power_cut_across_a_province_is_one_event():
    texts = [f"{text} {ending}" for ending in ("", "again", "ugh", "help", "wow") for text in POWER_CUT]
    revisions = run(in_city(scene(texts, count=120, every_s=10, across_m=40_000))).revisions
    [event] = latest(revisions)
    assert (event.category, event.severity) == ("outage", "high")
    assert event.radius_m > 10_000


def test_thousands_on_one_coordinate_are_one_event():
    [event] = latest(run(alone(scene(FIRE, count=5000, every_s=0.1, across_m=0))).revisions)
    assert event.authors > 4000


def test_a_fire_that_flares_up_again_reopens_without_an_alert():
    again = scene([f"it is back: {text}" for text in FIRE], "v", at=NOON + timedelta(hours=3))
    revisions = run(in_city(scene(FIRE), again)).revisions
    statuses = [revision.event.status for revision in revisions if revision.event.id == alerts(revisions)[0].id]
    assert not any(revision.alert for revision in revisions if revision.event.updated_at >= again[0].time)
    assert "active" in statuses[statuses.index("ended") :]


def test_posts_at_zero_zero_make_no_event_at_sea():
    assert alerts(run(alone(scene(FIRE, lat=0, lon=0, across_m=0, count=300))).revisions) == []


def test_a_whole_country_is_not_a_place_for_an_event():
    posts = [
        Post(id=str(n), time=NOON + timedelta(seconds=n), author=str(n), text="Heatwave across France this week")
        for n in range(200)
    ]
    assert alerts(run(alone(posts)).revisions) == []


def test_a_coarse_position_never_makes_a_small_event():
    [event] = alerts(run(alone(scene(FIRE, across_m=0, precision_m=5000, count=12))).revisions)
    assert event.radius_m >= 5000


def test_sensitivity_moves_the_threshold(city):
    low, high = (len(alerts(run(city, sensitivity=value).revisions)) for value in (0, 1))
    assert low < high
