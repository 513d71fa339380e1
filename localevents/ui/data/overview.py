"""How much is stored, and how the daemon is doing."""

from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from localevents.sinks import coverage
from localevents.sinks.coverage import Coverage
from localevents.sinks.sink import SinkState
from localevents.sources.live.source import SourceState
from localevents.store import queries
from localevents.store.periods import present
from localevents.store.reader import Reader


class UserArea(Struct, frozen=True):
    """A circle, or rings of longitude and latitude."""

    name: str = ""
    latitude: float = 0
    longitude: float = 0
    radius_m: float = 0
    rings: tuple[tuple[tuple[float, float], ...], ...] = ()


class Health(Coverage, frozen=True, kw_only=True):
    """The part of the daemon's /health that the UI shows."""

    status: str
    now: datetime
    clock: datetime | None
    history_s: float
    learning: bool
    posts_per_second: float
    sources: list[SourceState]
    sinks: list[SinkState]
    areas: tuple[UserArea, ...]
    detail: str | None = None


class Overview(NamedTuple):
    health: Health | None
    posts: int
    located: int
    discarded: int
    skipped: dict[str, int]  # by reason
    first: datetime | None
    last: datetime | None
    clock: datetime | None  # on a daemon, it runs whether or not posts come
    areas: tuple[UserArea, ...]
    version: tuple[object, ...]  # changes when posts, events or verdicts do

    @property
    def kept(self) -> str:
        return coverage.kept(self.posts, self.located, self.discarded)


def overview(reader: Reader) -> Overview:
    reported = reader.health()
    health = msgspec.convert(reported, Health) if reported else None
    [row] = reader.query(
        """SELECT count(*) AS posts, count(latitude) AS located, max(seq) AS seq,
            histogram(skipped) AS skipped, max(received_at) AS received,
            min(time) FILTER (detect) AS first,
            greatest(max(time) FILTER (detect), (SELECT max(updated_at) FROM candidates)) AS last,
            (SELECT max(number) FROM revisions) AS revision, (SELECT count(*) FROM journal) AS judged,
            (SELECT arg_max(settings, started_at) FROM runs) AS settings
        FROM posts"""
    ).to_pylist()
    area = msgspec.json.decode(row["settings"] or "{}").get("area")
    clock = last = row["last"]
    if health:
        clock = present(health.clock, row["received"], health.now)
        # In whole minutes, since each step of it has the panes ask their questions again.
        last = max(filter(None, (health.clock, clock.replace(second=0, microsecond=0))))
    return Overview(
        health,
        row["posts"],
        row["located"],
        queries.discarded(reader, None, None),
        dict(row["skipped"] or {}),
        row["first"],
        last,
        clock,
        health.areas if health else (msgspec.convert(area, UserArea),) if area else (),
        (row["posts"], row["seq"], row["revision"], row["judged"]),
    )
