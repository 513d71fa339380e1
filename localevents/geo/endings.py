"""Finds a name under a case ending, as in "Warszawie", "Ankarada" and "Челябинском"."""

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper
from localevents.geo.names import ALIAS, FAME_STEP, NAME, Names, find
from localevents.text.characters import absorb, folded, peek
from localevents.text.words import Words

# "ie>a" says that the plain name has "a" in place of "ie". An ending takes 7 bytes at most.
_WRITTEN = (
    "ом у у>а ой>а ем>ь е>ь",  # Russian; the gazetteer lists its commonest forms itself
    "і і>а і>ь ові>в",  # Ukrainian
    "ie ie>a iu",  # Polish
    "da de daki deki",  # Turkish, when the apostrophe is left out
    "ssa ssä issa issä lla llä",  # Finnish
    "ben ban",  # Hungarian
)
_SHORTEST_STEM = 5  # bytes; another language's name for a place must be longer still
_LEAST_FAME = 5.2  # among all the world's villages, nearly any stem spells one


def _ending(written: str) -> tuple[int, int, int]:
    ending, _, plain = written.partition(">")
    return int.from_bytes(ending.encode()), len(ending.encode()), ord(plain or "\0")


_ENDINGS = np.array([_ending(written) for language in _WRITTEN for written in language.split()], np.int64)


@helper
def without_ending(table: np.ndarray, names: Names, words: Words, word: int) -> tuple[int, int]:
    """The entries of a well-known name that a word is a form of."""
    start, end, tail = int(words.starts[word]), int(words.ends[word]), 0
    for at in range(max(start, end - 7), end):
        tail = tail << 8 | words.text.data[at]
    for row in range(len(_ENDINGS)):
        length, plain = _ENDINGS[row, 1], _ENDINGS[row, 2]
        if tail & ((1 << 8 * length) - 1) == _ENDINGS[row, 0] and end - start - length >= _SHORTEST_STEM:
            state, at = FNV_BASIS, start
            while at < end - length:
                entry, at = peek(table, words.text.data, at, end)
                state = absorb(state, folded(entry))
            low, high = find(names, mix(absorb(state, plain) if plain else state, 0))
            is_known = low < high and names.entries[low]["fame"] * FAME_STEP >= _LEAST_FAME
            if is_known and names.entries[low]["form"] <= (ALIAS if at - start > _SHORTEST_STEM else NAME):
                return low, high
    return 0, 0
