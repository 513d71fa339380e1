"""A topic model in which each round and place has its own mix of topics. A topic that bursts in one is reported.

As in Twitter-LDA (Zhao and others, 2011), a post has one topic and each word comes from it or from the background.
As in STM-TwitterLDA (Cai and others, 2015), posts from one place share a mix. Fitted by collapsed Gibbs sampling.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from localevents.compiled import helper, kernel
from localevents.topics.bursts import surprise
from localevents.topics.corpus import Corpus, number
from localevents.topics.topic import Candidate
from localevents.topics.vectors import groups_of

TOPICS = 64
SWEEPS = 12
BLOCK_POSTS = 3000  # a model is fitted to about this many posts at a time, in whole rounds
PLACE_DEGREES = 0.5
ALPHA = 0.3
BETA = 0.01
BACKGROUND_SHARE = 0.6
LEAST_SURPRISE = 2
LONGEST_POST = 40  # words; more would underflow a product of probabilities


class _Posts(NamedTuple):
    bounds: np.ndarray
    words: np.ndarray
    slices: np.ndarray  # the round and place of each post
    background: np.ndarray  # each word's probability


class _Model(NamedTuple):
    topics: np.ndarray  # of each post, or -1
    topical: np.ndarray  # whether each word of each post comes from the topic
    slice_counts: np.ndarray
    word_counts: np.ndarray
    topic_sizes: np.ndarray
    odds: np.ndarray


def find(corpus: Corpus) -> Iterator[Candidate]:
    lat, lon = (corpus.posts[name].fill_null(999).to_numpy() // PLACE_DEGREES for name in ("lat", "lon"))
    slices = number((corpus.rounds * 1e4 + lat) * 1e4 + lon)
    frequency = np.bincount(corpus.matrix.indices) / max(corpus.matrix.nnz, 1)
    rng = np.random.default_rng(0)
    for rows in groups_of(corpus.round_starts[corpus.rounds] // BLOCK_POSTS):
        block = corpus.matrix[rows]
        terms, words = np.unique(block.indices, return_inverse=True)
        posts = _Posts(block.indptr.astype(np.int64), words, number(slices[rows]), frequency[terms])
        model = _fit(posts, rng)
        topical_words = np.diff(np.append(0, np.cumsum(model.topical))[posts.bounds])
        on_topic = np.flatnonzero(topical_words >= 2)
        for members, strength in _bursts(model.topics[on_topic], posts.slices[on_topic], np.bincount(posts.slices)):
            yield Candidate(rows[on_topic[members]], strength)


def _bursts(topics: np.ndarray, slices: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """The posts of a topic in a slice where it has far more than an even share."""
    for members in groups_of(slices.astype(np.int64) * TOPICS + topics, fewest=3):
        expected = sizes[slices[members[0]]] / sizes.sum() * len(topics) / TOPICS
        if (strength := float(surprise(np.array(len(members)), expected))) >= LEAST_SURPRISE:
            yield members, strength


def _fit(posts: _Posts, rng: np.random.Generator) -> _Model:
    count, words = len(posts.slices), len(posts.words)
    model = _Model(
        np.full(count, -1),
        np.zeros(words, bool),
        np.zeros((posts.slices.max() + 1, TOPICS)),
        np.zeros((len(posts.background), TOPICS)),
        np.zeros(TOPICS),
        np.zeros((2, TOPICS)),
    )
    for _ in range(SWEEPS):
        _sweep(posts, model, rng.random(count), rng.random(words))
    return model


@kernel
def _sweep(posts: _Posts, model: _Model, post_draws: np.ndarray, word_draws: np.ndarray) -> None:
    odds, scale = model.odds[0], model.odds[1]
    for post in range(len(posts.slices)):
        first, end = posts.bounds[post], min(posts.bounds[post + 1], posts.bounds[post] + LONGEST_POST)
        if model.topics[post] >= 0:
            _count(posts, model, post, -1)
        for topic in range(TOPICS):
            odds[topic] = model.slice_counts[posts.slices[post], topic] + ALPHA
            scale[topic] = (1 - BACKGROUND_SHARE) / (model.topic_sizes[topic] + BETA * len(posts.background))
        for at in range(first, end):
            counts, background = (
                model.word_counts[posts.words[at]],
                BACKGROUND_SHARE * posts.background[posts.words[at]],
            )
            for topic in range(TOPICS):
                odds[topic] *= (counts[topic] + BETA) * scale[topic] + background
        for topic in range(1, TOPICS):
            odds[topic] += odds[topic - 1]
        chosen = 0
        while odds[chosen] < post_draws[post] * odds[TOPICS - 1]:
            chosen += 1
        model.topics[post] = chosen
        for at in range(first, end):
            topical = (model.word_counts[posts.words[at], chosen] + BETA) * scale[chosen]
            model.topical[at] = (
                word_draws[at] * (topical + BACKGROUND_SHARE * posts.background[posts.words[at]]) < topical
            )
        _count(posts, model, post, 1)


@helper
def _count(posts: _Posts, model: _Model, post: int, change: int) -> None:
    topic = model.topics[post]
    model.slice_counts[posts.slices[post], topic] += change
    for at in range(posts.bounds[post], posts.bounds[post + 1]):
        if model.topical[at]:
            model.word_counts[posts.words[at], topic] += change
            model.topic_sizes[topic] += change
