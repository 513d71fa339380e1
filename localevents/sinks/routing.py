"""Decides which sinks each revision is queued for."""

from typing import TYPE_CHECKING

import msgspec

from localevents.config import Config
from localevents.config.schema import MQTT_SINK
from localevents.records import Revision
from localevents.sinks.notices import Change
from localevents.sinks.watches import Watches

if TYPE_CHECKING:
    from localevents.topics.subjects import Subject


class Router:
    """Remembers no event: whether a queued change is news is decided as it is sent, from what that sink was told."""

    def __init__(self, config: Config) -> None:
        self.subjects: dict[str, Subject | None] = {}  # what watches have learned, which the daemon fills in
        self._watches = Watches(config.watches)
        self._sinks = [MQTT_SINK, *(webhook.name for webhook in config.webhooks)]

    def route(self, revision: Revision) -> list[tuple[str, bytes]]:
        """The outbox rows for a revision: each a sink's name and a payload, which is JSON."""
        event = revision.event
        if event.detected_at is None:
            return []
        is_open = event.status == "active"
        matches = self._watches.matches(event, self.subjects) if is_open else {}
        rows = []
        for sink in self._sinks:
            own = self._watches.of(sink)
            change = Change(event, revision.alert, tuple(match for name, match in matches.items() if name in own))
            if change.watches or not own or not is_open or sink == MQTT_SINK:
                rows.append((sink, msgspec.json.encode(change)))
        return rows
