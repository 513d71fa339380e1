"""Chooses, among the places that a post names, the one that it is about."""

import numpy as np

from localevents.compiled import helper
from localevents.geo.mentions import (
    AT_VENUE,
    BESIDE_HAPPENING,
    CHECKED_IN,
    COMPOUND,
    IN_TAG,
    PASSED,
    POINTED_AT,
    QUALIFIED,
    QUALIFIES,
)
from localevents.geo.places import AREA, COUNTRY, NOWHERE, STATE, STATION, TOWN, VENUE, inside, near, within
from localevents.geo.recogniser import CERTAIN

REPORT = 0.4  # a post that sounds more than this like something happening
_FAINT_REPORT = 0.15
_SURE_ODDS = 1.0
SURE_LEAD = 0.3
_FAR_M = 100_000.0
_WIDEST_LOCAL_M = 130_000.0


@helper
def is_named(mention: np.void) -> bool:
    return mention["place"] != NOWHERE and mention["odds"] > 0


@helper
def subject(places: np.ndarray, mentions: np.ndarray, happening: float) -> int:
    """The mention to place a post by: the one it points at, narrowed by those inside. NOWHERE in any doubt."""
    best, best_claim = NOWHERE, 0.0
    for at in range(len(mentions)):
        claim = _claim(places, mentions[at], happening)
        if claim > best_claim:
            best, best_claim = at, claim
    if best == NOWHERE:
        return NOWHERE
    chosen, region = best, mentions[best]["place"]
    for at in range(len(mentions)):
        claim, place = _claim(places, mentions[at], happening), mentions[at]["place"]
        if claim == 0 or at == best:
            continue
        related = inside(places, place, region) or inside(places, region, place)
        if not related and not near(places[place], places[region], 0.5 * _FAR_M):
            if claim > best_claim - 0.4 and places[place]["kind"] > COUNTRY:
                return NOWHERE
        elif _is_finer(places, mentions, at, chosen):
            chosen = at
    for mention in mentions:  # an imported street, in a post about another town
        if places[mentions[chosen]["place"]]["kind"] >= STATION and is_named(mention) and mention["odds"] > _SURE_ODDS:
            other = places[mention["place"]]
            if other["kind"] == TOWN and not near(other, places[mentions[chosen]["place"]], _FAR_M):
                return NOWHERE
    return chosen


@helper
def _claim(places: np.ndarray, mention: np.void, happening: float) -> float:
    """0 for a mention that should place no post. A report needs less proof than chatter."""
    traits = mention["traits"]
    if mention["place"] == NOWHERE or mention["lead"] < SURE_LEAD:
        return 0.0
    kind, is_report = places[mention["place"]]["kind"], happening > REPORT
    if mention["odds"] + (happening - REPORT) + (is_report and traits & AT_VENUE != 0) < _SURE_ODDS - 0.5:
        return 0.0
    if not is_report and not _is_set_there(mention, kind, happening):
        return 0.0
    claim = 3.0 + 0.3 * min(mention["odds"], 2.5) - (1.0 if kind <= COUNTRY else 0.3 if kind == STATE else 0.0)
    if traits & (POINTED_AT | CHECKED_IN | BESIDE_HAPPENING):
        return claim + (1.2 if mention["odds"] > _SURE_ODDS else 0.0)
    return claim - (1.5 if traits & PASSED else 0.6 if traits & (IN_TAG | QUALIFIES) else 0.0)


@helper
def _is_set_there(mention: np.void, kind: int, happening: float) -> bool:
    """Whether a post that reports nothing is set at a place it names. "I love Paris" and "Boston Market" are not."""
    traits = mention["traits"]
    if traits & PASSED or (traits & COMPOUND and not traits & (AT_VENUE | QUALIFIED)):
        return False
    if traits & (QUALIFIED | BESIDE_HAPPENING) or (kind > STATE and mention["nearness"] >= 1.5):
        return True
    if kind >= STATION:  # "craving Taco Bell" is not set in the one that was imported
        is_vouched_for = mention["support"] > 0 or mention["odds"] >= CERTAIN
        return kind != VENUE or is_vouched_for or traits & (POINTED_AT | CHECKED_IN) != 0
    return happening > _FAINT_REPORT or (kind != STATE and traits & (POINTED_AT | CHECKED_IN | AT_VENUE) != 0)


@helper
def _is_finer(places: np.ndarray, mentions: np.ndarray, at: int, chosen: int) -> bool:
    place, outer = mentions[at]["place"], mentions[chosen]["place"]
    if mentions[at]["traits"] & PASSED and not mentions[chosen]["traits"] & PASSED:
        return False
    if inside(places, place, outer):
        return True
    is_smaller = (
        places[place]["kind"] > places[outer]["kind"] >= TOWN and places[place]["radius_m"] < places[outer]["radius_m"]
    )
    return is_smaller and near(places[place], places[outer], places[outer]["radius_m"])


@helper
def is_local(place: np.void) -> bool:
    """A country or a sea is no position, unless it is as small as a city or an island."""
    return place["kind"] > COUNTRY or place["radius_m"] < (_WIDEST_LOCAL_M if place["kind"] == AREA else 45_000.0)


@helper
def is_elsewhere(places: np.ndarray, mentions: np.ndarray, latitude: float, longitude: float) -> bool:
    """Whether a tagged post surely names somewhere far away, and perhaps nowhere near."""
    far = False
    for mention in mentions:
        if mention["place"] != NOWHERE:
            place = places[mention["place"]]
            if within(place, latitude, longitude, _FAR_M + 0.3 * place["radius_m"]):
                if mention["odds"] > -1:
                    return False
            elif mention["odds"] > 2 and not mention["traits"] & (PASSED | CHECKED_IN):
                far |= place["kind"] <= STATE or place["population"] >= 100_000 or mention["support"] > 2
    return far
