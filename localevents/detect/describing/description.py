"""Puts an event's next revision together."""

from collections import Counter
from functools import lru_cache

from msgspec.structs import replace

from localevents.detect.describing import headline
from localevents.detect.describing.assessment import (
    SHELTER,
    Assessment,
    assess,
    is_a_shelter,
    is_plainly_grave,
    severity_by_size,
)
from localevents.detect.describing.examples import examples
from localevents.detect.describing.keywords import Keyword, bare, keywords
from localevents.detect.describing.position import Position, has_moved, locate
from localevents.detect.describing.turns import list_developments
from localevents.detect.hearing.town_map import TownMap
from localevents.detect.lessons import Lessons
from localevents.detect.tracking.developments import LARGE, MOST_CELLS, cell_centre
from localevents.detect.tracking.members import Member, instant
from localevents.detect.tracking.tracked_event import TrackedEvent, table_index
from localevents.geo.distance import from_space
from localevents.geo.gazetteer import Gazetteer
from localevents.records import INCIDENTS, SEVERITIES, Event
from localevents.text.actors import actors
from localevents.text.titles import NOUNS

REWORD_GROWTH, REWORD_S = 1.1, 3600.0  # a few more posts change a large event's numbers, but hardly its words
WELL_KNOWN = 1000  # posts; a smaller event is assessed again whenever one may tell of harm
KEY_SHARE = 1 / 3  # of the people who use the first keyword; a rarer one lets no post join
DISTRICT_M = 1500.0
CELLS_NAMED, DISTRICTS_LISTED = 150, 20


