"""The outbox, as sinks see it."""

import asyncio
from collections.abc import Mapping, Sequence

import msgspec
import pyarrow as pa

from localevents.daemon.intake import Intake, committed
from localevents.records import Event
from localevents.sinks.notices import Decision
from localevents.sinks.sink import Row
from localevents.sources.live.source import SourceState
from localevents.store.batch import read_cursor, save_cursor
from localevents.store.database import Connection
from localevents.store.queries import Filter, events

ROWS_AT_ONCE = 100

_PENDING = f"""
    SELECT number, CASE WHEN event_id IS NOT NULL THEN 'event' WHEN seq IS NULL THEN 'digest' ELSE 'post' END, payload,
        coalesce(epoch(now()) - epoch(queued_at), 0)
    FROM outbox WHERE sink = $sink AND refused IS NULL AND ($posts OR seq IS NULL)
    ORDER BY seq IS NOT NULL, number LIMIT {ROWS_AT_ONCE}"""


class Outbox:
    def __init__(self, intake: Intake, sources: Mapping[str, SourceState]) -> None:
        self._intake, self._sources = intake, sources
        self._writer, self._reader = intake.pipeline.writer, intake.pipeline.reader()

    async def pending(self, sink: str, *, wait: bool, posts: bool = True) -> Sequence[Row]:
        while True:
            revised = self._intake.revised
            rows = await asyncio.to_thread(self._reader.query, _PENDING, {"sink": sink, "posts": posts})
            if rows or not wait:
                return list(map(Row._make, _tuples(rows)))
            await revised.wait()

    async def add(self, messages: Sequence[tuple[str, bytes]], memories: Mapping[str, str]) -> None:
        """Queues messages that are of no one event or post, each a sink and a payload."""

        def write(connection: Connection) -> None:
            self._intake.pipeline.enqueue(connection, messages)
            _remember(connection, memories)

        await committed(self._writer.submit(write))
        self._intake.announce()

    async def done(self, rows: Sequence[int], memories: Mapping[str, str]) -> None:
        def write(connection: Connection) -> None:
            connection.execute("DELETE FROM outbox WHERE number IN ?", [list(rows)])
            _remember(connection, memories)

        if rows or memories:
            await committed(self._writer.submit(write))

    async def keep(
        self, rows: Sequence[int], memories: Mapping[str, str], reason: str, decision: Decision | None
    ) -> None:
        def write(connection: Connection) -> None:
            connection.execute("UPDATE outbox SET refused = ? WHERE number IN ?", [reason, list(rows)])
            if decision:  # the payload is read again here, since an erasure may have edited it
                found = connection.execute("SELECT number, payload FROM outbox WHERE number IN ?", [list(rows)])
                for number, payload in found.fetchall():
                    payload = msgspec.json.encode(msgspec.json.decode(payload) | {"refused_as": decision})
                    connection.execute("UPDATE outbox SET payload = ? WHERE number = ?", [payload, number])
            _remember(connection, memories)

        await committed(self._writer.submit(write))

    async def resend(self, sink: str | None, *, discard: bool = False) -> int:
        rows, params = "refused IS NOT NULL AND sink = coalesce(?, sink)", [sink]
        if not await asyncio.to_thread(self._reader.query, f"SELECT 1 FROM outbox WHERE {rows} LIMIT 1", params):
            return 0
        change = f"{'DELETE FROM outbox' if discard else 'UPDATE outbox SET refused = NULL'} WHERE {rows}"
        [(count,)] = await committed(self._writer.submit(lambda db: db.execute(change, params).fetchall()))
        self._intake.announce()
        return count

    async def memory(self, name: str) -> str | None:
        def read() -> str | None:
            with self._writer.cursor() as connection:
                return read_cursor(connection, _cursor_name(name))

        return await asyncio.to_thread(read)

    async def active_events(self) -> Sequence[Event]:
        return await asyncio.to_thread(events, self._reader, Filter(statuses=("active",)))

    def sources(self) -> Sequence[SourceState]:
        http, blocked = self._sources["http"], self._intake.blocked  # the one source with no reader to say so
        http.state, http.detail = "blocked" if blocked else "live", blocked
        return list(self._sources.values())

    async def backlog(self) -> dict[str, int]:
        """How many rows wait for each sink that has any. Those that it refused are not waiting."""
        sql = "SELECT sink, count(*) FROM outbox WHERE refused IS NULL GROUP BY 1"
        return dict(_tuples(await asyncio.to_thread(self._reader.query, sql)))


def _remember(connection: Connection, memories: Mapping[str, str]) -> None:
    for name, memory in memories.items():
        save_cursor(connection, _cursor_name(name), memory)


def _cursor_name(name: str) -> str:
    return f"sink:{name}"


def _tuples(rows: pa.Table) -> list:
    return list(zip(*(column.to_pylist() for column in rows.columns), strict=True))
