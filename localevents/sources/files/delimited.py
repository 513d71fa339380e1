"""CSV and TSV as spreadsheets and scripts save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from localevents.records import Rejection
from localevents.sources.files.blocks import line_blocks
from localevents.sources.files.rows import HEADER_WITHIN_ROWS, column_of, find_header, parse_rows
from localevents.sources.formats.checks import with_rejections
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

SEPARATORS = ",;\t|"
BLOCK_BYTES = 1 << 20
_TOO_LONG = f"a cell is longer than {csv.field_size_limit():,} characters, or its quotation mark is not closed"


class Layout(NamedTuple):
    header: list[str]
    header_line: int
    dialect: dict[str, Any]


def find_layout(head: bytes, chosen: Mapping[str, str]) -> Layout | None:
    """The separator is the one with which some line names a time and a text."""
    for separator in SEPARATORS:
        rows = first_rows(head, separator)
        if (found := find_header(rows, chosen)) is not None:
            spaced = f"{separator} " in _lines(head)[found]
            return Layout(rows[found], found + 1, {"delimiter": separator, "skipinitialspace": spaced})
    return None


def first_rows(head: bytes, separator: str) -> list[list[str]]:
    """Line by line, so that a quotation mark in a title hides nothing."""
    lines = _lines(head)[:HEADER_WITHIN_ROWS]
    return [next(csv.reader([line[:50_000]], delimiter=separator, skipinitialspace=True), []) for line in lines]


def read_delimited(pieces: Iterable[bytes], layout: Layout, table: Table) -> Iterator[Parsed]:
    """`table` must have been started on the header."""
    held: list[str] = []  # the start of a row whose quoted cell runs on into the next block
    first = layout.header_line + 1
    for block in line_blocks(pieces, BLOCK_BYTES):
        lines = held + _lines(block.block)[max(0, first - block.lines.start) :]
        parsed, used = _parse(lines, first, layout, table, more_follows=True)
        held, first = lines[used:], first + used
        yield parsed
    if held:
        yield _parse(held, first, layout, table, more_follows=False)[0]


def _lines(text: bytes) -> list[str]:
    return io.StringIO(text.decode(errors="surrogateescape"), newline="").readlines()


def _split(line: str, layout: Layout) -> list[str]:
    return line.rstrip("\r\n").split(layout.dialect["delimiter"])


def _are_rows(lines: list[str], layout: Layout, table: Table) -> bool:
    """Whether lines that seem to be one quoted cell are each a whole row, with its time in the same shape."""
    rows = [_split(line, layout) for line in lines if line.strip()]
    if len(rows) < 2 or any(len(row) != len(layout.header) for row in rows):
        return False
    at = column_of("time", layout.header, table)
    return len({re.sub(r"\w+", "0", row[at]) for row in rows}) == 1 and all(re.search(r"\d\d", row[at]) for row in rows)


def _parse(lines: list[str], first: int, layout: Layout, table: Table, more_follows: bool) -> tuple[Parsed, int]:
    """The posts, and how many of the lines they took. A stray quotation mark costs at most its own line."""
    rows: list[list[str]] = []
    numbers: list[int] = []
    rejections = []
    used = 0
    while used < len(lines):
        start = used
        reader = csv.reader(map(lines.__getitem__, range(start, len(lines))), strict=True, **layout.dialect)
        try:
            for row in reader:
                end = start + reader.line_num
                if end > used + 1 and _are_rows(lines[used:end], layout, table):
                    raise csv.Error("a stray quotation mark has paired with a later one")
                rows.append(row)
                numbers.append(first + used)
                used = end
        except csv.Error as error:
            if more_follows and "end of data" in str(error):
                break
            unquoted = _split(lines[used], layout)
            if len(unquoted) == len(layout.header) and not unquoted[0].startswith('"'):
                rows.append(unquoted)  # written by a script that quotes nothing
                numbers.append(first + used)
            else:
                too_long = "field limit" in str(error)
                rejections.append(Rejection(first + used, _TOO_LONG if too_long else "a quotation mark is not closed"))
            used += 1
    return with_rejections(parse_rows(layout.header, rows, numbers, table), rejections), used
