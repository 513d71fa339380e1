"""Makes the embedded broker acknowledge a post only once the daemon has stored it.

The broker dies with the daemon, so its own word is worth nothing. The daemon's input acknowledges a message after the
commit, and that is passed back to the sender. amqtt has no hook for this, so each connection's handler is wrapped.
"""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from amqtt.mqtt.puback import PubackPacket
from amqtt.mqtt.pubcomp import PubcompPacket
from amqtt.mqtt.publish import PublishPacket
from amqtt.session import Session

OWN_ID = re.compile(r"localevents-?[0-9a-f]{10,12}")  # as the daemon makes them up

Content = tuple[str, bytes]  # a topic and a payload


class Acknowledgements:
    def __init__(self, subscribers: Callable[[str], Iterable[Session]]) -> None:
        self._subscribers = subscribers
        self._waiting: dict[Content, list[asyncio.Future[bool]]] = defaultdict(list)

    def follow(self, session: Session, handler: Any) -> None:
        if _is_input(session):
            self._follow_input(handler)
        elif not _is_own(session):
            self._follow_sender(handler)

    def leave(self, session: Session) -> None:
        """What an input had not stored when it left, its senders must send again."""
        if _is_input(session):
            for content in list(self._waiting):
                self._settle(content, False)

    def _follow_input(self, handler: Any) -> None:
        send, handle_puback = handler._send_packet, handler.handle_puback
        passed_on: dict[int, Content] = {}

        async def send_and_note(packet: Any) -> None:
            if isinstance(packet, PublishPacket) and packet.packet_id:
                passed_on[packet.packet_id] = _content(packet)
            await send(packet)

        async def pass_back(packet: PubackPacket) -> None:
            if content := passed_on.pop(packet.packet_id, None):
                self._settle(content, True)
            await handle_puback(packet)

        handler._send_packet, handler.handle_puback = send_and_note, pass_back

    def _follow_sender(self, handler: Any) -> None:
        send, handle_publish = handler._send_packet, handler.handle_publish
        stored: dict[int, asyncio.Future[bool]] = {}

        async def expect(packet: PublishPacket) -> None:
            inputs = list(filter(_is_input, self._subscribers(packet.topic_name or "")))
            if inputs and packet.packet_id:
                stored[packet.packet_id] = outcome = asyncio.get_running_loop().create_future()
                if any(session.transitions.is_connected() for session in inputs):
                    self._waiting[_content(packet)].append(outcome)
                else:
                    outcome.set_result(False)
            await handle_publish(packet)

        async def send_when_stored(packet: Any) -> None:
            is_answer = isinstance(packet, PubackPacket | PubcompPacket)
            if is_answer and (outcome := stored.pop(packet.packet_id, None)) and not await outcome:
                await handler.writer.close()
            else:
                await send(packet)

        handler._send_packet, handler.handle_publish = send_when_stored, expect

    def _settle(self, content: Content, is_stored: bool) -> None:
        for outcome in self._waiting.pop(content, ()):
            if not outcome.done():
                outcome.set_result(is_stored)


def _is_own(session: Session) -> bool:
    return bool(OWN_ID.fullmatch(session.client_id or ""))


def _is_input(session: Session) -> bool:
    return _is_own(session) and not session.clean_session


def _content(packet: PublishPacket) -> Content:
    return packet.topic_name or "", bytes(packet.data or b"")
