"""What each character is, and how it folds. The table ships as a file so that no Unicode update changes a hash."""

from functools import cache

import numpy as np

from localevents.columns import FNV_PRIME
from localevents.compiled import helper
from localevents.shipped import load_arrays

# An entry holds the class in its lowest 4 bits, then the folded character, then a second one if any ("ß" is "ss").
SPACE, PUNCTUATION, STOP, COMMA, PICTOGRAPH, UNSPACED, SILENT, DIGIT, LETTER, CAPITAL = range(10)
FOLDED_SHIFT, SECOND_SHIFT = 4, 25
TABLE_SIZE = 0x20000

AMPERSAND, SEMICOLON, HASH, LOWER_X = b"&;#x"
_NAMED_ENTITIES = np.array(
    [
        (int.from_bytes(name.encode()), ord(character))
        for name, character in {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'", "nbsp": " "}.items()
    ]
)


@cache
def character_table() -> np.ndarray:
    return load_arrays("characters")["table"]


@helper
def class_of(entry: int) -> int:
    return entry & 15


@helper
def folded(entry: int) -> int:
    return (entry >> FOLDED_SHIFT) & 0x1FFFFF


@helper
def absorb(state: np.uint64, character: int) -> np.uint64:
    """One step of a word's hash."""
    return (state ^ np.uint64(character)) * FNV_PRIME


@helper
def peek(table: np.ndarray, data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The table's entry for the character at byte `at`, and where the next begins. The end reads as a space."""
    if at >= end:
        return SPACE, at
    byte = data[np.uint64(at)]
    if byte < 0x80 and byte != AMPERSAND:
        return int(table[byte]), at + 1
    return _peek_long(table, data, at, end)


@helper
def _peek_long(table: np.ndarray, data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    code = int(data[at])
    if code == AMPERSAND:
        code, after = _entity(data, at, end)
    else:
        length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        after = min(at + length, end)
        code &= 0x7F >> length
        for position in range(at + 1, after):
            code = code << 6 | (int(data[position]) & 0x3F)
    if code < TABLE_SIZE:
        return int(table[code]), after
    return (UNSPACED | code << FOLDED_SHIFT if code < 0x40000 else SILENT), after  # rare ideographs, then flag tags


@helper
def _entity(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Decodes "&amp;", "&#39;" and the like, which Twitter's exports leave in the text."""
    close = at + 1
    while close < min(end, at + 10) and data[close] != SEMICOLON:
        close += 1
    if close == end or data[close] != SEMICOLON or close < at + 3:
        return AMPERSAND, at + 1
    value = 0
    if data[at + 1] == HASH:
        base = 16 if data[at + 2] == LOWER_X else 10
        for position in range(at + 2 + (base == 16), close):
            byte = int(data[position]) | 0x20
            digit = byte - 0x30 if byte < 0x3A else byte - 0x57 if byte > 0x60 else -1
            if not 0 <= digit < base:
                return AMPERSAND, at + 1
            value = value * base + digit
        return value, close + 1
    for position in range(at + 1, min(close, at + 6)):
        value = value << 8 | int(data[position])
    for row in range(len(_NAMED_ENTITIES)):
        if _NAMED_ENTITIES[row, 0] == value:
            return _NAMED_ENTITIES[row, 1], close + 1
    return AMPERSAND, at + 1