class Describer:
    def __init__(self, gazetteer: Gazetteer, town: TownMap | None, lessons: Lessons) -> None:
        self._gazetteer, self._town, self._lessons = gazetteer, town, lessons
        self._district_of = lru_cache(MOST_CELLS)(lambda cell: gazetteer.describe(*cell_centre(cell), DISTRICT_M))

    def recount(self, tracked: TrackedEvent, now: float) -> Event | None:
        """The next revision, if only its numbers and developments are out of date."""
        last = tracked.event
        if last is None or last.status != tracked.status or (tracked.motion and tracked.motion.moving):
            return None
        if len(tracked.voices) >= REWORD_GROWTH * tracked.worded_posts or now >= tracked.worded_at + REWORD_S:
            return None
        is_graver = SEVERITIES.index(severity_by_size(last.category, len(tracked.people))) > SEVERITIES.index(
            last.severity
        )
        is_cued = tracked.developments.unread or len(tracked.voices) <= LARGE  # until then, no cue is noted
        may_be_graver = (is_cued or tracked.by_reports) and len(tracked.voices) < WELL_KNOWN
        if is_graver or may_be_graver or tracked.table_category != tracked.held_category:
            return None
        list_developments(tracked, last.category, self._gazetteer)
        return replace(
            last,
            revision=last.revision + 1,
            authors=len(tracked.people),
            posts=len(tracked.voices),
            score=round(tracked.score, 3),
            started_at=instant(tracked.started_at),
            updated_at=instant(max(now, tracked.detected_at or now)),
            developments=tuple(tracked.developments.listed),
        )

    def describe(self, tracked: TrackedEvent, now: float, words: list[Keyword] | None = None) -> Event:
        last, sample = tracked.event, tracked.sample
        tracked.worded_at, tracked.worded_posts = now, len(tracked.voices)
        words = keywords(sample) if words is None else words
        tracked.keys = [word.key for word in words if word.people > 1 and word.people >= words[0].people * KEY_SHARE]
        assessment = assess(tracked, self._lessons)
        if sample or last is None:
            position = locate(tracked, assessment.category, self._town.everywhere if self._town else None)
            latitude, longitude = (round(degrees, 5) for degrees in from_space(*tracked.centre))
            place = self._place(tracked, position, latitude, longitude)
        else:
            latitude, longitude, place = last.latitude, last.longitude, last.place
            position = Position(last.radius_m, last.approximate)
        shown, quotable = examples(sample, words), [member for member in sample if member.may_be_quoted]
        at_a_venue = [] if position.approximate or position.radius_m > DISTRICT_M else sample
        noun = SHELTER if assessment.category == "other" and is_a_shelter(tracked) else NOUNS[assessment.category]
        head = headline.head(noun, place, at_a_venue, is_a_spot=position.is_a_spot)
        if tracked.is_alerted:
            if (
                not last
                or (last.category, last.severity) != assessment[:2]
                or not _still_fits(tracked.phrase, head, shown)
            ):
                tracked.phrase = _phrase(tracked, assessment, shown, words, head)
            list_developments(tracked, assessment.category, self._gazetteer)
        when = instant(max(now, tracked.detected_at or now))
        moved = has_moved(tracked, position.radius_m)
        event = Event(
            **assessment._asdict(),
            id=tracked.id,
            revision=last.revision + 1 if last else 1,
            status=tracked.status,
            title=headline.title(head, tracked.phrase),
            place=place,
            keywords=tuple(word.spelling for word in words),
            score=round(tracked.score, 3),
            latitude=latitude,
            longitude=longitude,
            radius_m=position.radius_m,
            approximate=position.approximate,
            started_at=instant(tracked.started_at),
            detected_at=None if tracked.detected_at is None else instant(tracked.detected_at),
            updated_at=when,
            ended_at=None if tracked.status in ("watching", "active") else when,
            late=tracked.late,
            authors=len(tracked.people),
            posts=len(tracked.voices),
            signals=tracked.signals,
            examples=tuple(member.example() for member in sorted(shown, key=lambda member: (member.time, member.seq))),
            actors=actors([each.text for each in quotable], [each.voice for each in quotable], place)
            if tracked.is_alerted and quotable
            else (),
            merged_into=tracked.merged_into,
            track=tuple((instant(time), *from_space(*point)) for time, point in tracked.track) if moved else (),
            developments=tuple(tracked.developments.listed),
            districts=self._districts(tracked) if position.radius_m > DISTRICT_M else {},
        )
        if tracked.is_alerted:
            tracked.held_category = table_index(event.category) if tracked.by_reports else tracked.table_category
        return event

    def _place(self, tracked: TrackedEvent, position: Position, latitude: float, longitude: float) -> str:
        if not position.name:
            return self._gazetteer.describe(latitude, longitude, position.radius_m)
        town = self._gazetteer.town_at(latitude, longitude)
        return (
            position.name
            if (position.approximate and not position.is_a_spot) or town in position.name
            else f"{position.name}, {town}"
        )

    def _districts(self, tracked: TrackedEvent) -> dict[str, int]:
        counts: Counter[str] = Counter()
        busiest = sorted(tracked.developments.cells.items(), key=lambda item: (-item[1], item[0]))
        for cell, posts in busiest[:CELLS_NAMED]:
            counts[self._district_of(cell)] += posts
        return dict(counts.most_common(DISTRICTS_LISTED)) if len(counts) > 1 else {}


def _phrase(tracked: TrackedEvent, assessment: Assessment, shown: list[Member], words: list[Keyword], head: str) -> str:
    category = assessment.category
    if category not in INCIDENTS:
        if assessment.severity == "high" and (harmed := list(filter(is_plainly_grave, shown))):
            return headline.best_phrase(harmed, category, head)
        if (occasion := headline.occasion(words, category, head)) or not tracked.by_reports:
            return occasion
    return headline.best_phrase(shown, category, head)


def _still_fits(phrase: str, head: str, shown: list[Member]) -> bool:
    """A title quotes only what the alert shows, so that erasing a post can be traced to it."""
    return bare(phrase) not in bare(head) and any(
        phrase.split()[-1].encode() in member.text and phrase.split()[0].encode() in member.text for member in shown
    )
