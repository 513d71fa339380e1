"""The places of the world, by name and by position."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import Strings
from localevents.geo.names import BLOCKED, FAME_STEP, FORMS, Names, index, keys_of
from localevents.geo.nearby import Grid, grid_of, surroundings
from localevents.geo.places import COUNTRY, COUNTY, DISTRICT, KINDS, NOWHERE, STATE, TOWN, Kind, within
from localevents.shipped import load_arrays

_WIDEST_AT_LANDMARK_M = 600
_WIDEST_IN_DISTRICT_M = 3000
_WIDEST_IN_ANY_TOWN_M = 8000
_WIDEST_AROUND_M = 32_000
_NEAR_M = 40_000
_KNOWN_NEARBY, _KNOWN_WIDELY = 10_000, 100_000  # people
_KNOWN_ALONE = 500_000  # people in a district that needs no city after its name, such as Brooklyn
_SMALLEST_WITH_SIDES_M = 7000
# Shares of a place's radius.
_FILLS_PART, _FILLS_TOWN = 1.1, 2.0  # the widest circle that is still named after it
_FILLS_STATE, _FILLS_COUNTY = 0.4, 0.75  # the least, of the circle's, for a region to name it
_EDGE_OF_TOWN, _CENTRE_OF_CITY = 0.2, 0.4
_SMALL_PART = 0.25  # a circle within this is only a part of the place
_SIDES = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")

# A row is a place, a rule about a name, or both. The rows of one source stay together and in order.
ADDITIONS = pa.schema(
    {
        "source": pa.string(),  # the file it came from, or the name that the user typed
        "name": pa.string(),
        "rule": pa.string(),
        "kind": pa.string(),  # null for a rule alone
        "latitude": pa.float64(),
        "longitude": pa.float64(),
        "radius_m": pa.float64(),
        "population": pa.int64(),
        "spellings": pa.list_(pa.string()),  # every way to write it, except for a crossing
        "stems": pa.list_(pa.string()),  # the bare name: "pratt" for Pratt Street, "bolhão" for Mercado do Bolhão
        "streets": pa.list_(pa.int64()),  # a crossing's two, each as a number of rows back
        "lines": pa.list_(pa.list_(pa.float32())),  # of a whole street or a river, to draw: longitude, latitude, …
    }
)


class Place(NamedTuple):
    name: str
    kind: Kind
    latitude: float
    longitude: float
    radius_m: float
    population: int
    region: str  # "Texas, United States"


class Candidate(NamedTuple):
    """A place that bears a name, the form of name it is, and how famous the place is by it."""

    place: Place
    form: str
    fame: float


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """A row of `places` and of `labels` for each place, and the index of their names."""

    places: np.ndarray
    labels: Strings
    names: Names
    additions: pa.Table = field(default_factory=ADDITIONS.empty_table)  # the user's; their places are the last rows

    @staticmethod
    @cache
    def shipped() -> "Gazetteer":
        arrays = load_arrays("gazetteer")
        offsets = np.concatenate([[0], np.cumsum(arrays["label_lengths"])], dtype=np.int32)
        names = index(arrays["keys"], arrays["entries"], arrays["prefixes"])
        return Gazetteer(arrays["places"], Strings(offsets, arrays["labels"]), names)

    @cached_property
    def digest(self) -> str:
        digest = sha256()
        for array in (self.places, self.labels.data, self.names.keys, self.names.entries):
            digest.update(array.view(np.uint8).data)
        return digest.hexdigest()

    def label(self, row: int) -> str:
        return self.labels.data[self.labels.offsets[row] : self.labels.offsets[row + 1]].tobytes().decode()

    def place(self, row: int) -> Place:
        latitude, longitude, radius_m, population, _, kind = self.places[row].item()
        region = ", ".join(self.label(outer) for outer in self._around(row) if self.places["kind"][outer] != COUNTY)
        position = round(latitude, 5), round(longitude, 5)
        return Place(self.label(row), KINDS[kind], *position, round(radius_m), population, region)

    def lookup(self, name: str) -> list[Candidate]:
        """The places of that name, whatever its case and accents, the most famous first."""
        return [
            Candidate(self.place(row), FORMS[form], round(fame * FAME_STEP, 2))
            for row, fame, form in self._entries(name).tolist()
            if form != BLOCKED
        ]

    def is_blocked(self, name: str) -> bool:
        return BLOCKED in self._entries(name)["form"]

    def towns(self, south: float, west: float, north: float, east: float, limit: int) -> list[Place]:
        """The largest towns and districts in a box, which crosses the date line if `west` is above `east`."""
        places = self.places
        rows = np.flatnonzero((places["latitude"] >= south) & (places["latitude"] <= north))
        kind, width = places["kind"][rows], east - west if east >= west else east - west + 360
        rows = rows[((kind == TOWN) | (kind == DISTRICT)) & ((places["longitude"][rows] - west) % 360 <= width)]
        return [self.place(row) for row in rows[np.argsort(-places["population"][rows], kind="stable")[:limit]]]

    def town_at(self, latitude: float, longitude: float) -> str:
        """The name of the town that a point is in or nearest to, or nothing."""
        town = surroundings(self.places, self._grid, float(latitude), float(longitude))[0]
        return "" if town == NOWHERE else self.label(town)

    def describe(self, latitude: float, longitude: float, radius_m: float) -> str:
        """Names a circle as a person would: by its landmark, district, town or region, as fits its size."""
        town, district, landmark = surroundings(self.places, self._grid, float(latitude), float(longitude))
        if town == NOWHERE:
            return f"{abs(latitude):.2f}°{'NS'[int(latitude < 0)]} {abs(longitude):.2f}°{'EW'[int(longitude < 0)]}"
        place, name = self.places[town], self.label(town)
        if radius_m > max(_WIDEST_IN_ANY_TOWN_M, _FILLS_TOWN * place["radius_m"]):
            return self._region_of(town, radius_m)
        for part, widest in ((landmark, _WIDEST_AT_LANDMARK_M), (district, _WIDEST_IN_DISTRICT_M)):
            if part != NOWHERE and radius_m <= max(widest, _FILLS_PART * self.places["radius_m"][part]):
                stands_alone = name in self.label(part) or "Airport" in self.label(part)
                stands_alone |= self.places["population"][part] >= _KNOWN_ALONE
                return self.label(part) if stands_alone else f"{self.label(part)}, {name}"
        if place["population"] < _KNOWN_NEARBY:
            name = ", ".join(dict.fromkeys([name, *map(self.label, filter(self._is_large_state, self._around(town)))]))
        if district != NOWHERE or within(place, latitude, longitude, _EDGE_OF_TOWN * place["radius_m"]):
            return _side_of(place, latitude, longitude, radius_m) + name
        return f"near {name}" if within(place, latitude, longitude, _NEAR_M) else f"far from {name}"

    @cached_property
    def _grid(self) -> Grid:
        return grid_of(self.places)

    def _entries(self, name: str) -> np.ndarray:
        key = keys_of(pa.array([name]))[0]
        return self.names.entries[self.names.keys.searchsorted(key) : self.names.keys.searchsorted(key, "right")]

    def _around(self, row: int) -> list[int]:
        parent = int(self.places["parent"][row])
        return [] if parent == NOWHERE else [parent, *self._around(parent)]

    def _is_large_state(self, row: int) -> bool:
        return self.places["kind"][row] == STATE and self.places["radius_m"][row] > _NEAR_M

    def _region_of(self, town: int, radius_m: float) -> str:
        """The smallest region around a town that is about as large as the circle."""
        is_known_there = self.places["population"][town] >= _KNOWN_WIDELY and radius_m <= _WIDEST_AROUND_M
        for row in [] if is_known_there else self._around(town):
            kind, size = self.places["kind"][row], self.places["radius_m"][row]
            if radius_m < _SMALL_PART * size:
                break
            if kind == COUNTRY or size >= radius_m * (_FILLS_STATE if kind == STATE else _FILLS_COUNTY):
                return self.label(row)
        return f"around {self.label(town)}"


def _side_of(city: np.void, latitude: float, longitude: float, radius_m: float) -> str:
    """Such as "southwest ", for a small circle well away from the centre of a large city."""
    size = city["radius_m"]
    is_central = within(city, latitude, longitude, (_CENTRE_OF_CITY - 1) * size)
    if size < _SMALLEST_WITH_SIDES_M or radius_m > _SMALL_PART * size or is_central:
        return ""
    east = ((longitude - city["longitude"] + 180) % 360 - 180) * math.cos(math.radians(latitude))
    return _SIDES[round(math.degrees(math.atan2(east, latitude - city["latitude"])) / 45) % 8] + " "
