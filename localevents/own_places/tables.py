"""CSV files of places: a name, and either latitude and longitude or a shape in well-known text."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import shapely

from localevents.own_places.attributes import kind_of, match_headings, names_in, population_in
from localevents.own_places.features import Feature, feature
from localevents.records import Rejection
from localevents.sources.files.delimited import SEPARATORS, first_rows
from localevents.sources.formats.checks import degrees

_LONGEST_CELL = 1 << 25  # a district's outline is one cell


class Layout(NamedTuple):
    separator: str
    header_line: int
    header: list[str]
    roles: dict[str, str]


def find_layout(head: bytes, name_column: str | None) -> Layout | None:
    """The separator is the one with which some line has headings for a name and a position."""
    for separator in SEPARATORS:
        for number, header in enumerate(first_rows(head, separator), 1):
            roles = match_headings(header, name_column)
            if "name" in roles and ("shape" in roles or {"latitude", "longitude"} <= roles.keys()):
                return Layout(separator, number, header, roles)
    return None


def read_table(lines: Iterable[str], layout: Layout) -> Iterator[Feature | Rejection]:
    """Raises csv.Error for a quotation mark that is not closed."""
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        body = islice(lines, layout.header_line, None)
        reader = csv.reader(body, delimiter=layout.separator, skipinitialspace=True, strict=True)
        for row in reader:
            line = layout.header_line + reader.line_num
            if any(row[len(layout.header) :]):
                yield Rejection(line, "it has more cells than the header (is a separator not quoted?)")
            elif "".join(row).strip() and row[1:] != layout.header[1:]:
                yield _feature(line, dict(zip(layout.header, row, strict=False)), layout.roles)
    finally:
        csv.field_size_limit(usual_limit)


def _feature(line: int, cells: dict[str, str], roles: dict[str, str]) -> Feature | Rejection:
    values = {role: cells.get(heading, "") for role, heading in roles.items()}
    shape = shapely.from_wkt(re.sub("^SRID=4326;", "", values.get("shape", "")), on_invalid="ignore")
    if shape is None:
        latitude, longitude = degrees(values.get("latitude", "")), degrees(values.get("longitude", ""))
        if latitude is None or longitude is None:
            return Rejection(line, "its position is missing, or is not in decimal degrees")
        shape = shapely.Point(longitude, latitude)
    return feature(line, names_in(values), kind_of(values, roles["name"], shape), shape, population_in(values))
