"""Recent posts by their ids, so that a reply or a quote can take its thread's place."""

import pyarrow as pa
from msgspec import Struct

from localevents.columns import hash_strings
from localevents.detect.hearing.spots import Spot

MOST_POSTS = 50_000
KEPT_S = 24 * 3600.0
SAME_SUBJECT_S = 6 * 3600.0  # a later answer is no longer about what is happening there now


class Parent(Struct, frozen=True, array_like=True, gc=False):
    seq: int
    time: float
    thread: int
    spots: tuple[Spot, ...]
    here: float  # that it is about the user's area
    local: float  # that its author lives there


Threads = dict[int, Parent]  # by a hash of the post's id, the oldest first


def links(posts: pa.Table) -> tuple[list[int], list[int]]:
    """For each post, the key of its own id, and that of the post which it answers or quotes, or 0."""
    replied, quoted = hash_strings(posts["reply_to"]), hash_strings(posts["quote_of"])
    return hash_strings(posts["id"]).tolist(), (replied + quoted * (replied == 0)).tolist()


def parent_of(threads: Threads, key: int, now: float) -> Parent | None:
    parent = threads.get(key)
    return parent if parent and now - parent.time <= KEPT_S else None


def inherited(parent: Parent | None, now: float) -> tuple[Spot, ...]:
    return parent.spots if parent and now - parent.time <= SAME_SUBJECT_S else ()


def note(threads: Threads, key: int, post: Parent, *, evict: bool = True) -> None:
    threads[key] = post
    while evict and (len(threads) > MOST_POSTS or post.time - next(iter(threads.values())).time > KEPT_S):
        del threads[next(iter(threads))]
