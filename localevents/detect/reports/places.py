"""How reports' places agree."""

import math

from localevents.detect.hearing.spots import FAINT, SURE, Spot
from localevents.detect.tracking.members import Member

PLAIN = 0.75  # a name that is this surely a place keeps its report out of a group elsewhere
UNIQUE_NAME = 1.5  # in people: "the school" may be any
SAME_SPOT_M = 150.0
MOST_SPOTS = 8
OUTNUMBERED = 3
FROM_AFAR = 0.25  # of a witness's say in where it is
WIDTH_COST = 0.4  # in people, for each time that a place is e times as wide


def spots_of(member: Member) -> tuple[Spot, ...]:
    if member.hearing:
        return member.hearing.spots
    return (Spot(0, "", member.point, member.precision_m, 1.0, 1.0),)


def finest_spots(member: Member) -> list[Spot]:
    """The places that it names inside the town, without a district that only says where its street is."""
    named = [own for own in spots_of(member) if not own.is_town]
    exact = [own for own in named if own.sure >= PLAIN and not own.is_settlement]
    return [own for own in named if not (own.is_settlement and any(own.gap_m(other) <= 0 for other in exact))]


def closeness(member: Member, spot: Spot, reach_m: float) -> float:
    """How surely a report names somewhere at the spot, and not only the town around it."""
    return max((own.sure for own in finest_spots(member) if own.gap_m(spot) <= reach_m), default=0.0)


def sameness(member: Member, spot: Spot) -> float:
    """How surely a report names that very place. Two long streets' circles overlap, wherever the streets run."""
    named = [own for own in finest_spots(member) if own.gap_m(spot) <= SAME_SPOT_M]
    return max(
        (
            own.sure
            for own in named
            if own.is_settlement or spot.is_settlement or math.dist(own.point, spot.point) <= 2 * SAME_SPOT_M
        ),
        default=0.0,
    )


def is_elsewhere(member: Member, spots: list[Spot], reach_m: float) -> bool:
    """Whether a report plainly names places, and none is at any of the spots."""
    named = [own for own in finest_spots(member) if own.sure >= FAINT]
    is_near = any(own.gap_m(spot) <= reach_m for own in named for spot in spots)
    return not is_near and any(own.sure >= PLAIN for own in named)


def town_of_most(members: list[Member], spot: Spot) -> Spot | None:
    """The whole town, if a crowd names it and few of them this spot in it."""
    towns = [own for member in members for own in spots_of(member) if own.is_town]
    there = sum(closeness(member, spot, 0.0) >= SURE for member in members)
    return towns[0] if len(towns) >= OUTNUMBERED * (there + 1) else None


def agreed_spots(members: list[Member], reach_m: float) -> list[Spot]:
    """The place that most people's names point to, the finer the better, and then the others that lie near it."""
    spots = list(
        {(each.key, each.point): each for member in members for each in spots_of(member) if each.sure >= FAINT}.values()
    )

    def merit(spot: Spot) -> float:
        support = {each.voice: closeness(each, spot, reach_m / 3) * _say(each) for each in members}
        named = {each.voice: _say(each) for each in members if any(own.key == spot.key for own in spots_of(each))}
        backing = sum(support.values()) + sum(named.values()) / 2 + UNIQUE_NAME * spot.unique
        return spot.sure * backing - WIDTH_COST * math.log(spot.radius_m)

    ranked = sorted(
        spots[-4 * MOST_SPOTS :],
        key=lambda spot: (spot.sure >= SURE and not spot.is_town, spot.is_town, merit(spot)),
        reverse=True,
    )
    near = [
        spot
        for spot in ranked[1:]
        if spot.sure >= SURE
        and spot.is_fine
        and spot.radius_m <= max(ranked[0].radius_m, 2 * reach_m)
        and spot.gap_m(ranked[0]) <= reach_m
    ]
    return [*ranked[:1], *near][:MOST_SPOTS]


def _say(member: Member) -> float:
    """Whoever hears a bang or a siren names their own street."""
    claim = member.claim
    return (claim.live + FROM_AFAR * claim.chance("sign") if claim else 1.0) * (1 + member.is_trusted)
