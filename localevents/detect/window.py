"""The window: recent located posts, their telling words and their text, in three rings.

Entries are numbered from 1 for ever, and entry n lies at n modulo the ring's length. Each post records the oldest post
that it may look back to (`floor`). The rings are longer than that by some chunks, so writing ahead changes no result.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from localevents.compiled import helper
from localevents.detect.scales import SCALES
from localevents.detect.tallies import CACHE_LINE, new_table
from localevents.text.reading import KINDS, MEANING_SIZE
from localevents.text.table import TABLE_CATEGORIES

POSTS, TERMS, TEXT_BYTES = 1 << 17, 1 << 20, 1 << 25
CHUNK_POSTS, CHUNK_TERMS, CHUNK_BYTES = 1 << 13, 1 << 16, 1 << 21  # no more is admitted once one is reached
CHUNKS_AHEAD = 2  # of the one that the tracker is on
SPARE_POSTS = (CHUNKS_AHEAD + 1) * CHUNK_POSTS
SPARE_TERMS, SPARE_BYTES = (CHUNKS_AHEAD + 2) * CHUNK_TERMS, (CHUNKS_AHEAD + 2) * CHUNK_BYTES
TERMS_A_POST = 32
AHEAD = 3  # posts whose rows in other tables are on their way from memory
STORED = ("id", "url", "author", "link", "picture", "text")
LONGEST_STORED = 2000  # bytes of each

POST_FIELDS = [
    # Where, when and who: all that a search for neighbours reads.
    ("x", "f4"), ("y", "f4"), ("z", "f4"),
    ("voice", "u4"),
    ("flags", "u4"),
    ("scale", "i4"),  # the finest at which its position counts
    ("earlier_voice", "i4", SCALES),  # how far back the last post by someone else in the same cell is, by scale
    ("weight", "f4"),  # how much of an independent voice it is
    ("time", "f8"),  # seconds
    ("ordinal", "i8"),  # how many posts the whole feed had brought, located or not
    ("cell", "u4", SCALES), ("usual_share", "f4", SCALES), ("present_share", "f4", SCALES),  # of the whole feed
    ("earlier", "i4", SCALES),  # as `earlier_voice`, but by anyone
    ("seq", "i8"),
    ("clock", "f8"),
    ("floor", "i8"),
    ("period", "i4"),
    ("lat", "f8"), ("lon", "f8"),
    ("precision_m", "f4"),
    ("category", "i4"),
    ("first_term", "i8"), ("end_term", "i8"),
    ("text_at", "i8"), ("text_sizes", "i4", len(STORED)),  # one after the other
    # What it says.
    ("fingerprint", "u4"),
    ("happening", "f4"), ("sentiment", "f4"), ("emotion", "i4"),
    ("kinds", "f4", len(KINDS)), ("categories", "f4", len(TABLE_CATEGORIES)), ("meaning", "f4", MEANING_SIZE),
    ("source", "u4"),
    ("habit", "f4"),  # how often its author has posted from this corner before
]  # fmt: skip

# A post's flags.
FRESH = 1  # its voice had not posted from this corner in this hour
COPY = 2
REPOST = 4
REPLY = 8
HAS_LINK = 16
HAS_HASHTAG = 32
CHECK_IN = 64
NO_AUTHOR = 128
KNOWN_AUTHOR = 256
FROM_TEXT = 512  # placed by what it says
ERASED = 1024
TRUSTED = 2048
SENSITIVE = 4096  # behind a content warning
BOT = 8192
TOLD = 16384  # it was of an event that is over and forgotten

TERM = np.dtype(
    [
        ("key", "u8"),
        ("post", "i8"),
        ("earlier", "i4"),  # how far back the same term was last used in the region
        ("rate", "f4"),  # the usual share of the region's posts that use it
        ("local_rate", "f4"),  # the same in the streets around the post
        ("lately", "f4"),  # voices that have used it lately, anywhere in the feed
        ("start", "u2"), ("size", "u2"),  # its spelling, in the post's text
        ("kind", "u2"),
        ("echoed", "?"),  # others in the same streets have lately used it more than is usual
    ],
    align=True,
)  # fmt: skip

# A term's kind. A concept stands for what a post is about, whatever its words.
WORD, TAG, NAME, PAIR, CONCEPT = range(5)

ENDS = np.dtype(
    [
        ("posts", "i8"),
        ("terms", "i8"),
        ("text", "i8"),
        ("floor", "i8"),
        ("ordinal", "i8"),
        ("period", "i8"),
        ("began", "i8"),
    ]
)


class Window(NamedTuple):
    posts: np.ndarray
    terms: np.ndarray
    text: np.ndarray
    ends: np.ndarray


def new_window(signal_fields: Sequence[tuple] = ()) -> Window:
    """Each post has room for what the signals make of it."""
    ends = np.zeros(1, ENDS)
    ends["posts"] = ends["terms"] = ends["floor"] = 1
    fields = [*POST_FIELDS, *signal_fields]
    spare = -np.dtype(fields, align=True).itemsize % CACHE_LINE  # so that a search reads one line of each post
    return Window(
        new_table(POSTS, np.dtype([*fields, ("spare", "u1", spare)], align=True)),
        new_table(TERMS, TERM),
        np.zeros(TEXT_BYTES, np.uint8),
        ends,
    )


@helper
def post_at(posts: np.ndarray, number: int) -> Any:
    return posts[number & (POSTS - 1)]


@helper
def term_at(terms: np.ndarray, number: int) -> Any:
    return terms[number & (TERMS - 1)]


def stored_bytes(window: Window, at: int, sizes: list[int]) -> list[bytes]:
    """What is STORED of a post."""
    start, size = at % TEXT_BYTES, sum(sizes) if at >= window.ends["text"][0] - TEXT_BYTES else 0
    stored = window.text[start : start + size].tobytes()
    stored += window.text[: size - len(stored)].tobytes()
    return [stored[begin:end] for begin, end in pairwise(accumulate(sizes, initial=0))]


def find_seqs(window: Window, seqs: Iterable[int], oldest: int = 1) -> np.ndarray:
    """Where in the ring these posts lie, oldest first, for those that it still holds."""
    column, end = window.posts["seq"], int(window.ends["posts"][0])
    numbers = range(max(1, oldest, end - POSTS), end)
    rows = []
    for seq in sorted(seqs):
        index = bisect_left(numbers, seq, key=lambda number: column[number % POSTS])
        if index < len(numbers) and column[numbers[index] % POSTS] == seq:
            rows.append(numbers[index] % POSTS)
    return np.array(rows, np.int64)


def erase(window: Window, seqs: Iterable[int]) -> None:
    """Wipes posts' text, and keeps them out of any later cluster."""
    for row in find_seqs(window, seqs):
        window.posts[row]["flags"] |= ERASED
        _wipe(window, window.posts[row])


def rewrite(window: Window, seq: int, text: bytes) -> None:
    """Gives a post the text that its author changed it to. A term that is no longer in it loses its spelling."""
    for row in find_seqs(window, [seq]):
        post = window.posts[row]
        *names, old = stored_bytes(window, int(post["text_at"]), post["text_sizes"].tolist())
        for number in range(post["first_term"], post["end_term"]):
            term = term_at(window.terms, number)
            if (start := text.find(old[term["start"] : term["start"] + term["size"]])) < 0:
                term["kind"], term["key"] = CONCEPT, number
            else:
                term["start"] = start
        _wipe(window, post)
        stored = np.frombuffer(b"".join([*names, text]), np.uint8)
        post["text_at"], post["text_sizes"] = window.ends["text"][0], [*map(len, names), len(text)]
        window.text[(post["text_at"] + np.arange(len(stored))) % TEXT_BYTES] = stored
        window.ends["text"] += len(stored)


def _wipe(window: Window, post: np.void) -> None:
    start, oldest = int(post["text_at"]), int(window.ends["text"][0]) - TEXT_BYTES
    window.text[np.arange(max(start, oldest), start + post["text_sizes"].sum()) % TEXT_BYTES] = 0
