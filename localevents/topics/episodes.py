"""Splits the history of a subject into bursts and long episodes, each with its rising words and telling posts.

Sahuguet and Huet, "Socially Motivated Multimedia Topic Timeline Summarization" (2013), section 3, with counts of
posts in place of search trends.
"""

from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from localevents.records import from_micros
from localevents.text.words import LINK, spelling, split_words
from localevents.topics.bursts import surprise
from localevents.topics.corpus import Corpus, build_corpus
from localevents.topics.summaries import summarise
from localevents.topics.topic import SummaryName
from localevents.topics.vectors import columns_in

FEWEST_POSTS = 3
LEAST_SURPRISE = 6
LONG_STEPS = 3
RISING_WORDS = 6
SUMMARY_POSTS = 3

Kind = Literal["burst", "long"]


class Span(NamedTuple):
    """The steps from `first` up to but not including `end`."""

    first: int
    end: int
    kind: Kind


class Episode(Struct, frozen=True, kw_only=True):
    kind: Kind
    started_at: datetime
    ended_at: datetime
    keywords: tuple[str, ...]
    posts: int
    post: dict[str, Any]
    media: str | None
    summary: list[dict[str, Any]]


class Timeline(NamedTuple):
    """`counts[i]` posts fell in the step that begins at `start + i * step`."""

    start: datetime
    step: timedelta
    counts: list[int]
    episodes: list[Episode]


def find_spans(counts: np.ndarray, usual: np.ndarray) -> list[Span]:
    """An episode is a run of steps above the usual count, by more than chance: a burst if short, and otherwise long.

    A rise of a standard deviation more than the mean rise, which is the paper's burst, begins a new episode.
    """
    rises = np.diff(counts, prepend=0)
    positive = rises[rises > 0]
    if not len(positive):
        return []
    before = np.maximum(counts - rises, usual)
    bursts = (rises >= min(positive.mean() + positive.std(), positive.max())) & (surprise(counts, before) >= 2)
    onsets = bursts & ~np.append(False, bursts[:-1])
    high = counts > usual
    high[1:-1] |= high[:-2] & high[2:]
    spans = []
    for first, end in np.flatnonzero(np.diff(high, prepend=False, append=False)).reshape(-1, 2).tolist():
        splits = [step for step in range(first + LONG_STEPS, end) if onsets[step]]
        for start, stop in zip([first, *splits], [*splits, end], strict=True):
            posts = counts[start:stop].sum()
            if posts >= FEWEST_POSTS and surprise(posts, usual[start:stop].sum()) >= LEAST_SURPRISE:
                spans.append(Span(start, stop, "long" if stop - start >= LONG_STEPS else "burst"))
    return spans


def describe_spans(
    posts: pa.Table, steps: np.ndarray, spans: list[Span], counts: np.ndarray, summary: SummaryName
) -> list[Episode]:
    """`posts` are the subject's, or an even sample of them, in time order. `steps` says where each falls."""
    corpus = build_corpus(posts, 3600)
    episodes = []
    for span in spans:
        rows = np.arange(*np.searchsorted(steps, [span.first, span.end]))
        telling = [
            {name: value for name, value in post.items() if value is not None}
            for post in posts.take(summarise(corpus, rows, SUMMARY_POSTS, summary)).to_pylist()
        ]
        episode = Episode(
            kind=span.kind,
            started_at=from_micros(corpus.micros[rows[0]]),
            ended_at=from_micros(corpus.micros[rows[-1]]),
            keywords=_rising_words(corpus, rows),
            posts=int(counts[span.first : span.end].sum()),
            post=telling[0],
            media=_first_link(telling[0]["text"]),
            summary=telling,
        )
        episodes.append(episode)
    return episodes


def _rising_words(corpus: Corpus, rows: np.ndarray) -> tuple[str, ...]:
    """The words that these posts have more often than the subject's earlier posts did."""
    terms, now = np.unique(columns_in(corpus.matrix, rows), return_counts=True)
    before = np.bincount(corpus.matrix.indices[: corpus.matrix.indptr[rows[0]]], minlength=corpus.matrix.shape[1])
    rate = (before[terms] + 0.1 + 10 * corpus.prior[terms]) / (rows[0] + 10)
    rising = surprise(now, rate * len(rows))
    best = np.argsort(-rising, kind="stable")[:RISING_WORDS]
    return corpus.keywords(terms[index] for index in best if rising[index] > 0 and now[index] >= min(2, now.max()))


def _first_link(text: str) -> str | None:
    words = split_words(pa.array([text]))
    links = np.flatnonzero(words.flags & LINK)
    return spelling(words, links[0]).rstrip(".,;:!?)\"'") if len(links) else None
