"""Every setting, with its default."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from localevents.config.broker import Broker
from localevents.config.secret import Secret
from localevents.config.sources import AnySource
from localevents.config.values import Mistake, Name, Section, Text, split_url
from localevents.records import Category, Severity
from localevents.settings import DetectionSettings

MQTT_SINK = "mqtt"
POSTS_SOURCE = "mqtt-posts"

Address = Annotated[str, Meta(pattern=r"\A\S*:\d{1,5}\Z", description='HOST:PORT, such as "127.0.0.1:8080"')]
Topic = Annotated[
    str,
    Meta(pattern=r"\A[\w.-]+(/[\w.-]+)*\Z", description="letters, digits, dots, - and _, with / between levels"),
]


class Http(Section, frozen=True, kw_only=True):
    address: Address = "127.0.0.1:8080"
    token: Secret | None = None
    allowed_hosts: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        if (port := self.address.rpartition(":")[2]).isdecimal() and int(port) > 65_535:
            raise Mistake("must have a port of at most 65535", "address")


class Mqtt(Broker, frozen=True, kw_only=True):
    prefix: Topic = "localevents"
    home_assistant: bool = False
    discovery_prefix: Topic = "homeassistant"


class Retention(Section, frozen=True, kw_only=True):
    """Nothing is deleted unless `days` is set."""

    days: Annotated[float, Meta(gt=0, le=36_500, description="a number of days above 0")] | None = None


class Topics(Section, frozen=True, kw_only=True):
    trending: bool = False


class Watch(Section, frozen=True, kw_only=True):
    """Which events go to which sinks. An empty list, or no area, leaves that choice open."""

    name: Text
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    radius_m: Annotated[float, Meta(gt=0)] | None = None
    polygon: Path | None = None  # a GeoJSON file
    categories: tuple[Category, ...] = ()
    words: tuple[Text, ...] = ()
    widen: bool = False
    min_severity: Severity = "low"
    sinks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        circle = [value is not None for value in (self.latitude, self.longitude, self.radius_m)]
        if any(circle) and not all(circle):
            raise Mistake("needs all of latitude, longitude and radius_m for its circle")
        if self.widen and not self.words:
            raise Mistake("needs words to start from", "widen")
        if any(circle) and self.polygon:
            raise Mistake("cannot be set as well as a circle", "polygon")


class Webhook(Section, frozen=True, kw_only=True):
    name: Name
    url: Secret
    format: Literal["json", "ntfy", "slack", "discord", "cap"] = "json"
    token: Secret | None = None  # sent as a bearer token

    def check_secrets(self) -> None:
        split_url(self.url.reveal(), "https", "http")


class Config(Section, frozen=True, kw_only=True):
    database: Path | None = None
    gazetteer: Path | None = None
    http: Http = Http()
    mqtt: Mqtt = Mqtt()
    detection: DetectionSettings = DetectionSettings()
    retention: Retention = Retention()
    topics: Topics = Topics()
    sources: tuple[AnySource, ...] = ()
    watches: tuple[Watch, ...] = ()
    webhooks: tuple[Webhook, ...] = ()

    def __post_init__(self) -> None:
        sinks = [MQTT_SINK, *(webhook.name for webhook in self.webhooks)]
        _check_unique("sources", [source.label for source in self.sources], ("http", POSTS_SOURCE))
        _check_unique("webhooks", sinks[1:], (MQTT_SINK,))
        _check_unique("watches", [watch.name for watch in self.watches], ())
        for index, watch in enumerate(self.watches):
            for sink in watch.sinks:
                if sink not in sinks:
                    message = f"names {sink!r}, which is not a sink. Choose from: {', '.join(sinks)}"
                    raise Mistake(message, "watches", index, "sinks")


def _check_unique(table: str, names: list[str], reserved: tuple[str, ...]) -> None:
    taken = set(reserved)
    for index, name in enumerate(names):
        if name in taken:
            raise Mistake(f"must be set to a name of its own: {name!r} is taken", table, index, "name")
        taken.add(name)
