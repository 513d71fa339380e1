"""Inside a large incident: the posts that may tell of a turn or call for help, and how many come from where."""

import tomllib
from collections.abc import Container
from functools import cache

import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from localevents.detect.tracking.members import Member, copy_members, terms_of
from localevents.detect.window import Window
from localevents.geo.distance import from_space
from localevents.records import Development
from localevents.shipped import load_text
from localevents.text.words import split_words

LARGE = 20  # posts; a smaller event's examples say it all
MOST_UNREAD = 60  # between two revisions, which are at most five minutes apart
CELLS_A_DEGREE, MOST_CELLS = 100, 4096
FINEST_UNCOUNTED = 3  # a post that is placed no better than this scale is in no district


class Noted(Struct, array_like=True):
    """A post with a cue."""

    member: Member
    subject: str


class Developments(Struct):
    unread: list[Noted] = field(default_factory=list)
    alone: list[Noted] = field(default_factory=list)  # read, and waiting for a second person to say so
    listed: list[Development] = field(default_factory=list)
    seqs: dict[str, list[int]] = field(default_factory=dict)  # of each listed one's examples
    cells: dict[int, int] = field(default_factory=dict)  # posts in each square of about a kilometre

    def notice(self, window: Window, posts: np.ndarray, ranks: np.ndarray) -> None:
        """`ranks` counts the event's posts before each."""
        self._count(*(posts[axis][posts["scale"] < FINEST_UNCOUNTED] for axis in ("lat", "lon")))
        if ranks[-1] >= LARGE and len(self.unread) < MOST_UNREAD:
            owners, terms = terms_of(posts := posts.compress(ranks >= LARGE), window.terms)
            is_cue = _cues().take(_cues().searchsorted(terms["key"]), mode="clip") == terms["key"]
            rows = np.unique(owners[is_cue])[: MOST_UNREAD - len(self.unread)]
            for member in copy_members(window, posts.take(rows)) if len(rows) else ():
                self._note(member)

    def notice_report(self, report: Member, rank: int) -> None:
        if report.scale < FINEST_UNCOUNTED and report.hearing and report.hearing.spots:
            self._count(*np.array([from_space(*report.point)]).T)
        if rank >= LARGE and len(self.unread) < MOST_UNREAD:
            self._note(report)

    def absorb(self, other: "Developments") -> None:
        self.listed = sorted(self.listed + other.listed, key=lambda each: each.time)
        self.seqs |= other.seqs
        for cell, posts in other.cells.items():
            self.cells[cell] = self.cells.get(cell, 0) + posts

    def drop(self, seqs: Container[int]) -> None:
        self.unread, self.alone = (
            [each for each in noted if each.member.seq not in seqs] for noted in (self.unread, self.alone)
        )
        self.seqs = {id_: own for id_, own in self.seqs.items() if not any(seq in seqs for seq in own)}
        self.listed = [each for each in self.listed if each.id in self.seqs]

    def _note(self, member: Member) -> None:
        if subject := subject_of(member):
            self.unread.append(Noted(member, subject))

    def _count(self, latitudes: np.ndarray, longitudes: np.ndarray) -> None:
        rows, columns = (
            np.floor((degrees + 180) * CELLS_A_DEGREE).astype(np.int64) for degrees in (latitudes, longitudes)
        )
        for cell in (rows << 16 | columns).tolist():
            if cell in self.cells or len(self.cells) < MOST_CELLS:
                self.cells[cell] = self.cells.get(cell, 0) + 1


def subject_of(member: Member) -> str | None:
    return next((_subjects()[term.key] for term in member.terms if term.key in _subjects()), None)


def cell_centre(cell: int) -> tuple[float, float]:
    return ((cell >> 16) + 0.5) / CELLS_A_DEGREE - 180, ((cell & 0xFFFF) + 0.5) / CELLS_A_DEGREE - 180


@cache
def _cues() -> np.ndarray:
    return np.array(sorted(_subjects()), np.uint64)


@cache
def _subjects() -> dict[int, str]:
    subjects = tomllib.loads(load_text("developments.toml"))
    return {
        key: subject
        for subject, cues in subjects.items()
        for key in split_words(pa.array(cues.split())).hashes.tolist()
    }
