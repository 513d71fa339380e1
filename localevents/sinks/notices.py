"""Which changes to an event are worth telling someone, given what they were told before."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from localevents.records import SEVERITIES, Category, Event, Severity

Reason = Literal["new", "escalated", "reclassified", "matched", "ended", "merged", "retracted", "test"]


class Match(Struct, frozen=True):
    """A watch that an event meets. The distance is between their centres, if the watch is a circle."""

    name: str
    distance_m: int | None = None


class Change(Struct, frozen=True):
    """A row of the outbox. Rows outlive upgrades, so a new field needs a default."""

    event: Event
    alert: bool
    watches: tuple[Match, ...] = ()


class Notice(Struct, frozen=True):
    """A message for people. `earlier` has the revision and time of each one they had about this event."""

    reason: Reason
    event: Event
    watches: tuple[Match, ...] = ()
    earlier: tuple[tuple[int, datetime], ...] = ()

    @property
    def closing(self) -> bool:
        return self.event.status != "active"

    def to_json(self) -> bytes:
        """The event, with two more fields."""
        return msgspec.json.encode(
            msgspec.structs.asdict(self.event) | {"reason": self.reason, "watches": self.watches}
        )


class _Told(Struct, frozen=True):
    severity: Severity
    category: Category
    watches: dict[str, Severity]  # what each fired for: an event can escalate while it is outside one
    notices: tuple[tuple[int, datetime], ...]


class Memory:
    """What one sink has been told about each event that is still open."""

    def __init__(self, stored: str | None) -> None:
        self._told = msgspec.json.decode(stored or "{}", type=dict[str, _Told])

    def notice(self, change: Change) -> Notice | None:
        event, told = change.event, self._told.get(change.event.id)
        if event.status in ("ended", "merged", "retracted"):
            return Notice(event.status, event, tuple(map(Match, told.watches)), told.notices) if told else None
        if told is None:
            return Notice("new", event, change.watches) if change.alert or change.watches else None
        if change.alert and _is_above(event.severity, told.severity):
            return Notice("escalated", event, change.watches, told.notices)
        if change.alert and event.category != told.category:
            return Notice("reclassified", event, change.watches, told.notices)
        due = tuple(match for match in change.watches if _is_above(event.severity, told.watches.get(match.name)))
        reason: Reason = "escalated" if any(match.name in told.watches for match in due) else "matched"
        return Notice(reason, event, due, told.notices) if due else None

    def record(self, notice: Notice) -> str:
        """Notes that the sink has had the notice, and returns the whole memory, to be stored."""
        event = notice.event
        told = self._told.pop(event.id, None)
        if not notice.closing:
            watches = dict(told.watches) if told else {}
            for match in notice.watches:
                if _is_above(event.severity, watches.get(match.name)):
                    watches[match.name] = event.severity
            notices = (*notice.earlier, (event.revision, event.updated_at))
            self._told[event.id] = _Told(event.severity, event.category, watches, notices)
        return msgspec.json.encode(self._told).decode()


def _is_above(severity: Severity, told: Severity | None) -> bool:
    return told is None or SEVERITIES.index(severity) > SEVERITIES.index(told)
