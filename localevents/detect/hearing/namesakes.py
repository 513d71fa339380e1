"""Longer names that only begin with a town's: "Leeds Castle" is in Kent, as a post naming Maidstone shows."""

import numpy as np

from localevents.geo.places import COUNTY, NOWHERE, TOWN, near
from localevents.text.words import AFTER_PUNCTUATION, CAPITALISED, SENTENCE_START, Words

FAR_M = 100_000.0
KEPT_S, MOST_NAMES = 6 * 3600.0, 1000

_MARKS = CAPITALISED | AFTER_PUNCTUATION | SENTENCE_START

Namesakes = dict[int, float]  # when each was last given away, by a hash of its two words


def longer_names(places: np.ndarray, words: Words, end: int, mentions: np.ndarray) -> dict[int, bool]:
    """Those in a post whose words stop at `end`, each with whether the post names a place far from that town."""
    named = mentions[mentions["place"] != NOWHERE]
    found = {}
    for mention in named:
        last, town = int(mention["last"]), places[mention["place"]]
        if (
            last < end
            and town["kind"] == TOWN
            and last not in named["first"]
            and words.flags[last] & _MARKS == CAPITALISED
        ):
            others = places[named["place"][named["odds"] > 0]]
            key = int(words.hashes[last - 1] ^ (words.hashes[last] >> np.uint64(1)))
            found[key] = any(other["kind"] >= COUNTY and not near(town, other, FAR_M) for other in others)
    return found


def means_elsewhere(known: Namesakes, names: dict[int, bool], now: float) -> bool:
    return any(is_given_away or now - known.get(key, -KEPT_S) < KEPT_S for key, is_given_away in names.items())


def note(known: Namesakes, names: dict[int, bool], now: float, *, evict: bool = True) -> None:
    known.update({key: now for key, is_given_away in names.items() if is_given_away})
    while evict and len(known) > MOST_NAMES:
        del known[next(iter(known))]
