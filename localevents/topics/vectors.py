"""Sparse vectors: their cosines, and the groups that they form."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

RECENT_POSTS = 12  # of each term, that a post is compared with


def unit_rows(matrix: csr_array) -> csr_array:
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    data = matrix.data / np.repeat(lengths, np.diff(matrix.indptr))
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def entries(matrix: csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each entry of these rows, which of them it is in and where the matrix stores it. Far cheaper than a slice."""
    starts = matrix.indptr[rows]
    sizes = matrix.indptr[rows + 1] - starts
    owners = np.repeat(np.arange(len(rows)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]


def columns_in(matrix: csr_array, rows: np.ndarray) -> np.ndarray:
    return matrix.indices[entries(matrix, rows)[1]]


def membership(groups: Sequence[np.ndarray], members: int) -> csr_array:
    """A row for each group, with 1 for its members. Times the posts' vectors, it gives each group's sum."""
    bounds = np.cumsum([0, *map(len, groups)], dtype=np.int32)
    indices = np.concatenate([np.empty(0, np.int32), *groups]).astype(np.int32)
    return csr_array((np.ones(len(indices), np.float32), indices, bounds), (len(groups), members))


def groups_of(labels: np.ndarray, fewest: int = 1) -> list[np.ndarray]:
    """The indices that share each label, for labels that at least `fewest` have, in the labels' order."""
    kept = np.flatnonzero(np.bincount(labels)[labels] >= fewest)
    kept = kept[np.argsort(labels[kept], kind="stable")]
    return np.split(kept, np.flatnonzero(np.diff(labels[kept])) + 1) if len(kept) else []


def components(these: np.ndarray, those: np.ndarray, nodes: int) -> np.ndarray:
    """The connected component of each node, given the two ends of each edge."""
    graph = csr_array((np.ones(len(these), np.float32), (these, those)), (nodes, nodes))
    return connected_components(graph, directed=False)[1]


def recent_cosines(vectors: csr_array, oldest: np.ndarray) -> csr_array:
    """Row i holds its cosines with earlier rows, back to row `oldest[i]`.

    Each term adds its part only for its last RECENT_POSTS rows, which keeps the work linear however common it is.
    """
    by_term = vectors.tocsc()
    rows, weights = by_term.indices, by_term.data
    term_starts = np.repeat(by_term.indptr[:-1], np.diff(by_term.indptr))
    later = np.arange(len(rows))
    cosines = csr_array((len(oldest), len(oldest)), dtype=np.float32)
    for lag in range(1, RECENT_POSTS + 1):
        later = later[later - lag >= term_starts[later]]
        later = later[rows[later - lag] >= oldest[rows[later]]]
        cosines += csr_array((weights[later] * weights[later - lag], (rows[later], rows[later - lag])), cosines.shape)
    return cosines


def communities(weights: np.ndarray) -> list[np.ndarray]:
    """Splits a small weighted graph while that raises its modularity, by Newman's leading eigenvector (2006)."""
    degrees = weights.sum(axis=1)
    linked = np.flatnonzero(degrees)
    if not len(linked):
        return []
    modularity = weights - np.outer(degrees, degrees) / degrees.sum()
    labels = connected_components(weights[np.ix_(linked, linked)], directed=False)[1]
    found, pending = [], [linked[group] for group in groups_of(labels)]
    while pending:
        nodes = pending.pop()
        within = modularity[np.ix_(nodes, nodes)]
        within -= np.diag(within.sum(axis=1))
        side = np.linalg.eigh(within)[1][:, -1] > 0
        if within[np.ix_(side, ~side)].sum() < -1e-9:
            pending += [nodes[side], nodes[~side]]
        else:
            found.append(nodes)
    return found
