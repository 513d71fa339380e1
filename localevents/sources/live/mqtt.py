"""Posts published to an MQTT broker."""

import asyncio
import re
import secrets
from contextlib import suppress
from itertools import groupby
from typing import Any

import aiomqtt
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.matcher import MQTTMatcher
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from localevents.config import Mqtt
from localevents.config.sources import MqttSource
from localevents.retry import Failure
from localevents.sources.formats.checks import NO_POSTS
from localevents.sources.formats.native import parse_body
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live.channel import Channel
from localevents.sources.live.failures import stop_if_cancelled

OUTPUT_LEVELS = (
    "alerts", "developments", "disputes", "events", "health", "help", "home-assistant", "single-posts", "status",
    "trending", "watches",
)  # fmt: skip
MAX_MESSAGE_BYTES = 16 << 20
MAX_WAITING_BYTES = 128 << 20
MESSAGE_OVERHEAD_BYTES = 1000
SESSION_S = 7 * 24 * 3600
PROBE_S = 3
QUIET_S = 0.2
LAST_CALL_S = 3


async def subscribe(source: MqttSource, own: Mqtt, channel: Channel) -> None:
    """The broker keeps the place, under a client id. The cursor holds that id's random part, one for each database."""
    broker = source.broker or own
    if not channel.cursor:
        channel.add(Parsed(NO_POSTS), secrets.token_hex(6))
        await channel.stored()
    identifier = broker.identifier(f"in-{source.label}") if broker.client_id else f"localevents{channel.cursor}"
    options = broker.client_options()
    session = await _session_options(options | {"identifier": broker.identifier(f"in-{source.label}-probe")})
    client = aiomqtt.Client(**options, **session, identifier=identifier)
    # aiomqtt acknowledges a message on arrival, and a crash would then lose it. The client inside it can wait.
    inbox = Inbox(client._client, source, own, channel)
    try:
        async with client, asyncio.TaskGroup() as tasks:
            granted = await client.subscribe([(topic, 1) for topic in source.topics])
            if any(getattr(code, "value", code) >= 0x80 for code in granted):
                raise Failure("the broker refused the subscription: check this user's rights to the topics")
            stop_if_cancelled()
            channel.connected()
            tasks.create_task(inbox.keep_storing())
            try:
                await anext(client.messages)  # none comes this way; it raises when the connection is lost
            except asyncio.CancelledError:
                await inbox.last_call()
                raise
    finally:
        inbox.hand_over()


class Inbox:
    """Messages that have arrived. Each is acknowledged only after its posts are committed."""

    def __init__(self, client: Client, source: MqttSource, own: Mqtt, channel: Channel) -> None:
        self._client, self._channel = client, channel
        self._outputs = (f"{own.discovery_prefix}/", *(f"{own.prefix}/{level}/" for level in OUTPUT_LEVELS))
        self._topics = MQTTMatcher()
        for topic in source.topics:
            self._topics[re.sub(r"^\$share/[^/]+/", "", topic)] = True
        self._messages: list[MQTTMessage] = []
        self._size = 0
        self._arrived = asyncio.Event()
        self._count = 0
        client.manual_ack_set(True)
        client.on_message = self._receive

    async def keep_storing(self) -> None:
        while True:
            await self._arrived.wait()
            messages = self.hand_over()
            await self._channel.stored()
            for message in messages:
                self._client.ack(message.mid, message.qos)

    async def last_call(self) -> None:
        """Takes what the broker still holds, since the embedded one forgets it when the daemon stops."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_CALL_S):
                count = -1
                while count != self._count:
                    count = self._count
                    await asyncio.sleep(QUIET_S)

    def hand_over(self) -> list[MQTTMessage]:
        messages, self._messages, self._size = self._messages, [], 0
        self._arrived.clear()
        bodies = [bytes(message.payload).strip() for message in messages if message.payload]
        for is_one_line, group in groupby(bodies, lambda body: body[:1] == b"{" and len(body.splitlines()) == 1):
            # Single posts are checked together, which costs far less than one at a time.
            for parsed in map(parse_body, [b"\n".join(group)] if is_one_line else group):
                for rejection in parsed.rejections:
                    self._channel.reject(rejection.reason)
                self._channel.add(parsed)
        return messages

    def _receive(self, client: Client, userdata: object, message: MQTTMessage) -> None:
        if not self._is_input(message.topic):
            message.payload = b""
        elif len(message.payload) > MAX_MESSAGE_BYTES:
            message.payload = b""
            self._channel.reject(f"it is larger than {MAX_MESSAGE_BYTES >> 20} MB")
        else:
            self._count += 1
        if self._size > MAX_WAITING_BYTES:
            return self._channel.reject("messages are coming faster than they can be stored")
        self._size += len(message.payload) + MESSAGE_OVERHEAD_BYTES
        self._messages.append(message)
        return self._arrived.set()

    def _is_input(self, topic: str) -> bool:
        """Not the daemon's own output, nor a topic that the broker remembers from an earlier configuration."""
        return not f"{topic}/".startswith(self._outputs) and next(self._topics.iter_match(topic), False)


async def _session_options(options: dict[str, Any]) -> dict[str, Any]:
    """A lasting session, in MQTT 5 if the broker has it.

    Under 3.1.1 Mosquitto sends only 20 messages ahead of their acknowledgements, and drops a burst that piles up.
    The trial connection has no properties, because amqtt hangs on those instead of refusing the version.
    """
    try:
        async with aiomqtt.Client(**options, protocol=aiomqtt.ProtocolVersion.V5, timeout=PROBE_S):
            pass
    except aiomqtt.MqttError:
        return {"clean_session": False}
    properties = Properties(PacketTypes.CONNECT)
    properties.SessionExpiryInterval = SESSION_S
    properties.ReceiveMaximum = 65_535
    return {"protocol": aiomqtt.ProtocolVersion.V5, "clean_start": False, "properties": properties}
