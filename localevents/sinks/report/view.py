"""Where things fall on a map, and which parts of it are taken by labels."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import TypeVar

import numpy as np

from localevents.geo.distance import METRES_PER_DEGREE

Box = tuple[float, float, float, float]
Circle = tuple[float, float, float]  # latitude, longitude and radius in metres
Size = tuple[int, int]
Degrees = TypeVar("Degrees", float, np.ndarray)

PAPER: Size = (960, 640)
PHONE: Size = (400, 400)
LEAST_HEIGHT_M = 4000


class View:
    """An equirectangular projection that fits the given circles, across the date line if that is shorter."""

    def __init__(self, circles: Sequence[Circle], size: Size, least_height_m: float = LEAST_HEIGHT_M) -> None:
        self.width, self.height = width, height = size
        longitudes = sorted(longitude for _, longitude, _ in circles)
        _, start = max((after - before, after) for before, after in pairwise([longitudes[-1] - 360, *longitudes]))
        squeeze = max(math.cos(math.radians(fmean(latitude for latitude, _, _ in circles))), 0.1)
        ys, xs = [], []
        for latitude, longitude, radius_m in circles:
            for reach in (-radius_m / METRES_PER_DEGREE, radius_m / METRES_PER_DEGREE):
                ys.append(latitude + reach)
                xs.append(start + (longitude - start) % 360 + reach / squeeze)
        latitude, longitude = (min(ys) + max(ys)) / 2, (min(xs) + max(xs)) / 2
        tall = max(max(ys) - min(ys), (max(xs) - min(xs)) * squeeze * height / width)
        # Degrees to a pixel, down and across.
        self.tall = max(1.15 * tall, least_height_m / METRES_PER_DEGREE) / height
        self.wide = min(self.tall / squeeze, 360 / width)
        self.north, self.west = latitude + self.tall * height / 2, longitude - self.wide * width / 2
        self.south, self.east = self.north - self.tall * height, self.west + self.wide * width
        self._taken: list[Box] = [(0, height - 44, width / 5, height)]  # by the scale

    def at(self, latitude: Degrees, longitude: Degrees) -> tuple[Degrees, Degrees]:
        east = (longitude - (self.west + self.east) / 2 + 180) % 360 - 180
        return east / self.wide + self.width / 2, (self.north - latitude) / self.tall

    def holds(self, latitude: float, longitude: float) -> bool:
        x, y = self.at(latitude, longitude)
        return 0 < x < self.width and 0 < y < self.height

    def pixels(self, metres: float) -> float:
        return metres / METRES_PER_DEGREE / self.tall

    def claim(self, box: Box) -> bool:
        """Takes the box for a label, if it is on the map and free."""
        left, top, right, bottom = box
        inside = left >= 0 and top >= 0 and right <= self.width and bottom <= self.height
        if free := inside and not any(left < r and a < right and top < b and t < bottom for a, t, r, b in self._taken):
            self._taken.append(box)
        return free
