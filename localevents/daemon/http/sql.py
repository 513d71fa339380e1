"""POST /sql: one read-only query, streamed as Arrow or as JSON lines."""

import asyncio
import io
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import duckdb
import pyarrow as pa
from aiohttp import web
from msgspec import Struct, json

from localevents.daemon.http.messages import Refusal, read_command, send
from localevents.records import UserError
from localevents.store.database import Connection
from localevents.store.remote import ARROW
from localevents.store.rows import json_lines
from localevents.store.sandbox import select
from localevents.store.writer import Writer

MAX_QUERIES = 16
TIME_LIMIT_S = 60  # for each batch of rows


class Query(Struct, forbid_unknown_fields=True):
    sql: str
    params: list[Any] | dict[str, Any] = []


class Sql:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._running = 0

    async def answer(self, request: web.Request) -> web.StreamResponse:
        query = await read_command(request, Query)
        if self._running >= MAX_QUERIES:
            raise Refusal.busy(f"{MAX_QUERIES} queries are running already.")
        as_arrow = ARROW in request.headers.get("Accept", "")
        result = _Result(self._writer, query, as_arrow)
        self._running += 1
        try:
            chunk = await result.next_chunk()
            response = web.StreamResponse(headers={"Content-Type": ARROW if as_arrow else "application/x-ndjson"})
            await response.prepare(request)
            while chunk is not None:
                await send(response, chunk)
                chunk = await result.next_chunk()
            return response
        finally:
            self._running -= 1
            result.abandon()


class _Result:
    """A query on a thread of its own, which stops when its client has gone."""

    def __init__(self, writer: Writer, query: Query, as_arrow: bool) -> None:
        self._thread = ThreadPoolExecutor(1, "query")
        self._cursor: Connection | None = None
        self._chunks = self._run(writer, query, as_arrow)

    async def next_chunk(self) -> bytes | None:
        loop = asyncio.get_running_loop()
        time_limit = loop.call_later(TIME_LIMIT_S, self._interrupt)
        try:
            return await loop.run_in_executor(self._thread, next, self._chunks, None)
        finally:
            time_limit.cancel()

    def abandon(self) -> None:
        closing = self._thread.submit(self._chunks.close)
        self._thread.shutdown(wait=False)

        def insist() -> None:  # an interrupt is lost on a query that has not quite begun
            if not closing.done():
                self._interrupt()
                asyncio.get_running_loop().call_later(0.2, insist)

        insist()

    def _interrupt(self) -> None:
        if cursor := self._cursor:
            with suppress(duckdb.ConnectionException):
                cursor.interrupt()

    def _run(self, writer: Writer, query: Query, as_arrow: bool) -> Generator[bytes]:
        with writer.cursor() as self._cursor:
            batches = select(self._cursor, query.sql, query.params)
            yield from _as_arrow(batches) if as_arrow else _as_json_lines(batches)


def _as_arrow(batches: pa.RecordBatchReader) -> Iterator[bytes]:
    """It ends with an empty batch that holds the error, if any, since the status has been sent by then."""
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
        yield json.encode({"error": str(failure)}) + b"\n"
