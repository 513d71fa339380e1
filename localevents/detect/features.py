"""What the classifier knows about a cluster.

Content features need only the cluster's posts; most follow Walther and Kaisser (people, shared theme, mood, check-ins)
and Becker et al. (cohesion, reposts, replies, hashtags). Context features need the stream: a term's rise over its own
history here (EventRadar), how much of its use is in this one place (EvenTweet), and the signals of the cells.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from localevents.compiled import helper, kernel
from localevents.detect import window as w
from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.candidates import BY_CONCEPT, BY_WORD, OVERDISPERSION
from localevents.detect.neighbours import POOL
from localevents.detect.scales import STREETS, radius_m
from localevents.detect.signals.cells import ALARM
from localevents.detect.signals.rhythm import surprise
from localevents.detect.signals.words import rate_of
from localevents.detect.window import Window, post_at, term_at
from localevents.geo.distance import squared_gap
from localevents.text.reading import KINDS, MEANING_SIZE
from localevents.text.table import TABLE_CATEGORIES

FLAG_SHARES = {
    "copies": w.COPY, "reposts": w.REPOST, "replies": w.REPLY, "links": w.HAS_LINK, "hashtags": w.HAS_HASHTAG,
    "check_ins": w.CHECK_IN, "no_authors": w.NO_AUTHOR, "placed_by_text": w.FROM_TEXT,
}  # fmt: skip
WIDESPREAD = tuple(map(TABLE_CATEGORIES.index, ("flood", "storm", "earthquake", "outage", "transport")))
FLAGS = tuple(FLAG_SHARES.values())
CONTENT = (
    *KINDS, *FLAG_SHARES,
    "people", "posts_each", "span", "pace", "spread", "same_spot",
    "happening", "happening_first", "happening_second", "happening_third", "happening_total",
    "incident", "widespread", "agreement", "cohesion", "sentiment", "alarm",
    "theme", "theme_second", "theme_total", "theme_share", "theme_tag", "theme_rarity", "theme_posts",
    "theme_repeats", "linked", "alike",
)  # fmt: skip
CONTEXT = (
    "scale", "by_word", "by_concept", "burst", "burst_ratio", "history", "humanity", "regulars", "visitors",
    "activity", "activity_ratio", "busyness", "feed_share", "purity", "cell_activity", "voronoi",
    "mood", "voronoi_mood", "mood_shift", "theme_focus", "theme_habit", "backdrop", "voices",
    "visitor_count", "theme_people", "too_wide", "wide_voices",
)  # fmt: skip
NAMES = CONTENT + CONTEXT
FEATURES = np.dtype([(name, "f4") for name in NAMES])

SHARED_SLOTS = 4096
SHARED = np.dtype([("key", "u8"), *((name, "i8") for name in ("people", "count", "posts", "term", "cluster"))])


class Scratch(NamedTuple):
    person: np.ndarray  # for each member, its voice's number within the cluster
    share: np.ndarray  # for each member, its part of the whole when every person counts the same
    values: np.ndarray
    shared: np.ndarray
    used: np.ndarray
    clusters: np.ndarray  # counts up, so that `shared` needs no clearing


def new_scratch() -> Scratch:
    return Scratch(
        np.zeros(POOL, np.int64), np.zeros(POOL), np.zeros(POOL + MEANING_SIZE + len(TABLE_CATEGORIES)),
        np.zeros(SHARED_SLOTS, SHARED), np.zeros(SHARED_SLOTS, np.int64), np.zeros(1, np.int64),
    )  # fmt: skip


def measure(window: Window, candidates: np.ndarray, scratch: Scratch) -> np.ndarray:
    """A row of NAMES for each candidate."""
    rows = np.zeros((len(candidates), len(NAMES)), np.float32)
    _measure(window, candidates, scratch, rows, rows.view(FEATURES)[:, 0])
    return rows


@kernel
def _measure(window: Window, candidates: np.ndarray, scratch: Scratch, rows: np.ndarray, named: np.ndarray) -> None:
    for index in range(len(candidates)):
        candidate, features = candidates[index], named[index]
        members = candidate["members"][: candidate["size"]]
        people = _people(window.posts, members, scratch, features)
        _averages(window.posts, members, scratch, rows[index], features)
        _shape(window.posts, members, scratch, features)
        _witnesses(window.posts, members, people, scratch, features)
        candidate["category"] = _likeness(window.posts, members, people, scratch, features)
        _theme(window, members, people, scratch, features)
        _context(window.posts, candidate, people, features)


@helper
def _people(posts: np.ndarray, members: np.ndarray, scratch: Scratch, features: Any) -> int:
    people = 0
    first_time = third_time = post_at(posts, members[0])["time"]
    for index in range(len(members)):
        post = post_at(posts, members[index])
        person = people
        for earlier in range(index):
            if post_at(posts, members[earlier])["voice"] == post["voice"]:
                person = scratch.person[earlier]
                break
        if person == people:
            scratch.values[person] = 0
            people += 1
            third_time = post["time"] if people <= 3 else third_time
        scratch.person[index] = person
        scratch.values[person] += 1
    for index in range(len(members)):
        scratch.share[index] = 1 / (people * scratch.values[scratch.person[index]])
    features["people"] = math.log(people)
    features["posts_each"] = math.log(len(members) / people)
    features["pace"] = math.log(2 + abs(first_time - third_time) / 60)
    return people


@helper
def _averages(posts: np.ndarray, members: np.ndarray, scratch: Scratch, row: np.ndarray, features: Any) -> None:
    for index in range(len(members)):
        post, share = post_at(posts, members[index]), scratch.share[index]
        for kind in range(len(KINDS)):
            row[kind] += share * post["kinds"][kind]
        for flag in range(len(FLAGS)):
            row[len(KINDS) + flag] += share * (post["flags"] & FLAGS[flag] != 0)
        features["happening"] += share * post["happening"]
        features["sentiment"] += share * post["sentiment"]
        features["alarm"] += share * (post["emotion"] in ALARM)
        features["humanity"] += share * post["weight"]
        features["regulars"] += share * min(post["habit"] / 2, 1)
        features["visitors"] += share * (post["flags"] & w.KNOWN_AUTHOR != 0 and post["habit"] < 0.1)


@helper
def _shape(posts: np.ndarray, members: np.ndarray, scratch: Scratch, features: Any) -> None:
    newest = post_at(posts, members[0])
    span_s = gaps = pairs = same = 0.0
    for index in range(len(members)):
        post = post_at(posts, members[index])
        span_s = max(span_s, abs(newest["time"] - post["time"]))
        for other in range(max(0, index - 4), index):
            if scratch.person[other] != scratch.person[index]:
                gap = squared_gap(post, post_at(posts, members[other]))
                gaps += math.log(gap + 30.0**2) / 2
                same += gap < 4
                pairs += 1
    features["span"] = math.log(2 + span_s / 60)
    features["spread"] = gaps / pairs if pairs else math.log(30.0)
    features["same_spot"] = same / pairs if pairs else 1


@helper
def _witnesses(posts: np.ndarray, members: np.ndarray, people: int, scratch: Scratch, features: Any) -> None:
    """How much each person's most telling post sounds like a happening, for the three who sound so most."""
    best = scratch.values
    for person in range(people):
        best[person] = 0
    for index in range(len(members)):
        post = post_at(posts, members[index])
        best[scratch.person[index]] = max(best[scratch.person[index]], post["happening"] * post["weight"])
    first = second = third = total = 0.0
    for person in range(people):
        value = best[person]
        first, second, third = max(first, value), max(second, min(first, value)), max(third, min(second, value))
        total += value
    features["happening_first"], features["happening_second"], features["happening_third"] = first, second, third
    features["happening_total"] = math.log1p(total)


