"""A query's rows as text and as JSON, whatever their types."""

from typing import Any

import msgspec
import pyarrow as pa

from localevents.records import UserError

_JSON = msgspec.json.Encoder(enc_hook=str, decimal_format="number")


def _python_columns(batch: pa.RecordBatch) -> list[list[Any]]:
    try:
        return [column.to_pylist() for column in batch.columns]
    except (OverflowError, ValueError) as error:
        raise UserError(f"A value cannot be shown ({error}). Cast its column to VARCHAR.") from None


def text_columns(batch: pa.RecordBatch) -> list[list[str | None]]:
    """Values as JSON spells them, without the quotes."""
    return [[_as_text(value) for value in column] for column in _python_columns(batch)]


def json_lines(batch: pa.RecordBatch) -> bytes:
    names, rows = unique_names(batch.schema), zip(*_python_columns(batch), strict=True)
    return _JSON.encode_lines(dict(zip(names, row, strict=True)) for row in rows)


def unique_names(schema: pa.Schema) -> list[str]:
    """A column whose name is taken gets its position added."""
    names = schema.names
    return [name if names.index(name) == index else f"{name}_{index + 1}" for index, name in enumerate(names)]


def _as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else _JSON.encode(value).decode().strip('"')
