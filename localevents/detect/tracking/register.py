"""The open events, and the revisions that their posts and the passing of time bring about.

A revision that time alone brings about is dated when it fell due, so that it is the same however posts are batched.
"""

import math
from collections.abc import Iterator
from hashlib import blake2s

import numpy as np
from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from localevents.detect.describing.description import Describer
from localevents.detect.describing.keywords import Keyword, keywords
from localevents.detect.hearing.spots import Point
from localevents.detect.tracking import life
from localevents.detect.tracking.following import FOLLOWED, KEY_TERMS, NEVER, follow
from localevents.detect.tracking.members import Member, instant, metres_from
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.detect.window import CHUNK_POSTS, FROM_TEXT, POSTS, SPARE_POSTS, TOLD, Window, find_seqs
from localevents.records import SEVERITIES, Event, Revision

MOST_OPEN = 1 << 16  # past this, the longest quiet is dropped
REVISE_S, REVISE_GROWTH = 300.0, 1.2
MOST_MARKED = 500  # of a forgotten event's latest posts, which must not raise it again
LEAST_PEOPLE = 2  # unless one is trusted

# Nobody witnesses many things at once. Someone whom this many thinly attested events rest on can raise no more.
MOST_THIN_EVENTS, THIN_PEOPLE = 2, 6


class OpenEvents(Struct):
    by_slot: list[TrackedEvent | None] = field(default_factory=list)
    opened: int = 0
    any_feeds: bool = False  # once events have been merged by hand, one can change another


