"""Turns a post's names into spots: how surely each is a place, and how surely the one in the user's area."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from localevents.detect.hearing.spots import FAINT, SURE, WIDEST_FINE_M, Spot, either
from localevents.detect.hearing.town_map import ADDED, PART, STEM, WHOLE, Entry, TownMap
from localevents.geo.lexicon import (
    DETERMINER,
    HAPPENING,
    LOCATIVE,
    PREPOSITION,
    STREET_AFTER,
    TRAVEL,
    about,
    shipped_lexicon,
)
from localevents.geo.places import COUNTRY, DISTRICT, NOWHERE, STATION, STREET, TOWN, VENUE, within
from localevents.text.words import AFTER_PUNCTUATION, CAPITALISED, SENTENCE_START, Words

# Rarity is -log10 of a word's share of all words: 3.7 for "main", 5.3 for "taco", 8 for "highlandtown".
# These are the rarities at which it is even odds that a local means the place...
EVEN_AS_LISTED, EVEN_AS_A_STEM, EVEN_AS_A_SHOP = 3.9, 5.0, 6.6
# ...and that a stranger does.
EVEN_AS_UNIQUE, EVEN_AS_A_DISTRICT = 6.8, 5.5
SURE_SLOPE, UNIQUE_SLOPE, RIVAL_SLOPE = 2.0, 1.3, 1.2  # log odds for each step of rarity or of fame
LEAST_UNIQUE = 0.06
COMMON_STREET = 4.8  # in rarity, as "Church Street" and "Station Road" are
OUTRANKED = 0.3  # the chance against a better-known place of the name
COINCIDENCE = 30.0  # the odds against a second name's lying near the first by chance
AFTER_PREPOSITION, IN_CAPITALS = 1.2, 0.5  # each is worth this much rarity
BY_FORM = {WHOLE: 0.0, STEM: -0.7, PART: -1.3}  # a bare word may be anybody's surname
BY_KIND = {TOWN: 0.5, DISTRICT: 0.5, STATION: 0.0, STREET: 0.5, VENUE: -0.8}  # venues are often chains
BY_CROSSING = 1.0
FAME_OF_A_DISTRICT, FAME_OF_A_STREET = 4.3, 3.3  # as log10 of a population, to weigh against a namesake's
TOWN_NAME = 0.75  # a town's name is in much talk from afar
CERTAIN = 0.95
WHOLE_AREA = 0.4  # of the area's radius; a smaller main town is one village among others

MOST_READINGS, AMONG_MANY = 4, 0.45  # a name that more places bear is only a hint of where most of them are
COMMONEST_STREET = 3.3  # in rarity: "the" and "at" make no crossing
NEAR_CROSSING = 8  # words between two streets' names; when they are side by side the rest is in no doubt
SIDE_BY_SIDE = 2
MINOR = 30_000  # people
ELSEWHERE_ODDS, AGAINST = 0.5, 0.3  # a distant place in the same post leaves this much of a name's uniqueness


class Named(NamedTuple):
    spots: list[Spot]
    spans: list[tuple[int, int]]  # the words of the sure ones
    is_elsewhere: bool  # it names a place outside the area
    is_namesake: bool  # and says that one of the local names means a place there


def name_spots(town: TownMap, words: Words, matches: np.ndarray, mentions: np.ndarray) -> Named:
    """`matches` are the post's names on the town's map, and `mentions` what the geotagger made of it."""
    found = [(match, entry) for match in matches.tolist() if (entry := town.entry(match[3], match[4]))]
    spots, spans = [], []
    for (_, first, last, _, _, rarity), entry in found:
        readings = _readings(town, words, entry, first, last, rarity)
        spots += [spot for spot in readings if spot.sure >= FAINT]
        spans += [(first, last)] if readings and readings[0].sure >= SURE else []
    for (one, entry), (other, other_entry) in combinations(found, 2):
        if other[1] - one[2] <= NEAR_CROSSING and (crossing := _crossing(town, one, entry, other, other_entry)):
            spots.append(crossing)
            spans += [one[1:3], other[1:3]] if crossing.sure >= SURE else []
    is_elsewhere = is_namesake = False
    for mention in mentions[(mentions["place"] != NOWHERE) & (mentions["odds"] > 0)]:
        first, last, row = int(mention["first"]), int(mention["last"]), int(mention["place"])
        around = [span for span in spans if span[0] < last and first < span[1]]
        if town.holds(row):
            if not around and (row == town.town or town.gazetteer.places["kind"][row] <= DISTRICT):
                spots.append(_spot(town, row, row, CERTAIN, TOWN_NAME if row == town.town else SURE))  # as inflected
                spans.append((first, last))
        elif not _covers(town, row):
            is_namesake |= any(span[1] - span[0] <= last - first for span in around) and mention["support"] > 2
            place = town.gazetteer.places[row]
            # Beside the town's name, a village's is likelier that of a district which the map lacks.
            is_minor = place["kind"] >= TOWN and place["population"] < MINOR and any(spot.is_town for spot in spots)
            is_elsewhere |= not around and not is_minor and mention["odds"] > ELSEWHERE_ODDS
    if is_elsewhere:
        spots = [replace(spot, unique=spot.unique * AGAINST) for spot in spots]
    return Named(spots, spans, is_elsewhere, bool(is_namesake))


def uniqueness(spots: Iterable[Spot]) -> float:
    """That names which lie together are those of the user's area. One name counts once, however often it is used."""
    best: dict[int, Spot] = {}
    for spot in spots:
        best[spot.key] = max(best.get(spot.key, spot), spot, key=lambda each: each.unique)
    odds = (
        math.prod(
            COINCIDENCE * spot.unique / (1 - min(spot.unique, CERTAIN)) or 1
            for spot in best.values()
            if spot.sure >= SURE
        )
        / COINCIDENCE
    )
    together = odds / (1 + odds) if any(spot.sure >= SURE for spot in best.values()) else 0.0
    return max(together, either(*(spot.unique for spot in best.values())))


