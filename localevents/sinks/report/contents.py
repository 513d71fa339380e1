"""What the report says, read from the database. Only totals of posts leave it, however many there are."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import NamedTuple

from localevents.records import SEVERITIES, Event
from localevents.store import queries
from localevents.store.queries import Filter
from localevents.store.reader import Reader

GROWTH_STEPS = 48


class Entry(NamedTuple):
    """`growth` has the time of each of the event's posts, thinned, and how many there were by then."""

    number: int
    event: Event
    verdict: str | None
    note: str | None
    growth: list[tuple[datetime, int]]

    @property
    def stands(self) -> bool:
        return _stands(self.event, self.verdict)

    @property
    def anchor(self) -> str:
        return f"event-{self.event.id}"


class Totals(NamedTuple):
    posts: int
    located: int
    first: datetime | None
    last: datetime | None


def entries(reader: Reader, where: Filter) -> list[Entry]:
    """The gravest and largest first, and last those that no longer stand."""
    events = queries.events(reader, where)
    verdicts = {row["event_id"]: (row["verdict"], row["note"]) for row in reader.query("FROM verdicts").to_pylist()}
    growth = defaultdict(list)
    for row in reader.query(
        f"""SELECT event_id, time, row_number() OVER (PARTITION BY event_id ORDER BY time) AS so_far
        FROM event_posts JOIN posts USING (seq) WHERE event_id IN (SELECT unnest(?::VARCHAR[]))
        QUALIFY (count(*) OVER (PARTITION BY event_id) - so_far)
            % (1 + count(*) OVER (PARTITION BY event_id) // {GROWTH_STEPS}) = 0
        ORDER BY so_far""",
        [[event.id for event in events]],
    ).to_pylist():
        growth[row["event_id"]].append((row["time"], row["so_far"]))
    judged = [(event, *verdicts.get(event.id, (None, None))) for event in events]
    judged.sort(key=lambda row: (not _stands(*row[:2]), -SEVERITIES.index(row[0].severity), -row[0].authors))
    return [Entry(number, *row, growth[row[0].id]) for number, row in enumerate(judged, 1)]


class Posts:
    """The posts of the period and area, whichever events are asked for."""

    def __init__(self, reader: Reader, where: Filter) -> None:
        self._reader = reader
        sql, self._params = Filter(since=where.since, until=where.until, area=where.area).on_posts()
        self._rows = f"FROM posts WHERE {sql} AND (detect OR time <= coalesce(received_at, time))"

    def totals(self) -> Totals:
        return Totals(*self._select("count(*), count(latitude), min(time), max(time)")[0])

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


def _stands(event: Event, verdict: str | None) -> bool:
    return event.status in ("active", "ended") and verdict != "dismissed"
