"""GeoNames dumps: a place on each line, in 19 columns with tabs between."""

import re
from collections.abc import Iterable, Iterator

import shapely

from localevents.geo.places import Kind
from localevents.own_places.features import Feature, feature
from localevents.records import Rejection

_COLUMNS = 19
_ROW = re.compile(r"^\d+\t(?:[^\t\n]*\t){3}-?[\d.]+\t-?[\d.]+\t[A-Z]?\t", re.MULTILINE)
_BY_CODE: dict[str, Kind] = {"PPLX": "district", "RSTN": "station", "MTRO": "station", "BUSTN": "station"}
_BY_CLASS: dict[str, Kind] = {"P": "town", "R": "street"}
# A dump gives regions and seas no extent. The shipped gazetteer has them with one.
_UNMEASURED = re.compile(r"A\.|[UV]\.|L\.(RGN|CONT|AREA)|H\.(SEA|OCN|GULF|STRT|STM)|T\.(MTS|ISLS|PLN|PLAT|DSRT|PEN)")
_GONE = ("PPLH", "PPLQ", "PPLW", "RSTNQ", "AIRQ")


def is_geonames(head: str) -> bool:
    return bool(_ROW.search(head))


def read_geonames(lines: Iterable[str]) -> Iterator[Feature | Rejection]:
    for number, line in enumerate(lines, 1):
        cells = line.rstrip("\r\n").split("\t")
        if not line.strip():
            continue
        if len(cells) != _COLUMNS:
            yield Rejection(number, f"it has {len(cells)} columns, and a GeoNames row has {_COLUMNS}")
            continue
        _, name, ascii_name, others, latitude, longitude, group, code, *_ = cells
        if code in _GONE or _UNMEASURED.match(f"{group}.{code}"):
            continue
        try:
            point, population = shapely.Point(float(longitude), float(latitude)), int(cells[14] or 0)
        except ValueError:
            yield Rejection(number, "its position or population is not a number")
            continue
        names = [name, ascii_name, *(other for other in others.split(",") if len(other) > 3 or not other.isascii())]
        yield feature(number, names, _BY_CODE.get(code) or _BY_CLASS.get(group, "venue"), point, population)
