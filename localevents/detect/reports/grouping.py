"""Groups first, then places (as TAGGS does): the recent reports that tell of the same thing as a new one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from localevents.detect.categories import LIKENESS, TRAITS
from localevents.detect.hearing.spots import FAINT, SURE, Hearing, Spot
from localevents.detect.reports.places import PLAIN, closeness, finest_spots, is_elsewhere, sameness
from localevents.detect.reports.pretence import make_believe
from localevents.detect.tracking.members import Member
from localevents.records import CATEGORIES, INCIDENTS, Category

INCIDENT_SPAN_S, GATHERING_SPAN_S = 45 * 60.0, 90 * 60.0
TELLING = 0.2  # a post that tells of less is no member
FITTING = 0.3  # nor is one that is less like the group's kind
FITTING_ELSEWHERE = 0.45  # or less than this, if no one else names its street
IN_A_THREAD, AT_THE_SPOT = 0.75, 0.75  # the least fit, where the reader cannot tell a post's kind
# a post that names only the town, or a local's that names nothing, against one that names the spot
BY_TOWN, BY_AUTHOR = 0.75, 0.65
DOUBTED = 0.18  # what is left of a joke, a drill or news of another address: too little for a member
HEARSAY = 0.5
LEAST_BESIDE_A_TRUSTED = 0.6
KNOWN = 0.2  # someone this likely to be local who tells of the same thing in the same minutes is no coincidence
MOST_ANCHORS, MOST_CATEGORIES = 6, 4


class Part(NamedTuple):
    """A report's part in a group."""

    report: Member
    tells: float  # that it tells of something of the group's kind that is happening now
    is_there: float  # that it names the group's place
    tie: float  # that it is about the same place, by any sign

    @property
    def is_member(self) -> bool:
        return self.tells * self.tie >= TELLING or self.report.is_trusted


class Group(NamedTuple):
    category: Category
    anchor: Spot | None
    parts: list[Part]  # oldest first
    against: list[Member]  # those that speak of that place or kind as past, planned, unreal or elsewhere

    @property
    def reports(self) -> list[Member]:
        """Without those that add little, which are too often about something else."""
        least = LEAST_BESIDE_A_TRUSTED if any(part.report.is_trusted for part in self.parts) else 0.0
        ranked = sorted(self.parts, key=lambda part: part.tells * part.tie, reverse=True)
        needed = {part.report.voice: part for part in reversed(ranked)}
        firsts = [part for part in ranked if needed[part.report.voice] is part][: 0 if least else 2]
        kept = (
            part
            for part in self.parts
            if part.tells * part.tie >= max(least, FITTING)
            or part.report.is_trusted
            or any(part is each for each in firsts)
        )
        return [part.report for part in kept]


def hearing(report: Member) -> Hearing:
    assert report.hearing
    return report.hearing


def span_s(category: Category) -> float:
    """Reports further apart are of no one group, and at this distance say half as much of each other."""
    return INCIDENT_SPAN_S if category in INCIDENTS else GATHERING_SPAN_S


def telling(report: Member) -> float:
    return 0.0 if hearing(report).is_namesake else report.read().telling


def fit(report: Member, category: Category, is_there: float = 0.0, in_thread: bool = False) -> float:
    chances = report.read().categories
    by_kind = float(LIKENESS[CATEGORIES.index(category)] @ chances)
    is_first_hand = report.read().chance("witness", "help", "sign") ** 0.25  # news says what a thing is
    is_unclear = (1 - max(chances) ** 4) * is_first_hand
    return max(by_kind, IN_A_THREAD * in_thread, AT_THE_SPOT * is_there * is_unclear)


def groups_around(report: Member, recent: list[Member]) -> Iterator[Group]:
    """One for each kind and place that the new report could be of. `recent` ends with it."""
    tellers = [each for each in recent if telling(each) >= TELLING]
    doubted = make_believe(tellers, recent)
    anchors = {(spot.key, spot.point): spot for each in tellers for spot in finest_spots(each) if spot.sure >= FAINT}
    for category in _categories(tellers):
        reach_m = TRAITS[category].reach_m
        possible = [spot for spot in anchors.values() if not is_elsewhere(report, [spot], reach_m)]
        for anchor in (*possible[-MOST_ANCHORS:], None):
            parts = _parts(report, tellers, doubted, category, anchor)
            if parts and parts[-1].report is report and _is_named(anchor, parts) and _consensus(parts) == category:
                yield Group(category, anchor, parts, _against(parts, recent, category, anchor))


