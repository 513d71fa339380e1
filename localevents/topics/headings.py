"""The title and the place of an announced event."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from localevents.columns import post_table
from localevents.geo.annotation import NamedPlace, annotate
from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import Geotagger
from localevents.geo.places import KINDS, TOWN
from localevents.records import Post
from localevents.text.display import one_line

LONGEST_TITLE = 90
MOST_POSTS = 20  # of each event, read for its place
SAME_TOWN_M = 30_000
HOMES_M = 5_000  # how exact the authors' own positions are taken to be, since they announce from home

_CLAUSE_END = re.compile(r"(?<=[^\W\d_]{4})\. |[,:;] | [-–—] |[!?\n|()。！？，]")


class Venue(NamedTuple):
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    radius_m: float | None = None


def heading(texts: Sequence[str], keywords: Mapping[str, float]) -> str:
    """The stretch of one clause that has the keywords of most worth, such as "Leeds marathon". It has no date, since
    "tomorrow" does not stay true."""

    def worth(stretch: str) -> float:
        return sum(each for word, each in keywords.items() if word in stretch.lower()) / (len(stretch) + 100) ** 0.5

    stretches = (_stretch(clause, keywords) for text in texts for clause in _CLAUSE_END.split(text))
    title = max(stretches, key=worth, default="")
    return one_line(title[:1].upper() + title[1:], LONGEST_TITLE)


def _stretch(clause: str, keywords: Iterable[str]) -> str:
    """From the first keyword to the last, with any name that they are part of. One word alone says too little."""
    words = clause.split()
    found = [at for at, word in enumerate(words) if any(keyword in word.lower() for keyword in keywords)]
    if len(found) < 2:
        return " ".join(words).strip(".,") if found else ""
    first, last = found[0], found[-1]
    while first and words[first - 1].istitle() and words[first].istitle():
        first -= 1
    while last + 1 < len(words) and words[last + 1].istitle():
        last += 1
    return " ".join(words[first : last + 1]).strip(".,")


def metres_apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between points with latitude and longitude on the last axis; NaN where either is unknown."""
    east = ((one[..., 1] - other[..., 1] + 180) % 360 - 180) * np.cos(np.radians(one[..., 0]))
    return np.hypot(one[..., 0] - other[..., 0], east) * METRES_PER_DEGREE


def venues(events: list[list[dict[str, Any]]], gazetteer: Gazetteer) -> list[Venue]:
    """For each event's stored posts, the smallest place that they name, or else where they were placed."""
    if not events:
        return []
    samples = [rows[:: -(-len(rows) // MOST_POSTS)] for rows in events]
    posts = [
        Post(
            id=row["id"],
            time=row["time"],
            text=row["text"],
            author=row["author"],
            lat=row["latitude"],
            lon=row["longitude"],
        )
        for rows in samples
        for row in rows
    ]
    read = annotate(Geotagger(gazetteer), post_table(posts), np.zeros(len(posts), np.int64))
    return [_venue(rows, [each.places for each in islice(read, len(rows))], gazetteer) for rows in samples]


def _venue(rows: list[dict[str, Any]], named: list[list[NamedPlace]], gazetteer: Gazetteer) -> Venue:
    placed = [row for row in rows if row["latitude"] is not None]
    points = np.array([(row["latitude"], row["longitude"]) for row in placed]).reshape(-1, 2)
    centre = points[metres_apart(points[:, None], points).sum(axis=1).argmin()] if placed else None
    votes = Counter(place for places in named for place in {_as_venue(place) for place in places})

    def is_agreed(venue: Venue) -> bool:
        is_near = centre is not None and metres_apart(centre, np.array(venue[1:3])) < SAME_TOWN_M
        return bool(is_near or (centre is None and votes[venue] > 1))

    if agreed := list(filter(is_agreed, votes)):
        # The more people name a small place, the less a yet smaller one that only one names can outdo it.
        return min(agreed, key=lambda venue: ((venue.radius_m or 0) / votes[venue] ** 2, venue.name))
    if centre is None or len(placed) < 2:
        return Venue()
    latitude, longitude = round(float(centre[0]), 4), round(float(centre[1]), 4)
    return Venue(gazetteer.describe(latitude, longitude, HOMES_M), latitude, longitude, HOMES_M)


def _as_venue(place: NamedPlace) -> Venue:
    town = place.region.partition(",")[0] if KINDS.index(place.kind) > TOWN else ""
    name = f"{place.name}, {town}" if town not in place.name else place.name
    return Venue(name, place.latitude, place.longitude, place.precision_m)
