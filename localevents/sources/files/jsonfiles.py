"""JSON files in each of their layouts: lines, arrays, collections, indented objects, and X's archive scripts."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from localevents.sources.files.blocks import array_blocks, line_blocks, object_blocks
from localevents.sources.formats.jsontext import Records

BLOCK_BYTES = 8 << 20

_PREAMBLE = rb"\s*+(?:(?:#|//|```)[^\[{\r\n]*+\s*+)*+(?:window\.YTD\.[\w.]+\s*=\s*)?"
_STARTS_AS_ARRAY = re.compile(_PREAMBLE + rb"\[(?:\s*[\[\]{]|[ \t]*[\r\n])")
_OBJECT_LINE = re.compile(rb'(?:\A|[\r\n])[ \t]?(\{[^\r\n]*\}|\["[A-Z]+"[^\r\n]*\])[ \t]*(?:[\r\n]|\Z)')
_ARRAY_THEN_OBJECT = re.compile(rb"\s*\[[^\r\n]*\][ \t]*[\r\n]\s*\{")
_COLLECTION = re.compile(rb'"(features|posts|tweets|statuses|messages|items|results|data)"\s*:\s*\[(?=\s*[{\]])')
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_OF_ONE_POST = re.compile(rb'"(?:text|full_text|content|message)"\s*:\s*"')
_OF_X_PAGE = re.compile(rb'"(?:includes|author_id|edit_history_tweet_ids)"\s*:')


def is_json(head: bytes) -> bool:
    return bool(_STARTS_AS_ARRAY.match(head) or re.match(_PREAMBLE + rb"\{", head) or _OBJECT_LINE.search(head[:8192]))


def json_blocks(head: bytes, pieces: Iterable[bytes]) -> Iterator[Records]:
    """`head` is the start of the same text."""
    if _STARTS_AS_ARRAY.match(head) and not _ARRAY_THEN_OBJECT.match(head):
        return array_blocks(pieces)
    if key := _collection_key(head):
        return array_blocks(pieces, key)
    if re.match(_PREAMBLE + rb'\{[ \t]*[\r\n]\s*"', head):
        return object_blocks(pieces)
    return line_blocks(pieces, BLOCK_BYTES)


def _collection_key(head: bytes) -> bytes | None:
    """The key under which the first object holds the posts, if it is not a post itself."""
    found = _COLLECTION.search(head)
    if not found or _OF_ONE_POST.search(head, 0, found.start()):
        return None
    if found[1] == b"data" and _OF_X_PAGE.search(head):
        return None  # a page of X posts is read whole, since they refer to the places that it includes
    before = _STRING.sub(b"", head[: found.start()])
    depths = list(accumulate(1 if bracket in b"[{" else -1 for bracket in re.findall(rb"[][{}]", before)))
    return found[1] if depths[-1:] == [1] and min(depths) == 1 else None
