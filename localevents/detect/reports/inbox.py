"""What becomes of each report: it joins an event, raises one with others like it, or waits for them."""

import math
from collections.abc import Container

import numpy as np
from msgspec import Struct, field, msgpack

from localevents.detect.describing.assessment import LIKELY
from localevents.detect.describing.evidence import report_signals
from localevents.detect.describing.keywords import keywords
from localevents.detect.reports import joining
from localevents.detect.reports.grouping import GATHERING_SPAN_S, TELLING, Group, groups_around, hearing, telling
from localevents.detect.reports.screening import could_be_with, is_worth_reading
from localevents.detect.reports.weighing import Evidence, chance, evidence
from localevents.detect.scales import CITY
from localevents.detect.tracking.clusters import WORTH_REVISING
from localevents.detect.tracking.members import Member
from localevents.detect.tracking.register import LEAST_PEOPLE, Register
from localevents.records import INCIDENTS

MOST_WAITING, MOST_COMPARED = 200, 40  # in one town
MOST_TOWNS, TOWN_M = 4096, 60_000.0
AREA = 0  # the key of the user's own
USUAL_FADES_S = 24 * 3600.0
FIRST_GUESS_S = 2 * 3600.0  # the user's area is taken to have been quiet for so long before its first report
LEAST_HERE = math.log(0.03)  # however many strangers agree on a Church Street, it is hardly ours
MOST_DENIALS = 6


class Waiting(Struct):
    """One town's recent reports that are of no event."""

    reports: list[Member] = field(default_factory=list)
    usual: float = 0.0  # how many told of something, fading over a day
    last_at: float = 0.0
    watched_s: float = USUAL_FADES_S  # the time that those are from, fading likewise

    @property
    def usual_an_hour(self) -> float:
        return self.usual * 3600 / self.watched_s


