from datetime import timedelta
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from localevents.columns import POST_SCHEMA, post_table
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.records import Post
from localevents.simulation.city import MONDAY
from localevents.topics.finder import find_topics
from localevents.topics.leaders import follow_leaders
from localevents.topics.methods.wavelet import wavelet_entropy
from localevents.topics.summaries import lexrank
from localevents.topics.topic import MethodName
from localevents.topics.vectors import communities, recent_cosines, unit_rows
from tests.topics.stories import FIRE, FIRE_AT, burst, share_of

METHODS = get_args(MethodName)


def topics_of(posts, method="keyword"):
    return find_topics(posts, method, 1800, Gazetteer.shipped())


@pytest.mark.parametrize("method", METHODS)
def test_the_fire_comes_first_with_its_place_and_noise_is_dropped(stream, method):
    topics = topics_of(stream, method)
    fire = topics[0]
    assert share_of("fire", fire.post_ids) > 0.7
    assert fire.posts == len(set(fire.post_ids)) >= 8
    assert "mill" in fire.keywords
    assert FIRE_AT - timedelta(hours=3) < fire.started_at < FIRE_AT + timedelta(minutes=20) < fire.ended_at
    assert metres(fire.latitude, fire.longitude, 53.38, -1.47) < 10_000
    assert fire.hashtags["#millfire"] == "event"
    for noise in ("spam", "monologue", "ritual"):
        assert max(share_of(noise, topic.post_ids) for topic in topics) < 0.5, noise
    assert [topic.score for topic in topics] == sorted((topic.score for topic in topics), reverse=True)


def test_a_game_is_marked_as_a_meme_and_has_no_place(stream):
    [game] = [topic for topic in topics_of(stream) if share_of("meme", topic.post_ids) > 0.5]
    assert (game.hashtags, game.place) == ({"#ruinafilmwithcheese": "meme"}, None)


def test_a_ritual_is_a_topic_if_it_happens_only_once(stream):
    once = stream.filter([not id.startswith(("ritual0", "ritual2")) for id in stream["id"].to_pylist()])
    assert any(share_of("ritual", topic.post_ids) > 0.5 for topic in topics_of(once))


def test_a_feed_without_authors_and_a_file_on_one_subject_have_topics(stream):
    nameless = stream.set_column(3, "author", pa.nulls(len(stream), pa.string()))
    assert share_of("fire", topics_of(nameless, "clustering")[0].post_ids) > 0.7
    assert "mill" in topics_of(post_table(burst("fire", FIRE, MONDAY)), "clustering")[0].keywords


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 40, 10**6]), st.sampled_from([*FIRE[:3], "", "the", "🔥"]) | st.text()),
        max_size=25,
    )
)
def test_any_posts_give_well_formed_topics(method, drawn):
    posts = [
        Post(id=str(n), time=MONDAY + timedelta(minutes=minutes), text=text, author=f"a{n}" if n % 4 else None)
        for n, (minutes, text) in enumerate(sorted(drawn))
    ]
    for topic in topics_of(post_table(posts) if posts else POST_SCHEMA.empty_table(), method):
        times = [posts[int(post_id)].time for post_id in topic.post_ids]
        assert (topic.started_at, topic.ended_at) == (min(times), max(times))
        assert topic.keywords and topic.score > 0 and topic.authors >= 3


def test_chinese_keywords_are_whole_phrases():
    texts = [f"{opening}，化工厂爆炸" for opening in ("快跑", "吓人", "天啊", "刚刚", "听说")]
    assert topics_of(post_table(burst("blast", texts, MONDAY)))[0].keywords == ("化工厂爆炸",)


def random_vectors(seed):
    rng = np.random.default_rng(seed)
    return unit_rows(csr_array(rng.random((12, 9)) * (rng.random((12, 9)) < 0.3)))


@given(st.integers(0, 1000))
def test_leaders_agree_with_comparing_every_centroid(seed):
    vectors, rounds = random_vectors(seed), np.arange(12) // 3
    dense, expected = vectors.toarray(), []
    for row in range(12):
        recent = {label for label, then in zip(expected, rounds, strict=False) if then >= rounds[row] - 1}
        sums = {label: dense[:row][np.array(expected) == label].sum(axis=0) for label in recent}
        cosines = {label: dense[row] @ total / np.linalg.norm(total) for label, total in sums.items() if total.any()}
        expected.append(max((label for label in cosines if cosines[label] >= 0.4), key=cosines.get, default=row))
    assert follow_leaders(vectors, rounds, 0.4, memory=1).tolist() == expected


@given(st.integers(0, 1000))
def test_recent_cosines_are_exact_within_reach(seed):
    vectors = random_vectors(seed)
    every = (vectors @ vectors.T).toarray()
    found = recent_cosines(vectors, np.maximum(np.arange(12) - 4, 0)).toarray()
    assert found == pytest.approx(np.tril(every, -1) - np.tril(every, -5), abs=1e-6)


def test_two_cliques_with_a_bridge_are_two_communities():
    weights = np.kron(np.eye(2), np.ones((4, 4))) - np.eye(8)
    weights[3, 4] = weights[4, 3] = 1
    assert sorted(group.tolist() for group in communities(weights)) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_steady_signal_has_no_wavelet_entropy_and_a_spike_has_much():
    steady, spike = wavelet_entropy(np.array([np.ones(8), np.eye(8)[3]]))
    assert (steady, spike) == pytest.approx((0, 0.875))


def test_lexrank_prefers_the_text_that_is_like_the_others():
    star = np.eye(4)
    star[2, [0, 1, 3]] = star[[0, 1, 3], 2] = 0.5
    assert lexrank(star).argmax() == 2
