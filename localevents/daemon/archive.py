"""What messages take from the database as they are sent: a digest's contents, and the diary."""

import asyncio
import logging
import time
from datetime import timedelta

from localevents.geo.gazetteer import Gazetteer
from localevents.records import Event
from localevents.sinks.messages import Coming, Digest, Listed, Period
from localevents.sinks.sink import Context
from localevents.store.queries import Filter
from localevents.store.reader import Reader

DIARY_AHEAD = timedelta(days=7)
DIARY_S = 5  # an alert leaves without the diary's word rather than wait longer for it

logger = logging.getLogger(__name__)


class Archive:
    def __init__(self, reader: Reader, gazetteer: Gazetteer, context: Context) -> None:
        self._reader, self._gazetteer, self._context = reader, gazetteer, context
        self._searches: dict[str, asyncio.Task[str | None]] = {}  # those under way, which the sinks share
        self._searching = asyncio.Lock()  # several at once would slow the engine, and each other

    async def announcement(self, event: Event) -> str | None:
        if event.id not in self._searches:
            self._searches[event.id] = asyncio.create_task(self._search(event))
            self._searches[event.id].add_done_callback(lambda _: self._searches.pop(event.id))
        done, _ = await asyncio.wait([self._searches[event.id]], timeout=DIARY_S)
        return done.pop().result() if done else None

    async def digest(self, period: Period, *, with_report: bool) -> Digest:
        return await asyncio.to_thread(self._digest, period, with_report)

    async def _search(self, event: Event) -> str | None:
        deadline = time.monotonic() + DIARY_S
        async with self._searching:
            return await asyncio.to_thread(self._announcement, event) if time.monotonic() < deadline else None

    def _announcement(self, event: Event) -> str | None:
        from localevents.topics.stored.diary import announcement

        try:
            entry = announcement(self._reader, event, zone=self._context.zone, gazetteer=self._gazetteer)
        except Exception as error:
            logger.warning("Could not look for the event %s in the diary: %s", event.id, error)
            return None
        return entry.notice if entry else None

    def _digest(self, period: Period, with_report: bool) -> Digest:
        from localevents.sinks.report import contents, page
        from localevents.topics.stored.diary import diary

        reader, zone, site = self._reader, self._context.zone, self._context.site
        where = Filter(since=period.since, until=period.until, without_dismissed=True)
        today = period.until.astimezone(zone).date()
        coming = diary(reader, today, today + DIARY_AHEAD, zone=zone, gazetteer=self._gazetteer)
        return Digest(
            period,
            contents.Posts(reader, where).totals().posts,
            tuple(Listed(entry.event, entry.handover) for entry in contents.entries(reader, where) if entry.stands),
            tuple(Coming(entry.date, entry.time, entry.title, entry.place, entry.category) for entry in coming),
            page.render(reader, where, zone, self._gazetteer, site and f"{site}/").decode() if with_report else None,
        )
