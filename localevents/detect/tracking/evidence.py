"""Why an event was raised, in numbers and in phrases, and how severe it is."""

import numpy as np

from localevents.detect.scales import radius_m
from localevents.detect.tracking.summaries import Keyword
from localevents.records import Category, Severity, Signal

DANGEROUS: set[Category] = {"fire", "explosion", "crash", "crime", "flood", "earthquake"}
DISRUPTIVE: set[Category] = {"storm", "outage", "transport", "protest"}


def severity(category: Category, people: int) -> Severity:
    """Each rise alerts again, so the steps are far apart."""
    if category in DANGEROUS:
        return "high" if people >= 25 else "medium"
    if category in DISRUPTIVE:
        return "high" if people >= 100 else "medium" if people >= 15 else "low"
    return "low"


def signals(candidate: np.void, posts: np.ndarray, words: list[Keyword]) -> dict[str, Signal]:
    """The evidence for a candidate, whose `posts` are newest first."""
    post, scale = posts[0], int(candidate["scale"])
    seen, usual = round(float(candidate["near_voices"])), _rounded(candidate["near_expected"])
    minutes = max(1, round(float(candidate["near_span_s"]) / 60))
    within = f"{radius_m(scale):.0f} m" if scale < 2 else f"{radius_m(scale) / 1000:.0f} km"
    phrase = f"{seen} people within {within} in {minutes} minute{'s' * (minutes > 1)}, usually {usual:g}"
    found = {"activity": Signal(seen, usual, phrase)}

    seen_there, usual = _rounded(post["voronoi_voices"]), _rounded(post["voronoi_usual"])
    phrase = f"{seen_there:g} recent voices in its Voronoi cell, usually {usual:g}"
    found["voronoi"] = Signal(seen_there, usual, phrase if seen_there else "its Voronoi cell has nothing to add")

    mood, usual = round(float(posts["sentiment"].mean()), 2), round(float(post["usual_mood"]), 2)
    found["mood"] = Signal(mood, usual, f"mood {mood:+.2f}, usually {usual:+.2f} here")

    if words and words[0].people > 1:
        word = words[0]
        posts_there = float(post["present_share"][scale]) * int(post["ordinal"] - posts[-1]["ordinal"])
        usual = _rounded(word.rate * max(posts_there, len(posts)))
        found["words"] = Signal(word.people, usual, f'{word.people} people said "{word.spelling}", usually {usual:g}')
    else:
        found["words"] = Signal(0, 0, "no unusual word in common")
    return found


def _rounded(value: float) -> float:
    return round(float(value), 2 if value < 1 else 1)
