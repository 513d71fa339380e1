"""What a gazetteer holds about a place, and how places lie to each other."""

from typing import Literal, get_args

import numpy as np

from localevents.compiled import helper
from localevents.geo.distance import METRES_PER_DEGREE, metres

# An area has no government: an island, a sea, a mountain range, the Middle East.
Kind = Literal["area", "country", "state", "county", "town", "district", "station", "venue", "street", "crossing"]
KINDS: tuple[Kind, ...] = get_args(Kind)
AREA, COUNTRY, STATE, COUNTY, TOWN, DISTRICT, STATION, VENUE, STREET, CROSSING = range(len(KINDS))

NOWHERE = -1
OUTSKIRTS = 0.3  # of a place's radius: how far it may reach beyond its circle, since no place is round
PLACE = np.dtype(
    [
        ("latitude", np.float32),
        ("longitude", np.float32),
        ("radius_m", np.float32),
        ("population", np.int32),
        ("parent", np.int32),  # the next larger place that it belongs to, or NOWHERE
        ("kind", np.uint8),
    ]
)


@helper
def within(place: np.void, latitude: float, longitude: float, margin_m: float) -> bool:
    """Whether a point lies in the place's circle, widened by a margin."""
    reach = place["radius_m"] + margin_m
    if not abs(place["latitude"] - latitude) * METRES_PER_DEGREE <= reach:
        return False
    return metres(float(place["latitude"]), float(place["longitude"]), latitude, longitude) <= reach


@helper
def near(a: np.void, b: np.void, margin_m: float) -> bool:
    return within(a, float(b["latitude"]), float(b["longitude"]), float(b["radius_m"]) + margin_m)


@helper
def inside(places: np.ndarray, inner: int, outer: int) -> bool:
    """By who governs it where that is known, and otherwise by the outer place's circle."""
    small, large = places[inner], places[outer]
    parent = small["parent"]
    if parent != NOWHERE and COUNTRY <= large["kind"] <= COUNTY:
        while parent != NOWHERE and parent != outer:
            parent = places[parent]["parent"]
        return parent == outer
    if small["radius_m"] >= large["radius_m"] or small["kind"] == large["kind"] == COUNTRY:
        return False
    return within(large, float(small["latitude"]), float(small["longitude"]), OUTSKIRTS * large["radius_m"])


def town_radius_m(population: np.ndarray | float) -> np.ndarray:
    """About 2 km for 10,000 people and 10 km for a million."""
    return np.minimum(1000 + 9 * np.sqrt(population), 25_000)
