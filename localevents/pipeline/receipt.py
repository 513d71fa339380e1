"""What became of the posts of one commit."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Receipt(NamedTuple):
    new: np.ndarray  # for each post offered, whether it was stored
    lapsed: np.ndarray  # and whether it was left out because it had expired
    origins: pa.ChunkedArray  # of the stored posts' positions
    skipped: pa.ChunkedArray  # for each stored post, null or why it was not used for detection
    told: bool  # whether it may have changed an event or queued a message

    @property
    def accepted(self) -> int:
        return len(self.origins)

    @property
    def duplicates(self) -> int:
        return len(self.new) - self.accepted - int(self.lapsed.sum())

    @property
    def located(self) -> dict[str, int]:
        """How many of the stored posts have a position, by its origin."""
        return _tally(self.origins)

    def skipped_among(self, stored: slice) -> dict[str, int]:
        """How many of those stored posts were not used for detection, by reason."""
        return _tally(self.skipped[stored]) if self.skipped.null_count < len(self.skipped) else {}


def _tally(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in column.drop_null().value_counts().to_pylist()}


def no_receipt() -> Future[Receipt]:
    """For a batch with nothing to commit."""
    done: Future[Receipt] = Future()
    none, unknown = np.zeros(0, bool), pa.chunked_array([], pa.string())
    done.set_result(Receipt(none, none, unknown, unknown, False))
    return done
