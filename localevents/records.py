"""The values that every layer shares: posts, events and their revisions."""

from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from msgspec import Struct

Incident = Literal[
    "fire", "explosion", "crash", "crime", "flood", "storm", "earthquake", "outage", "transport", "collapse", "hazard",
    "rescue",
]  # fmt: skip
Category = Literal[Incident, "protest", "concert", "sport", "gathering", "other"]
Basis = Literal["official", "witnesses", "reports"]
Status = Literal["watching", "active", "ended", "merged", "retracted"]
Severity = Literal["low", "medium", "high"]
Emotion = Literal["none", "fear", "anger", "sadness", "joy", "surprise", "disgust"]
Origin = Literal["coordinates", "place", "text", "learned", "profile"]

CATEGORIES: tuple[Category, ...] = get_args(Category)
INCIDENTS: tuple[Category, ...] = get_args(Incident)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)
ORIGINS: tuple[Origin, ...] = get_args(Origin)

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class UserError(Exception):
    """Something that the user can put right. The message says what is wrong and what to do."""


class Post(Struct, kw_only=True, omit_defaults=True, gc=False):
    """A checked post. Its text fields are valid Unicode, and it has both coordinates or neither."""

    id: str
    time: datetime
    text: str
    author: str | None = None
    lat: float | None = None
    lon: float | None = None
    precision_m: float | None = None
    url: str | None = None
    source: str | None = None
    reply_to: str | None = None
    repost_of: str | None = None
    profile_location: str | None = None
    quote_of: str | None = None  # the id of the post that it quotes
    link: str | None = None  # the address of its link card
    picture: str | None = None  # the address of its first picture
    author_name: str | None = None  # a handle or a name to show, where `author` is an opaque id
    bot: bool | None = None
    sensitive: bool | None = None  # behind a content warning: it counts as evidence, but is never quoted
    expires_at: datetime | None = None  # when its author wants it gone
    trusted: bool | None = None  # set by its source's configuration, never by the input


class Edit(Struct, frozen=True):
    """New text for a post that may be stored already. It is never a second post."""

    source: str | None
    id: str
    text: str


class Deletion(Struct, frozen=True):
    """Withdraws one post, or with no `id` all of an author's. With both, the post goes only if it is that author's."""

    source: str | None
    id: str | None = None
    author: str | None = None


class Rejection(Struct, frozen=True):
    """A line of input that is not a post."""

    line: int
    reason: str


class Example(Struct, frozen=True):
    """A post shown with an event."""

    id: str
    time: datetime
    text: str
    url: str | None
    author: str | None = None  # as it is shown to people
    link: str | None = None
    picture: str | None = None
    trusted: bool = False


class Signal(Struct, frozen=True):
    """One kind of evidence: what was seen against what is usual, and the same as a phrase for people."""

    observed: float
    usual: float
    summary: str


class Development(Struct, frozen=True):
    """A turn within an event, such as a hospital evacuated, or a call for help. It is not a further event."""

    id: str
    kind: Literal["development", "help"]
    title: str
    place: str
    latitude: float
    longitude: float
    time: datetime
    examples: tuple[Example, ...]


class Event(Struct, frozen=True, kw_only=True):
    """One happening, as sent over MQTT and HTTP.

    A weak candidate has the status `watching` and no `detected_at`. It keeps its id if it is alerted later,
    and otherwise ends with `detected_at` still empty. Only events with a `detected_at` are alerts.
    """

    id: str
    revision: int
    status: Status
    title: str
    place: str
    keywords: tuple[str, ...]
    category: Category
    score: float
    severity: Severity
    latitude: float
    longitude: float
    radius_m: float
    started_at: datetime
    detected_at: datetime | None
    updated_at: datetime
    ended_at: datetime | None
    authors: int
    posts: int
    signals: dict[str, Signal]
    examples: tuple[Example, ...]
    actors: tuple[str, ...] = ()  # the accounts and names that its posts mention most
    merged_into: str | None = None
    track: tuple[tuple[datetime, float, float], ...] = ()  # time, latitude, longitude; empty unless it moves
    basis: Basis = "witnesses"
    approximate: bool = False  # `radius_m` is how little is known of where it is, not how far it reaches
    confirmed: bool = False  # a trusted author or a second source bears it out
    disputed: bool = False  # its own posts deny it
    corrections: int = 0  # how many times a person has corrected it
    late: bool = False  # its posts came long after they were written
    developments: tuple[Development, ...] = ()  # the latest ones, oldest first
    districts: dict[str, int] = {}  # its posts by district, where it covers several


class Revision(Struct, frozen=True, kw_only=True):
    """A change to an event. Members are named by `seq`, a post's number in the log."""

    event: Event
    alert: bool  # first alerted, or its severity rose, or its category changed, or it became disputed
    first_alert: bool  # the members up to and including this revision are those of the first alert
    joined: tuple[int, ...]  # members added since the event's last revision
    features: tuple[float, ...] = ()  # what the classifier saw when it decided, kept so that verdicts can train it


def to_micros(time: datetime) -> int:
    return (time - EPOCH) // timedelta(microseconds=1)


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=int(micros))
