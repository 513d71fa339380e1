"""The word table: one row of 64 small integers for each term, and the way from a post's words to their rows."""

from functools import cache
from typing import NamedTuple

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper, inlined, kernel, prefetch
from localevents.records import Category
from localevents.shipped import load_arrays
from localevents.text.characters import absorb
from localevents.text.terms import CONTEXT, ENDING, WORD
from localevents.text.words import AFTER_PUNCTUATION, CHARACTER_PAIR, EMOJI, HASHTAG, HASHTAG_PART, Words

# The categories that the table was fitted on, in the order of its columns. The reader knows all of them.
TABLE_CATEGORIES: tuple[Category, ...] = (
    "fire", "explosion", "crash", "crime", "flood", "storm", "earthquake",
    "outage", "transport", "protest", "concert", "sport", "gathering", "other",
)  # fmt: skip

# Where each block of a row begins. A row fills one cache line.
SENTIMENT, NEGATED_SENTIMENT, EMOTION, KIND, CATEGORY, MEANING, RARITY, TRAITS, WIDTH = 0, 3, 6, 13, 22, 36, 60, 61, 64
NEGATES, ENDS_NEGATION, HEADS_COMPOUNDS = 1, 2, 4  # traits
PREPOSITION_IN_PORTUGUESE, PORTUGUESE = 8, 16  # beside a word that only Portuguese has, "no" means "in the"
RARITY_STEPS = 15  # to a power of ten
UNKNOWN_RARITY = 8.0

_ROW_BITS = 19
_ROW_MASK = np.uint64((1 << _ROW_BITS) - 1)
_SLOT_BITS = 20
AHEAD = 20  # words whose rows are on their way from memory
_NEGATED_WORDS, _NEGATED_PAIRS = 4, 2
_SHORTEST_HEAD, _LONGEST_HEAD, _SHORTEST_MODIFIER = 4, 10, 3


class Table(NamedTuple):
    """Row 0 stands for every unknown term. A score is `biases + scales * (sum of a post's rows) / pooling`."""

    slots: np.ndarray  # open addressing; a slot holds a key's high bits and its row
    rows: np.ndarray
    scales: np.ndarray
    biases: np.ndarray


class Matches(NamedTuple):
    """For each word: the rows of its three terms, whether a "not" governs it, and its rarity."""

    rows: np.ndarray
    negated: np.ndarray
    rarity: np.ndarray


@cache
def shipped_table() -> Table:
    return make_table(**load_arrays("words"))


def make_table(keys: np.ndarray, rows: np.ndarray, scales: np.ndarray, biases: np.ndarray) -> Table:
    if len(keys) > _ROW_MASK:
        raise ValueError(f"a word table holds at most {_ROW_MASK} terms")
    slots = np.zeros(1 << _SLOT_BITS, np.uint64)
    _fill_slots(keys, slots)
    return Table(slots, _aligned(rows), scales, biases)


def match(table: Table, words: Words, keys: np.ndarray) -> Matches:
    matches = Matches(np.empty(keys.shape, np.uint32), np.empty(len(keys), np.bool_), np.empty(len(keys), np.float32))
    _match(table, words, keys, matches)
    return matches


def _aligned(rows: np.ndarray) -> np.ndarray:
    """A copy in which no row straddles two cache lines."""
    spare = np.empty(rows.size + WIDTH, np.int8)
    aligned = spare[-spare.ctypes.data % WIDTH :][: rows.size].reshape(rows.shape)
    aligned[:] = rows
    return aligned


@helper
def pooling(words: int) -> float:
    """What a post's sums are divided by. Evidence grows with the root of its length, but no further than a tweet's."""
    return np.sqrt((words + 2) * np.maximum(1.0, words / 40))


@helper
def _home(key: np.uint64) -> tuple[np.uint64, np.uint64]:
    """A key's first slot, and the bits that identify it there."""
    return key >> np.uint64(64 - _SLOT_BITS), key << np.uint64(_ROW_BITS)


@helper
def _next(slots: np.ndarray, slot: np.uint64) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@kernel
def _fill_slots(keys: np.ndarray, slots: np.ndarray) -> None:
    for row in range(1, len(keys)):
        slot, check = _home(keys[row])
        while slots[slot]:
            slot = _next(slots, slot)
        slots[slot] = check | np.uint64(row)


