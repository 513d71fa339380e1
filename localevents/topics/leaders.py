"""One-pass clustering: each vector joins the most similar recent cluster, or starts its own."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from localevents.compiled import helper, kernel

CLUSTERS_A_TERM = 64  # the most recent clusters with a term that are looked at


class _Index(NamedTuple):
    """For each term, a linked list of the clusters whose summed vector has it, newest first."""

    heads: np.ndarray
    following: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray


class _Clusters(NamedTuple):
    """A cluster is named by its first row."""

    last_round: np.ndarray
    squared_length: np.ndarray
    dot: np.ndarray  # with the vector in hand
    touched: np.ndarray


def follow_leaders(vectors: csr_array, rounds: np.ndarray, similarity: float, memory: int) -> np.ndarray:
    """Each unit vector's cluster. Rows come in round order, and a cluster closes after `memory` rounds unjoined."""
    count, entries = vectors.shape[0], vectors.nnz
    index = _Index(
        np.full(vectors.shape[1], -1, np.int32),
        np.empty(entries, np.int32),
        np.empty(entries, np.int32),
        np.empty(entries),
    )
    clusters = _Clusters(np.empty(count, np.int32), np.zeros(count), np.zeros(count), np.empty(count, np.int32))
    labels = np.empty(count, np.int32)
    bounds, terms, rounds = (array.astype(np.int32) for array in (vectors.indptr, vectors.indices, rounds))
    _assign(bounds, terms, vectors.data, rounds, float(similarity), memory, index, clusters, labels)
    return labels


@kernel
def _assign(
    bounds: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    rounds: np.ndarray,
    similarity: float,
    memory: int,
    index: _Index,
    clusters: _Clusters,
    labels: np.ndarray,
) -> None:
    for row in range(len(labels)):
        touched = 0
        for at in range(bounds[row], bounds[row + 1]):
            touched = _add_products(terms[at], values[at], rounds[row] - memory, touched, index, clusters)
        best, best_cosine, best_dot = row, similarity, 0.0
        for at in range(touched):
            cluster = clusters.touched[at]
            cosine = clusters.dot[cluster] / np.sqrt(clusters.squared_length[cluster])
            if cosine >= best_cosine:
                best, best_cosine, best_dot = cluster, cosine, clusters.dot[cluster]
            clusters.dot[cluster] = 0
        labels[row], clusters.last_round[best] = best, rounds[row]
        clusters.squared_length[best] += 1 + 2 * best_dot
        for at in range(bounds[row], bounds[row + 1]):
            _add_weight(terms[at], values[at], best, at, index)


@helper
def _add_products(term: int, value: float, oldest: int, touched: int, index: _Index, clusters: _Clusters) -> int:
    """Adds the term's part to the dot product of each open cluster, and unlinks the closed ones."""
    previous, entry, seen = -1, index.heads[term], 0
    while entry >= 0 and seen < CLUSTERS_A_TERM:
        cluster = index.clusters[entry]
        if clusters.last_round[cluster] >= oldest:
            if clusters.dot[cluster] == 0:
                clusters.touched[touched] = cluster
                touched += 1
            clusters.dot[cluster] += value * index.weights[entry]
            previous, seen = entry, seen + 1
        elif previous < 0:
            index.heads[term] = index.following[entry]
        else:
            index.following[previous] = index.following[entry]
        entry = index.following[entry]
    return touched


@helper
def _add_weight(term: int, value: float, cluster: int, free_entry: int, index: _Index) -> None:
    entry, seen = index.heads[term], 0
    while entry >= 0 and seen < CLUSTERS_A_TERM:
        if index.clusters[entry] == cluster:
            index.weights[entry] += value
            return
        entry, seen = index.following[entry], seen + 1
    index.following[free_entry], index.clusters[free_entry] = index.heads[term], cluster
    index.weights[free_entry], index.heads[term] = value, free_entry
