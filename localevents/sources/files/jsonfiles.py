"""JSON files in each of their layouts: lines, arrays, arrays in a wrapper, indented objects, and X's scripts."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from localevents.sources.files.blocks import array_blocks, closed, line_blocks, object_blocks
from localevents.sources.formats.jsontext import Records

BLOCK_BYTES = 8 << 20
DEEPEST_WRAPPER = 5
USUAL_KEYS = ("features", "posts", "tweets", "statuses", "messages", "orderedItems", "feed", "items", "results", "data")
_FIRST_ELEMENTS = 20

_PREAMBLE = rb"\s*+(?:(?:#|//|```)[^\[{\r\n]*+\s*+)*+(?:window\.YTD\.[\w.]+\s*=\s*)?"
_STARTS_AS_ARRAY = re.compile(_PREAMBLE + rb"\[(?:\s*[\[\]{]|[ \t]*[\r\n])")
_OBJECT_LINE = re.compile(rb'(?:\A|[\r\n])[ \t]?(\{[^\r\n]*\}|\["[A-Z]+"[^\r\n]*\])[ \t]*(?:[\r\n]|\Z)')
_ARRAY_THEN_OBJECT = re.compile(rb"\s*\[[^\r\n]*\][ \t]*[\r\n]\s*\{")
_OBJECT_AFTER_OBJECT = re.compile(rb"\}\s*[\r\n]\{")
_OF_X_PAGE = re.compile(rb'"(?:includes|author_id|edit_history_(?:tweet|post)_ids)"\s*:')
_OF_ONE_POST = ("text", "full_text", "content", "message")


def is_json(head: bytes) -> bool:
    return bool(_STARTS_AS_ARRAY.match(head) or re.match(_PREAMBLE + rb"\{", head) or _OBJECT_LINE.search(head[:8192]))


def json_blocks(head: bytes, pieces: Iterable[bytes], is_post: Callable[[Any], bool]) -> Iterator[Records]:
    """`head` is the start of the same text."""
    if keys := _wrapper_keys(head, is_post):
        return array_blocks(pieces, keys)
    if _STARTS_AS_ARRAY.match(head) and not _ARRAY_THEN_OBJECT.match(head):
        return array_blocks(pieces)
    if re.match(_PREAMBLE + rb'\{[ \t]*[\r\n]\s*"', head):
        return object_blocks(pieces)
    return line_blocks(pieces, BLOCK_BYTES)


def _wrapper_keys(head: bytes, is_post: Callable[[Any], bool]) -> list[str]:
    """The keys under which the first value holds posts at any depth, unless it is a post or a list of them itself."""
    first, is_whole = _first_value(re.sub(_PREAMBLE, b"", head, count=1))
    outer = [each for each in (first if isinstance(first, list) else [first]) if isinstance(each, dict)]
    outer = outer[:_FIRST_ELEMENTS]
    if not outer or any(isinstance(each.get(key), str) for each in outer for key in _OF_ONE_POST):
        return []
    if "data" in outer[0] and _OF_X_PAGE.search(head):
        return []  # a page of X posts is read whole, since they refer to the places that it includes
    arrays = [array for each in outer for array in _arrays(each, is_post)]
    usual = [key for key, _ in arrays if key in USUAL_KEYS]
    found = [key for key, holds_posts in arrays if holds_posts]
    best = [key for key in found if key in usual]
    if any(map(is_post, outer)):  # a collection may have a title and a date of its own
        return [key for key in (*best, "features") if isinstance(first, dict) and key in first][:1]
    if best:
        return best[:1]
    if not is_whole and isinstance(first, dict) and not usual:  # the posts come later, as after Telegram's contacts
        return [*found, *USUAL_KEYS]
    # With no posts in sight, the user must name the columns of the likeliest array.
    is_only_a_list = isinstance(first, dict) and len(arrays) == 1 and not _OBJECT_AFTER_OBJECT.search(head)
    return found or usual[:1] or [key for key, _ in arrays if is_only_a_list]


def _arrays(wrapper: dict[str, Any], is_post: Callable[[Any], bool], depth: int = 1) -> Iterator[tuple[str, bool]]:
    """The key of each array of objects, and whether they are posts."""
    for key, value in list(wrapper.items())[:1000]:
        inner = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]
        holds_posts = any(map(is_post, inner[:_FIRST_ELEMENTS]))
        if isinstance(value, list) and (inner or not value):
            yield key, holds_posts
        if depth < DEEPEST_WRAPPER and not (holds_posts and isinstance(value, list)):
            for each in inner[:_FIRST_ELEMENTS]:
                yield from _arrays(each, is_post, depth + 1)


def _first_value(head: bytes) -> tuple[Any, bool]:
    """As much of it as is there and sound, and whether nothing of it lies beyond the head."""
    text, decoder = head.decode(errors="replace"), json.JSONDecoder(strict=False)
    try:
        try:
            return decoder.raw_decode(text)[0], True
        except json.JSONDecodeError as error:
            sound = text[: error.pos].encode()
            return decoder.decode(closed(sound).decode()), len(sound) < 1 << 16
    except (ValueError, RecursionError):
        return None, True
