"""The whole daemon: pipeline, broker, sinks, sources and HTTP API, started in that order and stopped in reverse."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from localevents.config import Config, Secret, check_extras, check_secrets
from localevents.config.schema import MQTT_SINK, POSTS_SOURCE
from localevents.daemon import systemd
from localevents.daemon.health import Monitor
from localevents.daemon.http.app import serving
from localevents.daemon.http.guard import Guard, listen, local_url
from localevents.daemon.intake import Intake
from localevents.daemon.outputs import Outputs
from localevents.daemon.reloading import Reloader
from localevents.daemon.upkeep import Upkeep
from localevents.own_places.loading import load_gazetteer
from localevents.pipeline.pipeline import Pipeline
from localevents.pipeline.warmup import warm_up
from localevents.records import UserError
from localevents.sinks.broker import USUAL_PORT, embedded_broker
from localevents.sources.live.runner import run_sources
from localevents.store.event_rows import Routes
from localevents.store.remote import DaemonAddress
from localevents.text.reader import claim_of

CONNECT_S = 3  # how long start-up waits for the broker
FLUSH_S = 5  # how long stopping waits for sinks to send what is queued; the rest leaves after the next start

logger = logging.getLogger(__name__)


class Daemon(NamedTuple):
    url: str
    broker_url: str
    intake: Intake
    stop: asyncio.Event  # set if a part fails, whose error is then raised on leaving the context


@asynccontextmanager
async def running_daemon(
    config: Config, *, broker_port: int = USUAL_PORT, config_file: Path | None = None
) -> AsyncIterator[Daemon]:
    """`config.database` must be set. With no broker named, the embedded one starts, on `broker_port` if it is free.

    Changes to `config_file`, which `config` was read from, are applied as they are made.
    """
    database = config.database
    assert database
    check_secrets(config)
    check_extras(config)
    stop = asyncio.Event()
    async with AsyncExitStack() as parts:

        def start(job: Coroutine[Any, Any, None]) -> None:
            task = asyncio.create_task(job)
            task.add_done_callback(lambda _: stop.set())
            parts.push_async_callback(_cancel, task)

        listener = parts.enter_context(listen(config.http))
        outputs = Outputs(config)
        intake = await parts.enter_async_context(_open_intake(config, database, outputs.routes))
        if not config.mqtt.url:
            url = await parts.enter_async_context(embedded_broker(broker_port))
            config = replace(config, mqtt=replace(config.mqtt, url=Secret(url)))
        host = config.http.address.rpartition(":")[0]
        config = replace(config, http=replace(config.http, address=f"{host}:{listener.getsockname()[1]}"))
        reloader = Reloader(config_file, config) if config_file else None
        monitor, guard = Monitor(config, intake, reloader), Guard(config.http)

        changes: asyncio.Queue[tuple[Config, Outputs]] = asyncio.Queue()
        changes.put_nowait((config, outputs))
        start(_run_outputs(changes, intake.pipeline, monitor))
        parts.push_async_callback(_flush, intake, monitor)
        start(Upkeep(intake.pipeline, config.retention.days).run(intake))
        start(systemd.feed_watchdog(intake))
        if reloader:
            start(reloader.run(_Reconfigure(config, intake, changes)))
        for warning in monitor.warnings:
            logger.warning("%s", warning)
        start(run_sources(config, intake, monitor.sources))
        await _until(lambda: stop.is_set() or _has_tried_broker(monitor), CONNECT_S)
        if stop.is_set():
            await parts.aclose()  # raises what went wrong
        for sink, rows in (await monitor.outbox.backlog()).items():
            if sink not in monitor.sinks:
                logger.warning("%d messages wait for the sink %r, which is no longer configured", rows, sink)

        DaemonAddress(local_url(listener), guard.local_token).publish(database)
        await parts.enter_async_context(serving(listener, guard, intake, monitor))
        parts.callback(DaemonAddress.withdraw, database)
        yield Daemon(local_url(listener), str(config.mqtt.address()), intake, stop)


@asynccontextmanager
async def _open_intake(config: Config, path: Path, routes: Routes) -> AsyncIterator[Intake]:
    def open_pipeline() -> Pipeline:
        gazetteer = load_gazetteer(config.gazetteer)
        pipeline = Pipeline(path, config.detection, gazetteer, routes=routes)
        warm_up(gazetteer)
        claim_of("")  # loads the reader
        return pipeline

    intake = Intake(await asyncio.to_thread(open_pipeline))
    try:
        yield intake
    finally:
        await intake.drain()
        await intake.with_pipeline(Pipeline.close)


class _Reconfigure:
    def __init__(self, config: Config, intake: Intake, changes: asyncio.Queue[tuple[Config, Outputs]]) -> None:
        self._config, self._intake, self._changes = config, intake, changes

    async def __call__(self, config: Config) -> None:
        outputs = Outputs(config) if replace(config, detection=self._config.detection) != self._config else None
        await self._intake.with_pipeline(lambda pipeline: pipeline.reconfigure(config.detection))
        if outputs:
            await self._intake.with_pipeline(lambda pipeline: pipeline.reroute(outputs.routes))
            self._changes.put_nowait((config, outputs))
        self._config = config


async def _run_outputs(changes: asyncio.Queue[tuple[Config, Outputs]], pipeline: Pipeline, monitor: Monitor) -> None:
    """Runs each set of outputs until there is a next one. Messages wait in the outbox meanwhile."""
    config, outputs = await changes.get()
    while True:
        running, change = (
            asyncio.create_task(outputs.run(config, pipeline, monitor)),
            asyncio.create_task(changes.get()),
        )
        try:
            await asyncio.wait([running, change], return_when=asyncio.FIRST_COMPLETED)
        finally:
            change.cancel()
            await _cancel(running)
        config, outputs = change.result()
        monitor.sinks.clear()
        monitor.configure(config)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


def _has_tried_broker(monitor: Monitor) -> bool:
    """Until the daemon has subscribed, a post published to it would be lost."""
    states = (monitor.sources.get(POSTS_SOURCE), monitor.sinks.get(MQTT_SINK))
    return all(state and state.state != "connecting" for state in states)


async def _flush(intake: Intake, monitor: Monitor) -> None:
    await intake.drain()
    with suppress(TimeoutError, UserError):
        async with asyncio.timeout(FLUSH_S):
            while any(sink in monitor.sinks and monitor.sinks[sink].healthy for sink in await monitor.outbox.backlog()):
                await asyncio.sleep(0.05)


async def _until(condition: Callable[[], bool], most_s: float) -> None:
    deadline = time.monotonic() + most_s
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