@helper
def _find(slots: np.ndarray, key: np.uint64) -> np.uint64:
    slot, check = _home(key)
    while slots[slot] and slots[slot] & ~_ROW_MASK != check:
        slot = _next(slots, slot)
    return slots[slot] & _ROW_MASK


@kernel
def _match(table: Table, words: Words, keys: np.ndarray, matches: Matches) -> None:
    rows = matches.rows
    for index in range(len(keys)):
        for term in (WORD, CONTEXT):
            prefetch(table.slots, _home(keys[min(index + AHEAD, len(keys) - 1), term])[0])
        rows[index, WORD] = _find(table.slots, keys[index, WORD])
        rows[index, CONTEXT] = _find(table.slots, keys[index, CONTEXT])
        rows[index, ENDING] = _find(table.slots, keys[index, ENDING]) if keys[index, ENDING] else 0
    for post in range(len(words.offsets) - 1):
        _look_up_rarities(table, words, keys, matches, words.offsets[post], words.offsets[post + 1])
        _mark_negated(table, words, matches, words.offsets[post], words.offsets[post + 1])


@inlined
def _look_up_rarities(table: Table, words: Words, keys: np.ndarray, matches: Matches, first: int, end: int) -> None:
    rows = matches.rows
    for index in range(first, end):
        prefetch_rows(table.rows, rows, index)
        matches.rarity[index] = table.rows[rows[index, WORD], RARITY] / RARITY_STEPS
        if rows[index, WORD] == 0 and words.flags[index] & CHARACTER_PAIR:
            matches.rarity[index] = _chance_pair_rarity(table, keys, rows, index)
        elif rows[index, WORD] == 0:
            rows[index, WORD] = _compound_head(table, words.text.data, words.starts[index], words.ends[index])


@helper
def prefetch_rows(table_rows: np.ndarray, matched: np.ndarray, index: int) -> None:
    for term in (WORD, CONTEXT):
        prefetch(table_rows, matched[min(index + AHEAD, len(matched) - 1), term])


@inlined
def _mark_negated(table: Table, words: Words, matches: Matches, first: int, end: int) -> None:
    """A "not" governs the next few words of its clause, and never an emoji."""
    governed = seen = 0
    for index in range(first, end):
        flags = words.flags[index]
        traits = table.rows[matches.rows[index, WORD], TRAITS] | table.rows[matches.rows[index, CONTEXT], TRAITS]
        seen |= traits
        if flags & (AFTER_PUNCTUATION | EMOJI | HASHTAG) or traits & ENDS_NEGATION:
            governed = 0
        matches.negated[index] = governed > 0
        governed -= 1
        if traits & NEGATES:
            following = table.rows[matches.rows[min(index + 1, end - 1), WORD], TRAITS]
            if not (traits & PREPOSITION_IN_PORTUGUESE and (seen | following) & PORTUGUESE):
                governed = 1 if flags & HASHTAG_PART else _NEGATED_PAIRS if flags & CHARACTER_PAIR else _NEGATED_WORDS


@helper
def _chance_pair_rarity(table: Table, keys: np.ndarray, rows: np.ndarray, index: int) -> float:
    """Two characters that make no known word meet about as often as chance has it."""
    if keys[index, WORD] == keys[index, CONTEXT]:
        return UNKNOWN_RARITY
    second = rows[index, ENDING] if keys[index, ENDING] else rows[index + 1, CONTEXT]
    return min(UNKNOWN_RARITY, (table.rows[rows[index, CONTEXT], RARITY] + table.rows[second, RARITY]) / RARITY_STEPS)


@helper
def _compound_head(table: Table, data: np.ndarray, start: int, end: int) -> np.uint64:
    """An unknown "schuurtjesbrand" or "#elmstreetfire" is read as the keyword that ends it."""
    for first in range(max(start + _SHORTEST_MODIFIER, end - _LONGEST_HEAD), end - _SHORTEST_HEAD + 1):
        state = FNV_BASIS
        for at in range(first, end):
            state = absorb(state, data[np.uint64(at)] | 0x20)
        row = _find(table.slots, mix(state, 0))
        if row and table.rows[row, TRAITS] & HEADS_COMPOUNDS:
            return row
    return np.uint64(0)
