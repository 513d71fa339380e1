"""The diary, worked out from the stored posts, so that nothing else need be kept and erased posts announce nothing."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import numpy as np

from localevents.geo.gazetteer import Gazetteer
from localevents.records import EPOCH, INCIDENTS, Event
from localevents.store.queries import EVERYTHING, Filter
from localevents.store.reader import Reader
from localevents.topics.dates import FURTHEST, FURTHEST_BY_NAME, SMALL_HOURS, hints
from localevents.topics.diary import PLANNED_INCIDENTS, Entry, find_entries, telling_words
from localevents.topics.headings import metres_apart

MOST_POSTS = 200_000  # the latest that may name a day
LONGEST_POST = 1000  # characters read of each
SAME_PLACE_M = 1000  # beyond both radii
FEWEST_SHARED_WORDS = 2  # between an entry and an event, unless both are at one venue
WIDEST_VENUE_M = 1500

_DAY = timedelta(days=1)


def diary(
    reader: Reader,
    first: date | None = None,
    last: date | None = None,
    *,
    zone: tzinfo | None = None,
    gazetteer: Gazetteer | None = None,
    where: Filter = EVERYTHING,
) -> list[Entry]:
    """The events announced for the days from `first` to `last`, by the posts that pass `where`."""
    first, last = max(first or date.min, date(1971, 1, 1)), min(last or date.max, date(9000, 1, 1))
    start, end = (datetime.combine(day, time(), UTC) for day in (first, last + 2 * _DAY))
    allowed, (dates, names) = where.on_posts(), hints()
    rows = reader.query(
        f"""SELECT * FROM (
            SELECT seq, id, time, left(text, {LONGEST_POST}) AS text, author, author_name, url, link, picture,
                sensitive, trusted, latitude, longitude
            FROM posts
            WHERE {allowed.sql} AND time BETWEEN $dated_from AND $written_before AND repost_of IS NULL
                AND NOT starts_with(text, 'RT @') AND NOT coalesce(bot, false) AND skipped IS DISTINCT FROM 'muted'
                AND regexp_matches(text, $any_day) AND (time >= $named_from OR regexp_matches(text, $dates))
            ORDER BY seq DESC LIMIT {MOST_POSTS})
        ORDER BY time, seq""",
        allowed.params
        | {"dated_from": start - FURTHEST, "named_from": start - FURTHEST_BY_NAME, "written_before": end}
        | {"dates": dates, "any_day": f"{dates}|{names}"},
    )
    return find_entries(rows, first, last, gazetteer or Gazetteer.shipped(), zone) if len(rows) else []


def coming_days(reader: Reader, days: int, zone: tzinfo | None = None) -> tuple[date, date]:
    """From today, on the posts' own clock."""
    latest = reader.query("SELECT max(time) FROM posts WHERE detect")[0][0].as_py() or EPOCH
    today = latest.astimezone(zone or UTC).date()
    return today, today + timedelta(days)


def announcement(
    reader: Reader, event: Event, *, zone: tzinfo | None = None, gazetteer: Gazetteer | None = None
) -> Entry | None:
    """The entry that this event is the start of."""
    return announcements(reader, [event], zone=zone, gazetteer=gazetteer).get(event.id)


def announcements(
    reader: Reader, events: Sequence[Event], *, zone: tzinfo | None = None, gazetteer: Gazetteer | None = None
) -> dict[str, Entry]:
    """By event id, from one reading of the posts. A fire is news wherever it is, so for one nothing is even read."""
    events = [event for event in events if event.category not in INCIDENTS or event.category in PLANNED_INCIDENTS]
    if not events:
        return {}
    days = {event.id: _days_of(event, zone) for event in events}
    before, every_day = Filter(until=max(event.started_at for event in events)), set().union(*days.values())
    entries = diary(reader, min(every_day), max(every_day), zone=zone, gazetteer=gazetteer, where=before)
    found = {
        event.id: _best_entry(
            event, [each for each in entries if each.date in days[event.id] and each.announced_at < event.started_at]
        )
        for event in events
    }
    return {event_id: entry for event_id, entry in found.items() if entry}


def _days_of(event: Event, zone: tzinfo | None) -> set[date]:
    local = event.started_at.astimezone(zone) if zone else event.started_at + timedelta(hours=event.longitude / 15)
    return {(local - timedelta(hours=SMALL_HOURS)).date(), local.date()}


def _best_entry(event: Event, entries: list[Entry]) -> Entry | None:
    if not entries:
        return None
    said = " ".join([event.title, *event.keywords, *(example.text for example in event.examples)])
    town = event.place.rpartition(",")[2].lower().split()
    words = set(telling_words([said])[0][0].values()) - {*town, event.category}
    fit, best = max(((_fit(entry, event, words), entry) for entry in entries), key=lambda pair: pair[0])
    return best if fit >= FEWEST_SHARED_WORDS else None


def _fit(entry: Entry, event: Event, words: set[str]) -> int:
    """The words that they share, and one more each for the same kind and the same venue."""
    if entry.category != event.category and {entry.category, event.category} & {*INCIDENTS}:
        return 0
    is_at_venue = False
    if entry.radius_m is not None:
        apart = metres_apart(np.array([entry.latitude, entry.longitude]), np.array([event.latitude, event.longitude]))
        if apart > entry.radius_m + event.radius_m + SAME_PLACE_M:
            return 0
        is_at_venue = max(entry.radius_m, event.radius_m) <= WIDEST_VENUE_M
    return len(words.intersection(entry.keywords)) + is_at_venue + (entry.category == event.category)
