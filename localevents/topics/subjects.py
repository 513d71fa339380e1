"""Widens a watch's words from the posts that have them, and judges whether a text found by a new word is relevant.

Li, Lei, Khadiwala and Chang, "TEDAS: A Twitter-based Event Detection and Analysis System" (2012).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.text.reading import Reading, read
from localevents.topics.bursts import surprise
from localevents.topics.corpus import build_corpus

FEWEST_REPORTS = 10
FEWEST_VOICES = 3
MOST_WORDS = 20
LEAST_LIFT = 5
LEAST_SURPRISE = 5
LEAST_HAPPENING = 0.4
SHRINKAGE = 0.003


class Subject(NamedTuple):
    """The learned words, and a linear model of what reports on the subject mean."""

    words: tuple[str, ...]
    weights: np.ndarray
    threshold: float

    def is_relevant(self, texts: Sequence[str]) -> bool:
        return bool(texts) and float((_features(read(pa.array(texts))) @ self.weights).mean()) > self.threshold


def learn_subject(found: pa.Table, others: pa.Table) -> Subject | None:
    """`found` are posts with a seed word, and `others` a sample of those without. None if too few report anything.

    Only posts that read as reports teach, so "this song is fire" adds no "song".
    """
    posts = pa.concat_tables([others, found])
    reading = read(posts["text"])
    is_found = np.arange(len(posts)) >= len(others)
    is_first = np.zeros(len(posts), bool)
    is_first[np.unique(reading.fingerprint, return_index=True)[1]] = True
    reports = np.flatnonzero(is_found & is_first & (reading.happening >= LEAST_HAPPENING))
    if len(reports) < FEWEST_REPORTS or len(others) < FEWEST_REPORTS:
        return None

    # Fisher's discriminant, against other reports above all: every event that it will judge is a report of something.
    features = _features(reading)
    on, off, emphasis = features[reports], features[: len(others)], reading.happening[: len(others)] + 0.01
    on_mean, off_mean = on.mean(axis=0), np.average(off, axis=0, weights=emphasis)
    spread = np.cov(on.T) + np.cov(off.T, aweights=emphasis) + SHRINKAGE * np.eye(len(on_mean))
    weights = np.linalg.solve(spread, on_mean - off_mean)
    return Subject(_companions(posts, reports, len(others)), weights, float(weights @ (on_mean + off_mean) / 2))


def _features(reading: Reading) -> np.ndarray:
    return np.hstack([reading.meaning, reading.categories])


def _companions(posts: pa.Table, reports: np.ndarray, others: int) -> tuple[str, ...]:
    """The words that reports have far more often than the first `others` posts do."""
    corpus = build_corpus(posts, 3600)
    by_term = corpus.matrix[reports].tocsc()
    voices = corpus.voices.per_group(by_term.indptr, reports[by_term.indices])
    expected = (corpus.matrix[:others].sum(axis=0) + 1) / others * len(reports)
    merit = surprise(voices, expected) * (voices >= np.maximum(FEWEST_VOICES, LEAST_LIFT * expected))
    best = np.argsort(-merit, kind="stable")[:MOST_WORDS]
    return tuple(corpus.spelling(term) for term in best[merit[best] >= LEAST_SURPRISE])
