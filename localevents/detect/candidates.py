"""The funnel: tests each post against the signals, and clusters around the few that trip one.

Each test is a scan statistic. It tries every span of time back from the post, and keeps the span in which the number
of voices is least like the usual one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, kernel
from localevents.detect.admission import ANYTHING
from localevents.detect.dbscan import LEAST_NEIGHBOURS, cluster_around_first
from localevents.detect.neighbours import (
    CELL_HEADS,
    CHAINS,
    POOL,
    chain_to_cells,
    gather_near,
    gather_sharing,
    keep_within,
    prefetch_sharing,
)
from localevents.detect.scales import CITY, CORNER, DISTRICT, PROVINCE, SCALES, STREETS, WINDOW_S, radius_m
from localevents.detect.signals.rhythm import surprise
from localevents.detect.signals.words import rate_of
from localevents.detect.window import CHUNK_POSTS, CONCEPT, FRESH, HAS_HASHTAG, TAG, Window, post_at, term_at
from localevents.geo.distance import squared_gap

BY_PLACE, BY_WORD, BY_CONCEPT = range(3)
NO_TERM = np.int64(0)

# The surprise at which each signal trips.
PLACE_TRIP, WORD_TRIP, CONCEPT_TRIP = 2.0, 6.5, 2.5
CELL_TRIP, MOOD_TRIP = 5.0, 4.0
COST_OF_A_SCALE = 0.5  # of two equally surprising circles, the smaller is the better account
WIDE_HAPPENING = 0.28  # beyond a few streets, only posts that sound like a happening start a cluster
OVERDISPERSION = 1.3  # real counts vary more than Poisson ones
SLACK_S = 60.0  # so that posts of one instant still have a span
CHAIN_REACH = 1.25  # a cluster may chain a little further back than the span that tripped
LEAST_VOICES = 1.15  # by weight, among at least three people
SEARCHES_AHEAD = 16

# A surge of posts would otherwise be clustered once for each.
CROWD, CROWD_S, CROWD_STEP = 16, 300.0, 16
SURGE_STEP, SURGE_HAPPENING = 64, 0.5
SURGES, SURGE = 1 << 14, np.dtype([("key", "u4"), ("voices", "f4"), ("clock", "f8")])

CANDIDATE = np.dtype(
    [
        ("post", "i8"),  # the one that tripped
        ("term", "i8"),  # the one that burst, unless it was found by place
        ("by", "i4"), ("scale", "i4"),
        ("surprise", "f4"), ("voices", "f4"), ("expected", "f4"), ("span_s", "f4"),
        ("near_voices", "f4"), ("near_expected", "f4"), ("near_span_s", "f4"),  # all activity there, whatever it says
        ("category", "i4"),  # that most of its people tell of, once it is measured
        ("size", "i4"),
        ("members", "i8", POOL),
    ],
    align=True,
)  # fmt: skip


class Search(NamedTuple):
    heads: np.ndarray  # the newest post of each cell
    surges: np.ndarray  # these two last, and the rest is scratch
    pool: np.ndarray
    voices: np.ndarray
    cells: np.ndarray
    chains: np.ndarray
    found: np.ndarray


def new_search() -> Search:
    found = np.zeros(3 * CHUNK_POSTS, CANDIDATE)
    heads, pool = np.zeros(CELL_HEADS * SCALES, np.int64), np.zeros(POOL, np.int64)
    return Search(
        heads,
        np.zeros(SURGES, SURGE),
        pool,
        np.zeros(POOL, np.uint32),
        np.zeros(POOL, np.uint32),
        np.zeros(CHAINS, np.int64),
        found,
    )


@kernel
def find_candidates(window: Window, start: int, end: int, search: Search) -> int:
    """Fills `search.found` in the order of the posts, and returns how many there are."""
    count = prefetched = 0
    for number in range(start, end):
        post = post_at(window.posts, number)
        chain_to_cells(window.posts, number, search.heads)
        if not _is_tested(post) or (_is_one_of_a_surge(post, search.surges) and number % SURGE_STEP):
            continue
        if number >= prefetched:
            prefetched = _prefetch_searches(window, number, end, search.chains)
        for by in range(3):
            candidate = search.found[count]
            candidate["post"], candidate["by"], candidate["surprise"] = number, by, 0
            if by == BY_PLACE:
                _test_place(window, search, candidate)
            else:
                _test_terms(window, search, candidate)
            if candidate["surprise"] > 0 and not _is_passed_over(candidate):
                count += _cluster(window, search, candidate)
    return count


@helper
def _is_tested(post: Any) -> bool:
    return post["happening"] >= WIDE_HAPPENING or post["flags"] & (FRESH | HAS_HASHTAG) != 0


@helper
def _widest_search(post: Any, term: Any) -> int:
    """The scale up to which other uses of the term are looked for, or -1."""
    widest = CORNER if term["key"] == ANYTHING else PROVINCE if post["happening"] >= WIDE_HAPPENING else STREETS
    is_worth_it = term["echoed"] or (term["lately"] > 1 and (widest == PROVINCE or term["kind"] == TAG))
    return widest if is_worth_it and widest >= post["scale"] else -1


@helper
def _prefetch_searches(window: Window, number: int, end: int, chains: np.ndarray) -> int:
    """For the terms of some posts from this one on. Returns the first post that is not among them."""
    count, oldest = 0, post_at(window.posts, post_at(window.posts, number)["floor"])["first_term"]
    while number < end and count < SEARCHES_AHEAD:
        post = post_at(window.posts, number)
        for term in range(post["first_term"], post["end_term"] if _is_tested(post) else 0):
            chains[count] = term
            count += _widest_search(post, term_at(window.terms, term)) >= 0
        number += 1
    prefetch_sharing(window.posts, window.terms, chains, count, oldest)
    return number


@helper
def _is_passed_over(candidate: Any) -> bool:
    crowded = candidate["surprise"] > 0 and candidate["voices"] >= CROWD and candidate["span_s"] < CROWD_S
    return crowded and candidate["post"] % CROWD_STEP != 0


@helper
def _is_one_of_a_surge(post: Any, surges: np.ndarray) -> bool:
    """Whether a crowd in this city has just told of the same kind of happening. Other kinds are still all tested."""
    if post["happening"] < WIDE_HAPPENING or post["scale"] > CITY:
        return False
    key = np.uint32(mix(post["cell"][CITY], post["category"]))
    surge = surges[key & (SURGES - 1)]
    if surge["key"] != key:
        surge["key"], surge["voices"] = key, 0
    is_new = post["happening"] >= SURGE_HAPPENING and post["flags"] & FRESH != 0
    surge["voices"] = surge["voices"] * math.exp(min(surge["clock"] - post["clock"], 0) / CROWD_S) + is_new
    surge["clock"] = post["clock"]
    return surge["voices"] > CROWD


@helper
def _test_place(window: Window, search: Search, candidate: Any) -> None:
    """Scans the post's own corner, and any wider cell whose activity or mood is unusual."""
    posts = window.posts
    post = post_at(posts, candidate["post"])
    voronoi = (
        surprise(post["voronoi_voices"] - 1, post["voronoi_usual"]) > CELL_TRIP or post["voronoi_mood"] > MOOD_TRIP
    )
    telling = post["happening"] >= WIDE_HAPPENING
    for scale in range(post["scale"], SCALES if telling else DISTRICT):
        unusual = post["activity"][scale] > CELL_TRIP or post["mood"][scale] > MOOD_TRIP
        stirring = scale == CORNER and (telling or post["activity"][scale] > 0)
        if stirring or unusual or (voronoi and scale <= DISTRICT):
            size = gather_near(posts, candidate["post"], scale, search.heads, search.pool, search.chains, False)
            if size >= LEAST_NEIGHBOURS:
                _scan(window, search, size, candidate, scale, NO_TERM, PLACE_TRIP if scale == CORNER else CELL_TRIP)
                if _is_passed_over(candidate):
                    return


