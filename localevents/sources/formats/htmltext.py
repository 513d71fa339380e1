"""A post's text as a reader would see it: without markup, and with what is attached to it."""

import html
import re
from typing import Any

MOST_PARTS = 30  # no service allows more attachments

# Not html.parser, which takes quadratic time on unclosed tags. Servers and feedparser have cleaned the markup already.
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/tr|/h[1-6]|/blockquote|/pre)\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")


def html_text(markup: str) -> str:
    """Other tags leave no space, since hashtags and links are split over several."""
    lines = html.unescape(_TAG.sub("", _CELL_END.sub(" ", _BREAK.sub("\n", markup)))).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def whole_text(*parts: str | None) -> str:
    """Each part on a new line, unless an earlier one says the same, as a bot's post does of its link's title."""
    kept, said = [], ""
    for part in filter(None, parts[:MOST_PARTS]):
        if (words := f" {' '.join(part.split())} ").strip() and words not in said:
            kept.append(part.strip())
            said += words
    return "\n".join(kept)


def joined(text: Any) -> Any:
    """Text that is given in pieces, some with a style or a link: ["At ", {"type": "bold", "text": "noon"}]."""
    if isinstance(text, list) and any(isinstance(piece, dict) for piece in text):
        pieces: list[Any] = [piece.get("text") if isinstance(piece, dict) else piece for piece in text]
        return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else text
    return text
