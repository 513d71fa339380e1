"""Posts from named columns: the common end of CSV, workbooks, Parquet, GeoJSON and plain JSON objects."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa

from localevents.records import Rejection
from localevents.sources.formats.checks import Column, check_columns, values_of, with_rejections
from localevents.sources.formats.headers import is_export, match_columns
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.shapes import Position, geometry_position
from localevents.sources.formats.times import TimeReader

_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d(?!.*\d{4}-\d)(?!.*[/ ]\d{4})")
_MOST_NAMES = 1_000


class Table:
    """One input's columns. JSON reveals them as it goes; a field keeps the first column found for it."""

    def __init__(self, chosen: Mapping[str, str], times: TimeReader) -> None:
        self.chosen = chosen
        self.times = times
        self.names: dict[str, None] = {}
        self.matched: dict[str, str] = {}

    @property
    def is_export(self) -> bool:
        return is_export(self.names)

    def learn(self, names: Iterable[str]) -> None:
        new = dict.fromkeys(name for name in names if name not in self.names)
        if new:
            self.matched = match_columns(self.names | new, {**self.chosen, **self.matched})
            self.names |= dict.fromkeys(list(new)[: max(0, _MOST_NAMES - len(self.names))])
            self.names |= dict.fromkeys(self.matched.values())

    def restart(self, names: Iterable[str]) -> None:
        """For a new header, such as another sheet's."""
        self.names, self.matched = {}, {}
        self.learn(names)

    def columns(self, column: Callable[[str], Column]) -> dict[str, Column]:
        return {field: column(name) for field, name in self.matched.items()}

    def parse_arrow(self, rows: pa.Table, first_line: int) -> Parsed:
        columns = self.columns(lambda name: rows[name].combine_chunks())
        return self.parse(columns, range(first_line, first_line + len(rows)))

    def parse(self, columns: dict[str, Column], lines: Sequence[int]) -> Parsed:
        """`columns` are by field."""
        if "date" in columns:
            columns["time"] = _dated(columns.pop("date"), columns.get("time"))
        rejections: list[Rejection] = []
        if "geometry" in columns and not ("lat" in self.chosen and "lat" in columns):
            columns, lines, rejections = _placed(columns, lines)
        return with_rejections(check_columns(columns, lines, self.times), rejections)


def _dated(dates: Column, times: Column | None) -> Column:
    if times is None:
        return dates
    if isinstance(times, pa.Array) and pa.types.is_timestamp(times.type):
        return times
    return [
        f"{str(day).removesuffix(' 00:00:00')} {time}" if day and _TIME_OF_DAY.match(str(time)[:100]) else time
        for day, time in zip(values_of(dates), values_of(times), strict=True)
    ]


def _placed(columns: dict[str, Column], lines: Sequence[int]) -> tuple[dict[str, Column], list[int], list[Rejection]]:
    """The rows with their geometries as positions, less those whose geometry is malformed."""
    plain = {field: list(values_of(column)) for field, column in columns.items()}
    lat, lon, precision_m = (plain.setdefault(field, [None] * len(lines)) for field in Position._fields)
    kept, rejections = [], []
    for row, geometry in enumerate(plain.pop("geometry")):
        try:
            if geometry and (position := geometry_position(_as_geojson(geometry))).lat is not None:
                lat[row], lon[row], precision_m[row] = position.lat, position.lon, precision_m[row] or position[2]
            kept.append(row)
        except ValueError as error:
            rejections.append(Rejection(lines[row], str(error)))
    return {field: [plain[field][row] for row in kept] for field in plain}, [lines[row] for row in kept], rejections


def _as_geojson(geometry: Any) -> Any:
    """GIS programs write well-known text in CSV, and well-known binary in Parquet."""
    if isinstance(geometry, str) and geometry.startswith("{"):
        return msgspec.json.decode(geometry)
    if not isinstance(geometry, str | bytes):
        return geometry
    import shapely

    shape = (shapely.from_wkt if isinstance(geometry, str) else shapely.from_wkb)(geometry, on_invalid="ignore")
    if shape is None:
        raise ValueError("the geometry is malformed")
    return shapely.get_coordinates(shape).tolist()