@helper
def _test_terms(window: Window, search: Search, candidate: Any) -> None:
    post = post_at(window.posts, candidate["post"])
    trip = CONCEPT_TRIP if candidate["by"] == BY_CONCEPT else WORD_TRIP
    for number in range(post["first_term"], post["end_term"]):
        term = term_at(window.terms, number)
        widest = _widest_search(post, term)
        if widest >= 0 and (term["kind"] == CONCEPT) == (candidate["by"] == BY_CONCEPT):
            size = gather_sharing(window.posts, window.terms, number, radius_m(widest), search.pool)
            for scale in range(widest, post["scale"] - 1, -1):
                if size < LEAST_NEIGHBOURS:
                    break
                _scan(window, search, size, candidate, scale, number, trip)
                if _is_passed_over(candidate):
                    return
                size = keep_within(window.posts, search.pool, size, radius_m(scale) / 4)


@helper
def _scan(window: Window, search: Search, size: int, candidate: Any, scale: int, term: int, trip: float) -> None:
    """Keeps this circle in the candidate if it trips and is the best so far."""
    best, voices, expected, span_s = _best_span(window, search, size, scale, term)
    best -= COST_OF_A_SCALE * scale
    if best >= trip and best > candidate["surprise"]:
        candidate["term"], candidate["scale"], candidate["surprise"] = term, scale, best
        candidate["voices"], candidate["expected"], candidate["span_s"] = voices, expected, span_s


