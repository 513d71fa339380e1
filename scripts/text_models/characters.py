"""Builds resources/characters.npz. Word hashes depend on it, so a release never changes an existing letter's entry."""

import unicodedata

import numpy as np
from wordfreq.chinese import SIMPLIFIED_MAP

from localevents.shipped import FOLDER
from localevents.text import characters as c

UNSPACED = [(0x0E01, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17D3), (0x3005, 0x3007), (0x3041, 0x30FF), (0x3400, 0x9FFF)]
PICTOGRAPHS = [(0x231A, 0x23FF), (0x2600, 0x27BF), (0x2B05, 0x2B55), (0x1F000, 0x1FAFF)]
# Accents, Hebrew and Arabic vowel signs, variation selectors and skin tones. Other scripts' marks spell the word.
SILENT = [(0x0300, 0x036F), (0x0591, 0x05BD), (0x05C1, 0x05C7), (0x0610, 0x061A), (0x0640, 0x0640), (0x064B, 0x065F),
          (0x0670, 0x0670), (0x1AB0, 0x1AFF), (0x1DC0, 0x1DFF), (0x20D0, 0x20FF), (0xFE00, 0xFE0F),
          (0x1F3FB, 0x1F3FF)]  # fmt: skip
PLAIN = {
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "þ": "th",
    "ħ": "h",
    "ı": "i",
    "ة": "ه",
    "ى": "ي",
}
MARKS = {**dict.fromkeys("’‘ʼʻ´`", "'"), **dict.fromkeys("‐‑", "-"), "…": ".", "‼": "!", "⁉": "?", "؟": "?"}


def within(character: str, ranges: list[tuple[int, int]]) -> bool:
    return any(low <= ord(character) <= high for low, high in ranges)


def describe(character: str) -> tuple[int, str]:
    """A character's class and folded form."""
    category = unicodedata.category(character)
    if character == "\n":
        return c.STOP, character
    if category[0] == "Z" or category == "Cc" or character == "\u200b":
        return c.SPACE, " "
    if category == "Cf" or within(character, SILENT):
        return c.SILENT, "\0"
    if within(character, PICTOGRAPHS):
        return c.PICTOGRAPH, character
    if category == "Nd":
        return c.DIGIT, str(unicodedata.digit(character))
    usual = MARKS.get(character) or unicodedata.normalize("NFKC", character)
    if category[0] not in "LM" or character in MARKS:
        mark = usual if len(usual) == 1 and not usual.isalnum() else character
        return c.STOP if mark in ".!?:。।¡¿" else c.COMMA if mark in ",、،" else c.PUNCTUATION, mark
    if within(usual[0], UNSPACED):
        return c.UNSPACED, usual[0].translate(SIMPLIFIED_MAP)
    bare = "".join(part for part in unicodedata.normalize("NFD", usual.casefold()) if not within(part, SILENT))
    bare = unicodedata.normalize("NFC", bare) or character
    return c.CAPITAL if usual[0].isupper() else c.LETTER, PLAIN.get(bare, bare)


def build() -> None:
    table = np.zeros(c.TABLE_SIZE, np.uint32)
    for code in range(c.TABLE_SIZE):
        kind, form = describe(chr(code))
        second = ord(form[1]) if len(form) > 1 and form[1].isascii() else 0
        table[code] = kind | ord(form[0]) << c.FOLDED_SHIFT | second << c.SECOND_SHIFT
    np.savez_compressed(FOLDER / "characters.npz", table=table)


if __name__ == "__main__":
    build()