@helper
def _likeness(posts: np.ndarray, members: np.ndarray, people: int, scratch: Scratch, features: Any) -> int:
    """Whether different people mean the same thing, and tell of the same kind of happening. Returns that kind."""
    sums = scratch.values
    for index in range(MEANING_SIZE + len(TABLE_CATEGORIES)):
        sums[index] = 0
    weight = 1e-6
    for index in range(len(members)):
        post, share = post_at(posts, members[index]), scratch.share[index]
        for axis in range(MEANING_SIZE):
            sums[axis] += share * post["meaning"][axis]
        weight += share * post["happening"]
        for category in range(len(TABLE_CATEGORIES)):
            sums[MEANING_SIZE + category] += share * post["happening"] * post["categories"][category]
    length = 0.0
    for axis in range(MEANING_SIZE):
        length += sums[axis] ** 2
    features["cohesion"] = (people * length - 1) / max(people - 1, 1)  # the mean cosine between two people
    leader = 0
    for category in range(len(TABLE_CATEGORIES)):
        leader = category if sums[MEANING_SIZE + category] > sums[MEANING_SIZE + leader] else leader
        features["agreement"] = max(features["agreement"], sums[MEANING_SIZE + category] / weight)
        features["incident"] += sums[MEANING_SIZE + category] / weight * (category < FIRST_GATHERING)
        features["widespread"] += sums[MEANING_SIZE + category] / weight * (category in WIDESPREAD)
    return leader


