"""What a cluster's own posts say of it: who wrote them, where and when, how alike they are, and how they sound."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from localevents.columns import hash_strings
from localevents.geo.distance import to_space
from localevents.records import EMOTIONS
from localevents.text import words as w
from localevents.text.reading import KINDS, Reading, read
from localevents.text.table import TABLE_CATEGORIES
from localevents.text.terms import CONTEXT, WORD, term_keys

TERM_SLOTS = 1 << 18
MOST_VOICES_COMPARED = 200
RARE = 4.3  # words said less than once in 20,000

_MARKS = {
    "links": w.LINK, "mentions": w.MENTION, "hashtags": w.HASHTAG, "numbers": w.NUMBER, "emoji": w.EMOJI,
    "capitals": w.ALL_CAPS, "exclaimed": w.EXCLAIMED, "asked": w.ASKED, "venues": w.AFTER_AT,
}  # fmt: skip
_SHARED = ("word", "rare_word", "hashtag", "mention", "name")
NAMES = (
    "posts", "voices", "loudest_share", "distinct_texts", "reposts",
    "minutes", "usual_gap", "gap_between_voices", "spread", "distinct_positions",
    "length", "rarity", "replies", *_MARKS,
    "sentiment", "polarity", *EMOTIONS,
    "happening", "happening_most", "happening_first_voice", "happening_second_voice", *KINDS, *TABLE_CATEGORIES,
    "category_agreement", "meaning_agreement", "overlap", "best_overlap",
    *(f"{measure}_{kind}" for kind in _SHARED for measure in ("shared", "reach_of", "posts_with")),
)  # fmt: skip


class Description(NamedTuple):
    features: np.ndarray  # in the order of NAMES
    slots: np.ndarray  # of its hashed words and word pairs
    strengths: np.ndarray  # of each slot; a unit vector
    category: int


def describe(posts: pa.Table) -> Description:
    """`posts` is in POST_SCHEMA and not empty. Their order makes no difference."""
    posts = posts.sort_by([(name, "ascending") for name in ("time", "text", "author", "lat", "lon")])
    reading = read(posts["text"])
    authors = hash_strings(posts["author"])
    voice = np.unique(np.where(authors, authors, reading.fingerprint), return_inverse=True)[1]
    post_of_word = np.repeat(np.arange(len(posts)), np.diff(reading.words.offsets))
    say = np.bincount(voice)[voice] ** -0.5  # one busy account must not speak for the cluster
    say /= say.sum()
    categories = (say * (reading.happening + 0.02)) @ reading.categories
    features = [
        *_voices(reading, voice),
        *_times(posts["time"].cast(pa.int64()).to_numpy() / 60e6, voice),
        *_positions(np.column_stack([posts["lat"].to_numpy(), posts["lon"].to_numpy()])),
        *_style(reading, post_of_word, say),
        *_sound(reading, voice, say),
        *categories,
        categories.max() / categories.sum(),
        *_likeness(reading, voice, post_of_word),
        *_shared_words(reading, voice, post_of_word),
    ]
    return Description(np.array(features, np.float32), *_terms(reading, post_of_word, say), int(categories.argmax()))


def _voices(reading: Reading, voice: np.ndarray) -> Iterable[float]:
    counts = np.bincount(voice)
    distinct = len(np.unique(reading.fingerprint)) / len(voice)
    return np.log(len(voice)), np.log(len(counts)), counts.max() / len(voice), distinct, reading.repost.mean()


def _times(minutes: np.ndarray, voice: np.ndarray) -> Iterable[float]:
    gaps = np.diff(minutes)
    handovers = gaps[np.diff(voice) != 0]
    return np.log1p([gaps.sum(), np.median(gaps) if len(gaps) else 0, handovers.min(initial=240)])


def _positions(positions: np.ndarray) -> Iterable[float]:
    """Without positions, the values of a usual cluster, so that the text decides."""
    known = positions[~np.isnan(positions[:, 0])]
    if not len(known):
        return np.log1p(30), 0.8
    points = np.array([to_space(lat, lon) for lat, lon in known.tolist()])
    spread = np.linalg.norm(points - np.median(points, axis=0), axis=1).mean()
    return np.log1p(spread), len(np.unique(known, axis=0)) / len(known)


def _style(reading: Reading, post_of_word: np.ndarray, say: np.ndarray) -> Iterable[float]:
    words = reading.words
    opening = np.arange(len(post_of_word)) == words.offsets[post_of_word]
    marked = [opening & (words.flags & w.MENTION > 0), *(words.flags & mark > 0 for mark in _MARKS.values())]
    yield np.log1p(say @ np.diff(words.offsets))
    yield reading.rarity.sum() / max(1, len(reading.rarity))
    yield from (say[np.unique(post_of_word[chosen])].sum() for chosen in marked)


def _sound(reading: Reading, voice: np.ndarray, say: np.ndarray) -> Iterable[float]:
    by_voice = np.sort(np.r_[0, np.bincount(voice, reading.happening) / np.bincount(voice)])
    yield from (say @ reading.sentiment, say @ np.abs(reading.sentiment))
    yield from np.bincount(reading.emotion, say, len(EMOTIONS))
    yield from np.sqrt([say @ reading.happening, reading.happening.max(), by_voice[-1], by_voice[-2]])
    yield from np.sqrt(say @ reading.kinds)


def _likeness(reading: Reading, voice: np.ndarray, post_of_word: np.ndarray) -> Iterable[float]:
    """Cosines between different people's posts: by meaning, and by their words weighted by rarity."""
    voices = min(voice.max() + 1, MOST_VOICES_COMPARED)
    if voices < 2:
        return 0, 0, 0
    meanings = np.zeros((voice.max() + 1, reading.meaning.shape[1]))
    np.add.at(meanings, voice, reading.meaning)
    said, words = _said(reading, voice[post_of_word], np.ones(len(post_of_word), bool), len(meanings))
    weighted = said[:voices] @ sparse.diags_array(np.maximum(reading.rarity[words] - 2.5, 0))
    overlaps = _cosines((weighted @ weighted.T).toarray())
    return _cosines(meanings[:voices] @ meanings[:voices].T).mean(), overlaps.mean(), overlaps.max()


