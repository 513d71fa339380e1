"""Queues each digest when it is due."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

import msgspec

from localevents.config import Digest
from localevents.config.alerts import WEEKDAYS
from localevents.daemon.outbox import Outbox
from localevents.records import UserError
from localevents.sinks.messages import Period

CHECK_S = 1


async def keep_schedule(digest: Digest, zone: tzinfo | None, outbox: Outbox) -> None:
    """Those that fell due while the daemon was down are sent as one, so that no time is left out."""
    name, settled = f"{digest.name}:digest", None
    while True:
        due = last_due(digest, zone, datetime.now(UTC))
        if due != settled:
            with suppress(UserError):  # the database is blocked, which /health says
                stored = await outbox.memory(name)
                since = datetime.fromisoformat(stored) if stored else None
                if since and since < due:
                    payload = msgspec.json.encode(Period(digest.name, since, due))
                    await outbox.add([(sink, payload) for sink in digest.sinks], {name: due.isoformat()})
                elif not since or since > datetime.now(UTC) + timedelta(days=1):  # the clock was wrong
                    await outbox.add([], {name: due.isoformat()})
                settled = due
        await asyncio.sleep(CHECK_S)


def last_due(digest: Digest, zone: tzinfo | None, now: datetime) -> datetime:
    """A time that the clocks skip in spring falls an hour off, and one that they repeat comes once."""
    today = now.astimezone(zone).date()
    days = (today - timedelta(days=back) for back in range(len(WEEKDAYS) + 1))
    times = [time.fromisoformat(at.zfill(5)) for at in digest.at]
    moments = (
        datetime.combine(day, at, zone).astimezone(UTC)
        for day in days
        if WEEKDAYS[day.weekday()] in digest.days
        for at in times
    )
    return max(moment for moment in moments if moment <= now)
