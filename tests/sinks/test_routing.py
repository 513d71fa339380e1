import json
from datetime import timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from localevents.config import Config, Secret, Watch, Webhook
from localevents.records import SEVERITIES, UserError
from localevents.sinks.mqtt_topics import level
from localevents.sinks.notices import Change, Match, Memory
from localevents.sinks.outline import Outline
from localevents.sinks.routing import Router
from localevents.sinks.watches import Watches
from tests.sinks.samples import FIRE, awkward_text, revised, revision

HOOKS = tuple(Webhook(name=name, url=Secret("http://127.0.0.1/")) for name in ("desk", "phone"))
SQUARE = [[[4.8, 52.3], [5.0, 52.3], [5.0, 52.4], [4.8, 52.4], [4.8, 52.3]]]


def told(watches, *steps):
    """What "desk" hears of one event, with a restart before each revision. A step is (alert, changes)."""
    router, stored, event, heard = Router(Config(watches=watches, webhooks=HOOKS)), None, replace(FIRE, revision=0), []
    for alert, changes in steps:
        event = revised(event, **changes)
        if payload := dict(router.route(revision(event, alert))).get("desk"):
            memory = Memory(stored)
            if notice := memory.notice(msgspec.json.decode(payload, type=Change)):
                stored = memory.record(notice)
                heard.append((event.revision, notice.reason, *(match.name for match in notice.watches)))
    return heard


def hearers(router, event):
    rows = router.route(revision(event, True))
    return [sink for sink, payload in rows if Memory(None).notice(msgspec.json.decode(payload, type=Change))]


def meets(event=FIRE, **rule):
    return bool(Watches(Config(watches=(Watch(name="it", **rule),))).matches(event))


def polygon_file(tmp_path, document, encoding="utf-8"):
    (path := tmp_path / "area.geojson").write_text(json.dumps(document), encoding)
    return path


@pytest.mark.parametrize("status", ["watching", "ended", "merged", "retracted"])
def test_a_weak_candidate_goes_to_no_sink(status):
    router = Router(Config(watches=(Watch(name="all"),), webhooks=HOOKS))
    assert router.route(revision(replace(FIRE, status=status, detected_at=None))) == []


def test_a_sink_takes_what_its_watches_match_or_everything_if_it_has_none():
    router = Router(Config(watches=(Watch(name="floods", categories=("flood",), sinks=("phone",)),), webhooks=HOOKS))
    assert hearers(router, FIRE) == ["mqtt", "desk"]
    assert hearers(router, replace(FIRE, category="flood")) == ["mqtt", "desk", "phone"]


def test_a_sink_without_alerts_takes_only_what_a_watch_sends_it_by_name():
    hooks = (HOOKS[0], replace(HOOKS[1], alerts=False))
    for sinks, expected in [((), ["mqtt", "desk"]), (("phone",), ["mqtt", "desk", "phone"])]:
        assert hearers(Router(Config(watches=(Watch(name="all", sinks=sinks),), webhooks=hooks)), FIRE) == expected


def test_only_news_is_told():
    steps = [(True, {}), (False, {"authors": 30}), (True, {"severity": "high"}), (True, {"category": "explosion"})]
    assert told((), *steps, (False, {"status": "ended"})) == [
        (1, "new"),
        (3, "escalated"),
        (4, "reclassified"),
        (5, "ended"),
    ]


@pytest.mark.parametrize("watches", [(), (Watch(name="all"),)])
def test_an_event_that_flares_up_again_is_not_new(watches):
    ends, resumes = (False, {"status": "ended"}), (False, {"status": "active"})
    heard = told(
        watches, (True, {}), ends, ends, resumes, resumes, ends, (True, {"status": "active", "severity": "high"})
    )
    assert [notice[:2] for notice in heard] == [
        (1, "new"),
        (2, "ended"),
        (4, "resumed"),
        (6, "ended"),
        (7, "escalated"),
    ]