def _cosines(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(products.diagonal()) + 1e-9
    return (products / np.outer(lengths, lengths))[np.triu_indices(len(products), 1)]


def _shared_words(reading: Reading, voice: np.ndarray, post_of_word: np.ndarray) -> Iterable[float]:
    """For each kind of word: how many two people both use, and how far the commonest reaches among people and posts."""
    flags, rarity = reading.words.flags, reading.rarity
    plain = flags & (w.LINK | w.MENTION | w.NUMBER | w.EMOJI) == 0
    name = plain & (rarity > RARE) & (flags & (w.CAPITALISED | w.SENTENCE_START) == w.CAPITALISED)
    for chosen in (plain & (rarity > 3), plain & (rarity > RARE), flags & w.HASHTAG > 0, flags & w.MENTION > 0, name):
        users = _said(reading, voice[post_of_word], chosen, voice.max() + 1)[0].sum(axis=0)
        posts = _said(reading, post_of_word, chosen, len(voice))[0].sum(axis=0)
        yield np.log1p((users > 1).sum())
        yield max(users.max(initial=0) - 1, 0) / max(voice.max(), 1)
        yield posts.max(initial=0) / len(voice)


def _said(reading: Reading, owner: np.ndarray, chosen: np.ndarray, owners: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Owners by distinct chosen words, 1 where it was said; and where each word first stands among the chosen."""
    _, first, word = np.unique(reading.words.hashes[chosen], return_index=True, return_inverse=True)
    return sparse.csr_array((np.ones(len(word)), (owner[chosen], word)), (owners, len(first))).sign(), first


def _terms(reading: Reading, post_of_word: np.ndarray, say: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = term_keys(reading.words)[:, [WORD, CONTEXT]]
    slots, inverse = np.unique((keys.ravel() % TERM_SLOTS).astype(np.int32), return_inverse=True)
    strengths = np.sqrt(np.bincount(inverse, np.outer(say[post_of_word], [1, 0.4]).ravel()))
    return slots, strengths / np.linalg.norm(strengths)
