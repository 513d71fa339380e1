"""Whether a candidate is more of a happening that is already known."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from localevents.detect.candidates import BY_WORD
from localevents.detect.categories import TRAITS
from localevents.detect.dbscan import LEAST_NEIGHBOURS
from localevents.detect.describing.keywords import keywords
from localevents.detect.hearing.spots import Point
from localevents.detect.scales import CORNER, STREETS, radius_m
from localevents.detect.tracking.life import LATE_S
from localevents.detect.tracking.members import category_votes, copy_members, metres_from, terms_of
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.detect.window import TAG, TERMS, Window
from localevents.records import INCIDENTS
from localevents.text.table import TABLE_CATEGORIES

AT_A_VENUE = tuple(map(TABLE_CATEGORIES.index, ("concert", "sport", "gathering", "other")))
THRONG, THRONG_M = (
    100,
    100.0,
)  # so many people say all sorts of things, and on one spot nothing else can be told from them
INVOLVED = 0.07  # the chance that a post tells of this kind of happening
MOST_OF_A_CROWD = 0.7  # the share of it that should be within a few streets

# The event's category, as a share of the candidate's leading one, at which they are alike or at least related.
ALIKE, RELATED = 0.6, 0.3
# The share of a candidate's posts that makes it an event's, if it is of about the same size, much wider or narrower.
SHARED, SHARED_IF_WIDER, SHARED_IF_NARROWER = 0.3, 0.4, 0.6
NEARLY_ALL = 0.8
MUCH = 2  # scales
MARCH, MARCH_M = TABLE_CATEGORIES.index("protest"), 1500.0  # from its head to its tail
ONE_SCENE_M, ONE_SCENE_S = 500.0, 1800.0  # a blast's debris sounds like a crash, and its smoke like a fire
SUDDEN = tuple(kind for kind in INCIDENTS if not TRAITS[kind].is_widespread)
CONFINED = (*SUDDEN, "transport")
IN_AN_ARENA = ("concert", "sport")
ITS_SIGNS = (*SUDDEN, "other")


class Candidate(NamedTuple):
    """A candidate that the classifier did not dismiss."""

    seqs: list[int]
    centre: Point
    scale: int
    votes: list[int]
    voices: set[int]
    key: int  # the term that burst, or 0
    tag: int  # the hashtag that most of its people use, or 0
    tag_users: set[int]
    time: float  # when its newest post was written
    is_late: bool  # or as far ahead of the clock
    scattered: bool  # they tell of a crowd, but from all over town
    extent_m: float = 0.0  # how far from its centre its posts may be

    @property
    def category(self) -> int:
        return self.votes.index(max(self.votes))

    @property
    def leeway_m(self) -> float:
        """How far beyond an event's reach it can be, and still be of it."""
        return max(2 * radius_m(self.scale), MARCH_M if self.category == MARCH else ONE_SCENE_M)

    @classmethod
    def of(cls, candidate: np.void, posts: np.ndarray, terms: np.ndarray) -> "Candidate":
        x, y, z = (sorted(posts[axis].tolist())[len(posts) // 2] for axis in "xyz")
        scale, votes = int(candidate["scale"]), category_votes(posts)
        users: dict[int, set[int]] = defaultdict(set)
        owners, said = terms_of(posts, terms)
        tagged = said["kind"] == TAG
        for key, voice in zip(said["key"][tagged].tolist(), posts["voice"][owners[tagged]].tolist(), strict=True):
            users[key].add(voice)
        tag = max(users, key=lambda key: len(users[key]), default=0)
        distances = metres_from((x, y, z), posts)
        return cls(
            seqs=posts["seq"].tolist(),
            centre=(x, y, z),
            scale=scale,
            votes=votes,
            voices=set(posts["voice"].tolist()),
            key=int(terms["key"][candidate["term"] % TERMS]) if candidate["by"] == BY_WORD else 0,
            tag=tag if len(users[tag]) >= LEAST_NEIGHBOURS else 0,
            tag_users=users[tag],
            time=float(posts["time"][0]),
            is_late=bool(abs(posts["clock"][0] - posts["time"][0]) > LATE_S),
            scattered=scale > STREETS and np.argmax(votes) in AT_A_VENUE and _is_spread_out(posts, distances),
            extent_m=float((distances + posts["precision_m"]).max()),
        )


def is_same(tracked: TrackedEvent, seen: Candidate) -> bool:
    """Place, time and kind must all agree."""
    gap, (earliest, latest) = math.dist(tracked.centre, seen.centre), tracked.period()
    if gap > tracked.reach_m + seen.leeway_m or (seen.is_late and not earliest <= seen.time <= latest):
        return False
    if seen.tag and tracked.is_apart_from({seen.tag}, seen.tag_users):
        return False
    if gap <= THRONG_M and len(tracked.people) >= THRONG and tracked.status == "active":
        return True
    if tracked.table_category == seen.category == MARCH and tracked.status == "active":
        return True
    agreement = seen.votes[tracked.table_category] / max(*seen.votes, 1)
    if gap <= ONE_SCENE_M and tracked.status == "active" and tracked.kind in IN_AN_ARENA and agreement >= ALIKE:
        return True  # a stadium, its queues and its car parks
    if gap > tracked.reach_m + 2 * radius_m(seen.scale):
        return False
    if tracked.kind in CONFINED and gap - seen.extent_m > tracked.reach_m + TRAITS[tracked.kind].reach_m:
        return False  # it was found in a wide circle, but all its posts are across town
    if gap <= ONE_SCENE_M and TABLE_CATEGORIES[seen.category] in ITS_SIGNS and _has_just_struck(tracked, seen.time):
        return True
    shared = len(tracked.voices.keys() & seen.seqs) / len(seen.seqs)
    alike = agreement >= ALIKE and not tracked.is_gathering
    if shared >= NEARLY_ALL and agreement >= ALIKE:
        return True
    if seen.scale <= tracked.scale - MUCH:
        # Inside a storm, a full shelter is a happening of its own.
        return gap <= tracked.reach_m and (alike or (shared >= SHARED_IF_NARROWER and agreement >= RELATED))
    if seen.scale >= tracked.scale + MUCH:
        return shared >= SHARED_IF_WIDER or alike or seen.key in tracked.keys
    same_spot = max(tracked.scale, seen.scale) == CORNER and gap <= tracked.reach_m
    return shared >= SHARED or same_spot or alike or seen.key in tracked.keys


def is_accounted_for(seen: Candidate, events: Iterable[TrackedEvent]) -> bool:
    """Whether it is only a wide circle around smaller events that were alerted already."""
    smaller = [tracked for tracked in events if tracked.detected_at is not None and tracked.scale < seen.scale]
    return 2 * sum(any(seq in tracked.voices for tracked in smaller) for seq in seen.seqs) >= len(seen.seqs)


def without_bystanders(window: Window, posts: np.ndarray) -> np.ndarray:
    """Drops the posts that were only near, as long as enough people are left to be an event."""
    words = keywords(copy_members(window, posts))
    keys = [word.key for word in words if word.people >= max(2, words[0].people / 2)]
    kept = involved(window, posts, keys, int(np.argmax(category_votes(posts))))
    return kept if len(set(kept["voice"].tolist())) >= LEAST_NEIGHBOURS else posts


def involved(window: Window, posts: np.ndarray, keys: list[int], category: int) -> np.ndarray:
    """The posts that use one of the terms, or sound like this kind of happening."""
    owners, said = terms_of(posts, window.terms)
    kept = posts["happening"] * posts["categories"][:, category] >= INVOLVED
    kept[owners[(said["key"][:, None] == np.array(keys, said["key"].dtype)).any(axis=1)]] = True
    return posts.compress(kept)


def _has_just_struck(tracked: TrackedEvent, time: float) -> bool:
    return tracked.detected_at is not None and time - tracked.detected_at <= ONE_SCENE_S and tracked.kind in SUDDEN


def _is_spread_out(posts: np.ndarray, distances: np.ndarray) -> bool:
    return np.quantile(distances - posts["precision_m"], MOST_OF_A_CROWD) > radius_m(STREETS)
