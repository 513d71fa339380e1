"""Finds the town and the landmark that best name a point."""

import math
from typing import NamedTuple

import numpy as np

from localevents.compiled import helper, kernel
from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.places import CROSSING, DISTRICT, NOWHERE, STATION, STREET, TOWN

_BAND_DEGREES = 0.2
_BAND_STRIDE = 1000.0
_SEARCHES_M = (20_000.0, 300_000.0)  # the wider one is for deserts and coasts
_DISTRICT_CORE = 0.7  # of its radius, which is only a guess from its population
_LANDMARK_REACH_M = 150.0
_STATION_HEAD_START_M, _CROSSING_HEAD_START_M = 80, 40  # people know these better than a shop that is nearer
_SIZE_COUNTS = 0.7  # the power of its radius by which a town's claim reaches; below 1, so that a suburb keeps its name
_OUTSIDE = 1000  # more than any point inside a town costs
_LONGEST_TELLING_STREET_M = 400.0  # a longer street's circle says little about where the street runs


class Grid(NamedTuple):
    """Places in bands of latitude, each from west to east."""

    positions: np.ndarray
    order: np.ndarray


def grid_positions(places: np.ndarray) -> np.ndarray:
    return np.floor(places["latitude"].astype(float) / _BAND_DEGREES) * _BAND_STRIDE + places["longitude"]


def grid_of(places: np.ndarray) -> Grid:
    positions = grid_positions(places)
    order = np.argsort(positions, kind="stable")  # quick, since the shipped places are stored in this order
    return Grid(positions[order], order)


@kernel
def surroundings(places: np.ndarray, grid: Grid, latitude: float, longitude: float) -> tuple[int, int, int]:
    """The town, the district and the landmark at a point; NOWHERE for each that there is not."""
    town = district = landmark = NOWHERE
    town_cost = district_cost = landmark_cost = math.inf
    shrink = max(math.cos(math.radians(latitude)), 0.01)
    for reach_m in _SEARCHES_M:
        reach = reach_m / METRES_PER_DEGREE
        span = min(reach / shrink, 180.0)
        for band in range(math.floor((latitude - reach) / _BAND_DEGREES), int((latitude + reach) // _BAND_DEGREES) + 1):
            for turn in (-360.0, 0.0, 360.0):
                centre = band * _BAND_STRIDE + longitude + turn
                for at in range(_first(grid.positions, centre - span), _first(grid.positions, centre + span)):
                    row = grid.order[at]
                    place = places[row]
                    kind, radius = place["kind"], place["radius_m"]
                    east, north = (grid.positions[at] - centre) * shrink, place["latitude"] - latitude
                    distance = math.sqrt(east * east + north * north) * METRES_PER_DEGREE
                    if kind == TOWN:
                        cost = _cost(distance, radius)
                        if cost < town_cost:
                            town, town_cost = row, cost
                    elif kind == DISTRICT:
                        if distance < _DISTRICT_CORE * radius and _cost(distance, radius) < district_cost:
                            district, district_cost = row, _cost(distance, radius)
                    elif kind >= STATION and distance < radius + _LANDMARK_REACH_M:
                        cost = distance - _STATION_HEAD_START_M * (kind == STATION)
                        cost -= _CROSSING_HEAD_START_M * (kind == CROSSING)
                        if cost < landmark_cost and (kind != STREET or radius < _LONGEST_TELLING_STREET_M):
                            landmark, landmark_cost = row, cost
        if town != NOWHERE:
            break
    if district != NOWHERE and places[district]["parent"] != NOWHERE:
        if places[district]["parent"] != town and town_cost < district_cost:  # across the river, say
            return town, NOWHERE, landmark
        town = places[district]["parent"]
    return town, district, landmark


@helper
def _cost(distance: float, radius: float) -> float:
    """A circle that holds the point beats any other. A city's also covers its neighbours, so size counts for less."""
    return distance / radius**_SIZE_COUNTS if distance < radius else _OUTSIDE + (distance - radius) / math.sqrt(radius)


@helper
def _first(positions: np.ndarray, value: float) -> int:
    low, high = 0, len(positions)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if positions[middle] < value else (low, middle)
    return low
