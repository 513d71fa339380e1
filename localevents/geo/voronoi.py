"""Voronoi cells that follow where people post (Fuchs et al.): small where posts are dense, large where they are few."""

from typing import TYPE_CHECKING, Any

import numpy as np

from localevents.compiled import helper
from localevents.geo.distance import squared_gap

if TYPE_CHECKING:
    from shapely import Geometry

SEED = np.dtype([("along", "f4"), ("x", "f4"), ("y", "f4"), ("z", "f4")])
# Seeds are sorted along this direction. It is skew, so that no road or meridian is likely to lie square to it.
SWEEP = (0.64, 0.48, 0.6)


def choose_seeds(points: np.ndarray, per_cell: int) -> np.ndarray:
    """Halves the points (n by 3, in metres) along their widest axis until about `per_cell` are left in each group.
    The groups' centres are the seeds."""
    halvings = max(0, (len(points) // per_cell).bit_length() - 1)
    groups = points[len(points) % (1 << halvings) :].T[:, None, :]
    for _ in range(halvings):
        widest = np.ptp(groups, axis=2).argmax(axis=0)
        order = np.argsort(groups[widest, np.arange(len(widest))], axis=1, kind="stable")
        groups = np.take_along_axis(groups, order[None], axis=2).reshape(3, 2 * len(widest), -1)
    centres = np.unique(groups.mean(axis=2, dtype=np.float64).T.astype(np.float32), axis=0)
    seeds = np.zeros(len(centres), SEED)
    seeds["x"], seeds["y"], seeds["z"] = centres.T
    seeds["along"] = _along(seeds)
    return np.sort(seeds, order="along")


@helper
def _along(point: Any) -> Any:
    return point["x"] * SWEEP[0] + point["y"] * SWEEP[1] + point["z"] * SWEEP[2]


@helper
def nearest_seed(seeds: np.ndarray, point: Any) -> int:
    """The cell that holds the point. Seeds are tried outwards along the sweep until none can be nearer."""
    along = _along(point)
    low, high = 0, len(seeds) - 1
    while low < high:
        middle = (low + high) // 2
        if seeds[middle]["along"] < along:
            low = middle + 1
        else:
            high = middle
    best, least = low, np.inf
    for step in (1, -1):
        index = low if step == 1 else low - 1
        while 0 <= index < len(seeds) and (seeds[index]["along"] - along) ** 2 <= least:
            gap = squared_gap(seeds[index], point)
            if gap < least:
                best, least = index, gap
            index += step
    return best


def outlines(lat: np.ndarray, lon: np.ndarray, bounds: tuple[float, float, float, float]) -> list["Geometry"]:
    """Each seed's cell in longitude and latitude, in the seeds' order, cut to the bounds (west, south, east, north)."""
    import shapely

    # A degree of longitude is shorter than one of latitude, so cells are found on a plane where both are alike.
    squeeze = np.array([np.cos(np.radians((bounds[1] + bounds[3]) / 2)), 1.0])
    frame = shapely.transform(shapely.box(*bounds), lambda points: points * squeeze)
    points, seed_point = np.unique(np.column_stack([lon, lat]) * squeeze, axis=0, return_inverse=True)
    if len(points) < 2:
        return [shapely.box(*bounds)] * len(lat)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), extend_to=frame, ordered=True))
    return list(shapely.transform(shapely.intersection(cells[seed_point], frame), lambda points: points / squeeze))
