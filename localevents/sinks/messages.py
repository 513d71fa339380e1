"""Everything that a sink can be sent. A notice is about an event; the other kinds are here."""

from datetime import date, datetime
from hashlib import sha256
from typing import Literal

from msgspec import Struct, json
from msgspec.structs import asdict

from localevents.records import Category, Event, Example
from localevents.sinks.notices import Match, Notice
from localevents.store.queries import Handover


class SinglePost(Struct, frozen=True):
    """A post that uses a watch's words. It is a row of the outbox."""

    post: Example
    watches: tuple[Match, ...]
    latitude: float | None
    longitude: float | None

    def fields(self) -> dict[str, object]:
        return asdict(self.post) | {"latitude": self.latitude, "longitude": self.longitude, "watches": self.watches}


class SinglePosts(Struct, frozen=True):
    """Those that were waiting together."""

    posts: tuple[SinglePost, ...]
    late: bool = False


class Period(Struct, frozen=True):
    """A digest that is due, as a row of the outbox. It is written as it is sent, and so quotes nothing erased."""

    name: str
    since: datetime
    until: datetime


class Fault(Struct, frozen=True):
    kind: Literal["source", "sink"]
    name: str
    state: str
    detail: str
    since: datetime


class Outage(Struct, frozen=True):
    """Sources and sinks that have been down for a while, or are back."""

    reason: Literal["down", "back"]
    parts: tuple[Fault, ...]
    time: datetime


class Listed(Struct, frozen=True):
    event: Event
    handover: Handover


class Coming(Struct, frozen=True):
    """An entry of the diary."""

    date: date
    time: str | None
    title: str
    place: str
    category: Category


class Digest(Struct, frozen=True):
    period: Period
    posts: int
    events: tuple[Listed, ...]  # the gravest first
    coming: tuple[Coming, ...] = ()
    report: str | None = None  # the period's report in HTML, for a sink that can carry it


Message = Notice | SinglePosts | Outage | Digest


def to_json(message: Message) -> bytes:
    """Each kind has a `reason`."""
    match message:
        case Notice():
            return message.to_json()
        case SinglePosts():
            return json.encode({"reason": "posts", "late": message.late, "posts": [p.fields() for p in message.posts]})
        case Outage():
            return json.encode(message)
        case Digest():
            events = [asdict(each.event) | asdict(each.handover) for each in message.events]
            contents = {"posts": message.posts, "events": events, "diary": message.coming}
            return json.encode({"reason": "digest"} | asdict(message.period) | contents)


def key(message: Message) -> str:
    """The same for each attempt to send a message, and for no other message."""
    match message:
        case Notice():
            return f"{message.event.id}.{message.event.revision}"
        case SinglePosts():
            named: object = [(each.post.id, each.post.time) for each in message.posts]
        case Outage():
            named = [message.reason, *((part.kind, part.name, part.since) for part in message.parts)]
        case Digest():
            named = message.period
    return sha256(json.encode(named)).hexdigest()[:32]
