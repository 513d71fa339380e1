"""What the panes are given to draw."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from localevents.records import Event, Origin


class Listed(Struct, frozen=True):
    """An event with what the desk has said of it. `trend` counts its posts from its start to its end, or to now."""

    event: Event
    trend: tuple[int, ...] = ()
    verdict: str | None = None
    note: str | None = None


class StoredPost(Struct, frozen=True, kw_only=True):
    seq: int
    id: str
    time: datetime
    text: str
    author: str | None = None
    url: str | None = None
    source: str | None = None
    sentiment: float = 0
    emotion: str = "none"
    latitude: float | None = None
    longitude: float | None = None
    origin: Origin | None = None
    position_precision_m: float | None = None


class Evidence(NamedTuple):
    """An event's posts: when each was written (seconds since 1970), its sentiment and its position, or NaN."""

    event_id: str
    seconds: np.ndarray
    sentiment: np.ndarray
    latitude: np.ndarray
    longitude: np.ndarray
    origins: list[tuple[Origin, int, float]]  # with the number of posts and their median precision in metres
    earliest: list[StoredPost]


class Density(NamedTuple):
    """Posts gathered into bins about a dot wide."""

    latitude: np.ndarray
    longitude: np.ndarray
    posts: np.ndarray
    sentiment: np.ndarray


class Activity(NamedTuple):
    """Posts counted in equal steps from `start` to `end`."""

    start: datetime
    end: datetime
    counts: list[int]


def as_posts(rows: list[dict[str, Any]]) -> list[StoredPost]:
    return msgspec.convert(rows, list[StoredPost])