@helper
def _count_shared(window: Window, members: np.ndarray, scratch: Scratch) -> tuple[int, int]:
    """Notes who used each term. Returns how many terms there are, and how many times a person used one."""
    scratch.clusters[0] += 1
    used = uses = 0
    for index in range(len(members)):
        post, person = post_at(window.posts, members[index]), 1 << scratch.person[index]
        for number in range(post["first_term"], post["end_term"]):
            term = term_at(window.terms, number)
            if term["kind"] == w.CONCEPT:
                continue
            slot = np.int64(term["key"] & np.uint64(SHARED_SLOTS - 1))
            while scratch.shared[slot]["cluster"] == scratch.clusters[0] and scratch.shared[slot]["key"] != term["key"]:
                slot = (slot + 1) % SHARED_SLOTS
            shared = scratch.shared[slot]
            if shared["cluster"] != scratch.clusters[0]:
                shared["cluster"], shared["key"], shared["term"] = scratch.clusters[0], term["key"], number
                shared["people"] = shared["count"] = shared["posts"] = 0
                scratch.used[used] = slot
                used += 1
            shared["posts"] += 1
            if not shared["people"] & person:
                shared["people"] |= person
                shared["count"] += 1
                uses += 1
    return used, uses


@helper
def _theme(window: Window, members: np.ndarray, people: int, scratch: Scratch, features: Any) -> None:
    """How unlikely it is that these people would share the terms that they do."""
    used, uses = _count_shared(window, members, scratch)
    close = features["spread"] < math.log(radius_m(STREETS))
    first = second = total = 0.0
    linked = 0
    for index in range(used):
        shared = scratch.shared[scratch.used[index]]
        if shared["count"] < 2:
            continue
        term = term_at(window.terms, shared["term"])
        rate = rate_of(term, post_at(window.posts, term["post"]), close, shared["count"])
        unlikely = surprise(shared["count"] - 1.0, rate * len(members))
        total += unlikely
        linked |= shared["people"] if unlikely > 3 else 0
        if unlikely > first:
            features["theme_share"] = shared["count"] / people
            features["theme_tag"] = term["kind"] == w.TAG or term["kind"] == w.NAME
            features["theme_rarity"] = -math.log10(rate)
            features["theme_posts"] = shared["posts"] / len(members)
            features["theme_repeats"] = math.log(shared["posts"] / shared["count"])
            features["theme_focus"] = min(1.0, shared["count"] / max(term["lately"], 1.0))
            features["theme_habit"] = math.log1p(100 * term["local_rate"])
        first, second = max(first, unlikely), max(second, min(first, unlikely))
    features["theme"], features["theme_second"] = math.log1p(first), math.log1p(second)
    features["theme_total"] = math.log1p(total)
    features["alike"] = (uses - used) / max(uses, 1) * people / max(people - 1, 1)
    for person in range(people):
        features["linked"] += (linked >> person & 1) / people


@helper
def _context(posts: np.ndarray, candidate: Any, people: int, features: Any) -> None:
    post, scale = post_at(posts, candidate["post"]), candidate["scale"]
    features["scale"], features["backdrop"] = scale, post["backdrop"]
    features["voices"] = math.log(people * features["humanity"] + 0.1)
    features["visitor_count"] = math.log1p(people * features["humanity"] * (1 - features["regulars"]))
    features["theme_people"] = math.log1p(people * features["theme_share"])
    # A whole city can feel a storm. It cannot stand at one fire, but it can watch one on television.
    features["too_wide"] = scale * (1 - features["widespread"])
    features["wide_voices"] = min(scale, 2) * features["widespread"] * features["happening_total"]
    features["by_word"], features["by_concept"] = candidate["by"] == BY_WORD, candidate["by"] == BY_CONCEPT
    features["burst"] = math.log1p(candidate["surprise"])
    features["burst_ratio"] = math.log((candidate["voices"] + 0.01) / (candidate["expected"] + 0.01))
    features["history"] = post["history"] / (post["history"] + 2000)
    usual = OVERDISPERSION * candidate["near_expected"]
    features["activity"] = math.log1p(surprise(candidate["near_voices"] - 1.0, usual))
    features["activity_ratio"] = math.log((candidate["near_voices"] + 0.1) / (candidate["near_expected"] + 0.1))
    features["busyness"] = math.log1p(post["usual_share"][scale] * post["history"])
    features["feed_share"] = math.sqrt(post["present_share"][scale])
    features["purity"] = min(1.0, people / (candidate["near_voices"] + 1e-3))
    features["cell_activity"] = math.log1p(post["activity"][scale])
    features["voronoi"] = math.log1p(surprise(post["voronoi_voices"] - 1.0, post["voronoi_usual"] + 0.0))
    features["mood"], features["voronoi_mood"] = post["mood"][scale], post["voronoi_mood"]
    features["mood_shift"] = abs(features["sentiment"] - post["usual_mood"])
