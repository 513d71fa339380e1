"""The `[[sources]]` tables, one kind for each `type`."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from localevents.config.broker import Broker
from localevents.config.secret import Secret
from localevents.config.values import Mistake, Name, Seconds, Section, split_url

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

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def label(self) -> str:
        """What the source is called in logs, in /health and beside its cursor."""
        return self.name or self.kind


class JetstreamSource(SourceSection, frozen=True, kw_only=True, tag="jetstream"):
    url: str = "wss://jetstream2.us-east.bsky.network/subscribe"
    only_in_area: bool = True
    silence_s: Seconds = 60

    def __post_init__(self) -> None:
        split_url(self.url, "wss", "ws")


class MastodonSource(SourceSection, frozen=True, kw_only=True, tag="mastodon"):
    url: str
    token: Secret | None = None
    timeline: Literal["public", "local"] = "public"
    hashtags: tuple[Hashtag, ...] = ()
    only_in_area: bool = True
    silence_s: Seconds = 600

    def __post_init__(self) -> None:
        if "@" in split_url(self.url, "https", "http").netloc:
            raise Mistake("must not hold a login: set token instead", "url")


class NostrSource(SourceSection, frozen=True, kw_only=True, tag="nostr"):
    url: str
    geohashes: tuple[Geohash, ...] = ()
    only_in_area: bool = True
    silence_s: Seconds = 600

    def __post_init__(self) -> None:
        split_url(self.url, "wss", "ws")


class FeedSource(SourceSection, frozen=True, kw_only=True, tag="feed"):
    url: Secret
    every_s: Seconds = 60
    fields: dict[str, str] = {}  # noqa: RUF012

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "https", "http")


class MqttSource(SourceSection, frozen=True, kw_only=True, tag="mqtt"):
    topics: Annotated[tuple[TopicFilter, ...], Meta(min_length=1, description="a list of MQTT topics")]
    broker: Broker | None = None  # the daemon's own, if not given
    silence_s: Seconds | None = None


class FileSource(SourceSection, frozen=True, kw_only=True, tag="file"):
    path: Path
    silence_s: Seconds | None = None


class StdinSource(SourceSection, frozen=True, kw_only=True, tag="stdin"):
    silence_s: Seconds | None = None


AnySource = JetstreamSource | MastodonSource | NostrSource | FeedSource | MqttSource | FileSource | StdinSource
