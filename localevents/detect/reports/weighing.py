"""Weighs evidence, not heads: the chance that a group of reports is a real happening, here and now."""

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import msgspec

from localevents.detect.categories import TRAITS
from localevents.detect.classifier import probability
from localevents.detect.hearing.naming import uniqueness
from localevents.detect.hearing.spots import either
from localevents.detect.reports.grouping import Group, Part, hearing, span_s
from localevents.detect.reports.places import finest_spots
from localevents.detect.tracking.members import Member
from localevents.detect.window import BOT
from localevents.records import INCIDENTS
from localevents.shipped import load_text

SECOND_HAND = 0.5  # a copy or a bot's post, against someone's own words
LEAST_HOURS = 0.25
SAME_NAME = 2.0  # the odds that a name is meant locally, for each further person who uses it
COMMON_NAME = 0.25  # and if the only name is one that many towns have, however many use it


class Evidence(NamedTuple):
    """The inputs of a logistic regression. A person's worth is from 0 to 1: how plainly they tell of it there."""

    bias: float
    first: float  # the worth of the best three people, and of the rest together
    second: float
    third: float
    rest: float
    official: float  # that a trusted author reports an incident
    harm: float
    crowd: float  # it is no incident
    here: float  # the log of the chance that it is in the user's area and not at a namesake
    vague: float  # no report names more than the town
    afar: float  # it is outside the user's area, where posts are many and authors unknown
    hearsay: float  # the share of it that is at second hand
    against: float  # people who speak of it as past, planned, unreal or elsewhere
    usual: float  # how many such reports that town makes in so long on any day


def evidence(group: Group, usual_an_hour: float) -> Evidence:
    newest = group.parts[-1].report
    best: dict[int, tuple[float, Part]] = {}
    told: set[int] = set()
    for part in group.parts:
        report = part.report
        worth = part.tells * part.tie * 0.5 ** ((newest.time - report.time) / span_s(group.category)) ** 2
        worth *= _independence(report, told)
        told.add(report.fingerprint)
        if worth > best.get(report.voice, (-1.0,))[0]:
            best[report.voice] = worth, part
    worths = [*sorted((worth for worth, _ in best.values()), reverse=True), 0.0, 0.0]
    claims = [(worth, part.report.read()) for worth, part in best.values()]
    is_vague = not (group.anchor and group.anchor.is_fine)
    hours = (newest.time - group.parts[0].report.time) / 3600
    return Evidence(
        bias=1.0,
        first=worths[0],
        second=worths[1],
        third=worths[2],
        rest=math.log1p(sum(worths[3:])),
        official=max(_official(part, group) for part in group.parts),
        harm=max(worth * claim.hurt for worth, claim in claims),
        crowd=group.category not in INCIDENTS,
        here=math.log(max(_here(group), 0.01)),
        vague=is_vague,
        afar=not hearing(newest).in_area,
        hearsay=sum(worth * claim.chance("report") for worth, claim in claims) / max(sum(worths), 0.01),
        against=math.log1p(len({each.voice for each in group.against} - best.keys())),
        usual=math.log1p(usual_an_hour * abs(hours)) if is_vague else _coincidences(group, usual_an_hour, hours),
    )


def chance(found: Evidence, weights: list[float]) -> float:
    return probability(sum(weight * value for weight, value in zip(weights, found, strict=True)))


@cache
def shipped_weights() -> Evidence:
    return Evidence(**msgspec.json.decode(load_text("reports.json")))


def _coincidences(group: Group, usual_an_hour: float, hours: float) -> float:
    """In a busy town, something else is always being reported a few streets away."""
    users: dict[int, set[int]] = defaultdict(set)
    for part in group.parts:
        for link in (hearing(part.report).thread, *(spot.key for spot in finest_spots(part.report))):
            users[link].add(part.report.voice)
    is_linked = any(len(voices) > 1 for voices in users.values()) or any(each.report.is_trusted for each in group.parts)
    return 0.0 if is_linked else math.log1p(usual_an_hour * max(abs(hours), LEAST_HOURS))


def _independence(report: Member, told: set[int]) -> float:
    """`told` has the fingerprints of the group's earlier posts."""
    if report.is_trusted:
        return 1.0
    if hearing(report).in_area and report.fingerprint in told:
        return 0.0  # in the user's own area, a second witness can be waited for
    return min(report.weight, SECOND_HAND if report.is_second_hand or report.flags & BOT else 1)


def _official(part: Part, group: Group) -> float:
    claim = part.report.read()
    return (
        part.report.is_trusted
        * claim.incident
        * (claim.live if claim.category == group.category else min(claim.live, part.tells))
    )


def _here(group: Group) -> float:
    """Each name and each local author is a reason of its own."""
    reach_m, anchor = TRAITS[group.category].reach_m, group.anchor
    parts = [part for part in group.parts if part.is_member]
    spots = [
        spot
        for part in parts
        for spot in hearing(part.report).spots
        if spot.is_town or (anchor and spot.gap_m(anchor) <= reach_m)
    ]
    authors = {hearing(part.report).thread: hearing(part.report).local * min(2 * part.tells, 1) for part in parts}
    by_names, namers = uniqueness(spots), len({part.report.voice for part in group.parts if part.is_there})
    is_common = len({spot.key for spot in spots}) == 1 and spots[0].is_common
    odds = by_names / (1 - min(by_names, 0.999))
    odds *= COMMON_NAME if is_common else SAME_NAME ** min(max(namers - 1, 0), 3)
    return either(odds / (1 + odds), *authors.values())
