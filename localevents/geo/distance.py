"""Distances on the globe, in metres."""

import math
from typing import Any

from localevents.compiled import helper

EARTH_RADIUS_M = 6_371_000.0
METRES_PER_DEGREE = EARTH_RADIUS_M * math.pi / 180


@helper
def metres(lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> float:
    a, b = math.radians(lat_a), math.radians(lat_b)
    h = math.sin((b - a) / 2) ** 2 + math.cos(a) * math.cos(b) * math.sin(math.radians(lon_b - lon_a) / 2) ** 2
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(min(h, 1.0)))


@helper
def to_space(lat: float, lon: float) -> tuple[float, float, float]:
    """Metres from the Earth's centre. Straight lines between such points measure local distances with no trigonometry,
    and their mean is a centre that holds across the date line."""
    across = EARTH_RADIUS_M * math.cos(math.radians(lat))
    east = math.radians(lon)
    return across * math.cos(east), across * math.sin(east), EARTH_RADIUS_M * math.sin(math.radians(lat))


def from_space(x: float, y: float, z: float) -> tuple[float, float]:
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


@helper
def squared_gap(a: Any, b: Any) -> float:
    """Square metres between two records with the fields x, y and z of `to_space`."""
    return (a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2 + (a["z"] - b["z"]) ** 2
