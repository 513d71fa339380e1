"""Publishes alerts, events and health to the MQTT broker, and keeps its retained messages true."""

import asyncio
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress

import aiomqtt
import msgspec

from localevents.config import Config
from localevents.records import Event
from localevents.sinks.delivery import FAREWELL_S, Delivery, Undelivered, side_by_side
from localevents.sinks.home_assistant import HomeAssistant
from localevents.sinks.mqtt_topics import Message, Topics
from localevents.sinks.notices import Change, Notice
from localevents.sinks.sink import Outbox, SinkState

KEEPALIVE_S = 20
ANSWER_S = 10
ECHO_S = 5
LONGEST_DELAY_S = 5
RETAINED_S = 2  # how long the broker has to show which events it retains
HEALTH_CHECK_S = 1
HEALTH_REFRESH_S = 60


class MqttSink:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._options = config.mqtt.client_options()
        self._topics = Topics(config.mqtt.prefix)
        self._home_assistant = HomeAssistant(config, self._topics) if config.mqtt.home_assistant else None
        self._client_id = config.mqtt.client_id or _new_client_id()

    async def run(self, outbox: Outbox, state: SinkState) -> None:
        delivery = Delivery(outbox, state, LONGEST_DELAY_S)
        await delivery.keep_trying(lambda: self._connect(delivery))

    async def test(self, notice: Notice) -> str:
        """Publishes an alert, retaining nothing, and hears it back: a broker acknowledges even what it forbids."""
        alert = Message(self._topics.alert(notice.event), msgspec.json.encode(notice.event))
        try:
            async with aiomqtt.Client(**self._options, identifier=_new_client_id(), timeout=ANSWER_S) as client:
                await client.subscribe(alert.topic, qos=1)
                await _publish(client, [alert, *_announce(notice, self._topics, self._home_assistant)])
                async with asyncio.timeout(ECHO_S):
                    while (await anext(client.messages)).payload != alert.payload:
                        pass
        except aiomqtt.MqttError as error:
            raise self._failure(error) from None
        except TimeoutError:
            raise Undelivered(
                f"{self._config.mqtt.address()} took the alert but did not pass it on. "
                f"Let this login write and read {self._topics.prefix}/# in the broker's access list"
            ) from None
        return f"{alert.topic} on {self._config.mqtt.address()}"

    async def _connect(self, delivery: Delivery) -> None:
        will = aiomqtt.Will(self._topics.status, "offline", qos=1, retain=True)
        client = aiomqtt.Client(
            **self._options, identifier=self._client_id, will=will, keepalive=KEEPALIVE_S, timeout=ANSWER_S
        )
        try:
            async with client:
                await _Connection(client, delivery, self._topics, self._home_assistant).serve()
        except aiomqtt.MqttError as error:
            raise self._failure(error) from None

    def _failure(self, error: aiomqtt.MqttError) -> Undelivered:
        reason = str(error)
        if "authorized" in reason or "user name" in reason:
            reason += ". Check username and password under [mqtt]"
        elif "CERTIFICATE_VERIFY_FAILED" in reason:
            reason += ". Check the host's name, and ca_file under [mqtt]"
        return Undelivered(f"{self._config.mqtt.address()}: {reason}")


