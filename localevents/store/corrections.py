"""What people put right in an event. A correction is laid over every later revision that the engine makes."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from localevents.records import SEVERITIES, Category, Event, Revision, UserError
from localevents.store.database import Connection
from localevents.store.journal import Name, record, stored_event
from localevents.text.display import one_line
from localevents.text.titles import NOUNS, plain_title

Line = Annotated[str, Meta(max_length=200)]

FIELDS = ("title", "category", "latitude", "longitude", "radius_m", "place")
PINNED_RADIUS_M = 100.0  # someone who gives a position and no radius knows the spot


class Correction(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None leaves a field as it is."""

    title: Line | None = None
    category: Category | None = None
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    radius_m: Annotated[float, Meta(gt=0, le=20_000_000)] | None = None
    place: Line | None = None
    name: Name | None = None  # of whoever corrects it

    @property
    def changes(self) -> dict[str, object]:
        return {field: value for field in FIELDS if (value := getattr(self, field)) is not None}

    @property
    def circle(self) -> tuple[float, float, float] | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude, self.radius_m or PINNED_RADIUS_M


class Merger(Struct, frozen=True, forbid_unknown_fields=True):
    into: str
    name: Name | None = None


def record_correction(connection: Connection, event_id: str, correction: Correction, now: datetime | None) -> Revision:
    """Returns the revision to store. `now` is the stream's clock, if it is running."""
    event, correction = stored_event(connection, event_id), _tidied(correction)
    earlier = _stored(connection, [event_id]).get(event_id)
    whole = replace(earlier[0], **correction.changes) if earlier else correction
    connection.execute("DELETE FROM corrections WHERE event_id = ?", [event_id])
    row = [event_id, earlier[1].corrections + 1 if earlier else 1, *(getattr(whole, field) for field in FIELDS)]
    connection.execute(
        f"INSERT INTO corrections (event_id, times, {', '.join(FIELDS)}) SELECT ?, ?{', ?' * len(FIELDS)}", row
    )
    point = correction.circle and "{:.5f}, {:.5f}".format(*correction.circle)
    position = " ".join(filter(None, [correction.place, point and f"({point})" if correction.place else point]))
    record(
        connection,
        event_id,
        correction.name,
        {"title": correction.title, "category": correction.category, "position": position or None},
    )
    return Revision(event=_next(event, now), alert=event.status == "active", first_alert=False, joined=())


def _tidied(correction: Correction) -> Correction:
    if not correction.changes:
        raise UserError("Give a title, a category, a place or a position to correct.")
    if not correction.circle and correction.changes.keys() & {"latitude", "longitude", "radius_m"}:
        raise UserError("A position needs both a latitude and a longitude.")
    lines = {field: one_line(text) for field, text in correction.changes.items() if isinstance(text, str)}
    if not all(lines.values()):
        raise UserError("A title or a place cannot be empty.")
    return replace(correction, **lines, radius_m=correction.circle and correction.circle[2])


def with_corrections(connection: Connection, revisions: Sequence[Revision], ids: Collection[str]) -> list[Revision]:
    """The revisions as they are to be stored. `ids` are those of their events that have been corrected."""
    stored, corrected = _stored(connection, ids), []
    for revision in revisions:
        if revision.event.id in stored:
            correction, last = stored[revision.event.id]
            number = max(revision.event.revision, last.revision + 1)
            event = replace(_corrected(revision.event, correction), revision=number, corrections=last.corrections)
            alert = revision.alert and (revision.first_alert or _is_news(event, last))
            revision, stored[event.id] = replace(revision, event=event, alert=alert), (correction, event)
        corrected.append(revision)
    return corrected


def _stored(connection: Connection, ids: Collection[str]) -> dict[str, tuple[Correction, Event]]:
    """Each event's correction and its latest revision, with the count of its corrections up to date."""
    rows = connection.execute(
        f"""SELECT id, event, times, {", ".join(f"corrections.{field}" for field in FIELDS)}
        FROM corrections JOIN candidates ON id = event_id WHERE id IN ?""",
        [list(ids)],
    ).fetchall()
    return {
        id: (
            Correction(**dict(zip(FIELDS, fields, strict=True))),
            replace(msgspec.json.decode(event, type=Event), corrections=times),
        )
        for id, event, times, *fields in rows
    }


def _corrected(event: Event, correction: Correction) -> Event:
    new = replace(event, **correction.changes)
    if correction.circle:
        new = replace(new, approximate=False, track=())
    if correction.title or not event.title.startswith(f"{NOUNS[event.category]} "):
        return new
    if new.place == event.place:
        return replace(new, title=NOUNS[new.category] + event.title.removeprefix(NOUNS[event.category]))
    _, colon, tail = event.title.partition(": ")
    return replace(new, title=plain_title(new.category, new.place) + colon + tail)


def _is_news(event: Event, last: Event) -> bool:
    graver = SEVERITIES.index(event.severity) > SEVERITIES.index(last.severity)
    return graver or event.category != last.category or event.disputed > last.disputed


def check_merger(connection: Connection, event_id: str, into: str) -> tuple[Event, Event]:
    events = part, whole = stored_event(connection, event_id), stored_event(connection, into)
    if event_id == into:
        raise UserError("An event cannot be merged into itself.")
    for event in events:
        if not event.detected_at:
            raise UserError(f"{event.id} was never alerted, so it cannot be merged.")
        if event.status in ("merged", "retracted"):
            raise UserError(f"{event.id} is {event.status} already.")
    if part.status == "active" and whole.status != "active":
        raise UserError(f"{into} has ended and {event_id} goes on, so merge them the other way round.")
    return events


def merge_stored(connection: Connection, event_id: str, into: str, now: datetime | None) -> list[Revision]:
    """The revisions that merge two events without the engine, which must then take the stored events over."""
    part, whole = check_merger(connection, event_id, into)
    [(joined, posts, authors)] = connection.execute(
        """SELECT coalesce(list(seq ORDER BY seq) FILTER (is_new), []), count(*), count(DISTINCT author)
        FROM (SELECT seq, bool_and(event_id = $part) AS is_new FROM event_posts
            WHERE event_id IN ($part, $whole) GROUP BY seq) JOIN posts USING (seq)""",
        {"part": event_id, "whole": into},
    ).fetchall()
    part = _next(part, now)
    grown = replace(
        _next(whole, now),
        posts=max(posts, whole.posts),
        authors=max(authors, whole.authors, part.authors),
        started_at=min(part.started_at, whole.started_at),
        ended_at=whole.ended_at and max(whole.ended_at, part.ended_at or whole.ended_at),
    )
    merged = replace(part, status="merged", merged_into=into, ended_at=part.ended_at or part.updated_at)
    return [
        Revision(event=merged, alert=False, first_alert=False, joined=()),
        Revision(event=grown, alert=False, first_alert=False, joined=tuple(joined)),
    ]


def _next(event: Event, now: datetime | None) -> Event:
    """An event that is over keeps its dates."""
    updated_at = max(now, event.updated_at) if now and not event.ended_at else event.updated_at
    return replace(event, revision=event.revision + 1, updated_at=updated_at)
