"""Words that turn up unusually often in posts that mention someone, each over the time span that suits it best.

Guille and Favre, "Mention-anomaly-based Event Detection and Tracking in Twitter" (2014).
"""

from collections.abc import Iterator

import numpy as np

from localevents.topics.bursts import FEWEST_VOICES, Usage, surprise
from localevents.topics.corpus import Corpus
from localevents.topics.topic import Candidate
from localevents.topics.vectors import columns_in

LEAST_SURPRISE = 4
RELATED_WORDS = 10
LEAST_WEIGHT = 0.6
FEWEST_MENTIONS = 0.05  # in a feed where a smaller share of posts mention anyone, every post counts


def find(corpus: Corpus) -> Iterator[Candidate]:
    engaged = (corpus.traits.mention > 0) | corpus.traits.repost | corpus.posts["reply_to"].is_valid().to_numpy()
    if engaged.mean() < FEWEST_MENTIONS:
        engaged[:] = True
    mentioning = corpus.matrix * engaged[:, None].astype(np.float32)
    mentioning = mentioning.tocsr()
    mentioning.eliminate_zeros()
    usage = Usage(mentioning, corpus.rounds, corpus.round_starts, corpus.voices, np.zeros(mentioning.shape[1]))
    for term, first, last, magnitude in _anomalies(usage, corpus.round_starts):
        rows = corpus.usage.posts_with(term)
        rows = rows[slice(*np.searchsorted(rows, corpus.round_starts[[first, last + 1]]))]
        related = _related_words(corpus, term, rows, first, last)
        yield Candidate(
            rows[np.isin(rows, np.concatenate([rows[:0], *map(corpus.usage.posts_with, related)]))], magnitude
        )


def _anomalies(usage: Usage, round_starts: np.ndarray) -> Iterator[tuple[int, int, int, float]]:
    """For each word, the run of rounds with the greatest sum of observed less expected mentions, and that sum."""
    totals = np.bincount(usage.terms, usage.voices)
    bounds = np.searchsorted(usage.terms, np.arange(len(totals) + 1))
    for term in np.flatnonzero(totals >= FEWEST_VOICES).tolist():
        cells = slice(bounds[term], bounds[term + 1])
        rounds, voices, rate = usage.rounds[cells], usage.voices[cells], totals[term] / round_starts[-1]
        so_far = np.cumsum(voices)
        at_start, at_end = so_far - voices - rate * round_starts[rounds], so_far - rate * round_starts[rounds + 1]
        last = np.argmax(at_end - np.minimum.accumulate(at_start))
        first = np.argmin(at_start[: last + 1])
        observed, magnitude = voices[first : last + 1].sum(), at_end[last] - at_start[first]
        if observed >= FEWEST_VOICES and surprise(observed, observed - magnitude) >= LEAST_SURPRISE:
            yield term, rounds[first], rounds[last], magnitude


def _related_words(corpus: Corpus, term: int, rows: np.ndarray, first: int, last: int) -> np.ndarray:
    """Of the words most often beside `term`, those that rise and fall with it (Erdem's coefficient)."""
    words, together = np.unique(columns_in(corpus.matrix, rows), return_counts=True)
    together[words == term] = 0
    best = np.argsort(-together, kind="stable")[:RELATED_WORDS]
    words = words[best[together[best] >= 2]]
    edges = corpus.round_starts[np.clip(np.arange(first - 1, last + 3), 0, len(corpus.round_starts) - 1)]
    changes = np.diff([np.searchsorted(corpus.usage.posts_with(word), edges) for word in (term, *words)], n=2)
    lengths = np.maximum(np.linalg.norm(changes, axis=1), 1)
    correlation = changes[1:] @ changes[0] / (lengths[1:] * lengths[0])
    return words[(correlation + 1) / 2 >= LEAST_WEIGHT]
