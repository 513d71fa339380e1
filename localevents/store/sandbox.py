"""Runs a query that anyone may have written: one SELECT, which changes nothing and reads no file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.database import Connection

Params = Sequence[Any] | Mapping[str, Any]

BATCH_ROWS = 16_384

# The others read files or, like checkpoint() and enable_logging(), change the process though called by a SELECT.
TABLE_FUNCTIONS = (
    "range", "generate_series", "unnest", "json_each", "json_tree",
    "duckdb_tables", "duckdb_views", "duckdb_columns", "pragma_table_info", "pragma_database_size",
)  # fmt: skip


def select(connection: Connection, sql: str, params: Params) -> pa.RecordBatchReader:
    """The result is read lazily. It and this function raise UserError for a query that fails."""
    with _as_user_error():
        _check(connection, sql)
        connection.execute("BEGIN TRANSACTION READ ONLY")
        result = connection.sql(sql, params=params or None).to_arrow_reader(BATCH_ROWS)

    def batches() -> Iterator[pa.RecordBatch]:
        with _as_user_error():
            yield from result

    return pa.RecordBatchReader.from_batches(result.schema, batches())


def _check(connection: Connection, sql: str) -> None:
    if [statement.type for statement in connection.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
        raise UserError("Queries are read-only: give exactly one SELECT, SHOW, DESCRIBE or SUMMARIZE statement.")
    [(text,)] = connection.execute("SELECT json_serialize_sql(?, skip_null := true)", [sql]).fetchall()
    tree = msgspec.json.decode(text)
    if tree["error"]:
        raise UserError(f"The query failed: {tree['error_message']}")
    nodes = [tree]
    while nodes:
        node = nodes.pop()
        if isinstance(node, dict):
            _check_table(node)
            nodes.extend(node.values())
        elif isinstance(node, list):
            nodes.extend(node)


def _check_table(node: dict[str, Any]) -> None:
    refusal = "A query reads only this database's tables, so it cannot use {!r}.".format
    if node.get("type") == "TABLE_FUNCTION":
        name = node["function"].get("function_name", "")
        if name.lower() not in TABLE_FUNCTIONS:
            raise UserError(refusal(name))
    # DuckDB takes a table's name for a file's, and always lets itself read the database and its write-ahead log.
    if node.get("type") == "BASE_TABLE":
        *schemas, name = path = node["qualified_name"]["path"]
        if set(name) & set("./\\*") or {schema.lower() for schema in schemas} - {"main", "information_schema"}:
            raise UserError(refusal(".".join(path)))


@contextmanager
def _as_user_error() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, pa.ArrowException, OSError, OverflowError, RecursionError, UnicodeError) as error:
        if "interrupt" in str(error)[:40].lower():
            raise UserError("The query was stopped: it ran for longer than the daemon could wait.") from None
        raise UserError(f"The query failed: {error}") from None
