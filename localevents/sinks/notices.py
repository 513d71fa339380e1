"""Which changes to an event are worth telling someone, given what they were told before."""

from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from localevents.records import SEVERITIES, Category, Development, Event, Severity

Reason = Literal[
    "new", "escalated", "reclassified", "matched", "corrected", "disputed", "upheld", "retracted",
    "ended", "resumed", "merged", "ongoing", "revised", "test",
]  # fmt: skip

# Of stream time. The engine can reopen an event two days after its end, on posts that come two days late.
ENDED_KEPT = timedelta(days=5)
DEVELOPMENTS_KEPT = 2000


class Match(Struct, frozen=True):
    """A watch that an event meets. The distance is between their centres, if the watch is a circle."""

    name: str
    distance_m: int | None = None


Sent = tuple[tuple[int, datetime], ...]  # the revision and time of each notice that a sink had about an event


class Decision(Struct, frozen=True):
    """What a change meant to a sink that then refused it. By the time it is sent again, it is news no longer."""

    reason: Reason
    watches: tuple[Match, ...]
    earlier: Sent


class Change(Struct, frozen=True):
    """A row of the outbox. Rows outlive upgrades, so a new field needs a default."""

    event: Event
    alert: bool
    watches: tuple[Match, ...] = ()
    refused_as: Decision | None = None


class Notice(Struct, frozen=True):
    """A message about an event. One that is no news to its sink has the reason `revised`."""

    reason: Reason
    event: Event
    watches: tuple[Match, ...] = ()
    earlier: Sent = ()
    alert: bool = False
    developments: tuple[Development, ...] = ()  # those that the sink has not had
    held_s: float = 0  # how long it waited in the outbox, if that made it late
    announced: str | None = None  # what the diary says of it

    @property
    def closing(self) -> bool:
        return self.event.status != "active"

    @property
    def wakes(self) -> bool:
        """Programs follow an event's whole life. People hear only news, or that what they heard no longer stands."""
        return self.reason not in ("ended", "resumed", "merged", "ongoing", "revised")

    @property
    def raises_alarm(self) -> bool:
        return self.reason in ("new", "escalated", "reclassified", "matched", "test")

    @property
    def marked_event(self) -> Event:
        return replace(self.event, late=True) if self.held_s else self.event

    def to_json(self) -> bytes:
        """The event, with more fields."""
        more = {"reason": self.reason, "watches": self.watches, "announced": self.announced}
        return msgspec.json.encode(asdict(self.marked_event) | more)


class _Told(Struct, frozen=True):
    severity: Severity
    category: Category
    watches: dict[str, Severity]  # what each fired for: an event can escalate while it is outside one
    notices: Sent
    ended: bool
    disputed: bool = False
    corrections: int = 0


class Memory:
    """What one sink has been told about each event that is open, or may yet flare up again."""

    def __init__(self, stored: str | None, renew_after: timedelta | None = None) -> None:
        """With `renew_after`, an event that goes on is told again after that long."""
        self._renew_after = renew_after
        self._told = msgspec.json.decode(stored or "{}", type=dict[str, _Told])

    def notice(self, change: Change) -> Notice | None:
        event, told = change.event, self._told.get(change.event.id)
        if told is None:
            is_news = event.status == "active" and (change.alert or change.watches)
            return Notice("new", event, change.watches) if is_news else None
        known = tuple(map(Match, told.watches))
        if event.status == "ended" and told.ended:
            return None
        if event.status in ("ended", "merged", "retracted"):
            return Notice(event.status, event, known, told.notices)
        if change.alert and _is_above(event.severity, told.severity):
            return Notice("escalated", event, change.watches, told.notices)
        if change.alert and event.category != told.category:
            return Notice("reclassified", event, change.watches, told.notices)
        if due := tuple(match for match in change.watches if _is_above(event.severity, told.watches.get(match.name))):
            reason: Reason = "escalated" if any(match.name in told.watches for match in due) else "matched"
            return Notice(reason, event, due, told.notices)
        if event.disputed != told.disputed:
            return Notice("disputed" if event.disputed else "upheld", event, known, told.notices)
        if event.corrections > told.corrections:
            return Notice("corrected", event, known, told.notices)
        if told.ended:
            return Notice("resumed", event, change.watches, told.notices)
        if self._renew_after and event.updated_at - told.notices[-1][1] >= self._renew_after:
            return Notice("ongoing", event, known, told.notices)
        return None

    def record(self, notice: Notice) -> str:
        """Notes that the sink has had the notice, and returns the whole memory, to be stored."""
        event = notice.event
        before = self._told.pop(event.id, None)
        if event.status in ("active", "ended"):
            watches = dict(before.watches) if before else {}
            news = before if before and not notice.raises_alarm else event
            for match in notice.watches if notice.raises_alarm else ():
                if _is_above(event.severity, watches.get(match.name)):
                    watches[match.name] = event.severity
            notices = (*notice.earlier, (event.revision, event.updated_at))
            ended, said = event.status == "ended", before if before and not notice.wakes else event
            self._told[event.id] = _Told(
                news.severity, news.category, watches, notices, ended, said.disputed, said.corrections
            )
        self._told = {
            key: told
            for key, told in self._told.items()
            if not told.ended or event.updated_at - told.notices[-1][1] < ENDED_KEPT
        }
        return msgspec.json.encode(self._told).decode()


class SentDevelopments:
    """The ids of the developments and calls for help that a sink has had, with those last seen at the end."""

    def __init__(self, stored: str | None) -> None:
        self._ids = dict.fromkeys(msgspec.json.decode(stored or "[]", type=list[str]))

    def unsent(self, event: Event) -> tuple[Development, ...]:
        return tuple(each for each in event.developments if each.id not in self._ids)

    def record(self, event: Event) -> str:
        for development in event.developments:
            self._ids.pop(development.id, None)
            self._ids[development.id] = None
        self._ids = dict.fromkeys(list(self._ids)[-DEVELOPMENTS_KEPT:])
        return msgspec.json.encode(list(self._ids)).decode()


def _is_above(severity: Severity, told: Severity | None) -> bool:
    return told is None or SEVERITIES.index(severity) > SEVERITIES.index(told)
