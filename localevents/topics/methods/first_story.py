"""Each post joins the thread of its nearest earlier post, or is a first story. Threads that grow fast are topics.

Petrović, Osborne and Lavrenko, "Streaming First Story Detection with Application to Twitter" (2010), with the IDF
novelty score described in section 5.3 of Panagiotou, Katakis and Gunopulos's survey.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from localevents.topics.corpus import Corpus
from localevents.topics.topic import Candidate
from localevents.topics.vectors import components, groups_of, membership, recent_cosines

TABLES = 12
HYPERPLANES = 13
SIMILARITY = 0.3
MEMORY_ROUNDS = 2
LEAST_ENTROPY = 3.5  # bits; a thread with fewer says one thing over and over, and is ranked down
FEWEST_POSTS = 3


def find(corpus: Corpus) -> Iterator[Candidate]:
    count = len(corpus.posts)
    threads = groups_of(components(*_nearest_earlier(corpus), count), FEWEST_POSTS)
    words = membership(threads, count) @ corpus.matrix
    novelty = corpus.matrix @ corpus.idf / np.maximum(np.diff(corpus.matrix.indptr), 1) / corpus.idf.max()
    for thread, counts in zip(threads, np.split(words.data, words.indptr[1:-1]), strict=False):
        shares = counts / counts.sum()
        entropy = -(shares * np.log2(shares)).sum()
        growth = np.unique(corpus.rounds[thread], return_counts=True)[1].max()
        yield Candidate(thread, growth * novelty[thread[0]] * min(1, entropy / LEAST_ENTROPY))


def _nearest_earlier(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Hashing finds close neighbours. As in the paper, a search of the latest posts makes up for those it misses."""
    oldest = corpus.round_starts[np.maximum(corpus.rounds - MEMORY_ROUNDS, 0)]
    vectors = corpus.cautious_vectors
    cosines = _hashed_cosines(vectors, oldest).maximum(recent_cosines(vectors, oldest))
    later, earlier = np.repeat(np.arange(len(oldest)), np.diff(cosines.indptr)), cosines.indices
    nearest = cosines.data >= np.maximum(cosines.max(axis=1).toarray()[later], SIMILARITY)
    return later[nearest], earlier[nearest]


def _hashed_cosines(vectors: csr_array, oldest: np.ndarray) -> csr_array:
    """The cosine of each post with the one before it in its bucket, in every table of random hyperplanes."""
    rng, count = np.random.default_rng(0), len(oldest)
    pairs = []
    for _ in range(TABLES):
        sides = vectors @ rng.standard_normal((vectors.shape[1], HYPERPLANES), np.float32) > 0
        buckets = (sides @ (1 << np.arange(HYPERPLANES))).astype(np.uint16)
        order = np.argsort(buckets, kind="stable")
        earlier, later = order[:-1], order[1:]
        pairs.append((later * count + earlier)[(buckets[earlier] == buckets[later]) & (earlier >= oldest[later])])
    later, earlier = np.divmod(np.unique(np.concatenate(pairs)), count)
    return csr_array(((vectors[later] * vectors[earlier]).sum(axis=1), (later, earlier)), (count, count))
