"""Home Assistant's entities, announced by MQTT discovery: three for each watch, and one for the sources."""

from collections.abc import Iterable
from typing import Any

import msgspec

from localevents.config import Config
from localevents.config.schema import MQTT_SINK
from localevents.records import CATEGORIES, Event
from localevents.sinks.mqtt_topics import Packet, Topics, level
from localevents.sinks.notices import Match, Notice
from localevents.sinks.watches import Watches
from localevents.text.display import one_line

LONGEST_STATE = 255
ATTRIBUTES = (
    "id", "place", "category", "severity", "score", "authors", "latitude", "longitude", "radius_m",
    "approximate", "basis", "confirmed", "disputed", "late",
)  # fmt: skip
EVERYWHERE = Match("Everywhere")  # stands in for the watches when there are none


class HomeAssistant:
    def __init__(self, config: Config, watches: Watches, topics: Topics) -> None:
        self._topics = topics
        self._watches = watches
        self._watched = self._watches.of(MQTT_SINK)
        self._names = self._watched or (EVERYWHERE.name,)
        self._node = level(topics.prefix.replace("/", "-"))
        self.root = config.mqtt.discovery_prefix
        self._matches: dict[tuple[str, int], dict[str, Match]] = {}  # by event and revision
        self._states: dict[str, bytes] = {}
        self.birth_topic = f"{self.root}/status"
        self.no_entity = f"{self.root}/sensor/{self._node}/test/config"
        self.any_entity = f"{self.root}/+/{self._node}/+/config"
        self.discovery = dict(self._discovery())

    def entities(self, active: Iterable[Event]) -> list[Packet]:
        """Everything that Home Assistant needs when it, the broker or the daemon has just started."""
        self._states.clear()
        configs = [Packet(topic, config, retain=True) for topic, config in self.discovery.items()]
        return configs + self.changed_states(active)

    def changed_states(self, active: Iterable[Event]) -> list[Packet]:
        events = sorted(active, key=lambda event: (event.detected_at, event.id), reverse=True)
        keys = [(event.id, event.revision) for event in events]
        self._matches = {
            key: self._matches[key] if key in self._matches else self._match(event)
            for key, event in zip(keys, events, strict=True)
        }
        messages = []
        for name in self._names:
            found = [
                _attributes(event, matches[name])
                for event, matches in zip(events, self._matches.values(), strict=True)
                if name in matches
            ]
            state = msgspec.json.encode({"count": len(found), "latest": found[0] if found else {"title": "Quiet"}})
            if state != self._states.get(name):
                self._states[name] = state
                messages.append(Packet(self._topic(name, "state"), state, retain=True))
        return messages

    def triggers(self, notice: Notice) -> list[Packet]:
        """Never retained, so that no old alert fires again."""
        kind = {"event_type": notice.event.category, "reason": notice.reason}
        return [
            Packet(
                self._topic(match.name, "alert"), msgspec.json.encode(kind | _attributes(notice.marked_event, match))
            )
            for match in (notice.watches if self._watched else [EVERYWHERE])
        ]

    def _match(self, event: Event) -> dict[str, Match]:
        return self._watches.matches(event) if self._watched else {EVERYWHERE.name: EVERYWHERE}

    def _topic(self, watch: str, leaf: str) -> str:
        return f"{self._topics.prefix}/home-assistant/{level(watch)}/{leaf}"

    def _discovery(self) -> Iterable[tuple[str, bytes]]:
        yield self._entity(
            "binary_sensor",
            "sources",
            name="Sources",
            device_class="problem",
            entity_category="diagnostic",
            state_topic=self._topics.health,
            value_template="{{ 'OFF' if value_json.healthy else 'ON' }}",
        )
        for name in self._names:
            state = self._topic(name, "state")
            yield self._entity(
                "event",
                f"{level(name)}_alert",
                name=f"{name} alert",
                icon="mdi:alert",
                state_topic=self._topic(name, "alert"),
                event_types=CATEGORIES,
            )
            yield self._entity(
                "sensor",
                f"{level(name)}_active",
                name=f"{name} active events",
                icon="mdi:map-marker-multiple",
                state_class="measurement",
                state_topic=state,
                value_template="{{ value_json.count }}",
            )
            yield self._entity(
                "sensor",
                f"{level(name)}_latest",
                name=f"{name} latest event",
                icon="mdi:map-marker-alert",
                state_topic=state,
                value_template="{{ value_json.latest.title }}",
                json_attributes_topic=state,
                json_attributes_template="{{ value_json.latest | tojson }}",
            )

    def _entity(self, component: str, key: str, **config: Any) -> tuple[str, bytes]:
        shared = {
            "unique_id": f"{self._node}_{key}",
            "device": {"identifiers": [self._node], "name": self._topics.prefix, "model": "localevents"},
            "origin": {"name": "localevents"},
            "availability_topic": self._topics.status,
            "qos": 1,
        }
        return f"{self.root}/{component}/{self._node}/{key}/config", msgspec.json.encode(config | shared)


def _attributes(event: Event, match: Match) -> dict[str, Any]:
    """No post is among them: Home Assistant records attributes, where an erasure could not reach."""
    return {
        "title": one_line(event.title, LONGEST_STATE),
        **{name: getattr(event, name) for name in ATTRIBUTES},
        "detected_at": event.detected_at,
        "distance_km": None if match.distance_m is None else round(match.distance_m / 1000, 1),
    }
