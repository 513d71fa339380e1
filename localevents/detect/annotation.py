"""The engine's first stage: each post gets its stream time, its reading and its position."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA
from localevents.detect.clock import advance, new_clock
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import Geotagger, Positions
from localevents.records import EMOTIONS, ORIGINS
from localevents.settings import Area
from localevents.text.reading import Reading, read

MOST_AT_ONCE = 1 << 12  # posts; keeps the working arrays small whatever the caller hands in

_EMOTIONS, _ORIGINS = pa.array(EMOTIONS), pa.array([*ORIGINS, None])


class Annotated(NamedTuple):
    """A run of posts that either all count for detection or all do not."""

    posts: pa.Table
    counts: bool
    clock: np.ndarray
    reading: Reading
    positions: Positions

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
        ]
        return pa.Table.from_arrays(columns, schema=ANNOTATION_SCHEMA)


class Annotator:
    def __init__(self, gazetteer: Gazetteer, area: Area | None) -> None:
        self.clock = new_clock()
        self._geotagger = Geotagger(gazetteer, area)

    @property
    def state(self) -> dict[str, np.ndarray]:
        return {"clock": self.clock} | {f"geotagger_{name}": array for name, array in self._geotagger.state.items()}

    def run(self, posts: pa.Table) -> Iterator[Annotated]:
        size = len(posts)
        counts = np.array(posts["detect"].to_numpy(), bool) if "detect" in posts.column_names else np.ones(size, bool)
        clock = np.zeros(size, np.int64)
        advance(self.clock, posts["time"].to_numpy().astype(np.int64), counts, clock)
        edges = {*range(0, size, MOST_AT_ONCE), *(np.flatnonzero(counts[1:] != counts[:-1]) + 1).tolist(), size}
        runs = [(posts[start:end], bool(counts[start]), clock[start:end]) for start, end in pairwise(sorted(edges))]
        if size <= MOST_AT_ONCE:
            yield from starmap(self._annotate, runs)
            return
        # Kernels release the interpreter, so the next run is annotated while the caller detects on this one.
        with ThreadPoolExecutor(1, "annotate") as pool:
            ahead = pool.submit(self._annotate, *runs[0])
            for run in runs[1:]:
                ready, ahead = ahead, pool.submit(self._annotate, *run)
                yield ready.result()
            yield ahead.result()

    def preview(self, posts: pa.Table) -> Annotated:
        """Annotates without learning anything or moving the clock."""
        return self._annotate(posts, False, np.full(len(posts), self.clock["now"][0]))

    def _annotate(self, posts: pa.Table, counts: bool, clock: np.ndarray) -> Annotated:
        reading = read(posts["text"])
        return Annotated(posts, counts, clock, reading, self._geotagger.locate(posts, reading, clock, learn=counts))
