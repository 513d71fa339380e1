"""Puts any number of posts in order, by time and then id (shorter first, then bytes), in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import POST_SCHEMA

MEMORY_BYTES = 256 << 20
RUN_ROWS = 1 << 15
RUN_BYTES = 32 << 20  # sorting a run copies it
SPILLED_ROWS = 1 << 13
SPILLED_BYTES = 2 << 20  # a merge holds this much of each file
BATCH_BYTES = 32 << 20  # of text


class Sorter(ExitStack):
    """Keeps runs that are each in time order, and merges them. Past `memory_bytes`, they move to nameless files
    in `folder`, which go when the process does. Ties are left until posts are handed out."""

    def __init__(self, folder: Path | None = None, memory_bytes: int = MEMORY_BYTES) -> None:
        super().__init__()
        self.count = 0
        self._folder = folder
        self._memory_bytes = memory_bytes
        self._small: list[pa.Table] = []
        self._small_rows = self._small_bytes = 0
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._spilled: list[Iterator[pa.Table]] = []

    def add(self, posts: pa.Table) -> None:
        if len(posts):
            self.count += len(posts)
            self._small.append(posts)
            self._small_rows += len(posts)
            self._small_bytes += posts.nbytes
            self._held_bytes += posts.nbytes
        if self._held_bytes > self._memory_bytes:
            self._spill()
        elif self._small_rows >= RUN_ROWS or self._small_bytes >= RUN_BYTES:
            self._close_run()

    def in_order(self) -> Iterator[pa.Table]:
        """Everything added, in tables of no set size. Posts of one moment are never split between two."""
        return map(sort_posts, _merged([*self._spilled, *self._take_held()]))

    def _close_run(self) -> None:
        if self._small:
            self._held.append(_by_time(pa.concat_tables(self._small)))
            self._small, self._small_rows, self._small_bytes = [], 0, 0

    def _take_held(self) -> list[Iterator[pa.Table]]:
        self._close_run()
        held, self._held, self._held_bytes = self._held, [], 0
        return [_slices(run, RUN_ROWS // 2, 2 * SPILLED_BYTES) for run in held]

    def _spill(self) -> None:
        file = self.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
        with pa.ipc.new_stream(file, POST_SCHEMA, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for posts in _merged(self._take_held()):
                for part in _slices(_by_time(posts), SPILLED_ROWS, SPILLED_BYTES):
                    writer.write_table(part)
        file.seek(0)
        self._spilled.append(map(pa.table, pa.ipc.open_stream(file)))


def in_batches(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """The same rows, `size` at a time, or fewer where they are long."""
    held: list[pa.Table] = []
    rows = weight = 0
    for table in tables:
        held.append(table)
        rows, weight = rows + len(table), weight + table["text"].nbytes
        if rows >= size or weight > BATCH_BYTES:
            batches = _slices(pa.concat_tables(held), size, BATCH_BYTES)
            last = next(batches)
            for batch in batches:
                yield last.combine_chunks()
                last = batch
            held, rows, weight = [last], len(last), last["text"].nbytes
    if rows:
        yield pa.concat_tables(held).combine_chunks()


def _slices(table: pa.Table, most_rows: int, most_bytes: int) -> Iterator[pa.Table]:
    ends, start = np.append(0, np.cumsum(pc.binary_length(table["text"]).to_numpy(), dtype=np.int64)), 0
    while start < len(table):
        fitting = int(ends.searchsorted(ends[start] + most_bytes, "right")) - 1 - start
        yield table.slice(start, count := max(1, min(most_rows, fitting)))
        start += count


def _micros(posts: pa.Table) -> np.ndarray:
    return posts["time"].to_numpy().view(np.int64)


def _by_time(posts: pa.Table) -> pa.Table:
    micros = _micros(posts)
    return posts if (micros[1:] >= micros[:-1]).all() else posts.take(np.argsort(micros, kind="stable"))


def sort_posts(posts: pa.Table) -> pa.Table:
    micros = _micros(posts)
    if (micros[1:] > micros[:-1]).all():
        return posts
    ids = posts["id"].combine_chunks()
    keys = pa.record_batch({"time": micros, "length": pc.binary_length(ids), "id": ids})
    return posts.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))


class _Run:
    """The front of a run in time order."""

    def __init__(self, tables: Iterator[pa.Table]) -> None:
        self._tables = tables
        self.front = POST_SCHEMA.empty_table()
        self.micros = np.zeros(0, np.int64)
        self.known_until: float = 0
        self.extend()

    def extend(self) -> None:
        """After this, `front` holds all of the run that is earlier than `known_until`."""
        if (more := next(self._tables, None)) is None:
            self.known_until = np.inf
        else:
            self.front = pa.concat_tables([self.front, more])
            self.micros = np.append(self.micros, _micros(more))
            self.known_until = int(self.micros[-1])

    def take_before(self, limit: float) -> pa.Table:
        count = len(self.micros) if limit == np.inf else int(np.searchsorted(self.micros, limit))
        taken, self.front, self.micros = self.front.slice(0, count), self.front.slice(count), self.micros[count:]
        return taken


def _merged(sources: list[Iterator[pa.Table]]) -> Iterator[pa.Table]:
    """Tables that follow one another in time, though not each in order within itself."""
    runs = [_Run(source) for source in sources]
    del sources  # so that a finished run's memory is freed
    while runs:
        limit = min(run.known_until for run in runs)
        if parts := [run.take_before(limit) for run in runs if len(run.micros) and int(run.micros[0]) < limit]:
            yield pa.concat_tables(parts)
        for run in runs:
            if run.known_until == limit:
                run.extend()
        runs = [run for run in runs if len(run.micros)]
