"""Every setting, with its default."""

from datetime import tzinfo
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from localevents.config.alerts import Digest, Email, SinkSection, Watch, Webhook
from localevents.config.authors import check_lists
from localevents.config.broker import Broker
from localevents.config.secret import Secret
from localevents.config.sources import AnySource
from localevents.config.values import Mistake, Section, Text, find_zone, split_url
from localevents.settings import DetectionSettings

MQTT_SINK = "mqtt"
POSTS_SOURCE = "mqtt-posts"
HANDLES_SOURCE = "bluesky-handles"
SINK_TABLES = ("webhooks", "emails")

Address = Annotated[str, Meta(pattern=r"\A\S*:\d{1,5}\Z", description='HOST:PORT, such as "127.0.0.1:8080"')]
Topic = Annotated[
    str,
    Meta(pattern=r"\A[\w.-]+(/[\w.-]+)*\Z", description="letters, digits, dots, - and _, with / between levels"),
]
CapSender = Annotated[
    str, Meta(pattern=r"\A[^\s,<&\x00-\x1f]+\Z", description='text with no space, comma, < or &, as "desk@example.org"')
]


class Http(Section, frozen=True, kw_only=True):
    address: Address = "127.0.0.1:8080"
    token: Secret | None = None
    allowed_hosts: tuple[Text, ...] = ()
    public_url: str | None = None  # where people's browsers reach the daemon

    def __post_init__(self) -> None:
        if self.public_url is not None:
            parts = split_url(self.public_url, "https", "http", key="public_url")
            if "@" in parts.netloc or parts.query or parts.fragment:
                raise Mistake("must hold no login, ? or #: it is shown in every alert", "public_url")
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


class Config(Section, frozen=True, kw_only=True):
    database: Path | None = None
    gazetteer: Path | None = None
    timezone: str | None = None
    cap_sender: CapSender | None = None
    http: Http = Http()
    mqtt: Mqtt = Mqtt()
    detection: DetectionSettings = DetectionSettings()
    retention: Retention = Retention()
    topics: Topics = Topics()
    sources: tuple[AnySource, ...] = ()
    watches: tuple[Watch, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    emails: tuple[Email, ...] = ()
    digests: tuple[Digest, ...] = ()

    def __post_init__(self) -> None:
        find_zone(self.timezone)
        check_lists(self.detection)
        _check_unique("sources", [source.label for source in self.sources], ["http", POSTS_SOURCE, HANDLES_SOURCE])
        taken = [MQTT_SINK]
        for table in SINK_TABLES:
            taken = _check_unique(table, [sink.name for sink in getattr(self, table)], taken)
        for_digests = [sink.name for sink in self.sinks if not (isinstance(sink, Webhook) and sink.format == "cap")]
        for table, allowed, kind in (("watches", taken, "a sink"), ("digests", for_digests, "a sink for digests")):
            _check_unique(table, [each.name for each in getattr(self, table)], [])
            for index, each in enumerate(getattr(self, table)):
                if unknown := [name for name in each.sinks if name not in allowed]:
                    choice = f"Choose from: {', '.join(allowed)}" if allowed else "Add a webhook or an e-mail."
                    raise Mistake(f"names {unknown[0]!r}, which is not {kind}. {choice}", table, index, "sinks")

    @property
    def sinks(self) -> tuple[SinkSection, ...]:
        """All but MQTT, which is always there."""
        return tuple(sink for table in SINK_TABLES for sink in getattr(self, table))

    @property
    def sink_names(self) -> list[str]:
        return [MQTT_SINK, *(sink.name for sink in self.sinks)]

    @property
    def zone(self) -> tzinfo | None:
        """For times that people read. None, as for `datetime.astimezone`, is the machine's."""
        return find_zone(self.timezone)


def _check_unique(table: str, names: list[str], taken: list[str]) -> list[str]:
    for index, name in enumerate(names):
        if name in taken or name in names[:index]:
            raise Mistake(f"must be set to a name of its own: {name!r} is taken", table, index, "name")
    return taken + names