class Register:
    def __init__(self, window: Window, describer: Describer) -> None:
        self.window, self._describer = window, describer
        self._open = OpenEvents()
        self._slots = np.zeros(MOST_OPEN, FOLLOWED)
        self._joined = np.zeros((CHUNK_POSTS, 2), np.int64)
        self._revisions: list[Revision] = []
        self._reached = 0  # in the window

    def __getitem__(self, slot: int) -> TrackedEvent:
        tracked = self._open.by_slot[slot]
        assert tracked is not None
        return tracked

    def __iter__(self) -> Iterator[tuple[int, TrackedEvent]]:
        return ((slot, tracked) for slot, tracked in enumerate(list(self._open.by_slot)) if tracked)

    def collect(self) -> list[Revision]:
        """The revisions since the last call."""
        revisions, self._revisions = self._revisions, []
        return revisions

    def near(self, point: Point, metres: float) -> list[int]:
        """The slots of the events whose reach comes this close, oldest first."""
        rows = self._followed
        slots = np.flatnonzero((metres_from(point, rows) <= rows["reach_m"] + metres) & (rows["due"] < NEVER))
        return sorted(slots.tolist(), key=lambda slot: self[slot].number)

    def credible(self, voices: set[int]) -> set[int]:
        """Those whose word has not been used up."""
        thin = [
            tracked.people & voices
            for _, tracked in self
            if len(tracked.people) < THIN_PEOPLE and tracked.is_alerted and not tracked.people.isdisjoint(voices)
        ]
        return {voice for voice in voices if sum(voice in people for people in thin) < MOST_THIN_EVENTS}

    def pass_time(self, now: float) -> None:
        due = self._followed["due"]
        while len(due) and due[slot := int(due.argmin())] <= now:
            self.attend(slot, float(due[slot]))
            due = self._followed["due"]

    def follow(self, start: int, end: int) -> None:
        """Lets the window's posts from `start` to `end` join the events that they plainly belong to."""
        posts, waiting, self._reached = self.window.posts, np.zeros((0, 2), np.int64), start
        while start < end and self._open.by_slot:
            start, count = follow(self.window, start, end, self._followed, self._joined)
            waiting = np.concatenate([waiting, self._joined[:count]])
            now = float(posts["clock"][start % POSTS]) if start < end else NEVER
            # Taking few posts costs as much as taking many, so an event gets its own only once it is due.
            is_due = (self._slots["due"][waiting[:, 1]] <= now) | self._open.any_feeds
            (numbers, slots), waiting = waiting[is_due].T, waiting[~is_due]
            for slot in set(slots.tolist()):
                self[slot].take(self.window, posts.take(numbers[slots == slot] % POSTS))
            if start < end:
                self.pass_time(now)

    def begin(self, watched: list[int], decider: Member, now: float, scale: int, score: float) -> int:
        """The slot of an event without members. What was watched keeps its id, but not its posts."""
        slot = watched[0] if watched else self._free_slot(now)
        if old := self._open.by_slot[slot]:
            number, id_, event = old.number, old.id, old.event
        else:
            self._open.opened += 1
            number, id_, event = self._open.opened, self._new_id(decider, now), None
        self._open.by_slot[slot] = TrackedEvent(number=number, id=id_, event=event, scale=scale, score=score)
        return slot

    def alert(self, slot: int, now: float) -> None:
        tracked = self[slot]
        tracked.undergo("strong evidence")
        tracked.detected_at = max(now, tracked.latest_written_at)
        tracked.late = now - tracked.latest_written_at > life.LATE_S

    def attend(self, slot: int, now: float) -> None:
        """Does whatever has fallen due for an event."""
        tracked = self[slot]
        assert tracked.event is not None
        has_grown = len(tracked.people) >= REVISE_GROWTH * tracked.event.authors
        if tracked.status != "active":
            self.close(slot, now)
        elif tracked.unreported and (now >= tracked.revised_at + REVISE_S or has_grown):
            self._report(slot, now, self._describer.recount(tracked, now) or self._describer.describe(tracked, now))
        elif now >= tracked.quiet_until():
            tracked.undergo("silence")
            self._restate(slot, now)
        else:
            self._arm(slot, now)

    def revise(
        self, slot: int, now: float, words: list[Keyword] | None = None, features: tuple[float, ...] = ()
    ) -> None:
        self._report(slot, now, self._describer.describe(self[slot], now, words), features)

    def close(self, slot: int, now: float) -> None:
        tracked = self[slot]
        tracked.undergo("silence")
        if tracked.event and tracked.event.status != tracked.status:
            self._restate(slot, now)
        if tracked.is_alerted and tracked.status == "ended":
            oldest = self._reached + SPARE_POSTS - POSTS  # the funnel may be writing over any before it
            self.window.posts["flags"][find_seqs(self.window, list(tracked.voices)[-MOST_MARKED:], oldest)] |= TOLD
        self._open.by_slot[slot] = None
        self._slots[slot : slot + 1] = np.zeros(1, FOLLOWED)
        self._slots["due"][slot] = NEVER
        while self._open.by_slot and self._open.by_slot[-1] is None:
            self._open.by_slot.pop()

    def merge(self, slot: int, into: int, now: float) -> None:
        self[into].absorb(self[slot])
        self[slot].undergo("merger")
        self[slot].merged_into = self[into].id
        self.close(slot, now)

    def merge_by_hand(self, slot: int, into: int, now: float) -> None:
        """The tracker would not match the two, so the merged one goes on unseen and passes its posts on."""
        tracked = self[slot]
        assert tracked.event is not None
        when = instant(now)
        event = replace(
            tracked.event,
            revision=tracked.event.revision + 1,
            status="merged",
            merged_into=self[into].id,
            updated_at=when,
            ended_at=when,
        )
        self._revisions.append(Revision(event=event, alert=False, first_alert=False, joined=()))
        tracked.feeds, self._open.any_feeds = self[into].id, True
        self._feed(tracked, now)

    def _feed(self, tracked: TrackedEvent, now: float) -> None:
        for slot, other in self:
            if other.id == tracked.feeds and not other.voices.keys() >= tracked.voices.keys():
                other.count_in(tracked)
                other.undergo("strong evidence")
                self.revise(slot, now)

    def forget(self, seqs: set[int], now: float) -> None:
        for slot, tracked in self:
            if tracked.holds_any(seqs):
                tracked.drop(seqs)
                stands = len(tracked.people) >= LEAST_PEOPLE or any(member.is_trusted for member in tracked.sample)
                if not stands:
                    tracked.undergo("erasure")
                self._reword(slot, now)
                if not stands:
                    self.close(slot, now)

    def edit(self, texts: dict[int, bytes], now: float) -> None:
        for slot, tracked in self:
            if tracked.holds_any(set(texts)):
                for member in (*tracked.sample, *tracked.read, *tracked.denials):
                    if member.seq in texts:
                        member.rewrite(texts[member.seq])
                tracked.developments.drop(set(texts))
                self._reword(slot, now)

    def adopt(self, events: list[tuple[Event, list[int]]], now: float) -> None:
        """Replaces every open event by these stored ones. Members that have left the window still count, as numbers."""
        heard = {
            member.seq: (member, tracked.in_area) for _, tracked in self for member in tracked.sample if member.hearing
        }
        self._open.by_slot = []
        for slot, (event, seqs) in enumerate(events[-MOST_OPEN:]):
            posts = self.window.posts[find_seqs(self.window, seqs)]
            self._open.opened += 1
            tracked = TrackedEvent.resuming(event, self._open.opened)
            self._open.by_slot.append(tracked)
            reports = [heard[seq] for seq in seqs if seq in heard]
            tracked.by_reports = 2 * max(len(reports), int(np.count_nonzero(posts["flags"] & FROM_TEXT))) > len(posts)
            tracked.in_area = any(in_area for _, in_area in reports)
            tracked.take_reports([member for member, _ in reports], tracked.last_post_at)
            if len(posts := posts[[seq not in tracked.voices for seq in posts["seq"].tolist()]]):
                tracked.take(self.window, posts)
            earlier = [seq for seq in seqs if seq not in tracked.voices]
            strangers = max(1, event.authors - len(tracked.people))
            tracked.voices |= {seq: -1 - index % strangers for index, seq in enumerate(earlier)}
            tracked.people.update(range(-1, -1 - (event.authors - len(tracked.people)), -1))
            tracked.keys = [word.key for word in keywords(tracked.sample) if word.people > 1]
            tracked.unreported = []
            self._arm(slot, now)

    def snapshot(self) -> dict[str, np.ndarray]:
        return {"events": np.frombuffer(msgpack.encode(self._open), np.uint8), "slots": self._followed}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._open = msgpack.decode(arrays["events"].tobytes(), type=OpenEvents)
        self._followed[:] = arrays["slots"]

    @property
    def _followed(self) -> np.ndarray:
        return self._slots[: len(self._open.by_slot)]

    def _free_slot(self, now: float) -> int:
        by_slot = self._open.by_slot
        if len(by_slot) == MOST_OPEN and all(by_slot):
            self.close(min(self, key=lambda pair: (pair[1].status == "active", pair[1].last_post_at))[0], now)
        if all(by_slot):
            by_slot.append(None)
        return next(slot for slot, tracked in enumerate(by_slot) if tracked is None)

    def _new_id(self, decider: Member, now: float) -> str:
        """It depends on the deciding post alone, so it is the same in every run that has this event."""
        name = blake2s(repr((decider.time, decider.voice, decider.fingerprint, decider.stored[0])).encode())
        taken = {tracked.id[-8:] for _, tracked in self}
        while name.hexdigest()[:8] in taken:
            name.update(b"again")
        return f"{instant(max(now, decider.time)):%Y%m%d}-{name.hexdigest()[:8]}"

    def _reword(self, slot: int, now: float) -> None:
        """Describes an event afresh, in no words but those that its posts still have."""
        tracked = self[slot]
        words, tracked.phrase = keywords(tracked.sample), ""
        if (signal := tracked.signals.get("words")) and not any(
            f'"{each.spelling}"' in signal.summary for each in words
        ):
            tracked.signals = {name: each for name, each in tracked.signals.items() if name != "words"}
        self.revise(slot, now, words)

    def _restate(self, slot: int, now: float) -> None:
        """Reports that an event is over. It needs no new description unless it has new posts."""
        tracked = self[slot]
        if tracked.unreported or tracked.event is None:
            return self.revise(slot, now)
        event = replace(
            tracked.event,
            revision=tracked.event.revision + 1,
            status=tracked.status,
            merged_into=tracked.merged_into,
            ended_at=instant(now),
            updated_at=instant(now),
        )
        return self._report(slot, now, event)

    def _report(self, slot: int, now: float, event: Event, features: tuple[float, ...] = ()) -> None:
        tracked = self[slot]
        last, active = tracked.event, event.status == "active"
        first = active and (last is None or last.detected_at is None)
        alert = first or (active and last is not None and _is_news(event, last))
        joined = tuple(tracked.unreported) if event.detected_at else ()
        if tracked.feeds:
            self._feed(tracked, now)
        else:
            self._revisions.append(
                Revision(event=event, alert=alert, first_alert=first, joined=joined, features=features)
            )
        tracked.event, tracked.revised_at, tracked.unreported = event, now, []
        self._arm(slot, now)

    def _arm(self, slot: int, now: float) -> None:
        """Tells the kernel which posts the event takes, and when to hand back."""
        tracked, row = self[slot], self._slots[slot]
        assert tracked.event is not None
        row["x"], row["y"], row["z"] = tracked.centre
        row["reach_m"], row["scale"] = tracked.reach_m, tracked.scale
        row["takes_posts"] = tracked.status == "active" and not (tracked.by_reports and tracked.event.approximate)
        row["category"] = tracked.table_category if tracked.held_category is None else tracked.held_category
        row["keys"] = (tracked.keys + [0] * KEY_TERMS)[:KEY_TERMS]
        row["earliest"], row["latest"] = tracked.period()
        row["revise_after"] = revise_after = tracked.revised_at + REVISE_S
        row["due"] = max(now, min(tracked.quiet_until(), revise_after if tracked.unreported else NEVER))
        row["posts_to_go"] = math.ceil(REVISE_GROWTH * tracked.event.authors) - len(tracked.people)


def _is_news(event: Event, last: Event) -> bool:
    is_graver = SEVERITIES.index(event.severity) > SEVERITIES.index(last.severity)
    return is_graver or event.category != last.category or event.disputed > last.disputed