@helper
def _best_span(window: Window, search: Search, size: int, scale: int, term: int) -> tuple[float, float, float, float]:
    """The surprise, voices, expected voices and seconds of the pool's most surprising span.

    If the pool shares a term, the question is only whether that is unusual: the place being busy is no news.
    """
    post = post_at(window.posts, search.pool[0])
    best = best_voices = best_expected = best_span_s = voices = share = span_s = 0.0
    people = cells = voice_bits = cell_bits = 0
    for index in range(size):
        other = post_at(window.posts, search.pool[index])
        if other["scale"] > scale or squared_gap(post, other) > radius_m(scale) ** 2:
            continue
        if abs(post["time"] - other["time"]) > WINDOW_S:  # a backlog lies in the window beside today's posts
            continue
        if _is_among(other["voice"], search.voices, people, voice_bits):
            continue
        search.voices[people], voice_bits = other["voice"], voice_bits | _bit(other["voice"])
        people += 1
        voices += other["weight"]
        span_s = max(span_s, abs(post["time"] - other["time"]))
        # A busy spot can lie across cells, so the usual is that of every cell that these people are in.
        if not _is_among(other["cell"][scale], search.cells, cells, cell_bits):
            search.cells[cells], cell_bits = other["cell"][scale], cell_bits | _bit(other["cell"][scale])
            cells += 1
            share += max(other["usual_share"][scale], other["present_share"][scale] if term else 0.0)
        if people >= LEAST_NEIGHBOURS and voices >= LEAST_VOICES:
            expected = share * (post["ordinal"] - other["ordinal"] + 1)
            if term:
                expected *= rate_of(term_at(window.terms, term), post, scale <= max(STREETS, post["scale"]), people)
            # The post itself is a given, so only the others can surprise.
            unusual = surprise(voices - post["weight"], OVERDISPERSION * expected)
            if unusual > best or not best_voices:
                best, best_voices, best_expected, best_span_s = unusual, voices, expected, span_s
    return best, best_voices, best_expected, best_span_s


@helper
def _bit(key: int) -> np.int64:
    return 1 << (np.int64(key) & 63)


@helper
def _is_among(key: int, keys: np.ndarray, count: int, bits: int) -> bool:
    """`bits` has the bit of each key, which settles most cases at once."""
    for index in range(count - 1 if bits & _bit(key) else -1, -1, -1):  # noqa: SIM110 (kernels have no generators)
        if keys[index] == key:
            return True
    return False


@helper
def _cluster(window: Window, search: Search, candidate: Any) -> bool:
    """Runs DBSCAN at the scale that tripped, over the posts near it or, if a term burst, over those that share it."""
    posts, pool, scale = window.posts, search.pool, np.int64(candidate["scale"])
    post = post_at(posts, candidate["post"])
    size = gather_near(posts, candidate["post"], scale, search.heads, pool, search.chains, True)
    _, voices, expected, span_s = _best_span(window, search, size, scale, NO_TERM)
    candidate["near_voices"], candidate["near_expected"], candidate["near_span_s"] = voices, expected, span_s
    if candidate["by"] != BY_PLACE:
        size = gather_sharing(posts, window.terms, candidate["term"], 2 * radius_m(scale), pool)
    seconds = candidate["span_s"] + SLACK_S
    kept = 0
    for index in range(size):
        other = post_at(posts, pool[index])
        if other["scale"] <= scale and abs(post["time"] - other["time"]) <= min(CHAIN_REACH * seconds, WINDOW_S):
            pool[kept] = pool[index]
            kept += 1
    cluster = cluster_around_first(posts, pool, kept, radius_m(scale), seconds)
    candidate["size"] = 0
    for index in range(kept):
        if cluster >> index & 1:
            candidate["members"][candidate["size"]] = pool[index]
            candidate["size"] += 1
    return candidate["size"] > 0
