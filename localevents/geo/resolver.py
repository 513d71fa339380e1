"""Settles which place a name means. Scores are in powers of ten of population, so 1 is worth a tenfold larger town."""

import math
from typing import NamedTuple

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper
from localevents.geo.memory import HOUR, Memory, feed_share, holds, slot
from localevents.geo.mentions import AFTER_NAME, BEFORE_COMMA, COMPOUND, QUALIFIED, QUALIFIES
from localevents.geo.names import FAME_STEP, STEM, Names
from localevents.geo.places import (
    AREA,
    COUNTRY,
    COUNTY,
    DISTRICT,
    NOWHERE,
    STATE,
    STATION,
    STREET,
    TOWN,
    inside,
    near,
    within,
)
from localevents.settings import Area

DOUBTFUL = -3.0  # log odds below which no context makes a place of a word
MOST_TELLING_WORDS = 12
MOST_CANDIDATES = 256
_MOST_SUPPORTERS = 6
_SAME_PLACE_M = 15_000.0
_SAME_STREET_M = 1500.0
_SAME_SPOT_M = 700.0
_TOPIC_LIFE = 12 * HOUR


class Context(NamedTuple):
    """What is known of a post besides its names. A position is NaN where it is not known."""

    now: int
    latitude: float
    longitude: float
    author_latitude: float
    author_longitude: float
    area_latitude: float
    area_longitude: float
    area_radius_m: float
    telling: np.ndarray  # hashes of its rarer words


def circle_of(area: Area | None) -> tuple[float, float, float]:
    return (float(area.latitude), float(area.longitude), float(area.radius_m)) if area else (math.nan,) * 3


@helper
def resolve(
    places: np.ndarray, names: Names, memory: Memory, context: Context, mentions: np.ndarray, scores: np.ndarray
) -> None:
    """Sets the place, lead and support of one post's mentions, and raises the odds of those that fit their context."""
    for at in range(len(mentions)):
        mention = mentions[at]
        if mention["odds"] < DOUBTFUL:
            continue
        low, count = mention["low"], min(mention["high"] - mention["low"], MOST_CANDIDATES)
        best, fit = 0, 0.0
        for candidate in range(count):
            entry = names.entries[low + candidate]
            support = support_of(places, names, mentions, at, entry["place"])
            nearness = nearness_of(places[entry["place"]], memory, context)
            topic = _topic(memory.topics, context, entry["place"])
            scores[candidate] = entry["fame"] * FAME_STEP + support + nearness + topic - 9 * (entry["form"] == STEM)
            scores[candidate] += _regional_topic(places, memory.topics, context, entry["place"]) if count > 1 else 0.0
            if mention["traits"] & AFTER_NAME and support == 0 and places[entry["place"]]["kind"] == STATE:
                scores[candidate] += 1.0
            if candidate == 0 or scores[candidate] > scores[best]:
                best, mention["support"], mention["nearness"] = candidate, support, nearness
                fit = 0.3 * support + 0.5 * nearness + 0.7 * topic
        mention["place"] = names.entries[low + best]["place"]
        unlisted = _unlisted_namesake(places, names, mentions, at)
        mention["lead"] = min(lead_of(places, names.entries[low : low + count], scores, best), scores[best] - unlisted)
        if places[mention["place"]]["kind"] >= COUNTY:
            mention["odds"] += min(fit, 2.5)


@helper
def support_of(places: np.ndarray, names: Names, mentions: np.ndarray, at: int, place: int) -> float:
    """How well a place goes with the post's other names, less what it costs to read them that way."""
    support, own = 0.0, mentions[at]
    for other_at in range(len(mentions)):
        other = mentions[other_at]
        if other["odds"] < 0 or other["low"] == own["low"]:
            continue
        is_outer = other_at == at + 1 and own["traits"] & QUALIFIED != 0
        is_inner = other_at == at - 1 and own["traits"] & QUALIFIES != 0
        most = MOST_CANDIDATES if is_inner else _MOST_SUPPORTERS
        for entry in range(other["low"], min(other["high"], other["low"] + most)):
            peer, bond = names.entries[entry]["place"], 0.0
            if inside(places, place, peer):
                bond = 7.0 if is_outer else _bond_to(places[peer])
            elif inside(places, peer, place):
                bond = 7.0 if is_inner else 2.0
            elif min(places[place]["kind"], places[peer]["kind"]) >= COUNTY:
                bond = 2.2 * near(places[place], places[peer], 70_000.0)
            cost = (int(names.entries[other["low"]]["fame"]) - int(names.entries[entry]["fame"])) * FAME_STEP
            support = max(support, bond - cost)
    return support


@helper
def _bond_to(outer: np.void) -> float:
    """Lying inside a continent says less than lying inside a country, and that less than inside a state."""
    if outer["kind"] == AREA and outer["radius_m"] > 1e6:
        return 0.7
    return 2.5 if outer["kind"] <= COUNTRY else 3.5


