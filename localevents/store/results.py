"""A query's result as it passes between processes. A failure part of the way through is told at its end."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import IO

import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.rows import json_lines


def write_result(batches: pa.RecordBatchReader, as_arrow: bool) -> Iterator[bytes]:
    return _as_arrow(batches) if as_arrow else _as_json_lines(batches)


def _as_arrow(batches: pa.RecordBatchReader) -> Iterator[bytes]:
    """It ends with an empty batch that holds the error, if any."""
    buffer, error = io.BytesIO(), ""
    with pa.ipc.new_stream(buffer, batches.schema) as stream:
        try:
            for batch in batches:
                stream.write_batch(batch)
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
        except UserError as failure:
            error = str(failure)
        empty = pa.record_batch([pa.nulls(0, field.type) for field in batches.schema], batches.schema)
        stream.write_batch(empty, custom_metadata={"error": error})
    yield buffer.getvalue()


def _as_json_lines(batches: pa.RecordBatchReader) -> Iterator[bytes]:
    begun = False
    try:
        for batch in batches:
            yield json_lines(batch)
            begun = True
    except UserError as failure:
        if not begun:
            raise
        yield error_line(failure)


def error_line(failure: UserError) -> bytes:
    return msgspec.json.encode({"error": str(failure)}) + b"\n"


def read_result(file: IO[bytes], reading: Callable[[], AbstractContextManager[None]]) -> pa.RecordBatchReader:
    """Reads the Arrow form. Each read is made within `reading`, which explains a stream that breaks off."""
    with reading():
        result = pa.ipc.open_stream(file)

    def batches() -> Iterator[pa.RecordBatch]:
        while True:
            with reading():
                batch, outcome = result.read_next_batch_with_custom_metadata()
            if outcome and outcome[b"error"]:
                raise UserError(outcome[b"error"].decode())
            if outcome:
                return
            yield batch

    return pa.RecordBatchReader.from_batches(result.schema, batches())
