"""Each round's posts form local clusters, which merge into global ones. One that is new or doubles is an event.

Çınar's thesis, section 4.2.
"""

from collections.abc import Iterator

import numpy as np

from localevents.topics.corpus import Corpus
from localevents.topics.leaders import follow_leaders
from localevents.topics.topic import Candidate
from localevents.topics.vectors import groups_of, membership, unit_rows

SIMILARITY = 0.18
MEMORY_ROUNDS = 2
FEWEST_LOCAL = 2
FEWEST_EVENT = 3
LEAST_GROWTH = 2


def find(corpus: Corpus) -> Iterator[Candidate]:
    return growing_clusters(corpus, np.arange(len(corpus.posts)))


def growing_clusters(corpus: Corpus, rows: np.ndarray) -> Iterator[Candidate]:
    for members in global_clusters(corpus, rows):
        gains, growth = growth_by_round(corpus.rounds[members])
        is_event = (np.cumsum(gains) >= FEWEST_EVENT) & (growth >= LEAST_GROWTH)
        if is_event.any():
            yield Candidate(members, gains[is_event].sum())


def global_clusters(corpus: Corpus, rows: np.ndarray) -> list[np.ndarray]:
    labels = follow_leaders(corpus.vectors[rows], corpus.rounds[rows], SIMILARITY, memory=0)
    local = [rows[group] for group in groups_of(labels, FEWEST_LOCAL)]
    return [np.sort(np.concatenate([local[part] for part in chain])) for chain in chains(corpus, local, MEMORY_ROUNDS)]


def chains(corpus: Corpus, groups: list[np.ndarray], memory: int) -> list[np.ndarray]:
    """Links groups of posts, each from one round and in the rounds' order, whose centroids are alike."""
    centroids = unit_rows(membership(groups, len(corpus.posts)) @ corpus.vectors)
    rounds = corpus.rounds[[group[0] for group in groups]]
    return groups_of(follow_leaders(centroids, rounds, 1.5 * SIMILARITY, memory))


def growth_by_round(rounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posts that a cluster gains in each of its rounds, and its size over its size before (infinite when new)."""
    gains = np.unique(rounds, return_counts=True)[1]
    sizes = np.cumsum(gains)
    return gains, np.append(np.inf, sizes[1:] / sizes[:-1])
