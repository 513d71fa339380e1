"""The lines of the user's streets and rivers, for drawing maps."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer

LEAST_DOTS = 10  # a street that reaches less far than this is only a smudge
MAIN_ROAD_M = 1000  # the map has no classes of road, so one that reaches this far from its middle counts as main


class Streets(NamedTuple):
    """Straight stretches, street by street from the longest to the shortest."""

    ends: np.ndarray  # by stretch, by its two ends, by longitude and latitude
    length_m: np.ndarray
    name: np.ndarray
    reach_m: np.ndarray  # of the whole street, from its middle
    is_water: np.ndarray

    @property
    def is_main(self) -> np.ndarray:
        return self.reach_m >= MAIN_ROAD_M

    def within(self, south: float, west: float, north: float, east: float, dot_m: float, inked: float) -> "Streets":
        """Those that reach into a box, on a map with so many metres to a dot, of which they may cover a share."""
        across_m = (east - west) * math.cos(math.radians((south + north) / 2)) * METRES_PER_DEGREE
        most_m = inked * across_m * (north - south) * METRES_PER_DEGREE / dot_m
        latitude, east_of = self.ends[:, :, 1], (self.ends[:, :, 0] - (west + east) / 2 + 180) % 360 - 180
        inside = (np.maximum(*latitude.T) >= south) & (np.minimum(*latitude.T) <= north)
        inside &= (np.maximum(*east_of.T) >= (west - east) / 2) & (np.minimum(*east_of.T) <= (east - west) / 2)
        rows = np.flatnonzero(inside & (self.reach_m >= LEAST_DOTS * dot_m))
        return self.take(rows[: np.searchsorted(self.length_m[rows].cumsum(), most_m) + 1])

    def take(self, rows: np.ndarray) -> "Streets":
        return Streets(*(column[rows] for column in self))

    def by_name(self) -> list[list[int]]:
        """The rows of each street in turn, from its longest stretch to its shortest."""
        rows: dict[str, list[int]] = {name: [] for name in self.name}
        for row in np.argsort(-self.length_m, kind="stable").tolist():
            rows[self.name[row]].append(row)
        return list(rows.values())


@lru_cache(maxsize=1)
def streets_of(gazetteer: Gazetteer) -> Streets:
    places = gazetteer.additions.select(["name", "kind", "radius_m", "lines"])
    places = places.filter(places["lines"].is_valid()).sort_by([("radius_m", "descending")]).combine_chunks()
    lines = pc.list_flatten(places["lines"])
    points = pc.list_flatten(lines).to_numpy().astype(float).reshape(-1, 2)
    line = pc.list_parent_indices(lines).to_numpy()[::2]
    joined = line[:-1] == line[1:]
    ends = np.stack([points[:-1], points[1:]], axis=1)[joined]
    place = pc.list_parent_indices(places["lines"]).to_numpy()[line[:-1][joined]]
    east, north = (ends[:, 1] - ends[:, 0]).T
    return Streets(
        ends,
        np.hypot(east * np.cos(np.radians(ends[:, 0, 1])), north) * METRES_PER_DEGREE,
        places["name"].to_numpy()[place],
        places["radius_m"].to_numpy()[place],
        places["kind"].to_numpy()[place] != "street",
    )
