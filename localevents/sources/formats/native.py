"""Our own JSON, as it arrives over HTTP and MQTT: one object, an array, or an object on each line."""

from typing import Any

import msgspec

from localevents.sources.formats.checks import FIELDS, check_columns, columns_of, with_rejections
from localevents.sources.formats.jsontext import JSON_ERRORS, Lines, Records, Texts, decode_each, mend
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.times import TimeReader

_POST = msgspec.json.Decoder(msgspec.defstruct("Unchecked", [(name, Any, None) for name in FIELDS], gc=False))
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_VALUE = msgspec.json.Decoder(msgspec.Raw)


def parse_body(body: bytes) -> Parsed:
    """Never raises: what is no post is a rejection. In an array, a rejection's line is the post's position."""
    values, lines, rejections = decode_each(_records(body.removeprefix(b"\xef\xbb\xbf")), _POST)
    parsed = check_columns(columns_of(values, FIELDS), lines, TimeReader(order="year-first"))
    return with_rejections(parsed, rejections)


def _records(body: bytes) -> Records:
    try:
        texts = _ARRAY.decode(mend(body)) if body.lstrip().startswith(b"[") else [_VALUE.decode(body)]
    except JSON_ERRORS:
        return Lines(body)
    return Texts(texts, range(1, len(texts) + 1))
