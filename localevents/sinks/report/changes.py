"""What changed in an event during a period: by its posts, and by the desk's hand."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from localevents.records import SEVERITIES, Event
from localevents.sinks import desk_phrases
from localevents.store import journal

_STATUSES = {"active": "Flared up again", "ended": "Ended", "merged": "Merged into another", "retracted": "Retracted"}


class Change(NamedTuple):
    """`name` is that of the person who made it, if one did."""

    time: datetime
    event_id: str
    text: str
    name: str | None = None


def changes_of(turns: Sequence[Event], deeds: Sequence[journal.Entry], since: datetime | None) -> list[Change]:
    """`turns` are the event's revisions from the last one before the period, and `deeds` are those of the period."""
    first = turns[0]
    found = [Change(first.detected_at or first.updated_at, first.id, f"Alerted, at {first.severity} severity")]
    corrected_to = {deed.value for deed in deeds if deed.action == "category"}
    by_hand = {f"Now taken for: {category}" for category in corrected_to}
    by_hand |= {_STATUSES["merged"] for deed in deeds if deed.action == "merged"}
    for before, after in pairwise(turns):
        found += [Change(after.updated_at, after.id, text) for text in _turns(before, after) if text not in by_hand]
    if since and first.updated_at < since and (last := turns[-1]).authors > first.authors:
        found.append(Change(last.updated_at, last.id, f"Grew from {first.authors:,} to {last.authors:,} people"))
    # An event that dwindles may end and flare up many times, and only the last of those is news.
    flickers = [change for change in found if change.text in _STATUSES.values()][:-1]
    found = [change for change in found if change not in flickers and (not since or change.time >= since)]
    found += [Change(deed.time, deed.event_id, desk_phrases.deed(deed), deed.name) for deed in deeds]
    return sorted(found, key=lambda change: change.time)


def _turns(before: Event, after: Event) -> Iterator[str]:
    if after.status != before.status:
        yield _STATUSES[after.status]
    if after.severity != before.severity:
        rose = SEVERITIES.index(after.severity) > SEVERITIES.index(before.severity)
        yield f"{'Rose' if rose else 'Fell'} to {after.severity} severity"
    if after.category != before.category:
        yield f"Now taken for: {after.category}"
    if after.basis == "official" != before.basis:
        yield "A trusted account reported it"
    elif after.confirmed and not before.confirmed:
        yield "Another source bore it out"
    if after.disputed != before.disputed:
        yield "Some of its posts deny it" if after.disputed else "No longer disputed"
    known = {turn.id for turn in before.developments}
    yield from (desk_phrases.development(turn) for turn in after.developments if turn.id not in known)
