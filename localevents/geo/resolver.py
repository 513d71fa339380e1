"""Settles which place a name means. Scores are in powers of ten of population, so 1 is worth a tenfold larger town."""

import math
from typing import NamedTuple

import numpy as np

from localevents.columns import mix
from localevents.compiled import helper
from localevents.geo.memory import HOUR, Memory, feed_share, holds, slot
from localevents.geo.mentions import AFTER_NAME, BEFORE_COMMA, COMPOUND, LONG_NAME, MEANS_REGION, QUALIFIED, QUALIFIES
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
_MOST_SUPPORTERS = 6  # readings of another name that are tried, the most famous first
_SAME_PLACE_M, _SAME_STREET_M, _SAME_SPOT_M = 15_000.0, 1500.0, 700.0  # namesakes closer than this are one place
_UNRIVALLED = 9.0
_AGAINST_STEM = 9.0  # a street's bare name loses to any real one
_FOR_STATE_AFTER_NAME = 1.0  # "Oso, Washington"
_FOR_REGION_MEANT, _SMALLEST_REGION_M = 4.0, 60_000.0  # "western Washington"; but "eastern Berlin" is in the city

# Support, from another name in the post.
_QUALIFIED_BOND = 7.0  # "Paris, Texas": enough for a hamlet to beat a capital
_IN_STATE_BOND, _IN_COUNTRY_BOND, _IN_CONTINENT_BOND, _CONTINENT_M = 3.5, 2.5, 0.7, 1e6
_AROUND_BOND, _NEIGHBOUR_BOND, _NEIGHBOUR_M = 2.0, 2.2, 70_000.0

# Nearness, and how far each kind of it reaches.
_AT_POST, _AT_POST_M = 3.5, 30_000.0
_AT_HOME, _AROUND_AREA_M, _AROUND_AUTHOR_M = 3.0, 10_000.0, 40_000.0
_IN_REACH, _REACH_M, _REACH_OF_AREA_M = 1.8, 200_000.0, 150_000.0  # a day trip
_ANYWHERE = 1.5  # a country is talked of everywhere; also the most that the feed's haunts give
_FEED_WEIGHT = 1000  # a place with 1% of the feed's tagged posts gains 1

# Recent posts that named a place beyond doubt.
_TOPIC_LIFE = 12 * HOUR
_FOR_TOPIC, _FOR_TOPIC_WORD, _MOST_FOR_TOPIC = 0.3, 1.3, 4.0
_FOR_REGIONAL_WORD, _MOST_FOR_REGION = 0.6, 1.8
_MOST_VOTES = 20  # so that a new meaning can still take over
_AGREEING = 2  # votes and words, for a country to be narrowed to a town

# How much each of these raises the log odds that the word is a place at all.
_ODDS_BY_SUPPORT, _ODDS_BY_NEARNESS, _ODDS_BY_TOPIC, _MOST_ODDS = 0.3, 0.5, 0.7, 2.5

# The score of a namesake that the gazetteer lacks. It falls as the name gets rarer.
_UNLISTED, _UNLISTED_BY_RARITY, _LEAST_UNLISTED, _MOST_UNLISTED = 11.0, 1.4, 2.0, 4.5
_UNLISTED_DISTRICT, _LARGE_DISTRICT = 0.5, 100_000  # few districts with fewer people are listed
_UNLISTED_BY_SUPPORT, _MOST_SUPPORT = 0.4, 2.5
_UNLISTED_IN_STATE, _UNLISTED_VENUE, _UNLISTED_BEFORE_STATE = 5.0, 5.8, 6.5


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
            scores[candidate] = entry["fame"] * FAME_STEP + support + nearness + topic
            scores[candidate] -= _AGAINST_STEM * (entry["form"] == STEM)
            scores[candidate] += _regional_topic(places, memory.topics, context, entry["place"]) if count > 1 else 0.0
            place = places[entry["place"]]
            if place["kind"] == STATE and mention["traits"] & MEANS_REGION and place["radius_m"] > _SMALLEST_REGION_M:
                scores[candidate] += _FOR_REGION_MEANT
            elif place["kind"] == STATE and mention["traits"] & AFTER_NAME and support == 0:
                scores[candidate] += _FOR_STATE_AFTER_NAME
            if candidate == 0 or scores[candidate] > scores[best]:
                best, mention["support"], mention["nearness"] = candidate, support, nearness
                fit = _ODDS_BY_SUPPORT * support + _ODDS_BY_NEARNESS * nearness + _ODDS_BY_TOPIC * topic
        mention["place"] = names.entries[low + best]["place"]
        unlisted = _unlisted_namesake(places, names, mentions, at)
        mention["lead"] = min(lead_of(places, names.entries[low : low + count], scores, best), scores[best] - unlisted)
        if places[mention["place"]]["kind"] >= COUNTY:
            mention["odds"] += min(fit, _MOST_ODDS)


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
                bond = _QUALIFIED_BOND if is_outer else _bond_to(places[peer])
            elif inside(places, peer, place):
                bond = _QUALIFIED_BOND if is_inner else _AROUND_BOND
            elif min(places[place]["kind"], places[peer]["kind"]) >= COUNTY:
                bond = _NEIGHBOUR_BOND * near(places[place], places[peer], _NEIGHBOUR_M)
            cost = (int(names.entries[other["low"]]["fame"]) - int(names.entries[entry]["fame"])) * FAME_STEP
            support = max(support, bond - cost)
    return support


