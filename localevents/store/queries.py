"""The questions that commands, the HTTP API and the UI ask, each written once as SQL."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from localevents.records import Category, Event, Status
from localevents.settings import Area
from localevents.store.journal import Entry
from localevents.store.reader import Reader
from localevents.store.rules import StoredRule

POST_COLUMNS = "* EXCLUDE (seq, detect, received_at, edited_at)"

_EVENT = msgspec.json.Decoder(Event)
_DISMISSED = "SELECT event_id FROM verdicts WHERE verdict = 'dismissed'"
_IN_CIRCLE = """2 * 6371000 * asin(sqrt(least(1, pow(sin(radians(latitude - $latitude) / 2), 2)
    + cos(radians(latitude)) * cos(radians($latitude)) * pow(sin(radians(longitude - $longitude) / 2), 2))))
    <= $radius_m"""


class Condition(NamedTuple):
    """A WHERE clause and its named parameters."""

    sql: str
    params: dict[str, Any]


class Filter(msgspec.Struct, frozen=True, kw_only=True):
    """An event passes if it overlaps the period and its centre is in the area.

    A post passes by its own time and position and, if a category, score, status or id is asked for, its event's.
    """

    since: datetime | None = None
    until: datetime | None = None  # exclusive
    area: Area | None = None
    categories: tuple[Category, ...] = ()
    min_score: float | None = None
    statuses: tuple[Status, ...] = ()
    event_id: str | None = None
    without_dismissed: bool = False
    limit: int | None = None
    offset: int = 0

    @property
    def page(self) -> str:
        return f"LIMIT {'ALL' if self.limit is None else self.limit} OFFSET {self.offset}"

    def on_events(self) -> Condition:
        last_seen = "coalesce(ended_at, greatest(updated_at, (SELECT max(time) FROM posts WHERE detect)))"
        return _all_of([*self._on_period("started_at", last_seen), *self._on_area(), *self._on_kind()])

    def on_posts(self) -> Condition:
        conditions = [*self._on_period("time", "time"), *self._on_area()]
        if self.without_dismissed:
            conditions.append(
                Condition(f"seq NOT IN (SELECT seq FROM event_posts WHERE event_id IN ({_DISMISSED}))", {})
            )
        if kind := list(msgspec.structs.replace(self, without_dismissed=False)._on_kind()):
            sql, params = _all_of(kind)
            members = f"SELECT seq FROM event_posts WHERE event_id IN (SELECT id FROM events WHERE {sql})"
            conditions.append(Condition(f"seq IN ({members})", params))
        return _all_of(conditions)

    def _on_period(self, start: str, end: str) -> Iterable[Condition]:
        if self.since:
            yield Condition(f"{end} >= $since", {"since": self.since})
        if self.until:
            yield Condition(f"{start} < $until", {"until": self.until})

    def _on_area(self) -> Iterable[Condition]:
        if area := self.area:
            circle = {"latitude": area.latitude, "longitude": area.longitude, "radius_m": area.radius_m}
            yield Condition(f"latitude IS NOT NULL AND {_IN_CIRCLE}", circle)

    def _on_kind(self) -> Iterable[Condition]:
        if self.event_id:
            yield Condition("id = $event_id", {"event_id": self.event_id})
        if self.categories:
            yield Condition("category IN $categories", {"categories": list(self.categories)})
        if self.min_score is not None:
            yield Condition("score >= $min_score", {"min_score": self.min_score})
        if self.statuses:
            yield Condition("status IN $statuses", {"statuses": list(self.statuses)})
        if self.without_dismissed:
            yield Condition(f"id NOT IN ({_DISMISSED})", {})


EVERYTHING = Filter()


class FirstAlert(msgspec.Struct, frozen=True):
    post_ids: list[str]
    latitude: float
    longitude: float
    category: Category


class Membership(msgspec.Struct, frozen=True):
    """The fields that `--with-posts` adds to an event."""

    post_ids: list[str]
    first_alert: FirstAlert | None


class Note(msgspec.Struct, frozen=True):
    time: datetime
    name: str | None
    text: str


class Handover(msgspec.Struct, frozen=True):
    """Where the desk stands with an event."""

    verdict: str | None = None
    acknowledged_by: str | None = None
    assigned_to: str | None = None
    notes: tuple[Note, ...] = ()  # oldest first, since they were last cleared


def events(reader: Reader, where: Filter = EVERYTHING) -> list[Event]:
    """Every event that was ever alerted, as last revised, in the order of their first alerts."""
    sql, params = where.on_events()
    return decode_events(
        reader.query(f"SELECT event FROM events WHERE {sql} ORDER BY detected_at, id {where.page}", params)
    )


def event(reader: Reader, event_id: str) -> Event | None:
    """It may be a weak candidate."""
    return next(iter(decode_events(reader.query("SELECT event FROM candidates WHERE id = ?", [event_id]))), None)


def revisions(reader: Reader, event_id: str) -> list[Event]:
    return decode_events(reader.query("SELECT event FROM revisions WHERE event_id = ? ORDER BY number", [event_id]))


def decode_events(rows: pa.Table) -> list[Event]:
    return [_EVENT.decode(text) for text in rows["event"].to_pylist()]


def memberships(reader: Reader, event_ids: Iterable[str]) -> dict[str, Membership]:
    rows = reader.query(
        """WITH wanted AS (SELECT unnest(?::VARCHAR[]) AS event_id),
        alerted AS (
            SELECT event_id, revision AS alerted, event FROM revisions JOIN wanted USING (event_id) WHERE first_alert),
        members AS (
            SELECT event_id, list(id ORDER BY seq) AS everyone,
                list(id ORDER BY seq) FILTER (revision <= alerted) AS first
            FROM event_posts JOIN wanted USING (event_id) JOIN posts USING (seq) LEFT JOIN alerted USING (event_id)
            GROUP BY event_id)
        SELECT event_id, everyone, first, event
        FROM wanted LEFT JOIN members USING (event_id) LEFT JOIN alerted USING (event_id)""",
        [list(event_ids)],
    )
    found = {}
    for row in rows.to_pylist():
        first_alert = None
        if row["event"]:
            then = _EVENT.decode(row["event"])
            first_alert = FirstAlert(row["first"] or [], then.latitude, then.longitude, then.category)
        found[row["event_id"]] = Membership(row["everyone"] or [], first_alert)
    return found


def journal(
    reader: Reader, event_id: str | None = None, since: datetime | None = None, until: datetime | None = None
) -> list[Entry]:
    """What people did, oldest first. The period is on the wall clock."""
    one_event = [Condition("event_id = $id", {"id": event_id})] if event_id else []
    sql, params = _all_of([*one_event, *Filter(since=since, until=until)._on_period("time", "time")])
    return [Entry(**row) for row in reader.query(f"FROM journal WHERE {sql} ORDER BY rowid", params).to_pylist()]


def handovers(
    reader: Reader, event_ids: Iterable[str] | None = None, until: datetime | None = None
) -> dict[str, Handover]:
    """For those of the events that anyone has worked on, as things stood at `until` on the wall clock."""
    wanted = None if event_ids is None else set(event_ids)
    fields = {"verdict": "verdict", "acknowledged": "acknowledged_by", "assigned": "assigned_to"}
    found: dict[str, Handover] = {}
    for entry in journal(reader, min(wanted) if wanted and len(wanted) == 1 else None, until=until):
        if wanted is None or entry.event_id in wanted:
            last = found.get(entry.event_id, Handover())
            if entry.action == "note":
                notes = (*last.notes, Note(entry.time, entry.name, entry.value)) if entry.value else ()
                found[entry.event_id] = msgspec.structs.replace(last, notes=notes)
            elif entry.action in fields:
                found[entry.event_id] = msgspec.structs.replace(last, **{fields[entry.action]: entry.value})
    return found


def discarded(reader: Reader, since: datetime | None = None, until: datetime | None = None) -> int:
    """How many posts a daemon read in the period, and did not store since they had nothing to do with its area."""
    sql, params = _all_of(list(Filter(since=since, until=until)._on_period("time", "time")))
    return reader.query(f"SELECT coalesce(sum(posts), 0)::BIGINT FROM discards WHERE {sql}", params)[0][0].as_py()


def rules(reader: Reader) -> list[StoredRule]:
    rows = reader.query("SELECT kind, value, name, added_at, configured FROM rules ORDER BY kind, lower(value)")
    return [StoredRule(**row) for row in rows.to_pylist()]


def corrected_categories(reader: Reader) -> list[tuple[Category, list[str]]]:
    """For training: each category that someone gave an event, with the texts of its posts."""
    rows = reader.query(
        """SELECT category, list(text ORDER BY seq) AS texts
        FROM corrections JOIN event_posts USING (event_id) JOIN posts USING (seq)
        WHERE category IS NOT NULL GROUP BY event_id, category ORDER BY event_id"""
    )
    return [(row["category"], row["texts"]) for row in rows.to_pylist()]


def posts(
    reader: Reader, where: Filter = EVERYTHING, columns: str = POST_COLUMNS
) -> AbstractContextManager[pa.RecordBatchReader]:
    """In the order they were stored, which DuckDB keeps without sorting unless there is a join."""
    sql, params = where.on_posts()
    order = "ORDER BY seq" if "event_posts" in sql else ""
    return reader.stream(f"SELECT {columns} FROM posts WHERE {sql} {order} {where.page}", params)


def _all_of(conditions: list[Condition]) -> Condition:
    return Condition(
        " AND ".join(condition.sql for condition in conditions) or "true",
        {name: value for condition in conditions for name, value in condition.params.items()},
    )