def test_a_flare_up_is_not_new_however_late_the_engine_can_reopen_it():
    memory = Memory(None)
    ended = revised(FIRE, status="ended")
    later = replace(ended, status="active", updated_at=ended.updated_at + timedelta(days=2))
    other = replace(FIRE, id="other", updated_at=later.updated_at + timedelta(days=2))
    for change in (Change(FIRE, True, (Match("City"),)), Change(ended, False), Change(other, True)):
        memory.record(memory.notice(change))
    assert memory.notice(Change(later, False, (Match("City"),))).reason == "resumed"


@pytest.mark.parametrize("watches", [(), (Watch(name="grave", min_severity="medium"),)])
def test_a_denial_is_told_once_even_if_the_event_no_longer_meets_the_watch(watches):
    denied, upheld = {"disputed": True, "severity": "low"}, {"disputed": False, "severity": "medium"}
    heard = told(watches, (True, {}), (True, denied), (False, {}), (False, upheld), (False, {}))
    assert [notice[:2] for notice in heard] == [(1, "new"), (2, "disputed"), (4, "upheld")]


def test_a_sink_that_never_heard_of_an_event_is_not_told_that_it_is_disputed():
    assert told((Watch(name="floods", categories=("flood",)),), (True, {}), (True, {"disputed": True})) == []


def test_an_event_known_only_by_its_city_meets_only_a_watch_of_that_size(tmp_path):
    vague = replace(FIRE, approximate=True, radius_m=7600.0)
    at = {"latitude": FIRE.latitude, "longitude": FIRE.longitude}
    assert [meets(vague, radius_m=radius_m, **at) for radius_m in (300, 1500, 5000)] == [False, False, True]
    assert meets(replace(vague, approximate=False), radius_m=300, **at)
    assert meets(replace(vague, radius_m=400.0), radius_m=300, **at)
    yard = [[[4.89, 52.37], [4.9, 52.37], [4.9, 52.375], [4.89, 52.37]]]
    for rings, expected in ((yard, False), (SQUARE, True)):
        assert meets(vague, polygon=polygon_file(tmp_path, {"type": "Polygon", "coordinates": rings})) == expected
    assert told((Watch(name="city", radius_m=9000, **at),), (True, {"approximate": True})) == [(1, "new", "city")]


def test_an_excluded_word_counts_in_the_title_or_in_most_posts():
    def posts(*texts):
        return replace(FIRE, examples=tuple(replace(FIRE.examples[0], text=text) for text in texts))

    assert not meets(exclude_words=("dam square",))
    assert not meets(posts("Fire DRILL", "only a drill", "smoke"), words=("fire",), exclude_words=("drill",))
    assert meets(posts("this is no drill", "flames", "smoke"), words=("fire",), exclude_words=("drill",))


def test_the_memory_levels_off():
    memory = Memory(None)
    for hour in range(200):
        event = replace(FIRE, id=str(hour), updated_at=FIRE.updated_at + timedelta(hours=hour))
        for change in (Change(event, True), Change(revised(event, status="ended"), False)):
            stored = memory.record(memory.notice(change))
    assert list(json.loads(stored)) == list(map(str, range(80, 200)))


def test_a_watch_fires_when_the_event_escalates_into_it():
    severe = Watch(name="severe", min_severity="high")
    assert told((severe,), (True, {}), (True, {"severity": "high"})) == [(2, "new", "severe")]


def test_each_watch_fires_once_when_the_event_grows_into_it():
    near, far = (Watch(name=f"{km} km", latitude=52.373 + km / 111.2, longitude=4.893, radius_m=500) for km in (1, 3))
    steps = [(False, {"radius_m": radius_m}) for radius_m in (600.0, 300.0, 700.0, 2600.0, 100.0)]
    assert told((near, far), (True, {}), *steps, (False, {"status": "retracted"})) == [
        (2, "new", "1 km"),
        (5, "matched", "3 km"),
        (7, "retracted", "1 km", "3 km"),
    ]


