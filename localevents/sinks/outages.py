"""Tells a sink when a source or another sink has been down for a while, and when it is back.

It does not go through the outbox, which cannot be written when the trouble is a full disk.
"""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from localevents.records import UserError
from localevents.retry import Failure
from localevents.sinks.delivery import Delivery
from localevents.sinks.messages import Fault, Outage
from localevents.sinks.sink import MISCONFIGURED_DELAY_S, Rejected, SinkState, SourceHealth

CHECK_S = 1
STEADY_SHARE = 0.1  # of the time that makes an outage: a part that works for less is still down

Key = tuple[Literal["source", "sink"], str]


class Outages:
    """What it has told is stored, so that a restart neither repeats a warning nor leaves one standing."""

    def __init__(self, delivery: Delivery, sinks: Mapping[str, SinkState], after_s: float) -> None:
        self._delivery, self._sinks, self._after_s = delivery, sinks, after_s
        self._name = f"{delivery.state.name}:outages"
        self._told: dict[Key, Fault] = {}
        self._stored: list[Fault] | None = None
        self._down: dict[Key, tuple[float, Fault]] = {}  # since when, on the monotonic clock
        self._ailed_at: dict[Key, float] = {}
        self._started_at = time.monotonic()

    async def run(self) -> None:
        await self._delivery.keep_trying(self._follow)

    async def _follow(self) -> None:
        outbox = self._delivery.outbox
        if self._stored is None:
            self._stored = msgspec.json.decode(await outbox.memory(self._name) or "[]", type=list[Fault])
            self._told = {(fault.kind, fault.name): fault for fault in self._stored}
        while True:
            await asyncio.sleep(CHECK_S)
            for outage in self.news(time.monotonic()):
                try:
                    await self._delivery.send(outage)
                except Rejected as rejection:
                    raise Failure(str(rejection), MISCONFIGURED_DELAY_S) from None
                self.record(outage)
            if (told := list(self._told.values())) != self._stored:
                with suppress(UserError):
                    await outbox.done((), {self._name: msgspec.json.encode(told).decode()})
                    self._stored = told

    def news(self, now: float) -> list[Outage]:
        parts: dict[Key, SourceHealth | SinkState] = {("source", p.name): p for p in self._delivery.outbox.sources()}
        parts |= {("sink", name): sink for name, sink in self._sinks.items() if sink is not self._delivery.state}
        clock, down, back = datetime.now(UTC), [], []
        for key, part in parts.items():
            if not part.healthy:
                began, fault = self._down.get(key) or (now, Fault(*key, "", "", clock))
                self._down[key] = began, replace(fault, state=part.state, detail=part.detail)
                self._ailed_at[key] = now
                if now - began >= self._after_s and key not in self._told:
                    down.append(self._down[key][1])
            elif self._is_steady(key, part, now):
                self._down.pop(key, None)
                if key in self._told:
                    back.append(replace(self._told[key], state=part.state, detail=""))
        news = [Outage("down", tuple(down), clock), Outage("back", tuple(back), clock)]
        return [outage for outage in news if outage.parts]

    def record(self, outage: Outage) -> None:
        for fault in outage.parts:
            if outage.reason == "down":
                self._told[fault.kind, fault.name] = fault
            else:
                del self._told[fault.kind, fault.name]

    def _is_steady(self, key: Key, part: SourceHealth | SinkState, now: float) -> bool:
        """After a restart a silent source is live until it has been silent for long enough again."""
        was_silent = key in self._told and self._told[key].state == "stalled"
        if part.state == "connecting" or (was_silent and not isinstance(part, SinkState) and not part.last_post_at):
            return False
        return now - self._ailed_at.get(key, self._started_at) >= STEADY_SHARE * self._after_s
