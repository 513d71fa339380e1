"""A made-up alert, sent by the code that sends real ones."""

import asyncio
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from localevents.config import Config
from localevents.records import Event, Example
from localevents.retry import Failure
from localevents.sinks.notices import Match, Notice
from localevents.sinks.runner import make_context, make_sinks
from localevents.sinks.watches import Watches

GREENWICH = (51.4779, -0.0015)


class Outcome(NamedTuple):
    sink: str
    arrived: bool
    detail: str


async def try_sinks(config: Config, names: Sequence[str], cap_sender: str) -> list[Outcome]:
    """Every watch is taken to match, so that whatever listens for one is tried too."""
    event, watches = _made_up_event(config), Watches(config)
    sinks = make_sinks(config, watches, make_context(config, cap_sender))

    async def attempt(name: str) -> Outcome:
        notice = Notice("test", event, tuple(map(Match, watches.of(name))))
        try:
            return Outcome(name, True, await sinks[name].test(notice))
        except Failure as failure:
            return Outcome(name, False, str(failure))

    return await asyncio.gather(*map(attempt, names))


def _made_up_event(config: Config) -> Event:
    """It is placed where the user watches, to reach subscribers who filter by geohash."""
    circles = filter(None, (*config.watches, config.detection.area))
    centres = ((at.latitude, at.longitude) for at in circles if at.latitude is not None and at.longitude is not None)
    latitude, longitude = next(centres, GREENWICH)
    now = datetime.now(UTC).replace(microsecond=0)
    return Event(
        id=f"test-{secrets.token_hex(4)}",
        revision=1,
        status="active",
        title="Test alert from localevents",
        place="Nowhere in particular",
        keywords=("test",),
        category="other",
        score=1.0,
        severity="medium",
        latitude=latitude,
        longitude=longitude,
        radius_m=250.0,
        started_at=now,
        detected_at=now,
        updated_at=now,
        ended_at=None,
        authors=1,
        posts=1,
        signals={},
        examples=(Example("test", now, "This is only a test. Nothing has happened.", None, "localevents"),),
    )
