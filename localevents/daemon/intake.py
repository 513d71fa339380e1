"""Takes posts from every source and hands them to the pipeline, as many deliveries to a commit as are waiting."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import pyarrow as pa

from localevents.daemon.throughput import Throughput
from localevents.pipeline.pipeline import Pipeline
from localevents.pipeline.receipt import Receipt
from localevents.settings import DetectionSettings
from localevents.sources.formats.parsed import Parsed
from localevents.store.batch import read_cursor
from localevents.store.rules import set_handles
from localevents.store.writer import WriteFailure

GROUP_POSTS = 8192  # a group stops growing here, so that the first alert in it is not held up
GROUP_BYTES = 8 << 20  # or here, where the posts are long
WORTH_OVERLAPPING = 200  # posts; fewer wait for the writer and for company, since most of a commit's cost is fixed

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Counts(NamedTuple):
    accepted: int
    duplicates: int
    outside_area: int
    expired: int
    skipped: dict[str, int]  # those of the accepted that were not used for detection, by reason


class Delivery(NamedTuple):
    source: str
    parsed: Parsed
    cursor: str | None
    only_in_area: bool
    answer: asyncio.Future[Counts]


class Intake:
    """The event loop only queues. The engine has a thread of its own, and the log's writer another."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.throughput = Throughput()
        self.waiting_posts = 0
        self.unplaced_names: list[tuple[str, int]] = []  # the engine's, as upkeep last saw them
        self.blocked = ""  # why posts are being refused
        self.revised = asyncio.Event()  # set and replaced after each commit that may have changed an event
        self._engine_thread = ThreadPoolExecutor(1, "engine")
        self._waiting: deque[Delivery] = deque()
        self._grouping: asyncio.Task[None] | None = None
        self._last_commit: asyncio.Task[None] | None = None
        pipeline.on_action = partial(asyncio.get_running_loop().call_soon_threadsafe, self.announce)

    async def deliver(self, source: str, parsed: Parsed, cursor: str | None, *, only_in_area: bool) -> Counts:
        """Returns after the commit, or raises WriteFailure. Cancelling it does not withdraw the posts."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(Delivery(source, parsed, cursor, only_in_area, answer))
        if not self._grouping or self._grouping.done():
            self._grouping = asyncio.create_task(self._commit_waiting())
        self.waiting_posts += len(parsed.posts)
        try:
            return await answer
        finally:
            self.waiting_posts -= len(parsed.posts)

    async def cursor(self, source: str) -> str | None:
        def read() -> str | None:
            with self.pipeline.writer.cursor() as connection:
                return read_cursor(connection, _cursor_name(source))

        return await asyncio.to_thread(read)

    async def stored_ids(self, source: str, most: int) -> list[str]:
        """Of the posts whose `source` it is: the members of events first, then the newest."""
        sql = """SELECT id FROM posts WHERE source = ?
            ORDER BY seq IN (SELECT seq FROM event_posts) DESC, seq DESC LIMIT ?"""
        return (await asyncio.to_thread(self.pipeline.reader().query, sql, [source, most]))["id"].to_pylist()

    async def with_pipeline(self, work: Callable[[Pipeline], T]) -> T:
        """Runs `work` between two batches."""

        def in_turn() -> T:
            with self.pipeline.turn:
                return work(self.pipeline)

        return await asyncio.get_running_loop().run_in_executor(self._engine_thread, in_turn)

    @property
    def settings(self) -> DetectionSettings:
        """Those in force: the configuration's lists, with what the desk has added."""
        return self.pipeline.settings

    @property
    def handles(self) -> Mapping[str, str]:
        """What `resolve` last stored, in this run or an earlier one."""
        return self.pipeline.handles

    async def resolve(self, handles: Mapping[str, str]) -> None:
        """Takes, for the handles in the lists, the names that posts give those authors."""
        await self.with_pipeline(lambda pipeline: pipeline.change_rules(partial(set_handles, handles=handles)))

    async def forget(self, author: str, source: str | None) -> int:
        try:
            return await self.with_pipeline(lambda pipeline: pipeline.forget(author, source))
        finally:
            self.announce()

    def announce(self) -> None:
        revised, self.revised = self.revised, asyncio.Event()
        revised.set()

    def report(self, failure: WriteFailure | None) -> None:
        blocked = str(failure or "")
        if blocked and blocked != self.blocked:
            logger.error("%s", blocked)
        elif self.blocked and not blocked:
            logger.info("Taking posts again")
        self.blocked = blocked

    async def drain(self) -> None:
        """Waits until everything delivered so far is answered."""
        if self._grouping:
            await self._grouping
        if self._last_commit:
            await self._last_commit

    async def _commit_waiting(self) -> None:
        """The engine runs at most one group ahead of the writer. What arrives meanwhile makes the next one larger."""
        while self._waiting:
            group, size, weight = [], 0, 0
            while self._waiting and size < GROUP_POSTS and weight < GROUP_BYTES:
                group.append(self._waiting.popleft())
                size, weight = size + len(group[-1].parsed.posts), weight + group[-1].parsed.posts["text"].nbytes
            try:
                commit, offered = await self.with_pipeline(partial(_append, group))
            except Exception as error:
                self._refuse(group, error)
                continue
            earlier, self._last_commit = self._last_commit, asyncio.create_task(self._answer(group, offered, commit))
            if earlier:
                await earlier
            if sum(len(each.parsed.posts) for each in self._waiting) < WORTH_OVERLAPPING:
                await self._last_commit

    async def _answer(self, group: list[Delivery], offered: list[int], commit: Future[Receipt]) -> None:
        try:
            receipt = await committed(commit)
        except WriteFailure as failure:
            self._refuse(group, failure)
            return
        self.report(None)
        self.throughput.add(time.monotonic(), receipt)
        if receipt.told:
            self.announce()
        new, lapsed, start, stored = receipt.new.tobytes(), receipt.lapsed.tobytes(), 0, 0
        for delivery, count in zip(group, offered, strict=True):
            accepted, expired = new.count(1, start, start + count), lapsed.count(1, start, start + count)
            skipped = receipt.skipped_among(slice(stored, stored + accepted))
            start, stored = start + count, stored + accepted
            if not delivery.answer.done():
                outside = len(delivery.parsed.posts) - count
                delivery.answer.set_result(Counts(accepted, count - accepted - expired, outside, expired, skipped))

    def _refuse(self, group: list[Delivery], error: Exception) -> None:
        if not isinstance(error, WriteFailure):
            logger.error("A batch of posts could not be stored", exc_info=error)
            error = self.pipeline.writer.failure or WriteFailure(f"Cannot store posts: {error}")
        self.report(error)
        for delivery in group:
            if not delivery.answer.done():
                delivery.answer.set_exception(WriteFailure(*error.args))


def _append(group: list[Delivery], pipeline: Pipeline) -> tuple[Future[Receipt], list[int]]:
    tables = [pipeline.sift(each.parsed.posts) if each.only_in_area else each.parsed.posts for each in group]
    commit = pipeline.append(
        pa.concat_tables(tables),
        [edit for each in group for edit in each.parsed.edits],
        [deletion for each in group for deletion in each.parsed.deletions],
        cursors={_cursor_name(each.source): each.cursor for each in group if each.cursor is not None},
    )
    return commit, list(map(len, tables))


async def committed(commit: Future[T]) -> T:
    """Waits for a write without ever cancelling it: the engine has already counted on it."""
    return await asyncio.shield(asyncio.wrap_future(commit))


def _cursor_name(source: str) -> str:
    return f"source:{source}"
