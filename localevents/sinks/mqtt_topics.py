"""The names of the MQTT topics that are published, and the messages on them."""

import re
from hashlib import sha256
from typing import NamedTuple

from localevents.geo import geohash
from localevents.records import Development, Event

GEOHASH_LEVELS = 5


class Packet(NamedTuple):
    """An empty retained payload clears its topic."""

    topic: str
    payload: bytes
    retain: bool = False


class Topics:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.status = f"{prefix}/status"
        self.health = f"{prefix}/health"
        self.any_event = f"{prefix}/events/+"

    def event(self, event: Event) -> str:
        return f"{self.prefix}/events/{event.id}"

    def alert(self, event: Event) -> str:
        cell = geohash.name(event.latitude, event.longitude, GEOHASH_LEVELS)
        return f"{self.prefix}/alerts/{event.category}/{'/'.join(cell)}"

    def dispute(self, event: Event) -> str:
        return f"{self.prefix}/disputes/{event.id}"

    def development(self, event: Event, development: Development) -> str:
        return f"{self.prefix}/{'help' if development.kind == 'help' else 'developments'}/{event.id}"

    def single_posts(self, watch: str) -> str:
        return f"{self.prefix}/single-posts/{level(watch)}"

    def watch(self, name: str) -> str:
        return f"{self.prefix}/watches/{level(name)}"


def level(name: str) -> str:
    """A user's name for something, as one topic level. Names that lose more than case and spaces gain a hash."""
    plain = name.lower().replace(" ", "-")
    kept = re.sub(r"[^a-z0-9_-]", "", plain)[:64]
    return kept if kept == plain else f"{kept}-{sha256(name.encode()).hexdigest()[:6]}".lstrip("-")
