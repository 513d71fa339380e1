"""Whether a candidate is more of a happening that is already known."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.candidates import BY_WORD
from localevents.detect.dbscan import LEAST_NEIGHBOURS
from localevents.detect.scales import CITY, CORNER, STREETS, radius_m
from localevents.detect.tracking.members import Point, category_votes, copy_members, metres_from
from localevents.detect.tracking.summaries import keywords
from localevents.detect.tracking.tracked_event import LEAST_RADIUS_M, TrackedEvent
from localevents.detect.window import FROM_TEXT, TAG, TERMS, Window
from localevents.text.table import TABLE_CATEGORIES

AT_A_VENUE = tuple(map(TABLE_CATEGORIES.index, ("concert", "sport", "gathering", "other")))
THRONG = 100  # people
INVOLVED = 0.07  # the chance that a post tells of this kind of happening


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
    by_name: bool  # most of its posts were placed by what they say
    scattered: bool  # they tell of a crowd, but from all over town

    @classmethod
    def of(cls, candidate: np.void, posts: np.ndarray, terms: np.ndarray) -> "Candidate":
        x, y, z = (sorted(posts[axis].tolist())[len(posts) // 2] for axis in "xyz")
        scale, votes = int(candidate["scale"]), category_votes(posts)
        users: dict[int, set[int]] = defaultdict(set)
        owners, said = _terms_of(posts, terms)
        tagged = said["kind"] == TAG
        for key, voice in zip(said["key"][tagged].tolist(), posts["voice"][owners[tagged]].tolist(), strict=True):
            users[key].add(voice)
        tag = max(users, key=lambda key: len(users[key]), default=0)
        return cls(
            seqs=posts["seq"].tolist(),
            centre=(x, y, z),
            scale=scale,
            votes=votes,
            voices=set(posts["voice"].tolist()),
            key=int(terms["key"][candidate["term"] % TERMS]) if candidate["by"] == BY_WORD else 0,
            tag=tag if len(users[tag]) >= LEAST_NEIGHBOURS else 0,
            tag_users=users[tag],
            by_name=2 * int(np.count_nonzero(posts["flags"] & FROM_TEXT)) > len(posts),
            scattered=scale > STREETS and np.argmax(votes) in AT_A_VENUE and _is_spread_out(posts, (x, y, z)),
        )


def is_same(case: TrackedEvent, seen: Candidate) -> bool:
    gap = math.dist(case.centre, seen.centre)
    if gap > case.reach_m + 2 * radius_m(seen.scale):
        return False
    if seen.tag and case.is_apart_from({seen.tag}, seen.tag_users):
        return False
    if gap <= LEAST_RADIUS_M and len(case.people) >= THRONG and case.status == "active" and not seen.by_name:
        return True  # so many witnesses say all sorts of things, and on one spot nothing else can be told from them
    shared = len(case.voices.keys() & seen.seqs) / len(seen.seqs)
    agreement = seen.votes[case.category] / max(*seen.votes, 1)
    alike = agreement >= 0.6 and case.category < FIRST_GATHERING
    if seen.by_name and case.by_name and gap <= case.reach_m + radius_m(seen.scale):
        # All talk that names a stricken town is of the same news, unless a city plainly has a second incident.
        leader = int(np.argmax(seen.votes))
        plain = leader < FIRST_GATHERING and seen.votes[leader] >= 0.7 * sum(seen.votes)
        if not (plain and min(case.scale, seen.scale) >= CITY) and not case.is_gathering:
            return True
    if seen.scale <= case.scale - 2:
        # Inside a storm, a full shelter is a happening of its own.
        return gap <= case.reach_m and (alike or (shared >= 0.6 and agreement >= 0.3))
    if seen.scale >= case.scale + 2:
        return shared >= 0.4 or alike or seen.key in case.keys
    same_spot = max(case.scale, seen.scale) == CORNER and gap <= case.reach_m
    return shared >= 0.3 or same_spot or alike or seen.key in case.keys


def is_accounted_for(seen: Candidate, cases: Iterable[TrackedEvent]) -> bool:
    """Whether it is only a wide circle around smaller events that were alerted already."""
    smaller = [case for case in cases if case.detected_at is not None and case.scale < seen.scale]
    return 2 * sum(any(seq in case.voices for case in smaller) for seq in seen.seqs) >= len(seen.seqs)


def without_bystanders(window: Window, posts: np.ndarray) -> np.ndarray:
    """Drops the posts that were only near, as long as enough people are left to be an event."""
    words = keywords(copy_members(window, posts))
    keys = [word.key for word in words if word.people >= max(2, words[0].people / 2)]
    kept = involved(window, posts, keys, int(np.argmax(category_votes(posts))))
    return kept if len(set(kept["voice"].tolist())) >= LEAST_NEIGHBOURS else posts


def involved(window: Window, posts: np.ndarray, keys: list[int], category: int) -> np.ndarray:
    """The posts that use one of the terms, or sound like this kind of happening."""
    owners, said = _terms_of(posts, window.terms)
    kept = posts["happening"] * posts["categories"][:, category] >= INVOLVED
    kept[owners[(said["key"][:, None] == np.array(keys, said["key"].dtype)).any(axis=1)]] = True
    return posts.compress(kept)


def _is_spread_out(posts: np.ndarray, centre: Point) -> bool:
    return np.quantile(metres_from(centre, posts) - posts["precision_m"], 0.7) > radius_m(STREETS)


def _terms_of(posts: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the posts' terms: which post has it, and the term."""
    counts = posts["end_term"] - posts["first_term"]
    owners = np.repeat(np.arange(len(posts)), counts)
    return owners, terms.take(((posts["end_term"] - counts.cumsum())[owners] + np.arange(len(owners))) % TERMS)
