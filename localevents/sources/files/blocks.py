"""Cuts a stream of text into blocks of whole lines or whole JSON values, each with its line numbers."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from localevents.sources.formats.jsontext import MAX_RECORD_BYTES, Lines, Texts
from localevents.sources.formats.paths import WITHIN

FIRST_BLOCK_BYTES = 1 << 16
VALUE_BLOCK_BYTES = 2 << 20

_BETWEEN_VALUES = b" \t\r\n,"
_WRAPPER_BYTES = 2_000
_WRAPPER_ID = re.compile(rb'"id"\s*:\s*"?(-?[1-9]\d*)')
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1
_IS_MARK = bytes(byte in b'[]{}",' for byte in range(256))


class Unfinished(ValueError):
    """Brackets or quotation marks do not match, so where the next value begins is unknown."""

    def __init__(self, line: int) -> None:
        super().__init__(f"its JSON breaks off or is malformed from line {line:,}")


def line_blocks(pieces: Iterable[bytes], block_bytes: int) -> Iterator[Lines]:
    """The first block is small, since a reader learns the layout from it the slow way."""
    held: list[bytes | memoryview] = []
    size, wanted, line = 0, FIRST_BLOCK_BYTES, 1
    for piece in pieces:
        start = 0
        while size + len(piece) - start > wanted and (end := _line_end(piece, start + max(0, wanted - size))):
            block = Lines(b"".join([*held, memoryview(piece)[start:end]]), line)
            yield block
            held, size, wanted, line, start = [], 0, block_bytes, block.lines.stop, end
        if size <= wanted + MAX_RECORD_BYTES:  # past this the line will be rejected, so the rest need not be kept
            held.append(memoryview(piece)[start:])
            size += len(piece) - start
        elif held[-1] != b"\0":
            held.append(b"\0")  # never valid, whatever is left out
    if size:
        yield Lines(b"".join(held), line)


def _line_end(piece: bytes, start: int) -> int:
    """Just past the first line break from `start`, or 0. A CR at the very end may be half of a CRLF."""
    return piece.find(b"\n", start) + 1 or piece.find(b"\r", start, -1) + 1


def array_blocks(pieces: Iterable[bytes], keys: Sequence[str] = ()) -> Iterator[Texts]:
    """The elements of the arrays under `keys`, or of the outermost ones.

    Brackets are counted and nothing is decoded, so an array may be larger than memory and hold bad elements.
    Each of a chat's messages gets the chat's id as WITHIN.
    """
    spellings = {re.escape(json.dumps(key, ensure_ascii=escaped)) for key in keys for escaped in (True, False)}
    opening = re.compile(rb"(?:%s)\s*:\s*\[" % "|".join(spellings).encode(errors="replace") if keys else rb"[\[{]")
    text, inside = _Text(), False
    for piece in _gathered(pieces):
        text.extend(piece)
        reach = len(text.held)
        while True:
            if not inside:
                if not (opened := opening.search(text.held, text.done)):
                    text.done = max(text.done, len(text.held) - _WRAPPER_BYTES)  # the opening itself may be cut in two
                    break
                if opened[0] == b"{":
                    text.done = opened.start()
                    yield text.values()
                    raise Unfinished(text.line)
                before = text.held[max(text.done, opened.start() - _WRAPPER_BYTES) : opened.start()]
                wrapper = _WRAPPER_ID.search(before.rpartition(b"{")[2])
                text.addition = (
                    b',"%s":%s}' % (WITHIN.encode(), wrapper[1]) if wrapper and b"messages" in opened[0] else b""
                )
                text.done, inside = opened.end(), True
            to_the_end = text.done + reach >= len(text.held)
            at, marks, depth = _structure(text.held[text.done : text.done + reach])
            close = at[depth < 0][:1]
            commas = at[(depth == 0) & (marks == ord(",")) & (at < (close[0] if len(close) else reach))]
            text.cut(np.append(commas, close), keep_last=False)
            if len(close) and text.held[text.done - 1] != ord("]"):
                yield text.values()
                raise Unfinished(text.line)
            if len(close):  # perhaps one of many short arrays, so look only a little way ahead
                inside, reach = False, 1 << 12
            elif to_the_end:
                break
            else:
                reach *= 4
        yield text.values()
    if inside:
        yield from text.leftover()


def object_blocks(pieces: Iterable[bytes]) -> Iterator[Texts]:
    """Objects one after another, each over any number of lines."""
    text = _Text()
    for piece in _gathered(pieces):
        text.extend(piece)
        at, marks, depth = _structure(text.held)
        text.cut(at[(depth <= 0) & (_STEP[marks] < 0)], keep_last=True)
        yield text.values()
    if text.held.strip(_BETWEEN_VALUES):
        yield from text.leftover()


def closed(text: bytes) -> bytes:
    """The start of a JSON value, up to its last comma or bracket, with its open brackets closed."""
    at, marks, _ = _structure(text)
    at, marks = at[marks != ord('"')], marks[marks != ord('"')]
    closers = bytearray()
    for mark in marks[_STEP[marks] != 0].tolist():
        if mark in b"[{":
            closers.append(b"]}"[mark == ord("{")])
        else:
            del closers[-1:]
    return text[: at[-1] + (marks[-1] != ord(","))] + closers[::-1] if len(at) else b""


class _Text:
    """Text on its way to being values. `held` starts on `line`, and is used up as far as `done`."""

    def __init__(self) -> None:
        self.held = b""
        self.done = 0
        self.line = 1
        self.addition = b""  # a new end for each object
        self._texts: list[bytes] = []
        self._starts: list[int] = []

    def extend(self, piece: bytes) -> None:
        if len(self.held) > MAX_RECORD_BYTES:
            raise Unfinished(self.line)
        self.held += piece

    def cut(self, ends: np.ndarray, keep_last: bool) -> None:
        """Takes the values that end at these distances from `done`, with or without the byte there."""
        for end in (self.done + ends).tolist():
            if value := self.held[self.done : end + keep_last].lstrip(_BETWEEN_VALUES):
                is_object = self.addition and b'"' in value and (whole := value.rstrip()).endswith(b"}")
                self._texts.append(whole[:-1] + self.addition if is_object else value)
                self._starts.append(end + keep_last - len(value))
            self.done = end + 1

    def values(self) -> Texts:
        """Hands over what was cut, and lets go of the text that is used up."""
        breaks = np.flatnonzero(np.frombuffer(self.held, np.uint8, self.done) == ord("\n"))
        values = Texts(self._texts, (self.line + np.searchsorted(breaks, self._starts)).tolist())
        self.held, self.done, self.line = self.held[self.done :], 0, self.line + len(breaks)
        self._texts, self._starts = [], []
        return values

    def leftover(self) -> Iterator[Texts]:
        self.cut(np.array([len(self.held) - 1]), keep_last=True)
        line = self.line
        values = self.values()
        yield values
        raise Unfinished(values.lines[0] if values.lines else line)


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    held = bytearray()
    for piece in pieces:
        held += piece
        if len(held) >= VALUE_BLOCK_BYTES:
            yield bytes(held)
            held.clear()
    yield bytes(held)


def _structure(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The brackets and commas outside strings: where each is, which it is, and the depth after it."""
    text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    at = np.flatnonzero(np.frombuffer(text.translate(_IS_MARK), bool))
    marks = np.frombuffer(text, np.uint8)[at]
    outside_strings = ~np.logical_xor.accumulate(marks == ord('"'))
    at, marks = at[outside_strings], marks[outside_strings]
    return at, marks, np.cumsum(_STEP[marks], dtype=np.int32)
