"""The open database: one thread writes to it, and any number read."""

import math
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import duckdb

from localevents.records import UserError
from localevents.store.database import Connection, Unavailable, explain, open_for_writing, transaction

RESERVE_BYTES = 64 << 20  # or a tenth of a small disk: room to checkpoint and to record what sinks have sent
REOPENING_S = 10
GRACE_S = 2
MOST_HELD_BYTES = 256 << 20  # half of DuckDB's limit
_NO_MEMORY = re.compile("Out of Memory|failed to (pin|allocate)")

T = TypeVar("T")


class WriteFailure(Unavailable):
    """Nothing more can be stored for now. What was committed before is safe."""


class Writer:
    """After one write fails, so do all that follow until it is reopened: the log must have no hole."""

    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, path.resolve().parent
        self.failure: WriteFailure | None = None
        self._connection: Connection | None = None
        self._thread = ThreadPoolExecutor(1, "writer")
        self._cursors: set[Connection] = set()
        self._changed = threading.Condition()
        self.open()

    def open(self) -> None:
        connection = open_for_writing(self.path)
        with self._changed:
            self._connection, self._writing, self._own = connection, connection.cursor(), connection.cursor()
            self.failure = None
            self._changed.notify_all()

    def close(self) -> None:
        """Finishes the queued writes, and gives running queries a moment to end."""
        self._thread.submit(self._close).result()

    def _close(self) -> None:
        with self._changed:
            connection, self._connection = self._connection, None
            self.failure = self.failure or WriteFailure(f"{self.path} is closed for the moment.")
            self._stop_queries(GRACE_S)
        if connection:
            connection.close()

    def _stop_queries(self, grace_s: float, most_s: float = math.inf) -> None:
        deadline = time.monotonic() + most_s
        while not self._changed.wait_for(lambda: not self._cursors, grace_s) and time.monotonic() < deadline:
            for cursor in self._cursors:
                cursor.interrupt()

    def submit(self, write: Callable[[Connection], T]) -> Future[T]:
        """Runs `write` in a transaction, after those submitted before it. A UserError fails only that write."""
        return self._thread.submit(self._commit, write)

    def _commit(self, write: Callable[[Connection], T]) -> T:
        self.check()
        try:
            try:
                with transaction(self._writing):
                    return write(self._writing)
            except (duckdb.OutOfMemoryException, duckdb.TransactionException) as error:
                if not _NO_MEMORY.search(str(error)):
                    raise
                with self._changed:  # it shares its memory with the queries, and they must give way
                    self._stop_queries(0.05, most_s=GRACE_S)
                    with transaction(self._writing):
                        return write(self._writing)
        except UserError:
            raise
        except Exception as error:
            raise self.fail(error) from error

    def fail(self, error: BaseException) -> WriteFailure:
        full = "No space left" in str(error)
        self.failure = self.failure or (self._disk_full() if full else WriteFailure(explain(self.path, error)))
        return self.failure

    def check(self) -> None:
        if self.failure:
            raise WriteFailure(*self.failure.args)

    def check_room(self, needed: int = 0) -> None:
        disk = shutil.disk_usage(self._folder)
        if disk.free < needed + min(RESERVE_BYTES, disk.total // 10):
            raise self._disk_full()

    def _disk_full(self) -> WriteFailure:
        return WriteFailure(
            f"The disk that holds {self.path} is full, so no more posts are taken. "
            "What was accepted before is safe. Free some space to go on."
        )

    def settled(self) -> Connection:
        """Waits for the queued writes. The connection is for the one thread that appends."""
        self.wait()
        self.check()
        return self._own

    def wait(self) -> None:
        self._thread.submit(lambda: None).result()

    def is_short_of_memory(self) -> bool:
        """Whether queries hold so much that cannot be spilled to disk that a write may soon find none."""
        with self.cursor() as cursor:
            held = "SELECT memory_usage_bytes FROM duckdb_memory() WHERE tag = 'ALLOCATOR'"
            return cursor.execute(held).fetchall()[0][0] > MOST_HELD_BYTES

    @contextmanager
    def cursor(self) -> Iterator[Connection]:
        """A connection of its own, for any thread."""
        with self._changed:
            connection = self._changed.wait_for(lambda: self._connection, REOPENING_S)
            if not connection:
                raise Unavailable(str(self.failure))
            cursor = connection.cursor()
            self._cursors.add(cursor)
        try:
            yield cursor
        finally:
            with self._changed:
                cursor.close()
                self._cursors.remove(cursor)
                self._changed.notify_all()
