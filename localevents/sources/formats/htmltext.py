"""The text of an HTML fragment, as a reader would see it."""

import html
import re

# Not html.parser, which takes quadratic time on unclosed tags. Servers and feedparser have cleaned the markup already.
_BREAK = re.compile(r"<(?:br|/p|/div|/li|/tr|/h[1-6]|/blockquote|/pre)\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")


def html_text(markup: str) -> str:
    """Other tags leave no space, since hashtags and links are split over several."""
    lines = html.unescape(_TAG.sub("", _CELL_END.sub(" ", _BREAK.sub("\n", markup)))).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
