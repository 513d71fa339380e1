"""The one place where values become checked posts, a column at a time, whatever format they came in."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import POST_SCHEMA, hash_strings
from localevents.records import Deletion, Edit, Post, Rejection
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.times import LATEST, UNREADABLE, TimeReader

Column: TypeAlias = Sequence[Any] | pa.Array
Item = Post | Edit | Deletion | Rejection

FIELDS: tuple[str, ...] = tuple(name for name in POST_SCHEMA.names if name != "trusted")  # no input vouches for itself
FLAG_FIELDS = ("bot", "sensitive")
ADDRESS_FIELDS = ("link", "picture")
NUMBER_FIELDS = ("lat", "lon", "precision_m")
MAX_TEXT_BYTES = 100_000
MAX_FIELD_BYTES = 4_096
NO_POSTS = POST_SCHEMA.empty_table()
NOT_UTF8 = "not valid UTF-8"
ROUNDED = "has lost digits by being saved as a number"

_NO_NUMBER = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "\\n"])
_DEGREES = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*°?\s*([nsew]?)", re.ASCII)
_ADDRESS = re.compile(r"https?://[!-~\xa1-\ud7ff]{1,1300}", re.IGNORECASE)  # within MAX_FIELD_BYTES
_SURROGATE = re.compile("[\ud800-\udfff]")


class Rounded(float):
    """An identifier that a spreadsheet has rewritten, as in 1.23457E+18."""

    def __new__(cls, written: str) -> "Rounded":
        return super().__new__(cls, written.replace(",", "."))


class _Faults(dict[int, str]):
    """The first reason to refuse each bad row."""

    def add(self, rows: np.ndarray, reason: str) -> None:
        for row in rows.nonzero()[0].tolist():
            self.setdefault(row, reason)


def check_columns(columns: Mapping[str, Column], lines: Sequence[int], times: TimeReader) -> Parsed:
    """The posts in `columns`, which are named as a post's fields and may be missing. A bad row costs only itself."""
    count = len(lines)
    if not count:
        return Parsed(NO_POSTS)
    faults = _Faults()
    absent = pa.nulls(count, pa.string())
    checked = {"time": _times(columns.get("time", absent), times, _Faults() if times.undated else faults)}
    checked |= _position(columns, count, faults)
    checked |= {name: _flags(columns[name]) for name in FLAG_FIELDS if name in columns}
    checked |= {name: _addresses(columns[name]) for name in ADDRESS_FIELDS if name in columns}
    if "expires_at" in columns:
        micros = TimeReader().read(columns["expires_at"])
        checked["expires_at"] = pa.array(micros, checked["time"].type, mask=micros.view(np.uint64) >= LATEST)
    for field in POST_SCHEMA:
        if field.name not in checked:
            is_given = field.name in columns and field.name in FIELDS
            checked[field.name] = (
                _strings(field.name, columns[field.name], faults) if is_given else pa.nulls(count, field.type)
            )
    if checked["text"].null_count:
        faults.add(_missing(checked["text"]), "text is missing")
    if checked["id"].null_count:
        checked["id"] = pc.coalesce(checked["id"], _derived_ids(checked))
    if times.undated:  # after the ids, which must be the same each time that a feed is read
        is_dated = checked["time"].view(pa.uint64()).to_numpy() < LATEST
        checked["time"] = pc.if_else(is_dated, checked["time"], pa.scalar(times.undated, checked["time"].type))
    posts = pa.Table.from_arrays([checked[name] for name in POST_SCHEMA.names], schema=POST_SCHEMA)
    if faults:
        posts = posts.take(np.delete(np.arange(count), list(faults)))
    return Parsed(posts, [Rejection(int(lines[row]), reason) for row, reason in sorted(faults.items())])


