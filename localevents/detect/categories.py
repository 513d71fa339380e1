"""What the engine knows of each category. A new one needs a row here, in records.py and in text/titles.py."""

from typing import NamedTuple

import numpy as np

from localevents.records import CATEGORIES, INCIDENTS, Category, Severity


class Traits(NamedTuple):
    reach_m: float  # how far apart two names of places can be, and still be told of one happening
    steps: tuple[tuple[int, Severity], ...] = ()  # its severity from so many people on; each rise alerts again
    is_widespread: bool = False  # a whole town can be caught in it


_DANGEROUS: tuple[tuple[int, Severity], ...] = ((1, "medium"), (25, "high"))
_DISRUPTIVE: tuple[tuple[int, Severity], ...] = ((15, "medium"), (100, "high"))

TRAITS: dict[Category, Traits] = {
    "fire": Traits(600, _DANGEROUS),
    "explosion": Traits(700, _DANGEROUS),
    "crash": Traits(500, _DANGEROUS),
    "crime": Traits(500, _DANGEROUS),
    "flood": Traits(1000, _DANGEROUS, is_widespread=True),
    "storm": Traits(10_000, ((15, "medium"),), is_widespread=True),  # many people enjoy snow
    "earthquake": Traits(50_000, _DANGEROUS, is_widespread=True),
    "outage": Traits(2000, _DISRUPTIVE, is_widespread=True),
    "transport": Traits(1500, _DISRUPTIVE, is_widespread=True),
    "collapse": Traits(500, _DANGEROUS),
    "hazard": Traits(700, _DANGEROUS),
    "rescue": Traits(500, _DANGEROUS),
    "protest": Traits(1500, _DISRUPTIVE),
    "concert": Traits(600),
    "sport": Traits(1500),
    "gathering": Traits(800),
    "other": Traits(500),
}

# How likely it is that posts of these two categories tell of one happening.
_RELATED: dict[Category, dict[Category, float]] = {
    "fire": {"explosion": 0.6, "hazard": 0.4, "rescue": 0.4},
    "explosion": {"collapse": 0.5, "hazard": 0.5, "crime": 0.5},
    "crime": {"hazard": 0.5},
    "crash": {"transport": 0.7, "rescue": 0.5, "crime": 0.4, "collapse": 0.3},
    "collapse": {"rescue": 0.7, "earthquake": 0.6, "storm": 0.4},
    "flood": {"storm": 0.6, "rescue": 0.5, "outage": 0.3},
    "storm": {"outage": 0.3},
    "transport": {"collapse": 0.5, "hazard": 0.55, "fire": 0.3, "flood": 0.3, "rescue": 0.4, "protest": 0.3},
    "protest": {"gathering": 0.6, "sport": 0.3, "concert": 0.3},
    "concert": {"gathering": 0.8, "sport": 0.55},
    "sport": {"gathering": 0.7},
}
_UNKNOWN = 0.6  # sirens may be for anything


def _likeness(one: Category, other: Category) -> float:
    if one == other:
        return 1.0
    if "other" in (one, other):
        return _UNKNOWN if one in INCIDENTS or other in INCIDENTS else _UNKNOWN / 2
    return _RELATED.get(one, {}).get(other) or _RELATED.get(other, {}).get(one, 0.0)


LIKENESS = np.array([[_likeness(one, other) for other in CATEGORIES] for one in CATEGORIES])
