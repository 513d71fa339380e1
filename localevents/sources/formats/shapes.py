"""A box or a GeoJSON geometry as a post's position: its centre, and how far off that may be."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_METRES_PER_DEGREE = 111_195
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:e-\d+)?")


class Position(NamedTuple):
    lat: float | None = None
    lon: float | None = None
    precision_m: float | None = None


def box_position(west: float, south: float, east: float, north: float) -> Position:
    """The centre, and the distance from it to a corner. A box that crosses the antimeridian has west > east."""
    if not (-90 <= south <= 90 and -90 <= north <= 90 and -180 <= west <= 180 and -180 <= east <= 180):
        raise ValueError("a corner of the place is not on the globe")
    width = east - west + (360 if west > east else 0)
    lat, lon = (south + north) / 2, west + width / 2
    reach = math.hypot(north - south, width * math.cos(math.radians(lat))) / 2 * _METRES_PER_DEGREE
    return Position(round(lat, 7), round(lon - 360 if lon > 180 else lon, 7), float(round(reach)) or None)


def outline_position(corners: Sequence[Sequence[float]]) -> Position:
    """The position of the narrowest box around some [lon, lat] corners."""
    if not corners:
        return Position()
    lons, lats = [corner[0] for corner in corners], [corner[1] for corner in corners]
    west, east = min(lons), max(lons)
    if west < -90 and east > 90 and not any(-90 < lon < 90 for lon in lons):
        west, east = min(lon for lon in lons if lon > 0), max(lon for lon in lons if lon < 0)
    return box_position(west, min(lats), east, max(lats))


def geometry_position(geometry: Any) -> Position:
    """The position of any GeoJSON geometry, or of none. Raises ValueError if it is malformed."""
    try:
        corners = list(_corners(geometry))
    except (TypeError, ValueError, IndexError, KeyError, OverflowError, RecursionError):
        raise ValueError("the geometry is malformed") from None
    return Position(corners[0][1], corners[0][0]) if len(corners) == 1 else outline_position(corners)


def numbers_in(cell: Any) -> list[float]:
    """The numbers in a list, or in a cell to which a program has written one."""
    return [float(number) for number in _NUMBER.findall(str(cell))]


def _corners(part: Any) -> Iterator[tuple[float, float]]:
    if isinstance(part, dict):
        yield from _corners(part.get("coordinates") or part.get("geometries"))
    elif part and isinstance(part[0], list | tuple | dict):
        for inner in part:
            yield from _corners(inner)
    elif isinstance(part, str):
        raise TypeError
    elif part:
        yield float(part[0]), float(part[1])