def test_an_escalation_outside_a_watch_is_told_when_the_event_returns():
    home = Watch(name="home", latitude=52.373, longitude=4.893, radius_m=500)
    away, back = (True, {"latitude": 52.5, "severity": "high"}), (False, {"latitude": 52.373})
    assert told((home,), (True, {}), away, back, back) == [(1, "new", "home"), (3, "escalated", "home")]


@given(st.lists(st.sampled_from(SEVERITIES), min_size=1, max_size=8))
def test_an_ending_is_told_exactly_when_the_beginning_was(severities):
    steps = [(index == 0, {"severity": severity}) for index, severity in enumerate(severities)]
    heard = told((Watch(name="severe", min_severity="high"),), *steps, (False, {"status": "ended"}))
    assert [reason for _, reason, _ in heard] == (["new", "ended"] if "high" in severities else [])


@pytest.mark.parametrize(
    ("word", "found"),
    [
        ("CAFE", True),
        ("gas leak", True),
        ("#gasleak", True),
        ("dam square", True),
        ("smok", False),
        ("leak gas", False),
    ],
)
def test_words_match_whole_whatever_their_case_and_accents(word, found):
    assert meets(words=("unrelated", word)) == found


def test_words_match_in_text_without_spaces():
    event = replace(FIRE, title="合肥南站发生火灾了")
    assert (meets(event, words=("火灾",)), meets(event, words=("地震",))) == (True, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_polygon_takes_events_whose_extent_touches_it(tmp_path, encoding):
    hole = [[4.88, 52.36], [4.91, 52.36], [4.91, 52.39], [4.88, 52.39], [4.88, 52.36]]
    shapes = [None, {"type": "Point", "coordinates": [0, 0]}, {"type": "Polygon", "coordinates": [*SQUARE, hole]}]
    features = [{"type": "Feature", "properties": None, "geometry": shape} for shape in shapes]
    path = polygon_file(tmp_path, {"type": "FeatureCollection", "features": features}, encoding)
    # The hole's west edge is 883 m from the event.
    assert [meets(replace(FIRE, radius_m=radius_m), polygon=path) for radius_m in (0, 850, 920)] == [False, False, True]
    assert [len(ring) for ring in Outline(path).rings()] == [5, 5]


def test_areas_reach_across_the_antimeridian(tmp_path):
    ring = [[179.9, -17], [180, -17], [180, -16], [179.9, -16], [179.9, -17]]
    event = replace(FIRE, latitude=-16.5, longitude=-179.999)
    assert meets(event, polygon=polygon_file(tmp_path, {"type": "Polygon", "coordinates": [ring]}))
    assert meets(event, latitude=-16.5, longitude=179.999, radius_m=10)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"type": "Point", "coordinates": [4, 52]}, "holds no polygon"),
        ({"type": "Polygon", "coordinates": [[[0, 0], [120_000, 0], [0, 480_000], [0, 0]]]}, "WGS 84"),
        ({"type": "Polygon", "coordinates": [[[0, 0]]]}, "not valid GeoJSON"),
    ],
)
def test_an_unusable_polygon_is_explained(tmp_path, document, message):
    with pytest.raises(UserError, match=message):
        meets(polygon=polygon_file(tmp_path, document))


@given(
    st.sampled_from(["Polygon", "MultiPolygon"]),
    st.recursive(st.floats() | st.integers() | st.none() | st.text(max_size=2), st.lists, max_leaves=20),
)
def test_no_polygon_file_gives_a_traceback(tmp_path, kind, coordinates):
    try:
        assert meets(polygon=polygon_file(tmp_path, {"type": kind, "coordinates": coordinates})) in (True, False)
    except UserError as error:
        assert "area.geojson" in str(error)


def test_watches_that_could_not_work_are_refused():
    with pytest.raises(UserError, match="share an MQTT topic"):
        Watches(Config(watches=(Watch(name="Old Town"), Watch(name="old-town"))))
    with pytest.raises(UserError, match="holds no word"):
        meets(words=("...",))


@given(awkward_text.filter(str.strip))
def test_any_name_becomes_one_topic_level(name):
    assert level(name)
    assert set(level(name)) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-")
