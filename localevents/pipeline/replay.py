"""Runs files through the engine into a database."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from localevents.settings import DetectionSettings
from localevents.sources.files.posts import FilePosts
from localevents.sources.formats.checks import NO_POSTS
from localevents.text.reader import load_reader

if TYPE_CHECKING:
    from localevents.pipeline.pipeline import Pipeline
    from localevents.pipeline.receipt import Receipt

SURE_TO_BE_READ = 10_000  # among so many posts some need the reader, which can load while the engine starts


@dataclass
class Stored:
    """What has been committed so far."""

    accepted: int = 0
    duplicates: int = 0
    located: Counter[str] = field(default_factory=Counter)  # by origin
    skipped: Counter[str] = field(default_factory=Counter)  # stored but not used for detection, by reason
    expired: int = 0  # not stored, as their authors wanted them gone by now
    first: datetime | None = None
    last: datetime | None = None

    def add(self, receipt: "Receipt") -> None:
        self.accepted += receipt.accepted
        self.duplicates += receipt.duplicates
        self.located.update(receipt.located)
        self.skipped.update(receipt.skipped_among(slice(None)))
        self.expired += int(receipt.lapsed.sum())


class _Abandoned(Exception):
    pass


class Replay:
    """`with replay.open(...) as pipeline:` and then run through `replay.append_to(pipeline)`."""

    def __init__(self, posts: FilePosts, batch_size: int) -> None:
        self.posts = posts
        self.stored = Stored()
        self._batch_size = batch_size
        self._begun = threading.Event()
        self._abandoned = False

    def open(
        self, db: Path, settings: DetectionSettings, gazetteer: Path | None, on_progress: Callable[[], None]
    ) -> "Pipeline":
        """Reads the files on a thread while the engine starts. No database is made unless they all can be read."""
        with ThreadPoolExecutor(1, "read") as pool:
            reading = pool.submit(self._read, on_progress)
            try:
                self._begun.wait()  # a plainly wrong file is reported without waiting for the engine
                if not self.posts.count:
                    reading.result()
                from localevents.detect.classifier import load_classifier
                from localevents.detect.lessons import load_lessons
                from localevents.own_places.loading import load_gazetteer
                from localevents.pipeline.pipeline import Pipeline
                from localevents.pipeline.warmup import warm_up
                from localevents.store import database

                if database.exists(db):
                    database.open_for_writing(db).close()  # if it is in use, say so now
                places = load_gazetteer(gazetteer)
                for load in (load_classifier, load_lessons):  # if it is unusable, say so before a database is made
                    load(settings.classifier)
                if not reading.done():
                    warm_up(places)
                reading.result()
            finally:
                self._abandoned = True
        return Pipeline(db, settings, places)

    def append_to(self, pipeline: "Pipeline") -> Iterator[int]:
        """Appends one batch each time it is advanced, and yields how many posts have gone by."""
        stored, done = self.stored, 0
        waiting: deque[Future[Receipt]] = deque()
        for batch in self.posts.batches(self._batch_size):
            with pipeline.turn:
                waiting.append(pipeline.append(batch, in_order=True))
            stored.first, stored.last = stored.first or batch["time"][0].as_py(), batch["time"][-1].as_py()
            while waiting and waiting[0].done():
                stored.add(waiting.popleft().result())
            done += len(batch)
            yield done
        edits, deletions = self.posts.corrections.edits, self.posts.corrections.deletions
        if edits or deletions:  # of posts that an earlier run stored
            with pipeline.turn:
                waiting.append(pipeline.append(NO_POSTS, edits, deletions))
        for commit in waiting:
            stored.add(commit.result())
        with pipeline.turn:
            pipeline.erase_lapsed()

    def _read(self, on_progress: Callable[[], None]) -> None:
        def progress() -> None:
            if self._abandoned:
                raise _Abandoned
            if self.posts.count:
                self._begun.set()
            on_progress()

        try:
            self.posts.read(progress)
        finally:
            self._begun.set()
        if self.posts.count >= SURE_TO_BE_READ:
            threading.Thread(target=load_reader, name="load").start()
