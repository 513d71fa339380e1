"""Finds the stretches of a post that spell a name in the gazetteer. The longest name wins."""

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper, kernel
from localevents.geo.lexicon import CONJUNCTION, HAPPENING, LOCATIVE, SYMPATHY, about
from localevents.geo.names import ALLOWED, BLOCKED, LONGEST_NAME, Names, continues, crossing_key, find
from localevents.geo.places import STREET
from localevents.text.characters import absorb
from localevents.text.words import (
    AFTER_COMMA,
    AFTER_PUNCTUATION,
    CAPITALISED,
    CHARACTER_PAIR,
    EMOJI,
    HASHTAG,
    HASHTAG_PART,
    LINK,
    MENTION,
    NUMBER,
    SENTENCE_START,
    Words,
)

MENTION_FOUND = np.dtype(
    [
        ("first", np.int32),  # words, the last excluded
        ("last", np.int32),
        ("start", np.int32),  # bytes
        ("end", np.int32),
        ("low", np.int32),  # entries of the name index
        ("high", np.int32),
        ("traits", np.int32),
        ("odds", np.float32),  # log odds that it names a place here
        ("place", np.int32),  # the likeliest one
        ("lead", np.float32),  # by how much it beats the best place of that name elsewhere
        ("support", np.float32),  # from the post's other names
    ]
)
(
    IN_TAG,  # only part of a hashtag
    BESIDE_HAPPENING,  # in a tag such as #leedsfire or #prayforleeds
    QUALIFIED,  # "Paris" in "Paris, Texas"
    QUALIFIES,  # "Texas" there
    POINTED_AT,  # "in Paris"
    PASSED,  # "from Paris", or a dateline
    CHECKED_IN,  # "@ Paris"
) = (1 << bit for bit in range(7))

NOT_WORDS = MENTION | LINK | EMOJI
MOST_MENTIONS = 24  # in one post
_EVERYDAY_RARITY = 4.3
_MOST_STREETS = 12
_LONGEST_TAG = 32
_LONGEST_ABBREVIATION = 3


def find_mentions(
    places: np.ndarray, names: Names, lexicon: Names, words: Words, rarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every possible mention. Post i has those from `offsets[i]` to `offsets[i + 1]`."""
    mentions, offsets = np.empty(len(words.hashes), MENTION_FOUND), np.zeros(len(words.offsets), np.int32)
    _find(places, names, lexicon, words, rarity, mentions, offsets)
    return mentions[: offsets[-1]], offsets


@kernel
def _find(
    places: np.ndarray,
    names: Names,
    lexicon: Names,
    words: Words,
    rarity: np.ndarray,
    mentions: np.ndarray,
    offsets: np.ndarray,
) -> None:
    count = 0
    for post in range(len(offsets) - 1):
        at, end = int(words.offsets[post]), int(words.offsets[post + 1])
        named_until = -1
        while at < end and count - offsets[post] < MOST_MENTIONS:
            flags = words.flags[at]
            start, stop, traits = int(words.starts[at]), 0, IN_TAG if flags & HASHTAG_PART else 0
            last, low, high = _longest(names, words, at, end)
            if low < high and places[names.entries[low]["place"]]["kind"] >= STREET:
                last, low, high = _with_crossing(places, names, lexicon, words, last, end, low, high)
            if low == high and flags & HASHTAG:
                low, high, start, stop = _beside_happening(names, lexicon, words, at)
                traits = IN_TAG | BESIDE_HAPPENING
            if low == high:
                at += 1
                continue
            form = names.entries[low]["form"]
            plain = last == at + 1 and not flags & (CAPITALISED | HASHTAG | CHARACTER_PAIR)
            if plain and rarity[at] < _EVERYDAY_RARITY and at != named_until and form != ALLOWED:
                before_comma = last < end and words.flags[last] & AFTER_COMMA
                if not before_comma and about(lexicon, words.hashes[at])["place"] < 80:
                    at += 1
                    continue
            if flags & HASHTAG:
                while last < end and words.flags[last] & HASHTAG_PART:
                    last += 1
            if form != BLOCKED:
                mention = mentions[count]
                mention["first"], mention["last"], mention["low"], mention["high"] = at, last, low, high
                mention["start"], mention["end"], mention["traits"] = start, stop or words.ends[last - 1], traits
                count, named_until = count + 1, last
            at = last
        offsets[post + 1] = count


@helper
def _longest(names: Names, words: Words, first: int, end: int) -> tuple[int, int, int]:
    """The end of the longest name that begins at a word, and its entries."""
    flags, key = words.flags[first], words.hashes[first]
    last, low, high = first + 1, 0, 0
    if flags & NOT_WORDS:
        return last, low, high
    if not flags & NUMBER:
        low, high = find(names, key)
    for at in range(first + 1, min(end, first + LONGEST_NAME)):
        following = words.flags[at]
        if not continues(names.prefixes, key) or following & (NOT_WORDS | HASHTAG | AFTER_COMMA):
            break
        if (following ^ flags) & HASHTAG_PART:
            break
        if following & SENTENCE_START and words.ends[at - 1] - words.starts[at - 1] > _LONGEST_ABBREVIATION:
            break
        key = mix(key, words.hashes[at])
        longer_low, longer_high = find(names, key)
        if longer_low < longer_high:
            last, low, high = at + 1, longer_low, longer_high
    return last, low, high


@helper
def _with_crossing(
    places: np.ndarray, names: Names, lexicon: Names, words: Words, last: int, end: int, low: int, high: int
) -> tuple[int, int, int]:
    """Lengthens a street to "Pratt and Light", "Pratt & Light" or "Pratt at Light" where those streets meet."""
    if last < end:
        joined = about(lexicon, words.hashes[last])["cues"] & (CONJUNCTION | LOCATIVE) != 0
        if last + joined < end and (joined or words.flags[last] & AFTER_PUNCTUATION):
            beyond, other_low, other_high = _longest(names, words, last + joined, end)
            for one in range(low, min(high, low + _MOST_STREETS)):
                for other in range(other_low, min(other_high, other_low + _MOST_STREETS)):
                    found = find(names, crossing_key(names.entries[one]["place"], names.entries[other]["place"]))
                    if found[0] < found[1]:
                        return beyond, found[0], found[1]
    return last, low, high


@helper
def _beside_happening(names: Names, lexicon: Names, words: Words, tag: int) -> tuple[int, int, int, int]:
    """The entries and bytes of the name in a tag such as #leedsfire, #floodleeds or #prayforleeds."""
    start, end = words.starts[tag] + 1, int(words.ends[tag])
    if end - start <= _LONGEST_TAG:
        head = absorb(FNV_BASIS, words.text.data[start] | 0x20)
        for cut in range(start + 2, end - 1):
            head = absorb(head, words.text.data[cut - 1] | 0x20)
            low, high = find(names, mix(head, 0))
            leads = about(lexicon, mix(head, 0))["cues"] & (HAPPENING | SYMPATHY) and cut - start > 3
            if leads or low < high:
                tail = FNV_BASIS
                for at in range(cut, end):
                    tail = absorb(tail, words.text.data[at] | 0x20)
                if low < high and about(lexicon, mix(tail, 0))["cues"] & HAPPENING:
                    return low, high, start, cut
                low, high = find(names, mix(tail, 0))
                if leads and low < high and end - cut > 2:
                    return low, high, cut, end
    return 0, 0, 0, 0
