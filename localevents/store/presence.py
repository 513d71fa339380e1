"""A Bloom filter of the stored ids and authors.

A worldwide feed announces many deletions a second, nearly all of posts that were never stored here.
This spares the database a scan for each.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from localevents.records import Deletion, Edit
from localevents.store.database import Connection
from localevents.store.dedupe import within_source

BITS = 1 << 28
PROBES = np.arange(1, 4, dtype=np.uint64)[:, None]
REFILL_AFTER = 20_000_000  # posts; it cannot forget the ones that retention deletes

Change = TypeVar("Change", Edit, Deletion)


class Presence:
    def __init__(self, connection: Connection) -> None:
        self._bytes = np.zeros(BITS // 8, np.uint8)
        self._added = 0
        for posts in connection.sql("SELECT source, id, author FROM posts").to_arrow_reader(1 << 16):
            self.add(posts)
        self._added = 0

    @property
    def worn_out(self) -> bool:
        return self._added > REFILL_AFTER

    def add(self, posts: pa.Table | pa.RecordBatch) -> None:
        self._added += len(posts)
        for column in ("id", "author"):
            np.bitwise_or.at(self._bytes, *_bits(within_source(posts, column)))

    def possible(self, changes: Sequence[Change]) -> list[Change]:
        """Those that may be about a stored post."""
        names = [change.id if isinstance(change, Edit) else change.id or change.author for change in changes]
        sources = [change.source for change in changes]
        asked = pa.table({"source": pa.array(sources, pa.string()), "name": pa.array(names, pa.string())})
        places, masks = _bits(within_source(asked, "name"))
        found = (self._bytes[places] & masks).all(axis=0)
        return [change for change, may_be in zip(changes, found, strict=True) if may_be]


def _bits(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bits = ((hashes + PROBES * (hashes >> np.uint64(32))) % np.uint64(BITS)).astype(np.int64)
    return bits >> 3, (1 << (bits & 7)).astype(np.uint8)