@helper
def nearness_of(place: np.void, memory: Memory, context: Context) -> float:
    """For the best of: the post's own position, the user's area, the author's last position and the feed's haunts."""
    if place["kind"] <= COUNTRY:
        return 1.5
    if within(place, context.latitude, context.longitude, 30_000.0):
        return 3.5
    if within(place, context.area_latitude, context.area_longitude, context.area_radius_m + 10_000.0):
        return 3.0
    if within(place, context.author_latitude, context.author_longitude, 40_000.0):
        return 3.0
    if (
        within(place, context.latitude, context.longitude, 200_000.0)
        or within(place, context.author_latitude, context.author_longitude, 200_000.0)
        or within(place, context.area_latitude, context.area_longitude, context.area_radius_m + 150_000.0)
    ):
        return 1.8
    return min(math.log10(1 + 1000 * feed_share(memory.feed, float(place["latitude"]), float(place["longitude"]))), 1.5)


@helper
def _topic(topics: np.ndarray, context: Context, place: int) -> float:
    """For a place that recent posts named beyond doubt, and more for each word shared with them."""
    shared = _shared_words(topics, context, place)
    return 0.0 if shared < 0 else min(0.3 + 1.3 * shared, 4.0)


@helper
def _shared_words(topics: np.ndarray, context: Context, place: int) -> int:
    """How many of the post's telling words came up lately with a place, or -1 if the place itself did not."""
    key, shared = mix(place, 0), 0
    if not holds(topics[slot(topics, key)], key, context.now):
        return -1
    for word in context.telling:
        key = mix(place, word)
        shared += holds(topics[slot(topics, key)], key, context.now)
    return shared


@helper
def _regional_topic(places: np.ndarray, topics: np.ndarray, context: Context, place: int) -> float:
    """For a place in a state or country where recent reports with the same words were set."""
    bonus, region = 0.0, places[place]["parent"]
    while region != NOWHERE:
        if places[region]["kind"] <= STATE:
            bonus += 0.6 * max(_shared_words(topics, context, region), 0)
        region = places[region]["parent"]
    return min(bonus, 1.8)


@helper
def lead_of(places: np.ndarray, entries: np.ndarray, scores: np.ndarray, best: int) -> float:
    """Places of one name that overlap, such as a town and its county, are no rivals."""
    winner, lead = entries[best]["place"], 9.0
    kind = places[winner]["kind"]
    margin = _SAME_PLACE_M if kind < STATION else _SAME_STREET_M if kind == STREET else _SAME_SPOT_M
    for candidate in range(len(entries)):
        rival = entries[candidate]["place"]
        if scores[best] - scores[candidate] < lead and not near(places[winner], places[rival], margin):
            lead = scores[best] - scores[candidate]
    return lead


@helper
def _unlisted_namesake(places: np.ndarray, names: Names, mentions: np.ndarray, at: int) -> float:
    """The score of a place of the same name that the gazetteer lacks. There are many a "High Park", and a post that
    names a state is likelier to mean a hamlet there than a village abroad."""
    mention = mentions[at]
    place = mention["place"]
    score = min(max(11.0 - 1.4 * mention["rarity"], 2.0), 4.5) + 0.5 * (places[place]["kind"] == DISTRICT)
    if places[place]["kind"] <= STATE:
        return score
    if mention["support"] > 0:
        return score + 0.4 * min(mention["support"], 2.5)  # it may well lie in that region too
    is_also_a_street = names.entries[mention["high"] - 1]["form"] == STEM
    if (mention["traits"] & COMPOUND or is_also_a_street) and places[place]["kind"] < STATION:  # "Lincoln Center"
        score = 5.8
    for other in mentions:
        if other["odds"] > 0 and places[names.entries[other["low"]]["place"]]["kind"] <= STATE:
            if other["first"] == mention["last"] and mention["traits"] & BEFORE_COMMA:  # "Saltaire, NY"
                return 6.5
            score = max(score, 5.0)
    return score


@helper
def note_topic(topics: np.ndarray, context: Context, subject: int, place: int) -> None:
    """Notes that posts naming `subject` with these words mean `place`. Where posts differ, the majority stands."""
    for at in range(-1, len(context.telling)):
        key = mix(subject, context.telling[at] if at >= 0 else np.uint64(0))
        row = topics[slot(topics, key)]
        if not holds(row, key, context.now) or row["votes"] == 0:
            row["key"], row["place"], row["votes"] = key, place, 0
        row["votes"] = min(row["votes"] + (1 if row["place"] == place else -1), 20)
        row["until"] = context.now + _TOPIC_LIFE


@helper
def widest_reading(places: np.ndarray, names: Names, mention: np.void) -> int:
    """The state that bears a town's name and holds it, as with Quebec, or else the place itself."""
    for at in range(mention["low"], min(mention["high"], mention["low"] + _MOST_SUPPORTERS)):
        region = int(names.entries[at]["place"])
        if places[region]["kind"] == STATE and not mention["support"] and inside(places, mention["place"], region):
            return region
    return int(mention["place"])


@helper
def narrowed(places: np.ndarray, topics: np.ndarray, context: Context, region: int) -> int:
    """The town that "the nightclub fire in Brazil" must mean, if recent posts with those words agree on one."""
    town, agreeing = NOWHERE, 0
    for word in context.telling:
        key = mix(region, word)
        row = topics[slot(topics, key)]
        if holds(row, key, context.now) and row["votes"] >= 2 and places[row["place"]]["kind"] >= TOWN:
            if agreeing == 0:
                town = int(row["place"])
            agreeing += 1 if near(places[row["place"]], places[town], _SAME_PLACE_M) else -1
    return town if agreeing >= 2 else NOWHERE