class _Connection:
    """One connection's work. It assumes nothing of the broker, which may have restarted empty or kept old state."""

    def __init__(
        self, client: aiomqtt.Client, delivery: Delivery, topics: Topics, home_assistant: HomeAssistant | None
    ) -> None:
        self._client = client
        self._delivery = delivery
        self._topics = topics
        self._home_assistant = home_assistant
        self._active: dict[str, Event] = {}  # by topic
        self._unrestored: set[str] = set()
        self._online = Message(topics.status, b"online", retain=True)

    async def serve(self) -> None:
        events = await self._delivery.outbox.active_events()
        self._active = {self._topics.event(event): event for event in events}
        self._unrestored = set(self._active)
        try:
            await side_by_side(self._listen(), self._subscribe(), self._deliver(), self._report_health())
        finally:
            with suppress(aiomqtt.MqttError):  # the will is not sent when a client leaves in good order
                await self._client.publish(self._topics.status, "offline", qos=1, retain=True, timeout=FAREWELL_S)

    async def _deliver(self) -> None:
        await _publish(self._client, [self._online, *self._entities()])
        self._delivery.report("live")
        # The backlog goes before the stored state, so that no subscriber sees an event's revisions go backwards.
        while self._unrestored and await self._delivery.drain(self._send, wait=False):
            pass
        for topic in sorted(self._unrestored):
            await _publish(self._client, [Message(topic, msgspec.json.encode(self._active[topic]), retain=True)])
        while True:
            await self._delivery.drain(self._send)

    async def _send(self, change: Change, notice: Notice | None) -> bool:
        event, topic = change.event, self._topics.event(change.event)
        payload = msgspec.json.encode(event)
        messages = [Message(self._topics.alert(event), payload)] if change.alert else []
        self._unrestored.discard(topic)
        if event.status == "active":
            self._active[topic] = event
            messages.append(Message(topic, payload, retain=True))
        else:
            self._active.pop(topic, None)
            messages += [Message(topic, payload), Message(topic, b"", retain=True)]
        if self._home_assistant:
            messages += self._home_assistant.changed_states(self._active.values())
        if notice:
            messages += _announce(notice, self._topics, self._home_assistant)
        await _publish(self._client, messages)
        return True

    async def _subscribe(self) -> None:
        """It soon stops hearing its own events: Mosquitto's acknowledgement waits 40 ms behind each echo (Nagle)."""
        filters = [self._topics.status, self._topics.any_event]
        if self._home_assistant:
            filters += [self._home_assistant.birth_topic, self._home_assistant.any_entity]
        await self._client.subscribe([(topic, 0) for topic in filters])
        await asyncio.sleep(RETAINED_S)
        await self._client.unsubscribe(self._topics.any_event)
        await asyncio.Future()  # its return would end the connection

    async def _listen(self) -> None:
        """Also what notices a lost connection while there is nothing to send."""
        async for message in self._client.messages:
            await _publish(self._client, self._answer(message.topic.value, message.payload, message.retain))

    def _answer(self, topic: str, payload: bytes, retained: bool) -> list[Message]:
        if topic == self._topics.status:  # the will of a connection that died unnoticed can come late
            return [self._online] if payload == b"offline" and not retained else []
        if self._home_assistant and topic == self._home_assistant.birth_topic:
            return self._entities() if payload == b"online" else []
        wanted = topic in self._active or (self._home_assistant and topic in self._home_assistant.discovery)
        return [Message(topic, b"", retain=True)] if retained and not wanted else []

    def _entities(self) -> list[Message]:
        return self._home_assistant.entities(self._active.values()) if self._home_assistant else []

    async def _report_health(self) -> None:
        reported, refresh_at = None, 0.0
        while True:
            sources = self._delivery.outbox.sources()
            conditions = [(source.name, source.state) for source in sources]
            if conditions != reported or time.monotonic() > refresh_at:
                reported, refresh_at = conditions, time.monotonic() + HEALTH_REFRESH_S
                health = {"healthy": all(source.healthy for source in sources), "sources": list(sources)}
                await _publish(self._client, [Message(self._topics.health, msgspec.json.encode(health), retain=True)])
            await asyncio.sleep(HEALTH_CHECK_S)


def _announce(notice: Notice, topics: Topics, home_assistant: HomeAssistant | None) -> list[Message]:
    """A watch's topic carries only what should wake someone: an event's end is on its own topic."""
    if notice.closing or not notice.wakes:
        return []
    messages = [Message(topics.watch(match.name), notice.to_json()) for match in notice.watches]
    return messages + (home_assistant.triggers(notice) if home_assistant else [])


async def _publish(client: aiomqtt.Client, messages: Iterable[Message]) -> None:
    for message in messages:
        await client.publish(message.topic, message.payload, qos=1, retain=message.retain)


def _new_client_id() -> str:
    return f"localevents-{secrets.token_hex(5)}"