def _is_named(anchor: Spot | None, parts: list[Part]) -> bool:
    """Or else two posts could be grouped around a third's street that lies between them."""
    named = (spot.point for part in parts if part.is_member for spot in hearing(part.report).spots)
    return anchor is None or anchor.point in named


def _consensus(parts: list[Part]) -> Category:
    """A fire and a crash are no group, though each is a little like a rescue."""
    votes = np.dot(
        [telling(each.report) * each.tie for each in parts], [each.report.read().categories for each in parts]
    )
    return CATEGORIES[int(np.argmax(votes[:-1]))]


def _categories(tellers: list[Member]) -> list[Category]:
    """Those of the latest reports, since "what was that bang" has none and the reader can err."""
    latest = (CATEGORIES[int(np.argmax(each.read().categories[:-1]))] for each in reversed(tellers))
    return list(dict.fromkeys(latest))[:MOST_CATEGORIES]


def _parts(
    newest: Member, tellers: list[Member], doubted: set[int], category: Category, anchor: Spot | None
) -> list[Part]:
    tellers = [each for each in tellers if abs(newest.time - each.time) <= span_s(category)]
    threads = [hearing(each).thread for each in tellers]
    on_the_spot = _on_the_spot(tellers, category, anchor)
    believed = (each for each in tellers if each.seq not in doubted)
    firm = [each for each in believed if fit(each, category) >= IN_A_THREAD or each.seq in on_the_spot]
    parts = []
    for report in tellers:
        heard, reach_m = hearing(report), _reach_m(report, category)
        if is_elsewhere(report, [anchor] if anchor else [], reach_m):
            continue
        is_there = min(closeness(report, anchor, reach_m) / PLAIN, 1.0) if anchor else 0.0
        in_town = max((spot.sure for spot in heard.spots if spot.is_town), default=0.0)
        tie = max(is_there, BY_TOWN * in_town, BY_AUTHOR * min(heard.local / KNOWN, 1.0))
        tie *= DOUBTED if anchor and _is_another_address(report, anchor, firm) else 1.0
        fitting = fit(report, category, report.seq in on_the_spot, threads.count(heard.thread) > 1)
        is_at_its_own = report.seq not in on_the_spot and any(spot.sure >= PLAIN for spot in finest_spots(report))
        if fitting >= (FITTING_ELSEWHERE if is_at_its_own else FITTING) and (tie >= FAINT or report.is_trusted):
            tells = telling(report) * min(1.0, fitting / IN_A_THREAD) * (DOUBTED if report.seq in doubted else 1)
            parts.append(Part(report, tells, is_there, 1.0 if report.is_trusted else tie))
    return parts


def _on_the_spot(tellers: list[Member], category: Category, anchor: Spot | None) -> set[int]:
    """Where two people name the very spot and one tells of this kind of thing, the other's kind matters less."""
    there = [each for each in tellers if anchor and anchor.is_fine and sameness(each, anchor) >= SURE]
    is_borne_out = len({each.voice for each in there}) > 1 and any(
        fit(each, category) >= FITTING_ELSEWHERE for each in there
    )
    return {each.seq for each in there if is_borne_out}


def _is_another_address(report: Member, anchor: Spot, firm: list[Member]) -> bool:
    """Witnesses say where they stand, but news says where the thing is."""
    named = {spot.key for spot in finest_spots(report) if spot.sure >= PLAIN and not spot.is_settlement}
    if not named or report.is_trusted or report.read().chance("report") < HEARSAY:
        return False
    others = [each for each in firm if each.voice != report.voice]
    is_borne_out = any(sameness(each, anchor) or not finest_spots(each) for each in others)
    return anchor.key not in named or not is_borne_out


def _reach_m(report: Member, category: Category) -> float:
    """A jam can stretch across town, but a post that tells of a fire does not, though fires cause jams."""
    own = report.read().category
    return min(TRAITS[category].reach_m, TRAITS[category if own == "other" else own].reach_m)


def _against(parts: list[Part], recent: list[Member], category: Category, anchor: Spot | None) -> list[Member]:
    newest, threads = parts[-1].report, {hearing(part.report).thread for part in parts}
    return [
        each
        for each in recent
        if telling(each) < TELLING
        and (hearing(each).thread not in threads or each.read().chance("denial") >= FITTING)
        and abs(newest.time - each.time) <= GATHERING_SPAN_S
        and (hearing(each).is_namesake or each.read().chance("past", "future", "unreal", "denial") >= FITTING)
        and (fit(each, category) >= IN_A_THREAD / 2 or (anchor and closeness(each, anchor, 0.0)))
        and not (anchor and is_elsewhere(each, [anchor], TRAITS[category].reach_m))
    ]
