"""Keeps a pane fresh without ever making the screen wait."""

import asyncio
import atexit
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from localevents.records import UserError

Question = TypeVar("Question")
Answer = TypeVar("Answer")

THREAD_NAME = "ui-reader"
IDLE_S = 2.0
LONGEST_REST_S = 3.0
STALE_S = 10.0  # an edit to a post changes no count, so every question is asked again now and then
REST = 4  # a pane rests this many times as long as its query took, to leave the daemon its time


@dataclass(eq=False)
class Poller(Generic[Question, Answer]):
    """Has at most one query in flight, and asks it only if the question or the data's `version` has changed.

    `ask` and `show` run on the UI's thread and `fetch` on another. A question of None means that nothing is wanted.
    A costly question has no `version`: it is asked only when it changes, and no sooner than its interval allows.
    """

    ask: Callable[[], Question | None]
    fetch: Callable[[Question], Answer]
    show: Callable[[Answer], None]
    failed: Callable[[UserError], None]
    version: Callable[[], object] | None
    interval_s: float = 0.5
    _asked: Question | None = None
    _woken: asyncio.Event = field(default_factory=asyncio.Event)

    def wake(self) -> None:
        """Cuts the rest short if the question has changed."""
        if (self.version or self._asked is None) and self.ask() != self._asked:
            self._woken.set()

    def refresh(self) -> None:
        self._asked = None
        self._woken.set()

    async def run(self) -> None:
        seen, answered_at = None, 0.0
        while True:
            self._woken.clear()
            question, version, started = self.ask(), self.version and self.version(), time.monotonic()
            stale = self.version and (version != seen or started - answered_at > STALE_S)
            changed, self._asked = question != self._asked, question
            rest_s = min(self.interval_s, IDLE_S)
            if question is not None and (changed or stale):
                try:
                    self.show(await in_thread(partial(self.fetch, question)))
                    seen, answered_at = version, started
                except UserError as error:
                    self._asked = None
                    self.failed(error)
                rest_s = max(self.interval_s, min(LONGEST_REST_S, REST * (time.monotonic() - started)))
            with suppress(TimeoutError):
                async with asyncio.timeout(rest_s):
                    await self._woken.wait()


async def in_thread(work: Callable[[], Answer]) -> Answer:
    """Unlike `asyncio.to_thread`, this does not hold up quitting while a silent daemon times out."""
    future: Future[Answer] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name=THREAD_NAME, daemon=True).start()
    return await asyncio.wrap_future(future)


@atexit.register
def _let_readers_finish(seconds: float = 2) -> None:
    """DuckDB aborts the process if the interpreter exits in the middle of a query."""
    deadline = time.monotonic() + seconds
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME:
            thread.join(max(0, deadline - time.monotonic()))
