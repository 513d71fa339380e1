"""Rows under a header, as CSV files and workbooks hold them."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from localevents.records import Rejection
from localevents.sources.formats.checks import Column, Rounded, values_of, with_rejections
from localevents.sources.formats.exports import EXPORTS
from localevents.sources.formats.headers import NO_VALUE, holds_posts, match_columns, plain_name
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

HEADER_WITHIN_ROWS = 50

_NO_VALUE = pa.array(NO_VALUE)
_IDENTIFIERS = ("id", "author", "reply_to", "repost_of", "quote_of")
_ROUNDED = r"^\d[.,]\d+[eE]\+\d+$"


def find_header(rows: Iterable[list[Any]], chosen: Mapping[str, str]) -> int | None:
    """Of the rows that name a time and a text, the first with the most fields. Above it may stand a title or notes."""
    matches = [match_columns(map(str, row), chosen) for row in rows]
    return max((n for n, each in enumerate(matches) if holds_posts(each)), key=lambda n: len(matches[n]), default=None)


def start_rows(header: list[str], table: Table) -> None:
    table.restart(header)
    names = dict.fromkeys(map(plain_name, header))
    if export := next((export for export in EXPORTS if export.recognises(names)), None):
        table.adopt(export)


def column_of(field: str, header: list[str], table: Table) -> int:
    """Where a row has its "time" or its "text"."""
    matched = match_columns(header, table.chosen)
    return header.index(matched.get(field) or matched["date"])


def parse_rows(header: list[str], rows: list[list[Any]], lines: Sequence[int], table: Table) -> Parsed:
    """`table` must have been started on the header."""
    rows, lines, rejections = _regular(header, rows, lines, column_of("text", header, table))
    if table.export:
        names = list(map(plain_name, header))
        columns, lines = table.exported([dict(zip(names, row, strict=False)) for row in rows], lines)
    else:
        columns = table.columns(lambda name: list(map(itemgetter(header.index(name)), rows)))
    tidied = {field: _tidy(field, values, table.is_export) for field, values in columns.items()}
    return with_rejections(table.parse(tidied, lines), rejections)


def _regular(
    header: list[str], rows: list[list[Any]], lines: Sequence[int], text_at: int
) -> tuple[list[list[Any]], Sequence[int], list[Rejection]]:
    """The rows at the header's width, without empty ones, or the header again where files were joined."""
    width, title = len(header), header[text_at]
    odd = [n for n, row in enumerate(rows) if len(row) != width or row[text_at] in ("", title)]
    dropped, rejections = set(), []
    for n in odd:
        row = rows[n]
        if any(row[width:]):
            reason = f"more cells than the header has columns (is a separator not quoted?): {len(row)} for {width}"
            rejections.append(Rejection(lines[n], reason))
            dropped.add(n)
        elif not "".join(map(str, row)).strip() or row[1:width] == header[1:]:
            dropped.add(n)
        else:
            row += [None] * (width - len(row))
    if not dropped:
        return rows, lines, rejections
    kept = [n for n in range(len(rows)) if n not in dropped]
    return [rows[n] for n in kept], [lines[n] for n in kept], rejections


def _tidy(field: str, values: Column, is_export: bool) -> Column:
    """Undoes what spreadsheets and data frames do to cells."""
    try:
        cells = pa.array(values, pa.string())
    except UnicodeError:  # bytes that were not UTF-8: the checks will name their rows
        spoilt = {n: cell for n, cell in enumerate(values) if cell and not _is_unicode(cell)}
        tidied = _tidy(field, [None if n in spoilt else cell for n, cell in enumerate(values)], is_export)
        return [
            spoilt[n].encode(errors="surrogateescape") if n in spoilt else cell
            for n, cell in enumerate(values_of(tidied))
        ]
    except pa.ArrowException:  # a workbook's numbers and dates
        return values
    if is_export:  # `posts` puts an apostrophe before what a spreadsheet would run as a formula
        cells = pc.if_else(pc.starts_with(cells, "'"), pc.utf8_slice_codeunits(cells, 1), cells)
    if field == "text":
        return cells
    if is_export:
        return pc.if_else(pc.equal(cells, ""), None, cells)
    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(cells, _NO_VALUE), None, cells)
    if field in _IDENTIFIERS and pc.any(pc.match_substring_regex(cells, "[.,=]")).as_py():
        cells = pc.replace_substring_regex(cells, r'^(?:(\d{1,15})[.,]0|="(\d+)")$', r"\1\2")
        rounded = pc.match_substring_regex(cells, _ROUNDED)
        if pc.any(rounded).as_py():
            pairs = zip(cells.to_pylist(), rounded.to_pylist(), strict=True)
            return [Rounded(cell) if is_rounded else cell for cell, is_rounded in pairs]
    return cells


def _is_unicode(cell: str) -> bool:
    return cell.encode(errors="ignore").decode() == cell
