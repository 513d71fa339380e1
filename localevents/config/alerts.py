"""Who is told what: the tables of sinks, watches and digests."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, field

from localevents.config.secret import Secret
from localevents.config.values import Mistake, Name, Seconds, Section, Text, split_url
from localevents.records import Category, Severity

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
TimeOfDay = Annotated[str, Meta(pattern=r"\A([01]?\d|2[0-3]):[0-5]\d\Z", description='a time in quotes, as "07:30"')]
Mailbox = Annotated[
    str,
    Meta(pattern=r"\A[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*\Z", description='one address, as "desk@example.org"'),
]

WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


class SinkSection(Section, frozen=True, kw_only=True):
    name: Name
    alerts: bool = True  # if false, it takes only what the watches and digests that name it send
    outages: bool | None = None  # whether it hears of sources and sinks that are down
    outage_after_s: Seconds = 300

    @property
    def is_chat(self) -> bool:
        return False

    @property
    def hears_outages(self) -> bool:
        return self.is_chat if self.outages is None else self.outages


class Webhook(SinkSection, frozen=True, kw_only=True):
    url: Secret
    format: Literal["json", "ntfy", "slack", "discord", "teams", "cap"] = "json"
    token: Secret | None = None  # sent as a bearer token

    def __post_init__(self) -> None:
        if self.outages and self.format == "cap":
            raise Mistake("cannot be set for the format cap, which carries only events", "outages")

    @property
    def is_chat(self) -> bool:
        return self.format not in ("json", "cap")

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "https", "http")


class Email(SinkSection, frozen=True, kw_only=True):
    url: Secret  # smtp://[user:password@]host[:port], or smtps:// for TLS from the start
    sender: Mailbox = field(name="from")
    to: Annotated[tuple[Mailbox, ...], Meta(min_length=1, description='a list, such as ["desk@example.org"]')]
    username: str | None = None
    password: Secret | None = None
    ca_file: Path | None = None
    alerts: bool = False

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "smtp", "smtps")


class Watch(Section, frozen=True, kw_only=True):
    """Which events go to which sinks. An empty list, or no area, leaves that choice open."""

    name: Text
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    radius_m: Annotated[float, Meta(gt=0)] | None = None
    polygon: Path | None = None  # a GeoJSON file
    categories: tuple[Category, ...] = ()
    words: tuple[Text, ...] = ()
    exclude_words: tuple[Text, ...] = ()
    widen: bool = False
    single_posts: bool = False
    min_severity: Severity = "low"
    sinks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        circle = [value is not None for value in (self.latitude, self.longitude, self.radius_m)]
        if any(circle) and not all(circle):
            raise Mistake("needs all of latitude, longitude and radius_m for its circle")
        if self.widen and not self.words:
            raise Mistake("needs words to start from", "widen")
        if self.single_posts and not self.words:
            raise Mistake("needs words to look for", "single_posts")
        if any(circle) and self.polygon:
            raise Mistake("cannot be set as well as a circle", "polygon")


class Digest(Section, frozen=True, kw_only=True):
    """Each one covers the time since the one before."""

    name: Name = "digest"
    at: Annotated[tuple[TimeOfDay, ...], Meta(min_length=1, description='a list of times, such as ["07:00"]')]
    days: Annotated[tuple[Weekday, ...], Meta(min_length=1, description='a list, such as ["mon", "fri"]')] = WEEKDAYS
    sinks: Annotated[tuple[str, ...], Meta(min_length=1, description="a list of names of webhooks or e-mails")]
