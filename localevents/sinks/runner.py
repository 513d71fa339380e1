"""Makes the sinks that the configuration names, and runs each at its own pace."""

from collections.abc import Callable
from typing import Any

from localevents.config import Config, Email, Webhook
from localevents.config.schema import MQTT_SINK
from localevents.sinks import phrases
from localevents.sinks.delivery import Delivery, side_by_side
from localevents.sinks.mail import MailSink
from localevents.sinks.mqtt import MqttSink
from localevents.sinks.outages import Outages
from localevents.sinks.sink import Archive, Context, Outbox, Sink, SinkState
from localevents.sinks.watches import Watches
from localevents.sinks.webhook import WebhookSink

KINDS: dict[type, Callable[[Any, Context], Sink]] = {Webhook: WebhookSink, Email: MailSink}


def make_context(config: Config, cap_sender: str) -> Context:
    """With no public address, links lead to the one that the daemon listens on, if that names a host."""
    host, _, port = config.http.address.rpartition(":")
    own = None if host in ("", "0.0.0.0", "[::]", "::") or port == "0" else f"http://{config.http.address}"
    site = phrases.link(config.http.public_url) or own
    return Context(config.zone, site and site.rstrip("/"), bool(config.http.public_url), cap_sender)


def make_sinks(config: Config, watches: Watches, context: Context) -> dict[str, Sink]:
    """By name. MQTT is among them if `config.mqtt.url` names a broker. Raises UserError for one that cannot work."""
    sinks: dict[str, Sink] = {MQTT_SINK: MqttSink(config, watches)} if config.mqtt.url else {}
    return sinks | {section.name: KINDS[type(section)](section, context) for section in config.sinks}


async def run_sinks(
    config: Config, sinks: dict[str, Sink], outbox: Outbox, archive: Archive, states: dict[str, SinkState]
) -> None:
    """Fills `states`, and delivers until cancelled.

    Cancel and await it before closing the broker or the outbox: it publishes `offline` as it ends.
    """
    deliveries = {}
    for name, sink in sinks.items():
        states[name] = SinkState(name=name, type=sink.type)
        deliveries[name] = Delivery(sink, outbox, archive, states[name])
    outages = [Outages(deliveries[s.name], states, s.outage_after_s) for s in config.sinks if s.hears_outages]
    await side_by_side(*(delivery.run() for delivery in deliveries.values()), *(each.run() for each in outages))
