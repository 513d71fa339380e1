"""The engine: annotate, funnel, classify, track. What it says at any time depends only on the posts up to then."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import ANNOTATION_SCHEMA
from localevents.detect import window
from localevents.detect.annotation import MOST_AT_ONCE, Annotated, Annotator
from localevents.detect.authors import Lists
from localevents.detect.classifier import load_classifier, threshold
from localevents.detect.clock import SECOND
from localevents.detect.describing.description import Describer
from localevents.detect.funnel import Chunk, Funnel
from localevents.detect.lessons import load_lessons
from localevents.detect.stages import run_ahead
from localevents.detect.tracking.life import LONGEST_REMEMBERED_S
from localevents.detect.tracking.register import Register
from localevents.detect.tracking.tracker import Tracker
from localevents.geo.distance import from_space
from localevents.geo.gazetteer import Gazetteer
from localevents.records import Event, Revision
from localevents.settings import DetectionSettings
from localevents.shipped import engine_digest

RUNS_AHEAD = 2


class Step(NamedTuple):
    annotations: pa.Table
    revisions: list[Revision]


class Engine:
    remembered_s = LONGEST_REMEMBERED_S  # the longest that an event can reopen after its last post

    def __init__(self, settings: DetectionSettings, gazetteer: Gazetteer) -> None:
        self._settings, self._gazetteer = settings, gazetteer
        self._annotator = Annotator(gazetteer, settings)
        self._funnel = Funnel()
        self._classifier = load_classifier(settings.classifier)
        self._lessons = load_lessons(settings.classifier)
        town = self._annotator.town
        self._register = Register(self._funnel.window, Describer(gazetteer, town.map if town else None, self._lessons))
        self._tracker = Tracker(self._register, threshold(settings.sensitivity), self._lessons.report_weights)

    def feed(self, posts: pa.Table) -> Step:
        """Takes posts with a rising `seq` column. Where a `detect` column is false, they are only annotated."""
        tables: list[pa.Table] = []
        runs, is_large = self._annotator.run(posts), len(posts) > MOST_AT_ONCE
        chunks = self._scored(run_ahead(runs, RUNS_AHEAD, "annotate") if is_large else runs, tables)
        for annotated, chunk, log_odds in run_ahead(chunks, window.CHUNKS_AHEAD, "funnel") if is_large else chunks:
            self._tracker.track(annotated, chunk, log_odds)
        return Step(pa.concat_tables(tables) if tables else ANNOTATION_SCHEMA.empty_table(), self.tick(self.clock))

    def _scored(
        self, runs: Iterator[Annotated], tables: list[pa.Table]
    ) -> Iterator[tuple[Annotated, Chunk, np.ndarray]]:
        for annotated in runs:
            tables.append(annotated.table())
            for chunk in self._funnel.run(annotated):
                yield annotated, chunk, self._classifier.log_odds(chunk.features)

    def tick(self, micros: int) -> list[Revision]:
        """Lets time pass with no posts."""
        self._annotator.clock["now"] = max(self.clock, micros)
        self._register.pass_time(self._now)
        return self._register.collect()

    def place(self, posts: pa.Table) -> pa.Table:
        """The annotations that the posts would get now. Nothing is learned."""
        return self._annotator.preview(posts).table()

    def sift(self, posts: pa.Table) -> pa.Table:
        """The posts that could change an event in the user's area. Nothing is learned."""
        if not self._settings.area or not len(posts):
            return posts
        return posts.take(np.array(self._annotator.kept(posts), np.int64))

    def forget(self, seqs: Iterable[int]) -> list[Revision]:
        """Takes erased posts, and what was learned of their authors, out of memory and out of open events."""
        erased = set(seqs)
        window.erase(self._funnel.window, erased)
        self._annotator.forget(erased)
        self._tracker.reports.forget(erased)
        self._register.forget(erased, self._now)
        return self._register.collect()

    def edit(self, posts: pa.Table) -> list[Revision]:
        """Gives posts, by their `seq`, a new `text`. Nothing of the old one is kept."""
        new = zip(posts["seq"].to_pylist(), posts["text"].to_pylist(), strict=True)
        texts = {seq: text.encode()[: window.LONGEST_STORED] for seq, text in new}
        for seq, text in texts.items():
            window.rewrite(self._funnel.window, seq, text)
        if town := self._annotator.town:
            town.unplaced.forget(texts)
        self._tracker.reports.edit(texts)
        self._register.edit(texts, self._now)
        return self._register.collect()

    def merge(self, event_id: str, into: str) -> list[Revision]:
        """Makes one event of two. Returns nothing unless it holds both."""
        slots = {tracked.id: slot for slot, tracked in self._register if tracked.is_alerted and not tracked.feeds}
        if event_id != into and event_id in slots and into in slots:
            self._register.merge_by_hand(slots[event_id], slots[into], self._now)
        return self._register.collect()

    def retune(self, settings: DetectionSettings) -> None:
        """Takes new lists of trusted and muted authors and words, for the posts to come."""
        self._annotator.lists = Lists(settings)

    def adopt(self, events: list[tuple[Event, list[int]]]) -> None:
        """Replaces the open events by stored ones, each with its members' seqs."""
        self._register.adopt(events, self._now)

    @property
    def clock(self) -> int:
        """Stream time in microseconds; 0 before the first post."""
        return int(self._annotator.clock["now"][0])

    @property
    def history_s(self) -> float:
        """How much of the stream it has seen, gaps left out."""
        return int(self._annotator.clock["history"][0]) / SECOND

    def unplaced_names(self) -> list[tuple[str, int]]:
        """The commonest names of places that local people use and the map lacks, each with how many use it."""
        return self._annotator.town.unplaced.commonest() if self._annotator.town else []

    def voronoi_seeds(self) -> tuple[list[float], list[float]]:
        positions = [from_space(*seed) for seed in self._funnel.voronoi.seeds[["x", "y", "z"]].tolist()]
        return [lat for lat, _ in positions], [lon for _, lon in positions]

    @cached_property
    def digest(self) -> str:
        """Equal for two engines that, given the same lists, turn the same posts into the same events."""
        made_of = repr((engine_digest(), self._gazetteer.digest, self._settings.sensitivity, self._settings.area))
        return sha256(
            made_of.encode() + b"".join(array.tobytes() for array in (*self._classifier, *self._lessons))
        ).hexdigest()

    def snapshot(self) -> dict[str, np.ndarray]:
        """Views of the live state: write them out or copy them before the engine is used again."""
        return (
            self._learned() | self._annotator.snapshot() | self._tracker.reports.snapshot() | self._register.snapshot()
        )

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        for name, array in self._learned().items():
            array[...] = arrays[name]
        for part in (self._annotator, self._tracker.reports, self._register):
            part.restore(arrays)

    @property
    def _now(self) -> float:
        return self.clock / SECOND

    def _learned(self) -> dict[str, np.ndarray]:
        return self._annotator.state | self._funnel.state | {"lulls": self._tracker.lulls.table}
