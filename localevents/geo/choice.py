"""Chooses, among the places that a post names, the one that it is about."""

import numpy as np

from localevents.compiled import helper
from localevents.geo.mentions import (
    AT_VENUE,
    BESIDE_HAPPENING,
    CHECKED_IN,
    COMPOUND,
    IN_REPORT,
    IN_TAG,
    PASSED,
    POINTED_AT,
    QUALIFIED,
    QUALIFIES,
    STANDS_FOR_PEOPLE,
)
from localevents.geo.places import AREA, COUNTRY, NOWHERE, OUTSKIRTS, STATE, STATION, TOWN, VENUE, inside, near, within
from localevents.geo.recogniser import CERTAIN

REPORT = 0.4  # a post that sounds more than this like something happening
_FAINT_REPORT = 0.15
# Log odds that a mention names a place.
_POSSIBLE_ODDS, _LEAST_ODDS, _SURE_ODDS, _PLAIN_ODDS = -1.0, 0.5, 1.0, 2.0
SURE_LEAD = 0.3  # twice as likely as any namesake
_NEARBY = 1.5  # the nearness of a place within some 200 km, or of one that the feed is full of
_FAR_M = 100_000.0
_WIDEST_LOCAL_AREA_M, _WIDEST_LOCAL_COUNTRY_M = 130_000.0, 45_000.0  # Long Island, and Singapore
_KNOWN_FAR_AWAY = 100_000  # people
_BORNE_OUT = 2.0  # the support of a place that lies in another named one

# A mention's claim to be what the post is about. Only the differences matter.
_CLAIM, _CLAIM_BY_ODDS, _MOST_ODDS = 3.0, 0.3, 2.5
_FOR_POINTING, _AGAINST_PASSING, _AGAINST_ASIDE = 1.2, 1.5, 0.6  # "in Leeds", "from Leeds", "#LeedsUnited"
_AGAINST_COUNTRY, _AGAINST_STATE = 1.0, 0.3
_RIVALLING = 0.4  # a distant place whose claim is this close leaves the post unplaced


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
            if claim > best_claim - _RIVALLING and places[place]["kind"] > COUNTRY:
                return NOWHERE
        elif _is_finer(places, mentions, at, chosen):
            chosen = at
    for mention in mentions:
        if is_named(mention) and mention["odds"] > _SURE_ODDS and _overshadows(places, mention, mentions[chosen]):
            return NOWHERE
    return chosen


@helper
def _overshadows(places: np.ndarray, other: np.void, chosen: np.void) -> bool:
    """A distant town does, if the chosen place is an imported street, or if the post points only at that town."""
    town, place = places[other["place"]], places[chosen["place"]]
    if town["kind"] != TOWN or near(town, place, _FAR_M) or inside(places, other["place"], chosen["place"]):
        return False
    is_aside = other["traits"] & POINTED_AT != 0 and not chosen["traits"] & (POINTED_AT | CHECKED_IN | QUALIFIED)
    return place["kind"] >= STATION or (is_aside and place["kind"] >= TOWN)


@helper
def _claim(places: np.ndarray, mention: np.void, happening: float) -> float:
    """0 for a mention that should place no post. A report needs less proof than chatter."""
    traits = mention["traits"]
    if mention["place"] == NOWHERE or mention["lead"] < SURE_LEAD:
        return 0.0
    if traits & IN_REPORT:
        happening = max(happening, 2 * REPORT)
    kind, is_report = places[mention["place"]]["kind"], happening > REPORT
    if mention["odds"] + (happening - REPORT) + (is_report and traits & AT_VENUE != 0) < _LEAST_ODDS:
        return 0.0
    if traits & STANDS_FOR_PEOPLE and not (traits & (CHECKED_IN | QUALIFIED) or (is_report and traits & POINTED_AT)):
        return 0.0
    if not is_report and not _is_set_there(mention, kind, happening):
        return 0.0
    claim = _CLAIM + _CLAIM_BY_ODDS * min(mention["odds"], _MOST_ODDS)
    claim -= _AGAINST_COUNTRY if kind <= COUNTRY else _AGAINST_STATE if kind == STATE else 0.0
    if traits & (POINTED_AT | CHECKED_IN | BESIDE_HAPPENING):
        return claim + (_FOR_POINTING if mention["odds"] > _SURE_ODDS else 0.0)
    return claim - (_AGAINST_PASSING if traits & PASSED else _AGAINST_ASIDE if traits & (IN_TAG | QUALIFIES) else 0.0)


@helper
def _is_set_there(mention: np.void, kind: int, happening: float) -> bool:
    """Whether a post that reports nothing is set at a place it names. "I love Paris" and "Boston Market" are not."""
    traits = mention["traits"]
    if traits & PASSED or (traits & COMPOUND and not traits & (AT_VENUE | QUALIFIED)):
        return False
    if traits & (QUALIFIED | BESIDE_HAPPENING) or (kind > STATE and mention["nearness"] >= _NEARBY):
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
    widest_m = _WIDEST_LOCAL_AREA_M if place["kind"] == AREA else _WIDEST_LOCAL_COUNTRY_M
    return place["kind"] > COUNTRY or place["radius_m"] < widest_m


@helper
def is_elsewhere(places: np.ndarray, mentions: np.ndarray, latitude: float, longitude: float) -> bool:
    """Whether a tagged post surely names somewhere far away, and perhaps nowhere near."""
    far = False
    for mention in mentions:
        if mention["place"] != NOWHERE:
            place = places[mention["place"]]
            if within(place, latitude, longitude, _FAR_M + OUTSKIRTS * place["radius_m"]):
                if mention["odds"] > _POSSIBLE_ODDS:
                    return False
            elif mention["odds"] > _PLAIN_ODDS and not mention["traits"] & (PASSED | CHECKED_IN):
                far |= (
                    place["kind"] <= STATE or place["population"] >= _KNOWN_FAR_AWAY or mention["support"] > _BORNE_OUT
                )
    return far
