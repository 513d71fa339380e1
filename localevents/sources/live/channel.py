"""The way from one source to the daemon: it batches what is read, and keeps the source's state."""

import asyncio
import logging
import math
import time
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.compute as pc

from localevents.config.sources import SourceSection
from localevents.records import Deletion, Edit, Post, Rejection
from localevents.retry import Backoff
from localevents.sources.formats.checks import check_items
from localevents.sources.formats.parsed import Parsed
from localevents.sources.live.failures import describe
from localevents.sources.live.recent import Recent
from localevents.sources.live.source import Condition, Intake, SourceState
from localevents.text.display import one_line

Item = Post | Edit | Deletion

FULL_ROWS = 5000
FULL_BYTES = 8 << 20
BETWEEN_COMMITS_S = 0.6
BETWEEN_WARNINGS_S = 10

log = logging.getLogger(__name__)


@dataclass
class Batch:
    parts: list[Parsed] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)  # the ids of posts that came only inside another
    cursor: str | None = None
    rows: int = 0
    size: int = 0

    @property
    def is_full(self) -> bool:
        return self.rows >= FULL_ROWS or self.size >= FULL_BYTES

    def joined(self, trusted: bool) -> Parsed:
        """The only rejections in it are those of `items`, which are checked here, a column at a time."""
        checked = check_items(self.items)
        parts = [*self.parts, checked]
        posts = pa.concat_tables(part.posts for part in parts).combine_chunks()
        if trusted:
            is_quoted = pc.is_in(posts["id"], pa.array(self.quoted, pa.string()))
            posts = posts.set_column(posts.column_names.index("trusted"), "trusted", pc.if_else(is_quoted, None, True))
        return Parsed(
            posts,
            checked.rejections,
            [edit for part in parts for edit in part.edits],
            [deletion for part in parts for deletion in part.deletions],
        )


class Channel:
    """A reader adds to one batch while the one before is committed, and waits when its batch is full.

    What is added is never dropped, so a reader that reconnects carries on from `cursor`, stored yet or not.
    """

    def __init__(self, source: SourceSection, intake: Intake, state: SourceState) -> None:
        self.cursor: str | None = None
        self.heard_at = -math.inf  # on the monotonic clock: when a new post last came
        self.known_cause = ""  # why no post is to be expected, until one comes
        self._source, self._intake, self._state = source, intake, state
        self._batch = Batch()
        self._recent = Recent()
        self._waiting, self._room, self._hurry, self._idle = (asyncio.Event() for _ in range(4))
        self._room.set()
        self._idle.set()
        self._condition: tuple[Condition, str] = ("connecting", "")
        self._blocked_by = ""
        self._warned_at = -math.inf

    @property
    def is_held_up(self) -> bool:
        return bool(self._blocked_by) or not self._room.is_set()

    def connected(self) -> None:
        """Only a new post ends a stall: a server that has gone silent may still accept connections."""
        if self.known_cause:
            self.report("stalled", self.known_cause)
        elif self._condition[0] != "stalled":
            self.report("live")

    def report(self, condition: Condition, detail: str = "") -> None:
        self._condition = (condition, detail)
        self._show()

    def warn(self, message: str) -> None:
        """Logs a message, unless another was logged a moment ago. The latest stays in the source's state."""
        self._state.last_warning = one_line(message, 300)
        if time.monotonic() - self._warned_at > BETWEEN_WARNINGS_S:
            self._warned_at = time.monotonic()
            log.warning("Source %s: %s", self._state.name, self._state.last_warning)

    def reject(self, reason: object, where: str = "a message") -> None:
        self._state.rejected += 1
        self.warn(f"rejected {where}: {reason}")

    def reject_lines(self, rejections: Iterable[Rejection], unit: str = "line") -> None:
        for rejection in rejections:
            self.reject(rejection.reason, f"{unit} {rejection.line}")

    def catching_up(self) -> None:
        """The server is repeating old posts, which is no silence."""
        self.heard_at = time.monotonic()

    async def add_items(
        self, items: Iterable[Item], cursor: str | None = None, quoted: Container[str | None] = ()
    ) -> None:
        """For protocols whose ids are never reused: a post that was seen lately is left out.

        A trusted source does not vouch for the posts whose ids are in `quoted`.
        """
        for item in items:
            if self._recent.is_new(item):
                self._batch.items.append(item)
                self._batch.rows += 1
                if not isinstance(item, Deletion):
                    self._batch.size += len(item.text)
                if isinstance(item, Post):
                    self._heard()
                    if item.id in quoted:
                        self._batch.quoted.append(item.id)
            else:
                self._state.duplicates += 1
        self._added(cursor)
        await self.room()

    def add(self, parsed: Parsed, cursor: str | None = None) -> None:
        """Follow it with `room` or `stored`, so that a busy daemon slows the reader."""
        if rows := len(parsed.posts) + len(parsed.edits) + len(parsed.deletions):
            self._batch.parts.append(parsed)
            self._batch.rows += rows
            self._batch.size += parsed.posts.get_total_buffer_size()
        if len(parsed.posts):
            self._heard()
        self._added(cursor)

    async def stored_ids(self, source: str, most: int) -> Sequence[str]:
        return await self._intake.stored_ids(source, most)

    async def room(self) -> None:
        await self._room.wait()

    async def stored(self) -> None:
        """Waits until all that was added is committed."""
        self._hurry.set()
        await self._idle.wait()

    async def keep_delivering(self) -> None:
        while True:
            await self._waiting.wait()
            batch, self._batch = self._batch, Batch()
            self._waiting.clear()
            self._hurry.clear()
            self._room.set()
            await self._deliver(batch)
            if not self._waiting.is_set():
                self._idle.set()
            # A commit costs much the same whatever its size, so a steady trickle is gathered up.
            with suppress(TimeoutError):
                async with asyncio.timeout(BETWEEN_COMMITS_S):
                    await self._hurry.wait()

    def _added(self, cursor: str | None) -> None:
        batch = self._batch
        if cursor is not None and cursor != self.cursor:
            batch.cursor = self.cursor = cursor
        if batch.rows or batch.cursor:
            self._idle.clear()
            self._waiting.set()
        if batch.is_full:
            self._hurry.set()
            self._room.clear()

    async def _deliver(self, batch: Batch) -> None:
        state, backoff = self._state, Backoff()
        while True:
            try:
                parsed = batch.joined(self._source.trusted)
                receipt = await self._intake.deliver(
                    state.name, parsed, batch.cursor, only_in_area=self._source.only_in_area
                )
                break
            except Exception as error:
                self._blocked_by = describe(error)
                self._show()
                await asyncio.sleep(backoff.next_delay_s())
        self._blocked_by = ""
        self._show()
        for rejection in parsed.rejections:
            self.reject(rejection.reason, "a post")
        state.accepted += receipt.accepted
        state.duplicates += receipt.duplicates
        state.outside_area += receipt.outside_area

    def _heard(self) -> None:
        self.heard_at, self.known_cause = time.monotonic(), ""
        self._state.last_post_at = datetime.now(UTC)
        if self._condition[0] == "stalled":
            self.report("live")

    def _show(self) -> None:
        state = self._state
        shown: tuple[Condition, str] = ("blocked", self._blocked_by) if self._blocked_by else self._condition
        if shown != (state.state, state.detail):
            state.state, state.detail = shown
            level = logging.INFO if state.healthy else logging.WARNING
            log.log(level, "Source %s: %s", state.name, ", ".join(filter(None, shown)))
