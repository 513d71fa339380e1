"""Runs a user's query in a process of its own, so that whatever it does, it ends only itself."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.database import open_for_reading
from localevents.store.remote import DaemonAddress
from localevents.store.results import read_result
from localevents.store.sandbox import select
from localevents.store.screening import is_harmless

MOST_BYTES = 1200 << 20  # of memory, for the interpreter, DuckDB's own limit and the values that it builds
REFUSED = 3  # the exit code when the process has said why
TOO_MUCH = "The query failed: it needed too much memory, or crashed the database engine. Nothing else was harmed."


class Job(msgspec.Struct, frozen=True):
    source: str | DaemonAddress  # a file, or the daemon that holds one
    sql: str
    params: list[Any] | dict[str, Any] = []
    as_arrow: bool = True
    spill: str = ""  # a folder for large sorts and joins
    spill_bytes: int = 0


class QueryProcess:
    def __init__(self, process: "subprocess.Popen[bytes]", errors: IO[bytes]) -> None:
        assert process.stdout
        self.output, self.kill = process.stdout, process.kill
        self._process, self._errors = process, errors

    def check(self) -> None:
        """Once the output has ended, raises UserError if that was a failure."""
        if code := self._process.wait():
            self._errors.seek(0)
            raise UserError(self._errors.read().decode(errors="replace") if code == REFUSED else TOO_MUCH)


@contextmanager
def query_process(job: Job, spill_in: Path | None = None) -> Iterator[QueryProcess]:
    """The process ends with the context, and also if this one is killed."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        # These would reserve memory that counts against the limit.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "OPENBLAS_NUM_THREADS": "1",
        "MALLOC_ARENA_MAX": "2",
    }
    command = [sys.executable, "-P", "-m", "localevents.store.query_process"]
    with (
        TemporaryDirectory(prefix="query-", dir=spill_in) as spill,
        TemporaryFile(dir=spill) as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, env=environment
        ) as process,
    ):
        try:
            assert process.stdin
            job = msgspec.structs.replace(job, spill=spill, spill_bytes=shutil.disk_usage(spill).free // 4)
            request = msgspec.msgpack.encode(job)
            with suppress(BrokenPipeError):
                process.stdin.write(len(request).to_bytes(8) + request)
                process.stdin.flush()
            yield QueryProcess(process, errors)
        finally:
            process.kill()


@contextmanager
def query_file(path: Path, sql: str) -> Iterator[pa.RecordBatchReader]:
    with open_for_reading(path) as connection:
        if is_harmless(connection, sql, own=False):
            yield select(connection, sql, ())
            return
    with query_process(Job(str(path), sql)) as process:

        @contextmanager
        def reading() -> Iterator[None]:
            try:
                yield
            except (OSError, StopIteration, pa.ArrowException):
                process.check()
                raise UserError(TOO_MUCH) from None

        yield read_result(process.output, reading)
