"""`localevents sql`: a read-only query."""

import sys
from itertools import chain
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import typer

from localevents.cli.filters import OutputOption, choose_format
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader

if TYPE_CHECKING:
    import pyarrow as pa

WIDEST_COLUMN = 48

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="In DuckDB's SQL; - reads it from standard input.")],
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Literal["table", "jsonl", "csv", "parquet"] | None, typer.Option("--format")] = None,
    output: OutputOption = None,
) -> None:
    """Run a read-only SQL query on the database.

    It works whether or not the daemon is running.

    \b
    Examples:
      localevents sql "SHOW TABLES"
      localevents sql "SELECT category, count(*) FROM events GROUP BY ALL" --db leeds.duckdb --format csv
    """
    from localevents.sinks.exports.destination import destination
    from localevents.sinks.exports.tabular import write_parquet
    from localevents.store.isolation import query_file
    from localevents.store.reader import FileReader
    from localevents.store.remote import DaemonReader

    writers = {"table": _write_table, "jsonl": _write_json_lines, "csv": _write_csv, "parquet": write_parquet}
    write = writers[choose_format(form, output, tuple(writers))]
    text = sys.stdin.read() if query == "-" else query
    reader = open_reader(db, url, config)
    if isinstance(reader, FileReader):
        result = query_file(reader.path, text)
    else:
        assert isinstance(reader, DaemonReader)
        result = reader.stream(text, own=False)
    with result as batches, destination(output) as file:
        write(batches, file)


def _write_json_lines(batches: "pa.RecordBatchReader", file: BinaryIO) -> None:
    from localevents.store.rows import json_lines

    file.writelines(map(json_lines, batches))


def _write_csv(batches: "pa.RecordBatchReader", file: BinaryIO) -> None:
    """Numbers stay numbers, so that the guard against formulas leaves their minus signs alone."""
    import pyarrow as pa

    from localevents.sinks.exports.tabular import write_csv
    from localevents.store.rows import text_columns

    plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_string)
    others = [index for index, field in enumerate(batches.schema) if not any(test(field.type) for test in plain)]

    def flattened(batch: pa.RecordBatch) -> pa.RecordBatch:
        for index, texts in zip(others, text_columns(batch.select(others)), strict=True):
            batch = batch.set_column(index, batch.schema.names[index], pa.array(texts, pa.string()))
        return batch

    fields = [field.with_type(pa.string()) if index in others else field for index, field in enumerate(batches.schema)]
    write_csv(pa.RecordBatchReader.from_batches(pa.schema(fields), map(flattened, batches)), file)


def _write_table(batches: "pa.RecordBatchReader", file: BinaryIO) -> None:
    """The first batch sets the columns' widths."""
    from rich.cells import cell_len

    from localevents.sinks.exports.table import write_table
    from localevents.store.rows import text_columns, unique_names

    *names, last = unique_names(batches.schema)
    columns = ([[text or "" for text in column] for column in text_columns(batch)] for batch in batches)
    first: list[list[str]] = next(columns, [[] for _ in batches.schema])
    widths = {
        name: min(WIDEST_COLUMN, max(map(cell_len, [name, *texts]))) for name, texts in zip(names, first, strict=False)
    }
    write_table(widths, last, (row for batch in chain([first], columns) for row in zip(*batch, strict=True)), file)
