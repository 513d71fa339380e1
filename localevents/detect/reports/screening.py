"""Which reports from outside the user's area are read. Reading takes milliseconds, and the world names its towns all
day, so the word table must first find something that a report could be part of."""

import math

from localevents.detect.categories import TRAITS
from localevents.detect.tracking.members import Member, meanings
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.records import INCIDENTS
from localevents.text.table import TABLE_CATEGORIES

PLAINLY_HAPPENING = 0.8  # by the word table; of fainter posts about no incident, the reader bears out one in forty
LIKE_SUBJECTS = 0.5  # the cosine of two posts' meanings
FIRST_COMPARED = 4  # of an event's posts


def could_be_with(report: Member, other: Member) -> bool:
    reach_m = report.precision_m + other.precision_m + TRAITS["outage"].reach_m
    return math.dist(report.point, other.point) <= reach_m and _are_alike(report, other)


def is_worth_reading(report: Member, waiting: list[Member], events: list[TrackedEvent]) -> bool:
    """It takes a like event nearby, a second person on the same kind of incident, or a third who sounds like news."""
    if not _sounds_like_news(report):
        return any(_share_a_thread(report, member) for event in events for member in event.sample)
    others = [each for each in waiting if each.voice != report.voice and _sounds_like_news(each)]
    is_seconded = _is_incident(report) and any(each.table_category == report.table_category for each in others)
    is_known = any(_are_alike(report, member) for event in events for member in event.sample[:FIRST_COMPARED])
    return is_known or is_seconded or len({each.voice for each in others}) >= 2


def _are_alike(report: Member, other: Member) -> bool:
    if _is_incident(report) and report.table_category == other.table_category:
        return True
    one, two = meanings([report, other])
    return one @ two >= LIKE_SUBJECTS or _share_a_thread(report, other)


def _share_a_thread(report: Member, other: Member) -> bool:
    return bool(report.hearing and other.hearing and report.hearing.thread == other.hearing.thread)


def _sounds_like_news(report: Member) -> bool:
    return _is_incident(report) or report.happening >= PLAINLY_HAPPENING


def _is_incident(report: Member) -> bool:
    return TABLE_CATEGORIES[report.table_category] in INCIDENTS
