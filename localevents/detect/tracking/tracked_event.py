"""What the engine holds on one happening."""

import math

import numpy as np
from msgspec import Struct, field

from localevents.detect.hearing.spots import Point, Spot
from localevents.detect.scales import SCALES, finest_scale, radius_m
from localevents.detect.tracking import life
from localevents.detect.tracking.developments import Developments
from localevents.detect.tracking.members import Member, category_votes, copy_members
from localevents.detect.tracking.motion import Motion
from localevents.detect.window import Window
from localevents.geo.distance import to_space
from localevents.records import INCIDENTS, Category, Event, Signal, Status
from localevents.text.table import TABLE_CATEGORIES

FIRST_KEPT, LATEST_KEPT = 12, 36  # members kept whole, to describe it from
ALL_SAMPLED, SAMPLE_STEP = 1000, 32  # past this many posts, only some are worth copying
CATEGORY_LEAD = 1.5  # a change of category alerts again, so the new one must clearly lead
REACH, WIDEST_REACH = 1.5, 3.0  # times its extent or its scale's radius
SHARE_A_BUILDING = ("gathering", "other")
NEWCOMERS_TIMED = 256
EARLY_S = 3600.0  # a late post from this long before its first can still be of it


class TrackedEvent(Struct, kw_only=True):
    number: int
    id: str
    scale: int
    status: Status = "watching"
    score: float = 0.0
    signals: dict[str, Signal] = field(default_factory=dict)
    detected_at: float | None = None
    merged_into: str | None = None
    feeds: str | None = None  # the event that a person merged it into
    late: bool = False
    by_reports: bool = False  # it was found by what posts say, and not by a cluster of their coordinates
    in_area: bool = False
    tags: set[int] = field(default_factory=set)  # the terms that marked its first witnesses, if they can be told apart

    sample: list[Member] = field(default_factory=list)
    read: list[Member] = field(default_factory=list)  # those with coordinates that the reader was given
    denials: list[Member] = field(default_factory=list)  # reports that it is not so, which are no members
    voices: dict[int, int] = field(default_factory=dict)  # by member's seq
    people: set[int] = field(default_factory=set)
    votes: list[int] = field(default_factory=lambda: [0] * len(TABLE_CATEGORIES))
    started_at: float = math.inf
    latest_written_at: float = 0.0
    last_post_at: float = 0.0  # on the stream's clock, as are the newcomers'
    newcomers_at: list[float] = field(default_factory=list)
    unreported: list[int] = field(default_factory=list)
    developments: Developments = field(default_factory=Developments)

    # As of the last revision.
    event: Event | None = None
    revised_at: float = 0.0
    worded_at: float = 0.0
    worded_posts: int = 0
    held_category: int | None = None
    phrase: str = ""
    centre: Point = (0.0, 0.0, 0.0)
    spots: list[Spot] = field(default_factory=list)  # the places that its reports agree on, the best first
    keys: list[int] = field(default_factory=list)
    motion: Motion | None = None
    track: list[tuple[float, Point]] = field(default_factory=list)

    @classmethod
    def resuming(cls, event: Event, number: int) -> "TrackedEvent":
        """For a stored event, as yet without members."""
        revised_at, centre = event.updated_at.timestamp(), to_space(event.latitude, event.longitude)
        return cls(
            number=number,
            id=event.id,
            scale=min(finest_scale(REACH * event.radius_m), SCALES - 1),
            status=event.status,
            score=event.score,
            signals=event.signals,
            detected_at=event.detected_at.timestamp() if event.detected_at else None,
            late=event.late,
            started_at=event.started_at.timestamp(),
            latest_written_at=revised_at,
            last_post_at=revised_at,
            newcomers_at=[revised_at],
            developments=Developments(listed=list(event.developments)),
            event=event,
            revised_at=revised_at,
            held_category=table_index(event.category),
            phrase=event.title.partition(": ")[2],
            centre=centre,
            spots=[Spot(0, "", centre, event.radius_m, 1.0, 1.0)],
            track=[(time.timestamp(), to_space(lat, lon)) for time, lat, lon in event.track],
        )

    @property
    def is_alerted(self) -> bool:
        return self.detected_at is not None

    @property
    def table_category(self) -> int:
        """What its posts sound like to the word table, by which posts with coordinates are matched to it."""
        if self.by_reports and self.event:
            return table_index(self.event.category)
        leader, held = max(range(len(TABLE_CATEGORIES)), key=self.votes.__getitem__), self.held_category
        return leader if held is None or self.votes[leader] > CATEGORY_LEAD * self.votes[held] else held

    @property
    def kind(self) -> Category:
        """The category that sets how long it lasts."""
        return self.event.category if self.by_reports and self.event else TABLE_CATEGORIES[self.table_category]

    @property
    def is_gathering(self) -> bool:
        return self.kind not in INCIDENTS

    @property
    def reach_m(self) -> float:
        extent = self.event.radius_m if self.event else 0.0
        return min(REACH * max(extent, radius_m(self.scale)), WIDEST_REACH * radius_m(self.scale))

    @property
    def tag_users(self) -> set[int]:
        if not self.tags:
            return set()
        return {member.voice for member in self.sample if any(term.key in self.tags for term in member.terms)}

    def is_apart_from(self, tags: set[int], voices: set[int]) -> bool:
        """Two congresses in one building have their own hashtags and their own people. One stadium crowd has many."""
        if not (self.kind in SHARE_A_BUILDING and self.tags and tags and self.tags.isdisjoint(tags)):
            return False
        return voices.isdisjoint(self.tag_users)

    def undergo(self, cause: life.Cause) -> bool:
        """Returns whether its status changed."""
        before, self.status = self.status, life.CHANGES.get((self.status, cause), self.status)
        return before != self.status

    def quiet_until(self) -> float:
        """When it moves on if no more posts come."""
        if self.status == "watching":
            return self.revised_at + life.WATCH_S
        last = life.last_sign(self.kind, self.last_post_at, self.newcomers_at[-1])
        if self.status == "active":
            return last + life.quiet_s(self.kind)
        return last + life.remembered_s(self.kind, self.scale, self.latest_written_at - self.started_at)

    def period(self) -> tuple[float, float]:
        """When a post that comes out of its time must have been written, to be of it."""
        remembered_s = life.remembered_s(self.kind, self.scale, self.latest_written_at - self.started_at)
        return self.started_at - EARLY_S, self.latest_written_at + remembered_s

    def take(self, window: Window, posts: np.ndarray) -> None:
        """Adds posts of the window that are not members yet, oldest first."""
        ranks = np.arange(len(self.voices), len(self.voices) + len(posts))
        clocks = np.maximum(posts["clock"], posts["time"]).tolist()
        self._count(posts["seq"].tolist(), posts["voice"].tolist(), posts["time"].tolist(), clocks)
        self.votes = [held + new for held, new in zip(self.votes, category_votes(posts), strict=True)]
        self.developments.notice(window, posts, ranks)
        posts = posts.compress((ranks < ALL_SAMPLED) | (ranks % SAMPLE_STEP == 0))
        if len(posts) > FIRST_KEPT + LATEST_KEPT:
            posts = np.concatenate([posts[:FIRST_KEPT], posts[-LATEST_KEPT:]])
        if len(posts):
            self._keep(copy_members(window, posts))

    def take_reports(self, reports: list[Member], now: float) -> None:
        reports = [report for report in reports if report.seq not in self.voices]
        for report in reports:
            self.developments.notice_report(report, len(self.voices))
            self._count([report.seq], [report.voice], [report.time], [now])
        self._keep(reports)

    def absorb(self, other: "TrackedEvent") -> None:
        self._keep([member for member in other.sample if member.seq not in self.voices])
        self.count_in(other)
        self.votes = [own + theirs for own, theirs in zip(self.votes, other.votes, strict=True)]
        self.scale = max(self.scale, other.scale)
        self.developments.absorb(other.developments)

    def count_in(self, other: "TrackedEvent") -> None:
        """Its posts become members, with no say in what and where this event is."""
        self.unreported += [seq for seq in other.voices if seq not in self.voices]
        self.voices |= other.voices
        self.people |= other.people
        self.started_at = min(self.started_at, other.started_at)
        self.latest_written_at = max(self.latest_written_at, other.latest_written_at)
        self.last_post_at = max(self.last_post_at, other.last_post_at)
        self.newcomers_at = sorted({*self.newcomers_at, *other.newcomers_at})[-NEWCOMERS_TIMED:]

    def holds_any(self, seqs: set[int]) -> bool:
        return not self.voices.keys().isdisjoint(seqs) or any(denial.seq in seqs for denial in self.denials)

    def drop(self, seqs: set[int]) -> None:
        self.sample = [member for member in self.sample if member.seq not in seqs]
        self.read = [member for member in self.read if member.seq not in seqs]
        self.denials = [member for member in self.denials if member.seq not in seqs]
        self.unreported = [seq for seq in self.unreported if seq not in seqs]
        self.voices = {seq: voice for seq, voice in self.voices.items() if seq not in seqs}
        self.people = set(self.voices.values())
        self.developments.drop(seqs)

    def _count(self, seqs: list[int], voices: list[int], times: list[float], clocks: list[float]) -> None:
        for voice, clock in zip(voices, clocks, strict=True):
            if voice not in self.people:
                self.people.add(voice)
                self.newcomers_at.append(max(clock, self.newcomers_at[-1] if self.newcomers_at else clock))
        del self.newcomers_at[:-NEWCOMERS_TIMED]
        self.voices.update(zip(seqs, voices, strict=True))
        self.unreported += seqs
        self.started_at, self.latest_written_at = min(self.started_at, *times), max(self.latest_written_at, *times)
        self.last_post_at = max(self.last_post_at, *clocks)

    def _keep(self, members: list[Member]) -> None:
        self.sample = sorted(self.sample + members, key=lambda member: member.seq)
        del self.sample[FIRST_KEPT:-LATEST_KEPT]


def table_index(category: Category) -> int:
    return TABLE_CATEGORIES.index(category if category in TABLE_CATEGORIES else "other")
