"""DBSCAN (Ester et al.) in space and time, for the one cluster that a given post belongs to."""

import numpy as np

from localevents.compiled import helper
from localevents.detect.window import post_at
from localevents.geo.distance import squared_gap

LEAST_NEIGHBOURS = 3  # counting the post itself


@helper
def cluster_around_first(posts: np.ndarray, pool: np.ndarray, size: int, metres: float, seconds: float) -> int:
    """The cluster grown from the pool's first post, as a bit for each place in the pool; 0 if that post is no core."""
    cluster, waiting = 0, 1
    visited = 0
    while waiting:
        index = 0
        while not waiting >> index & 1:
            index += 1
        visited |= 1 << index
        post = post_at(posts, pool[index])
        near = count = 0
        for other in range(size):
            neighbour = post_at(posts, pool[other])
            if squared_gap(post, neighbour) <= metres**2 and abs(post["time"] - neighbour["time"]) <= seconds:
                near |= 1 << other
                count += 1
        if count >= LEAST_NEIGHBOURS:
            cluster |= near
        waiting = cluster & ~visited if cluster != (1 << size) - 1 else 0
    return cluster
