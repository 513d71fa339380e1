"""Bursty words and phrases, linked where they meet in posts more than they used to, and split into communities.

The segments are Twevent's (Li, Sun and Datta, 2012), the shift in correlation is enBlogue's (Alvanaki, Michel,
Ramamritham and Weikum, 2012), and the graph is KeyGraph's (Sayyadi, Hurst and Maykov, 2009).
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, hstack

from localevents.topics.bursts import FEWEST_VOICES, Usage
from localevents.topics.corpus import Corpus, number, presence
from localevents.topics.topic import Candidate
from localevents.topics.vectors import communities, groups_of

LEAST_STICKINESS = 0.01
LEAST_SURPRISE = 3
MOST_SEGMENTS = 120
PAST_ROUNDS = 12
FADING = 0.8  # the weight that a post in the past loses with each round
LEAST_SHIFT = 0.1


def find(corpus: Corpus) -> Iterator[Candidate]:
    phrases = _phrases(corpus)
    segments = hstack([corpus.matrix, phrases], format="csr")
    prior = np.append(corpus.prior, np.zeros(phrases.shape[1]))
    usage = Usage(segments, corpus.rounds, corpus.round_starts, corpus.voices, prior)
    cells = np.flatnonzero((usage.surprise >= LEAST_SURPRISE) & (usage.voices >= FEWEST_VOICES - 0.5))
    cells = cells[np.argsort(-usage.surprise[cells], kind="stable")]
    for group in groups_of(usage.rounds[cells], fewest=2):
        bursty = cells[group[:MOST_SEGMENTS]]
        now = usage.rounds[bursty[0]]
        past, start, end = corpus.round_starts[[max(now - PAST_ROUNDS, 0), now, now + 1]]
        has_segment = segments[past:end][:, usage.terms[bursty]]
        earlier, current = has_segment[: start - past], has_segment[start - past :]
        together = (current.T @ current).toarray()
        faded = (earlier.T * FADING ** (now - corpus.rounds[past:start]) @ earlier).toarray()
        shift = _jaccard(together) - _jaccard(faded) / 2
        np.fill_diagonal(shift, 0)
        for nodes in communities(shift * ((shift >= LEAST_SHIFT) & (together >= 2))):
            members = start + np.flatnonzero(current[:, nodes].sum(axis=1) >= 2)
            yield Candidate(members, usage.surprise[bursty[nodes]].sum() / np.sqrt(len(nodes)))


def _phrases(corpus: Corpus) -> csr_array:
    """Which posts have each pair of neighbouring words that sticks together, by symmetric conditional probability."""
    seconds = np.flatnonzero(corpus.tokens.follows)
    left, right = corpus.terms[seconds - 1], corpus.terms[seconds]
    pairs = number(left.astype(np.int64) * corpus.matrix.shape[1] + right)
    together, alone = np.bincount(pairs)[pairs], np.bincount(corpus.terms)
    sticky = (together >= 3) & (together**2 / (alone[left] * alone[right]) >= LEAST_STICKINESS)
    phrases = number(pairs[sticky])
    return presence(corpus.tokens.rows[seconds[sticky]], phrases, (len(corpus.posts), phrases.max(initial=-1) + 1))


def _jaccard(together: np.ndarray) -> np.ndarray:
    alone = np.diag(together)
    return together / np.maximum(np.add.outer(alone, alone) - together, 1)
