"""Reads a large incident's noted posts, and lists its developments and calls for help."""

import math
from hashlib import blake2s

from localevents.detect.describing import headline
from localevents.detect.tracking.developments import Noted
from localevents.detect.tracking.members import instant
from localevents.detect.tracking.tracked_event import TrackedEvent
from localevents.geo.distance import from_space, to_space
from localevents.geo.gazetteer import Gazetteer
from localevents.records import INCIDENTS, Category, Development
from localevents.text.titles import placed

HELP, RESCUE = "Call for help", "Rescue"
CALL_FOR_HELP, HAPPENING = 0.3, 0.5  # by the reader; a missed call is the worse mistake
SAME_M, SAME_S = 2000.0, 6 * 3600.0  # posts on one subject this close together tell of one development
MOST_LISTED, MOST_WAITING = 40, 100


def list_developments(tracked: TrackedEvent, category: Category, gazetteer: Gazetteer) -> None:
    """A call for help is listed at once. Anything else takes a trusted author or two people."""
    inside = tracked.developments
    unread, inside.unread = inside.unread, []
    for noted in unread if category in INCIDENTS else ():
        member = noted.member
        is_listed = any(_is_of(noted, each) for each in inside.listed)
        if member.is_second_hand or not member.may_be_quoted or (is_listed and noted.subject != RESCUE):
            continue
        if member.read().chance("help") >= CALL_FOR_HELP:
            _list(tracked, [Noted(member, HELP)], gazetteer)
        elif member.read().live >= HAPPENING and not is_listed:
            others = [each for each in inside.alone if _is_with(noted, each)]
            if others or member.is_trusted:
                _list(tracked, [*others[-1:], noted], gazetteer)
            else:
                inside.alone = [*inside.alone[1 - MOST_WAITING :], noted]


def _is_with(noted: Noted, other: Noted) -> bool:
    one, two = noted.member, other.member
    is_close = math.dist(one.point, two.point) <= SAME_M and abs(one.time - two.time) <= SAME_S
    return is_close and noted.subject == other.subject and one.voice != two.voice


def _is_of(noted: Noted, listed: Development) -> bool:
    is_alike = listed.title.startswith(noted.subject) and noted.member.time - listed.time.timestamp() <= SAME_S
    return is_alike and math.dist(noted.member.point, to_space(listed.latitude, listed.longitude)) <= 2 * SAME_M


def _list(tracked: TrackedEvent, noted: list[Noted], gazetteer: Gazetteer) -> None:
    inside, members, subject = tracked.developments, [each.member for each in noted], noted[-1].subject
    finest, last = min(members, key=lambda member: member.precision_m), members[-1]
    latitude, longitude = (round(degrees, 5) for degrees in from_space(*finest.point))
    place = gazetteer.describe(latitude, longitude, finest.precision_m)
    head = placed(subject, place)
    development = Development(
        id=blake2s(repr((last.time, last.stored[0])).encode(), digest_size=6).hexdigest(),
        kind="help" if subject == HELP else "development",
        title=headline.title(head, headline.best_phrase(members, last.read().category, head)),
        place=place,
        latitude=latitude,
        longitude=longitude,
        time=instant(last.time),
        examples=tuple(member.example() for member in members),
    )
    inside.listed = [*inside.listed[1 - MOST_LISTED :], development]
    inside.seqs = {each.id: inside.seqs.get(each.id, [member.seq for member in members]) for each in inside.listed}
