"""The index from a name's words to the places that bear it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import mix
from localevents.compiled import helper, kernel, prefetch
from localevents.text.words import split_words

FORMS = ("name", "other name", "code", "qualifier", "locative", "allowed", "blocked", "street", "street stem")
(
    NAME,
    ALIAS,
    CODE,  # "TX": a place when written in capitals, or where a qualifier would be one
    QUALIFIER,  # "SG": a place only after a town inside it, or in a tag such as #sghaze
    LOCATED,  # "Tampereella": with "in" joined to it
    ALLOWED,  # by the user: a place however it is written
    BLOCKED,  # by the user: never a place
    STREET_NAME,
    STEM,  # "Pratt": a street only in a crossing
) = range(len(FORMS))

# Fame is about log10 of the population, less for a name that is seldom used for the place. It is stored in steps.
FAME_STEP = 0.05
ENTRY = np.dtype([("place", np.int32), ("fame", np.uint8), ("form", np.uint8)])
LONGEST_NAME = 12  # words

_BUCKET_BITS, _PREFIX_BITS, _FEW_BITS = 18, 23, 19


class Names(NamedTuple):
    """`keys` is sorted, with one entry for each place of that name, the most famous first."""

    keys: np.ndarray
    entries: np.ndarray
    prefixes: np.ndarray  # a bit for each key that a name is or begins with: most words need look no further
    buckets: np.ndarray  # where the keys with the same top bits begin
    notable: np.ndarray  # as `prefixes`, for the few keys that matter even as an everyday word


def index(keys: np.ndarray, entries: np.ndarray, prefixes: np.ndarray, notable: np.ndarray | None = None) -> Names:
    notable = entries["form"] >= ALLOWED if notable is None else notable
    buckets = np.zeros((1 << _BUCKET_BITS) + 1, np.int32)
    top_bits = (keys >> np.uint64(64 - _BUCKET_BITS)).view(np.int64)
    np.cumsum(np.bincount(top_bits, minlength=1 << _BUCKET_BITS), out=buckets[1:])
    return Names(keys, entries, prefixes, buckets, _bits_for(keys[notable]))


def _bits_for(keys: np.ndarray) -> np.ndarray:
    """For `may_begin`: a set of few keys that stays in the processor's cache, with some false members."""
    bits = np.zeros(1 << _FEW_BITS, bool)
    bits[keys & np.uint64(len(bits) - 1)] = True
    return np.packbits(bits, bitorder="little")


def no_prefixes() -> np.ndarray:
    return np.zeros(1 << (_PREFIX_BITS - 3), np.uint8)


def keys_of(spellings: pa.Array | pa.ChunkedArray, prefixes: np.ndarray | None = None) -> np.ndarray:
    """The key of each name, or 0 if it has no words. Sets the names' bits in `prefixes`."""
    words = split_words(spellings)
    keys = np.zeros(len(spellings), np.uint64)
    _chain_words(words.offsets, words.hashes, keys, no_prefixes() if prefixes is None else prefixes)
    return keys


def entries_of(place: np.ndarray, fame: np.ndarray | float, form: np.ndarray | int) -> np.ndarray:
    entries = np.empty(len(place), ENTRY)
    entries["place"], entries["form"] = place, form
    entries["fame"] = np.clip(np.rint(np.divide(fame, FAME_STEP)), 0, 255)
    return entries


def in_order(keys: np.ndarray, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted as the index needs them, keeping the best entry where a place has one name twice."""
    order = np.lexsort((entries["form"], ~entries["fame"], entries["place"], keys))
    keys, entries = keys[order], entries[order]
    keep = keys != 0
    keep[1:] &= (keys[1:] != keys[:-1]) | (entries["place"][1:] != entries["place"][:-1])
    keys, entries = keys[keep], entries[keep]
    order = np.lexsort((~entries["fame"], keys))
    return keys[order], entries[order]


@helper
def find(names: Names, key: np.uint64) -> tuple[int, int]:
    """The range of entries for a key."""
    bucket = key >> np.uint64(64 - _BUCKET_BITS)
    low, end = int(names.buckets[bucket]), int(names.buckets[bucket + np.uint64(1)])
    while low < end and names.keys[low] < key:
        low += 1
    high = low
    while high < end and names.keys[high] == key:
        high += 1
    return low, high


@helper
def prefetch_bucket(names: Names, key: np.uint64) -> None:
    prefetch(names.buckets, key >> np.uint64(64 - _BUCKET_BITS))


@helper
def prefetch_entries(names: Names, key: np.uint64) -> None:
    """Some time after `prefetch_bucket`."""
    low = names.buckets[key >> np.uint64(64 - _BUCKET_BITS)]
    prefetch(names.keys, low)
    prefetch(names.entries, low)


@helper
def prefetch_prefix(prefixes: np.ndarray, key: np.uint64) -> None:
    prefetch(prefixes, _prefix_bit(prefixes, key)[0])


@helper
def may_begin(prefixes: np.ndarray, key: np.uint64) -> bool:
    """Whether a name may be, or begin with, these words."""
    byte, bit = _prefix_bit(prefixes, key)
    return prefixes[byte] & bit != 0


@helper
def crossing_key(street: int, other: int) -> int:
    return mix(min(street, other), max(street, other))


@helper
def _prefix_bit(prefixes: np.ndarray, key: np.uint64) -> tuple[int, int]:
    position = np.int64(key & np.uint64(8 * len(prefixes) - 1))
    return position >> 3, 1 << (position & 7)  # type: ignore[return-value]


@kernel
def _chain_words(offsets: np.ndarray, hashes: np.ndarray, keys: np.ndarray, prefixes: np.ndarray) -> None:
    for row in range(len(keys)):
        if 0 < offsets[row + 1] - offsets[row] <= LONGEST_NAME:
            for word in range(offsets[row], offsets[row + 1]):
                keys[row] = hashes[word] if word == offsets[row] else mix(keys[row], hashes[word])
                byte, bit = _prefix_bit(prefixes, keys[row])
                prefixes[byte] |= bit
