"""The diary for the live page. It can take seconds, so a page shows the last one and its refresh the new."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

from localevents.daemon.health import Monitor
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Event, UserError
from localevents.sinks.report import contents

if TYPE_CHECKING:
    from localevents.topics.diary import Entry

FRESH_S = 300

logger = logging.getLogger(__name__)


class Diary:
    """It does one piece of work at a time, and only while someone is looking."""

    def __init__(self, pipeline: Pipeline, monitor: Monitor) -> None:
        self._reader, self._gazetteer, self._monitor = pipeline.reader(), pipeline.gazetteer, monitor
        self._entries: list[Entry] = []
        self._notices: dict[str, str] = {}  # by event
        self._read_at = -math.inf
        self._job: asyncio.Task[None] | None = None

    def entries(self, now: datetime) -> list["Entry"]:
        def read() -> None:
            self._read_at, self._notices = time.monotonic(), {}
            self._entries = contents.coming_up(self._reader, now, self._monitor.config.zone, self._gazetteer)

        if time.monotonic() > self._read_at + FRESH_S:
            self._start(read)
        return self._entries

    def notice(self, event: Event) -> str:
        def read() -> None:
            self._notices[event.id] = contents.announced(
                self._reader, event, self._monitor.config.zone, self._gazetteer
            )

        if event.id not in self._notices:
            self._start(read)
        return self._notices.get(event.id, "")

    async def close(self) -> None:
        if self._job:
            await asyncio.wait([self._job])

    def _start(self, read: Callable[[], None]) -> None:
        async def run() -> None:
            try:
                await asyncio.to_thread(read)
            except UserError as error:
                logger.warning("The live page's diary was not brought up to date: %s", error)

        if not self._job or self._job.done():
            self._job = asyncio.create_task(run())
