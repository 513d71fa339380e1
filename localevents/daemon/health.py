"""The daemon's state, for /health and /metrics."""

import asyncio
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct, structs

from localevents.config import Config
from localevents.daemon.intake import Intake
from localevents.daemon.outbox import Outbox
from localevents.daemon.reloading import Reloader
from localevents.own_places.loading import missing_map_warning
from localevents.records import UserError, from_micros
from localevents.sinks.sink import SinkState
from localevents.sources.live.source import SourceState
from localevents.version import VERSION

LEARNING_S = 86_400  # until it has seen every hour of the day, places are judged on thin history
AHEAD = "Most posts are dated well ahead of this machine's clock, and are not used for detection. Is the clock right?"
LATE = "Most of the latest posts are days older than the ones before them, and are not used for detection."


class Posts(Struct):
    """From all sources, since the start."""

    read: int
    kept: int
    discarded: int  # as having nothing to do with the area


class Health(Struct, kw_only=True):
    status: Literal["ok", "degraded", "blocked"]
    detail: str
    warnings: list[str]  # of what works, but less well than it could
    version: str
    started_at: datetime
    now: datetime
    clock: datetime | None
    history_s: float
    learning: bool
    posts: Posts
    skipped: dict[str, int]  # kept but not used for detection, by reason
    unplaced_names: list[tuple[str, int]]
    posts_per_second: float
    located_share: float | None
    last_seq: int
    waiting_posts: int
    active_events: int | None  # these two are unknown while the database cannot be read
    outbox: dict[str, int] | None
    sources: list[SourceState]
    sinks: list[SinkState]
    mqtt: str
    areas: list[dict[str, Any]]


class Monitor:
    """Sources and sinks keep their own states up to date in here."""

    def __init__(self, config: Config, intake: Intake, reloader: Reloader | None = None) -> None:
        self._reloader = reloader
        self.sources = {"http": SourceState(name="http", type="http", state="live")}
        self.sinks: dict[str, SinkState] = {}
        self.outbox = Outbox(intake, self.sources)
        self._intake = intake
        self._fixed: dict[str, Any] = {
            "version": VERSION,
            "started_at": datetime.now(UTC),
            "mqtt": str(config.mqtt.address()),
        }
        self.configure(config)
        self.warnings = list(filter(None, [missing_map_warning(intake.pipeline.gazetteer, config.detection.area)]))

    def configure(self, config: Config) -> None:
        self.config = config
        self._fixed["areas"] = list(_areas(config))

    async def health(self) -> Health:
        intake, pipeline = self._intake, self._intake.pipeline
        active_events, backlog = await self._stored()
        parts: list[SourceState | SinkState] = [*self.outbox.sources(), *self.sinks.values()]
        faults = [f"{part.name} is {part.state}: {part.detail}" for part in parts if not part.healthy]
        now, throughput = time.monotonic(), intake.throughput
        faults.append(AHEAD * throughput.is_skipping("ahead", now))
        warnings = [*self.warnings, LATE * throughput.is_skipping("late", now)]
        if self._reloader:
            faults.append(self._reloader.fault)
            warnings.append(self._reloader.warning)
        ailing = "; ".join(filter(None, faults))
        return Health(
            status="blocked" if intake.blocked else "degraded" if ailing else "ok",
            detail=intake.blocked or ailing,
            warnings=list(filter(None, warnings)),
            now=datetime.now(UTC),
            clock=from_micros(pipeline.clock) if pipeline.clock else None,
            history_s=pipeline.engine.history_s,
            learning=pipeline.engine.history_s < LEARNING_S,
            posts=_posts(list(self.sources.values())),
            skipped=dict(throughput.skipped),
            unplaced_names=intake.unplaced_names,
            posts_per_second=round(throughput.rate(now), 2),
            located_share=throughput.located_share,
            last_seq=pipeline.last_seq,
            waiting_posts=intake.waiting_posts,
            active_events=active_events,
            outbox=backlog,
            sources=list(self.sources.values()),
            sinks=list(self.sinks.values()),
            **self._fixed,
        )

    async def _stored(self) -> tuple[int | None, dict[str, int] | None]:
        pipeline = self._intake.pipeline
        if pipeline.writer.failure:
            return None, None
        try:
            active = await asyncio.to_thread(pipeline.reader().query, "SELECT 1 FROM events WHERE status = 'active'")
            return len(active), dict.fromkeys(self.sinks, 0) | await self.outbox.backlog()
        except UserError:
            return None, None


def _posts(sources: list[SourceState]) -> Posts:
    kept, discarded = sum(each.accepted for each in sources), sum(each.outside_area for each in sources)
    return Posts(kept + discarded + sum(each.duplicates + each.rejected for each in sources), kept, discarded)


def _areas(config: Config) -> Iterator[dict[str, Any]]:
    if config.detection.area:
        yield structs.asdict(config.detection.area)
    for watch in config.watches:
        if watch.polygon:
            from localevents.sinks.outline import Outline

            yield {"name": watch.name, "rings": Outline(watch.polygon).rings()}
        elif watch.radius_m:
            yield {name: getattr(watch, name) for name in ("name", "latitude", "longitude", "radius_m")}
