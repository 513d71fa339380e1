"""The one entry for posts. The daemon, replay, the Python API, `evaluate`, `train` and `topics` all pass it."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import POST_SCHEMA, post_times
from localevents.pipeline.wallclock import DRIFT_S, SteadyClock
from localevents.store.database import Connection
from localevents.store.dedupe import SeenPosts

# A sender's clock, or this machine's, may be some minutes out. A post further ahead is stored, but skipped.
FUTURE_US = 900_000_000
HOLD_S = 30  # how long a jump of the machine's clock must last to be believed


class Admitted(NamedTuple):
    posts: pa.Table  # the new ones, with `seq` and `detect`, as the engine takes them
    new: np.ndarray  # for each post offered, whether it is among them
    lapsed: np.ndarray  # and whether it was left out because its author wanted it gone by now
    at: int  # the wall clock, in microseconds


class Gate:
    """Drops duplicates and expired posts, numbers the rest, and marks those dated in the future."""

    def __init__(
        self, settled: Callable[[], Connection] | None = None, last_seq: int = 0, clock: SteadyClock | None = None
    ) -> None:
        """`settled` gives the database, if posts are stored. Without one, only recent duplicates are known."""
        self.last_seq = last_seq
        self._clock = clock or SteadyClock(HOLD_S)
        self._seen = SeenPosts(settled)

    def admit(self, posts: pa.Table) -> Admitted:
        now, new = self._arrival(posts), self._seen.new(posts)
        lapsed = _lapsed(posts, now)
        new &= ~lapsed
        posts = (posts if new.all() else posts.filter(new)).select(POST_SCHEMA.names).combine_chunks()
        first, self.last_seq = self.last_seq + 1, self.last_seq + len(posts)
        posts = posts.add_column(0, "seq", pa.arange(first, self.last_seq + 1))
        posts = posts.append_column("detect", pa.array(post_times(posts) <= now + FUTURE_US))
        return Admitted(posts, new, lapsed, now)

    def _arrival(self, posts: pa.Table) -> int:
        """Posts that are in the future only if the clock's latest jump is an error wait until that is known."""
        times = post_times(posts) - FUTURE_US
        while True:
            now, claimed = int(self._clock.now() * 1e6), int(time.time() * 1e6)
            if claimed - now <= DRIFT_S * 1e6 or not ((times > now) & (times <= claimed)).any():
                return now
            time.sleep(0.5)

    def unseen(self, posts: pa.Table) -> pa.Table:
        """The posts that would be new. None is admitted."""
        return posts.filter(self._seen.new(posts, remember=False) & ~_lapsed(posts, int(self._clock.now() * 1e6)))


def _lapsed(posts: pa.Table, now: int) -> np.ndarray:
    if posts["expires_at"].null_count == len(posts):
        return np.zeros(len(posts), bool)
    return posts["expires_at"].cast(pa.int64()).fill_null(now + 1).to_numpy() <= now
