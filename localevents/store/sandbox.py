"""Runs a query that anyone may have written: one SELECT, which changes nothing and reads no file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import msgspec
import pyarrow as pa

from localevents.records import UserError
from localevents.store.database import Connection
from localevents.text.display import printable

Params = Sequence[Any] | Mapping[str, Any]
Node = dict[str, Any]

BATCH_ROWS = 16_384
FEW_ROWS = 2048  # where memory matters more than speed, since posts may be long
LONGEST_ERROR = 2000
TOO_LONG = "The query was stopped: it ran for longer than the daemon could wait."

# The others read files or, like checkpoint() and enable_logging(), change the process though called by a SELECT.
TABLE_FUNCTIONS = (
    "range", "generate_series", "unnest", "json_each", "json_tree",
    "duckdb_tables", "duckdb_views", "duckdb_columns", "pragma_table_info", "pragma_database_size",
)  # fmt: skip


def select(connection: Connection, sql: str, params: Params, rows: int = BATCH_ROWS) -> pa.RecordBatchReader:
    """The result is read lazily. It and this function raise UserError for a query that fails."""
    syntax(connection, sql)
    with _as_user_error():
        connection.execute("BEGIN TRANSACTION READ ONLY")
        result = connection.sql(sql, params=params or None).to_arrow_reader(rows)

    def batches() -> Iterator[pa.RecordBatch]:
        with _as_user_error():
            yield from result

    return pa.RecordBatchReader.from_batches(result.schema, batches())


def syntax(connection: Connection, sql: str) -> list[Node]:
    """Every node of the query's syntax tree. Raises UserError if it is not allowed."""
    with _as_user_error():
        if [statement.type for statement in connection.extract_statements(sql)] != [duckdb.StatementType.SELECT]:
            raise UserError("Queries are read-only: give exactly one SELECT, SHOW, DESCRIBE or SUMMARIZE statement.")
        [(text,)] = connection.execute("SELECT json_serialize_sql(?, skip_null := true)", [sql]).fetchall()
        tree = msgspec.json.decode(text)
    if tree["error"]:
        raise UserError(f"The query failed: {tree['error_message']}")
    nodes, waiting = [], [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            _check_table(node)
            nodes.append(node)
            waiting.extend(node.values())
        elif isinstance(node, list):
            waiting.extend(node)
    return nodes


def _check_table(node: Node) -> None:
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
            raise UserError(TOO_LONG) from None
        raise UserError(printable(f"The query failed: {str(error)[:LONGEST_ERROR]}")) from None  # it may quote a post