def check_items(items: Iterable[Item], lines: Sequence[int] | None = None, times: TimeReader | None = None) -> Parsed:
    """Gathers what a parser made, and checks its posts. `lines` gives each item's line; by default, its position."""
    kinds: dict[type, list[Any]] = {Post: [], Edit: [], Deletion: [], Rejection: []}
    post_lines = []
    for position, item in enumerate(items):
        kinds[type(item)].append(item)
        if type(item) is Post:
            post_lines.append(lines[position] if lines else position + 1)
    parsed = check_columns(columns_of(kinds[Post], FIELDS), post_lines, times or TimeReader())
    edits = [edit for edit in kinds[Edit] if len(edit.text.encode()) <= MAX_TEXT_BYTES]
    return with_rejections(parsed, kinds[Rejection])._replace(edits=edits, deletions=kinds[Deletion])


def columns_of(records: Sequence[Any], names: Iterable[str]) -> dict[str, Column]:
    """The named attributes of `records`, leaving out those that none has a value for."""
    columns = ((name, list(map(attrgetter(name), records))) for name in names)
    return {name: values for name, values in columns if values and (values[0] or values.count(None) < len(values))}


def with_rejections(parsed: Parsed, rejections: Sequence[Rejection]) -> Parsed:
    if not rejections:
        return parsed
    return parsed._replace(rejections=sorted([*parsed.rejections, *rejections], key=attrgetter("line")))


def values_of(column: Column) -> Sequence[Any]:
    return column.to_pylist() if isinstance(column, pa.Array) else column


def _missing(column: pa.Array) -> np.ndarray:
    return column.is_null().to_numpy(zero_copy_only=False)


def _times(column: Column, times: TimeReader, faults: _Faults) -> pa.Array:
    micros = times.read(column)
    bad = micros.view(np.uint64) >= LATEST
    if bad.any():
        values = values_of(column)
        for row in bad.nonzero()[0].tolist():
            if values[row] in (None, ""):
                faults[row] = "time is missing"
            elif micros[row] == UNREADABLE:
                faults[row] = f"time is not a date and time such as 2015-03-27T08:39:26Z: {_quoted(values[row])}"
            else:
                faults[row] = f"time is not between the years 1970 and 9998: {_quoted(values[row])}"
    return pa.Array.from_buffers(POST_SCHEMA.field("time").type, len(micros), [None, pa.py_buffer(micros)])


def _flags(column: Column) -> pa.Array:
    return pa.array(
        [str(value).lower() in ("true", "1", "1.0", "yes") or None for value in values_of(column)], pa.bool_()
    )


def _addresses(column: Column) -> pa.Array:
    """Alerts offer these to be opened, so anything but a web address is left out. The post is kept."""
    values = values_of(column)
    return pa.array([each if isinstance(each, str) and _ADDRESS.fullmatch(each) else None for each in values], "str")


def _strings(name: str, column: Column, faults: _Faults) -> pa.Array:
    """The column as valid UTF-8 within its limit. Empty means missing, except for text: a photo needs no caption."""
    try:
        array = column if isinstance(column, pa.Array) else pa.array(column, pa.string())
        if array.type != pa.string():
            array = (
                array.cast(pa.string()) if not pa.types.is_floating(array.type) else pa.array(values_of(array), "str")
            )
    except (pa.ArrowException, UnicodeError):
        array = pa.array(
            [_string(name, value, row, faults) for row, value in enumerate(values_of(column))], pa.string()
        )
    offsets = np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)
    sizes = offsets[1:] - offsets[:-1]
    limit = MAX_TEXT_BYTES if name == "text" else MAX_FIELD_BYTES
    if offsets[-1] > limit:
        faults.add(sizes > limit, f"{name} is longer than {limit:,} bytes")
    if name != "text" and len(array) - np.count_nonzero(sizes) > array.null_count:
        array = pc.if_else(pa.array(sizes > 0), array, None)
    return array


def _string(name: str, value: Any, row: int, faults: _Faults) -> str | None:
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
        faults[row] = NOT_UTF8
    elif isinstance(value, float):
        if abs(value) < 1e15 and not isinstance(value, Rounded):  # spreadsheets keep 15 digits
            return str(int(value) if value.is_integer() else value)
        if name in ("id", "author") and not math.isnan(value):  # data frames write NaN for a missing value
            faults.setdefault(row, f"{name} {ROUNDED}: {value}")
        elif name == "text" and not math.isnan(value):
            return str(value)
    elif name == "text" and isinstance(value, date | time):  # a workbook took the text for one
        return str(value)
    elif value is not None:
        faults.setdefault(row, f"{name} is not text: {_quoted(value)}")
    return None


