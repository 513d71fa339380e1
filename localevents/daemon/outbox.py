"""The outbox, as sinks see it."""

import asyncio
from collections.abc import Mapping, Sequence

import pyarrow as pa

from localevents.daemon.intake import Intake, committed
from localevents.records import Event
from localevents.sources.live.source import SourceState
from localevents.store.batch import read_cursor, save_cursor
from localevents.store.database import Connection
from localevents.store.queries import Filter, events

ROWS_AT_ONCE = 100


class Outbox:
    def __init__(self, intake: Intake, sources: Mapping[str, SourceState]) -> None:
        self._intake, self._sources = intake, sources
        self._writer, self._reader = intake.pipeline.writer, intake.pipeline.reader()

    async def pending(self, sink: str, *, wait: bool) -> Sequence[tuple[int, bytes]]:
        while True:
            revised = self._intake.revised
            rows = await asyncio.to_thread(
                self._reader.query,
                f"SELECT number, payload FROM outbox WHERE sink = ? ORDER BY number LIMIT {ROWS_AT_ONCE}",
                [sink],
            )
            if rows or not wait:
                return _pairs(rows)
            await revised.wait()

    async def done(self, sink: str, row: int, memory: str | None) -> None:
        def remove(connection: Connection) -> None:
            connection.execute("DELETE FROM outbox WHERE sink = ? AND number <= ?", [sink, row])
            if memory is not None:
                save_cursor(connection, f"sink:{sink}", memory)

        await committed(self._writer.submit(remove))

    async def memory(self, sink: str) -> str | None:
        def read() -> str | None:
            with self._writer.cursor() as connection:
                return read_cursor(connection, f"sink:{sink}")

        return await asyncio.to_thread(read)

    async def active_events(self) -> Sequence[Event]:
        return await asyncio.to_thread(events, self._reader, Filter(statuses=("active",)))

    def sources(self) -> Sequence[SourceState]:
        return list(self._sources.values())

    async def backlog(self) -> dict[str, int]:
        """How many rows wait for each sink that has any."""
        return dict(_pairs(await asyncio.to_thread(self._reader.query, "SELECT sink, count(*) FROM outbox GROUP BY 1")))


def _pairs(rows: pa.Table) -> list:
    return list(zip(*(column.to_pylist() for column in rows.columns), strict=True))
