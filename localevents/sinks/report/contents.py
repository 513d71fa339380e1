"""What the report says, read from the database. Only totals of posts leave it, however many there are."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from localevents.records import SEVERITIES, Development, Event, Example
from localevents.sinks.report.changes import Change, changes_of
from localevents.store import periods, queries
from localevents.store.queries import EVERYTHING, Filter, Handover
from localevents.store.reader import Reader

if TYPE_CHECKING:
    from localevents.geo.gazetteer import Gazetteer
    from localevents.topics.diary import Entry as DiaryEntry

GROWTH_STEPS = 48
QUOTES = 5
DIARY_SPAN = timedelta(days=14)


class Entry(NamedTuple):
    """An event as the period left it, with what belongs to the period. The handover is always the latest."""

    number: int
    event: Event
    handover: Handover
    posts: int
    quotes: list[Example]
    developments: list[Development]
    changes: list[Change]
    growth: list[tuple[datetime, int]]  # the time of each of its posts, thinned, and how many there were by then

    @property
    def stands(self) -> bool:
        return _stands(self.event, self.handover)

    @property
    def is_open(self) -> bool:
        return self.stands and self.event.status == "active"

    @property
    def in_part(self) -> bool:
        """Whether some of its posts are from before the period."""
        return bool(self.growth) and self.posts < self.growth[-1][1]

    @property
    def anchor(self) -> str:
        return f"event-{self.event.id}"


class Totals(NamedTuple):
    posts: int
    located: int
    first: datetime | None
    last: datetime | None
    discarded: int  # by live sources, and so not among the posts


def entries(reader: Reader, where: Filter) -> list[Entry]:
    """The events known by the period's end: the gravest and largest first, and last those that no longer stand."""
    return entries_of(reader, queries.events(reader, where), where.since, where.until)


def entries_of(
    reader: Reader, events: Sequence[Event], since: datetime | None = None, until: datetime | None = None
) -> list[Entry]:
    latest = [event for event in events if not (until and event.detected_at and event.detected_at >= until)]
    ids = [event.id for event in latest]
    turns, corrected = periods.turning_points(reader, ids, since, until), periods.corrected(reader)
    handovers = defaultdict(Handover, queries.handovers(reader, ids))
    shown = [
        _in_hindsight(turns[event.id][-1], event, corrected.get(event.id, [])) if until and event.id in turns else event
        for event in latest
    ]
    shown.sort(key=lambda it: (not _stands(it, handovers[it.id]), -SEVERITIES.index(it.severity), -it.authors))
    posts, growth = periods.post_counts(reader, ids, since, until), periods.growth(reader, ids, until, GROWTH_STEPS)
    quotes = _quotes(reader, shown, since, until)
    deeds = defaultdict(list)
    for deed in queries.journal(reader, since=since, until=until):
        deeds[deed.event_id].append(deed)
    return [
        Entry(
            number,
            event,
            handovers[event.id],
            posts.get(event.id, 0),
            quotes[event.id],
            _developments(turns.get(event.id, [event]), since),
            changes_of(turns[event.id], deeds[event.id], since) if event.id in turns else [],
            growth.get(event.id, []),
        )
        for number, event in enumerate(shown, 1)
    ]


def coming_up(
    reader: Reader, now: datetime, zone: tzinfo | None, gazetteer: "Gazetteer", where: Filter = EVERYTHING
) -> list["DiaryEntry"]:
    from localevents.topics.stored.diary import diary  # slow to import

    today = now.astimezone(zone).date()
    return diary(reader, today, today + DIARY_SPAN, zone=zone, gazetteer=gazetteer, where=where)


def announced(reader: Reader, events: Sequence[Event], zone: tzinfo | None, gazetteer: "Gazetteer") -> dict[str, str]:
    """By id, for those that were in the diary."""
    from localevents.topics.stored.diary import announcements

    return {id_: entry.notice for id_, entry in announcements(reader, events, zone=zone, gazetteer=gazetteer).items()}


def _in_hindsight(then: Event, latest: Event, corrected: list[str]) -> Event:
    """What people have put right since was wrong then too."""
    fields = {field: getattr(latest, field) for field in corrected}
    if corrected:
        fields |= {"title": latest.title, "approximate": then.approximate and "latitude" not in corrected}
    if latest.status == "retracted":
        fields["status"] = latest.status
    return replace(then, **fields)


def _quotes(
    reader: Reader, events: Sequence[Event], since: datetime | None, until: datetime | None
) -> dict[str, list[Example]]:
    """Each event's own examples, with posts of the period in place of those from before it."""
    quotes = {event.id: [post for post in event.examples if not since or post.time >= since] for event in events}
    short = [event.id for event in events if len(quotes[event.id]) < len(event.examples)]
    for event_id, others in periods.quotable(reader, short, since, until, QUOTES).items() if short else ():
        said = {post.text for post in quotes[event_id]}
        quotes[event_id] += [post for post in others if post.text not in said]
    return {event_id: sorted(posts[:QUOTES], key=lambda post: post.time) for event_id, posts in quotes.items()}


def _developments(turns: Sequence[Event], since: datetime | None) -> list[Development]:
    """An event holds only its latest, so earlier ones are found in its revisions."""
    found = {turn.id: turn for event in turns for turn in event.developments if not since or turn.time >= since}
    return sorted(found.values(), key=lambda turn: turn.time)


class Posts:
    """The posts of the period and area, whichever events are asked for; or else those of the one event named."""

    def __init__(self, reader: Reader, where: Filter) -> None:
        self._reader, self._period = reader, (where.since, where.until)
        chosen = Filter(since=where.since, until=where.until, area=where.area, event_id=where.event_id)
        sql, self._params = chosen.on_posts()
        self._rows = f"FROM posts WHERE {sql} AND (detect OR time <= coalesce(received_at, time))"

    def totals(self) -> Totals:
        posts, located, first, last = self._select("count(*), count(latitude), min(time), max(time)")[0]
        return Totals(posts, located, first, last, queries.discarded(self._reader, *self._period))

    def skipped(self) -> dict[str, int]:
        """How many were not used for detection, by reason."""
        return dict(self._select("skipped, count(*)", "AND skipped IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"))

    def by_time(self, start: datetime, step: timedelta) -> dict[int, int]:
        bucket = "(epoch_us(time) - epoch_us($start)) // $step"
        return dict(self._select(f"{bucket}, count(*)", "GROUP BY 1", start=start, step=step // timedelta.resolution))

    def middle(self) -> list[tuple[float, float]]:
        """Two corners of a box that holds most of them, or none."""
        ends = "quantile_disc({}, [0.05, 0.95])".format
        latitudes, longitudes = self._select(f"{ends('latitude')}, {ends('longitude')}")[0]
        return list(zip(latitudes or (), longitudes or (), strict=True))

    def by_cell(self, north: float, west: float, tall: float, wide: float, rows: int, columns: int) -> list[tuple]:
        """Row, column and count for each cell of a grid, in degrees, that holds posts."""
        return self._select(
            "floor(($north - latitude) / $tall) AS y, floor((longitude - $west + 720) % 360 / $wide) AS x, count(*)",
            f"AND y BETWEEN 0 AND {rows - 1} AND x < {columns} GROUP BY ALL ORDER BY ALL",
            north=north,
            west=west,
            tall=tall,
            wide=wide,
        )

    def _select(self, columns: str, ending: str = "", **params: object) -> list[tuple]:
        table = self._reader.query(f"SELECT {columns} {self._rows} {ending}", self._params | params)
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _stands(event: Event, handover: Handover) -> bool:
    return event.status in ("active", "ended") and handover.verdict != "dismissed"
