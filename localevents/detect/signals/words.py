"""The word signal's memory: how often each term is usually used in a region, in a few streets, and lately anywhere."""

from typing import Any

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper, kernel
from localevents.detect.scales import REGION_BITS, STREETS, cell_bits
from localevents.detect.tallies import new_table, prefetch_key, recent, tally
from localevents.detect.window import AHEAD, TERMS, Window, post_at, term_at
from localevents.geo.geohash import cell_of

WORD_TALLIES = 1 << 20
POSTS_BEHIND_PRIOR = 1500.0  # how much history it takes to outweigh a word's rate in the language at large
LOCAL_POSTS_BEHIND_PRIOR = 10.0
ECHO = 2.0  # times its usual use


class Words:
    fields: tuple[tuple, ...] = (("lately", "f4"),)  # located posts of the feed, over the time of a term's `lately`

    def __init__(self) -> None:
        self.state = {"words": new_table(WORD_TALLIES)}

    def watch(self, window: Window, start: int, end: int) -> None:
        _watch_words(window.posts, window.terms, start, end, self.state["words"])


@helper
def rate_of(term: Any, post: Any, close: bool, people: int) -> float:
    """The share of posts that would use the term anyway, were it not for these people.

    In a small area it must be unusual both for those streets and against the rest of the feed right now.
    """
    if not close:
        return term["rate"]
    return max(term["rate"], term["local_rate"], (term["lately"] - 2 * people) / (post["lately"] + 50))


@kernel
def _watch_words(posts: np.ndarray, terms: np.ndarray, start: int, end: int, tallies: np.ndarray) -> None:
    """Turns each term's prior rate into its usual one, and chains it to the term's last use in the region."""
    for number in range(start, end):
        post = post_at(posts, number)
        _prefetch_tallies(post_at(posts, min(number + AHEAD, end - 1)), terms, tallies)
        period = post["period"]
        region, streets = _cells(post)
        counted = tally(tallies, mix(0, 1), period)
        counted["current"] += 1
        post["lately"] = recent(counted)
        counted = tally(tallies, mix(region, 1), period)
        counted["current"] += 1
        region_posts = counted["past"] + POSTS_BEHIND_PRIOR
        unseen = 0.5 / (region_posts + recent(counted))
        counted = tally(tallies, mix(streets, 1), period)
        counted["current"] += 1
        street_posts, street_posts_lately = counted["past"] + LOCAL_POSTS_BEHIND_PRIOR, recent(counted)
        for index in range(post["first_term"], post["end_term"]):
            term = term_at(terms, index)
            counted = tally(tallies, mix(term["key"], region), period)
            term["rate"] = (counted["past"] + term["rate"] * POSTS_BEHIND_PRIOR) / region_posts + unseen
            term["earlier"] = min(index - counted["newest"], TERMS)
            counted["newest"] = index
            voices = _count_voice(counted, post)

            counted = tally(tallies, mix(term["key"], streets), period)
            term["local_rate"] = (counted["past"] + term["rate"] * LOCAL_POSTS_BEHIND_PRIOR) / street_posts
            _count_voice(counted, post)
            term["echoed"] = recent(counted) > 1 + ECHO * term["local_rate"] * street_posts_lately

            counted = tally(tallies, mix(term["key"], 0), period)
            counted["current"] += voices
            term["lately"] = recent(counted)


@helper
def _cells(post: Any) -> tuple[int, int]:
    streets_bits = cell_bits(max(STREETS, post["scale"]))
    return cell_of(post["lat"], post["lon"], REGION_BITS), cell_of(post["lat"], post["lon"], streets_bits)


@helper
def _prefetch_tallies(post: Any, terms: np.ndarray, tallies: np.ndarray) -> None:
    region, streets = _cells(post)
    prefetch_key(tallies, mix(streets, 1))
    for index in range(post["first_term"], post["end_term"]):
        for cell in (region, streets, 0):
            prefetch_key(tallies, mix(term_at(terms, index)["key"], cell))


@helper
def _count_voice(counted: Any, post: Any) -> float:
    """One person repeating a word makes it no more usual."""
    voices = 0.0 if counted["last"] == post["voice"] and recent(counted) else 1.0
    counted["last"] = post["voice"]
    counted["current"] += voices
    return voices
