"""Posts as a sparse matrix of their telling words, which is what every method starts from."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from localevents.columns import hash_strings
from localevents.text.reading import KINDS, read
from localevents.text.words import (
    AFTER_PUNCTUATION,
    CHARACTER_PAIR,
    EMOJI,
    HASHTAG,
    HASHTAG_PART,
    LINK,
    MENTION,
    NUMBER,
)
from localevents.topics.bursts import Usage, Voices
from localevents.topics.vectors import unit_rows

STOP_RARITY = 3.2  # words more common than one in 1,600 say nothing of a topic
WORDS_A_POST = 14
CHUNK = 32_768


class Tokens(NamedTuple):
    """The telling words of all posts, in order. `starts` and `ends` count bytes from the start of the post."""

    rows: np.ndarray
    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    rarity: np.ndarray
    flags: np.ndarray
    follows: np.ndarray  # stands straight after the token before


class Traits(NamedTuple):
    """What the text models say of each post."""

    fingerprint: np.ndarray
    repost: np.ndarray
    mention: np.ndarray  # the hash of the first account it mentions, or 0
    happening: np.ndarray
    promotion: np.ndarray  # the chance that it is an advert or automated
    reporting: np.ndarray  # the chance that it tells of something outside the feed


@dataclass(frozen=True)
class Corpus:
    """Row i is the i-th post in time. Rounds without posts are skipped, so a gap in the stream costs nothing."""

    posts: pa.Table
    micros: np.ndarray
    round_us: int
    rounds: np.ndarray
    tokens: Tokens
    terms: np.ndarray  # each token's column
    first_token: np.ndarray  # of each term
    matrix: csr_array  # 1 where a post has a term
    traits: Traits

    @cached_property
    def round_starts(self) -> np.ndarray:
        """Round r has the rows `round_starts[r]` to `round_starts[r + 1]`."""
        return np.concatenate([[0], np.cumsum(np.bincount(self.rounds))])

    @cached_property
    def ids(self) -> pa.Array:
        """In one piece, since taking from chunks joins them every time."""
        return self.posts["id"].combine_chunks()

    @cached_property
    def voices(self) -> Voices:
        """A post without an author counts as its text's, so that distinct texts stand in for people."""
        authors = hash_strings(self.posts["author"])
        return Voices(number(np.where(authors, authors, self.traits.fingerprint)), number(self.traits.fingerprint))

    @cached_property
    def prior(self) -> np.ndarray:
        """The share of posts that each term would be in, going by its frequency in its language."""
        return WORDS_A_POST * 10.0 ** -self.tokens.rarity[self.first_token].astype(float)

    @cached_property
    def usage(self) -> Usage:
        return Usage(self.matrix, self.rounds, self.round_starts, self.voices, self.prior)

    @cached_property
    def idf(self) -> np.ndarray:
        posts_with = np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])
        return (1 + np.log(len(self.posts) / posts_with)).astype(np.float32)

    @cached_property
    def vectors(self) -> csr_array:
        """Each post's tf-idf vector, of length one."""
        matrix = self.matrix
        return unit_rows(csr_array((self.idf[matrix.indices], matrix.indices, matrix.indptr), matrix.shape))

    @cached_property
    def cautious_vectors(self) -> csr_array:
        """Shorter than one for a post that says little, so that "lol" and "lol" are not near neighbours."""
        vectors, squares = self.vectors, self.matrix @ self.idf**2
        caution = np.sqrt(squares / (squares + self.idf.max() ** 2 / 2)).astype(np.float32)
        data = vectors.data * np.repeat(caution, np.diff(vectors.indptr))
        return csr_array((data, vectors.indices, vectors.indptr), vectors.shape)

    @cached_property
    def hashtags(self) -> csr_array:
        return self._flagged(HASHTAG)

    @cached_property
    def plain_words(self) -> csr_array:
        """Without hashtags, and the words that they are made of."""
        return self.matrix - self._flagged(HASHTAG | HASHTAG_PART)

    def _flagged(self, flags: int) -> csr_array:
        tokens = np.flatnonzero(self.tokens.flags & flags)
        return presence(self.tokens.rows[tokens], self.terms[tokens], self.matrix.shape)

    def spelling(self, term: int) -> str:
        token = self.first_token[term]
        text = self.posts["text"][int(self.tokens.rows[token])].as_py().encode()
        return text[self.tokens.starts[token] : self.tokens.ends[token]].decode().lstrip("#＃").lower()

    def keywords(self, terms: Iterable[int]) -> tuple[str, ...]:
        """The terms spelt out, with character pairs that overlap joined into the phrase they came from."""
        words: list[str] = []
        phrases: list[int] = []  # which of the words are made of pairs
        for term in terms:
            words.append(self.spelling(term))
            if self.tokens.flags[self.first_token[term]] & CHARACTER_PAIR:
                phrases.append(len(words) - 1)
        for first, second in list(permutations(phrases, 2)) * 2:
            if words[first] and words[second].startswith(words[first][-1]):
                whole, words[max(first, second)] = words[first] + words[second][1:], ""
                words[min(first, second)] = whole
        return tuple(filter(None, words))


