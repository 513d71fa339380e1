"""Posts copied out of the window, so that an event can be described after the window has moved on."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from localevents.detect.window import CONCEPT, COPY, REPOST, TERMS, Window, stored_bytes

Point = tuple[float, float, float]


class Term(NamedTuple):
    key: int
    kind: int
    rate: float
    start: int
    size: int


class Member(Struct, frozen=True, array_like=True, gc=False):
    seq: int
    voice: int
    time: float
    point: Point
    scale: int
    precision_m: float
    happening: float
    second_hand: bool
    fingerprint: int
    meaning: bytes  # float32s
    id: bytes
    url: bytes
    text: bytes
    terms: list[Term]


_PLAIN = ["seq", "voice", "time", "x", "y", "z", "scale", "precision_m", "happening", "weight", "flags", "fingerprint"]
_PLACES = ["first_term", "end_term", "text_at"]


def copy_members(window: Window, posts: np.ndarray) -> list[Member]:
    terms = window.terms[list(Term._fields)]
    members = []
    rows = zip(
        posts[_PLAIN].tolist(), posts[_PLACES].tolist(), posts["text_sizes"].tolist(), posts["meaning"], strict=True
    )
    for (
        seq,
        voice,
        time,
        x,
        y,
        z,
        scale,
        precision_m,
        happening,
        weight,
        flags,
        fingerprint,
    ), places, sizes, meaning in rows:
        first, end, text_at = places
        own = terms[first % TERMS : first % TERMS + end - first].tolist()
        own += terms[: end - first - len(own)].tolist() if len(own) < end - first else []
        members.append(
            Member(
                seq, voice, time, (x, y, z), scale, precision_m, happening * weight, bool(flags & (COPY | REPOST)),
                fingerprint, meaning.tobytes(), *stored_bytes(window, text_at, sizes),
                [Term(*term) for term in own if term[1] != CONCEPT],
            )
        )  # fmt: skip
    return members


def metres_from(point: Point, rows: np.ndarray) -> np.ndarray:
    x, y, z = point
    return np.sqrt((rows["x"] - x) ** 2 + (rows["y"] - y) ** 2 + (rows["z"] - z) ** 2)


def category_votes(posts: np.ndarray) -> list[int]:
    """Whole numbers, so that their sum is the same however the posts were batched."""
    say = posts["weight"] * np.sqrt(posts["happening"]) * 1e6  # the root keeps one vivid post from deciding
    return (posts["categories"] * say[:, None]).astype(np.int64).sum(axis=0).tolist()
