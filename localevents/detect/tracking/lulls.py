"""A throng gives much the same cluster every second. Once one is known to be of it, its likes are passed over."""

from typing import NamedTuple

import numpy as np

from localevents.detect.scales import CITY
from localevents.detect.window import POSTS, Window

LULL_S = 300.0
LULLS = 1 << 12  # a new one takes the place of another with the same low bits


class Likes(NamedTuple):
    """Keys that a cluster shares with others of its kind of happening."""

    here: int  # at the same scale, in the same cell
    in_city: int
    clock: float


class Lulls:
    def __init__(self) -> None:
        self.table = np.zeros(LULLS, [("key", "i8"), ("until", "f8")])

    def covers(self, likes: Likes) -> bool:
        rows = (self.table[key % LULLS].tolist() for key in likes[:2])
        return any(key in likes[:2] and likes.clock < until for key, until in rows)

    def begin(self, likes: Likes, fills_the_city: bool) -> None:
        key = likes.in_city if fills_the_city else likes.here
        self.table[key % LULLS] = key, likes.clock + LULL_S


def likes_of(window: Window, cluster: np.void) -> Likes:
    post, category, scale = window.posts[cluster["post"] % POSTS], int(cluster["category"]), int(cluster["scale"])
    cells = post["cell"].tolist()
    return Likes(hash((category, scale, cells[scale])), hash((category, cells[max(scale, CITY)])), float(post["clock"]))