def build_corpus(posts: pa.Table, round_s: float, stop_rarity: float = STOP_RARITY) -> Corpus:
    """`posts` are in time order, and there is at least one."""
    with ThreadPoolExecutor(2) as pool:
        chunks = list(
            pool.map(
                lambda first: _read_chunk(posts["text"].slice(first, CHUNK), first, stop_rarity),
                range(0, len(posts), CHUNK),
            )
        )
    tokens = Tokens(*map(np.concatenate, zip(*(chunk[0] for chunk in chunks), strict=True)))
    traits = Traits(*map(np.concatenate, zip(*(chunk[1] for chunk in chunks), strict=True)))
    traits.repost[:] |= posts["repost_of"].is_valid().to_numpy()

    terms = number(tokens.hashes)
    first_token = np.flatnonzero(np.diff(np.maximum.accumulate(terms), prepend=-1))
    micros = posts["time"].cast(pa.int64()).to_numpy()
    round_us = round(round_s * 1e6)
    matrix = presence(tokens.rows, terms, (len(posts), len(first_token)))
    return Corpus(posts, micros, round_us, number(micros // round_us), tokens, terms, first_token, matrix, traits)


def number(values: np.ndarray) -> np.ndarray:
    """0, 1, 2... for the distinct values, in the order they first appear."""
    return pa.array(values).dictionary_encode().indices.to_numpy()


def presence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A matrix with 1 at each of the places, however often it is given."""
    matrix = csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns.astype(np.int32))), shape)
    matrix.data[:] = 1
    return matrix


def _read_chunk(texts: pa.ChunkedArray, first_row: int, stop_rarity: float) -> tuple[Tokens, Traits]:
    reading = read(texts)
    words = reading.words
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(words.offsets))
    telling = (words.flags & (MENTION | LINK | NUMBER | EMOJI) == 0) & (reading.rarity >= stop_rarity)
    kept = np.flatnonzero(telling & (words.ends - words.starts > 2))
    flags, kept_rows = words.flags[kept], rows[kept]
    post_starts = words.text.offsets[kept_rows]
    tokens = Tokens(
        kept_rows + first_row,
        words.hashes[kept],
        words.starts[kept] - post_starts,
        words.ends[kept] - post_starts,
        reading.rarity[kept],
        flags,
        (np.diff(kept, prepend=-2) == 1) & (words.offsets[kept_rows] < kept) & (flags & AFTER_PUNCTUATION == 0),
    )

    mention = np.zeros(len(texts), np.uint64)
    mentions = np.flatnonzero(words.flags & MENTION)
    mentioning, first = np.unique(rows[mentions], return_index=True)
    mention[mentioning] = words.hashes[mentions[first]]

    def chance_of(*kinds: str) -> np.ndarray:
        return reading.kinds[:, [KINDS.index(kind) for kind in kinds]].sum(axis=1)

    promotion, reporting = chance_of("advert", "automated"), chance_of("witness", "attending", "news", "broadcast")
    return tokens, Traits(reading.fingerprint, reading.repost, mention, reading.happening, promotion, reporting)
