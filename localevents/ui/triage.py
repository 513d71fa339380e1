"""What a desk does with events: hear of new ones, pass one on, and export them."""

from collections.abc import Sequence
from pathlib import Path

from localevents.records import SEVERITIES, Event, UserError
from localevents.sinks import desk_phrases, phrases
from localevents.sinks.exports.destination import destination
from localevents.sinks.exports.events import write_events
from localevents.sinks.notices import Notice
from localevents.store.reader import Reader
from localevents.ui.data.views import Listed
from localevents.ui.phrases import literal
from localevents.ui.zone import ZONE

FORMATS = {".geojson": "geojson", ".csv": "csv", ".jsonl": "jsonl", ".parquet": "parquet", ".xml": "cap"}
QUOTED = 3


class Lookout:
    """Picks out the events that have been alerted, or have grown more severe, since the screen opened."""

    def __init__(self) -> None:
        self._told: dict[str, int] | None = None

    def news(self, listed: Sequence[Listed]) -> list[Event]:
        alerts = {item.event.id: item.event for item in listed if item.event.status == "active"}
        levels = {id: SEVERITIES.index(event.severity) for id, event in alerts.items()}
        told = levels if self._told is None else self._told
        self._told = {id: max(level, told.get(id, 0)) for id, level in levels.items()}
        return [event for id, event in alerts.items() if levels[id] > told.get(id, -1)]


def summary(listed: Listed) -> str:
    """For pasting into a chat."""
    event = listed.event
    lines = [event.title, *phrases.summary(Notice("new", event), ZONE.get()), phrases.map_link(event)]
    lines += [
        f"{phrases.who(post)}: “{post.text}” {phrases.link(post.url) or ''}".strip() for post in event.examples[:QUOTED]
    ]
    lines += [] if listed.handover.verdict else [phrases.CAVEAT]
    lines += [desk_phrases.handling(listed.handover), *map(desk_phrases.signed, listed.handover.notes)]
    return literal("\n".join(filter(None, lines)))


def export_path(typed: str) -> Path:
    path = Path(typed.strip()).expanduser() if typed.startswith("~/") else Path(typed.strip())
    if path.suffix.lower() not in FORMATS:
        raise UserError(f"End the name with one of: {' '.join(FORMATS)}")
    return path.absolute()


def export(reader: Reader, events: Sequence[Event], path: Path, cap_sender: str | None) -> None:
    with destination(path) as file:
        write_events(reader, events, FORMATS[path.suffix.lower()], False, file, cap_sender)
