from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.records import UserError
from localevents.store.queries import Filter
from localevents.topics.stored.search import search
from tests.topics.stories import FIRE_AT

TEXTS = [
    "Fire on the hill", "two fires now", "campfire songs", "see #WarehouseFire", "FIRE in MÁLAGA", "firefighters came",
    "burst water main", "main water burst",
    "合肥发生火灾了", "пожар в центре", "ask @fire_desk", "so hot 🔥", "it's 100% ok",
]  # fmt: skip


@pytest.fixture(scope="module")
def few(store):
    return store(TEXTS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fire", [0, 1, 3, 4, 10]),
        ("fire*", [0, 1, 3, 4, 5, 10]),
        ("fire malaga", [4]),
        ("Málaga OR hill", [0, 4]),
        ("fire -hill -two -@fire_desk", [3, 4]),
        ("water main", [6, 7]),
        ('"water main"', [6]),
        ("“water main", [6]),
        ("#warehousefire", [3]),
        ("#fire", []),
        ("火灾", [8]),
        ("ПОЖАР", [9]),
        ("🔥", [11]),
        ("it's 100%", [12]),
        ("'; DROP TABLE posts; (.*", []),
    ],
)
def test_what_a_query_matches(few, query, expected):
    assert {post["text"] for post in search(few, query).posts} == {TEXTS[index] for index in expected}


@pytest.mark.parametrize("query", ["", "?!", "-fire", "word " * 40, "a" * 200])
def test_an_empty_or_huge_query_is_refused(few, query):
    with pytest.raises(UserError, match="word"):
        search(few, query)


@settings(max_examples=25)
@given(st.text() | st.text('ab "*-#@\\[(é\u0301\ufe0f', max_size=12))
def test_any_query_runs_or_is_told_what_it_lacks(few, query):
    try:
        assert search(few, query).matches <= len(TEXTS)
    except UserError as error:
        assert "at least one word" in str(error) or "Shorten" in str(error)


def test_expansion_finds_posts_without_the_query_and_copies_show_once(reader):
    plain, wide = search(reader, "sheffield", expand=False), search(reader, "sheffield")
    assert (plain.matches, len(plain.posts), plain.expansion) == (21, 7, [])
    assert {"mill", "paper"} <= set(wide.expansion)
    assert sorted(post["id"] for post in wide.posts) == [f"fire-{index}" for index in range(10)]
    assert all("Sheffield" in post["text"] for post in wide.posts[:7])
    assert not [post for post in search(reader, "sheffield -roof").posts if "roof" in post["text"]]


def test_reports_rank_above_chatter_and_the_event_is_found(reader):
    results = search(reader, "smoke", limit=3)
    assert results.matches > 15
    assert [post["id"][:4] for post in results.posts] == ["fire"] * 3
    assert results.events[0].category == "fire"


def test_filters_apply_to_posts_and_events(reader):
    results = search(reader, "smoke", Filter(until=FIRE_AT - timedelta(hours=1)))
    assert results.posts and not results.events
    assert all(post["time"] < FIRE_AT for post in results.posts)
