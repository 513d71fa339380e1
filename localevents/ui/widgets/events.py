"""The event list, with its order and its filter."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from rich.style import Style
from textual.content import Content

from localevents.records import EPOCH, SEVERITIES, Event
from localevents.sinks.desk_phrases import handling, marks, signed
from localevents.ui.charts import sparkline
from localevents.ui.data.views import Listed
from localevents.ui.phrases import age, compact, folded, shortened
from localevents.ui.theme import Inks, sign_of
from localevents.ui.widgets.rows import Cell, Column, Rows

_STANDING = {"active": 0, "watching": 1}
_VERDICT_SIGNS = {"confirmed": "✓", "dismissed": "✗"}


def _newest(event: Event) -> float:
    return -(event.detected_at or event.started_at).timestamp()


ORDERS: dict[str, Callable[[Event], Any]] = {
    "newest": lambda event: (_STANDING.get(event.status, 2), _newest(event)),
    "severity": lambda event: (-SEVERITIES.index(event.severity), _newest(event)),
    "people": lambda event: (-event.authors, _newest(event)),
    "score": lambda event: (-event.score, _newest(event)),
    "category": lambda event: (event.category, _newest(event)),
    "place": lambda event: (event.place.casefold(), _newest(event)),
}


class EventList(Rows[Listed]):
    COLUMNS = (
        Column("", 1),
        Column("Level", 6, needs=92),
        Column("Category", 10),
        Column("Event", 16, share=4),
        Column("Place", 10, share=1),
        Column("Age", 4, right=True),
        Column("People", 6, right=True),
        Column("Trend", 8, needs=73),
        Column("Status", 9),
    )

    def __init__(self) -> None:
        super().__init__("events")
        self.order = "newest"
        self.filter = ""
        self.weak = False
        self.now = EPOCH
        self.all: Sequence[Listed] = ()
        self._why_none = self.why_empty
        self.border_title = "1 Events"

    def identity(self, item: Listed) -> str:
        return item.event.id

    def cells(self, item: Listed, inks: Inks) -> Sequence[Cell]:
        event, handover, tone = item.event, item.handover, inks.of_event(item.event)
        plain = Style.null() if event.status == "active" and handover.verdict != "dismissed" else inks.faint
        level = inks.of_severity(event.severity) if event.detected_at else inks.faint
        return (
            Cell(sign_of(event), level),
            Cell(event.severity if event.detected_at else "weak", tone),
            Cell(event.category, tone),
            Cell(" ".join([*_signs(item), _gist(event)]), plain),
            Cell("~" * event.approximate + event.place, plain),
            Cell(age(self.now - event.started_at), plain),
            Cell(compact(event.authors), plain),
            Cell(sparkline(item.trend), tone, drawn=True),
            Cell("disputed", inks.warning) if event.disputed and not event.ended_at else Cell(status_of(event), tone),
        )

    def show_events(self, listed: Sequence[Listed], now: datetime | None, why_none: str) -> None:
        self.all, self.now, self._why_none = listed, now or EPOCH, why_none
        self.relist()

    def next_order(self) -> None:
        names = list(ORDERS)
        self.order = names[(names.index(self.order) + 1) % len(names)]
        self.relist()

    def relist(self) -> None:
        words, key = folded(self.filter).split(), ORDERS[self.order]
        wanted = [item for item in self.all if self.weak or item.event.detected_at]
        shown = [item for item in wanted if _matches(item, words)] if words else wanted
        shown.sort(key=lambda item: key(item.event))
        if wanted:
            why_empty = f"No event matches “{shortened(self.filter, 40)}”. Esc clears the filter."
        else:
            why_empty = self._why_none + (" Press w to see the weak candidates." if self.all else "")
        self.show(shown, why_empty)
        active = sum(item.event.status == "active" for item in shown)
        count = f"{len(shown):,} of {len(wanted):,}" if words else f"{len(shown):,}"
        self.border_title = Content(f"1 Events · {active:,} active · {count} listed")
        settings = [f"/{shortened(self.filter, 24)}"] * bool(words) + ["with weak"] * self.weak + [f"by {self.order}"]
        self.border_subtitle = Content(" · ".join(settings))

    def select_event(self, event_id: str) -> None:
        self.select(next((row for row, item in enumerate(self.items) if item.event.id == event_id), self.cursor))


def status_of(event: Event) -> str:
    return "faded" if event.detected_at is None and event.status != "watching" else event.status


def _signs(item: Listed) -> list[str]:
    event, handover = item.event, item.handover
    signs = {
        _VERDICT_SIGNS.get(handover.verdict or "", ""): handover.verdict,
        "»": handover.acknowledged_by and not handover.assigned_to,
        f"@{shortened(handover.assigned_to or '', 10)}": handover.assigned_to,
        "✎": handover.notes,
        "★": event.basis == "official",
        "!": any(turn.kind == "help" for turn in event.developments),
    }
    return [sign for sign, applies in signs.items() if applies]


def _gist(event: Event) -> str:
    """The title, less an opening that only repeats the columns beside it."""
    opening, _, rest = event.title.partition(": ")
    return rest if rest and event.place.partition(",")[0] in opening else event.title


def _matches(item: Listed, words: list[str]) -> bool:
    """Every word must occur, and none of those that begin with a minus."""
    event = item.event
    named = (*event.keywords, *event.actors)
    parts = (event.title, event.place, event.category, event.severity, status_of(event), *named, event.id)
    said = (*marks(event), handling(item.handover), *map(signed, item.handover.notes))
    text = folded(" ".join((*parts, *said)))
    return all(word[1:] not in text if word[0] == "-" and word[1:] else word.lstrip("-") in text for word in words)
