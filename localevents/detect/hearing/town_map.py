"""The names of the user's area, as its people type them: short, in lower case, without "Street"."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import mix
from localevents.compiled import kernel
from localevents.detect.hearing.spots import Point, Spot
from localevents.geo.additions import ALLOW
from localevents.geo.distance import METRES_PER_DEGREE, from_space, to_space
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.names import (
    BLOCKED,
    FAME_STEP,
    LONGEST_NAME,
    Names,
    entries_of,
    find,
    index,
    keys_of,
    may_begin,
    no_prefixes,
)
from localevents.geo.places import CROSSING, DISTRICT, NOWHERE, STREET, TOWN
from localevents.settings import Area
from localevents.text.reading import read
from localevents.text.words import AFTER_COMMA, EMOJI, HASHTAG, LINK, MENTION, NUMBER, Words, spelling

# A name's forms, the most certain first.
ADDED, WHOLE, STEM, PART = range(4)  # by the user; as listed; without its street type; one rare word of a longer name

MARGIN_M = 1000.0  # a place just outside the circle is still where its people go
SMALLEST_MAP = 500  # places; in a shorter list, each was chosen by someone who wants its name found
WIDEST_IMPLIED_M = 60_000.0
SAME_PLACE_M, MOST_NAMESAKES = 500.0, 50
NEIGHBOURS, SMALLEST_DISTRICT_M, MOST_DISTRICTS = 2, 350.0, 3000
RARE_PART = 4.9  # "Hopkins" and "Coliseu" can stand for a longer name, but not "Harbor"
RAREST = 7.0  # a word that the table lacks may still be a rare noun, such as "horseradish"
FILLER_RARITY, FURTHER_WORDS = 2.5, 0.45  # how much a name's other words add to its rarest

MATCH = np.dtype([(name, "i4") for name in ("post", "first", "last", "low", "high")] + [("rarity", "f4")])


class Entry(NamedTuple):
    """What one spelling can mean."""

    key: int
    form: int
    rows: tuple[int, ...]  # of the gazetteer's places, for the most certain form
    streets: tuple[int, ...]  # for any form, since a crossing settles it
    rival: float  # the fame of the best-known place of that name elsewhere


class TownMap:
    def __init__(self, gazetteer: Gazetteer, area: Area) -> None:
        self.gazetteer, self.area = gazetteer, area
        self.centre = to_space(area.latitude, area.longitude)
        self.everywhere = Spot(0, area.name, self.centre, area.radius_m, 0.0, 0.0, is_town=True, is_settlement=True)
        places = gazetteer.places
        self._inside = (places["kind"] >= TOWN) & (_metres_from(area, places) <= area.radius_m + MARGIN_M)
        self._radii = self._district_radii()
        self.town = self._main_town()
        own = gazetteer.additions.filter(gazetteer.additions["kind"].is_valid())
        first = len(places) - len(own)
        self._names = self._index(own, first)
        crossings = np.flatnonzero(places["kind"][first:] == CROSSING)
        streets = (first + np.repeat(crossings, 2) - pc.list_flatten(own["streets"]).to_numpy()).reshape(-1, 2)
        self._crossings = dict(zip(map(tuple, np.sort(streets).tolist()), (first + crossings).tolist(), strict=True))
        self.entry, self.distinct = lru_cache(1 << 14)(self._entry), lru_cache(1 << 14)(self._distinct)

    def matches(self, words: Words, rarity: np.ndarray) -> np.ndarray:
        """Every stretch of words that spells a name, as MATCH, in order. The longest name wins."""
        found = np.empty(len(words.hashes), MATCH)
        return found[: _match(self._names, words, rarity, found)]

    def crossing(self, street: int, other: int) -> int | None:
        return self._crossings.get((min(street, other), max(street, other)))

    def inside(self, latitude: Any, longitude: Any) -> Any:
        """Whether each position is in the area. One that is not a number is not."""
        return _metres_from(self.area, {"latitude": latitude, "longitude": longitude}) <= self.area.radius_m

    def holds(self, rows: Any) -> Any:
        """Whether each of the gazetteer's places is one of the area's, or its main town."""
        return (self._inside[rows] | (rows == self.town)) & (rows != NOWHERE)

    def circle(self, row: int) -> tuple[Point, float]:
        place = self.gazetteer.places[row]
        return to_space(float(place["latitude"]), float(place["longitude"])), self._radii.get(
            row, float(place["radius_m"])
        )

    def _distinct(self, rows: tuple[int, ...]) -> list[int]:
        """One of each set of namesakes that lie together, such as a square and its tram stop, the largest set first.

        A district stands for everything that is called after it.
        """
        kinds = self.gazetteer.places["kind"]
        circles = {row: self.circle(row) for row in rows[:MOST_NAMESAKES]}
        sets: dict[int, int] = {}
        for row in sorted(circles, key=lambda row: (kinds[row] > DISTRICT, -circles[row][1])):
            point, radius_m = circles[row]
            around = (
                each
                for each in sets
                if math.dist(point, circles[each][0]) <= radius_m + circles[each][1] + SAME_PLACE_M
            )
            leader = next(around, row)
            sets[leader] = sets.get(leader, 0) + 1
        return [row for row in sets if kinds[row] <= DISTRICT] or sorted(sets, key=lambda row: -sets[row])

    def _district_radii(self) -> dict[int, float]:
        """A map often has only a point for a district. It reaches about as far as its neighbours' points."""
        places = self.gazetteer.places
        rows = np.flatnonzero(self._inside & (places["kind"] == DISTRICT))[:MOST_DISTRICTS]
        points = np.array([to_space(*position) for position in places[["latitude", "longitude"]][rows].tolist()])
        if len(rows) <= NEIGHBOURS:
            return {}
        gaps = np.array(
            [np.partition(np.linalg.norm(points - point, axis=1), NEIGHBOURS)[NEIGHBOURS] for point in points]
        )
        radii = np.minimum(places["radius_m"][rows], np.maximum(gaps * 0.75, SMALLEST_DISTRICT_M))
        return dict(zip(rows.tolist(), radii.tolist(), strict=True))

    def _main_town(self) -> int | None:
        """The largest town that covers the area's centre."""
        places = self.gazetteer.places
        rows = np.flatnonzero(places["kind"] == TOWN)
        rows = rows[_metres_from(self.area, places[rows]) <= places["radius_m"][rows]]
        return int(rows[places["population"][rows].argmax()]) if len(rows) else None

    def _index(self, own: pa.Table, first: int) -> Names:
        places, prefixes = self.gazetteer.places, no_prefixes()
        listed = np.flatnonzero(self._inside[:first] & (places["kind"][:first] <= DISTRICT))
        listed = np.union1d(listed, [] if self.town is None else [self.town]).astype(np.int64)
        labels = pa.array(map(self.gazetteer.label, listed.tolist()), pa.string())
        parts: list[tuple[np.ndarray, ...]] = [(keys_of(labels, prefixes), listed, np.full(len(listed), WHOLE))]
        adjectives = pc.binary_join_element_wise(labels, "er", "")  # as in "Leipziger Norden"
        parts.append((keys_of(adjectives, prefixes), listed, np.full(len(listed), STEM)))
        added = pc.equal(own["rule"], ALLOW).fill_null(False).to_numpy(zero_copy_only=False)
        for column, form in (("spellings", WHOLE), ("stems", STEM)):
            owners = pc.list_parent_indices(own[column].combine_chunks()).to_numpy()
            keys = keys_of(pc.list_flatten(own[column]), prefixes)
            parts.append((keys, first + owners, np.where(added[owners], ADDED, form)))
        named = np.flatnonzero(self._inside[first:] & (places["kind"][first:] != CROSSING))
        parts.append(_rare_parts(own["name"].take(named), first + named, prefixes))
        keys, rows, forms = (np.concatenate(column) for column in zip(*parts, strict=True))
        kept = np.flatnonzero((keys != 0) & (self._inside[rows] | (rows == self.town)))
        kept = kept[np.lexsort((rows[kept], forms[kept], keys[kept]))]
        return index(keys[kept], entries_of(rows[kept], 0.0, forms[kept]), prefixes)

    def _entry(self, low: int, high: int) -> Entry | None:
        """None for a name that the user has blocked."""
        key, entries, world = self._names.keys[low], self._names.entries[low:high], self.gazetteer.names
        namesakes = world.entries[world.keys.searchsorted(key) : world.keys.searchsorted(key, "right")]
        if BLOCKED in namesakes["form"]:
            return None
        places = self.gazetteer.places
        theirs = places[namesakes["place"]]
        far = _metres_from(self.area, theirs) > self.area.radius_m + MARGIN_M + theirs["radius_m"]
        form, rows = int(entries["form"][0]), entries["place"]
        return Entry(
            key=int(key),
            form=form,
            rows=(self.town,)
            if self.town is not None and self.town in rows
            else tuple(dict.fromkeys(rows[entries["form"] == form].tolist())),
            streets=tuple(dict.fromkeys(rows[places["kind"][rows] == STREET].tolist())),
            rival=float(namesakes["fame"][far].max(initial=0)) * FAME_STEP,
        )


