"""Where in the log a post or an author may be, so that an edit or a deletion need not scan it all.

A worldwide feed announces many deletions a second, nearly all of posts that were never stored here. The log is cut
into stretches, which are dealt out to 64 Bloom filters. Each filter is one bit of every word of one array, so a
few reads ask them all.
"""

from typing import Literal

import numpy as np
import pyarrow as pa

from localevents.store.database import Connection
from localevents.store.dedupe import within_source

WORDS = 1 << 22
FILTERS = 64
STRETCH = 1 << 16  # posts
PROBES = np.arange(1, 7, dtype=np.uint64)[:, None]
REFILL_AFTER = 20_000_000  # posts; it cannot forget the ones that retention deletes
MOST_SPANS = 24  # beyond this, one scan is quicker

Field = Literal["id", "author", "repost_of"]
FIELDS: tuple[Field, ...] = ("id", "author", "repost_of")


class Presence:
    def __init__(self, connection: Connection) -> None:
        self._words = np.zeros(WORDS, np.uint64)
        self._added = self._last_seq = 0
        for posts in connection.sql(f"SELECT seq, source, {', '.join(FIELDS)} FROM posts").to_arrow_reader(STRETCH):
            self.add(posts)
        self._added = 0

    @property
    def worn_out(self) -> bool:
        return self._added > REFILL_AFTER

    def add(self, posts: pa.Table | pa.RecordBatch) -> None:
        seqs = posts["seq"].to_numpy()
        self._added, self._last_seq = self._added + len(seqs), int(seqs.max(initial=self._last_seq))
        bits = np.uint64(1) << (seqs // STRETCH % FILTERS).astype(np.uint64)
        for field in FIELDS:
            if posts[field].null_count < len(posts):
                for places in _places(posts, field, field):
                    np.bitwise_or.at(self._words, places, bits)

    def spans(self, names: pa.Table, column: str, field: Field) -> list[tuple[int, int]]:
        """The first and last seqs of the parts of the log that may have one of `names[column]` as their `field`."""
        filters = int(np.bitwise_or.reduce(np.bitwise_and.reduce(self._words[_places(names, column, field)], axis=0)))
        spans: list[tuple[int, int]] = []
        for stretch in range(self._last_seq // STRETCH + 1 if filters else 0):
            if filters >> stretch % FILTERS & 1:
                first = stretch * STRETCH
                spans.append((spans.pop()[0] if spans and spans[-1][1] == first - 1 else first, first + STRETCH - 1))
        return spans if len(spans) <= MOST_SPANS else [(spans[0][0], spans[-1][1])]


def _places(rows: pa.Table | pa.RecordBatch, column: str, field: Field) -> np.ndarray:
    hashes = within_source(rows, column)
    step = (hashes >> np.uint64(32)) | np.uint64(1)
    return ((hashes + (PROBES + np.uint64(FIELDS.index(field) * len(PROBES))) * step) % np.uint64(WORDS)).astype(int)
