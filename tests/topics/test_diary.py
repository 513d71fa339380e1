import json
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from msgspec.structs import replace

from localevents.columns import post_table
from localevents.records import Event
from localevents.topics.stored.diary import announcement, coming_days, diary
from tests.commands import run
from tests.topics.announcements import PLANS, TUESDAY, posts


@pytest.fixture(scope="module")
def announced(store):
    return store(post_table(posts()))


@pytest.fixture(scope="module")
def entries(announced):
    return {entry.post_ids[0].partition("-")[0]: entry for entry in diary(announced)}


def test_plans_are_listed_and_forecasts_memories_chatter_copies_and_monologues_are_not(entries):
    assert entries.keys() == PLANS.keys()
    assert [entry.date for entry in entries.values()] == sorted(plan[0] for plan in PLANS.values())


@pytest.mark.parametrize("name", PLANS)
def test_an_entry_has_its_day_place_and_only_its_own_posts(entries, name):
    day, _, town, texts = PLANS[name]
    entry = entries[name]
    assert (entry.date, entry.place) == (day, town)
    assert entry.post_ids == tuple(f"{name}-{n}" for n in range(len(texts)))


def test_nearly_every_category_is_right(entries):
    assert sum(entries[name].category == plan[1] for name, plan in PLANS.items()) >= len(PLANS) - 2


def test_an_entry_has_a_short_title_and_the_time_of_day(entries):
    assert (entries["marathon"].title, entries["gig"].time) == ("Leeds marathon", "19:30")


def test_the_command_and_the_days_to_come(announced, entries):
    lines = run("diary", "--db", announced.path, "--format", "jsonl", "--days", 2).stdout.splitlines()
    (line,) = map(json.loads, lines)
    assert (line["date"], line["place"], line["post_ids"]) == (
        "2026-05-07",
        "Nantes",
        list(entries["orchestre"].post_ids),
    )
    assert diary(announced, *coming_days(announced, 2)) == [entries["orchestre"]]
    assert "Leeds marathon" in run("diary", "--db", announced.path).stdout


def test_tomorrow_is_by_the_authors_clock_and_a_sensitive_post_is_not_quoted(store):
    evening = TUESDAY.replace(hour=22)
    gig = [post for post in posts() if post.id.startswith("gig")]
    texts = [post.text.replace("on May 9th", "tomorrow").replace("Saturday", "tomorrow") for post in gig]
    made = [replace(post, time=evening, text=text, sensitive=True) for post, text in zip(gig, texts, strict=True)]
    reader = store(post_table(made))
    (here,), (there,) = diary(reader), diary(reader, zone=ZoneInfo("Asia/Tokyo"))
    assert (here.date, there.date) == (date(2026, 5, 6), date(2026, 5, 7))
    assert (here.title, here.example) == ("Concert", None)


def test_an_event_is_announced_only_if_its_day_place_and_subject_agree(announced, entries):
    start = datetime(2026, 5, 9, 10, tzinfo=UTC)
    march = Event(
        id="a", revision=1, status="active", title="Protest in Leeds: library", place="Leeds", keywords=("library",),
        category="protest", score=0.9, severity="low", latitude=53.8, longitude=-1.55, radius_m=300, started_at=start,
        detected_at=start, updated_at=start, ended_at=None, authors=5, posts=5, signals={}, examples=(),
    )  # fmt: skip
    assert announcement(announced, march).notice == "Announced by 4 people since 5 May: Library closures protest"
    others = [
        {"started_at": start + timedelta(days=1)},
        {"latitude": 51.5},
        {"category": "fire"},
        {"title": "Protest in Leeds: taxis", "keywords": ("taxis",)},
    ]
    assert [announcement(announced, replace(march, **change)) for change in others] == [None] * len(others)
