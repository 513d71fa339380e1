"""Runs every sink, each at its own pace."""

from localevents.config import Config
from localevents.config.schema import MQTT_SINK
from localevents.sinks.delivery import side_by_side
from localevents.sinks.mqtt import MqttSink
from localevents.sinks.sink import Outbox, SinkState
from localevents.sinks.webhook import WebhookSink


async def run_sinks(config: Config, outbox: Outbox, states: dict[str, SinkState]) -> None:
    """Fills `states`, and delivers until cancelled. `config.mqtt.url` must name the broker in use.

    Cancel and await it before closing the broker or the outbox: it publishes `offline` as it ends.
    """
    sinks: dict[str, MqttSink | WebhookSink] = {MQTT_SINK: MqttSink(config)}
    states[MQTT_SINK] = SinkState(name=MQTT_SINK, type="mqtt")
    for webhook in config.webhooks:
        sinks[webhook.name] = WebhookSink(webhook)
        states[webhook.name] = SinkState(name=webhook.name, type=webhook.format, state="live")
    await side_by_side(*(sink.run(outbox, states[name]) for name, sink in sinks.items()))
