"""Makes other people's text safe to show."""

import re
import unicodedata

# Controls, which can drive a terminal; marks that reorder text; and code points that XML or UTF-8 cannot carry.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")


def printable(text: str) -> str:
    """The text without control and direction characters. Tabs stay, and every kind of line break becomes "\\n"."""
    return _LINE_BREAK.sub("\n", _UNPRINTABLE.sub("", text))


def one_line(text: str, width: int | None = None) -> str:
    """Printable text on one line, cut with an ellipsis to at most `width` characters and terminal columns."""
    line = " ".join(printable(text).split())
    if width is None or len(line) * (1 if line.isascii() else 2) <= width:
        return line
    columns = fits = 0
    for character in line:
        columns += 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns > width:
            return line[:fits].rstrip() + "…"[:width]
        fits += columns < width
    return line
