"""Publishes alerts, events and health to the MQTT broker, and keeps its retained messages true."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import aiomqtt
import msgspec
from msgspec.structs import asdict

from localevents.config import Config
from localevents.records import Event
from localevents.retry import Failure
from localevents.sinks.delivery import FAREWELL_S, Delivery, side_by_side
from localevents.sinks.home_assistant import HomeAssistant
from localevents.sinks.messages import Message, SinglePosts
from localevents.sinks.mqtt_topics import Packet, Topics
from localevents.sinks.notices import Notice
from localevents.sinks.sink import Sink
from localevents.sinks.watches import Watches

KEEPALIVE_S = 20
ANSWER_S = 10
ECHO_S = 10
RETAINED_S = 2  # how long the broker has to show which events it retains
HEALTH_CHECK_S = 1
HEALTH_REFRESH_S = 60


class MqttSink(Sink):
    type = "mqtt"
    longest_delay_s = 5
    takes_developments = True

    def __init__(self, config: Config, watches: Watches) -> None:
        self._settings = config.mqtt
        self._options = config.mqtt.client_options()
        self._topics = Topics(config.mqtt.prefix)
        self._home_assistant = HomeAssistant(config, watches, self._topics) if config.mqtt.home_assistant else None
        self._client_id = config.mqtt.identifier()

    def takes(self, message: Message) -> bool:
        return isinstance(message, Notice | SinglePosts)

    async def send(self, message: Message) -> str:
        assert isinstance(message, Notice | SinglePosts)
        await self._connection.send(message)
        return "published"

    async def serve(self, delivery: Delivery) -> None:
        async with self._connected(self._client_id) as client:
            self._connection = _Connection(client, delivery, self._topics, self._home_assistant)
            await self._connection.serve()

    async def test(self, notice: Notice) -> str:
        """The daemon's own client id comes second, since using it would cut off a daemon that is running."""
        try:
            await self._try(self._settings.identifier("test"), notice)
        except Failure:
            if not self._settings.client_id:
                raise
            await self._try(self._client_id, notice)
        return f"{self._topics.alert(notice.event)} on {self._settings.address()}"

    async def _try(self, client_id: str, notice: Notice) -> None:
        """Retains nothing, and hears each message back: a broker acknowledges even what it forbids."""
        topics, event = self._topics, notice.event
        probes = {Packet(topics.event(event), b""): topics.prefix}
        if self._home_assistant:
            probes[Packet(self._home_assistant.no_entity, b"")] = self._settings.discovery_prefix
        probes[Packet(topics.alert(event), msgspec.json.encode(event))] = topics.prefix
        async with self._connected(client_id) as client:
            await client.subscribe([(probe.topic, 1) for probe in probes])
            for probe, prefix in probes.items():
                await _publish(client, [probe])
                try:
                    async with asyncio.timeout(ECHO_S):
                        while (await anext(client.messages)).topic.value != probe.topic:
                            pass
                except TimeoutError:
                    raise Failure(_not_passed_on(prefix)) from None
            await _publish(client, _announce(notice, topics, self._home_assistant))

    @asynccontextmanager
    async def _connected(self, client_id: str) -> AsyncIterator[aiomqtt.Client]:
        will = aiomqtt.Will(self._topics.status, "offline", qos=1, retain=True)
        client = aiomqtt.Client(
            **self._options, identifier=client_id, will=will, keepalive=KEEPALIVE_S, timeout=ANSWER_S
        )
        is_in = False
        try:
            async with client:
                is_in = True
                yield client
        except aiomqtt.MqttError as error:
            reason = str(error)
            if not is_in and await self._connects_without_will(client_id):
                reason += f". It refuses a retained last will on {will.topic}: allow retained messages, and that topic"
            elif "authorized" in reason or "user name" in reason:
                reason += ". Check username and password under [mqtt], and client_id if the broker demands one"
            elif "CERTIFICATE_VERIFY_FAILED" in reason:
                reason += ". Check the host's name, and ca_file under [mqtt]"
            raise Failure(f"{self._settings.address()}: {reason}") from None

    async def _connects_without_will(self, client_id: str) -> bool:
        """MQTT 3.1.1 gives a broker no way to say that it retains nothing. It just hangs up."""
        with suppress(aiomqtt.MqttError):
            async with aiomqtt.Client(**self._options, identifier=client_id, timeout=ECHO_S):
                return True
        return False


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
        self._online = Packet(topics.status, b"online", retain=True)
        self._subscribed, self._status_echoed, self._entity_echoed = (asyncio.Event() for _ in range(3))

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
        """A broker acknowledges even what it forbids, so no alert is given to one that has not echoed the status."""
        await self._subscribed.wait()
        await _publish(self._client, [*self._entities(), self._online])
        try:
            async with asyncio.timeout(ECHO_S):
                await self._status_echoed.wait()
        except TimeoutError:
            raise Failure(_not_passed_on(self._topics.prefix)) from None
        unheard = self._home_assistant and not self._entity_echoed.is_set()
        self._delivery.lacks = _not_passed_on(self._home_assistant.root) if self._home_assistant and unheard else ""
        self._delivery.report("live")
        # The backlog goes before the stored state, so that no subscriber sees an event's revisions go backwards.
        while self._unrestored and await self._delivery.drain(wait=False):
            pass
        for topic in sorted(self._unrestored):
            await _publish(self._client, [Packet(topic, msgspec.json.encode(self._active[topic]), retain=True)])
        while True:
            await self._delivery.drain()

    async def send(self, message: Notice | SinglePosts) -> None:
        if isinstance(message, Notice):
            packets = self._about_event(message)
        else:
            packets = [
                Packet(
                    self._topics.single_posts(watch.name), msgspec.json.encode(post.fields() | {"late": message.late})
                )
                for post in message.posts
                for watch in post.watches
            ]
        await _publish(self._client, packets)

    def _about_event(self, notice: Notice) -> list[Packet]:
        event, topics, packets = notice.event, self._topics, []
        topic, payload = topics.event(event), msgspec.json.encode(event)
        if notice.reason in ("disputed", "upheld") or (notice.raises_alarm and event.disputed):
            packets.append(Packet(topics.dispute(event), notice.to_json()))
        if notice.alert and notice.reason not in ("disputed", "upheld"):
            more = {"announced": notice.announced} if notice.announced else {}
            packets.append(Packet(topics.alert(event), msgspec.json.encode(asdict(notice.marked_event) | more)))
        self._unrestored.discard(topic)
        if event.status == "active":
            self._active[topic] = event
            packets.append(Packet(topic, payload, retain=True))
        else:
            self._active.pop(topic, None)
            packets += [Packet(topic, payload), Packet(topic, b"", retain=True)]
        for development in notice.developments:
            fields = asdict(development) | {"event_id": event.id, "late": notice.marked_event.late}
            packets.append(Packet(topics.development(event, development), msgspec.json.encode(fields)))
        if self._home_assistant:
            packets += self._home_assistant.changed_states(self._active.values())
        return packets + _announce(notice, topics, self._home_assistant)

    async def _subscribe(self) -> None:
        """It soon stops hearing its own events: Mosquitto's acknowledgement waits 40 ms behind each echo (Nagle)."""
        filters = [self._topics.status, self._topics.any_event]
        if self._home_assistant:
            filters += [self._home_assistant.birth_topic, self._home_assistant.any_entity]
        await self._client.subscribe([(topic, 0) for topic in filters])
        self._subscribed.set()
        await asyncio.sleep(RETAINED_S)
        await self._client.unsubscribe(self._topics.any_event)
        await asyncio.Future()  # its return would end the connection

    async def _listen(self) -> None:
        """Also what notices a lost connection while there is nothing to send."""
        async for message in self._client.messages:
            await _publish(self._client, self._answer(message.topic.value, message.payload, message.retain))

    def _answer(self, topic: str, payload: bytes, retained: bool) -> list[Packet]:
        if topic == self._topics.status:  # the will of a connection that died unnoticed can come late
            if payload == b"online" and not retained:
                self._status_echoed.set()
            return [self._online] if payload == b"offline" and not retained else []
        if self._home_assistant and topic == self._home_assistant.birth_topic:
            return self._entities() if payload == b"online" else []
        is_entity = self._home_assistant and topic in self._home_assistant.discovery
        if is_entity and not retained:
            self._entity_echoed.set()
        return [Packet(topic, b"", retain=True)] if retained and not (is_entity or topic in self._active) else []

    def _entities(self) -> list[Packet]:
        return self._home_assistant.entities(self._active.values()) if self._home_assistant else []

    async def _report_health(self) -> None:
        reported, refresh_at = None, 0.0
        while True:
            sources = self._delivery.outbox.sources()
            conditions = [(source.name, source.state) for source in sources]
            if conditions != reported or time.monotonic() > refresh_at:
                reported, refresh_at = conditions, time.monotonic() + HEALTH_REFRESH_S
                health = {"healthy": all(source.healthy for source in sources), "sources": list(sources)}
                await _publish(self._client, [Packet(self._topics.health, msgspec.json.encode(health), retain=True)])
            await asyncio.sleep(HEALTH_CHECK_S)


def _announce(notice: Notice, topics: Topics, home_assistant: HomeAssistant | None) -> list[Packet]:
    """A watch's topic carries only what should wake someone: an event's end is on its own topic."""
    if not notice.raises_alarm:
        return []
    messages = [Packet(topics.watch(match.name), notice.to_json()) for match in notice.watches]
    return messages + (home_assistant.triggers(notice) if home_assistant else [])


async def _publish(client: aiomqtt.Client, messages: Iterable[Packet]) -> None:
    for message in messages:
        await client.publish(message.topic, message.payload, qos=1, retain=message.retain)


def _not_passed_on(prefix: str) -> str:
    return f"the broker does not pass messages on. Let this login write and read {prefix}/# in its access list"
