"""Activity and mood in geohash cells at every scale, and in Voronoi cells."""

from typing import Any

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, kernel
from localevents.detect.scales import CITY, DISTRICT, SCALES, cell_bits
from localevents.detect.signals.rhythm import CELL, clear, count, feel, shares, surprise
from localevents.detect.tallies import locate, new_table, prefetch_key
from localevents.detect.window import AHEAD, FRESH, POSTS, Window, post_at
from localevents.geo.geohash import cell_of
from localevents.geo.voronoi import SEED, choose_seeds, nearest_seed
from localevents.records import EMOTIONS

ALARM = (EMOTIONS.index("fear"), EMOTIONS.index("anger"))
ALARM_WEIGHT = 0.3  # fear and anger are a worse mood than their words alone

GEOHASH_CELLS = 1 << 17
VORONOI_SAMPLE = 1 << 15  # the latest posts, from which seeds are chosen and their cells' rhythms learned
POSTS_A_VORONOI_CELL = 64
SEED_SAMPLE_STEP = 8
BACKDROP_POSTS = 500


class GeohashCells:
    """Activity and mood in a post's cell at each scale."""

    fields: tuple[tuple, ...] = (
        ("activity", "f4", SCALES), ("mood", "f4", SCALES),  # surprise
        ("usual_mood", "f4"),
        ("backdrop", "f4"),  # how much the latest posts of the whole feed sound like happenings
        ("history", "f4"),  # posts of the feed that the baselines rest on
    )  # fmt: skip

    def __init__(self) -> None:
        self.state = {"geohash": new_table(GEOHASH_CELLS, CELL), "geohash_feed": np.zeros(1, CELL)}

    def watch(self, window: Window, start: int, end: int) -> None:
        _watch_geohash_cells(window.posts, start, end, self.state["geohash"], self.state["geohash_feed"])


class VoronoiCells:
    """The same in cells that are redrawn to follow where people post."""

    fields: tuple[tuple, ...] = (("voronoi_voices", "f4"), ("voronoi_usual", "f4"), ("voronoi_mood", "f4"))

    def __init__(self) -> None:
        most_seeds = VORONOI_SAMPLE // POSTS_A_VORONOI_CELL
        self.state = {
            "voronoi": np.zeros(most_seeds, CELL),
            "voronoi_feed": np.zeros(1, CELL),
            "seeds": np.zeros(most_seeds, SEED),
            "seeding": np.array([0, 2 * POSTS_A_VORONOI_CELL]),  # how many there are, and the post that renews them
        }

    @property
    def seeds(self) -> np.ndarray:
        return self.state["seeds"][: self.state["seeding"][0]]

    def watch(self, window: Window, start: int, end: int) -> None:
        posts, state = window.posts, self.state
        while (due := int(state["seeding"][1])) < end:
            self._watch_voronoi(posts, start, due, report=True)
            self._renew_seeds(posts, due)
            start = due
        self._watch_voronoi(posts, start, end, report=True)

    def _watch_voronoi(self, posts: np.ndarray, start: int, end: int, report: bool) -> None:
        _watch_voronoi_cells(posts, start, end, self.seeds, self.state["voronoi"], self.state["voronoi_feed"], report)

    def _renew_seeds(self, posts: np.ndarray, now: int) -> None:
        oldest = max(1, now - VORONOI_SAMPLE)
        rows = np.arange(oldest, now, SEED_SAMPLE_STEP) % POSTS
        points = np.column_stack([posts[axis][rows] for axis in "xyz"])
        seeds = choose_seeds(points, POSTS_A_VORONOI_CELL // SEED_SAMPLE_STEP)
        self.state["seeds"][: len(seeds)] = seeds
        self.state["seeding"][:] = len(seeds), now + min(now // 2, 2 * VORONOI_SAMPLE)
        self.state["voronoi"][:] = self.state["voronoi_feed"][:] = np.zeros(1, CELL)
        self._watch_voronoi(posts, oldest, now, report=False)


@helper
def _feed_posts(posts: np.ndarray, number: int) -> float:
    """The posts that the feed brought since the located one before."""
    return post_at(posts, number)["ordinal"] - post_at(posts, number - 1)["ordinal"]


@helper
def _feeling(post: Any) -> float:
    return post["sentiment"] - (ALARM_WEIGHT if post["emotion"] in ALARM else 0.0)


@helper
def _cell_key(post: Any, scale: int) -> int:
    return mix(cell_of(post["lat"], post["lon"], cell_bits(scale)), 0)


@kernel
def _watch_geohash_cells(posts: np.ndarray, start: int, end: int, cells: np.ndarray, feeds: np.ndarray) -> None:
    feed = feeds[0]
    for number in range(start, end):
        post = post_at(posts, number)
        coming = post_at(posts, min(number + AHEAD, end - 1))
        for scale in range(coming["scale"], CITY):
            prefetch_key(cells, _cell_key(coming, scale))
        count(feed, feed, post, _feed_posts(posts, number))
        post["history"] = feed["past"]
        backdrop = post_at(posts, number - 1)["backdrop"]
        post["backdrop"] = backdrop + (post["happening"] - backdrop) / BACKDROP_POSTS
        voices = post["weight"] if post["flags"] & FRESH else 0.0
        for scale in range(post["scale"], SCALES):
            key = _cell_key(post, scale)
            post["cell"][scale] = key
            index, found = locate(cells, key, post["period"])
            cell = cells[index]
            if not found:
                clear(cell)
            count(cell, feed, post, voices)
            usual, present = shares(cell, feed)
            post["usual_share"][scale], post["present_share"][scale] = usual, present
            post["activity"][scale] = surprise(cell["voices"] - 1, usual * feed["voices"])
            post["mood"][scale] = feel(cell, _feeling(post), voices) if voices else 0.0
            if scale <= max(DISTRICT, post["scale"]):
                post["usual_mood"] = cell["usual_mood"]


@kernel
def _watch_voronoi_cells(
    posts: np.ndarray, start: int, end: int, seeds: np.ndarray, cells: np.ndarray, feeds: np.ndarray, report: bool
) -> None:
    feed = feeds[0]
    for number in range(start, end):
        post = post_at(posts, number)
        count(feed, feed, post, _feed_posts(posts, number))
        observed = usual = mood = 0.0
        if len(seeds) and post["flags"] & FRESH and post["scale"] <= DISTRICT:
            cell = cells[nearest_seed(seeds, post)]
            count(cell, feed, post, post["weight"])
            observed, usual = cell["voices"], shares(cell, feed)[0] * feed["voices"]
            mood = feel(cell, _feeling(post), post["weight"])
        if report:
            post["voronoi_voices"], post["voronoi_usual"], post["voronoi_mood"] = observed, usual, mood
