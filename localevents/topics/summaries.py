"""The few posts that best stand for many: nearest the centroid, or most central by LexRank (Erkan and Radev, 2004)."""

import numpy as np
from scipy.sparse import csr_array

from localevents.topics.corpus import Corpus
from localevents.topics.topic import SummaryName
from localevents.topics.vectors import entries

MOST_TEXTS = 400  # LexRank compares every pair, so it sees only those nearest the centroid
LEAST_LINK = 0.1
DAMPING = 0.85
REDUNDANT = 0.6


def summarise(corpus: Corpus, rows: np.ndarray, count: int, method: SummaryName) -> list[int]:
    """Best first, with no two alike. Copies add to a text's weight, and the first to post it stands for them."""
    centrality = centroid_scores(corpus.vectors, rows)
    firsts = np.sort(np.unique(corpus.traits.fingerprint[rows], return_index=True)[1])
    rows = rows[firsts[np.argsort(-centrality[firsts], kind="stable")[:MOST_TEXTS]]]
    vectors = corpus.vectors[rows]
    cosines = (vectors @ vectors.T).toarray()
    chosen: list[int] = []
    for index in np.argsort(-lexrank(cosines), kind="stable") if method == "lexrank" else range(len(rows)):
        if len(chosen) < count and not (cosines[index, chosen] > REDUNDANT).any():
            chosen.append(index)
    return rows[chosen].tolist()


def centroid_scores(vectors: csr_array, rows: np.ndarray) -> np.ndarray:
    """Each row's dot product with the sum of the others."""
    owners, stored = entries(vectors, rows)
    terms, weights = np.unique(vectors.indices[stored], return_inverse=True)[1], vectors.data[stored]
    return np.bincount(owners, weights * (np.bincount(terms, weights)[terms] - weights), len(rows))


def lexrank(cosines: np.ndarray) -> np.ndarray:
    """PageRank on the graph of similar texts."""
    count = len(cosines)
    links = cosines * (cosines >= LEAST_LINK) * (1 - np.eye(count))
    steps = links / np.maximum(links.sum(axis=1, keepdims=True), 1e-9)
    return np.linalg.solve(np.eye(count) - DAMPING * steps.T, np.full(count, (1 - DAMPING) / count))