class Reports:
    def __init__(self, register: Register, watched_from: float, threshold: float, weights: np.ndarray) -> None:
        self._register, self._watched_from, self._threshold = register, watched_from, threshold
        self._weights: list[float] = weights.tolist()
        self._towns: dict[int, Waiting] = {}

    def consider(self, report: Member, now: float) -> None:
        register, in_area = self._register, hearing(report).in_area
        near = [
            slot
            for slot in register.near(report.point, report.precision_m + joining.FURTHEST_M)
            if joining.is_open_to(register[slot], report)
        ]
        town = self._town(report, now)
        for throng in near:
            if joining.is_more_of_a_throng(report, register[throng]):
                return self._join(throng, [report], now)
        waiting = [each for each in town.reports if abs(each.time - report.time) <= GATHERING_SPAN_S]
        waiting = waiting if in_area else [each for each in waiting if could_be_with(each, report)]
        town.reports = [*town.reports[1 - MOST_WAITING :], report]
        alerted = [register[slot] for slot in near if register[slot].is_alerted]
        if not (in_area or report.is_trusted or is_worth_reading(report, waiting, alerted)):
            return None
        if (slot := joining.event_of(report, register, near)) is not None:
            town.reports.pop()
            return (
                self._deny(slot, report, now)
                if report.read().chance("denial") >= LIKELY
                else self._join(slot, [report], now)
            )
        if telling(report) >= TELLING:
            groups = list(groups_around(report, [*waiting[1 - MOST_COMPARED :], report]))
            town.usual += 1
            weighed = [(evidence(group, town.usual_an_hour), group) for group in groups if self._can_raise(group)]
            if weighed := [(found, group) for found, group in weighed if not in_area or found.here >= LEAST_HERE]:
                self._raise(*max(weighed, key=lambda pair: chance(pair[0], self._weights)), near, town, now)
        return None

    def forget(self, seqs: Container[int]) -> None:
        for town in self._towns.values():
            town.reports = [report for report in town.reports if report.seq not in seqs]

    def edit(self, texts: dict[int, bytes]) -> None:
        for report in (report for town in self._towns.values() for report in town.reports if report.seq in texts):
            report.rewrite(texts[report.seq])

    def snapshot(self) -> dict[str, np.ndarray]:
        return {"reports": np.frombuffer(msgpack.encode(self._towns), np.uint8)}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._towns = msgpack.decode(arrays["reports"].tobytes(), type=dict[int, Waiting])

    def _town(self, report: Member, now: float) -> Waiting:
        """The most lately heard from comes last."""
        key = AREA if hearing(report).in_area else hash(tuple(axis // TOWN_M for axis in report.point))
        unheard = Waiting(last_at=now, watched_s=FIRST_GUESS_S) if key == AREA else Waiting()
        town = self._towns[key] = self._towns.pop(key, unheard)
        if now - town.last_at > GATHERING_SPAN_S:
            town.reports = []
        kept = math.exp((town.last_at - now) / USUAL_FADES_S)
        town.usual, town.last_at = town.usual * kept, now
        town.watched_s = town.watched_s * kept + USUAL_FADES_S * (1 - kept)
        if len(self._towns) > MOST_TOWNS:
            del self._towns[next(key for key in self._towns if key != AREA)]
        return town

    def _can_raise(self, group: Group) -> bool:
        if any(part.report.is_trusted and part.tells >= LIKELY for part in group.parts) and group.category in INCIDENTS:
            return True
        voices = {part.report.voice for part in group.parts if part.is_member}
        return len(voices) >= LEAST_PEOPLE and len(self._register.credible(voices)) >= LEAST_PEOPLE

    def _raise(self, found: Evidence, group: Group, near: list[int], town: Waiting, now: float) -> None:
        score = chance(found, self._weights)
        register, reports, is_strong = self._register, group.reports, score >= self._threshold
        seqs = {report.seq for report in reports}
        watched = [
            slot for slot in near if not register[slot].is_alerted and not seqs.isdisjoint(register[slot].voices)
        ]
        if not is_strong and (
            score < self._watched_from or any(score < register[slot].score + WORTH_REVISING for slot in watched)
        ):
            return
        if is_strong:
            town.reports = [report for report in town.reports if report.seq not in seqs]
            town.usual = max(town.usual - len(seqs), 0.0)
        if (known := joining.event_of_group(group, register, near)) is not None:
            if is_strong:
                register[known].undergo("strong evidence")
                self._join(known, reports, now)
            return
        self._open(reports, watched, score, town.usual_an_hour, now, found)

    def _open(
        self,
        reports: list[Member],
        watched: list[int],
        score: float,
        usual: float,
        now: float,
        features: tuple[float, ...] = (),
    ) -> None:
        register = self._register
        slot = register.begin(watched, reports[-1], now, CITY, score)
        tracked = register[slot]
        tracked.by_reports, tracked.in_area = True, hearing(reports[-1]).in_area
        tracked.take_reports(reports, now)
        words = keywords(tracked.sample)
        tracked.signals = report_signals(reports, usual, words)
        if score >= self._threshold:
            register.alert(slot, now)
            for other in watched[1:]:
                register.close(other, now)
        register.revise(slot, now, words, tuple(map(float, features)))

    def _join(self, slot: int, reports: list[Member], now: float) -> None:
        register, tracked = self._register, self._register[slot]
        tracked.take_reports(reports, now)
        if burst := joining.fresh_burst(tracked, now):
            tracked.drop({report.seq for report in burst} & set(tracked.unreported))
            register.close(slot, now)
            self._open(burst, [], tracked.score, 0.0, now)
        elif any(report.is_trusted for report in reports) or (tracked.event and tracked.event.status != tracked.status):
            register.revise(slot, now)
        else:
            register.attend(slot, now)

    def _deny(self, slot: int, report: Member, now: float) -> None:
        tracked = self._register[slot]
        if report.is_trusted or report.voice not in {each.voice for each in tracked.denials}:
            tracked.denials = [*tracked.denials[1 - MOST_DENIALS :], report]
            self._register.revise(slot, now)
