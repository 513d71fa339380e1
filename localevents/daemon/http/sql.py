"""POST /sql: one read-only query, streamed as Arrow or as JSON lines."""

import asyncio
import logging
import os
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Any

import duckdb
from aiohttp import web
from msgspec import Struct

from localevents.daemon.http.messages import Refusal, read_command, send
from localevents.records import UserError
from localevents.store.database import Unavailable, scratch_folder
from localevents.store.isolation import Job, query_process
from localevents.store.remote import ARROW, DaemonAddress
from localevents.store.results import error_line, write_result
from localevents.store.sandbox import FEW_ROWS, TOO_LONG, select
from localevents.store.screening import LONGEST, is_harmless
from localevents.store.writer import Writer

MAX_QUERIES = 16
MAX_PROCESSES = 2  # further queries that need one wait their turn
TIME_LIMIT_S = 60  # for each batch of rows
WATCH_S = 0.05  # how often the memory is checked while a query runs in the daemon's process
CHUNK_BYTES = 1 << 18

logger = logging.getLogger(__name__)


class Query(Struct, forbid_unknown_fields=True):
    sql: str
    params: list[Any] | dict[str, Any] = []
    own: bool = False  # one of those that the commands and the UI are made of


class Sql:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._running = {False: 0, True: 0}  # apart, since a query's process reads the tables by own queries
        self._processes = asyncio.Semaphore(MAX_PROCESSES)
        self._is_harmless = lru_cache(256)(self._screen)

    async def answer(self, request: web.Request) -> web.StreamResponse:
        query = await read_command(request, Query)
        if self._running[query.own] >= MAX_QUERIES:
            raise Refusal.busy(f"{MAX_QUERIES} queries are running already.")
        self._running[query.own] += 1
        try:
            if len(query.sql) <= LONGEST and await asyncio.to_thread(self._is_harmless, query.sql, query.own):
                return await _stream(request, _Result(self._writer, query, _wants_arrow(request), apart=False))
            async with self._processes:
                return await _stream(request, _Result(self._writer, query, _wants_arrow(request), apart=True))
        finally:
            self._running[query.own] -= 1

    def _screen(self, sql: str, own: bool) -> bool:
        with self._writer.cursor() as cursor:
            harmless = is_harmless(cursor, sql, own=own)
        if own and not harmless:
            logger.warning("A command's query runs slowly, in a process of its own: %r", sql[:200])
        return harmless


def _wants_arrow(request: web.Request) -> bool:
    return ARROW in request.headers.get("Accept", "")


async def _stream(request: web.Request, result: "_Result") -> web.StreamResponse:
    try:
        chunk = await result.next_chunk()
        kind = ARROW if _wants_arrow(request) else "application/x-ndjson"
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(request)
        while chunk is not None:
            await send(response, chunk)
            chunk = await result.next_chunk()
        return response
    finally:
        result.abandon()


class _Result:
    """A query read on a thread of its own, which stops when its client has gone."""

    def __init__(self, writer: Writer, query: Query, as_arrow: bool, *, apart: bool) -> None:
        self._writer, self._query, self._as_arrow = writer, query, as_arrow
        self._thread = ThreadPoolExecutor(1, "query")
        self._stop: Callable[[], None] | None = None
        self._apart, self._stopped = apart, False
        self._chunks = self._run_apart() if apart else self._run_here()

    async def next_chunk(self) -> bytes | None:
        loop = asyncio.get_running_loop()
        time_limit = loop.call_later(TIME_LIMIT_S, self._interrupt)
        chunk = loop.run_in_executor(self._thread, next, self._chunks, None)
        try:
            while not self._apart and not (await asyncio.wait([chunk], timeout=WATCH_S))[0]:
                if await asyncio.to_thread(self._writer.is_short_of_memory):
                    raise UserError("The query was stopped: it needed too much of the daemon's memory.")
            return await chunk
        finally:
            chunk.cancel()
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
        self._stopped = True
        if stop := self._stop:
            with suppress(duckdb.ConnectionException):
                stop()

    def _run_here(self) -> Generator[bytes]:
        with self._writer.cursor() as cursor:
            self._stop = cursor.interrupt
            yield from write_result(select(cursor, self._query.sql, self._query.params, FEW_ROWS), self._as_arrow)

    def _run_apart(self) -> Generator[bytes]:
        path, last = self._writer.path, b""
        if not (address := DaemonAddress.find(path)):
            raise Unavailable("The daemon is stopping, or its .daemon file was removed.")
        job = Job(address, self._query.sql, self._query.params, self._as_arrow)
        with query_process(job, scratch_folder(path)) as process:
            self._stop = process.kill
            while chunk := os.read(process.output.fileno(), CHUNK_BYTES):
                yield (last := chunk)
            try:
                process.check()
            except UserError as error:
                failure = UserError(TOO_LONG) if self._stopped else error
                if self._as_arrow or not last:
                    raise failure from None
                yield b"\n" * (not last.endswith(b"\n")) + error_line(failure)
