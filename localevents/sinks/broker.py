"""The MQTT broker that runs inside the daemon when the user names none. It listens on loopback only."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from io import BytesIO
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.session import Session

from localevents.sinks.acknowledgements import Acknowledgements

HOST = "127.0.0.1"
USUAL_PORT = 1883
STALLED_S = 30

_VERSION_3_1_1 = b"\x00\x04MQTT\x04"
_WRONG_VERSION = b"\x20\x02\x00\x01"  # a CONNACK packet


@asynccontextmanager
async def embedded_broker(port: int = USUAL_PORT) -> AsyncIterator[str]:
    """Yields the broker's URL. If the port is taken, or is 0, it takes a free one."""
    # amqtt logs a traceback for each client that leaves abruptly, and its state machine logs every step.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    broker = _MendedBroker(
        {
            "listeners": {"default": {"type": "external"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )
    connections: dict[asyncio.Task[Any] | None, asyncio.StreamWriter] = {}

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections[asyncio.current_task()] = writer
        try:
            with suppress(Exception):  # whatever a client sends costs only its own connection
                # amqtt hangs on a greeting in MQTT 5. Refused at once, a client can fall back to 3.1.1.
                if _VERSION_3_1_1 in (opening := await reader.readexactly(12)):
                    await broker.external_connected(_Rewound(opening, reader), _ImpatientWriter(writer), "default")
                else:
                    writer.write(_WRONG_VERSION)
        finally:
            del connections[asyncio.current_task()]
            writer.close()

    await broker.start()
    try:
        server = await asyncio.start_server(serve, HOST, port)
    except OSError:
        server = await asyncio.start_server(serve, HOST, 0)
    try:
        yield f"mqtt://{HOST}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for writer in connections.values():
            writer.transport.abort()  # closing politely would wait for a subscriber that has stopped reading
        if connections:
            await asyncio.wait(filter(None, connections), timeout=5)
        await broker.shutdown()


class _Rewound(StreamReaderAdapter):
    """A stream whose opening has already been read."""

    def __init__(self, opening: bytes, reader: asyncio.StreamReader) -> None:
        super().__init__(reader)
        self._opening = BytesIO(opening)

    async def read(self, n: int = -1) -> bytes:
        start = self._opening.read(n)
        return start + await super().read(n - len(start) if n > 0 else n)


class _ImpatientWriter(StreamWriterAdapter):
    """Cuts off a subscriber that has stopped reading, for which amqtt would hold messages without limit."""

    async def drain(self) -> None:
        try:
            async with asyncio.timeout(STALLED_S):
                await super().drain()
        except TimeoutError:
            self._writer.transport.abort()
            raise ConnectionResetError from None


class _MendedBroker(Broker):
    """Mends two faults of amqtt 0.12, and holds back the acknowledgements of posts."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._acknowledgements = Acknowledgements(self._subscribers)

    def _subscribers(self, topic: str) -> Iterator[Session]:
        for wanted, subscriptions in self.subscriptions.items():
            if self._matches(topic, wanted):
                yield from (session for session, _ in subscriptions)

    async def _initialize_client_session(self, *connection: Any) -> tuple[Any, Session]:
        handler, session = await super()._initialize_client_session(*connection)
        self._acknowledgements.follow(session, handler)
        return handler, session

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt greets a new client with the retained messages of every other client's subscriptions."""
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _client_message_loop(self, client_session: Session, handler: Any) -> None:
        """amqtt drops the messages that it has acknowledged but not yet passed on when their sender leaves."""
        wait_disconnect = handler.wait_disconnect

        async def wait_until_passed_on() -> object:
            packet = await wait_disconnect()
            while not client_session.delivered_message_queue.empty():
                await asyncio.sleep(0)
            return packet

        handler.wait_disconnect = wait_until_passed_on
        try:
            await super()._client_message_loop(client_session, handler)
        finally:
            self._acknowledgements.leave(client_session)
