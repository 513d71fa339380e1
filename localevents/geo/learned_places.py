"""Learns where venues, hashtags and rare names belong from the posts that have a position (after Jasmine)."""

import math

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper, inlined
from localevents.geo.distance import metres
from localevents.geo.memory import DAY, HOUR, Memory, holds, slot
from localevents.geo.mentions import NOT_WORDS
from localevents.geo.names import BLOCKED, Names, find
from localevents.geo.places import NOWHERE
from localevents.text.characters import absorb
from localevents.text.words import (
    AFTER_AT,
    AFTER_PUNCTUATION,
    CAPITALISED,
    HASHTAG,
    HASHTAG_PART,
    NUMBER,
    SENTENCE_START,
    Words,
)

MOST_SPOTS = 8  # in one post
SPOT_NAME = np.dtype([("key", np.uint64), ("first", np.int32), ("last", np.int32), ("is_check_in", np.bool_)])

_LONGEST_VENUE = 7  # words
_RARE = 5.2  # a commoner word is used in too many places
_VENUE_HITS, _WORD_HITS = 2, 3  # people who must agree; a check-in is the better proof
_HITS_PER_MISS = 5  # with fewer it is used in several spots, as a chain's name is
_USES_PER_HIT = 5  # with more, most of those who use the word say nothing of that spot
_MISSES_TO_MOVE = 2  # for each hit, before the name is learned afresh
_SAME_SPOT_M = 1500.0
_FINEST_M = 150.0
_VENUE_LIFE, _WORD_LIFE = 90 * DAY, 6 * HOUR
_MOST_COUNTED = 1000


def _hash(word: bytes) -> np.uint64:
    with np.errstate(over="ignore"):
        state = FNV_BASIS
        for character in word:
            state = absorb(state, character)
        return np.uint64(mix(state, 0))


_M, _AT, _IN = map(_hash, (b"m", b"at", b"in"))


@inlined
def spot_names(
    memory: Memory, words: Words, rarity: np.ndarray, named: np.ndarray, begin: int, end: int, found: np.ndarray
) -> int:
    """Lists what in a post may name a spot: a check-in, a known venue, or a rare hashtag or capitalised word."""
    count, at = 0, begin
    while at < end and count < len(found):
        flags, key, last = words.flags[at], words.hashes[at], at
        is_check_in = flags & AFTER_AT != 0 or (
            at >= begin + 2 and words.hashes[at - 1] == _AT and words.hashes[at - 2] == _M  # "I'm at"
        )
        if flags & (NOT_WORDS | HASHTAG_PART | NUMBER):
            is_check_in = False
        elif is_check_in:
            last = at + 1
            while last < min(end, at + _LONGEST_VENUE) and not _ends_venue(words, last):
                key, last = mix(key, words.hashes[last]), last + 1
        elif flags & (CAPITALISED | HASHTAG) or rarity[at] >= _RARE:
            key, last = _known_venue(memory, words, rarity, at, end)
            is_name = flags & HASHTAG or (flags & CAPITALISED and not flags & SENTENCE_START)
            if last == at and is_name and rarity[at] >= _RARE and not named[at]:
                last = at + 1
        if last > at:
            name = found[count]
            name["key"], name["first"], name["last"], name["is_check_in"] = key, at, last, is_check_in
            count += 1
        at = max(last, at + 1)
    return count


@helper
def _ends_venue(words: Words, at: int) -> bool:
    return words.flags[at] & (NOT_WORDS | HASHTAG | AFTER_PUNCTUATION) != 0 or words.hashes[at] == _IN


@inlined
def _known_venue(memory: Memory, words: Words, rarity: np.ndarray, first: int, end: int) -> tuple[np.uint64, int]:
    key = words.hashes[first]
    lengths, best_key, last = memory.venue_lengths[slot(memory.venue_lengths, key)], key, first
    at = first + 1
    while lengths >> (at - first - 1):
        row = memory.spots[slot(memory.spots, key)]
        if row["key"] == key and row["is_venue"] and (at > first + 1 or rarity[first] >= _RARE):
            best_key, last = key, at
        if at == end or words.flags[at] & AFTER_PUNCTUATION:
            break
        key, at = mix(key, words.hashes[at]), at + 1
    return best_key, last


@helper
def best_spot(memory: Memory, names: Names, found: np.ndarray, now: int) -> int:
    """Which of the names is the finest spot that several people agree on and few contradict, or NOWHERE."""
    best, finest = NOWHERE, math.inf
    for at in range(len(found)):
        key = found[at]["key"]
        row = memory.spots[slot(memory.spots, key)]
        least = max(_VENUE_HITS if row["is_venue"] else _WORD_HITS, _HITS_PER_MISS * row["misses"])
        if not holds(row, key, now) or row["hits"] < least:
            continue
        low, high = find(names, key)
        blocked = low < high and names.entries[low]["form"] == BLOCKED
        is_telling = row["is_venue"] or _USES_PER_HIT * row["hits"] >= row["uses"]
        if not blocked and is_telling and row["radius_m"] < finest:
            best, finest = at, row["radius_m"]
    return best


@inlined
def note_spots(
    memory: Memory,
    words: Words,
    found: np.ndarray,
    voice: np.uint32,
    position: tuple[float, float, float],
    is_tagged: bool,
    now: int,
) -> None:
    """Counts one post's use of each name. The position is NaN if the post teaches none."""
    latitude, longitude, precision_m = position
    for name in found:
        key, is_venue = name["key"], name["is_check_in"] and is_tagged
        row = memory.spots[slot(memory.spots, key)]
        if not holds(row, key, now):
            if math.isnan(latitude) or (row["until"] > now and row["is_venue"] and not is_venue):
                continue
            row["key"], row["until"] = key, now
            row["hits"] = row["misses"] = row["uses"] = row["is_venue"] = 0
        elif voice == row["voice"] or voice == row["earlier_voice"]:
            continue
        if row["uses"] >= _MOST_COUNTED:
            row["hits"], row["misses"], row["uses"] = row["hits"] // 2, row["misses"] // 2, row["uses"] // 2
        row["uses"] += 1
        if math.isnan(latitude) or (row["is_venue"] and not is_tagged):
            continue
        if is_venue:
            row["is_venue"], length = 1, name["last"] - name["first"]
            memory.venue_lengths[slot(memory.venue_lengths, words.hashes[name["first"]])] |= 1 << (length - 1)
        row["until"] = now + (_VENUE_LIFE if row["is_venue"] else _WORD_LIFE)
        row["earlier_voice"], row["voice"] = row["voice"], voice
        _vote(row, latitude, longitude, max(precision_m, _FINEST_M))


@helper
def _vote(row: np.void, latitude: float, longitude: float, precision_m: float) -> None:
    distance = metres(float(row["latitude"]), float(row["longitude"]), latitude, longitude) if row["hits"] else 0.0
    if distance > _SAME_SPOT_M + max(precision_m, row["radius_m"]):
        row["misses"] += 1
        if row["misses"] <= _MISSES_TO_MOVE * row["hits"]:
            return
        row["hits"], row["misses"], distance = 0, 1, 0.0
    row["hits"] += 1
    weight = 1 / min(row["hits"], 10)
    row["radius_m"] += weight * (max(precision_m, distance) - row["radius_m"])
    row["latitude"] += weight * (latitude - row["latitude"])
    row["longitude"] = (
        row["longitude"] + weight * ((longitude - row["longitude"] + 180) % 360 - 180) + 180
    ) % 360 - 180
