"""The `[[sources]]` tables, one kind for each `type`."""

import math
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from localevents.config.broker import Broker
from localevents.config.secret import Secret
from localevents.config.values import Mistake, Name, Seconds, Section, split_url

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
    name: Name | None = None
    only_in_area: bool = False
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


class JetstreamSource(SourceSection, frozen=True, kw_only=True, tag="jetstream"):
    url: Secret = Secret("wss://jetstream2.us-east.bsky.network/subscribe")
    only_in_area: bool = True

    @property
    def usual_silence_s(self) -> float:
        return 60

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "wss", "ws")


class MastodonSource(SourceSection, frozen=True, kw_only=True, tag="mastodon"):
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

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "https", "http")


class MqttSource(SourceSection, frozen=True, kw_only=True, tag="mqtt"):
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
