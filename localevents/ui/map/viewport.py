"""Which part of the world is on screen, measured in Braille dots: two across a terminal cell and four down."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from localevents.geo.distance import METRES_PER_DEGREE

DOTS_ACROSS, DOTS_DOWN = 2, 4
FINEST_M = 2.0
MARGIN = 1.1


class Box(NamedTuple):
    """`west` may be below -180 and `east` above 180, so that a box over the date line is still one box."""

    south: float
    west: float
    north: float
    east: float


WORLD = Box(-55, -180, 75, 180)


@dataclass(frozen=True)
class Viewport:
    """A plate carrée whose scale is true at its centre."""

    latitude: float = 20
    longitude: float = 0
    degrees_per_dot: float = 2
    columns: int = 1
    rows: int = 1

    @property
    def width(self) -> int:
        return self.columns * DOTS_ACROSS

    @property
    def height(self) -> int:
        return self.rows * DOTS_DOWN

    @property
    def metres_per_dot(self) -> float:
        return self.degrees_per_dot * METRES_PER_DEGREE

    @property
    def longitude_per_dot(self) -> float:
        return self.degrees_per_dot / _squeeze(self.latitude)

    @property
    def box(self) -> Box:
        across = min(180, self.longitude_per_dot * self.width / 2)
        down = self.degrees_per_dot * self.height / 2
        south, north = max(-90, self.latitude - down), min(90, self.latitude + down)
        return Box(south, self.longitude - across, north, self.longitude + across)

    def project(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Dots from the left and from the top, going the shorter way round the globe."""
        east = wrapped(np.asarray(longitude, float) - self.longitude)
        south = self.latitude - np.asarray(latitude, float)
        return east / self.longitude_per_dot + self.width / 2, south / self.degrees_per_dot + self.height / 2

    def project_path(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """As `project`, but a line that passes behind the globe is not torn across the screen."""
        x, y = self.project(latitude, longitude)
        return np.unwrap(x, period=360 / self.longitude_per_dot), y

    def cell(self, latitude: float, longitude: float) -> tuple[int, int]:
        x, y = self.project(latitude, longitude)
        return math.floor(x / DOTS_ACROSS), math.floor(y / DOTS_DOWN)

    def shows(self, latitude: float, longitude: float) -> bool:
        column, row = self.cell(latitude, longitude)
        return 0 <= column < self.columns and 0 <= row < self.rows

    def resized(self, columns: int, rows: int) -> Self:
        return replace(self, columns=max(1, columns), rows=max(1, rows))

    def centred(self, latitude: float, longitude: float) -> Self:
        return replace(self, latitude=max(-90, min(90, latitude)), longitude=float(wrapped(longitude)))

    def panned(self, columns: float, rows: float) -> Self:
        return self.centred(
            self.latitude - rows * DOTS_DOWN * self.degrees_per_dot,
            self.longitude + columns * DOTS_ACROSS * self.longitude_per_dot,
        )

    def zoomed(self, factor: float, at: tuple[int, int] | None = None) -> Self:
        """Closer by `factor`. The ground under the cell `at`, or else under the centre, stays where it is."""
        across, down = (at[0] + 0.5 - self.columns / 2, at[1] + 0.5 - self.rows / 2) if at else (0, 0)
        closer = self._scaled(self.degrees_per_dot / factor)
        shift = self.degrees_per_dot - closer.degrees_per_dot
        closer = closer.centred(self.latitude - down * DOTS_DOWN * shift, self.longitude)
        east = across * DOTS_ACROSS * (self.longitude_per_dot - closer.longitude_per_dot)
        return closer.centred(closer.latitude, self.longitude + east)

    def fitted(self, box: Box) -> Self:
        middle = self.centred((box.south + box.north) / 2, (box.west + box.east) / 2)
        across = (box.east - box.west) * _squeeze(middle.latitude) / self.width
        return middle._scaled(MARGIN * max(across, (box.north - box.south) / self.height))

    def _scaled(self, degrees_per_dot: float) -> Self:
        whole_world = MARGIN * max(360 / self.width, 180 / self.height)
        return replace(self, degrees_per_dot=max(FINEST_M / METRES_PER_DEGREE, min(whole_world, degrees_per_dot)))


def box_around(latitude: float, longitude: float, radius_m: float) -> Box:
    down = radius_m / METRES_PER_DEGREE
    across = down / _squeeze(latitude)
    return Box(latitude - down, longitude - across, latitude + down, longitude + across)


def box_of_most(latitude: np.ndarray, longitude: np.ndarray) -> Box:
    """Where the points are, leaving out the few that lie far from the rest."""
    angle = np.radians(longitude)
    middle = math.degrees(math.atan2(np.sin(angle).sum(), np.cos(angle).sum()))
    points = np.column_stack([latitude, middle + wrapped(longitude - middle)])
    low, high = np.quantile(points, (0.1, 0.9), axis=0, method="nearest")
    reach = (high - low).max() / 2
    near = points[((points >= low - reach) & (points <= high + reach)).all(axis=1)]
    (south, west), (north, east) = np.quantile(near, (0.01, 0.99), axis=0, method="nearest").tolist()
    least = box_around((south + north) / 2, (west + east) / 2, 1000)
    return Box(min(south, least.south), min(west, least.west), max(north, least.north), max(east, least.east))


def wrapped(longitude: ArrayLike) -> np.ndarray:
    return (np.asarray(longitude) + 180) % 360 - 180


def _squeeze(latitude: float) -> float:
    return max(0.05, math.cos(math.radians(latitude)))
