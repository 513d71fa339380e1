"""The process that `isolation` starts: a job on standard input, its result on standard output.

DuckDB lets no second process open a file that is being written. So a daemon's tables are views here, which read
the columns that the query names from the daemon, as the query goes.
"""

import os
import shutil
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.database import OFFLINE, Connection, confine, open_for_reading
from localevents.store.isolation import MOST_BYTES, REFUSED, Job
from localevents.store.remote import DaemonReader
from localevents.store.results import write_result
from localevents.store.sandbox import FEW_ROWS, Node, select, syntax

MOST_THREADS = 4  # each takes memory


class DaemonTable:
    """Can be read any number of times, as a join of a table with itself needs."""

    def __init__(self, daemon: DaemonReader, sql: str) -> None:
        self._daemon, self._sql = daemon, sql
        self._schema = daemon.query(f"{sql} LIMIT 0").schema

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with self._daemon.stream(self._sql) as batches:
            yield from batches


def _mirror(connection: Connection, daemon: DaemonReader, nodes: list[Node]) -> None:
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    described = "SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY ordinal_position"
    for table, column, kind in zip(*daemon.query(described).to_pydict().values(), strict=True):
        tables[table][column] = kind
    read, named = {node["table_name"].lower() for node in nodes if "table_name" in node}, _named_columns(nodes)
    for table, columns in tables.items():
        fields = {_quoted(name): kind for name, kind in columns.items()}
        if table.lower() not in read:
            connection.execute(f"CREATE TABLE {_quoted(table)} ({', '.join(map(' '.join, fields.items()))})")
            continue
        sent = [_quoted(name) for name in columns if named is None or name.lower() in named]
        rows = DaemonTable(daemon, f"SELECT {', '.join(sent) or 'true'} FROM {_quoted(table)}")
        view = (f"{name if name in sent else 'NULL'}::{kind} AS {name}" for name, kind in fields.items())
        connection.from_arrow(rows).project(", ".join(view)).create_view(table)


def _named_columns(nodes: list[Node]) -> set[str] | None:
    """None if the query may use columns that it does not name."""
    tables = [node for node in nodes if node.get("type") == "BASE_TABLE"]
    rows = {node.get(field, "").lower() for node in tables for field in ("table_name", "alias")}
    names = set()
    for node in nodes:
        if (
            node.get("type") in ("STAR", "POSITIONAL_REFERENCE", "PIVOT")
            or node.get("ref_type") == "NATURAL"
            or node.get("column_name_alias")
            or (node.get("column_names") and node["column_names"][-1].lower() in rows)
        ):
            return None
        names |= {name.lower() for field in ("column_names", "using_columns") for name in node.get(field, ())}
    return names


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def _open(job: Job) -> Connection:
    settings: dict[str, Any] = {
        "threads": min(MOST_THREADS, os.cpu_count() or 1),
        "temp_directory": job.spill,
        "max_temp_directory_size": f"{job.spill_bytes}B",
    }
    if isinstance(job.source, str):
        return open_for_reading(Path(job.source), **settings)
    connection = confine(duckdb.connect(config=OFFLINE | settings))
    _mirror(connection, DaemonReader(job.source), syntax(connection, job.sql))
    return connection


def _limit_this_process() -> None:
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        if most == resource.RLIM_INFINITY or most > MOST_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold posts
        os.nice(3)


def _end_with_parent(job: Job) -> None:
    os.read(0, 1)
    shutil.rmtree(job.spill, ignore_errors=True)
    os._exit(1)


def main() -> int:
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(8))), type=Job)
    threading.Thread(target=_end_with_parent, args=[job], daemon=True).start()
    _limit_this_process()
    try:
        connection = _open(job)
        for chunk in write_result(select(connection, job.sql, job.params, FEW_ROWS), job.as_arrow):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    except UserError as error:
        os.write(2, str(error).encode(errors="replace"))
        return REFUSED
    return 0


if __name__ == "__main__":
    os._exit(main())  # without waiting for scans that a LIMIT has left unfinished
