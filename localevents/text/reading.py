"""Everything that a post's text says by itself: its mood, whether something is happening, and what."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.compiled import helper, kernel
from localevents.records import EMOTIONS
from localevents.text.copies import find_copies
from localevents.text.table import (
    CATEGORY,
    EMOTION,
    KIND,
    MEANING,
    NEGATED_SENTIMENT,
    RARITY,
    SENTIMENT,
    WIDTH,
    Matches,
    Table,
    match,
    pooling,
    prefetch_rows,
    shipped_table,
)
from localevents.text.terms import CONTEXT, ENDING, WORD, term_keys
from localevents.text.words import Words, split_words

KINDS = ("witness", "attending", "news", "broadcast", "advert", "automated", "figurative", "routine", "chatter")
HAPPENING_KINDS = 3  # the first three
MEANING_SIZE = RARITY - MEANING

_JOY, _SURPRISE = EMOTIONS.index("joy"), EMOTIONS.index("surprise")


class Reading(NamedTuple):
    """`rarity` has a value for each word, and the other arrays a row for each post."""

    words: Words
    rarity: np.ndarray  # -log10 of the word's usual share of all words: 1.3 for "the", 8 if unknown
    sentiment: np.ndarray  # -1 to 1
    emotion: np.ndarray  # index in EMOTIONS
    happening: np.ndarray  # the chance that its kind is witness, attending or news
    kinds: np.ndarray  # chances, in the order of KINDS
    categories: np.ndarray  # chances, in the order of TABLE_CATEGORIES, given that something is happening
    meaning: np.ndarray  # a unit vector, close for posts on like subjects in any language; zero if no word is known
    fingerprint: np.ndarray  # equal for copies, whatever their "RT", mentions, links, numbers, case and punctuation
    repost: np.ndarray


def read(texts: pa.Array | pa.ChunkedArray) -> Reading:
    """Keeps no state: a post reads the same, bit for bit, in any batch."""
    table, words, posts = shipped_table(), split_words(texts), len(texts)
    keys = term_keys(words)
    matches = match(table, words, keys)
    fingerprint, repost = find_copies(words, keys)
    reading = Reading(
        words,
        matches.rarity,
        sentiment=np.empty(posts, np.float32),
        emotion=np.empty(posts, np.uint8),
        happening=np.empty(posts, np.float32),
        kinds=np.empty((posts, CATEGORY - KIND), np.float32),
        categories=np.empty((posts, MEANING - CATEGORY), np.float32),
        meaning=np.empty((posts, MEANING_SIZE), np.float32),
        fingerprint=fingerprint,
        repost=repost,
    )
    _score(table, matches, reading, np.empty(WIDTH, np.int32), np.empty(WIDTH, np.float32))
    return reading


@kernel
def _score(table: Table, matches: Matches, reading: Reading, sums: np.ndarray, scores: np.ndarray) -> None:
    for post in range(len(reading.sentiment)):
        first, end = reading.words.offsets[post], reading.words.offsets[post + 1]
        _sum_rows(table.rows, matches, first, end, sums)
        share = np.float32(1 / pooling(end - first))
        for column in range(WIDTH):
            scores[column] = table.biases[column] + table.scales[column] * np.float32(sums[column]) * share

        reading.sentiment[post] = _sentiment(scores[SENTIMENT:NEGATED_SENTIMENT]) if end > first else 0
        reading.emotion[post] = _emotion(scores[EMOTION:KIND], reading.sentiment[post])
        _softmax(scores[KIND:CATEGORY], reading.kinds[post])
        _softmax(scores[CATEGORY:MEANING], reading.categories[post])
        happening = 0.0
        for kind in range(HAPPENING_KINDS):
            happening += reading.kinds[post, kind]
        reading.happening[post] = min(happening, 1.0)
        _normalise(scores[MEANING:RARITY], reading.meaning[post])


@helper
def _sum_rows(rows: np.ndarray, matches: Matches, first: int, end: int, sums: np.ndarray) -> None:
    """A negated word has a sentiment of its own and no emotion."""
    for column in range(WIDTH):
        sums[column] = 0
    for index in range(first, end):
        prefetch_rows(rows, matches.rows, index)
        word, context, ending = matches.rows[index, WORD], matches.rows[index, CONTEXT], matches.rows[index, ENDING]
        for column in range(len(sums)):
            sums[column] += np.int32(np.int32(rows[word, column] + rows[context, column]) + rows[ending, column])
        if matches.negated[index]:
            for column in range(SENTIMENT, NEGATED_SENTIMENT):
                sums[column] += rows[word, column + NEGATED_SENTIMENT] - rows[word, column]
            for column in range(EMOTION, KIND):
                sums[column] -= rows[word, column]


@helper
def _softmax(scores: np.ndarray, chances: np.ndarray) -> None:
    highest, total = scores[0], np.float32(0)
    for index in range(len(scores)):
        highest = max(highest, scores[index])
    for index in range(len(scores)):
        chances[index] = np.exp(scores[index] - highest)
        total += chances[index]
    for index in range(len(scores)):
        chances[index] /= total


@helper
def _sentiment(scores: np.ndarray) -> float:
    """Which way a post leans, times how surely it is not neutral. Mixed feelings thus differ from none."""
    negative, neutral, positive = scores[0], scores[1], scores[2]
    lean = 2 / (1 + np.exp(3 * (negative - positive))) - 1
    polar = 1 - 1 / (1 + np.exp(negative - neutral) + np.exp(positive - neutral))
    return lean * polar**2


@helper
def _emotion(scores: np.ndarray, sentiment: float) -> int:
    """The likeliest emotion among those that agree with the sentiment."""
    best = 0
    for emotion in range(1, len(scores)):
        agrees = emotion == _SURPRISE or (sentiment > 0 if emotion == _JOY else sentiment < 0)
        if agrees and scores[emotion] > scores[best]:
            best = emotion
    return best


@helper
def _normalise(vector: np.ndarray, unit: np.ndarray) -> None:
    squares = np.float32(0)
    for index in range(len(vector)):
        squares += vector[index] * vector[index]
    scale = np.float32(1) / np.sqrt(squares) if squares else np.float32(0)
    for index in range(len(vector)):
        unit[index] = vector[index] * scale
