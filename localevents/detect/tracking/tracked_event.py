"""What the tracker holds on one happening, and how that becomes an event."""

import math
from datetime import datetime
from statistics import median

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.scales import SCALES, finest_scale, radius_m
from localevents.detect.tracking import summaries
from localevents.detect.tracking.evidence import severity
from localevents.detect.tracking.members import Member, Point, category_votes, copy_members
from localevents.detect.tracking.motion import Motion
from localevents.detect.window import Window
from localevents.geo.distance import from_space, to_space
from localevents.geo.gazetteer import Gazetteer
from localevents.records import SEVERITIES, Event, Signal, Status, from_micros
from localevents.text.table import TABLE_CATEGORIES

FIRST_KEPT, LATEST_KEPT = 12, 36  # members kept whole, to describe it from
ALL_SAMPLED, SAMPLE_STEP = 10_000, 16  # past this many posts, only some are worth copying
LEAST_RADIUS_M = 100.0
CATEGORY_LEAD = 1.5  # a change of category alerts again, so the new one must clearly lead
LONGEST_TRACK = 200
SETTLED_PEOPLE = 6
REWORD_GROWTH, REWORD_S = 1.1, 3600.0  # a few more posts change a large event's numbers, but hardly its words
STRAGGLER = 3.0  # times as far out as most witnesses


def instant(seconds: float) -> datetime:
    return from_micros(round(seconds * 1e6))


