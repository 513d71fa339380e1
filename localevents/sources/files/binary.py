"""Parquet files and workbooks."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from localevents.sources.files.rows import HEADER_WITHIN_ROWS, find_header, parse_rows
from localevents.sources.formats.headers import holds_posts
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

BLOCK_ROWS = 1 << 15


def read_parquet(file: IO[bytes], table: Table) -> Iterator[Parsed]:
    """A rejection's line is its row. Raises ValueError if the file is damaged."""
    from pyarrow.parquet import ParquetFile

    try:
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        table.restart(parquet.schema_arrow.empty_table().flatten().column_names)
        if not holds_posts(table.matched):
            return
        first = 1
        for batch in parquet.iter_batches(BLOCK_ROWS, columns=list(table.matched.values())):
            batch.validate(full=True)
            yield table.parse_arrow(pa.table(batch).flatten(), first)
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this Parquet file is damaged ({error})") from None


def read_workbook(file: IO[bytes], table: Table) -> Iterator[Parsed]:
    """Every sheet that has a header for posts. A rejection's line is its row. Raises ValueError if it is damaged."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            found = find_header(rows[:HEADER_WITHIN_ROWS], table.chosen)
            if found is None:
                if not table.names:
                    table.learn(str(cell) for cell in max(rows[:10], key=_filled, default=[]) if cell)
                continue
            header = [str(cell) for cell in rows[found]]
            table.restart(header)
            for start in range(found + 1, len(rows), BLOCK_ROWS):
                block = rows[start : start + BLOCK_ROWS]
                yield parse_rows(header, block, range(start + 1, start + 1 + len(block)), table)
    except CalamineError as error:
        raise ValueError(f"this workbook cannot be read ({error})") from None


def _filled(row: list) -> int:
    return sum(map(bool, row))
