"""Drains one sink's rows from the outbox: in order, at least once, and for as long as it takes."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable, Coroutine
from datetime import UTC, datetime
from typing import Any

import msgspec

from localevents.sinks.notices import Change, Memory, Notice
from localevents.sinks.sink import Condition, Outbox, SinkState

log = logging.getLogger(__name__)

FIRST_DELAY_S = 0.5
FAREWELL_S = 2.0  # how long a cancelled sink has to say goodbye


class Undelivered(Exception):
    """A message did not arrive. The text is for the user, and holds no secret."""

    def __init__(self, reason: str, retry_after_s: float = 0) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


class Rejected(Undelivered):
    """The receiver will never take this message, though it may take the next."""


# Says whether anything left: most changes are not news, and most sinks carry only news.
Send = Callable[[Change, Notice | None], Awaitable[bool]]


class Delivery:
    def __init__(self, outbox: Outbox, state: SinkState, longest_delay_s: float) -> None:
        self.outbox = outbox
        self._state = state
        self._longest_delay_s = longest_delay_s
        self._delay_s = FIRST_DELAY_S
        self._memory: Memory | None = None

    async def keep_trying(self, session: Callable[[], Awaitable[object]]) -> None:
        """Runs `session` again whenever it ends, backing off while it fails."""
        while True:
            try:
                await session()
            except Undelivered as failure:
                await self._back_off("failed", str(failure), failure.retry_after_s)
            except Exception as error:  # a fault here must not end the daemon or the other sinks
                log.debug("Sink %s", self._state.name, exc_info=True)
                await self._back_off("failed", f"unexpected {type(error).__name__}")

    async def drain(self, send: Send, *, wait: bool = True) -> bool:
        """Sends one batch, and says if there was one. After a failure rows are read afresh: erasure edits them."""
        name = self._state.name
        self._memory = self._memory or Memory(await self.outbox.memory(name))
        rows = await self.outbox.pending(name, wait=wait)
        for row, payload in rows:
            notice = None
            try:
                change = msgspec.json.decode(payload, type=Change)
                notice = self._memory.notice(change)
                if await send(change, notice):
                    self._state.sent += 1
                    self._state.last_sent_at = datetime.now(UTC)
                    self._delay_s = FIRST_DELAY_S
                    self.report("live")
            except Rejected as rejection:
                self._drop(f"a message about event {change.event.id}: {rejection}")
            except msgspec.DecodeError as error:
                self._drop(f"row {row} of the outbox, which cannot be read: {error}")
            if notice or row == rows[-1][0]:
                await self._finish(row, self._memory.record(notice) if notice else None)
        return bool(rows)

    def report(self, condition: Condition, detail: str = "") -> None:
        state = self._state
        if detail and detail != state.detail:
            log.warning("Sink %s: %s", state.name, detail)
        elif condition == "live" and not state.healthy:
            log.info("Sink %s works again", state.name)
        state.state, state.detail = condition, detail

    def _drop(self, what: str) -> None:
        self._state.dropped += 1
        self.report("live", f"dropped {what}")

    async def _finish(self, row: int, memory: str | None) -> None:
        """Insists, since going back to the outbox would send the same alert over and over on a full disk."""
        while True:
            try:
                await self.outbox.done(self._state.name, row, memory)
                break
            except Exception as error:
                await self._back_off("blocked", f"cannot record what was sent: {error}")
        if self._state.state == "blocked":
            self.report("live")

    async def _back_off(self, condition: Condition, detail: str, at_least_s: float = 0) -> None:
        self._state.failures += 1
        self.report(condition, detail)
        await asyncio.sleep(max(at_least_s, self._delay_s * random.uniform(0.75, 1)))
        self._delay_s = min(2 * self._delay_s, self._longest_delay_s)


async def side_by_side(*jobs: Coroutine[Any, Any, None]) -> None:
    """Runs jobs until one ends or fails, then stops the others.

    Unlike a task group it cancels again if need be: Python 3.11's `wait_for`, which aiomqtt uses, can swallow one.
    """
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=FAREWELL_S + 1)
        errors = [task.exception() for task in tasks if not task.cancelled()]
    for error in filter(None, errors):
        raise error
