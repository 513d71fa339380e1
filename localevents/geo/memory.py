"""What the geotagger learns from the stream, in tables of fixed size. A new key takes the slot of an old one."""

from typing import NamedTuple

import numpy as np

from localevents.compiled import helper

MINUTE = 60_000_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_KEYED = [("key", np.uint64), ("until", np.int64)]
_POINT = [("latitude", np.float32), ("longitude", np.float32)]
_FEED_HALVED_AT = 200_000
_FEED_PRIOR = 50.0  # tagged posts from nowhere, so that a feed's first few do not settle its haunts
_AUTHOR_LIFE = 30 * DAY  # people move


class Memory(NamedTuple):
    authors: np.ndarray  # where each last was
    topics: np.ndarray  # places lately named beyond doubt, alone and with each telling word
    spots: np.ndarray  # venues, hashtags and rare names that belong to one spot
    venue_lengths: np.ndarray  # by a venue's first word: a bit for each length of name
    feed: np.ndarray  # tagged posts in each square degree, then their total


def empty_memory() -> Memory:
    counts = [(name, np.int16) for name in ("hits", "misses", "uses", "is_venue")]
    spot = [*_KEYED, *_POINT, ("radius_m", np.float32), ("voice", np.uint32), ("earlier_voice", np.uint32), *counts]
    return Memory(
        authors=np.zeros(1 << 16, [*_KEYED, *_POINT]),
        topics=np.zeros(1 << 16, [*_KEYED, ("place", np.int32), ("votes", np.int32)]),
        spots=np.zeros(1 << 16, spot),
        venue_lengths=np.zeros(1 << 17, np.uint8),
        feed=np.zeros(181 * 360 + 1, np.float32),
    )


@helper
def slot(table: np.ndarray, key: np.uint64) -> int:
    return np.int64(key & np.uint64(len(table) - 1))  # type: ignore[return-value]


@helper
def holds(row: np.void, key: np.uint64, now: int) -> bool:
    return row["key"] == key and row["until"] > now


@helper
def note_position(memory: Memory, author: np.uint64, latitude: float, longitude: float, now: int) -> None:
    if author:
        row = memory.authors[slot(memory.authors, author)]
        row["key"], row["until"], row["latitude"], row["longitude"] = author, now + _AUTHOR_LIFE, latitude, longitude


@helper
def count_tagged(feed: np.ndarray, latitude: float, longitude: float) -> None:
    feed[_square(latitude, longitude)] += 1
    feed[-1] += 1
    if feed[-1] >= _FEED_HALVED_AT:
        for square in range(len(feed)):
            feed[square] /= 2


@helper
def feed_share(feed: np.ndarray, latitude: float, longitude: float) -> float:
    """The share of tagged posts that come from around a point. It stays low until there are some dozens."""
    return feed[_square(latitude, longitude)] / (feed[-1] + _FEED_PRIOR)


@helper
def _square(latitude: float, longitude: float) -> int:
    return min(max(int(latitude + 90), 0), 180) * 360 + int(longitude + 180) % 360
