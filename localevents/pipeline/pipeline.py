"""Posts go in by the gate, through the engine, and into the database. Replay and the daemon both use it."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from localevents.columns import ANNOTATION_SCHEMA, post_times
from localevents.detect.engine import Engine
from localevents.detect.window import POSTS
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline import recovery
from localevents.pipeline.gate import Admitted, Gate
from localevents.pipeline.reader import SharedReader
from localevents.records import Deletion, Edit, UserError, from_micros
from localevents.settings import DetectionSettings
from localevents.store import amendments, journal, retention, rules
from localevents.store.batch import Batch
from localevents.store.corrections import Correction, Merger, check_merger, merge_stored, record_correction
from localevents.store.database import Connection, insert, rewrite, transaction
from localevents.store.event_rows import TIME, EventRows, Routes
from localevents.store.presence import Presence
from localevents.store.reader import Reader
from localevents.store.remote import DaemonAddress
from localevents.store.scrubbing import PostName, with_edits
from localevents.store.snapshots import remove_snapshot, write_snapshot
from localevents.store.writer import Writer

AWAITING_WRITER = 2  # batches
SNAPSHOT_AFTER = 300_000  # posts; fewer are soon run through the engine again
EDITS_REMEMBERED = 10_000

T = TypeVar("T")


class OutOfOrder(UserError):
    """New posts are older than what the database has already seen."""


class Receipt(NamedTuple):
    new: np.ndarray  # for each post offered, whether it was stored
    origins: pa.ChunkedArray  # of the stored posts' positions
    revisions: int

    @property
    def accepted(self) -> int:
        return len(self.origins)

    @property
    def duplicates(self) -> int:
        return len(self.new) - self.accepted

    @property
    def located(self) -> dict[str, int]:
        """How many of the stored posts have a position, by its origin."""
        return {row["values"]: row["counts"] for row in self.origins.drop_null().value_counts().to_pylist()}


class Pipeline:
    """Use it from one thread at a time. The engine works on one batch while the writer commits the one before.

    Once anything fails, the engine is ahead of the database, and every call raises WriteFailure until `reopen`.
    """

    def __init__(
        self, path: Path, settings: DetectionSettings, gazetteer: Gazetteer, *, routes: Routes | None = None
    ) -> None:
        """Revisions are queued for sinks only if `routes` is given."""
        self.path, self._settings, self._gazetteer, self._routes = path, settings, gazetteer, routes
        self.turn = threading.Lock()  # where other threads use `reader`, hold it around every other call
        self.on_action: Callable[[], object] = lambda: None  # called, on any thread, once someone has changed an event
        self.writer = Writer(path)
        try:
            DaemonAddress.withdraw(path)  # left by a daemon that was killed
            self._recover()
        except BaseException:
            self.writer.close()
            raise

    def _recover(self) -> None:
        connection = self.writer.settled()
        with transaction(connection):
            rules.set_configured(connection, self._settings)
            if not recovery.read_last_seq(connection):
                rules.mark_applied(connection, rules.with_rules(connection, self._settings))
        self.settings = rules.last_applied(connection, self._settings)
        engine = Engine(self.settings, self._gazetteer)
        last_seq, self.unsaved = recovery.recover(connection, self.path, engine, self.settings)
        self.engine = engine
        self._gate = Gate(self.writer.settled, last_seq)
        self._event_rows = EventRows(connection, self._routes)
        self._presence: Presence | None = None
        self._tick: tuple[int, int] | None = None
        self._seeds: object = None
        self._commits: deque[Future[Any]] = deque()
        edited = connection.execute(
            f"SELECT id, time, text FROM posts WHERE edited_at IS NOT NULL ORDER BY seq DESC LIMIT {EDITS_REMEMBERED}"
        ).fetchall()
        self._edits: dict[PostName, str] = {(id, time): text for id, time, text in reversed(edited)}
        self._retune()
        if self._routes:
            self.writer.submit(self._event_rows.enqueue_unsent).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        if kind and self.writer.failure:  # the error on its way out says more
            self.writer.close()
        else:
            self.close()

    def close(self) -> None:
        """Raises WriteFailure if a write has failed."""
        try:
            self.save()
        finally:
            self.writer.close()

    @property
    def last_seq(self) -> int:
        return self._gate.last_seq

    @property
    def clock(self) -> int:
        return self.engine.clock

    @property
    def is_reproducible(self) -> bool:
        """Whether a restart now would be exact. An edit or an erasure ends that until the next snapshot."""
        return self.unsaved < math.inf

    def last_revision(self) -> int:
        """The number of the last revision that is committed."""
        self.writer.settled()
        return self._event_rows.last_revision

    def reader(self) -> Reader:
        return SharedReader(self)

    def enqueue(self, connection: Connection, messages: Sequence[tuple[str, bytes]]) -> None:
        """Within a write, queues messages that are of no one event or post. Each is a sink and a payload."""
        self._event_rows.queue(connection, [(sink, None, None, payload) for sink, payload in messages])

    def reroute(self, routes: Routes) -> None:
        self._routes = self._event_rows.routes = routes

    def append(
        self,
        posts: pa.Table,
        edits: Sequence[Edit] = (),
        deletions: Sequence[Deletion] = (),
        *,
        cursors: Mapping[str, str] | None = None,
        in_order: bool = False,
    ) -> Future[Receipt]:
        """Commits the posts, then the edits and deletions, and the cursors, all or nothing. Blocks if the writer lags.

        With `in_order`, a batch that has a new post older than the clock is refused whole.
        """
        self.writer.check()
        self.writer.check_room()
        if in_order:
            self._refuse_older(posts)
        with self._advancing():
            admitted = self._gate.admit(posts)
            batch = self._detect(admitted)
            batch.cursors = cursors or {}
            if edits or deletions:
                self._amend(batch, edits, deletions)
            assert batch.posts is not None
            return self._commit(batch, Receipt(admitted.new, batch.posts["origin"], len(batch.revisions)))

    def _refuse_older(self, posts: pa.Table) -> None:
        older = post_times(posts) < self.clock
        if self.clock and older.any() and (late := self._gate.unseen(posts.filter(older))):
            raise OutOfOrder(
                f"{self.path} has moved on to {from_micros(self.clock):%Y-%m-%d %H:%M:%S} UTC, and does not hold "
                f"the earlier post {late['id'][0].as_py()!r} of {late['time'][0].as_py():%Y-%m-%d %H:%M:%S}. "
                "Adding it now would give wrong events. Replay all the files together into a new database."
            )

    def _detect(self, admitted: Admitted) -> Batch:
        posts, size = admitted.posts, len(admitted.posts)
        step = self.engine.feed(posts) if size else None
        if self._presence:
            self._presence.add(posts)
        rows = _side_by_side(
            posts.drop_columns("detect"), step.annotations if step else ANNOTATION_SCHEMA.empty_table()
        )
        arrival = {"received_at": pa.array(np.full(size, admitted.at), TIME), "edited_at": pa.nulls(size, TIME)}
        rows = _side_by_side(rows, pa.table({"detect": posts["detect"]} | arrival))
        return Batch(posts=rows, revisions=step.revisions if step else [])

    def _amend(self, batch: Batch, edits: Sequence[Edit], deletions: Sequence[Deletion]) -> None:
        assert batch.posts is not None
        if not self._presence or self._presence.worn_out:
            self._presence = Presence(self.writer.settled())
            self._presence.add(batch.posts)
        edits, deletions = self._presence.possible(edits), self._presence.possible(deletions)
        if edits and (edited := amendments.find_edited(self.writer.settled(), edits, batch.posts)):
            batch.edited = _side_by_side(edited, self.engine.place(edited))
            self._edits |= {(post["id"], post["time"]): post["text"] for post in edited.to_pylist()}
            self._edits = dict(list(self._edits.items())[-EDITS_REMEMBERED:])
        if deletions and (erased := amendments.find_deleted(self.writer.settled(), deletions, batch.posts)):
            batch.erased = erased
            batch.revisions = [*batch.revisions, *self.engine.forget(erased["seq"].to_pylist())]

    def tick(self, micros: int) -> Future[None] | None:
        """Lets time pass. A tick that changes no event is logged with the next commit: silence writes nothing."""
        with self._advancing():
            revisions = self.engine.tick(micros)
            self._tick = (self.last_seq, micros)
            return self._commit(Batch(revisions=revisions), None) if revisions else None

    def expire(self, days: float) -> bool:
        """Deletes what is older than the retention period, and says whether there was any."""
        cutoff = retention.Cutoff.before(from_micros(self.clock), datetime.now(UTC), days)
        connection = self.writer.settled()
        if expired := retention.any_expired(connection, cutoff):
            with self._advancing():
                revisions = self.engine.forget(retention.expired_in_engine(connection, cutoff, POSTS))
                self._commit(Batch(revisions=revisions, expired=cutoff), None).result()
                connection.execute("CHECKPOINT")  # only this frees the deleted rows' room
        return expired

    def forget(self, author: str, source: str | None = None) -> int:
        """Erases an author's posts, what the engine learned from them, and their traces in the file."""
        erased = amendments.find_authored(self.writer.settled(), author, source)
        if erased:
            with self._advancing():
                revisions = self.engine.forget(erased["seq"].to_pylist())
                self._commit(Batch(revisions=revisions, erased=erased), None).result()
        else:
            self.save()
        self.writer.close()
        try:
            rewrite(self.path)
        finally:
            self.reopen()
        return len(erased)

    def correct(self, event_id: str, correction: Correction) -> None:
        if correction.circle and correction.place is None:
            correction = replace(correction, place=self._gazetteer.describe(*correction.circle))
        now = from_micros(self.clock)

        def store(connection: Connection) -> None:
            self._event_rows.store_by_hand(connection, [record_correction(connection, event_id, correction, now)])

        self.writer.submit(store).result()

    def merge(self, event_id: str, merger: Merger) -> None:
        check_merger(self.writer.settled(), event_id, merger.into)
        with self._advancing():
            revisions = merge_stored(self.writer.settled(), event_id, merger.into, from_micros(self.clock))

            def store(connection: Connection) -> None:
                self._event_rows.store_by_hand(connection, revisions)
                journal.record(connection, event_id, merger.name, {"merged": merger.into})

            self._commit(Batch(by_hand=store), None).result()
            recovery.adopt_events(self.writer.settled(), self.engine)

    def reconfigure(self, settings: DetectionSettings) -> None:
        """For settings that differ only in their lists."""
        self.change_rules(lambda connection: rules.set_configured(connection, settings))
        self._settings = settings

    def change_rules(self, change: Callable[[Connection], None]) -> None:
        self.writer.submit(change).result()
        self._retune()

    def _retune(self) -> None:
        self.handles = rules.read_handles(self.writer.settled())
        settings = rules.with_rules(self.writer.settled(), self._settings)
        if settings == self.settings:
            return
        with self._advancing():
            self.settings = settings

            def store(connection: Connection) -> None:
                rules.mark_applied(connection, settings)
                recovery.record_run(connection, self.engine.digest, settings, self.last_seq)

            self._commit(Batch(by_hand=store), None).result()

    def save(self, worth: float | None = None) -> None:
        """Commits all that is pending, with a snapshot if a restart would be inexact or rerun `worth` posts."""
        if self._tick:
            self._commit(Batch(), None)
        self.save_seeds()
        connection = self.writer.settled()
        if self.unsaved >= (worth or SNAPSHOT_AFTER):
            write_snapshot(self.path, recovery.stamp(connection, self.engine), self.last_seq, self.engine.snapshot())
            self.unsaved = 0

    def save_seeds(self) -> None:
        """Stores the Voronoi seeds, for maps, if they have moved."""
        seeds = pa.table([pa.array(axis, pa.float64()) for axis in self.engine.voronoi_seeds()], ["lat", "lon"])

        def store(connection: Connection) -> None:
            connection.execute("DELETE FROM voronoi_seeds")
            insert(connection, "voronoi_seeds", seeds)

        if seeds != self._seeds:
            self._seeds = seeds
            self.writer.submit(store)

    def reopen(self) -> None:
        """Goes back to the last commit."""
        self.writer.check_room()
        self.writer.close()
        self.writer.open()
        with self._advancing():
            self._recover()

    @contextmanager
    def _advancing(self) -> Iterator[None]:
        self.writer.check()
        try:
            yield
        except BaseException as error:
            self.writer.fail(error)
            raise

    def _commit(self, batch: Batch, result: T) -> Future[T]:
        batch.tick, self._tick = self._tick, None
        if self._edits:  # the engine goes on quoting a post as it first read
            batch.revisions = [replace(each, event=with_edits(each.event, self._edits)) for each in batch.revisions]
        if batch.amends:
            remove_snapshot(self.path)
            self.unsaved = math.inf
        else:
            self.unsaved += len(batch.posts or ()) + recovery.POSTS_A_TICK * bool(batch.tick)
        while len(self._commits) >= AWAITING_WRITER:
            self._commits.popleft().result()

        def store(connection: Connection) -> T:
            batch.store(connection, self._event_rows)
            return result

        commit = self.writer.submit(store)
        self._commits.append(commit)
        return commit


def _side_by_side(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table(left.columns + right.columns, left.column_names + right.column_names)
