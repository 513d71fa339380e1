"""The engine's promise: the same posts give the same events, however they are handed in."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.columns import post_table
from localevents.records import to_micros
from tests.detect.scenes import (
    FIRE,
    GIG,
    NOON,
    POWER_CUT,
    alerts,
    alone,
    in_city,
    latest,
    new_engine,
    numbered,
    run,
    scene,
)


def in_batches(posts, cuts, engine):
    return [engine.feed(posts.slice(start, end - start)) for start, end in pairwise([0, *sorted(cuts), len(posts)])]


@settings(max_examples=5)
@given(cuts=st.lists(st.integers(0, 3000), max_size=40))
def test_batching_changes_nothing(city, city_run, cuts):
    steps = in_batches(city, [min(cut, len(city)) for cut in cuts], new_engine())
    assert [revision for step in steps for revision in step.revisions] == city_run.revisions
    assert pa.concat_tables(step.annotations for step in steps) == city_run.annotations


def test_stages_that_run_ahead_on_other_threads_change_nothing(city, city_run, monkeypatch):
    for module in ("annotation", "engine"):
        monkeypatch.setattr(f"localevents.detect.{module}.MOST_AT_ONCE", 97)
    assert run(city) == city_run


def test_a_large_event_is_counted_afresh_between_descriptions():
    crowd = scene([f"{text} {word}" for text in FIRE for word in ("wow", "omg", "scary")], count=200, every_s=20)
    stragglers = scene(FIRE, "late", at=NOON + timedelta(minutes=80), count=2, every_s=600)
    engine = new_engine()
    revisions = engine.feed(alone(crowd, stragglers)).revisions + engine.tick(to_micros(NOON + timedelta(hours=2)))
    [event] = latest(revisions)
    assert event.posts == sum(len(revision.joined) for revision in revisions) == 202
    assert event.updated_at >= stragglers[-1].time


def test_a_surge_of_witnesses_is_one_event_in_any_batches_and_hides_no_other():
    flood = scene([f"{FIRE[n % 6]} {n * 7919:x}q" for n in range(2500)], every_s=1)
    cut = scene(POWER_CUT, "p", lat=53.83, at=NOON + timedelta(minutes=20))
    posts = alone(flood, cut)
    revisions = run(posts).revisions
    assert [event.category for event in alerts(revisions)] == ["fire", "outage"]
    steps = in_batches(posts, range(0, len(posts), 37), new_engine())
    assert [revision for step in steps for revision in step.revisions] == revisions


def test_a_throng_on_one_coordinate_is_one_event_whatever_some_of_them_say():
    throng = scene([f"{FIRE[n % 6]} {n * 7919:x}q" for n in range(600)], every_s=1, across_m=0)
    aside = scene(POWER_CUT, "p", at=NOON + timedelta(minutes=6), every_s=5, across_m=0)
    gig = scene(GIG, "g", at=NOON + timedelta(minutes=7), every_s=1, across_m=0, count=24)
    assert [event.category for event in alerts(run(alone(throng, aside, gig)).revisions)] == ["fire"]


def test_one_post_at_a_time_changes_nothing(city, city_run):
    steps = in_batches(city, range(len(city)), new_engine())
    assert [revision for step in steps for revision in step.revisions] == city_run.revisions


@settings(max_examples=6)
@given(st.data())
def test_a_stream_cut_just_after_an_alert_still_gives_it(city, city_run, data):
    alert = data.draw(st.sampled_from([revision for revision in city_run.revisions if revision.first_alert]))
    revisions = run(city.slice(0, max(alert.joined) + 1)).revisions
    assert alert in revisions
    assert revisions == city_run.revisions[: len(revisions)]


@settings(max_examples=4)
@given(share=st.floats(0.05, 0.95))
def test_a_restored_engine_carries_on_exactly(city, city_run, share):
    cut = int(share * len(city))
    first, second = new_engine(), new_engine()
    before = first.feed(city.slice(0, cut)).revisions
    second.restore(first.snapshot())
    assert before + second.feed(city.slice(cut)).revisions == city_run.revisions


@settings(max_examples=4)
@given(where=st.integers(1, 2500), year=st.sampled_from([1960, 2015, 2025, 2999]))
def test_wrongly_dated_posts_change_no_event(city, city_run, where, year):
    strays = post_table(scene(FIRE, at=datetime(year, 1, 1, tzinfo=UTC), count=1 if year > 2024 else 500, every_s=1))
    plain = city.drop_columns("seq")
    revisions = run(numbered(pa.concat_tables([plain.slice(0, where), strays, plain.slice(where)]))).revisions
    assert [revision.event for revision in revisions] == [revision.event for revision in city_run.revisions]


def test_a_real_gap_of_weeks_is_crossed():
    later = NOON + timedelta(weeks=5)
    events = alerts(run(in_city(scene(FIRE, at=later, count=9))).revisions)
    assert [event.category for event in events if event.detected_at > later] == ["fire"]


def test_posts_marked_not_to_detect_are_only_annotated():
    posts = alone(scene(FIRE))
    step = run(posts.append_column("detect", pa.array([False] * len(posts))))
    assert step.revisions == []
    assert step.annotations["origin"].to_pylist() == ["coordinates"] * len(posts)


def test_a_tick_ends_an_event_in_silence():
    engine = new_engine()
    [fire] = alerts(engine.feed(alone(scene(FIRE))).revisions)
    [ended] = latest(engine.tick(to_micros(NOON + timedelta(hours=5))))
    assert (ended.id, ended.status, ended.detected_at) == (fire.id, "ended", fire.detected_at)


def test_forgotten_posts_leave_the_event_and_the_snapshot():
    engine = new_engine()
    engine.feed(alone(scene(FIRE)))
    [event] = latest(engine.forget([1]))
    assert (event.status, event.authors) == ("active", len(FIRE) - 1)
    assert FIRE[1] not in [example.text for example in event.examples]
    stored = b"".join(engine.snapshot()[name].tobytes() for name in ("text", "events"))
    assert FIRE[0].encode() in stored
    assert FIRE[1].encode() not in stored
    [event] = latest(engine.forget(range(len(FIRE))))
    assert (event.status, event.examples, event.keywords) == ("retracted", (), ())


def test_an_adopted_event_goes_on_with_no_second_alert():
    posts = alone(scene(FIRE, count=12))
    revisions = run(posts.slice(0, 6)).revisions
    [stored] = latest(revisions)
    rebuilt = new_engine()
    rebuilt.feed(posts.slice(0, 6))
    rebuilt.adopt([(stored, [seq for revision in revisions for seq in revision.joined])])
    after = rebuilt.feed(posts.slice(6)).revisions
    assert alerts(after) == []
    assert {revision.event.id for revision in after} == {stored.id}
    assert after[0].event.revision == stored.revision + 1
    assert after[-1].event.authors > stored.authors
