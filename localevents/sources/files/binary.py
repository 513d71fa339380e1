"""Parquet files and workbooks."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import pyarrow as pa

from localevents.sources.files.inputs import DAMAGE
from localevents.sources.files.rows import HEADER_WITHIN_ROWS, find_header, parse_rows, start_rows
from localevents.sources.formats.headers import holds_posts
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

BLOCK_ROWS = 1 << 15
BLOCK_BYTES = 32 << 20
MOST_EMPTY_CELLS = 2_000_000

_ROW = re.compile(rb'row [^<>]*?\br="(\d{1,9})"')
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')


def read_parquet(file: IO[bytes], table: Table) -> Iterator[Parsed]:
    """A rejection's line is its row. Raises ValueError if the file is damaged."""
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        table.restart(parquet.schema_arrow.empty_table().flatten().column_names)
        if not holds_posts(table.matched):
            return
        first = 1
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0) + 1
        for batch in parquet.iter_batches(
            min(BLOCK_ROWS, BLOCK_BYTES // row_bytes + 1), columns=list(table.matched.values())
        ):
            batch.validate(full=True)
            yield table.parse_arrow(pa.table(batch).flatten(), first)
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this Parquet file is damaged ({error})") from None


def read_workbook(file: IO[bytes], table: Table) -> Iterator[Parsed]:
    """Every sheet that has a header for posts. A rejection's line is its row. Raises ValueError if it is damaged."""
    from python_calamine import CalamineError

    try:
        for rows in _sheets(file):
            top = list(islice(rows, HEADER_WITHIN_ROWS))
            found = find_header(top, table.chosen)
            if found is None:
                if not table.names:
                    table.learn(str(cell) for cell in max(top[:10], key=_filled, default=[]) if cell)
                continue
            header = [str(cell) for cell in top[found]]
            start_rows(header, table)
            numbered = enumerate(chain(top[found + 1 :], rows), found + 2)
            filled = ((line, row[: len(header)] + [""] * (len(header) - len(row))) for line, row in numbered if row)
            while block := dict(islice(filled, BLOCK_ROWS)):
                yield parse_rows(header, list(block.values()), list(block), table)
    except (CalamineError, *DAMAGE, KeyError, SyntaxError) as error:
        raise ValueError(f"this workbook cannot be read ({error})") from None


def _sheets(file: IO[bytes]) -> Iterator[Iterator[list[Any]]]:
    """calamine is ten times as fast, but makes room for every cell as far as the furthest one."""
    is_sparse = is_zipfile(file) and _is_sparse(ZipFile(file))
    file.seek(0)
    if is_sparse:
        import openpyxl

        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()
            yield (["" if cell is None else cell for cell in row] for row in sheet.iter_rows(values_only=True))
    else:
        from python_calamine import CalamineWorkbook

        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            yield iter(workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))


def _is_sparse(workbook: ZipFile) -> bool:
    for part in workbook.infolist():
        height = width = 0
        with workbook.open(part) as sheet:
            while part.filename.startswith("xl/worksheets/") and (piece := sheet.read(1 << 22)):
                height = max([height, *map(int, _ROW.findall(piece))])
                for letters in set(_COLUMN.findall(piece)):
                    width = max(width, sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters))))
        if height * width > max(MOST_EMPTY_CELLS, part.file_size // 4):  # a filled cell takes some 30 bytes
            return True
    return False


def _filled(row: list) -> int:
    return sum(map(bool, row))
