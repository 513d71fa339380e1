"""Opening the DuckDB file: offline, in UTC, unable to reach other files, and only if it is ours."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from localevents.records import UserError
from localevents.store.schema import migrate, pending_migrations

Connection = duckdb.DuckDBPyConnection

MEMORY_LIMIT = "512MB"  # larger sorts and joins spill to a folder beside the file
STORAGE_VERSION = "v1.0.0"  # so that a notebook's DuckDB 1.x can open the file
PRIVATE = 0o600
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": MEMORY_LIMIT,
}
FILE_FAULTS = (duckdb.OperationalError, duckdb.FatalException, duckdb.InternalError, OSError)
_DAMAGE = re.compile("corrupt|checksum|Could not read (all|enough) bytes|deserialize|replaying WAL", re.IGNORECASE)


class Unavailable(UserError):
    """The database cannot be reached now, but may be later: it is in use, or its daemon has gone."""


class InUse(Unavailable):
    """Another process holds the file."""


def beside(path: Path, suffix: str) -> Path:
    """A file that belongs to the database, whatever link the database was named by."""
    return Path(f"{path.resolve()}.{suffix}")


def scratch_folder(path: Path) -> Path:
    """A private folder on the database's disk, for what lasts only as long as one piece of work."""
    folder = beside(path, "scratch")
    folder.mkdir(0o700, exist_ok=True)
    return folder


def _remove_leftovers(path: Path) -> None:
    """Of a process that was killed. They hold posts, which erasure would miss."""
    for suffix in ("scratch", "tmp"):
        shutil.rmtree(beside(path, suffix), ignore_errors=True)
    for suffix in ("copy", "copy.wal", "snapshot.new"):
        beside(path, suffix).unlink(missing_ok=True)


def explain(path: Path, error: BaseException) -> str:
    """Why DuckDB or the system failed, and what the user can do."""
    reason = str(error).partition("\n")[0] or type(error).__name__
    if "No space left" in reason or "quota exceeded" in reason:
        return f"The disk that holds {path} is full. What was stored before is safe. Free some space to go on."
    if _DAMAGE.search(reason):
        return f"{path} is damaged. Restore it from a backup, or start a new one with --db. DuckDB says: {reason}"
    return f"Cannot use {path}: {reason}"


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FILE_FAULTS as error:
        raise UserError(explain(path, error)) from None


def exists(path: Path) -> bool:
    """An empty file, as `mktemp` leaves, is no database yet."""
    return path.exists() and path.stat().st_size > 0


def open_for_reading(path: Path, **settings: Any) -> Connection:
    if not exists(path):
        raise UserError(
            f"There is no database at {path}. Make one with `localevents replay FILE` or `localevents run`, "
            "or name another with --db."
        )
    connection = connect(path, read_only=True, **settings)
    with explained(path), _closed_on_failure(connection):
        if not pending_migrations(connection, path):
            return confine(connection)
    connection.close()
    return open_for_writing(path)


def open_for_writing(path: Path, *, wait_s: float = 5) -> Connection:
    """Creates or migrates the database. Waits a little for a query in another process to let go of the file."""
    deadline = time.monotonic() + wait_s
    while True:
        try:
            with explained(path):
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
        connect(path, read_only=False, storage_compatibility_version=STORAGE_VERSION).close()  # the file keeps it
    connection = connect(path, read_only=False)
    with _closed_on_failure(connection):
        _remove_leftovers(path)
        if pending_migrations(connection, path):  # only then, so that an owner who shares the file later can
            for file in (path, beside(path, "wal"), beside(path, "snapshot")):
                with suppress(FileNotFoundError, PermissionError):
                    file.chmod(PRIVATE)
            migrate(connection, path)
        return confine(connection)


def connect(path: Path, *, read_only: bool, **settings: Any) -> Connection:
    """A connection that is neither checked nor confined."""
    settings = {
        **OFFLINE,
        "wal_autocheckpoint_entries": 3000,  # small commits are slow to read back after a crash
        "temp_directory": str(beside(path, "tmp")),
        **settings,
    }
    try:
        # Without the prefix, DuckDB would take a name ending in .csv or .json for a file to import.
        return duckdb.connect(f"duckdb:{path.resolve()}", read_only, settings)
    except duckdb.Error as error:
        locked = "Could not set lock" in str(error) or "used by another process" in str(error)  # POSIX, Windows
        if locked or isinstance(error, duckdb.ConnectionException):
            raise InUse(
                f"{path} is in use by another process, such as a daemon, a replay or a notebook. "
                "Stop it or let it finish, or choose another database with --db."
            ) from None
        if "not a valid DuckDB database" in str(error):
            raise UserError(f"{path} is not a database, and was left as it is. Choose another with --db.") from None
        raise UserError(explain(path, error)) from None


def confine(connection: Connection) -> Connection:
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false")
    connection.execute("SET enable_progress_bar = false")
    return connection


def insert(connection: Connection, table: str, rows: pa.Table) -> None:
    """The columns are matched by position."""
    if len(rows):
        connection.from_arrow(rows.combine_chunks()).insert_into(table)  # it would write chunks twice, to join them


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
    try:
        with connect(path, read_only=False) as connection, TemporaryDirectory(dir=scratch_folder(path)) as folder:
            copy = Path(folder) / "copy"
            connection.execute("CHECKPOINT")
            [(name,)] = connection.execute("SELECT current_database()").fetchall()
            source, target = name.replace('"', '""'), str(copy).replace("'", "''")
            connection.execute(
                f"""ATTACH '{target}' AS "{source} copy" (TYPE duckdb, STORAGE_VERSION '{STORAGE_VERSION}')"""
            )
            connection.execute(f'''COPY FROM DATABASE "{source}" TO "{source} copy"''')
            connection.execute(f"""DELETE FROM "{source} copy".meta WHERE key = 'traces_since'""")
            connection.execute(f'''DETACH "{source} copy"''')
            shutil.copymode(path, copy)
            copy.replace(path.resolve())
    except (duckdb.Error, OSError) as error:
        raise UserError(
            f"The posts are erased, but their traces could not be wiped, which takes a copy of the database. "
            f"{explain(path, error)}"
        ) from None
    finally:
        with suppress(OSError):
            beside(path, "scratch").rmdir()


@contextmanager
def _closed_on_failure(connection: Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        connection.close()
        raise
