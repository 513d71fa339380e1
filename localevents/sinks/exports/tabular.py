"""Arrow batches as CSV and Parquet, a batch at a time."""

import codecs
from typing import BinaryIO

import pyarrow as pa

from localevents.records import UserError

# What a spreadsheet would run as a formula; and the apostrophe itself, so that the guard can be undone.
_NEEDS_GUARD = r"^([\s\pZ]*[=+\-@＝＋－＠]|['\t\r\n])"


def write_csv(batches: pa.RecordBatchReader, output: BinaryIO) -> None:
    """Times are to come as text, already in the form that the other formats give them."""
    from pyarrow import csv

    if output.seekable() and output.tell() == 0:
        output.write(codecs.BOM_UTF8)  # Excel reads a file as UTF-8 only with this; a pipe's reader would trip on it
    output.write(",".join(batches.schema.names).encode() + b"\n")
    for batch in batches:
        rows = pa.BufferOutputStream()
        guarded = pa.record_batch(list(map(_guard, batch.columns)), names=batch.schema.names)
        csv.write_csv(guarded, rows, csv.WriteOptions(include_header=False))
        output.write(rows.getvalue())


def write_parquet(batches: pa.RecordBatchReader, output: BinaryIO) -> None:
    from pyarrow import parquet

    if output.isatty():
        raise UserError("Parquet is not text. Name a file with --output.")
    with parquet.ParquetWriter(output, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _guard(column: pa.Array) -> pa.Array:
    from pyarrow import compute

    if not pa.types.is_string(column.type):
        return column
    risky = compute.match_substring_regex(column, _NEEDS_GUARD)
    return compute.if_else(risky, compute.binary_join_element_wise("'", column, ""), column)
