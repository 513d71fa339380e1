from datetime import timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.columns import post_table
from localevents.records import EPOCH, UserError
from localevents.simulation.city import MONDAY
from localevents.store import queries
from localevents.topics.episodes import Span, find_spans
from localevents.topics.stored.timelines import event_timeline, query_timeline
from localevents.topics.stored.trending import trending
from localevents.ui.timeline_chart import timeline_chart
from tests.topics.stories import FIRE, FIRE_AT, burst, share_of


def test_a_spike_is_a_burst_and_a_plateau_is_a_long_episode():
    counts = np.array([1, 2, 1, 1, 40, 1, 2, 1, 9, 10, 11, 10, 9, 1, 2, 3, 1])
    assert find_spans(counts, np.full(len(counts), 2.0)) == [Span(4, 5, "burst"), Span(8, 13, "long")]


def test_a_burst_within_a_long_episode_begins_another():
    counts = np.array([0, 9, 10, 9, 10, 80, 20, 0])
    assert find_spans(counts, np.ones(8)) == [Span(1, 5, "long"), Span(5, 7, "burst")]


@given(st.lists(st.integers(0, 50), min_size=1))
def test_spans_are_in_order_and_hold_posts(counts):
    spans = find_spans(np.array(counts), np.full(len(counts), np.mean(counts) + 0.01))
    edges = [edge for span in spans for edge in span[:2]]
    assert edges == sorted(edges)
    assert all(sum(counts[span.first : span.end]) >= 3 for span in spans)


@pytest.mark.parametrize("summary", ["centroid", "lexrank"])
def test_a_query_has_an_episode_with_rising_words_and_telling_posts(reader, summary):
    timeline = query_timeline(reader, "mill", summary=summary)
    [episode] = timeline.episodes
    assert (sum(timeline.counts), episode.posts, episode.started_at) == (30, 30, FIRE_AT)
    assert "sheffield" in episode.keywords
    assert len({post["text"] for post in episode.summary} & set(FIRE)) == 3
    assert episode.post == episode.summary[0]


def test_the_media_link_is_the_representative_posts(reader):
    [episode] = query_timeline(reader, "thick smoke mill").episodes
    assert episode.media == "https://example.org/mill.jpg"


def test_nothing_and_everyday_words_have_no_episodes(reader):
    assert not any(query_timeline(reader, "zebrafish").counts)
    everyday = query_timeline(reader, "cat")
    assert sum(everyday.counts) > 50 and not everyday.episodes


def test_an_events_timeline_has_its_posts(reader):
    [fire] = [event for event in queries.events(reader) if event.category == "fire"]
    timeline = event_timeline(reader, fire.id)
    assert sum(timeline.counts) == fire.posts
    assert timeline.episodes[0].post["id"].startswith("fire")
    with pytest.raises(UserError, match="no event"):
        event_timeline(reader, "missing")


def test_a_stray_date_does_not_squash_the_axis_and_too_many_steps_are_refused(store, stream):
    reader = store(pa.concat_tables([post_table(burst("old", ["a mill"], EPOCH)), stream[-2000:]]))
    assert query_timeline(reader, "mill").start > MONDAY
    with pytest.raises(UserError, match="--step"):
        query_timeline(reader, "mill", step=timedelta(seconds=0.1))


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_chart_fits_and_shows_markup_as_text(store, width):
    reader = store(post_table(burst("odd", [f"[/fire] \x1b[2J{text}" for text in FIRE], MONDAY)))
    lines = timeline_chart(query_timeline(reader, "mill"), width).plain.splitlines()
    assert max(map(len, lines)) <= width
    assert "█" in lines[1] and "[/fire]" in "".join(lines) and "\x1b" not in "".join(lines)


def test_the_fire_trends_while_it_burns_and_not_before_or_long_after(reader, store):
    def is_trending(until):
        return any(share_of("fire", topic.post_ids) > 0.5 for topic in trending(reader, until=until))

    assert is_trending(FIRE_AT + timedelta(minutes=30))
    assert not is_trending(FIRE_AT - timedelta(minutes=1))
    assert not is_trending(None)
    assert trending(store([])) == []
