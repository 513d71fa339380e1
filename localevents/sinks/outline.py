"""An area drawn in a GeoJSON file."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely
from shapely import affinity
from shapely.geometry import shape

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.records import UserError


class Outline:
    """All of a file's polygons, as one area."""

    def __init__(self, path: Path) -> None:
        try:
            polygons = [shapely.make_valid(polygon) for polygon in _polygons(json.loads(path.read_bytes()))]
            self._shape = shapely.union_all(polygons)
        except OSError as error:
            raise UserError(f"cannot read the watch's polygon {path}: {error.strerror}") from None
        except (
            ValueError,
            TypeError,
            LookupError,
            ArithmeticError,
            RecursionError,
            shapely.errors.ShapelyError,
        ) as error:
            raise UserError(f"{path} is not valid GeoJSON: {error}") from None
        if not self._shape.area > 0:
            raise UserError(f"{path} holds no polygon. For a circle, set latitude, longitude and radius_m instead.")
        if not shapely.box(-360, -90, 360, 90).covers(self._shape):
            raise UserError(f"{path} is not in degrees, longitude first. Export it in WGS 84 (EPSG:4326).")
        shapely.prepare(self._shape)
        narrowing = math.cos(math.radians(self._shape.centroid.y))
        self.radius_m = METRES_PER_DEGREE * math.sqrt(self._shape.area * narrowing / math.pi)  # of as large a circle

    def rings(self) -> list[list[list[float]]]:
        """Every edge of the area, holes included, as longitude and latitude."""
        rings = shapely.get_rings(shapely.get_parts(self._shape))
        return [shapely.get_coordinates(ring).tolist() for ring in rings]

    def touches(self, latitude: float, longitude: float, radius_m: float) -> bool:
        north = max(radius_m, 1) / METRES_PER_DEGREE
        east = north / max(math.cos(math.radians(latitude)), 1e-3)
        extent = affinity.scale(shapely.Point(longitude, latitude).buffer(north), east / north, 1)
        return any(self._shape.intersects(affinity.translate(extent, turn)) for turn in (0, -360, 360))


def _polygons(node: Any) -> Iterator[shapely.Geometry]:
    match node:
        case {"type": "Polygon" | "MultiPolygon"}:
            yield shape(node)
        case {"features": parts} | {"geometries": parts}:
            for part in parts:
                yield from _polygons(part)
        case {"geometry": geometry}:
            yield from _polygons(geometry)
