"""Each word becomes a signal of its changes in wavelet entropy. Words whose signals correlate are one event.

Weng and Lee, "Event Detection in Twitter" (2011), known as EDCoW.
"""

from collections.abc import Iterator

import numpy as np

from localevents.topics.bursts import FEWEST_VOICES
from localevents.topics.corpus import Corpus
from localevents.topics.topic import Candidate
from localevents.topics.vectors import communities, groups_of, unit_rows

SLOTS = 8  # samples of the first-stage signal in a round
WINDOW_ROUNDS = 6
LEAST_SURPRISE = 2
MOST_WORDS = 150
QUIET_SHARE = 0.1  # of an event's loudest round; a quieter one is no part of it
LEAST_CORRELATION = 0.5
LEAST_OVERLAP = 0.15  # the paper needs none, but a few samples correlate by chance: the words must also meet in posts


def find(corpus: Corpus) -> Iterator[Candidate]:
    usage = corpus.usage
    cells = np.flatnonzero((usage.surprise >= LEAST_SURPRISE) & (usage.voices >= FEWEST_VOICES - 0.5))
    cells = cells[np.argsort(-usage.surprise[cells], kind="stable")]
    for group in groups_of(usage.rounds[cells] // WINDOW_ROUNDS):
        first_round = usage.rounds[cells[group[0]]] // WINDOW_ROUNDS * WINDOW_ROUNDS
        terms = np.array(list(dict.fromkeys(usage.terms[cells[group]]))[:MOST_WORDS])
        yield from _events_in_window(corpus, terms, first_round)


def wavelet_entropy(signals: np.ndarray) -> np.ndarray:
    """How evenly each signal's energy is spread over the scales of its Haar transform, from 0 to 1."""
    energies = []
    while signals.shape[-1] > 1:
        even, odd = signals[..., ::2], signals[..., 1::2]
        energies.append(((even - odd) ** 2).sum(axis=-1) / 2)
        signals = (even + odd) / np.sqrt(2)
    energy = np.stack([*energies, signals[..., 0] ** 2])
    shares = energy / np.maximum(energy.sum(axis=0), 1e-30)
    return -(shares * np.log(np.maximum(shares, 1e-30))).sum(axis=0) / np.log(len(energy))


def _events_in_window(corpus: Corpus, terms: np.ndarray, first_round: int) -> Iterator[Candidate]:
    edges = np.clip([first_round - 1, first_round, first_round + WINDOW_ROUNDS], 0, len(corpus.round_starts) - 1)
    lead_in, start, end = corpus.round_starts[edges]
    has_word = corpus.matrix[lead_in:end][:, terms]
    slots = (corpus.rounds[lead_in:end] - first_round + 1) * SLOTS
    slots = slots + corpus.micros[lead_in:end] % corpus.round_us * SLOTS // corpus.round_us
    counts = np.zeros((len(terms), (WINDOW_ROUNDS + 1) * SLOTS))
    rows, columns = has_word.nonzero()
    np.add.at(counts, (columns, slots[rows]), 1)
    df_idf = counts / np.maximum(np.bincount(slots, minlength=counts.shape[1]), 1) * corpus.idf[terms, None]
    signals = _entropy_rises(df_idf.reshape(len(terms), WINDOW_ROUNDS + 1, SLOTS))

    has_word = has_word[start - lead_in :]
    cross = signals @ signals.T
    strengths = np.sqrt(np.diag(cross))
    posts_of_word = unit_rows(has_word.T.tocsr())
    overlap = (posts_of_word @ posts_of_word.T).toarray()
    linked = (cross > LEAST_CORRELATION * np.outer(strengths, strengths)) & (overlap >= LEAST_OVERLAP)
    np.fill_diagonal(linked, False)
    for words in communities(overlap * linked):
        members = start + np.flatnonzero(has_word[:, words].sum(axis=1) >= 2)
        loudness = signals[words].sum(axis=0)
        members = members[loudness[corpus.rounds[members] - first_round] >= QUIET_SHARE * loudness.max()]
        significance = np.sqrt((cross * linked)[np.ix_(words, words)].sum())
        yield Candidate(members, significance * (end - start) / WINDOW_ROUNDS)


def _entropy_rises(df_idf: np.ndarray) -> np.ndarray:
    """The second-stage signal: the entropy that a round adds to the one before it, where it adds any.

    Entropy ignores size, so the rise is weighed by the word's level. A word that only gets louder counts a little.
    """
    before, now = df_idf[:, :-1], df_idf[:, 1:]
    rise = wavelet_entropy(np.concatenate([before, now], axis=-1)) - wavelet_entropy(before)
    return np.maximum(rise, 0.1) * now.mean(axis=-1)
