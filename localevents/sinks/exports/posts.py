"""Stored posts in each format. DuckDB and Arrow render them in batches, so that Python touches no row but a table's."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
from pyarrow import compute

from localevents.sinks.exports.table import write_table
from localevents.sinks.exports.tabular import write_csv, write_parquet
from localevents.store import queries
from localevents.store.queries import POST_COLUMNS, Filter
from localevents.store.reader import Reader

# Times as events have them, and scores without the noise that widening a float adds.
_AS_TEXT = f"""{POST_COLUMNS} REPLACE (
    replace(strftime(make_timestamp(epoch_us(time)), '%Y-%m-%dT%H:%M:%S.%fZ'), '.000000Z', 'Z') AS time,
    round(sentiment::DOUBLE, 4) AS sentiment, round(happening::DOUBLE, 4) AS happening,
    round(position_precision_m::DOUBLE, 1) AS position_precision_m)"""
_OBJECT = f"to_json(struct_pack(*COLUMNS({_AS_TEXT})))::VARCHAR"
_POINT = """coalesce('{"type":"Point","coordinates":[' || longitude || ',' || latitude || ']}', 'null')"""


def jsonl(reader: Reader, where: Filter, output: BinaryIO) -> None:
    with queries.posts(reader, where, _OBJECT) as batches:
        for lines in _rendered(batches, "", "\n"):
            output.write(lines)


def geojson(reader: Reader, where: Filter, output: BinaryIO) -> None:
    with queries.posts(reader, where, f"{_POINT}, {_OBJECT}") as batches:
        output.write(b'{"type":"FeatureCollection","features":[')
        rendered = _rendered(batches, ',\n{"type":"Feature","geometry":', ',"properties":', "}")
        for number, features in enumerate(rendered):
            output.write(features if number else features[1:])
        output.write(b"\n]}\n")


def csv(reader: Reader, where: Filter, output: BinaryIO) -> None:
    with queries.posts(reader, where, _AS_TEXT) as batches:
        write_csv(batches, output)


def parquet(reader: Reader, where: Filter, output: BinaryIO) -> None:
    with queries.posts(reader, where) as batches:
        write_parquet(batches, output)


def table(reader: Reader, where: Filter, output: BinaryIO) -> None:
    columns = """strftime(time, '%Y-%m-%d %H:%M:%S'), coalesce(author, ''),
        coalesce(printf('%.3f, %.3f', latitude, longitude), ''), text"""
    with queries.posts(reader, where, columns) as batches:
        rows = (row for batch in batches for row in zip(*(part.to_pylist() for part in batch.columns), strict=True))
        write_table({"Time (UTC)": 19, "Author": 12, "Position": 17}, "Text", rows, output)


WRITERS = {writer.__name__: writer for writer in (table, jsonl, csv, geojson, parquet)}


def _rendered(batches: pa.RecordBatchReader, *around: str) -> Iterator[pa.Buffer]:
    """Each batch's rows end to end, with the given text before, between and after their columns."""
    for batch in filter(len, batches):
        parts = [part for pair in zip(around, batch.columns, strict=False) for part in pair]
        rows = compute.binary_join_element_wise(*parts, around[-1], "")
        yield rows.buffers()[2][: compute.sum(compute.binary_length(rows)).as_py()]
