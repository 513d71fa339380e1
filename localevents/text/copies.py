"""Tells copies and reposts from posts in their author's own words."""

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, kernel
from localevents.text.terms import CONTEXT, ENDING
from localevents.text.words import CHARACTER_PAIR, EMOJI, HASHTAG_PART, LINK, MENTION, NUMBER, Words

# Reposting cuts a long post's tail, so only the opening counts: 16 words, or 64 characters where there are no spaces.
_OPENING, _CHARACTERS_PER_WORD = 64, 4
_R, _M, _T = b"rmt"


def find_copies(words: Words, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each post's fingerprint, and whether it begins as a repost does."""
    posts = len(words.offsets) - 1
    fingerprints, reposts = np.empty(posts, np.uint64), np.empty(posts, np.bool_)
    _find_copies(words, keys, fingerprints, reposts)
    return fingerprints, reposts


@kernel
def _find_copies(words: Words, keys: np.ndarray, fingerprints: np.ndarray, reposts: np.ndarray) -> None:
    for post in range(len(fingerprints)):
        first, end = words.offsets[post], words.offsets[post + 1]
        reposts[post] = first < end and marks_repost(words, first, end)
        state = emoji = np.uint64(1)
        length = 0
        for index in range(first, end):
            flags = words.flags[index]
            if flags & (MENTION | LINK | NUMBER | HASHTAG_PART) or (length == 0 and marks_repost(words, index, end)):
                continue
            if flags & EMOJI:
                emoji = mix(emoji, words.hashes[index])
            elif flags & CHARACTER_PAIR:  # by characters, since punctuation changes the pairs
                state, length = mix(state, keys[index, CONTEXT]), length + 1
                if keys[index, ENDING] and length < _OPENING:
                    state, length = mix(state, keys[index, ENDING]), length + 1
            else:
                state, length = mix(state, words.hashes[index]), length + _CHARACTERS_PER_WORD
            if length >= _OPENING:
                break
        fingerprints[post] = state if length else emoji


@helper
def marks_repost(words: Words, index: int, end: int) -> bool:
    """Whether the word is "RT", or "MT" before a mention; "Mt Hood" is a mountain."""
    at = words.starts[index]
    if words.ends[index] - at != 2 or words.text.data[at + 1] | 0x20 != _T:
        return False
    initial = words.text.data[at] | 0x20
    return initial == _R or (initial == _M and index + 1 < end and words.flags[index + 1] & MENTION != 0)
