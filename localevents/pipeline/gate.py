"""The one entry for posts. The daemon, replay, the Python API, `evaluate`, `train` and `topics` all pass it."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import POST_SCHEMA, post_times
from localevents.store.database import Connection
from localevents.store.dedupe import SeenPosts

FUTURE_US = 120_000_000  # a post dated further ahead of its arrival is stored, but not detected on


class Admitted(NamedTuple):
    posts: pa.Table  # the new ones, with `seq` and `detect`, as the engine takes them
    new: np.ndarray  # for each post offered, whether it is among them
    at: int  # the wall clock, in microseconds


class Gate:
    """Drops duplicates, numbers the rest, and marks those dated in the future."""

    def __init__(self, settled: Callable[[], Connection] | None = None, last_seq: int = 0) -> None:
        """`settled` gives the database, if posts are stored. Without one, only recent duplicates are known."""
        self.last_seq = last_seq
        self._seen = SeenPosts(settled)

    def admit(self, posts: pa.Table) -> Admitted:
        now, new = time.time_ns() // 1000, self._seen.new(posts)
        posts = (posts if new.all() else posts.filter(new)).select(POST_SCHEMA.names).combine_chunks()
        first, self.last_seq = self.last_seq + 1, self.last_seq + len(posts)
        posts = posts.add_column(0, "seq", pa.arange(first, self.last_seq + 1))
        return Admitted(posts.append_column("detect", pa.array(post_times(posts) <= now + FUTURE_US)), new, now)

    def unseen(self, posts: pa.Table) -> pa.Table:
        """The posts that would be new. None is admitted."""
        return posts.filter(self._seen.new(posts, remember=False))
