"""Which changes to an event are worth telling someone, given what they were told before."""

from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct

from localevents.records import SEVERITIES, Category, Event, Severity

Reason = Literal["new", "escalated", "reclassified", "matched", "ended", "resumed", "merged", "retracted", "test"]

ENDED_KEPT = timedelta(hours=12)  # of stream time, and longer than the engine can reopen an event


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
    """A message for a sink. `earlier` has the revision and time of each one that it had about this event."""

    reason: Reason
    event: Event
    watches: tuple[Match, ...] = ()
    earlier: tuple[tuple[int, datetime], ...] = ()

    @property
    def closing(self) -> bool:
        return self.event.status != "active"

    @property
    def wakes(self) -> bool:
        """Programs follow an event's whole life. People hear only news, or that what they heard no longer stands."""
        return self.reason not in ("ended", "resumed", "merged")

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
    ended: bool


class Memory:
    """What one sink has been told about each event that is open, or may yet flare up again."""

    def __init__(self, stored: str | None) -> None:
        self._told = msgspec.json.decode(stored or "{}", type=dict[str, _Told])

    def notice(self, change: Change) -> Notice | None:
        event, told = change.event, self._told.get(change.event.id)
        if told is None:
            is_news = event.status == "active" and (change.alert or change.watches)
            return Notice("new", event, change.watches) if is_news else None
        if event.status == "ended" and told.ended:
            return None
        if event.status in ("ended", "merged", "retracted"):
            return Notice(event.status, event, tuple(map(Match, told.watches)), told.notices)
        if change.alert and _is_above(event.severity, told.severity):
            return Notice("escalated", event, change.watches, told.notices)
        if change.alert and event.category != told.category:
            return Notice("reclassified", event, change.watches, told.notices)
        if due := tuple(match for match in change.watches if _is_above(event.severity, told.watches.get(match.name))):
            reason: Reason = "escalated" if any(match.name in told.watches for match in due) else "matched"
            return Notice(reason, event, due, told.notices)
        return Notice("resumed", event, change.watches, told.notices) if told.ended else None

    def record(self, notice: Notice) -> str:
        """Notes that the sink has had the notice, and returns the whole memory, to be stored."""
        event = notice.event
        before = self._told.pop(event.id, None)
        if event.status in ("active", "ended"):
            watches = dict(before.watches) if before else {}
            news = before if before and not notice.wakes else event
            for match in notice.watches if notice.wakes else ():
                if _is_above(event.severity, watches.get(match.name)):
                    watches[match.name] = event.severity
            notices = (*notice.earlier, (event.revision, event.updated_at))
            self._told[event.id] = _Told(news.severity, news.category, watches, notices, event.status == "ended")
        self._told = {
            key: told
            for key, told in self._told.items()
            if not told.ended or event.updated_at - told.notices[-1][1] < ENDED_KEPT
        }
        return msgspec.json.encode(self._told).decode()


def _is_above(severity: Severity, told: Severity | None) -> bool:
    return told is None or SEVERITIES.index(severity) > SEVERITIES.index(told)
