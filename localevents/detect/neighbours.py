"""Finds the recent posts near a post, or those that share a term with it, in bounded time.

A pool is an array of post numbers, newest first, that starts with the post in question.
"""

import math

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, prefetch
from localevents.detect.scales import SCALES, cell_bits, radius_m
from localevents.detect.window import AHEAD, ERASED, POSTS, TERMS, post_at, term_at
from localevents.geo.distance import METRES_PER_DEGREE, squared_gap
from localevents.geo.geohash import cell_at, column_of, row_of

POOL = 48  # under 64, since DBSCAN and the features keep a pool's members as the bits of one integer
STEPS_A_CELL, STEPS_A_TERM = 32, 40
MOST_COLUMNS = 8  # cells narrow to nothing at the poles
CHAINS = 64  # followed side by side, so that the waits for memory overlap
CELL_HEADS = 1 << 18


@helper
def _head(key: int, scale: int) -> np.int64:
    return (np.int64(key) & (CELL_HEADS - 1)) * SCALES + scale


@helper
def chain_to_cells(posts: np.ndarray, number: int, heads: np.ndarray) -> None:
    """Cells may share a chain. Distance sorts their posts out again."""
    post = post_at(posts, number)
    for scale in range(post["scale"], SCALES):
        head = _head(post["cell"][scale], scale)
        prefetch(heads, _head(post_at(posts, number + 2 * AHEAD)["cell"][scale], scale))
        prefetch(posts, heads[_head(post_at(posts, number + AHEAD)["cell"][scale], scale)] & (POSTS - 1))
        back, last = min(number - heads[head], POSTS), post_at(posts, heads[head])
        heads[head] = number
        repeats = number - back >= post["floor"] and last["voice"] == post["voice"]
        post["earlier"][scale] = back
        post["earlier_voice"][scale] = min(back + last["earlier_voice"][scale], POSTS) if repeats else back


@helper
def gather_near(
    posts: np.ndarray, number: int, scale: int, heads: np.ndarray, pool: np.ndarray, chains: np.ndarray, whole: bool
) -> int:
    """Fills the pool from the cells that the scale's circle touches, and returns its size.

    To count people it is enough to have the latest of each run of posts by one person. A `whole` pool has them all.
    """
    post = post_at(posts, number)
    bits, degrees = cell_bits(scale), radius_m(scale) / METRES_PER_DEGREE
    sideways = min(degrees / max(math.cos(math.radians(post["lat"])), 1e-9), 90.0)
    west = column_of(post["lon"] - sideways, bits)
    columns = min((column_of(post["lon"] + sideways, bits) - west) % (1 << bits) + 1, MOST_COLUMNS)
    reach_m = radius_m(scale) * (2 if whole else 1)
    size = count = 0
    for row in range(row_of(post["lat"] - degrees, bits), row_of(post["lat"] + degrees, bits) + 1):
        for column in range(west, west + columns):
            chains[count] = heads[_head(mix(cell_at(row, column, bits), 0), scale)]
            count += 1
    for _ in range(STEPS_A_CELL):
        followed, count = count, 0
        for chain in range(followed):
            other = chains[chain]
            if other >= (pool[POOL - 1] if size == POOL else post["floor"]):
                neighbour = post_at(posts, other)
                chains[count] = other - (neighbour["earlier"][scale] if whole else neighbour["earlier_voice"][scale])
                prefetch(posts, chains[count] & (POSTS - 1))
                count += 1
                if squared_gap(post, neighbour) <= reach_m**2 and not neighbour["flags"] & ERASED:
                    size = _insert(pool, size, other)
    return size


@helper
def _insert(pool: np.ndarray, size: int, number: int) -> int:
    at = size
    while at > 0 and pool[at - 1] < number:
        at -= 1
    if at == POOL or (at > 0 and pool[at - 1] == number):
        return size
    size = min(size + 1, POOL)
    for index in range(size - 1, at, -1):
        pool[index] = pool[index - 1]
    pool[at] = number
    return size


@helper
def prefetch_sharing(posts: np.ndarray, terms: np.ndarray, chains: np.ndarray, count: int, oldest: int) -> None:
    """Loads what `gather_sharing` will read for each of these terms."""
    for _ in range(STEPS_A_TERM):
        followed, count = count, 0
        for chain in range(followed):
            use = term_at(terms, chains[chain])
            chains[count] = chains[chain] - use["earlier"]
            prefetch(posts, use["post"] & (POSTS - 1))
            prefetch(terms, chains[count] & (TERMS - 1))
            count += chains[count] >= oldest


@helper
def gather_sharing(posts: np.ndarray, terms: np.ndarray, term: int, within_m: float, pool: np.ndarray) -> int:
    """Fills the pool with the posts that used the term, and returns its size."""
    post = post_at(posts, term_at(terms, term)["post"])
    oldest = post_at(posts, post["floor"])["first_term"]
    size = 0
    for _ in range(STEPS_A_TERM):
        if term < oldest:
            break
        use = term_at(terms, term)
        other = post_at(posts, use["post"])
        if squared_gap(post, other) <= within_m**2 and not other["flags"] & ERASED:
            pool[size] = use["post"]
            size += 1
        term -= use["earlier"]
    return size


@helper
def keep_within(posts: np.ndarray, pool: np.ndarray, size: int, metres: float) -> int:
    """Drops the posts that are further than this from the first, and returns the pool's new size."""
    post, kept = post_at(posts, pool[0]), 0
    for index in range(size):
        pool[kept] = pool[index]
        kept += squared_gap(post, post_at(posts, pool[index])) <= metres**2
    return kept
