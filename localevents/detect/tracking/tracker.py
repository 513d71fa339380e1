"""An event's life cycle.

    watching ──▶ active ◀──▶ ended        A weak candidate is watched, and alerted if a stronger one follows it.
        │          ├──▶ merged            An ended event is remembered for some hours. If it flares up again it
        ▼          └──▶ retracted         reopens, with no new alert. It is retracted when too many posts are erased.
      ended

A revision that time alone brings about is dated when it fell due, so that it is the same however posts are batched.
"""

import math
from hashlib import blake2s

import numpy as np
from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from localevents.detect.classifier import log_odds_of, probability
from localevents.detect.features import WIDESPREAD
from localevents.detect.funnel import Chunk
from localevents.detect.scales import CORNER, STREETS, radius_m
from localevents.detect.tracking.evidence import signals
from localevents.detect.tracking.following import FOLLOWED, KEY_TERMS, NEVER, follow
from localevents.detect.tracking.matching import Candidate, involved, is_accounted_for, is_same, without_bystanders
from localevents.detect.tracking.members import metres_from
from localevents.detect.tracking.summaries import Keyword, keywords, marks
from localevents.detect.tracking.tracked_event import TrackedEvent, instant
from localevents.detect.window import CHUNK_POSTS, NO_AUTHOR, POSTS, Window, find_seqs
from localevents.geo.gazetteer import Gazetteer
from localevents.records import SEVERITIES, Event, Revision
from localevents.text.table import TABLE_CATEGORIES

MOST_OPEN = 2048
WATCH_SHARE = 0.5  # of the alert threshold
REVISE_S, REVISE_GROWTH = 300.0, 1.2
WATCH_S, INCIDENT_QUIET_S, GATHERING_QUIET_S, REMEMBERED_S = 1800.0, 5400.0, 9000.0, 6 * 3600.0
GATHERING_DAY_S, AFTERMATH_S, LONGEST_REMEMBERED_S = 10 * 3600.0, 12 * 3600.0, 48 * 3600.0
LEAST_PEOPLE = 2


class OpenEvents(Struct):
    by_slot: list[TrackedEvent | None] = field(default_factory=list)
    opened: int = 0


