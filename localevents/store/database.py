"""Opening the DuckDB file: offline, in UTC, unable to reach other files, and only if it is ours."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from localevents.records import UserError
from localevents.store.schema import migrate, pending_migrations

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "512MB"  # larger sorts and joins spill to a folder beside the file


class Unavailable(UserError):
    """The database cannot be reached now, but may be later: it is in use, or its daemon has gone."""


class InUse(Unavailable):
    """Another process holds the file."""


def beside(path: Path, suffix: str) -> Path:
    """A file that belongs to the database, whatever link the database was named by."""
    return Path(f"{path.resolve()}.{suffix}")


def exists(path: Path) -> bool:
    """An empty file, as `mktemp` leaves, is no database yet."""
    return path.exists() and path.stat().st_size > 0


def open_for_reading(path: Path) -> Connection:
    if not exists(path):
        raise UserError(
            f"There is no database at {path}. Make one with `localevents replay FILE` or `localevents run`, "
            "or name another with --db."
        )
    connection = connect(path, read_only=True)
    with _closed_on_failure(connection):
        if not pending_migrations(connection, path):
            return _confine(connection)
    connection.close()
    return open_for_writing(path)


def open_for_writing(path: Path, *, wait_s: float = 5) -> Connection:
    """Creates or migrates the database. Waits a little for a query in another process to let go of the file."""
    deadline = time.monotonic() + wait_s
    while True:
        try:
            return _open_for_writing(path)
        except InUse:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _open_for_writing(path: Path) -> Connection:
    if exists(path):
        with connect(path, read_only=True) as connection:  # opening it to write could change a file that we refuse
            pending_migrations(connection, path)
    else:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():
                path.resolve().unlink()
        except OSError as error:
            raise UserError(f"Cannot create {path}: {error.strerror}. Choose another path with --db.") from None
    connection = connect(path, read_only=False)
    with _closed_on_failure(connection):
        migrate(connection, path)
        return _confine(connection)


def connect(path: Path, *, read_only: bool) -> Connection:
    """A connection that is neither checked nor confined."""
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": MEMORY_LIMIT,
        "wal_autocheckpoint_entries": 3000,  # small commits are slow to read back after a crash
        "temp_directory": str(beside(path, "tmp")),
    }
    try:
        # Without the prefix, DuckDB would take a name ending in .csv or .json for a file to import.
        return duckdb.connect(f"duckdb:{path.resolve()}", read_only, settings)
    except duckdb.Error as error:
        if "Could not set lock" in str(error) or isinstance(error, duckdb.ConnectionException):
            raise InUse(
                f"{path} is in use by another process, such as a daemon, a replay or a notebook. "
                "Stop it or let it finish, or choose another database with --db."
            ) from None
        if "not a valid DuckDB database" in str(error):
            raise UserError(f"{path} is not a database, and was left as it is. Choose another with --db.") from None
        raise UserError(f"Cannot open {path}: {error}") from None


def _confine(connection: Connection) -> Connection:
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false")
    connection.execute("SET enable_progress_bar = false")
    return connection


def insert(connection: Connection, table: str, rows: pa.Table) -> None:
    """The columns are matched by position."""
    if len(rows):
        connection.from_arrow(rows).insert_into(table)


def query_with(connection: Connection, given: pa.Table, sql: str) -> pa.Table:
    """Runs a statement that can read `given` as a table of that name."""
    connection.register("given", given)
    result = connection.sql(sql)
    rows = pa.table({}) if result is None else result.to_arrow_table()
    connection.unregister("given")
    return rows


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
        connection.commit()
    except BaseException:
        with suppress(duckdb.Error):  # a failed commit has already rolled back
            connection.rollback()
        raise


def rewrite(path: Path) -> None:
    """Replaces a closed database by a copy, since DuckDB leaves the bytes of deleted rows in the file."""
    copy = beside(path, "copy")
    try:
        with connect(path, read_only=False) as connection:
            connection.execute("CHECKPOINT")
            copy.unlink(missing_ok=True)
            [(name,)] = connection.execute("SELECT current_database()").fetchall()
            source, target = name.replace('"', '""'), str(copy).replace("'", "''")
            connection.execute(f"""ATTACH '{target}' AS "{source} copy" (TYPE duckdb)""")
            connection.execute(f'''COPY FROM DATABASE "{source}" TO "{source} copy"; DETACH "{source} copy"''')
            shutil.copymode(path, copy)
            copy.replace(path.resolve())
    except (duckdb.Error, OSError) as error:
        for leftover in (copy, beside(copy, "wal")):
            leftover.unlink(missing_ok=True)
        raise UserError(
            f"The posts are erased, but {path} could not be rewritten to wipe their traces: {error}. "
            "It needs free space for a copy. Run this again when there is."
        ) from None


@contextmanager
def _closed_on_failure(connection: Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        connection.close()
        raise