def implied_area(gazetteer: Gazetteer) -> Area | None:
    """The town that an imported map is of, for a user who has named no area. A list of places far apart is no town."""
    own = gazetteer.places[len(gazetteer.places) - pc.count(gazetteer.additions["kind"]).as_py() :]
    if len(own) < SMALLEST_MAP:
        return None
    points = np.array(
        [to_space(*position) for position in own[["latitude", "longitude"]][:: 1 + len(own) // 1000].tolist()]
    )
    centre = Area(*from_space(*np.median(points, axis=0)), radius_m=1)
    radius_m = float(np.quantile(_metres_from(centre, own), 0.99, method="higher")) + MARGIN_M
    return Area(centre.latitude, centre.longitude, radius_m) if radius_m <= WIDEST_IMPLIED_M else None


def _metres_from(area: Area, places: Any) -> np.ndarray:
    """On a flat map around the area, which is exact enough to tell near from far."""
    east = ((places["longitude"] - area.longitude + 180) % 360 - 180) * math.cos(math.radians(area.latitude))
    return np.hypot(east, places["latitude"] - area.latitude) * METRES_PER_DEGREE


def _rare_parts(names: pa.ChunkedArray, rows: np.ndarray, prefixes: np.ndarray) -> tuple[np.ndarray, ...]:
    reading = read(names)
    words = reading.words
    rare = np.flatnonzero((reading.rarity >= RARE_PART) & (words.flags & NUMBER == 0) & (words.ends - words.starts > 4))
    keys = keys_of(pa.array([spelling(words, at) for at in rare.tolist()], pa.string()), prefixes)
    return keys, rows[words.offsets.searchsorted(rare, "right") - 1], np.full(len(rare), PART)


@kernel
def _match(names: Names, words: Words, rarity: np.ndarray, found: np.ndarray) -> int:
    count = 0
    for post in range(len(words.offsets) - 1):
        first, end = words.offsets[post] + 0, words.offsets[post + 1]
        while first < end:
            match, key, following = found[count], words.hashes[first], first + 1
            rarest = total = 0.0
            match["last"] = 0
            for at in range(first, min(end, first + LONGEST_NAME)):
                key = mix(key, words.hashes[at]) if at > first else key
                breaks = MENTION | LINK | EMOJI | ((HASHTAG | AFTER_COMMA) if at > first else 0)
                if words.flags[at] & breaks or not may_begin(names.prefixes, key):
                    break
                telling = 0.0 if words.flags[at] & NUMBER else max(min(rarity[at], RAREST) - FILLER_RARITY, 0.0)
                rarest, total = max(rarest, telling), total + telling
                low, high = find(names, key)
                if low < high:
                    match["post"], match["first"], match["last"], following = post, first, at + 1, at + 1
                    match["low"], match["high"] = low, high
                    match["rarity"] = FILLER_RARITY + rarest + FURTHER_WORDS * (total - rarest)
            count += match["last"] > 0
            first = following
    return count