class Tracker:
    def __init__(self, window: Window, gazetteer: Gazetteer, threshold: float) -> None:
        self._window, self._gazetteer, self._threshold = window, gazetteer, threshold
        self._open_events = OpenEvents()
        self._slots = np.zeros(MOST_OPEN, FOLLOWED)
        self._joined = np.zeros((CHUNK_POSTS, 2), np.int64)
        self._revisions: list[Revision] = []

    def collect(self) -> list[Revision]:
        """The revisions since the last call."""
        revisions, self._revisions = self._revisions, []
        return revisions

    def track(self, chunk: Chunk, log_odds: np.ndarray) -> None:
        worth = np.flatnonzero(log_odds >= log_odds_of(WATCH_SHARE * self._threshold))
        numbers, scales = chunk.candidates["post"], chunk.candidates["scale"]
        weak = log_odds[worth] < log_odds_of(self._threshold)
        followed = chunk.start
        # Of one post's strong candidates, the narrowest says best where it is.
        for index in worth[np.lexsort((-log_odds[worth], scales[worth], weak, numbers[worth]))].tolist():
            self._follow(followed, followed := int(numbers[index]) + 1)
            self._consider(chunk.candidates[index], probability(log_odds[index]), chunk.features[index])
        self._follow(followed, chunk.end)

    def pass_time(self, now: float) -> None:
        due = self._followed["due"]
        while len(due) and due[slot := int(due.argmin())] <= now:
            self._attend(slot, float(due[slot]))
            due = self._followed["due"]

    @property
    def _followed(self) -> np.ndarray:
        return self._slots[: len(self._open_events.by_slot)]

    def _tracked(self, slot: int) -> TrackedEvent:
        case = self._open_events.by_slot[slot]
        assert case is not None
        return case

    def _follow(self, start: int, end: int) -> None:
        posts = self._window.posts
        while start < end and self._open_events.by_slot:
            start, count = follow(self._window, start, end, self._followed, self._joined)
            numbers, slots = self._joined[:count].T
            for slot in set(slots.tolist()):
                self._tracked(slot).take(self._window, posts.take(numbers[slots == slot] % POSTS))
            if start < end:
                self.pass_time(float(posts["clock"][start % POSTS]))

    def _consider(self, candidate: np.void, score: float, features: np.ndarray) -> None:
        posts = self._window.posts.take(candidate["members"][: candidate["size"]] % POSTS)
        now, strong = float(posts["clock"][0]), score >= self._threshold
        seen = Candidate.of(candidate, posts, self._window.terms)
        if seen.scattered:
            return
        near = self._near(seen)
        known = [slot for slot in near if is_same(self._tracked(slot), seen)]
        alerted = [slot for slot in known if self._tracked(slot).detected_at is not None]
        if alerted:
            if strong:
                self._extend(alerted, seen, posts, score, now)
            return
        if is_accounted_for(seen, map(self._tracked, near)):
            return
        if not strong and any(score < self._tracked(slot).score + 0.05 for slot in known):
            return
        # What was watched keeps its id, but the stronger candidate replaces its posts.
        slot = known[0] if known else self._open(posts[0], now)
        old = self._tracked(slot)
        case = TrackedEvent(number=old.number, id=old.id, event=old.event, scale=seen.scale, score=score)
        self._open_events.by_slot[slot] = case
        case.take(self._window, (without_bystanders(self._window, posts) if strong else posts)[::-1])
        words = keywords(case.sample)
        case.signals = signals(candidate, posts, words)
        if strong:
            case.status, case.detected_at, case.by_name = "active", now, seen.by_name
            case.tags = set() if posts["flags"][0] & NO_AUTHOR else marks(case.sample)
            for other in known[1:]:
                self._close(other, now)
        self._revise(slot, now, words, tuple(features.tolist()))

    def _near(self, seen: Candidate) -> list[int]:
        """The slots of the cases within reach, oldest first."""
        rows = self._followed
        gaps = metres_from(seen.centre, rows)
        slots = np.flatnonzero(gaps <= rows["reach_m"] + 2 * radius_m(seen.scale)).tolist()
        return sorted(slots, key=lambda slot: self._tracked(slot).number)

    def _extend(self, slots: list[int], seen: Candidate, posts: np.ndarray, score: float, now: float) -> None:
        """Adds a strong candidate to the event that it is more of, and merges any others that it shows to be one."""
        slot = min(slots, key=lambda slot: (self._tracked(slot).status != "active", self._tracked(slot).detected_at))
        case = self._tracked(slot)
        changed, case.status, case.score = case.status != "active", "active", max(case.score, score)
        new = posts.compress([seq not in case.voices for seq in seen.seqs])[::-1]
        if len(new) and (seen.scale > CORNER or not case.is_gathering):
            new = involved(self._window, new, case.keys, case.category)
        if seen.scale > case.scale:
            beyond = metres_from(case.centre, new) > case.reach_m
            outside = len(set(new["voice"][beyond & (new["scale"] <= case.scale)].tolist()))
            crowd = len(seen.voices) / 3 if case.category in WIDESPREAD else len(case.people)
            if outside >= max(3, crowd):
                case.scale, changed = seen.scale, True
            else:
                new = new[~beyond]
        if len(new):
            case.take(self._window, new)
        for other_slot in slots:
            other = self._tracked(other_slot)
            within = math.dist(case.centre, other.centre) <= case.reach_m + other.reach_m
            alike = other.category == case.category and not case.is_apart_from(other.tags, other.tag_users)
            if other is not case and other.status == "active" and alike and within:
                case.absorb(other)
                other.status, other.merged_into, changed = "merged", case.id, True
                self._close(other_slot, now)
        if changed:
            self._revise(slot, now)
        elif len(new):
            self._attend(slot, now)

    def _open(self, post: np.void, now: float) -> int:
        by_slot = self._open_events.by_slot
        if None not in by_slot and len(by_slot) == MOST_OPEN:
            self._close(
                min(
                    range(MOST_OPEN),
                    key=lambda slot: (self._tracked(slot).status == "active", self._tracked(slot).last_post_at),
                ),
                now,
            )
        if None not in by_slot:
            by_slot.append(None)
        slot = by_slot.index(None)
        # The id depends on the deciding post alone, so it is the same in every run that has this event.
        name = blake2s(repr([post[name].item() for name in ("time", "voice", "fingerprint", "lat", "lon")]).encode())
        while any(case and case.id.endswith(name.hexdigest()[:8]) for case in by_slot):
            name.update(b"again")
        self._open_events.opened += 1
        by_slot[slot] = TrackedEvent(
            number=self._open_events.opened, id=f"{instant(now):%Y%m%d}-{name.hexdigest()[:8]}", scale=0
        )
        return slot

    def _attend(self, slot: int, now: float) -> None:
        """Does whatever has fallen due for a case."""
        case = self._tracked(slot)
        assert case.event is not None
        if case.status != "active":
            self._close(slot, now)
        elif case.unreported and (
            now >= case.revised_at + REVISE_S or len(case.people) >= REVISE_GROWTH * case.event.authors
        ):
            self._report(slot, now, case.recount(now) or case.describe(now, self._gazetteer))
        elif now >= _quiet_until(case):
            case.status = "ended"
            self._restate(slot, now)
        else:
            self._arm(slot, now)

    def _close(self, slot: int, now: float) -> None:
        case = self._tracked(slot)
        if case.status in ("watching", "active"):
            case.status = "ended"
        if case.event and case.event.status != case.status:
            self._restate(slot, now)
        self._open_events.by_slot[slot] = None
        self._slots[slot] = (0, 0, 0, 0, False, 0, 0, 0, NEVER, NEVER, 0)
        while self._open_events.by_slot and self._open_events.by_slot[-1] is None:
            self._open_events.by_slot.pop()

    def _restate(self, slot: int, now: float) -> None:
        """Reports that a case is over. It needs no new description unless it has new posts."""
        case = self._tracked(slot)
        if case.unreported or case.event is None:
            return self._revise(slot, now)
        changes = {
            "status": case.status,
            "merged_into": case.merged_into,
            "ended_at": instant(now),
            "updated_at": instant(now),
        }
        return self._report(slot, now, replace(case.event, revision=case.event.revision + 1, **changes))

    def _revise(
        self, slot: int, now: float, words: list[Keyword] | None = None, features: tuple[float, ...] = ()
    ) -> None:
        self._report(slot, now, self._tracked(slot).describe(now, self._gazetteer, words), features)

    def _report(self, slot: int, now: float, event: Event, features: tuple[float, ...] = ()) -> None:
        case = self._tracked(slot)
        last, active = case.event, event.status == "active"
        first = active and (last is None or last.detected_at is None)
        escalated = last is not None and (
            event.category != last.category or SEVERITIES.index(event.severity) > SEVERITIES.index(last.severity)
        )
        joined = tuple(case.unreported) if event.detected_at else ()
        self._revisions.append(
            Revision(
                event=event, alert=first or (active and escalated), first_alert=first, joined=joined, features=features
            )
        )
        case.event, case.revised_at, case.unreported = event, now, []
        self._arm(slot, now)

    def _arm(self, slot: int, now: float) -> None:
        """Tells the kernel which posts the case takes, and when to hand back."""
        case = self._tracked(slot)
        assert case.event is not None
        revise_after = case.revised_at + REVISE_S
        due = max(now, min(_quiet_until(case), revise_after if case.unreported else NEVER))
        keys = (case.keys + [0] * KEY_TERMS)[:KEY_TERMS]
        to_go = math.ceil(REVISE_GROWTH * case.event.authors) - len(case.people)
        category = TABLE_CATEGORIES.index(case.event.category)
        active = case.status == "active"
        self._slots[slot] = (*case.centre, case.reach_m, active, case.scale, category, keys, due, revise_after, to_go)

    def forget(self, seqs: set[int], now: float) -> None:
        for slot, case in enumerate(list(self._open_events.by_slot)):
            if case and not seqs.isdisjoint(case.voices):
                case.drop(seqs)
                if len(case.people) < LEAST_PEOPLE:
                    case.status = "ended" if case.detected_at is None else "retracted"
                words = keywords(case.sample)
                if not any(f'"{word.spelling}"' in case.signals["words"].summary for word in words):
                    case.signals = case.signals | {
                        "words": replace(case.signals["words"], summary="its posts were erased")
                    }
                self._revise(slot, now, words)
                if len(case.people) < LEAST_PEOPLE:
                    self._close(slot, now)

    def adopt(self, events: list[tuple[Event, list[int]]], now: float) -> None:
        """Replaces every case by these stored events. Members that have left the window still count, as numbers."""
        self._open_events.by_slot = []
        for slot, (event, seqs) in enumerate(events[-MOST_OPEN:]):
            posts = self._window.posts[find_seqs(self._window, seqs)]
            self._open_events.opened += 1
            case = TrackedEvent.resuming(event, self._open_events.opened)
            self._open_events.by_slot.append(case)
            if len(posts):
                case.take(self._window, posts)
            earlier = [seq for seq in seqs if seq not in case.voices]
            strangers = max(1, event.authors - len(case.people))
            case.voices |= {seq: -1 - index % strangers for index, seq in enumerate(earlier)}
            case.people.update(range(-1, -1 - (event.authors - len(case.people)), -1))
            case.keys = [word.key for word in keywords(case.sample) if word.people > 1]
            case.unreported = []
            self._arm(slot, now)

    def snapshot(self) -> dict[str, np.ndarray]:
        return {"cases": np.frombuffer(msgpack.encode(self._open_events), np.uint8), "slots": self._slots}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._open_events = msgpack.decode(arrays["cases"].tobytes(), type=OpenEvents)
        self._slots[:] = arrays["slots"]


def _quiet_until(case: TrackedEvent) -> float:
    """When the case moves on if no more posts come."""
    if case.status == "watching":
        return case.revised_at + WATCH_S
    if case.status == "active":
        return case.last_post_at + (GATHERING_QUIET_S if case.is_gathering else INCIDENT_QUIET_S)
    if case.category in WIDESPREAD or (case.scale > STREETS and not case.is_gathering):
        # A power cut is talked of again when it ends, and the longer a storm has lasted, the longer its aftermath.
        least = AFTERMATH_S if case.category in WIDESPREAD else REMEMBERED_S
        return case.last_post_at + min(max(least, case.last_post_at - case.started_at), LONGEST_REMEMBERED_S)
    # The next day's crowd at a venue is news again, but a fire that still burns is not.
    day_is_over = case.is_gathering and case.last_post_at + GATHERING_QUIET_S > case.started_at + GATHERING_DAY_S
    return case.last_post_at + (GATHERING_QUIET_S if day_is_over and case.scale <= STREETS else REMEMBERED_S)
