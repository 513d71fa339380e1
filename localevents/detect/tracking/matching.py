"""Whether a candidate is more of a happening that is already known."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.candidates import BY_WORD
from localevents.detect.dbscan import LEAST_NEIGHBOURS
from localevents.detect.scales import CORNER, radius_m
from localevents.detect.tracking.case import Case
from localevents.detect.tracking.members import Point, category_votes, copy_members
from localevents.detect.tracking.summaries import keywords
from localevents.detect.window import NAME, TAG, TERMS, Window

INVOLVED = 0.05  # the chance that a post tells of this kind of happening


class Sighting(NamedTuple):
    """A candidate that the classifier did not dismiss."""

    seqs: list[int]
    centre: Point
    scale: int
    votes: list[int]
    voices: set[int]
    key: int  # the term that burst, or 0
    is_tag: bool  # whether that is a hashtag or an account

    @classmethod
    def of(cls, candidate: np.void, posts: np.ndarray, terms: np.ndarray) -> "Sighting":
        x, y, z = (sorted(posts[axis].tolist())[len(posts) // 2] for axis in "xyz")
        term = terms[candidate["term"] % TERMS]
        key, is_tag = (int(term["key"]), term["kind"] in (TAG, NAME)) if candidate["by"] == BY_WORD else (0, False)
        voices = set(posts["voice"].tolist())
        return cls(
            posts["seq"].tolist(), (x, y, z), int(candidate["scale"]), category_votes(posts), voices, key, is_tag
        )


def is_same(case: Case, sighting: Sighting) -> bool:
    gap = math.dist(case.centre, sighting.centre)
    if gap > case.reach_m + 2 * radius_m(sighting.scale):
        return False
    if sighting.is_tag and case.is_apart_from({sighting.key}, sighting.voices):
        return False
    shared = sum(seq in case.voices for seq in sighting.seqs) / len(sighting.seqs)
    agreement = sighting.votes[case.category] / max(*sighting.votes, 1)
    alike = agreement >= 0.6 and case.category < FIRST_GATHERING
    if sighting.scale <= case.scale - 2:
        # Inside a storm, a full shelter is a happening of its own.
        return gap <= case.reach_m and (alike or (shared >= 0.6 and agreement >= 0.3))
    if sighting.scale >= case.scale + 2:
        return shared >= 0.4 or alike or sighting.key in case.keys
    same_spot = max(case.scale, sighting.scale) == CORNER and gap <= case.reach_m
    return shared >= 0.3 or same_spot or alike or sighting.key in case.keys


def is_accounted_for(sighting: Sighting, cases: Iterable[Case]) -> bool:
    """Whether it is only a wide circle around smaller events that were alerted already."""
    smaller = [case for case in cases if case.detected_at is not None and case.scale < sighting.scale]
    return 2 * sum(any(seq in case.voices for case in smaller) for seq in sighting.seqs) >= len(sighting.seqs)


def without_bystanders(window: Window, posts: np.ndarray) -> np.ndarray:
    """Drops the posts that were only near, as long as enough people are left to be an event."""
    words = keywords(copy_members(window, posts))
    keys = [word.key for word in words if word.people >= max(2, words[0].people / 2)]
    kept = involved(window, posts, keys, int(np.argmax(category_votes(posts))))
    return kept if len(set(kept["voice"].tolist())) >= LEAST_NEIGHBOURS else posts


def involved(window: Window, posts: np.ndarray, keys: list[int], category: int) -> np.ndarray:
    """The posts that use one of the terms, or sound like this kind of happening."""
    terms, wanted = window.terms["key"], set(keys)
    spans = posts[["first_term", "end_term"]].tolist()
    says_key = [not wanted.isdisjoint(terms[np.arange(*span) % TERMS].tolist()) for span in spans]
    return posts[np.array(says_key, bool) | (posts["happening"] * posts["categories"][:, category] >= INVOLVED)]
