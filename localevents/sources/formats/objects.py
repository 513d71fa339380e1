"""Posts as plain JSON objects: ours, other people's with their own keys, and GeoJSON features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.json

from localevents.sources.formats.checks import NUMBER_FIELDS, with_rejections
from localevents.sources.formats.jsontext import Lines, Records, decode_each
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table

_OBJECT = msgspec.json.Decoder(dict[str, Any])
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_DEEPEST_KEY = 4
_NEVER_GROUPS = ("geometry", "lat", "lon", "id")


class Objects:
    """Decodes objects one by one, which finds the bad ones and learns the keys. Blocks of lines that hold nothing
    new and nothing bad then go whole to Arrow, which is faster and leaves the interpreter to other threads."""

    name = "JSON"

    def __init__(self, table: Table) -> None:
        self._table = table
        self._types: dict[str, pa.DataType] = {}

    def parse(self, records: Records) -> Parsed:
        if isinstance(records, Lines) and self._types and (block := self._read_whole(records)):
            return self._table.parse_arrow(block, records.lines.start)
        objects, lines, rejections = decode_each(records, _OBJECT)
        parsed = parse_objects(objects, lines, self._table)
        self._types = self._learn_types(objects) if isinstance(records, Lines) else {}
        return with_rejections(parsed, rejections)

    def _learn_types(self, objects: list[dict[str, Any]]) -> dict[str, pa.DataType]:
        kinds = {name: type(value) for each in objects for name, value in each.items() if value is not None}
        if not _ARROW_TYPES.keys() >= set(kinds.values()):
            return {}  # nested values
        exact = [name for field, name in self._table.matched.items() if field not in NUMBER_FIELDS]
        kinds |= {name: float for name, kind in kinds.items() if kind is int and name not in exact}
        types = {name: _ARROW_TYPES[kind] for name, kind in kinds.items()}
        return {name: types.get(name, self._types.get(name, pa.null())) for name in self._table.names}

    def _read_whole(self, records: Lines) -> pa.Table | None:
        options = pyarrow.json.ParseOptions(pa.schema(self._types), unexpected_field_behavior="error")
        with suppress(pa.ArrowException):
            block = pyarrow.json.read_json(pa.BufferReader(records.block), parse_options=options)
            block.validate(full=True)  # Arrow's reader lets invalid UTF-8 through
            has_texts = "text" in self._table.matched and not block[self._table.matched["text"]].null_count
            if len(block) == len(records.lines) and has_texts:  # some versions take the line `null` for a row
                return block
        return None


class Exported(NamedTuple):
    """Objects in the export that `table` has adopted."""

    name: str
    table: Table

    def parse(self, records: Records) -> Parsed:
        objects, lines, rejections = decode_each(records, _OBJECT)
        return with_rejections(self.table.parse(*self.table.exported(objects, lines)), rejections)


def parse_objects(objects: list[dict[str, Any]], lines: Sequence[int], table: Table) -> Parsed:
    if dict in set(map(type, chain.from_iterable(map(dict.values, objects)))):
        objects = list(map(flatten, objects))
    names = Counter(chain.from_iterable(objects))
    table.learn(name for name, count in names.items() if 2 * count > len(objects))  # so an odd one misleads no others
    table.learn(names)
    return table.parse(table.columns(lambda name: [each.get(name) for each in objects]), lines)


def flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Nested values under names such as `user.name`. A GeoJSON feature's properties stand beside its geometry."""
    if isinstance(properties := record.get("properties"), dict) and ("geometry" in record or "type" in record):
        outer = {name: record[name] for name in ("id", "geometry") if record.get(name) is not None}
        record = outer | properties
    return dict(_leaves(record, ""))


def _leaves(record: dict[str, Any], prefix: str, depth: int = 1) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        is_group = isinstance(value, dict) and name not in _NEVER_GROUPS and not value.keys() >= {"type", "coordinates"}
        if is_group and depth < _DEEPEST_KEY:
            yield from _leaves(value, f"{prefix}{name}.", depth + 1)
        else:
            yield prefix + name, value
