"""The diary for the live page. It can take seconds, so a page shows the last one and its refresh the new."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from localevents.daemon.health import Monitor
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Event, UserError
from localevents.sinks.report import contents

if TYPE_CHECKING:
    from localevents.topics.diary import Entry

FRESH_S = 300
KEPT_S = 600  # since it may tell of posts that have been erased

logger = logging.getLogger(__name__)


class Diary:
    """It does one piece of work at a time, and only while someone is looking."""

    def __init__(self, pipeline: Pipeline, monitor: Monitor) -> None:
        self._reader, self._gazetteer, self._monitor = pipeline.reader(), pipeline.gazetteer, monitor
        self._answers: dict[str | None, tuple[float, Any]] = {}  # with its time, by event; None is the whole diary
        self._job: asyncio.Task[None] | None = None

    def entries(self, now: datetime) -> list["Entry"]:
        return self._last(None, partial(contents.coming_up, self._reader, now)) or []

    def notice(self, event: Event) -> str:
        return (self._last(event.id, partial(contents.announced, self._reader, [event])) or {}).get(event.id, "")

    async def close(self) -> None:
        if self._job:
            await asyncio.wait([self._job])

    def _last(self, key: str | None, read: Callable[..., object]) -> Any:
        now = time.monotonic()
        self._answers = {each: answer for each, answer in self._answers.items() if now < answer[0] + KEPT_S}
        read_at, answer = self._answers.get(key, (-math.inf, None))
        if now > read_at + FRESH_S and (not self._job or self._job.done()):
            self._job = asyncio.create_task(self._refresh(key, read))
        return answer

    async def _refresh(self, key: str | None, read: Callable[..., object]) -> None:
        try:
            answer = await asyncio.to_thread(read, self._monitor.config.zone, self._gazetteer)
        except UserError as error:
            answer = None
            logger.warning("The live page's diary was not brought up to date: %s", error)
        self._answers[key] = time.monotonic(), answer