def _position(columns: Mapping[str, Column], count: int, faults: _Faults) -> dict[str, pa.Array]:
    if "lat" not in columns and "lon" not in columns:
        return dict.fromkeys(NUMBER_FIELDS, pa.nulls(count, pa.float64()))
    lat, lon, precision = (
        _numbers(name, columns[name], faults) if name in columns else np.full(count, np.nan) for name in NUMBER_FIELDS
    )
    faults.add(np.abs(lat) > 90, "lat is not between -90 and 90 (are lat and lon swapped?)")
    faults.add(np.abs(lon) > 180, "lon is not between -180 and 180")
    unplaced = np.isnan(lat)
    faults.add(unplaced != np.isnan(lon), "only one of lat and lon is given")
    if "precision_m" in columns:
        faults.add((precision < 0) | (precision > 4e7), "precision_m is not between 0 and 40,000,000")
    unplaced |= (lat == 0) & (lon == 0)  # what devices write when they have no position
    return {
        "lat": _floats(lat, unplaced),
        "lon": _floats(lon, unplaced),
        "precision_m": _floats(precision, unplaced | np.isnan(precision)),
    }


def _floats(values: np.ndarray, missing: np.ndarray) -> pa.Array:
    valid = np.packbits(~missing, bitorder="little")
    return pa.Array.from_buffers(pa.float64(), len(values), [pa.py_buffer(valid), pa.py_buffer(values)])


def _numbers(name: str, column: Column, faults: _Faults) -> np.ndarray:
    """The column as floats, NaN where missing."""
    if isinstance(column, pa.Array):
        with suppress(pa.ArrowException):
            written = pc.replace_substring(column, ",", ".") if pa.types.is_string(column.type) else column
            if not pa.types.is_boolean(column.type):
                return written.cast(pa.float64()).to_numpy(zero_copy_only=False)
    elif set(map(type, column)) <= {float, type(None)}:
        return np.array(column, np.float64)
    return np.array([_number(name, value, row, faults) for row, value in enumerate(values_of(column))], np.float64)


def _number(name: str, value: Any, row: int, faults: _Faults) -> float | None:
    if value is None or isinstance(value, float):
        return value
    if isinstance(value, str | int | Decimal | np.number):
        number = degrees(str(value))
        if number is not None or str(value).strip().lower() in _NO_NUMBER:
            return number
    faults.setdefault(row, f"{name} is not a number: {_quoted(value)}")
    return None


def degrees(text: str) -> float | None:
    """A number as people type coordinates, such as 52,37 or 4.89° W; None if it is not one."""
    typed = unicodedata.normalize("NFKC", text).strip().lower().replace(",", ".").replace("−", "-")
    if len(typed) < 64 and (number := _DEGREES.fullmatch(typed)):
        return -abs(float(number[1])) if number[2] in ("s", "w") else float(number[1])
    return None


def _derived_ids(posts: Mapping[str, pa.Array]) -> pa.Array:
    """Sixteen hexadecimal digits from a post's time, text, author and position. Stored ids depend on this recipe."""
    hashes = hash_strings(posts["text"])
    position = (np.nan_to_num(posts[name].to_numpy(zero_copy_only=False)).clip(-180, 180) for name in ("lat", "lon"))
    parts = [posts["time"].view(pa.int64()).to_numpy(), *(np.rint(part * 1e6).astype(np.int64) for part in position)]
    for part in [*parts, hash_strings(posts["author"])]:
        hashes = (hashes ^ part.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    digits = pa.py_buffer(hashes.astype(">u8").tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(16), len(hashes), [None, digits]).cast(pa.string())


def _quoted(value: Any) -> str:
    """A value for a message: short, and with control characters escaped."""
    shown = repr(value[:40] if isinstance(value, str) else value)
    return shown if len(shown) <= 44 else f"{shown[:43]}…"
