"""What becomes of a cluster of posts with coordinates that the classifier did not dismiss."""

import math

import numpy as np

from localevents.detect.categories import TRAITS
from localevents.detect.dbscan import LEAST_NEIGHBOURS
from localevents.detect.describing.assessment import FIRST_READ, LIKELY
from localevents.detect.describing.evidence import cluster_signals
from localevents.detect.describing.keywords import keywords, marks
from localevents.detect.describing.position import ONE_COORDINATE_M
from localevents.detect.reports.grouping import fit
from localevents.detect.scales import CORNER, STREETS
from localevents.detect.tracking.matching import Candidate, involved, is_accounted_for, is_same, without_bystanders
from localevents.detect.tracking.members import Member, copy_members, metres_from
from localevents.detect.tracking.register import LEAST_PEOPLE, Register
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.detect.window import FROM_TEXT, NO_AUTHOR, POSTS, TOLD
from localevents.records import INCIDENTS, Category
from localevents.text.table import TABLE_CATEGORIES

WORTH_REVISING = 0.05  # a rise in a watched event's score
DOUBTFUL = 0.7  # an incident that scores less needs one witness's worth of evidence from the reader
TALK_SHARE = 0.4  # of a wide cluster's most telling posts
WIDENING_SHARE = 1 / 3  # of a wider cluster's people, who must be beyond a storm's reach for it to grow


def consider_cluster(
    register: Register, cluster: np.void, score: float, strong: bool, features: np.ndarray
) -> TrackedEvent | None:
    """Returns the alerted event that it was already part of, if any."""
    window = register.window
    posts = window.posts.take(cluster["members"][: cluster["size"]] % POSTS)
    if 2 * np.count_nonzero(posts["flags"] & FROM_TEXT) > len(posts):
        return None  # sharing a town's name is no closeness: such posts are grouped as reports
    seen = Candidate.of(cluster, posts, window.terms)
    now = max(float(posts["clock"][0]), seen.time)  # after a long silence the clock waits for a few posts
    if seen.scattered:
        return None
    near = register.near(seen.centre, seen.leeway_m)
    known = [slot for slot in near if is_same(register[slot], seen)]
    if alerted := [slot for slot in known if register[slot].is_alerted]:
        slot = min(alerted, key=lambda slot: (register[slot].status != "active", register[slot].detected_at))
        tracked = register[slot]
        if strong:
            _extend(register, slot, alerted, seen, posts, score, now)
        return tracked
    if not is_accounted_for(seen, (register[slot] for slot in near)):
        _open(register, known, seen, cluster, posts, score, strong, features, now)
    return None


def _open(
    register: Register,
    known: list[int],
    seen: Candidate,
    cluster: np.void,
    posts: np.ndarray,
    score: float,
    strong: bool,
    features: np.ndarray,
    now: float,
) -> None:
    """Alerts or watches it, in place of the `known` events that were being watched."""
    window = register.window
    if not strong and any(score < register[slot].score + WORTH_REVISING for slot in known):
        return
    posts = posts.compress(posts["flags"] & TOLD == 0)
    if len(register.credible(set(posts["voice"].tolist()))) < min(LEAST_PEOPLE, len(seen.voices)):
        return
    if strong and _is_only_talk(register, seen, posts, score):
        return
    slot = register.begin(known, copy_members(window, posts[:1])[0], now, seen.scale, score)
    tracked = register[slot]
    tracked.take(window, (without_bystanders(window, posts) if strong else posts)[::-1])
    words = keywords(tracked.sample)
    tracked.signals = cluster_signals(cluster, posts, words)
    if strong:
        register.alert(slot, now)
        tracked.tags = set() if posts["flags"][0] & NO_AUTHOR else marks(tracked.sample)
        for other in known[1:]:
            register.close(other, now)
    register.revise(slot, now, words, tuple(features.tolist()))


def _is_only_talk(register: Register, seen: Candidate, posts: np.ndarray, score: float) -> bool:
    """Whether a cluster only sounds like an incident."""
    category = TABLE_CATEGORIES[seen.category]
    if category not in INCIDENTS:
        return False
    telling = copy_members(register.window, posts[np.argsort(-posts["happening"], kind="stable")[:FIRST_READ]])
    claims = [member.read() for member in telling]
    witnesses = _witnesses(telling, category)
    if category == "transport" and sum(each >= LIKELY for each in witnesses) < LEAST_PEOPLE:
        return True  # at an airport or a station, everyone is travelling
    if score < DOUBTFUL and sum(witnesses) < 1:
        return True
    is_hearsay = all(claim.chance("witness", "help", "sign") < LIKELY for claim in claims)
    if (
        is_hearsay
        and sum(claim.live for claim in claims) >= 1
        and metres_from(seen.centre, posts).max() < ONE_COORDINATE_M
    ):
        return True  # one publisher's accounts
    if seen.scale <= STREETS:
        return False  # at worst it is a gathering
    comment = sum(claim.chance("comment") for claim in claims)  # as when a town discusses one that is far away
    return comment >= TALK_SHARE * len(claims) or all(claim.telling < LIKELY for claim in claims)


def _witnesses(members: list[Member], category: Category) -> list[float]:
    """For each person, how plainly they tell of this kind of thing."""
    return list({each.voice: each.read().telling * fit(each, category) for each in reversed(members)}.values())


def _extend(
    register: Register, slot: int, slots: list[int], seen: Candidate, posts: np.ndarray, score: float, now: float
) -> None:
    """Adds a strong cluster to an event, and merges any other of `slots` that it shows to be the same."""
    tracked = register[slot]
    new = posts.compress([seq not in tracked.voices for seq in seen.seqs])[::-1]
    if len(new) and (seen.scale > CORNER or not tracked.is_gathering):
        new = involved(register.window, new, tracked.keys, tracked.table_category)
    changed = False
    if seen.scale > tracked.scale:
        beyond = metres_from(tracked.centre, new) > tracked.reach_m
        outside = len(set(new["voice"][beyond & (new["scale"] <= tracked.scale)].tolist()))
        crowd = len(seen.voices) * WIDENING_SHARE if TRAITS[tracked.kind].is_widespread else len(tracked.people)
        if outside >= max(LEAST_NEIGHBOURS, crowd):
            tracked.scale, changed = seen.scale, True
        else:
            new = new[~beyond]
    if tracked.status == "ended" and not len(new):
        return  # a passer-by has only brought its old posts up again
    changed |= tracked.undergo("strong evidence")
    tracked.score = max(tracked.score, score)
    if len(new):
        tracked.take(register.window, new)
    for other_slot in slots:
        other = register[other_slot]
        within = math.dist(tracked.centre, other.centre) <= tracked.reach_m + other.reach_m
        alike = (
            other is not tracked
            and other.kind == tracked.kind
            and not tracked.is_apart_from(other.tags, other.tag_users)
        )
        if other.status == "active" and alike and within:
            register.merge(other_slot, slot, now)
            changed = True
    if changed:
        register.revise(slot, now)
    elif len(new):
        register.attend(slot, now)