def _readings(town: TownMap, words: Words, entry: Entry, first: int, last: int, rarity: float) -> list[Spot]:
    places, rows = town.gazetteer.places, town.distinct(entry.rows)
    if entry.form == ADDED:
        return [_spot(town, row, entry.key, CERTAIN, CERTAIN) for row in rows]
    is_one_word, kind = last - first == 1, int(places["kind"][rows[0]])
    if is_one_word and about(shipped_lexicon(), words.hashes[first])["cues"] & HAPPENING:
        return []
    if (
        entry.form == STEM
        and kind <= DISTRICT
        and last < len(words.hashes)
        and about(shipped_lexicon(), words.hashes[last])["cues"] & STREET_AFTER
    ):
        return []  # a "Leipziger Straße" is anywhere but in Leipzig
    is_pointed_at = _follows_preposition(words, first)
    plain = rarity + AFTER_PREPOSITION * is_pointed_at
    plain += IN_CAPITALS * (words.flags[first] & (CAPITALISED | SENTENCE_START) == CAPITALISED)
    is_listed = entry.form == WHOLE and (kind <= DISTRICT or not is_one_word)
    even = EVEN_AS_LISTED if is_listed else EVEN_AS_A_SHOP if is_one_word and kind == VENUE else EVEN_AS_A_STEM
    sure = _logistic(SURE_SLOPE * (plain - even))
    fame = max(
        FAME_OF_A_DISTRICT if kind <= DISTRICT else FAME_OF_A_STREET, math.log10(1 + places["population"][rows[0]])
    )
    unrivalled = _logistic(RIVAL_SLOPE * (fame - entry.rival))
    if rows[0] == town.town:
        return [_spot(town, rows[0], entry.key, sure, TOWN_NAME * sure * unrivalled)]
    is_common = unrivalled < OUTRANKED or (kind == STREET and rarity < COMMON_STREET)
    rarity += BY_FORM[entry.form] + BY_KIND.get(kind, 0) - AFTER_PREPOSITION * (not is_listed and not is_pointed_at)
    unique = _logistic(UNIQUE_SLOPE * (rarity - EVEN_AS_UNIQUE))
    if kind <= DISTRICT and entry.form == WHOLE:  # the gazetteer would know of a namesake that mattered
        unique = max(unique, TOWN_NAME * _logistic(SURE_SLOPE * (rarity - EVEN_AS_A_DISTRICT)))
    unique = max(unique * unrivalled / len(rows), LEAST_UNIQUE) * sure
    rows, sure = (rows[:1], sure * AMONG_MANY) if len(rows) > MOST_READINGS else (rows, sure / math.sqrt(len(rows)))
    return [replace(_spot(town, row, entry.key, sure, unique), is_common=is_common) for row in rows]


def _crossing(town: TownMap, one: tuple, entry: Entry, other: tuple, other_entry: Entry) -> Spot | None:
    """Two streets that meet are nearly proof of each other, unless both are everyday words."""
    if min(one[5], other[5]) < COMMONEST_STREET:
        return None
    meetings = (town.crossing(street, across) for street in entry.streets for across in other_entry.streets)
    if (row := next(filter(None, meetings), None)) is None:
        return None
    rarity = one[5] + other[5] - EVEN_AS_LISTED + BY_CROSSING * (other[1] - one[2] <= SIDE_BY_SIDE)
    sure = _logistic(SURE_SLOPE * (rarity - EVEN_AS_A_STEM))
    return _spot(town, row, row, sure, sure * _logistic(UNIQUE_SLOPE * (rarity + BY_CROSSING - EVEN_AS_UNIQUE)))


def _spot(town: TownMap, row: int, key: int, sure: float, unique: float) -> Spot:
    point, radius_m = town.circle(row)
    is_town = row == town.town and radius_m >= min(WIDEST_FINE_M, WHOLE_AREA * town.area.radius_m)
    if is_town and math.dist(point, town.centre) + radius_m > town.area.radius_m:
        point, radius_m = town.centre, min(radius_m, town.area.radius_m)  # the area may be a part of its town
    is_settlement = bool(town.gazetteer.places["kind"][row] <= DISTRICT)
    return Spot(key, town.gazetteer.label(row), point, radius_m, sure, unique, is_town, is_settlement)


def _covers(town: TownMap, row: int) -> bool:
    """Whether a place is the area's own region or country."""
    place = town.gazetteer.places[row]
    margin_m = 0.5 * place["radius_m"] * (place["kind"] <= COUNTRY)  # a country is seldom round
    return bool(within(place, town.area.latitude, town.area.longitude, margin_m))


def _follows_preposition(words: Words, first: int) -> bool:
    """As in "on foster", "in der Au" and "no bonjardim"."""
    for at in (first, first - 1):
        if words.flags[at] & (SENTENCE_START | AFTER_PUNCTUATION):
            return False
        cues = about(shipped_lexicon(), words.hashes[at - 1])["cues"]
        if cues & (LOCATIVE | PREPOSITION | TRAVEL) or not cues & DETERMINER:
            return bool(cues & (LOCATIVE | PREPOSITION | TRAVEL))
    return False


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