class TrackedEvent(Struct, kw_only=True):
    number: int
    id: str
    scale: int
    status: Status = "watching"
    score: float = 0.0
    signals: dict[str, Signal] = field(default_factory=dict)
    detected_at: float | None = None
    merged_into: str | None = None
    by_name: bool = False  # its first witnesses were placed by what they said
    tags: set[int] = field(default_factory=set)  # the terms that marked its first witnesses, if they can be told apart

    sample: list[Member] = field(default_factory=list)
    voices: dict[int, int] = field(default_factory=dict)  # by member's seq
    people: set[int] = field(default_factory=set)
    votes: list[int] = field(default_factory=lambda: [0] * len(TABLE_CATEGORIES))
    started_at: float = math.inf
    last_post_at: float = 0.0
    unreported: list[int] = field(default_factory=list)

    # As of the last revision.
    event: Event | None = None
    revised_at: float = 0.0
    worded_at: float = 0.0
    worded_posts: int = 0
    centre: Point = (0.0, 0.0, 0.0)
    keys: list[int] = field(default_factory=list)
    motion: Motion | None = None
    track: list[tuple[float, Point]] = field(default_factory=list)

    @classmethod
    def resuming(cls, event: Event, number: int) -> "TrackedEvent":
        """A case for a stored event, as yet without members."""
        revised_at = event.updated_at.timestamp()
        return cls(
            number=number,
            id=event.id,
            scale=min(finest_scale(1.5 * event.radius_m), SCALES - 1),
            status=event.status,
            score=event.score,
            signals=event.signals,
            detected_at=event.detected_at.timestamp() if event.detected_at else None,
            started_at=event.started_at.timestamp(),
            last_post_at=revised_at,
            event=event,
            revised_at=revised_at,
            centre=to_space(event.latitude, event.longitude),
            track=[(time.timestamp(), to_space(lat, lon)) for time, lat, lon in event.track],
        )

    @property
    def category(self) -> int:
        leader = max(range(len(TABLE_CATEGORIES)), key=self.votes.__getitem__)
        if self.event is None or self.event.detected_at is None:
            return leader
        held = TABLE_CATEGORIES.index(self.event.category)
        return leader if self.votes[leader] > CATEGORY_LEAD * self.votes[held] else held

    @property
    def is_gathering(self) -> bool:
        return self.category >= FIRST_GATHERING

    @property
    def reach_m(self) -> float:
        extent = self.event.radius_m if self.event else 0.0
        return min(max(1.5 * extent, 1.5 * radius_m(self.scale)), 3 * radius_m(self.scale))

    @property
    def tag_users(self) -> set[int]:
        return {member.voice for member in self.sample if any(term.key in self.tags for term in member.terms)}

    def is_apart_from(self, tags: set[int], voices: set[int]) -> bool:
        """Two congresses in one building have their own hashtags and their own people."""
        if not (self.is_gathering and self.tags and tags and self.tags.isdisjoint(tags)):
            return False
        return voices.isdisjoint(self.tag_users)

    def take(self, window: Window, posts: np.ndarray) -> None:
        """Adds posts that are not members yet, oldest first."""
        seqs, voices = posts["seq"].tolist(), posts["voice"].tolist()
        self.voices.update(zip(seqs, voices, strict=True))
        self.people.update(voices)
        self.unreported += seqs
        self.votes = [held + new for held, new in zip(self.votes, category_votes(posts), strict=True)]
        self.started_at = min(self.started_at, *posts["time"].tolist())
        self.last_post_at = max(self.last_post_at, *posts["clock"].tolist())
        ranks = np.arange(len(self.voices) - len(posts), len(self.voices))
        posts = posts.compress((ranks < ALL_SAMPLED) | (ranks % SAMPLE_STEP == 0))
        if len(posts) > FIRST_KEPT + LATEST_KEPT:
            posts = np.concatenate([posts[:FIRST_KEPT], posts[-LATEST_KEPT:]])
        if len(posts):
            self._keep(copy_members(window, posts))

    def absorb(self, other: "TrackedEvent") -> None:
        self._keep([member for member in other.sample if member.seq not in self.voices])
        self.unreported += [seq for seq in other.voices if seq not in self.voices]
        self.voices |= other.voices
        self.people |= other.people
        self.votes = [own + theirs for own, theirs in zip(self.votes, other.votes, strict=True)]
        self.started_at, self.scale = min(self.started_at, other.started_at), max(self.scale, other.scale)
        self.last_post_at = max(self.last_post_at, other.last_post_at)

    def drop(self, seqs: set[int]) -> None:
        self.sample = [member for member in self.sample if member.seq not in seqs]
        self.unreported = [seq for seq in self.unreported if seq not in seqs]
        self.voices = {seq: voice for seq, voice in self.voices.items() if seq not in seqs}
        self.people = set(self.voices.values())

    def _keep(self, members: list[Member]) -> None:
        self.sample = sorted(self.sample + members, key=lambda member: member.seq)
        del self.sample[FIRST_KEPT:-LATEST_KEPT]

    def recount(self, now: float) -> Event | None:
        """The next revision, if only the numbers are out of date."""
        last = self.event
        if last is None or last.status != self.status or (self.motion and self.motion.moving):
            return None
        if len(self.voices) >= REWORD_GROWTH * self.worded_posts or now >= self.worded_at + REWORD_S:
            return None
        level = severity(last.category, len(self.people))
        if TABLE_CATEGORIES[self.category] != last.category or SEVERITIES.index(level) > SEVERITIES.index(
            last.severity
        ):
            return None
        counts = {"authors": len(self.people), "posts": len(self.voices), "score": round(self.score, 3)}
        times = {"started_at": instant(self.started_at), "updated_at": instant(now)}
        return replace(last, revision=last.revision + 1, **counts, **times)

    def describe(self, now: float, gazetteer: Gazetteer, words: list[summaries.Keyword] | None = None) -> Event:
        """The next revision."""
        last, self.worded_at, self.worded_posts = self.event, now, len(self.voices)
        words = summaries.keywords(self.sample) if words is None else words
        self.keys = [word.key for word in words if word.people > 1 and word.people >= words[0].people / 3]
        if self.sample or last is None:
            extent = self._locate()
            latitude, longitude = (round(degrees, 5) for degrees in from_space(*self.centre))
        else:
            latitude, longitude, extent = last.latitude, last.longitude, last.radius_m
        place = gazetteer.describe(latitude, longitude, extent)
        category = TABLE_CATEGORIES[self.category]
        level = severity(category, len(self.people))
        if last and last.detected_at and last.category == category:
            level = max(level, last.severity, key=SEVERITIES.index)
        return Event(
            id=self.id,
            revision=last.revision + 1 if last else 1,
            status=self.status,
            title=summaries.title(category, place, words, self.sample),
            place=place,
            keywords=tuple(word.spelling for word in words),
            category=category,
            score=round(self.score, 3),
            severity=level,
            latitude=latitude,
            longitude=longitude,
            radius_m=extent,
            started_at=instant(self.started_at),
            detected_at=None if self.detected_at is None else instant(self.detected_at),
            updated_at=instant(now),
            ended_at=None if self.status in ("watching", "active") else instant(now),
            authors=len(self.people),
            posts=len(self.voices),
            signals=self.signals,
            examples=summaries.examples(self.sample, words) if self.sample else (),
            actors=summaries.actors_of(self.sample, place) if self.detected_at is not None else (),
            merged_into=self.merged_into,
            track=tuple((instant(time), *from_space(*point)) for time, point in self.track)
            if self._moved(extent)
            else (),
        )

    def _locate(self) -> float:
        """Sets the centre, one vote a person, and returns the radius that holds nine in ten of them, bar stragglers."""
        finest = max(self.scale, min(member.scale for member in self.sample))
        placed = [member for member in self.sample if member.scale <= finest]
        points = {member.voice: member.point for member in placed}.values()
        x, y, z = (median(axis) for axis in zip(*points, strict=True))
        self.centre = x, y, z
        distances = sorted(math.dist(point, self.centre) for point in points)
        vagueness = median(member.precision_m for member in placed)
        held = min(distances[(9 * len(distances) - 1) // 10], STRAGGLER * distances[3 * len(distances) // 5])
        extent = float(round(max(held, vagueness, LEAST_RADIUS_M), -1))
        if len(distances) >= SETTLED_PEOPLE:  # a wide circle may have found it, though its witnesses stand close
            self.scale = min(self.scale, finest_scale(max(1.5 * held, vagueness)))
        if self.detected_at is not None:
            self._follow_motion(placed, max(extent / 2, radius_m(self.scale) / 2))
        return extent

    def _follow_motion(self, placed: list[Member], scatter_m: float) -> None:
        motion = self.motion = self.motion or Motion.starting(placed[0].time, placed[0].point, scatter_m)
        for member in placed:
            if member.time > motion.time:
                motion.observe(member.time, member.point, scatter_m)
        if not self.track or math.dist(motion.point, self.track[-1][1]) > scatter_m / 2:
            self.track.append((motion.time, motion.point))
            self.track = self.track[::2] if len(self.track) > LONGEST_TRACK else self.track
        if motion.moving:
            self.centre = motion.point

    def _moved(self, extent: float) -> bool:
        if self.event and self.event.track:
            return True
        far = len(self.track) > 2 and math.dist(self.track[0][1], self.track[-1][1]) > extent
        return far and self.motion is not None and self.motion.moving
