"""Which posts without coordinates are the town's, and where they are set."""

from datetime import timedelta

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from localevents.columns import numbered, post_table
from localevents.geo.distance import metres
from localevents.records import to_micros
from tests.detect.scenes import NOON, alerts, alone
from tests.detect.town import BRIGADE, CORNER, FIRE, HAREHILLS, SHOOTING, heard, said, town_engine

LIVES_HERE = "lovely evening walking home through Harehills"
TACOS = "having lunch at taco bell"
DAY = 24 * 60


def last_position(*scenes, **settings):
    row = heard(*scenes, **settings).annotations.to_pylist()[-1]
    return row["latitude"] and (row["latitude"], row["longitude"])


@pytest.mark.parametrize(
    "text", [TACOS, "stuck on the high street again", "thanks @harehills.bsky.social", "see harehills.org.uk"]
)
def test_a_strangers_small_name_is_no_position(text):
    assert last_position(said(text)) is None


def test_a_stranger_who_reports_a_fire_at_a_common_name_is_heard_but_not_placed():
    assert last_position(said("huge fire on tempest road, flames coming out of the roof")) is None


def test_a_name_that_is_unique_in_the_world_needs_no_second_reason():
    assert last_position(said(LIVES_HERE)) == HAREHILLS


def test_the_towns_name_is_a_second_reason():
    assert last_position(said("having lunch at taco bell in Leeds")) == (53.801, -1.548)


def test_two_streets_that_meet_are_their_crossing_however_they_are_typed():
    assert metres(*last_position(said("roadworks at gaunt and tempest")), *CORNER) < 5


def test_a_local_author_is_a_second_reason_until_it_fades():
    earned = said(LIVES_HERE, "a", author="ann")
    assert last_position(earned, said(TACOS, "b", author="Ann", after=60)) == (53.801, -1.548)
    assert (
        last_position(
            earned, said(["a", "b", "c"], "x", after=19 * DAY), said(TACOS, "b", author="ann", after=20 * DAY)
        )
        is None
    )


@pytest.mark.parametrize("known_by", [{"lat": 53.8, "lon": -1.55}, {"profile_location": "Leeds, England"}])
def test_coordinates_and_a_profile_make_an_author_local(known_by):
    assert last_position(said("morning", "a", author="ann", **known_by), said(TACOS, "b", author="ann", after=60))


def test_forgetting_an_author_forgets_that_they_are_local():
    engine, posts = town_engine(), alone(said(LIVES_HERE, "a", author="ann"), said(TACOS, "b", author="ann", after=60))
    engine.feed(posts[:1])
    engine.forget([0])
    assert engine.feed(posts[1:]).annotations["origin"].to_pylist() == [None]


@pytest.mark.parametrize("link", ["reply_to", "quote_of"])
def test_a_reply_or_a_quote_takes_its_threads_place(link):
    assert last_position(said(LIVES_HERE, "a"), said("it really is", "b", after=5, **{link: "a0"})) == HAREHILLS


def test_a_distant_place_in_the_post_counts_against_a_local_name():
    assert last_position(said("walking through Harehills")) == HAREHILLS
    assert last_position(said("walking through Harehills in Sydney, Australia")) != HAREHILLS


def test_the_area_filter_keeps_what_could_matter_and_learns_nothing():
    kept = [
        said(LIVES_HERE, "a", author="ann"),
        said("my cat is asleep", "b", author="ann", after=1),
        said("agreed", "c", after=2, reply_to="a0"),
        said("Test your smoke alarm today", "d", author=BRIGADE, after=3),
        said("a car is on fire on the high street, flames everywhere", "e", after=4),
    ]
    dropped = [
        said([TACOS, "my cat is asleep", "Huge fire in Lisbon"], "x", after=5),
        said("agreed", "y", after=20, reply_to="x0"),
    ]
    engine = town_engine()
    assert engine.sift(alone(*kept, *dropped))["id"].to_pylist() == ["a0", "b0", "c0", "d0", "e0"]
    assert not engine.sift(alone(kept[1]))


@settings(max_examples=6)
@given(st.integers(1, 12))
def test_a_daemon_that_discards_the_rest_finds_what_a_replay_of_everything_does(batch):
    abroad = [f"{text} in {city}" for city in ("Lisbon", "Denver") for text in ("Huge fire", "Lovely day", "Big fire")]
    posts = alone(said(FIRE, "f"), said(SHOOTING, "s", after=200), said([*abroad, TACOS] * 4, "x", every=9))
    end = to_micros(NOON + timedelta(days=1))

    def events(engine, tables):
        revisions, seq = [], 0
        for table in tables:
            revisions += engine.feed(numbered(table, seq)).revisions
            seq += len(table)
        return [replace(each.event) for each in revisions + engine.tick(end) if each.event.longitude > -2]

    whole, daemon = posts.drop_columns("seq"), town_engine()
    sifted = (daemon.sift(whole.slice(start, batch)) for start in range(0, len(whole), batch))
    expected = events(town_engine(), [whole])
    assert events(daemon, sifted) == expected
    assert {event.category for event in expected if event.detected_at} == {"fire", "crime"}


@settings(max_examples=6)
@given(st.integers(1, 6))
def test_a_restored_engine_knows_its_locals_threads_and_waiting_reports(cut):
    replies = said(["the school is on fire", "flames through the roof of the school"], "r", after=3, reply_to="q0")
    posts = alone(
        said("what are all the sirens in harehills?", "q", author="ann"),
        replies,
        said(SHOOTING, "s", after=9),
        said(TACOS, "t", author="ann", after=30),
    )
    whole, first, second = town_engine().feed(posts), town_engine(), town_engine()
    before = first.feed(posts[:cut])
    second.restore(first.snapshot())
    after = second.feed(posts[cut:])
    assert len(alerts(whole.revisions)) == 2
    assert before.revisions + after.revisions == whole.revisions
    assert pa.concat_tables([before.annotations, after.annotations]) == whole.annotations


def test_with_a_map_and_no_area_a_stranger_is_still_not_placed(monkeypatch):
    assert last_position(said(TACOS), area=None) == (53.801, -1.548)  # a short list is taken at its word
    monkeypatch.setattr("localevents.detect.hearing.town_map.SMALLEST_MAP", 5)
    assert last_position(said(TACOS), area=None) is None
    assert last_position(said(LIVES_HERE), area=None) == HAREHILLS


def test_names_that_locals_use_and_the_map_lacks_are_counted():
    engine = town_engine()
    engine.feed(
        numbered(post_table(said(["big fire in Gipton, Leeds", "so much smoke in gipton and harehills", *FIRE])))
    )
    assert engine.unplaced_names() == [("Gipton", 2)]
