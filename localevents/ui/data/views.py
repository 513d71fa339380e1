"""What the panes are given to draw."""

from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from localevents.records import Event, Example, Origin
from localevents.store.journal import Entry
from localevents.store.queries import Handover


class Listed(Struct, frozen=True):
    """An event with what the desk has said of it. `trend` counts its posts from its start to its end, or to now."""

    event: Event
    trend: tuple[int, ...] = ()
    handover: Handover = Handover()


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
    author_name: str | None = None
    link: str | None = None
    picture: str | None = None
    trusted: bool | None = None
    sensitive: bool | None = None
    skipped: str | None = None

    @property
    def example(self) -> Example:
        author = self.author_name or self.author
        return Example(self.id, self.time, self.text, self.url, author, self.link, self.picture, bool(self.trusted))


class Author(NamedTuple):
    id: str
    shown: str
    posts: int
    said: str


class Evidence(NamedTuple):
    """An event's posts: when each was written (seconds since 1970), its sentiment and its position, or NaN."""

    event_id: str
    seconds: np.ndarray
    sentiment: np.ndarray
    latitude: np.ndarray
    longitude: np.ndarray
    origins: list[tuple[Origin, int, float]]  # with the number of posts and their median precision in metres
    earliest: list[StoredPost]
    journal: list[Entry]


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
