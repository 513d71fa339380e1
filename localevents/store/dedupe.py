"""Tells new posts from those already stored, in bounded memory. A duplicate has the same source, id and time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from localevents.columns import hash_strings, mix, post_times
from localevents.compiled import kernel
from localevents.store.database import Connection, query_with

SLOTS = 1 << 19
LOADED_AT_START = 20_000
BEFORE_ALL = np.iinfo(np.int64).min

_mix: Callable[..., Any] = mix  # outside a kernel it takes whole arrays


def post_keys(posts: pa.Table) -> np.ndarray:
    """Never zero, and the same in every version, since the keys of erased posts are stored."""
    return _mix(within_source(posts, "id"), post_times(posts).view(np.uint64)) | np.uint64(1)


def within_source(rows: pa.Table | pa.RecordBatch, column: str) -> np.ndarray:
    """A hash of an id or an author, which means something only together with its source."""
    return _mix(hash_strings(rows["source"]), hash_strings(rows[column]))


class SeenPosts:
    """Holds the key of every post later than `floor`, and asks the database about the others.

    The floor rises by forgetting the earlier half, so a few posts dated far ahead cannot drag it along.
    """

    def __init__(self, settled: Callable[[], Connection] | None, slots: int = SLOTS) -> None:
        """`settled` returns a connection once everything appended so far is committed. None if nothing is stored."""
        self._settled, self._least_slots, self._floor = settled, slots, BEFORE_ALL
        if settled:
            self._load_latest(settled())
        else:
            self._refill(np.zeros(0, np.uint64), np.zeros(0, np.int64), 0)

    def _load_latest(self, connection: Connection) -> None:
        wanted = min(LOADED_AT_START, self._least_slots // 4)
        latest = connection.sql(f"SELECT source, id, time FROM posts ORDER BY time DESC LIMIT {wanted}")
        posts = latest.to_arrow_table()
        self._floor = int(post_times(posts).min()) if len(posts) == wanted else BEFORE_ALL
        erased = connection.sql("SELECT key, time FROM erased WHERE epoch_us(time) > ?", params=[self._floor])
        gone = erased.to_arrow_table()
        keys = np.concatenate([post_keys(posts), gone["key"].to_numpy()])
        self._refill(keys, np.concatenate([post_times(posts), post_times(gone)]), 0)

    def new(self, posts: pa.Table, *, remember: bool = True) -> np.ndarray:
        """Which posts are neither stored nor, if they are to be remembered, repeats of an earlier row."""
        if self._count + len(posts) > len(self._keys) // 2:
            self._forget_earlier_half(len(posts))
        keys, times, new = post_keys(posts), post_times(posts).copy(), np.zeros(len(posts), bool)
        self._count += _look_up(self._keys, self._times, keys, times, remember, new)
        doubtful = np.flatnonzero(new & (times <= self._floor))
        if len(doubtful) and self._settled:
            new[doubtful] = ~np.isin(keys[doubtful], _stored_keys(self._settled(), times[doubtful]))
        return new

    def _forget_earlier_half(self, room: int) -> None:
        used = np.flatnonzero(self._keys)
        keys, times = self._keys[used], self._times[used]
        surplus = len(times) - self._least_slots // 8
        if surplus > 0:
            self._floor = max(self._floor, int(np.partition(times, surplus)[surplus]))
        later = times > self._floor
        self._refill(keys[later], times[later], room)

    def _refill(self, keys: np.ndarray, times: np.ndarray, room: int) -> None:
        slots = max(self._least_slots, 1 << (2 * (len(keys) + room)).bit_length())
        self._keys, self._times = np.zeros(slots, np.uint64), np.zeros(slots, np.int64)
        self._count = _look_up(self._keys, self._times, keys, times, True, np.zeros(len(keys), bool))


def _stored_keys(connection: Connection, times: np.ndarray) -> np.ndarray:
    asked = pa.table({"time": pa.array(times, pa.timestamp("us", "UTC"))})
    span = " AND ".join(f"make_timestamptz({int(end)}::BIGINT)" for end in (times.min(), times.max()))
    stored = query_with(
        connection,
        asked,
        f"""SELECT source, id, time, key FROM (
            SELECT source, id, time FROM posts UNION ALL BY NAME SELECT key, time FROM erased
        ) SEMI JOIN given USING (time) WHERE time BETWEEN {span}""",
    )
    return np.concatenate([post_keys(stored), stored["key"].drop_null().to_numpy()])


@kernel
def _look_up(
    held: np.ndarray, held_times: np.ndarray, keys: np.ndarray, times: np.ndarray, insert: bool, absent: np.ndarray
) -> int:
    """Linear probing. Returns how many keys it inserted."""
    last, inserted = len(held) - 1, 0
    for row in range(len(keys)):
        slot = np.int64(keys[row] >> np.uint64(8)) & last
        while held[slot] != 0 and held[slot] != keys[row]:
            slot = (slot + 1) & last
        absent[row] = held[slot] == 0
        if insert and absent[row]:
            held[slot], held_times[slot] = keys[row], times[row]
            inserted += 1
    return inserted
