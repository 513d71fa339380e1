"""Drains one sink's rows from the outbox: in order, at least once, and for as long as it takes."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from localevents.records import Event, UserError
from localevents.retry import Backoff, Failure
from localevents.sinks.messages import Message, Period, SinglePost, SinglePosts
from localevents.sinks.notices import Change, Decision, Memory, Notice, SentDevelopments
from localevents.sinks.sink import KEPT, Archive, Condition, Outbox, Rejected, Row, Sink, SinkState
from localevents.text.display import one_line

log = logging.getLogger(__name__)

FAREWELL_S = 2.0  # how long a cancelled sink has to say goodbye
LATE_S = 600  # a message that has waited longer must not pass for fresh
URGENT_S = 0.3  # how long an alert of medium or high severity waits for the diary
BEHIND_S = 15  # a sink that is this far behind catches up without the diary

T = TypeVar("T")


class Delivery:
    def __init__(self, sink: Sink, outbox: Outbox, archive: Archive, state: SinkState) -> None:
        self.outbox, self.state = outbox, state
        self.lacks = ""  # something that the sink cannot do, though it takes messages
        self._sink, self._archive = sink, archive
        self._told, self._developments = Memory(None), SentDevelopments(None)
        self._has_started = False
        self._posts_at = 0.0  # on the monotonic clock: when single posts may next be sent

    async def run(self) -> None:
        await self.keep_trying(self._serve)

    async def keep_trying(self, session: Callable[[], Awaitable[object]]) -> None:
        """Runs `session` again whenever it ends, backing off while it fails."""
        backoff = Backoff(self._sink.longest_delay_s)
        while True:
            sent = self.state.sent
            try:
                await session()
            except Exception as error:  # a fault here must not end the daemon or the other sinks
                log.debug("Sink %s", self.state.name, exc_info=True)
                if self.state.sent > sent:
                    backoff.reset()
                self.state.failures += 1
                if isinstance(error, UserError):
                    self.report("blocked", str(error))
                else:
                    self.report(
                        "failed", str(error) if isinstance(error, Failure) else f"unexpected {type(error).__name__}"
                    )
                await asyncio.sleep(backoff.next_delay_s(error))

    def connected(self) -> None:
        """A sink that has failed stays so until it takes a message."""
        if self.state.state != "failed":
            self.report("live")

    async def send(self, message: Message) -> None:
        await self._sink.send(message)
        self.state.sent += 1
        self.state.last_sent_at = datetime.now(UTC)
        self.report("live")

    def report(self, condition: Condition, detail: str = "") -> None:
        state = self.state
        if condition == "live" and self.lacks:
            condition, detail = "failed", self.lacks
        if detail and detail != state.detail:
            log.warning("Sink %s: %s", state.name, detail)
        elif condition == "live" and not state.healthy:
            log.info("Sink %s works again", state.name)
        state.state, state.detail = condition, detail

    async def drain(self, *, wait: bool = True) -> bool:
        """Sends up to the next piece of news, and says if there was anything.

        The rest is read afresh each time, since an erasure may have edited it while a slow receiver was answering.
        """
        rows = await self._pending(wait)
        if rows and rows[0].kind == "post":
            await self._send_posts(rows)
        elif rows and rows[0].kind == "digest":
            await self._send_digest(rows[0])
        elif rows:
            await self._send_changes([row for row in rows if row.kind == "event"])
        return bool(rows)

    async def _serve(self) -> None:
        if not self._has_started:
            name = self.state.name
            self._told = Memory(await self.outbox.memory(name), self._sink.renew_after)
            self._developments = SentDevelopments(await self.outbox.memory(f"{name}:developments"))
            await self.outbox.resend(name)  # a restart usually follows a repair
            self._has_started = True
        await self._sink.serve(self)

    async def _pending(self, wait: bool) -> Sequence[Row]:
        if (rest_s := self._posts_at - time.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(rest_s):
                    return await self.outbox.pending(self.state.name, wait=wait, posts=False)
        return await self.outbox.pending(self.state.name, wait=wait)

    async def _send_changes(self, rows: Sequence[Row]) -> None:
        """Changes that are no news leave the outbox together, since a commit for each would be slow."""
        passed: list[int] = []
        for row in rows:
            if not (change := await self._decode(row, Change)):
                continue
            notice = await self._notice(change, row)
            refusal = await self._offer(notice)
            memories = self._record(notice, change)
            if refusal:
                await self._settle(passed)
                decision = Decision(notice.reason, notice.watches, notice.earlier)
                return await self._settle([row.number], memories, refusal, decision)
            passed.append(row.number)
            if memories or change.refused_as:
                return await self._settle(passed, memories)
        return await self._settle(passed)

    async def _notice(self, change: Change, row: Row) -> Notice:
        event, before = change.event, change.refused_as
        notice = Notice(before.reason, event, before.watches, before.earlier) if before else self._told.notice(change)
        notice = notice or Notice("revised", event)
        return replace(
            notice,
            alert=change.alert,
            developments=self._developments.unsent(event) if self._sink.takes_developments else (),
            held_s=row.waited_s if row.waited_s > LATE_S else 0,
            announced=await self._announcement(event) if notice.reason == "new" and row.waited_s < BEHIND_S else None,
        )

    async def _announcement(self, event: Event) -> str | None:
        """A large diary takes seconds to search, and an urgent alert must not wait behind that."""
        search = asyncio.create_task(self._archive.announcement(event))
        try:
            while not (await asyncio.wait([search], timeout=URGENT_S))[0]:
                if any(map(_is_urgent, await self.outbox.pending(self.state.name, wait=False, posts=False))):
                    return None
            return search.result()
        finally:
            search.cancel()

    def _record(self, notice: Notice, change: Change) -> dict[str, str]:
        """The memories that the notice changes."""
        memories = {}
        if notice.reason != "revised" and not change.refused_as:
            memories[self.state.name] = self._told.record(notice)
        if notice.developments:
            memories[f"{self.state.name}:developments"] = self._developments.record(notice.event)
        return memories

    async def _send_posts(self, rows: Sequence[Row]) -> None:
        posts = {row.number: post for row in rows if (post := await self._decode(row, SinglePost))}
        if posts:
            age = datetime.now(UTC) - max(each.post.time for each in posts.values())
            refusal = await self._offer(SinglePosts(tuple(posts.values()), age.total_seconds() > LATE_S))
            self._posts_at = time.monotonic() + self._sink.between_posts_s
            await self._settle(list(posts), refusal=refusal)

    async def _send_digest(self, row: Row) -> None:
        if period := await self._decode(row, Period):
            try:
                digest = await self._archive.digest(period, with_report=self._sink.takes_reports)
            except Exception as error:  # alerts must not wait behind a digest that cannot be written
                await self._settle([row.number], refusal=f"the digest cannot be written: {one_line(str(error), 200)}")
            else:
                await self._settle([row.number], refusal=await self._offer(digest))

    async def _decode(self, row: Row, kind: type[T]) -> T | None:
        try:
            return msgspec.json.decode(row.payload, type=kind)
        except msgspec.DecodeError as error:
            await self._settle([row.number], refusal=f"row {row.number} of the outbox cannot be read: {error}")
            return None

    async def _offer(self, message: Message) -> str:
        """Why the receiver rejected it, if it did."""
        try:
            if self._sink.takes(message):
                await self.send(message)
        except Rejected as rejection:
            return str(rejection)
        return ""

    async def _settle(
        self,
        rows: Sequence[int],
        memories: Mapping[str, str] = {},
        refusal: str = "",
        decision: Decision | None = None,
    ) -> None:
        if not refusal:
            return await self.insist(partial(self.outbox.done, rows, memories))
        await self.insist(partial(self.outbox.keep, rows, memories, refusal, decision))
        self.state.dropped += len(rows)
        self.state.refused += len(rows)
        return self.report("failed", f"{refusal}. {KEPT}")

    async def insist(self, write: Callable[[], Awaitable[None]]) -> None:
        """Going back to the outbox instead would send the same alert over and over on a full disk."""
        backoff = Backoff(self._sink.longest_delay_s)
        while True:
            try:
                await write()
                break
            except Exception as error:
                self.state.failures += 1
                self.report("blocked", f"cannot record what was sent: {error}")
                await asyncio.sleep(backoff.next_delay_s())
        if self.state.state == "blocked":
            self.report("live")


def _is_urgent(row: Row) -> bool:
    with suppress(msgspec.DecodeError):  # a digest, or a row that is set aside in its turn
        change = msgspec.json.decode(row.payload, type=Change)
        return change.alert and change.event.severity != "low"
    return False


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
