"""Stores revisions: the history, each event's latest state, its members, and the outbox."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import msgspec
import pyarrow as pa

from localevents.records import Event, Revision
from localevents.store.corrections import with_corrections
from localevents.store.database import Connection, insert, query_with

Route = Callable[[Revision], list[tuple[str, bytes]]]  # each a sink and a payload
PostRoute = Callable[[pa.Table], list[tuple[str, int, bytes]]]  # each a sink, a post's seq and a payload

TIME = pa.timestamp("us", "UTC")
_CANDIDATE_FIELDS = {
    "id": pa.string(), "revision": pa.int32(), "status": pa.string(), "title": pa.string(), "place": pa.string(),
    "keywords": pa.list_(pa.string()), "category": pa.string(), "score": pa.float64(), "severity": pa.string(),
    "latitude": pa.float64(), "longitude": pa.float64(), "radius_m": pa.float64(),
    "started_at": TIME, "detected_at": TIME, "updated_at": TIME, "ended_at": TIME,
    "authors": pa.int32(), "posts": pa.int32(), "actors": pa.list_(pa.string()), "merged_into": pa.string(),
}  # fmt: skip
_OUTBOX = pa.schema({"sink": pa.string(), "event_id": pa.string(), "seq": pa.int64(), "payload": pa.binary()})


class Routes(NamedTuple):
    """What to queue for the sinks."""

    revisions: Route
    posts: PostRoute | None = None


class EventRows:
    """Numbers the revisions and the outbox rows, so only the writer's thread may use it."""

    def __init__(self, connection: Connection, routes: Routes | None) -> None:
        self.routes = routes
        self._corrected = _corrected_ids(connection)
        [(self.last_revision, self.last_row)] = connection.execute(
            """SELECT greatest((SELECT max(number) FROM revisions), value::BIGINT),
            (SELECT coalesce(max(number), 0) FROM outbox) FROM meta WHERE key = 'last_revision'"""
        ).fetchall()

    def store(self, connection: Connection, revisions: Sequence[Revision]) -> None:
        if not revisions:
            return
        if corrected := self._corrected.intersection(revision.event.id for revision in revisions):
            revisions = with_corrections(connection, revisions, corrected)
        events = [revision.event for revision in revisions]
        first, self.last_revision = self.last_revision + 1, self.last_revision + len(revisions)
        history = {
            "number": pa.arange(first, self.last_revision + 1),
            **_columns(events, ("id", "revision", "status", "updated_at", "detected_at")),
            "alert": [revision.alert for revision in revisions],
            "first_alert": [revision.first_alert for revision in revisions],
            "features": pa.array([revision.features or None for revision in revisions], pa.list_(pa.float64())),
            **examples_and_json(events),
        }
        insert(connection, "revisions", pa.table(history))
        replace_candidates(connection, events)
        joined = pa.array([revision.joined for revision in revisions], pa.list_(pa.int64()))
        members = pa.table(history).select(["id", "revision", "updated_at"]).take(joined.value_parent_indices())
        insert(connection, "event_posts", members.add_column(1, "seq", joined.flatten()))
        self.enqueue(connection, revisions)

    def store_by_hand(self, connection: Connection, revisions: Sequence[Revision]) -> None:
        """For a correction or a merger. With no sinks to queue it for, it waits in `unsent` for the next daemon."""
        self._corrected = _corrected_ids(connection)
        self.store(connection, revisions)
        if not self.routes:
            numbers = pa.arange(self.last_revision - len(revisions) + 1, self.last_revision + 1)
            insert(connection, "unsent", pa.table({"number": numbers}))

    def enqueue_unsent(self, connection: Connection) -> None:
        rows = connection.execute(
            """SELECT event, alerted FROM candidates JOIN (
                SELECT event_id AS id, bool_or(alert) AS alerted, max(number) AS last
                FROM revisions SEMI JOIN unsent USING (number) GROUP BY id) USING (id) ORDER BY last"""
        ).fetchall()
        for event, alert in rows:
            latest = msgspec.json.decode(event, type=Event)
            self.enqueue(connection, [Revision(event=latest, alert=alert, first_alert=False, joined=())])
        connection.execute("DELETE FROM unsent")

    def enqueue(self, connection: Connection, revisions: Iterable[Revision]) -> None:
        if routes := self.routes:
            rows = [
                (sink, each.event.id, None, payload) for each in revisions for sink, payload in routes.revisions(each)
            ]
            self.queue(connection, rows)

    def enqueue_posts(self, connection: Connection, posts: pa.Table) -> None:
        if route := self.routes and self.routes.posts:
            self.queue(connection, [(sink, None, seq, payload) for sink, seq, payload in route(posts)])

    def queue(self, connection: Connection, rows: Sequence[tuple[str, str | None, int | None, bytes]]) -> None:
        if rows:
            first, self.last_row = self.last_row + 1, self.last_row + len(rows)
            queued = pa.table(list(zip(*rows, strict=True)), schema=_OUTBOX)
            queued = queued.append_column("number", pa.arange(first, self.last_row + 1))
            query_with(connection, queued, "INSERT INTO outbox BY NAME SELECT *, now() AS queued_at FROM given")


def _corrected_ids(connection: Connection) -> set[str]:
    return {id for (id,) in connection.execute("SELECT event_id FROM corrections").fetchall()}


def replace_candidates(connection: Connection, events: Sequence[Event]) -> None:
    latest = list({event.id: event for event in events}.values())
    connection.execute("DELETE FROM candidates WHERE id IN (SELECT unnest(?))", [[event.id for event in latest]])
    insert(connection, "candidates", pa.table(_columns(latest, _CANDIDATE_FIELDS) | {"event": _json(latest)}))


def examples_and_json(events: Sequence[Event]) -> dict[str, pa.Array]:
    ids = pa.array([[example.id for example in event.examples] for event in events], pa.list_(pa.string()))
    return {"example_ids": ids, "event": _json(events)}


def _columns(events: Sequence[Event], names: Iterable[str]) -> dict[str, pa.Array]:
    return {name: pa.array(list(map(attrgetter(name), events)), _CANDIDATE_FIELDS[name]) for name in names}


def _json(events: Sequence[Event]) -> pa.Array:
    return pa.array(list(map(msgspec.json.encode, events)), pa.string())
