"""The `[[sources]]` tables, one kind for each `type`."""

import math
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from localevents.config.broker import Broker
from localevents.config.secret import Secret
from localevents.config.values import Mistake, Name, Seconds, Section, find_zone, split_url
from localevents.extras import NOSTR, Extra
from localevents.retry import LONGEST_DELAY_S

BROAD_SILENCE_S = 600
NARROW_SILENCE_S = 12 * 3600

Geohash = Annotated[str, Meta(pattern=r"\A[0-9b-hjkmnp-z]{1,12}\Z", description='a geohash, such as "gcwf"')]
Hashtag = Annotated[str, Meta(pattern=r"\A#?[^\s#,/?]+\Z", description="one hashtag, with no spaces")]
TopicFilter = Annotated[
    str,
    Meta(
        pattern=r"\A(([^/+#\x00-\x1f]*|\+)/)*([^/+#\x00-\x1f]+|\+|#)\Z",
        description="an MQTT topic, with + or a last # only as whole levels",
    ),
]


class SourceSection(Section, frozen=True, kw_only=True, tag_field="type"):
    is_stream: ClassVar[bool] = False  # a connection that can die unnoticed, and so is made anew when it is silent
    longest_delay_s: ClassVar[float] = LONGEST_DELAY_S  # between attempts, while it fails
    extra: ClassVar[Extra | None] = None

    name: Name | None = None
    only_in_area: bool = False
    trusted: bool = False
    silence_s: Seconds | None = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def label(self) -> str:
        """What the source is called in logs, in /health and beside its cursor."""
        return self.name or self.kind

    @property
    def usual_silence_s(self) -> float:
        """How long it may go without a new post before it counts as stalled, unless `silence_s` is set."""
        return math.inf

    @property
    def shortest_delay_s(self) -> float:
        return 0


class JetstreamSource(SourceSection, frozen=True, kw_only=True, tag="jetstream"):
    is_stream: ClassVar[bool] = True

    url: Secret = Secret("wss://jetstream2.us-east.bsky.network/subscribe")
    resolver: Secret = Secret("https://public.api.bsky.app")  # asked only for handles in the lists of authors
    resolve_handles: bool = True
    only_in_area: bool = True

    @property
    def usual_silence_s(self) -> float:
        return 60

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "wss", "ws")
        split_url(self.resolver.reveal(), "https", "http", key="resolver")


class MastodonSource(SourceSection, frozen=True, kw_only=True, tag="mastodon"):
    is_stream: ClassVar[bool] = True

    url: str
    token: Secret | None = None
    timeline: Literal["public", "local"] = "public"
    hashtags: tuple[Hashtag, ...] = ()
    only_in_area: bool = True

    def __post_init__(self) -> None:
        if "@" in split_url(self.url, "https", "http").netloc:
            raise Mistake("must not hold a login: set token instead", "url")

    @property
    def usual_silence_s(self) -> float:
        return NARROW_SILENCE_S if self.hashtags or self.timeline == "local" else BROAD_SILENCE_S


class NostrSource(SourceSection, frozen=True, kw_only=True, tag="nostr"):
    is_stream: ClassVar[bool] = True
    extra: ClassVar[Extra | None] = NOSTR

    url: Secret
    geohashes: tuple[Geohash, ...] = ()
    only_in_area: bool = True

    @property
    def usual_silence_s(self) -> float:
        return NARROW_SILENCE_S if self.geohashes else BROAD_SILENCE_S

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "wss", "ws")


class FeedFields(Section, frozen=True, kw_only=True):
    """The properties of a GeoJSON feature that hold a post's fields, where they have unusual names."""

    id: str | None = None
    time: str | None = None
    text: str | None = None
    author: str | None = None
    url: str | None = None


class FeedSource(SourceSection, frozen=True, kw_only=True, tag="feed"):
    url: Secret
    every_s: Seconds = 60
    fields: FeedFields = FeedFields()
    timezone: str | None = None  # of dates that name none
    date_order: Literal["day-first", "month-first"] | None = None

    def __post_init__(self) -> None:
        find_zone(self.timezone)

    @property
    def shortest_delay_s(self) -> float:
        """Asking a failing server more often than a working one invites a ban."""
        return self.every_s

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "https", "http")


class MqttSource(SourceSection, frozen=True, kw_only=True, tag="mqtt"):
    longest_delay_s: ClassVar[float] = 5  # a broker that has restarted may keep nothing for us until we subscribe

    topics: Annotated[tuple[TopicFilter, ...], Meta(min_length=1, description="a list of MQTT topics")]
    broker: Broker | None = None  # the daemon's own, if not given

    def __post_init__(self) -> None:
        if self.broker and not self.broker.url:
            raise Mistake("is missing. Leave out the whole of broker to use the daemon's own.", "broker", "url")


class FileSource(SourceSection, frozen=True, kw_only=True, tag="file"):
    path: Path


class StdinSource(SourceSection, frozen=True, kw_only=True, tag="stdin"):
    pass


AnySource = JetstreamSource | MastodonSource | NostrSource | FeedSource | MqttSource | FileSource | StdinSource
