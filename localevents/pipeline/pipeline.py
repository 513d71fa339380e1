"""Posts go in by the gate, through the engine, and into the database. Replay and the daemon both use it."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.columns import ANNOTATION_SCHEMA, post_times
from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline import recovery
from localevents.pipeline.gate import FUTURE_US, HOLD_S, Admitted, Gate
from localevents.pipeline.reader import SharedReader
from localevents.pipeline.receipt import Receipt, no_receipt
from localevents.pipeline.wallclock import SteadyClock
from localevents.records import Deletion, Edit, UserError, from_micros
from localevents.settings import DetectionSettings
from localevents.store import amendments, retention, rules
from localevents.store.actions import store_merger
from localevents.store.batch import Batch
from localevents.store.corrections import Merger, check_merger, merge_stored
from localevents.store.database import FILE_FAULTS, Connection, explained, insert, rewrite, transaction
from localevents.store.event_rows import TIME, EventRows, Routes
from localevents.store.presence import Presence
from localevents.store.reader import Reader
from localevents.store.remote import DaemonAddress
from localevents.store.snapshots import Stamp, remove_snapshot, write_snapshot
from localevents.store.writer import Writer

AWAITING_WRITER = 2  # batches
SNAPSHOT_AFTER = 300_000  # posts; fewer are soon run through the engine again

log = logging.getLogger(__name__)


class OutOfOrder(UserError):
    """New posts are older than what the database has already seen."""


class Pipeline:
    """Use it from one thread at a time. The engine works on one batch while the writer commits the one before.

    Once anything fails, the engine is ahead of the database, and every call raises WriteFailure until `reopen`.
    """

    def __init__(
        self, path: Path, settings: DetectionSettings, gazetteer: Gazetteer, *, routes: Routes | None = None
    ) -> None:
        """Revisions are queued for sinks only if `routes` is given."""
        self.path, self._settings, self.gazetteer, self._routes = path, settings, gazetteer, routes
        self.turn = threading.Lock()  # where other threads use `reader`, hold it around every other call
        self.on_action: Callable[[], object] = lambda: None  # called, on any thread, once someone has changed an event
        self.wall_clock = SteadyClock(HOLD_S)
        self._discarded = 0
        self.writer = Writer(path)
        try:
            DaemonAddress.withdraw(path)  # left by a daemon that was killed
            with explained(path):
                self._recover()
        except BaseException:
            self.writer.close()
            raise

    def _recover(self, horizon: int = recovery.NEVER) -> None:
        connection = self.writer.settled()
        with transaction(connection):
            rules.set_configured(connection, self._settings)
            if not recovery.read_last_seq(connection):
                rules.mark_applied(connection, rules.with_rules(connection, self._settings))
        self.settings = rules.last_applied(connection, self._settings)
        engine = Engine(self.settings, self.gazetteer)
        last_seq, self.unsaved = recovery.recover(connection, self.path, engine, self.settings, horizon)
        self.engine = engine
        self._gate = Gate(self.writer.settled, last_seq, self.wall_clock)
        self._next_lapse = amendments.next_lapse(connection)
        self.event_rows = EventRows(connection, self._routes)
        self._columns = connection.table("posts").columns
        self._presence: Presence | None = None
        self._tick: tuple[int, int] | None = None
        self._cursors: dict[str, str] = {}  # where sources have got to, until the next commit
        self._seeds: object = None
        self._commits: deque[Future[Any]] = deque()
        self._retune()
        if self._routes:
            self.writer.submit(self.event_rows.enqueue_unsent).result()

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
        return self.event_rows.last_revision

    def reader(self) -> Reader:
        return SharedReader(self)

    def enqueue(self, connection: Connection, messages: Sequence[tuple[str, bytes]]) -> None:
        """Within a write, queues messages that are of no one event or post. Each is a sink and a payload."""
        self.event_rows.queue(connection, [(sink, None, None, payload) for sink, payload in messages])

    def reroute(self, routes: Routes) -> None:
        self._routes = self.event_rows.routes = routes

    def sift(self, posts: pa.Table) -> pa.Table:
        """The posts that could matter to the user's area. The others are only counted."""
        kept = self.engine.sift(posts)
        self._discarded += len(posts) - len(kept)
        return kept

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
        self._cursors |= cursors or {}
        if not (len(posts) or edits or self._may_hold(deletions)):  # as is usual when a town follows the whole world
            return no_receipt()
        self._rewind_for(posts)
        if in_order:
            self._refuse_older(posts)
        with self._advancing():
            if edits or deletions:
                self._known_presence()  # before the batch, which must be added to it
            admitted = self._gate.admit(posts)
            batch = self._detect(admitted)
            if edits or deletions:
                self._amend(batch, edits, deletions)
            assert batch.posts is not None
            receipt = partial(Receipt, admitted.new, admitted.lapsed, batch.posts["origin"], batch.posts["skipped"])
            return self._commit(batch, receipt)

    def _rewind_for(self, posts: pa.Table) -> None:
        """A wrong clock may have carried the stream's into the future. Posts that agree with the machine's show it."""
        now = int(self.wall_clock.now() * 1e6)
        if self.clock > now + 2 * FUTURE_US and (abs(post_times(posts) - now) <= FUTURE_US).any():
            log.warning("The stream's clock was wrongly at %s, and is set back", f"{from_micros(self.clock):%F %R} UTC")

            def undo_ticks(connection: Connection) -> None:
                connection.execute("DELETE FROM ticks WHERE epoch_us(time) > ?", [now])

            with self._advancing():
                self._commit(Batch(by_hand=undo_ticks)).result()
                self._recover(now + FUTURE_US)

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
        began = time.thread_time()
        step = self.engine.feed(posts) if size else None
        self.unsaved += recovery.work_since(began, size) if size else 0
        if self._presence:
            self._presence.add(posts)
        if posts["expires_at"].null_count < size:
            self._next_lapse = min(self._next_lapse, pc.min(posts["expires_at"].cast(pa.int64())).as_py() / 1e6)
        rows = _side_by_side(
            posts.drop_columns("detect"), step.annotations if step else ANNOTATION_SCHEMA.empty_table()
        )
        arrival = {"received_at": pa.array(np.full(size, admitted.at), TIME), "edited_at": pa.nulls(size, TIME)}
        rows = _side_by_side(rows, pa.table({"detect": posts["detect"]} | arrival))
        return Batch(posts=rows.select(self._columns), revisions=step.revisions if step else [])

    def _known_presence(self) -> Presence:
        if not self._presence or self._presence.worn_out:
            self._presence = Presence(self.writer.settled())
        return self._presence

    def _may_hold(self, deletions: Sequence[Deletion]) -> bool:
        return bool(deletions) and amendments.may_hold(self._known_presence(), deletions)

    def _amend(self, batch: Batch, edits: Sequence[Edit], deletions: Sequence[Deletion]) -> None:
        assert batch.posts is not None
        presence, arriving = self._presence, batch.posts
        assert presence
        if edits and (edited := amendments.find_edited(self.writer.settled, presence, edits, arriving)):
            batch.edited = _side_by_side(edited, self.engine.place(edited))
            batch.revisions = [*batch.revisions, *self.engine.edit(edited)]
        if deletions and (erased := amendments.find_deleted(self.writer.settled, presence, deletions, arriving)):
            batch.erased = erased
            batch.revisions = [*batch.revisions, *self.engine.forget(erased["seq"].to_pylist())]

    def tick(self, micros: int) -> Future[bool] | None:
        """Lets time pass. A tick that changes no event is logged with the next commit: silence writes nothing."""
        with self._advancing():
            revisions = self.engine.tick(micros)
            self._tick = (self.last_seq, micros)
            return self._commit(Batch(revisions=revisions)) if revisions else None

    def expire(self, days: float, now_s: float | None = None) -> int:
        """Deletes the posts that are older than the retention period, and says how many there were."""
        now = datetime.fromtimestamp(now_s or self.wall_clock.now(), UTC)
        cutoff, connection = retention.Cutoff.before(from_micros(self.clock), now, days), self.writer.settled()
        if expired := retention.count_expired(connection, cutoff):
            with self._advancing():
                revisions = self.engine.forget(retention.expired_in_engine(connection, cutoff))
                self._commit(Batch(revisions=revisions, expired=cutoff)).result()
                connection.execute("CHECKPOINT")  # only this frees the deleted rows' room
        return expired

    def erase_lapsed(self) -> bool:
        """Erases the posts whose authors wanted them gone by now, and says whether there were any."""
        if (now_s := self.wall_clock.now()) < self._next_lapse:
            return False
        self._erase(lapsed := amendments.find_lapsed(self.writer.settled(), datetime.fromtimestamp(now_s, UTC)))
        self._next_lapse = amendments.next_lapse(self.writer.settled())
        return bool(lapsed)

    def forget(self, author: str, source: str | None = None) -> int:
        """Erases an author's posts, what the engine learned from them, and their traces in the file."""
        with explained(self.path):
            self._erase(erased := amendments.find_authored(self.writer.settled(), author, source))
        self._submit_pending()
        self.writer.settled()
        remove_snapshot(self.path)  # it may know the author from posts that are gone already
        self.writer.close()
        try:
            rewrite(self.path)
        finally:
            self.reopen()
        return len(erased)

    def _erase(self, posts: pa.Table) -> None:
        if posts:
            with self._advancing():
                revisions = self.engine.forget(posts["seq"].to_pylist())
                self._commit(Batch(revisions=revisions, erased=posts)).result()

    def wipe(self) -> None:
        """Rewrites the file without the bytes of what was deleted from it."""
        self.writer.settled()
        self.writer.close()
        try:
            rewrite(self.path)
        finally:
            self.writer.open()

    def merge(self, event_id: str, merger: Merger) -> None:
        check_merger(self.writer.settled(), event_id, merger.into)
        with self._advancing():
            held = self.engine.merge(event_id, merger.into)
            revisions = held or merge_stored(self.writer.settled(), event_id, merger.into, from_micros(self.clock))
            self._commit(Batch(by_hand=partial(store_merger, self.event_rows, event_id, merger, revisions))).result()
            if not held:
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
            self.engine.retune(settings)
            self.settings = settings

            def store(connection: Connection) -> None:
                rules.mark_applied(connection, settings)
                recovery.record_run(connection, self.engine.digest, settings, self.last_seq)

            self._commit(Batch(by_hand=store)).result()

    def save(self, worth: float | None = None) -> None:
        """Commits all that is pending, with a snapshot if a restart would be inexact or rerun `worth` posts."""
        self._submit_pending()
        if self.unsaved >= (worth or SNAPSHOT_AFTER):
            write_snapshot(self.path, self._stamp, self.last_seq, self.engine.snapshot())
            self.unsaved = 0
        self.writer.settled()

    def _stamp(self) -> Stamp:
        return recovery.stamp(self.writer.settled(), self.engine)

    def _submit_pending(self) -> None:
        self.writer.check()
        if self._tick:
            self._commit(Batch())
        self.save_figures()

    def save_figures(self) -> None:
        """Stores what no post depends on: the Voronoi seeds, and how many posts were sifted out and up to where."""
        if self._cursors:
            self._commit(Batch())
        seeds = pa.table([pa.array(axis, pa.float64()) for axis in self.engine.voronoi_seeds()], ["lat", "lon"])
        discarded, self._discarded = self._discarded, 0

        def store_seeds(connection: Connection) -> None:
            connection.execute("DELETE FROM voronoi_seeds")
            insert(connection, "voronoi_seeds", seeds)

        if seeds != self._seeds:
            self._seeds = seeds
            self.writer.submit(store_seeds)
        if discarded:
            self.writer.submit(
                lambda connection: connection.execute("INSERT INTO discards SELECT now(), ?", [discarded])
            )

    def reopen(self) -> None:
        """Goes back to the last commit."""
        self.writer.check_room()
        self.writer.close()
        self.writer.open()
        with explained(self.path), self._advancing():
            self._recover()

    @contextmanager
    def _advancing(self) -> Iterator[None]:
        self.writer.check()
        try:
            yield
        except BaseException as error:
            failure = self.writer.fail(error)
            if isinstance(error, FILE_FAULTS):
                raise failure from error
            raise

    def _commit(self, batch: Batch, result: Callable[[bool], Any] = bool) -> Future[Any]:
        """`result` is told whether there is anything new for sinks and streams."""
        batch.tick, self._tick = self._tick, None
        batch.cursors, self._cursors = self._cursors, {}
        if batch.amends:
            remove_snapshot(self.path)
            self.unsaved = math.inf
        else:
            self.unsaved += recovery.POSTS_A_TICK * bool(batch.tick)
        while len(self._commits) >= AWAITING_WRITER:
            self._commits.popleft().result()

        def store(connection: Connection) -> Any:
            before = self.event_rows.last_row
            batch.store(connection, self.event_rows)
            return result(bool(batch.revisions) or batch.amends or self.event_rows.last_row > before)

        commit = self.writer.submit(store)
        self._commits.append(commit)
        return commit


def _side_by_side(left: pa.Table, right: pa.Table) -> pa.Table:
    return pa.table(left.columns + right.columns, left.column_names + right.column_names)
