"""From annotated posts to measured candidates: the part of the engine that knows nothing of events."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from localevents.detect.admission import admit, arrivals
from localevents.detect.annotation import Annotated
from localevents.detect.candidates import find_candidates, new_search
from localevents.detect.features import measure, new_scratch
from localevents.detect.signals.cells import GeohashCells, VoronoiCells
from localevents.detect.signals.signal import Signal
from localevents.detect.signals.words import Words
from localevents.detect.voices import new_voices, weigh
from localevents.detect.window import new_window


class Chunk(NamedTuple):
    """The window's posts from `start` to `end`, and the candidates that they tripped."""

    start: int
    end: int
    candidates: np.ndarray
    features: np.ndarray


class Funnel:
    def __init__(self) -> None:
        self.voronoi = VoronoiCells()
        self._signals: tuple[Signal, ...] = (GeohashCells(), self.voronoi, Words())
        self.window = new_window([field for signal in self._signals for field in signal.fields])
        self._voices = new_voices()
        self._search = new_search()
        self._scratch = new_scratch()

    @property
    def state(self) -> dict[str, np.ndarray]:
        learned = {name: array for signal in self._signals for name, array in signal.state.items()}
        return (
            self.window._asdict()
            | self._voices._asdict()
            | learned
            | {"heads": self._search.heads, "surges": self._search.surges}
        )

    def run(self, annotated: Annotated) -> Iterator[Chunk]:
        if not annotated.counts:
            return
        window, batch, positions, row = (
            self.window,
            arrivals(annotated.posts, annotated.authors, annotated.clock),
            annotated.heard_positions(),
            0,
        )
        while row < len(batch.seq):
            start = int(window.ends["posts"][0])
            row = admit(window, batch, annotated.reading, positions, self._voices.rates, row)
            end = int(window.ends["posts"][0])
            if end > start:
                weigh(window.posts, window.terms, start, end, self._voices)
                for signal in self._signals:
                    signal.watch(window, start, end)
                candidates = self._search.found[: find_candidates(window, start, end, self._search)].copy()
                yield Chunk(start, end, candidates, measure(window, candidates, self._scratch))
