"""How many voices use each term in each round, against how many its past would lead one to expect."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from localevents.compiled import kernel

COPY_WEIGHT = 0.5
PRIOR_POSTS = 300  # how much of the stream a term's prior rate is worth
FEWEST_VOICES = 2.5  # two people who write for themselves, and one who repeats them


class Voices(NamedTuple):
    """Each post's author and text, numbered from 0."""

    authors: np.ndarray
    texts: np.ndarray

    def per_group(self, bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The voices in each group `rows[bounds[i]:bounds[i + 1]]`. An author counts once, and less for a copy."""
        counts = np.zeros(len(bounds) - 1, np.float32)
        last_seen = np.full((2, len(self.authors)), -1, np.int32)
        _count_voices(bounds.astype(np.int64), rows.astype(np.int32), self, last_seen, counts)
        return counts


class Usage:
    """One cell for each term in each round that has it, ordered by term and then by round.

    Cell i is of `terms[i]` in `rounds[i]`, and has the posts `rows[bounds[i]:bounds[i + 1]]`.
    """

    def __init__(
        self, matrix: csr_array, rounds: np.ndarray, round_starts: np.ndarray, voices: Voices, prior: np.ndarray
    ) -> None:
        by_term = matrix.tocsc()
        self._round_starts, self._prior, self._term_starts = round_starts, prior, by_term.indptr
        self.rows = by_term.indices
        terms = np.repeat(np.arange(matrix.shape[1]), np.diff(by_term.indptr))
        keys = terms * len(round_starts) + rounds[self.rows]
        firsts = np.flatnonzero(np.diff(keys, prepend=-1))
        self._keys, self.terms, self.rounds = keys[firsts], terms[firsts], rounds[self.rows[firsts]]
        self.bounds = np.append(firsts, len(keys))
        self.counts = np.diff(self.bounds)
        self.voices = voices.per_group(self.bounds, self.rows)
        expected = self._rate(self.terms, self.rounds, firsts) * np.diff(round_starts)[self.rounds]
        self.surprise = surprise(self.voices, expected)

    def rate_before(self, terms: np.ndarray, rounds: np.ndarray) -> np.ndarray:
        """The share of the posts before each round that have each term."""
        cells = np.searchsorted(self._keys, terms.astype(np.int64) * len(self._round_starts) + rounds)
        return self._rate(terms, rounds, self.bounds[cells])

    def posts_in(self, cell: int) -> np.ndarray:
        return self.rows[self.bounds[cell] : self.bounds[cell + 1]]

    def posts_with(self, term: int) -> np.ndarray:
        return self.rows[self._term_starts[term] : self._term_starts[term + 1]]

    def _rate(self, terms: np.ndarray, rounds: np.ndarray, positions: np.ndarray) -> np.ndarray:
        before = positions - self._term_starts[terms]
        return (before + 0.5 + PRIOR_POSTS * self._prior[terms]) / (self._round_starts[rounds] + PRIOR_POSTS)


def surprise(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The Poisson log-likelihood ratio of a count above what was expected; 0 for one that is not."""
    observed = np.maximum(observed, expected)
    return observed * np.log(observed / expected) - (observed - expected)


@kernel
def _count_voices(
    bounds: np.ndarray, rows: np.ndarray, voices: Voices, last_seen: np.ndarray, counts: np.ndarray
) -> None:
    for group in range(len(counts)):
        for at in range(bounds[group], bounds[group + 1]):
            author, text = voices.authors[rows[at]], voices.texts[rows[at]]
            if last_seen[0, author] != group:
                counts[group] += COPY_WEIGHT if last_seen[1, text] == group else 1
            last_seen[0, author] = last_seen[1, text] = group
