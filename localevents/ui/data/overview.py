"""How much is stored, and how the daemon is doing."""

from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct

from localevents.sinks.sink import SinkState
from localevents.sources.live.source import SourceState
from localevents.store.reader import Reader


class UserArea(Struct, frozen=True):
    """A circle, or rings of longitude and latitude."""

    name: str = ""
    latitude: float = 0
    longitude: float = 0
    radius_m: float = 0
    rings: tuple[tuple[tuple[float, float], ...], ...] = ()


class Health(Struct, frozen=True):
    """The part of the daemon's /health that the UI shows."""

    status: str
    now: datetime
    clock: datetime | None
    history_s: float
    learning: bool
    posts_per_second: float
    located_share: float | None
    sources: list[SourceState]
    sinks: list[SinkState]
    areas: tuple[UserArea, ...]
    detail: str | None = None


class Overview(NamedTuple):
    health: Health | None
    posts: int
    located: int
    first: datetime | None
    last: datetime | None
    areas: tuple[UserArea, ...]
    version: tuple[object, ...]  # changes when posts, events or verdicts do


def overview(reader: Reader) -> Overview:
    reported = reader.health()
    health = msgspec.convert(reported, Health) if reported else None
    [row] = reader.query(
        """SELECT count(*) AS posts, count(latitude) AS located, max(seq) AS seq,
            min(time) FILTER (detect) AS first,
            greatest(max(time) FILTER (detect), (SELECT max(updated_at) FROM candidates)) AS last,
            (SELECT max(number) FROM revisions) AS revision, (SELECT max(updated_at) FROM verdicts) AS judged,
            (SELECT arg_max(settings, started_at) FROM runs) AS settings
        FROM posts"""
    ).to_pylist()
    area = msgspec.json.decode(row["settings"] or "{}").get("area")
    return Overview(
        health,
        row["posts"],
        row["located"],
        row["first"],
        health.clock if health and health.clock else row["last"],
        health.areas if health else (msgspec.convert(area, UserArea),) if area else (),
        (row["posts"], row["seq"], row["revision"], row["judged"]),
    )
