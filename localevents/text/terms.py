"""The terms that the text models score: each word, the pair that it ends, and the "!" or "?" after it."""

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import kernel
from localevents.text.characters import absorb, character_table, folded, peek
from localevents.text.words import AFTER_AT, ASKED, CHARACTER_PAIR, EXCLAIMED, LINK, MENTION, NUMBER, Words

# A word's three terms. A pair of characters has instead its first character and, if it ends a run, its second.
WORD, CONTEXT, ENDING = range(3)
NO_TERM, ANY_LINK, ANY_MENTION, ANY_NUMBER, EXCLAMATION, QUESTION, POST_START, AT_SIGN = range(8)


def term_keys(words: Words) -> np.ndarray:
    """Three 64-bit keys for each word."""
    keys = np.empty((len(words.hashes), 3), np.uint64)
    _term_keys(character_table(), words, keys)
    return keys


@kernel
def _term_keys(characters: np.ndarray, words: Words, keys: np.ndarray) -> None:
    for post in range(len(words.offsets) - 1):
        previous, last = np.uint64(POST_START), words.offsets[post + 1] - 1
        for index in range(words.offsets[post], last + 1):
            flags, key = words.flags[index], words.hashes[index]
            if flags & (LINK | MENTION | NUMBER):
                key = np.uint64(ANY_LINK if flags & LINK else ANY_MENTION if flags & MENTION else ANY_NUMBER)
            keys[index, WORD] = key
            if flags & CHARACTER_PAIR:
                end = int(words.ends[index])
                first, after = peek(characters, words.text.data, int(words.starts[index]), end)
                keys[index, CONTEXT] = mix(absorb(FNV_BASIS, folded(first)), 0)
                keys[index, ENDING] = NO_TERM
                if after < end and (index == last or words.starts[index + 1] >= end):
                    second = peek(characters, words.text.data, after, end)[0]
                    keys[index, ENDING] = mix(absorb(FNV_BASIS, folded(second)), 0)
            else:
                keys[index, CONTEXT] = mix(np.uint64(AT_SIGN) if flags & AFTER_AT else previous, key)
                keys[index, ENDING] = EXCLAMATION if flags & EXCLAIMED else QUESTION if flags & ASKED else NO_TERM
            previous = key
