from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localevents.columns import post_table
from localevents.records import Post
from localevents.store.database import open_for_writing, query_with
from localevents.store.dedupe import SeenPosts, post_keys
from tests.store.streams import NOON, notes

NAMES = st.tuples(st.sampled_from([None, "bluesky"]), st.sampled_from("abc"), st.integers(0, 12) | st.just(10**9))


@pytest.fixture(scope="module")
def connection(tmp_path_factory):
    with open_for_writing(tmp_path_factory.mktemp("dedupe") / "a.duckdb") as connection:
        yield connection


@settings(max_examples=15)
@given(st.lists(st.tuples(st.lists(NAMES, min_size=1, max_size=25), st.booleans()), min_size=3, max_size=8))
def test_a_tiny_memory_and_restarts_agree_with_a_set(connection, batches):
    connection.execute("DELETE FROM posts")
    seen, known = SeenPosts(lambda: connection, slots=16), set()
    for names, restart in batches:
        posts = post_table([Post(source=s, id=i, time=NOON + timedelta(seconds=t), text="") for s, i, t in names])
        expected = [name not in known and not known.add(name) for name in names]
        assert seen.new(posts).tolist() == expected
        query_with(connection, posts.filter(expected), "INSERT INTO posts BY NAME FROM given")
        if restart:
            seen = SeenPosts(lambda: connection, slots=16)


def test_a_stream_in_order_never_asks_the_database_even_after_a_post_dated_far_ahead(connection):
    connection.execute("DELETE FROM posts")
    asked = []
    seen = SeenPosts(lambda: asked.append(1) or connection, slots=256)
    seen.new(notes(10**10))
    assert all(seen.new(notes(*range(start, start + 50))).all() for start in range(0, 5000, 50))
    assert len(asked) == 1


def test_keys_never_change_since_those_of_erased_posts_are_stored():
    assert post_keys(notes(1, source="bluesky")).tolist() == [15331521214175788063]
