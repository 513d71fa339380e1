"""Counting voices, not posts: how much each post is an independent person, and whether its position means anything."""

from typing import Any, NamedTuple

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, kernel
from localevents.detect.scales import CITY, CORNER, cell_bits, radius_m
from localevents.detect.tallies import locate, new_table, prefetch_key, recent, tally
from localevents.detect.window import (
    AHEAD,
    CONCEPT,
    COPY,
    FRESH,
    FROM_TEXT,
    KNOWN_AUTHOR,
    NO_AUTHOR,
    REPOST,
    post_at,
    term_at,
)
from localevents.geo.geohash import cell_of

COPY_WEIGHT = 0.4
NAMED_PLACE_COPY_WEIGHT = 0.7  # on untagged feeds, reposts are most of the evidence
LEAST_WEIGHT = 0.05
TERMS_BY_CHANCE = 4  # two people can both write "earthquake!", but not the same sentence
POSTS_TO_JUDGE = 12.0  # an account with fewer may repeat itself because one thing is happening to it
SAMENESS_OF_A_BOT = (0.15, 0.4)  # the share of its terms that a post repeats: what people do, and what templates do
SAMENESS_OF_A_SPOT = (0.15, 0.55)  # the same without authors, where neighbours do share some words
SAME_HAND = 0.8  # how sure it can be that posts without authors are by one
SPOT_BITS = 23  # geohash cells of a few metres

# A coordinate that this share of the feed's voices use, for ordinary talk, is a town's stand-in and not a spot in it.
PLACEHOLDER_SHARE = 0.025
PLACEHOLDER_VOICES = 30

AUTHOR = np.dtype(
    [
        ("key", "u4"), ("period", "i4"), ("past", "f4"), ("previous", "f4"), ("current", "f4"),  # as in a tally
        ("sameness", "f4"),  # how much each of their posts has repeated the ones before
        ("terms", "u8", 4),  # a bit for each term of their last two posts
    ],
    align=True,
)  # fmt: skip


class Voices(NamedTuple):
    authors: np.ndarray
    tallies: np.ndarray
    rates: np.ndarray  # each author's posts this hour


def new_voices() -> Voices:
    return Voices(new_table(1 << 17, AUTHOR), new_table(1 << 19), new_table(1 << 15))


@kernel
def weigh(posts: np.ndarray, terms: np.ndarray, start: int, end: int, voices: Voices) -> None:
    for number in range(start, end):
        post = post_at(posts, number)
        coming = post_at(posts, min(number + AHEAD, end - 1))
        for key in (_visits_key(coming), _copies_key(coming), _spot_key(coming)):
            prefetch_key(voices.tallies, key)
        prefetch_key(voices.authors, _author_key(coming))
        visits = tally(voices.tallies, _visits_key(post), post["period"])
        post["habit"] = visits["past"]
        hour = np.uint32(post["clock"] // 3600)
        if visits["last"] != hour:
            visits["last"] = hour
            visits["current"] += 1
            post["flags"] |= FRESH
        post["weight"] = max(LEAST_WEIGHT, _originality(post, voices.tallies) * _humanity(post, terms, voices.authors))
        if not post["flags"] & FROM_TEXT and _on_placeholder(post, voices.tallies):
            post["scale"] = max(post["scale"], CITY)
            post["precision_m"] = max(post["precision_m"], radius_m(CITY))


@helper
def _visits_key(post: Any) -> int:
    return mix(post["voice"], cell_of(post["lat"], post["lon"], cell_bits(CORNER)))


@helper
def _copies_key(post: Any) -> int:
    return mix(post["fingerprint"], 2)


@helper
def _author_key(post: Any) -> int:
    return mix(
        cell_of(post["lat"], post["lon"], SPOT_BITS) if post["flags"] & NO_AUTHOR else np.int64(post["voice"]), 3
    )


@helper
def _spot_key(post: Any) -> int:
    return mix(cell_of(post["lat"], post["lon"], SPOT_BITS), 4)


@helper
def _originality(post: Any, tallies: np.ndarray) -> float:
    uses = tally(tallies, _copies_key(post), post["period"])
    copied = uses["past"] + recent(uses) > 0.5 and post["end_term"] - post["first_term"] > TERMS_BY_CHANCE
    uses["current"] += 1
    if copied:
        post["flags"] |= COPY
    if not copied and not post["flags"] & REPOST:
        return 1.0
    return NAMED_PLACE_COPY_WEIGHT if post["flags"] & FROM_TEXT else COPY_WEIGHT


@helper
def _humanity(post: Any, terms: np.ndarray, authors: np.ndarray) -> float:
    """Near 0 for an account that has kept posting the same words for longer than any one happening would explain.

    With no author, the exact spot stands in: a post that repeats the last ones from there is likely by the same hand.
    """
    anonymous = post["flags"] & NO_AUTHOR != 0
    if anonymous and post["flags"] & FROM_TEXT:
        return 1.0
    index, found = locate(authors, _author_key(post), post["period"])
    author = authors[index]
    bits = author["terms"]
    if not found:
        author["past"] = author["current"] = author["sameness"] = 0
        bits[0] = bits[1] = bits[2] = bits[3] = 0
    elif author["period"] != post["period"]:
        author["past"], author["current"] = min(author["past"] + author["current"], 1000), 0
    author["period"] = post["period"]
    author["current"] += 1
    low = high = np.uint64(0)
    repeated = 0
    for number in range(post["first_term"], post["end_term"]):
        key = term_at(terms, number)["key"]
        if term_at(terms, number)["kind"] == CONCEPT:
            continue
        first, second = np.uint64(1) << (key & np.uint64(63)), np.uint64(1) << (key >> np.uint64(58))
        repeated += (bits[0] & first != 0 and bits[1] & second != 0) or (bits[2] & first != 0 and bits[3] & second != 0)
        low, high = low | first, high | second
    bits[2], bits[3], bits[0], bits[1] = bits[0], bits[1], low, high
    sameness = repeated / (post["end_term"] - post["first_term"] + 1)
    author["sameness"] += (sameness - author["sameness"]) / 8
    if anonymous:
        return 1 - SAME_HAND * _ramp(sameness, *SAMENESS_OF_A_SPOT)
    if author["past"]:
        post["flags"] |= KNOWN_AUTHOR
    return 1 - _ramp(author["past"] + author["current"] / 4, 0.0, POSTS_TO_JUDGE) * _ramp(
        author["sameness"], *SAMENESS_OF_A_BOT
    )


@helper
def _ramp(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))


@helper
def _on_placeholder(post: Any, tallies: np.ndarray) -> bool:
    feed = tally(tallies, mix(0, 4), post["period"])
    ordinary = 1.0 if post["flags"] & FRESH and post["happening"] < 0.5 else 0.0
    feed["current"] += ordinary
    feed_voices = feed["past"] + recent(feed)
    spot = tally(tallies, _spot_key(post), post["period"])
    spot["current"] += ordinary
    # A crowd fills a spot for some hours, so a placeholder must be in the history too, once there is any.
    lasting = spot["past"] >= PLACEHOLDER_SHARE / 2 * feed["past"]
    return lasting and spot["past"] + recent(spot) >= max(PLACEHOLDER_VOICES, PLACEHOLDER_SHARE * feed_voices)
