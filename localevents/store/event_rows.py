"""Stores revisions: the history, each event's latest state, its members, and the outbox."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import msgspec
import pyarrow as pa

from localevents.records import Event, Revision
from localevents.store.database import Connection, insert

Route = Callable[[Revision], list[tuple[str, bytes]]]

TIME = pa.timestamp("us", "UTC")
_CANDIDATE_FIELDS = {
    "id": pa.string(), "revision": pa.int32(), "status": pa.string(), "title": pa.string(), "place": pa.string(),
    "keywords": pa.list_(pa.string()), "category": pa.string(), "score": pa.float64(), "severity": pa.string(),
    "latitude": pa.float64(), "longitude": pa.float64(), "radius_m": pa.float64(),
    "started_at": TIME, "detected_at": TIME, "updated_at": TIME, "ended_at": TIME,
    "authors": pa.int32(), "posts": pa.int32(), "actors": pa.list_(pa.string()), "merged_into": pa.string(),
}  # fmt: skip


class EventRows:
    """Numbers the revisions and the outbox rows, so only the writer's thread may use it."""

    def __init__(self, connection: Connection, route: Route | None) -> None:
        self._route = route
        [(self.last_revision, self._last_row)] = connection.execute(
            """SELECT greatest((SELECT max(number) FROM revisions), value::BIGINT),
            (SELECT coalesce(max(number), 0) FROM outbox) FROM meta WHERE key = 'last_revision'"""
        ).fetchall()

    def store(self, connection: Connection, revisions: Sequence[Revision]) -> None:
        if not revisions:
            return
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

    def enqueue(self, connection: Connection, revisions: Iterable[Revision]) -> None:
        if route := self._route:
            rows = [(sink, revision.event.id, payload) for revision in revisions for sink, payload in route(revision)]
            first, self._last_row = self._last_row + 1, self._last_row + len(rows)
            if rows:
                columns = [pa.arange(first, self._last_row + 1), *map(pa.array, zip(*rows, strict=True))]
                insert(connection, "outbox", pa.table(columns, ["number", "sink", "event_id", "payload"]))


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
