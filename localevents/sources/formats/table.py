"""Posts from named columns: the common end of CSV, workbooks, Parquet, GeoJSON and plain JSON objects."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import msgspec
import pyarrow as pa

from localevents.records import Rejection
from localevents.sources.formats.checks import Column, check_columns, degrees, values_of, with_rejections
from localevents.sources.formats.headers import is_export, match_columns, plain_name
from localevents.sources.formats.htmltext import html_text, joined, whole_text
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.paths import Export
from localevents.sources.formats.shapes import Position, geometry_position
from localevents.sources.formats.times import TimeReader

_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d(?!.*\d{4}-\d)(?!.*[/ ]\d{4})")
_MOST_NAMES = 1_000
_MARKUP = re.compile(r"<br ?/?>|</(?:p|div|a)>")
_PAIRS = ("latlon", "lonlat", "position")
_COORDINATE = r"[-+−]?\d{1,3}(?:\.\d+|,\d+(?=[ ;|°)\]]|$))?°? ?[NSEW]?"
_PAIR = re.compile(rf"(?:geo:|c?\(|\[)? *({_COORDINATE})(?: *[,;|/] *| +)({_COORDINATE}) *[)\]]?")


class Table:
    """One input's columns. JSON reveals them as it goes; a field keeps the first column found for it."""

    def __init__(self, chosen: Mapping[str, str], times: TimeReader) -> None:
        self.chosen = chosen
        self.times = times
        self.names: dict[str, None] = {}
        self.matched: dict[str, str] = {}
        self.export: Export | None = None
        self.owner: str | None = None  # the author, if this is someone's download of their own posts
        self.pair_order: str | None = None  # "latlon" or "lonlat", where it had to be told from the values
        self.passed_over = 0  # records that are sound, but no public posts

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
        self.names, self.matched, self.export = {}, {}, None
        self.learn(names)

    def adopt(self, export: Export) -> None:
        self.export = export
        self.matched = {field: path for field, path in {**export.paths, **self.chosen}.items() if path}

    def exported(self, records: Sequence[Any], lines: Sequence[int]) -> tuple[dict[str, Column], list[int]]:
        """The columns by field, and the lines, of the records that are posts in the adopted export."""
        assert self.export
        read = zip((self.export.read(record, self.matched, self.owner) for record in records), lines, strict=True)
        posts = {number: (post, line) for number, (post, line) in enumerate(read) if post}.values()
        self.passed_over += len(records) - len(posts)
        fields = {field for post, _ in posts for field, value in post.items() if value is not None}
        return {field: [post.get(field) for post, _ in posts] for field in fields}, [line for _, line in posts]

    def columns(self, column: Callable[[str], Column]) -> dict[str, Column]:
        return {field: column(name) for field, name in self.matched.items()}

    def parse_arrow(self, rows: pa.Table, first_line: int) -> Parsed:
        columns = self.columns(lambda name: rows[name].combine_chunks())
        return self.parse(columns, range(first_line, first_line + len(rows)))

    def parse(self, columns: dict[str, Column], lines: Sequence[int]) -> Parsed:
        """`columns` are by field."""
        if "date" in columns:
            columns["time"] = _dated(columns.pop("date"), columns.get("time"))
        if "text" in columns and not self.export:
            is_headed = "title" in self.chosen or "text" not in self.chosen
            columns["text"] = self._texts(columns["text"], columns.get("title") if is_headed else None)
        if "position" in columns and "geometry" not in columns and "lat" not in columns:
            shapes = [cell if _is_shape(cell) else None for cell in values_of(columns["position"])]
            columns |= {"geometry": shapes} if any(shapes) and self.matched["position"] != "geo" else {}
        for field in _PAIRS:
            if field in columns and (field != "position" or field in self.chosen or "lat" not in columns):
                columns |= self._paired(field, columns)
        rejections: list[Rejection] = []
        if "geometry" in columns and not ("lat" in self.chosen and "lat" in columns):
            columns, lines, rejections = _placed(columns, lines)
        return with_rejections(check_columns(columns, lines, self.times), rejections)

    def _texts(self, texts: Column, titles: Column | None) -> Column:
        if not isinstance(texts, pa.Array) and list in set(map(type, texts)):
            texts = list(map(joined, texts))
        if plain_name(self.matched["text"]).endswith(("description", "content", "html", "rendered")):
            texts = [html_text(x) if isinstance(x, str) and _MARKUP.search(x) else x for x in values_of(texts)]
        if titles is None:
            return texts
        return [_headed(title, text) for title, text in zip(values_of(titles), values_of(texts), strict=True)]

    def _paired(self, field: str, columns: Mapping[str, Column]) -> dict[str, Column]:
        """Positions from a column of pairs, for the rows that have none. Cells such as "Leeds" give none."""
        cells = values_of(columns[field])
        pairs = {row: pair for row, cell in enumerate(cells) if cell and (pair := _pair(cell))}
        if pairs and field == "position":
            self.pair_order = self.pair_order or _likely_order(list(pairs.values()), cells[min(pairs)])
        order = self.pair_order if field == "position" else field
        lat, lon = (list(values_of(columns.get(name, [None] * len(cells)))) for name in ("lat", "lon"))
        for row, (first, second) in pairs.items():
            if lat[row] is None or field in self.chosen:
                is_lon_first = first[-1] in "EW" or (second[-1] not in "EW" and order == "lonlat")
                lat[row], lon[row] = (second, first) if is_lon_first else (first, second)
        return {"lat": lat, "lon": lon} if pairs else {}


def _headed(title: Any, text: Any) -> Any:
    if not isinstance(title, str) or not isinstance(text, str | None) or (text or "").startswith(title):
        return text
    return whole_text(title, text)


def _pair(cell: Any) -> tuple[str, str] | None:
    """Two coordinates as they are written. Two whole numbers are more likely one with a decimal comma, or a count."""
    found = _PAIR.fullmatch(str(cell).replace("'", "").strip())
    return (found[1].strip(), found[2].strip()) if found and re.search(r"[.,]", found[1] + found[2]) else None


def _is_shape(cell: Any) -> bool:
    return str(cell).startswith(("POINT", "POLYGON", "{'type': 'Po", '{"type": "Po', "{'coordinates': ["))


def _likely_order(pairs: list[tuple[str, str]], first_cell: Any) -> str:
    """Only a longitude is beyond 90. Otherwise people write the latitude first, and JSON lists the longitude."""
    first, second = (any(abs(degrees(pair[at]) or 0) > 90 for pair in pairs) for at in (0, 1))
    return "lonlat" if (first if first != second else str(first_cell).startswith("[")) else "latlon"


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
    if isinstance(geometry, str) and geometry.startswith(("{", "[")):
        return msgspec.json.decode(geometry.replace("'", '"'))  # as a data frame writes it
    if isinstance(geometry, str) and (pair := _pair(geometry)):
        return [degrees(pair[1]), degrees(pair[0])]
    if not isinstance(geometry, str | bytes):
        return geometry
    import shapely

    shape = (shapely.from_wkt if isinstance(geometry, str) else shapely.from_wkb)(geometry, on_invalid="ignore")
    if shape is None:
        raise ValueError("the geometry is malformed")
    return shapely.get_coordinates(shape).tolist()
