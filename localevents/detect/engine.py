"""The engine: annotate, funnel, classify, track. What it says at any time depends only on the posts up to then."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA
from localevents.detect.annotation import Annotator
from localevents.detect.classifier import load_classifier, threshold
from localevents.detect.clock import SECOND
from localevents.detect.funnel import Funnel
from localevents.detect.tracking.tracker import Tracker
from localevents.detect.window import erase
from localevents.geo.distance import from_space, metres
from localevents.geo.gazetteer import Gazetteer
from localevents.records import Event, Revision
from localevents.settings import DetectionSettings
from localevents.shipped import code_digest


class Step(NamedTuple):
    annotations: pa.Table
    revisions: list[Revision]


class Engine:
    def __init__(self, settings: DetectionSettings, gazetteer: Gazetteer) -> None:
        self._settings, self._gazetteer = settings, gazetteer
        self._annotator = Annotator(gazetteer, settings.area)
        self._funnel = Funnel()
        self._classifier = load_classifier(settings.classifier)
        self._tracker = Tracker(self._funnel.window, gazetteer, threshold(settings.sensitivity))

    def feed(self, posts: pa.Table) -> Step:
        """Takes posts with a rising `seq` column. Where a `detect` column is false, they are only annotated."""
        tables = []
        for annotated in self._annotator.run(posts):
            tables.append(annotated.table())
            for chunk in self._funnel.run(annotated):
                self._tracker.track(chunk, self._classifier.log_odds(chunk.features))
        return Step(pa.concat_tables(tables) if tables else ANNOTATION_SCHEMA.empty_table(), self.tick(self.clock))

    def tick(self, micros: int) -> list[Revision]:
        """Lets time pass with no posts."""
        self._annotator.clock["now"] = max(self.clock, micros)
        self._tracker.pass_time(self.clock / SECOND)
        return self._tracker.collect()

    def place(self, posts: pa.Table) -> pa.Table:
        """The annotations that the posts would get now. Nothing is learned."""
        return self._annotator.preview(posts).table()

    def sift(self, posts: pa.Table) -> pa.Table:
        """The posts that could matter to the user's area. Nothing is learned."""
        if not (area := self._settings.area) or not len(posts):
            return posts
        placed = self.place(posts)
        inside = [
            latitude is not None and metres(latitude, longitude, area.latitude, area.longitude) <= area.radius_m
            for latitude, longitude in zip(placed["latitude"].to_pylist(), placed["longitude"].to_pylist(), strict=True)
        ]
        return posts.filter(np.array(inside))

    def forget(self, seqs: Iterable[int]) -> list[Revision]:
        """Takes erased posts out of the window and out of open events."""
        erased = set(seqs)
        erase(self._funnel.window, erased)
        self._tracker.forget(erased, self.clock / SECOND)
        return self._tracker.collect()

    def adopt(self, events: list[tuple[Event, list[int]]]) -> None:
        """Replaces the open events by stored ones, each with its members' seqs."""
        self._tracker.adopt(events, self.clock / SECOND)

    @property
    def clock(self) -> int:
        """Stream time in microseconds; 0 before the first post."""
        return int(self._annotator.clock["now"][0])

    @property
    def history_s(self) -> float:
        """How much of the stream it has seen, gaps left out."""
        return int(self._annotator.clock["history"][0]) / SECOND

    def voronoi_seeds(self) -> tuple[list[float], list[float]]:
        positions = [from_space(*seed) for seed in self._funnel.cells.seeds[["x", "y", "z"]].tolist()]
        return [lat for lat, _ in positions], [lon for _, lon in positions]

    @cached_property
    def digest(self) -> str:
        """Equal for two engines that turn the same posts into the same events."""
        made_of = repr((code_digest(), self._gazetteer.digest, self._settings.sensitivity, self._settings.area))
        return sha256(made_of.encode() + b"".join(array.tobytes() for array in self._classifier)).hexdigest()

    def snapshot(self) -> dict[str, np.ndarray]:
        """Views of the live state: write them out or copy them before the engine is used again."""
        return self._learned() | self._tracker.snapshot()

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        for name, array in self._learned().items():
            array[...] = arrays[name]
        self._tracker.restore(arrays)

    def _learned(self) -> dict[str, np.ndarray]:
        return self._annotator.state | self._funnel.state
