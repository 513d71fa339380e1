"""JSON text cut into records and decoded one by one, so that a bad record costs only itself."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np

from localevents.records import Rejection
from localevents.sources.formats.checks import NOT_UTF8

MAX_RECORD_BYTES = 32 << 20
JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)

_LONE_RETURN = re.compile(rb"\r(?!\n)")
# Each of these matches what is to be mended in a group, and skips over what only looks like it.
_STRING_OR_NAN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN)')
_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


class Texts(NamedTuple):
    """JSON texts, and the line on which each starts."""

    texts: Sequence[bytes | msgspec.Raw]
    lines: Sequence[int]


class Lines:
    """Whole lines, not cut apart until someone needs them so."""

    def __init__(self, block: bytes, first_line: int = 1) -> None:
        self.block = block
        breaks = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        self._lone_returns = len(_LONE_RETURN.findall(block)) if b"\r" in block else 0
        self.lines = range(first_line, first_line + breaks + self._lone_returns + (block[-1:] not in b"\r\n"))

    @cached_property
    def texts(self) -> list[bytes]:
        return self.block.splitlines() if self._lone_returns else io.BytesIO(self.block).readlines()


Records = Texts | Lines


def decode_each(
    records: Records, decoder: msgspec.json.Decoder[Any]
) -> tuple[list[Any], Sequence[int], list[Rejection]]:
    """The records that decode, their lines, and a rejection for each other one. Blank records are skipped."""
    values: list[Any] = []
    rejections: list[Rejection] = []
    failed: set[int] = set()
    texts: Iterator[bytes | msgspec.Raw] = iter(records.texts)
    while True:
        try:
            values.extend(map(decoder.decode, texts))  # keeps what came before a failure
            break
        except JSON_ERRORS:
            index = len(values) + len(failed)
        text = bytes(records.texts[index]).removeprefix(b"\xef\xbb\xbf").strip().removesuffix(b",")
        try:
            if len(text) > MAX_RECORD_BYTES:
                raise msgspec.DecodeError(f"longer than {MAX_RECORD_BYTES >> 20} MB")
            values.append(decoder.decode(mend(text)))
        except JSON_ERRORS as error:
            failed.add(index)
            if text:
                rejections.append(Rejection(records.lines[index], explain(error)))
    lines = [line for index, line in enumerate(records.lines) if index not in failed] if failed else records.lines
    return values, lines, rejections


def mend(text: bytes) -> bytes:
    """The text with each NaN as null, and each half of an emoji that was cut in two as the replacement character."""
    if b"NaN" in text:
        text = _STRING_OR_NAN.sub(lambda match: b"null" if match[1] else match[0], text)
    return _ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], text)


def explain(error: Exception) -> str:
    if isinstance(error, UnicodeError) or "Invalid UTF-8" in str(error):
        return NOT_UTF8
    if isinstance(error, RecursionError):
        return "JSON is nested too deeply"
    if isinstance(error, msgspec.ValidationError):
        return f"not a post: {error}"
    return f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}"
