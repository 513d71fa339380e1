"""One cell's weekly rhythm and usual mood. Geohash cells and Voronoi cells are both watched this way.

A cell's activity is measured as a share of the whole feed, so a feed that doubles or stalls surprises no cell.
"""

import math
from typing import Any

import numpy as np

from localevents.compiled import helper
from localevents.detect.scales import PERIOD_S

PARTS_A_DAY = int(86400 // PERIOD_S)
PARTS = 7 * PARTS_A_DAY
KEPT_EACH_WEEK = 0.8
RECENT_S = 1800.0  # how fast recent activity fades
MOOD_BINS = 12

CELL = np.dtype(
    [
        ("key", "u4"),
        ("period", "i4"),
        ("past", "f4"), ("previous", "f4"), ("current", "f4"),  # as in a tally
        ("part", "i2"), ("previous_part", "i2"),  # the parts of the week that those two periods were
        ("usual_share", "f4"),
        ("voices", "f4"), ("mood", "f4"),  # recent, fading
        ("usual_mood", "f4"),
        ("seen", "f8"),
        ("moods", "f4", MOOD_BINS),  # kernel density of its past moods, from -1 to 1
        ("week", "f4", PARTS),
    ],
    align=True,
)  # fmt: skip


@helper
def surprise(observed: float, expected: float) -> float:
    """The log-likelihood ratio of a Poisson count above its expectation; 0 at or below it."""
    if observed <= expected:
        return 0.0
    return observed * math.log(observed / max(expected, 1e-6)) - observed + expected


@helper
def clear(cell: Any) -> None:
    cell["past"] = cell["previous"] = cell["current"] = cell["voices"] = cell["mood"] = cell["usual_mood"] = 0
    cell["period"] = cell["part"] = cell["previous_part"] = cell["seen"] = 0
    for index in range(MOOD_BINS):
        cell["moods"][index] = 0
    for index in range(PARTS):
        cell["week"][index] = 0


@helper
def count(cell: Any, feed: Any, post: Any, voices: float) -> None:
    """Adds to a cell. The feed is a cell too, and is counted first."""
    if cell["period"] != post["period"]:
        _begin_period(cell, post)
        cell["usual_share"] = _usual_share(cell, feed)
    cell["voices"] = cell["voices"] * math.exp((cell["seen"] - post["clock"]) / RECENT_S) + voices
    cell["seen"] = post["clock"]
    cell["current"] += voices


@helper
def _begin_period(cell: Any, post: Any) -> None:
    week = cell["week"]
    cell["past"] += cell["previous"]
    week[cell["previous_part"]] += cell["previous"]
    cell["previous"], cell["previous_part"] = cell["current"], cell["part"]
    if post["period"] > cell["period"] + 1:
        cell["past"] += cell["previous"]
        week[cell["previous_part"]] += cell["previous"]
        cell["previous"] = 0
    weeks = post["period"] // PARTS - cell["period"] // PARTS
    if weeks:
        kept = KEPT_EACH_WEEK**weeks
        cell["past"] *= kept
        for index in range(PARTS):
            week[index] *= kept
    cell["current"], cell["period"], cell["part"] = 0, post["period"], int(post["clock"] // PERIOD_S) % PARTS


@helper
def _usual_share(cell: Any, feed: Any) -> float:
    """The share at this time of the week, drawn towards that at this time of any day, and that towards the overall."""
    overall = cell["past"] / (feed["past"] + 1)
    days = feed_days = 0.0
    for index in range(cell["part"] % PARTS_A_DAY, PARTS, PARTS_A_DAY):
        days += _around(cell["week"], index)
        feed_days += _around(feed["week"], index)
    pull = feed["past"] / PARTS_A_DAY / 2 + 1
    daily = (days + overall * pull) / (feed_days + pull)
    pull = feed_days / 2 + 1
    return (_around(cell["week"], cell["part"]) + daily * pull) / (_around(feed["week"], cell["part"]) + pull)


@helper
def _around(week: np.ndarray, part: int) -> float:
    return week[part] + 0.5 * week[(part + PARTS - 1) % PARTS] + 0.25 * week[(part + 1) % PARTS]


@helper
def shares(cell: Any, feed: Any) -> tuple[float, float]:
    """The cell's usual and present share of the feed. Until there is history, the present stands in for it."""
    present = (cell["previous"] + cell["current"]) / (feed["previous"] + feed["current"])
    trust = feed["past"] / (feed["past"] + 100)
    unseen = 0.5 / (feed["past"] + feed["previous"] + feed["current"] + 100)
    return trust * cell["usual_share"] + (1 - trust) * present + unseen, present


@helper
def feel(cell: Any, feeling: float, weight: float) -> float:
    """Moves the cell's mood, and returns how rare such a mood is there: -log of its tail in the density (TwInsight)."""
    cell["mood"] += weight * (feeling - cell["mood"]) * max(0.2, 1 / (cell["voices"] + 1))
    moods = cell["moods"]
    place = min(max((cell["mood"] + 1) / 2, 0.0), 0.999) * (MOOD_BINS - 1)
    lower, toward_upper = int(place), place % 1
    total = below = 0.0
    for index in range(MOOD_BINS):
        total += moods[index]
        below += moods[index] * min(max(place - index + 0.5, 0.0), 1.0)
    if total > 2000:
        for index in range(MOOD_BINS):
            moods[index] *= 0.9
    moods[lower] += weight * (1 - toward_upper)
    moods[lower + 1] += weight * toward_upper
    cell["usual_mood"] += weight * (feeling - cell["usual_mood"]) / (total + 1)
    return -math.log((2 * min(below, total - below) + 1) / (total + 1))
