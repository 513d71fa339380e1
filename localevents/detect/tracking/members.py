"""Posts copied out of the window, so that an event can be described after the window has moved on."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from localevents.detect import window as w
from localevents.detect.hearing.spots import Hearing, Point
from localevents.records import Example, from_micros
from localevents.text.reader import Claim, claim_of

VOTE_STEPS = 1e6


class Term(NamedTuple):
    key: int
    kind: int
    rate: float
    start: int
    size: int


class Member(Struct, kw_only=True, array_like=True, gc=False):
    seq: int
    voice: int
    source: int
    time: float
    point: Point
    scale: int
    precision_m: float
    weight: float  # how much of an independent voice it is
    happening: float  # by the word table, times the weight
    table_category: int
    flags: int
    fingerprint: int
    meaning: bytes  # float32s
    stored: list[bytes]  # in the order of STORED
    terms: list[Term]
    hearing: Hearing | None = None  # if it came as a report
    claim: Claim | None = None  # if it has been read

    @property
    def text(self) -> bytes:
        return self.stored[-1]

    @property
    def is_second_hand(self) -> bool:
        return bool(self.flags & (w.COPY | w.REPOST))

    @property
    def is_trusted(self) -> bool:
        return bool(self.flags & w.TRUSTED)

    @property
    def may_be_quoted(self) -> bool:
        return bool(self.text) and not self.flags & w.SENSITIVE

    def read(self) -> Claim:
        if self.claim is None:
            self.claim = claim_of(self.text.decode(errors="ignore"))
        return self.claim

    def rewrite(self, text: bytes) -> None:
        """Takes the text that its author changed it to."""
        moved = [term._replace(start=text.find(self.text[term.start : term.start + term.size])) for term in self.terms]
        self.terms, self.stored[-1], was_read, self.claim = [t for t in moved if t.start >= 0], text, self.claim, None
        if was_read:
            self.read()

    def example(self) -> Example:
        told = {name: value.decode(errors="ignore") for name, value in zip(w.STORED, self.stored, strict=True)}
        known = {name: told[name] or None for name in ("url", "author", "link", "picture")}
        return Example(id=told["id"], time=instant(self.time), text=told["text"], trusted=self.is_trusted, **known)


def instant(seconds: float) -> datetime:
    return from_micros(round(seconds * 1e6))


def meanings(members: list[Member]) -> np.ndarray:
    return np.frombuffer(b"".join(member.meaning for member in members), np.float32).reshape(len(members), -1)


_AS_THEY_ARE = ["seq", "voice", "source", "time", "scale", "precision_m", "weight", "flags", "fingerprint"]
_OTHERS = ["x", "y", "z", "happening", "category", "first_term", "end_term", "text_at"]


def copy_members(window: w.Window, posts: np.ndarray) -> list[Member]:
    terms = window.terms[list(Term._fields)]
    members = []
    rows = zip(
        posts[_AS_THEY_ARE].tolist(),
        posts[_OTHERS].tolist(),
        posts["text_sizes"].tolist(),
        posts["meaning"],
        strict=True,
    )
    for plain, (x, y, z, happening, category, first, end, text_at), sizes, meaning in rows:
        fields = dict(zip(_AS_THEY_ARE, plain, strict=True))
        own = terms[first % w.TERMS : first % w.TERMS + end - first].tolist()
        own += terms[: end - first - len(own)].tolist() if len(own) < end - first else []
        members.append(
            Member(
                **fields,
                point=(x, y, z),
                happening=happening * fields["weight"],
                table_category=category,
                meaning=meaning.tobytes(),
                stored=w.stored_bytes(window, text_at, sizes),
                terms=[Term(*term) for term in own if term[1] != w.CONCEPT],
            )
        )
    return members


def terms_of(posts: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the posts' terms: which post has it, and the term."""
    counts = posts["end_term"] - posts["first_term"]
    owners = np.repeat(np.arange(len(posts)), counts)
    return owners, terms.take(((posts["end_term"] - counts.cumsum())[owners] + np.arange(len(owners))) % w.TERMS)


def metres_from(point: Point, rows: np.ndarray) -> np.ndarray:
    x, y, z = point
    return np.sqrt((rows["x"] - x) ** 2 + (rows["y"] - y) ** 2 + (rows["z"] - z) ** 2)


def category_votes(posts: np.ndarray) -> list[int]:
    """The word table's, in whole numbers, so that their sum is the same however the posts were batched."""
    say = posts["weight"] * np.sqrt(posts["happening"]) * VOTE_STEPS  # the root keeps one vivid post from deciding
    return (posts["categories"] * say[:, None]).astype(np.int64).sum(axis=0).tolist()
