"""The engine's first stage: each post gets its stream time, its reading and its position."""

from collections.abc import Container, Iterator
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import msgpack

from localevents.columns import ANNOTATION_SCHEMA, post_times
from localevents.detect.authors import Authors, Lists
from localevents.detect.clock import AHEAD, COUNTED, MUTED, SKIPPED, advance, new_clock
from localevents.detect.hearing.spots import Hearing, Spot
from localevents.detect.hearing.town import Heard, Learned, Town
from localevents.detect.hearing.town_map import implied_area
from localevents.detect.hearing.world import World
from localevents.detect.scales import PROVINCE, radius_m
from localevents.geo.distance import from_space
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import LEARNED, NO_ORIGIN, PROFILE, TEXT, Geotagger, Positions
from localevents.records import EMOTIONS, ORIGINS
from localevents.settings import DetectionSettings
from localevents.text.reading import Reading, read

MOST_AT_ONCE = 12_288  # posts; keeps the working arrays small whatever the caller hands in

_EMOTIONS, _ORIGINS, _SKIPPED = pa.array(EMOTIONS), pa.array([*ORIGINS, None]), pa.array(SKIPPED)


class Annotated(NamedTuple):
    """A run of posts that are either all used for detection or all not, apart from muted ones."""

    posts: pa.Table
    skipped: int
    clock: np.ndarray
    reading: Reading
    authors: Authors
    positions: Positions
    reports: dict[int, tuple[Hearing, Spot]]  # by row, each with the position that stands in if it has none

    @property
    def counts(self) -> bool:
        return self.skipped == COUNTED

    def heard_positions(self) -> Positions:
        """The positions, with one for every report."""
        positions = Positions(*map(np.copy, self.positions)) if self.reports else self.positions
        for row, (_, spot) in self.reports.items():
            if positions.origin[row] == NO_ORIGIN:
                _place(positions, row, spot, TEXT)
            positions.precision_m[row] = min(positions.precision_m[row], radius_m(PROVINCE))
            positions.elsewhere[row] = False
        return positions

    def table(self) -> pa.Table:
        reading, positions = self.reading, self.positions
        unplaced = positions.origin < 0
        columns = [
            pa.array(reading.sentiment),
            _EMOTIONS.take(reading.emotion),
            pa.array(reading.happening),
            pa.array(positions.latitude, mask=unplaced),
            pa.array(positions.longitude, mask=unplaced),
            _ORIGINS.take(np.where(unplaced, len(ORIGINS), positions.origin)),
            pa.array(positions.precision_m, mask=unplaced),
            _SKIPPED.take(np.where(self.authors.muted, MUTED, self.skipped)),
        ]
        return pa.Table.from_arrays(columns, schema=ANNOTATION_SCHEMA)


class Annotator:
    def __init__(self, gazetteer: Gazetteer, settings: DetectionSettings) -> None:
        self.clock = new_clock()
        self.lists = Lists(settings)
        area = settings.area or implied_area(gazetteer)
        self.town = Town(gazetteer, area) if area else None
        self._world = World(gazetteer.places)
        self._geotagger = Geotagger(gazetteer, settings.area)

    @property
    def state(self) -> dict[str, np.ndarray]:
        return {"clock": self.clock} | {f"geotagger_{name}": array for name, array in self._geotagger.state.items()}

    def snapshot(self) -> dict[str, np.ndarray]:
        heard = (self.town.learned if self.town else Learned(), self._world.learned)
        return {"hearing": np.frombuffer(msgpack.encode(heard), np.uint8)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        learned, self._world.learned = msgpack.decode(arrays["hearing"].tobytes(), type=tuple[Learned, Learned])
        if self.town:
            self.town.learned = learned

    def forget(self, seqs: Container[int]) -> None:
        self._world.learned.forget(seqs)
        if self.town:
            self.town.forget(seqs)

    def run(self, posts: pa.Table) -> Iterator[Annotated]:
        """Moves the clock at once, and annotates a run of posts each time it is advanced."""
        size = len(posts)
        skipped, clock = np.zeros(size, np.uint8), np.zeros(size, np.int64)
        if "detect" in posts.column_names:
            skipped[~posts["detect"].to_numpy()] = AHEAD
        advance(self.clock, post_times(posts).copy(), skipped, clock)
        edges = {*range(0, size, MOST_AT_ONCE), *(np.flatnonzero(skipped[1:] != skipped[:-1]) + 1).tolist(), size}
        runs = [(posts[start:end], int(skipped[start]), clock[start:end]) for start, end in pairwise(sorted(edges))]
        return starmap(self._annotate, runs)

    def preview(self, posts: pa.Table) -> Annotated:
        """Annotates without learning anything or moving the clock."""
        return self._annotate(posts, COUNTED, np.full(len(posts), self.clock["now"][0]), preview=True)

    def kept(self, posts: pa.Table) -> list[int]:
        """The rows that could matter to the town. Nothing is learned."""
        assert self.town
        return [heard.row for heard in self.town.hear(posts, read(posts["text"]), self.lists.apply(posts), learn=False)]

    def _annotate(self, posts: pa.Table, skipped: int, clock: np.ndarray, preview: bool = False) -> Annotated:
        learn = skipped == COUNTED and not preview
        reading, authors = read(posts["text"]), self.lists.apply(posts)
        located = self._geotagger.explain(posts, reading, clock, learn=learn)
        positions = located.positions
        heard: list[Heard] = []
        left = np.ones(len(posts), bool)
        if town := self.town:
            # Inside the area, the town has the say on what a name means.
            inside = town.map.inside(positions.latitude, positions.longitude)
            positions.origin[inside & (positions.origin == TEXT)] = NO_ORIGIN
            learned = inside & (positions.origin == LEARNED)
            heard = list(town.hear(posts, reading, authors, learn=learn))
            learned[[each.row for each in heard]] = False
            positions.origin[learned] = NO_ORIGIN
            left = ~inside
            left[[each.row for each in heard if each.is_report or each.position]] = False
        if learn:
            heard += self._world.hear(posts, reading, authors, located, left)
        for row, hearing, spot, _ in heard:
            origin = positions.origin[row]
            if spot and (origin in (NO_ORIGIN, PROFILE) or (hearing.in_area and origin >= TEXT)):
                _place(positions, row, spot, TEXT if hearing.in_area else LEARNED)
        anywhere = town.map.everywhere if town else None
        reports = {
            row: (hearing, stand_in)
            for row, hearing, spot, is_report in sorted(heard, key=lambda each: each.row)
            if is_report and (stand_in := spot or anywhere)
        }
        return Annotated(posts, skipped, clock, reading, authors, positions, reports)


def _place(positions: Positions, row: int, spot: Spot, origin: int) -> None:
    positions.latitude[row], positions.longitude[row] = (round(degrees, 5) for degrees in from_space(*spot.point))
    positions.precision_m[row], positions.origin[row] = round(spot.radius_m), origin
