"""Fits scores for terms, so that the sum over a post's terms predicts its label."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse
from scipy.special import log_softmax

from localevents.text.table import Table, match, pooling
from localevents.text.terms import WORD, term_keys
from localevents.text.words import split_words

STEPS = 60
CURVATURE = 0.1  # of the loss at a typical post


class Bags(NamedTuple):
    """Posts by terms, weighted as the engine pools them."""

    plain: sparse.csr_array
    negated: sparse.csr_array


class Features(NamedTuple):
    """What terms' scores are linear in. A column's size sets how freely its weight grows."""

    dense: np.ndarray
    sparse: sparse.csr_array

    def take(self, terms: np.ndarray) -> "Features":
        return Features(self.dense[terms], self.sparse[terms])


def bags(table: Table, texts: list[str]) -> Bags:
    words = split_words(pa.array(texts))
    matches = match(table, words, term_keys(words))
    lengths = np.diff(words.offsets)
    posts = np.broadcast_to(np.repeat(np.arange(len(texts)), lengths)[:, None], matches.rows.shape)
    weights = (1 / pooling(lengths)).astype(np.float32)
    negated = matches.negated[:, None] & (np.arange(3) == WORD)
    shape = len(texts), len(table.rows)
    known = matches.rows > 0
    return Bags(
        *(
            sparse.csr_array((weights[posts[part]], (posts[part], matches.rows[part])), shape)
            for part in (known & ~negated, known & negated)
        )
    )


def fit_scores(
    posts: sparse.csr_array, features: Features, targets: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Softmax regression on soft targets, with a ridge penalty. Returns the scores of all terms, and the biases."""
    used_terms = np.unique(posts.indices)
    posts, used = posts[:, used_terms], features.take(used_terms)
    used_columns = np.unique(used.sparse.indices)
    columns = used.sparse[:, used_columns]
    targets, weights = targets.astype(np.float32), weights.astype(np.float32)
    usual = weights @ posts / weights.sum()  # centring on the usual post keeps the biases apart from common words

    # The optimiser moves in units of each weight's curvature, or common words would hold back rare ones.
    mass = CURVATURE * (weights @ posts.power(2))
    curvatures = [[CURVATURE * weights.sum()], mass @ used.dense**2 + penalty, mass @ columns.power(2) + penalty]
    units = np.concatenate(curvatures, dtype=np.float32)[:, None] ** -0.5
    parameters = torch.zeros(len(units), targets.shape[1], requires_grad=True)

    def unpack() -> list[np.ndarray]:
        return np.split(parameters.detach().numpy() * units, [1, 1 + used.dense.shape[1]])

    def loss() -> float:
        biases, dense, rest = unpack()
        scores = used.dense @ dense + columns @ rest
        logs = log_softmax(posts @ scores - usual @ scores + biases, axis=1)
        errors = weights[:, None] * (np.exp(logs) - targets)
        by_term = posts.T @ errors - np.outer(usual, errors.sum(0))
        gradient = [errors.sum(0), used.dense.T @ by_term + penalty * dense, columns.T @ by_term + penalty * rest]
        parameters.grad = torch.from_numpy(np.vstack(gradient) * units)
        size = np.vdot(dense, dense) + np.vdot(rest, rest)
        return float(penalty / 2 * size - (weights[:, None] * targets * logs).sum(dtype=np.float64))

    torch.optim.LBFGS([parameters], max_iter=STEPS, history_size=6, line_search_fn="strong_wolfe").step(loss)
    biases, dense, rest = unpack()
    scores = features.dense @ dense + features.sparse[:, used_columns] @ rest
    return scores, biases[0] - usual @ scores[used_terms]
