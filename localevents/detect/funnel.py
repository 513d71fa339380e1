"""From annotated posts to measured candidates: the part of the engine that knows nothing of events."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from localevents.detect.admission import admit, arrivals
from localevents.detect.annotation import Annotated
from localevents.detect.candidates import find_candidates, new_search
from localevents.detect.features import measure, new_scratch
from localevents.detect.signals.cells import CellSignals
from localevents.detect.signals.words import WORD_TALLIES, watch_words
from localevents.detect.tallies import new_table
from localevents.detect.voices import new_voices, weigh
from localevents.detect.window import new_window


class Chunk(NamedTuple):
    """The window's posts from `start` to `end`, and the candidates that they tripped. Valid until the next chunk."""

    start: int
    end: int
    candidates: np.ndarray
    features: np.ndarray


class Funnel:
    def __init__(self) -> None:
        self.window = new_window()
        self.cells = CellSignals()
        self._voices = new_voices()
        self._words = new_table(WORD_TALLIES)
        self._search = new_search()
        self._scratch = new_scratch()

    @property
    def state(self) -> dict[str, np.ndarray]:
        own = {"words": self._words, "heads": self._search.heads}
        return self.window._asdict() | self._voices._asdict() | self.cells.state | own

    def run(self, annotated: Annotated) -> Iterator[Chunk]:
        window, batch, row = self.window, arrivals(annotated.posts, annotated.clock), 0
        while annotated.counts and row < len(batch.seq):
            start = int(window.ends["posts"][0])
            row = admit(window, batch, annotated.reading, annotated.positions, row)
            end = int(window.ends["posts"][0])
            if end > start:
                weigh(window.posts, window.terms, start, end, self._voices)
                self.cells.watch(window.posts, start, end)
                watch_words(window.posts, window.terms, start, end, self._words)
                candidates = self._search.found[: find_candidates(window, start, end, self._search)]
                yield Chunk(start, end, candidates, measure(window, candidates, self._scratch))