@helper
def _bond_to(outer: np.void) -> float:
    """Lying inside a continent says less than lying inside a country, and that less than inside a state."""
    if outer["kind"] == AREA and outer["radius_m"] > _CONTINENT_M:
        return _IN_CONTINENT_BOND
    return _IN_COUNTRY_BOND if outer["kind"] <= COUNTRY else _IN_STATE_BOND


@helper
def nearness_of(place: np.void, memory: Memory, context: Context) -> float:
    """For the best of: the post's own position, the user's area, the author's last position and the feed's haunts."""
    if place["kind"] <= COUNTRY:
        return _ANYWHERE
    if within(place, context.latitude, context.longitude, _AT_POST_M):
        return _AT_POST
    if within(place, context.area_latitude, context.area_longitude, context.area_radius_m + _AROUND_AREA_M):
        return _AT_HOME
    if within(place, context.author_latitude, context.author_longitude, _AROUND_AUTHOR_M):
        return _AT_HOME
    if (
        within(place, context.latitude, context.longitude, _REACH_M)
        or within(place, context.author_latitude, context.author_longitude, _REACH_M)
        or within(place, context.area_latitude, context.area_longitude, context.area_radius_m + _REACH_OF_AREA_M)
    ):
        return _IN_REACH
    share = feed_share(memory.feed, float(place["latitude"]), float(place["longitude"]))
    return min(math.log10(1 + _FEED_WEIGHT * share), _ANYWHERE)


@helper
def _topic(topics: np.ndarray, context: Context, place: int) -> float:
    """For a place that recent posts named beyond doubt, and more for each word shared with them."""
    shared = _shared_words(topics, context, place)
    return 0.0 if shared < 0 else min(_FOR_TOPIC + _FOR_TOPIC_WORD * shared, _MOST_FOR_TOPIC)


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
            bonus += _FOR_REGIONAL_WORD * max(_shared_words(topics, context, region), 0)
        region = places[region]["parent"]
    return min(bonus, _MOST_FOR_REGION)


@helper
def lead_of(places: np.ndarray, entries: np.ndarray, scores: np.ndarray, best: int) -> float:
    """Places of one name that overlap, such as a town and its county, are no rivals."""
    winner, lead = entries[best]["place"], _UNRIVALLED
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
    score = min(max(_UNLISTED - _UNLISTED_BY_RARITY * mention["rarity"], _LEAST_UNLISTED), _MOST_UNLISTED)
    score += _UNLISTED_DISTRICT * (places[place]["kind"] == DISTRICT and places[place]["population"] < _LARGE_DISTRICT)
    if mention["last"] - mention["first"] >= LONG_NAME:
        score = _LEAST_UNLISTED
    if places[place]["kind"] <= STATE:
        return score
    if mention["support"] > 0:
        return score + _UNLISTED_BY_SUPPORT * min(mention["support"], _MOST_SUPPORT)  # it may lie there too
    is_also_a_street = names.entries[mention["high"] - 1]["form"] == STEM
    if (mention["traits"] & COMPOUND or is_also_a_street) and places[place]["kind"] < STATION:  # "Lincoln Center"
        score = _UNLISTED_VENUE
    for other in mentions:
        if other["odds"] > 0 and places[names.entries[other["low"]]["place"]]["kind"] <= STATE:
            if other["first"] == mention["last"] and mention["traits"] & BEFORE_COMMA:  # "Saltaire, NY"
                return _UNLISTED_BEFORE_STATE
            score = max(score, _UNLISTED_IN_STATE)
    return score


@helper
def note_topic(topics: np.ndarray, context: Context, subject: int, place: int) -> None:
    """Notes that posts naming `subject` with these words mean `place`. Where posts differ, the majority stands."""
    for at in range(-1, len(context.telling)):
        key = mix(subject, context.telling[at] if at >= 0 else np.uint64(0))
        row = topics[slot(topics, key)]
        if not holds(row, key, context.now) or row["votes"] == 0:
            row["key"], row["place"], row["votes"] = key, place, 0
        row["votes"] = min(row["votes"] + (1 if row["place"] == place else -1), _MOST_VOTES)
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
        if holds(row, key, context.now) and row["votes"] >= _AGREEING and places[row["place"]]["kind"] >= TOWN:
            if agreeing == 0:
                town = int(row["place"])
            agreeing += 1 if near(places[row["place"]], places[town], _SAME_PLACE_M) else -1
    return town if agreeing >= _AGREEING else NOWHERE
