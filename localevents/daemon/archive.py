"""What messages take from the database as they are sent: a digest's contents, and the diary."""

import asyncio
from datetime import datetime

from localevents.config import Config
from localevents.own_places.loading import load_gazetteer
from localevents.records import Event
from localevents.sinks.messages import Digest, Listed, Period
from localevents.store import queries
from localevents.store.reader import Reader


class Archive:
    def __init__(self, config: Config, reader: Reader) -> None:
        self._config, self._reader = config, reader

    async def announcement(self, event: Event) -> str | None:
        return None

    async def digest(self, period: Period, *, with_report: bool) -> Digest:
        return await asyncio.to_thread(self._digest, period, with_report)

    def _digest(self, period: Period, with_report: bool) -> Digest:
        from localevents.sinks.report import contents, page

        reader, where = self._reader, queries.Filter(since=period.since, until=period.until)
        entries = [entry for entry in contents.entries(reader, where) if entry.stands]
        listed = (Listed(entry.event, entry.handover.verdict, entry.handover.assigned_to) for entry in entries)
        report = None
        if with_report:
            zone = self._config.zone or datetime.now().astimezone().tzinfo
            assert zone
            report = page.render(reader, where, zone, load_gazetteer(self._config.gazetteer)).decode()
        return Digest(period, contents.Posts(reader, where).totals().posts, tuple(listed), (), report)
