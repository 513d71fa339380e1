"""Runs every source side by side, each restarted on its own when it fails or falls silent."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Any

from localevents.config import Config
from localevents.config.schema import POSTS_SOURCE
from localevents.config.sources import JetstreamSource, MqttSource, SourceSection
from localevents.retry import LONGEST_DELAY_S, Backoff, Failure
from localevents.sources.live import feed, file, jetstream, mastodon, mqtt, nostr, stdin
from localevents.sources.live.channel import Channel
from localevents.sources.live.failures import describe, stop_if_cancelled
from localevents.sources.live.handles import Handles
from localevents.sources.live.source import Intake, SourceState

DRAIN_S = 10

Reader = Callable[[Any, Channel], Awaitable[None]]

log = logging.getLogger(__name__)


class Silent(Failure):
    pass


async def run_sources(config: Config, intake: Intake, states: dict[str, SourceState]) -> None:
    """Runs until cancelled, then stores what has been read. `config.mqtt.url` is the broker in use, if any."""
    handles = Handles(intake, states)
    readers: dict[str, Reader] = {
        "jetstream": lambda source, channel: jetstream.follow(source, channel, handles),
        "mastodon": mastodon.follow,
        "nostr": nostr.follow,
        "feed": feed.poll,
        "mqtt": lambda source, channel: mqtt.subscribe(source, config.mqtt, channel),
        "file": file.follow,
        "stdin": stdin.read,
    }
    own_topic = [MqttSource(name=POSTS_SOURCE, topics=(f"{config.mqtt.prefix}/posts",))] if config.mqtt.url else []
    async with asyncio.TaskGroup() as tasks:
        for source in (*own_topic, *config.sources):
            states[source.label] = state = SourceState(name=source.label, type=source.kind)
            tasks.create_task(_run(readers[source.kind], source, intake, state))
        if bluesky := [source for source in config.sources if isinstance(source, JetstreamSource)]:
            tasks.create_task(handles.keep_current(bluesky[0]))
        await asyncio.Event().wait()


async def _run(read: Reader, source: SourceSection, intake: Intake, state: SourceState) -> None:
    channel = Channel(source, intake, state)
    delivering = asyncio.create_task(channel.keep_delivering())
    try:
        await _keep_reading(read, source, intake, channel, state)
    finally:
        try:
            await asyncio.wait_for(channel.stored(), DRAIN_S)
        except TimeoutError:
            log.error("Source %s stopped before the last posts that it read could be stored", state.name)
        finally:
            delivering.cancel()


async def _keep_reading(
    read: Reader, source: SourceSection, intake: Intake, channel: Channel, state: SourceState
) -> None:
    backoff = Backoff(source.longest_delay_s)
    while True:
        started_at = time.monotonic()
        try:
            channel.cursor = channel.cursor or await intake.cursor(state.name)
            async with asyncio.TaskGroup() as tasks:
                watching = tasks.create_task(_watch_silence(source, channel))
                await read(source, channel)
                watching.cancel()
            await channel.stored()
            return channel.report("ended")
        except Exception as raised:
            error = raised
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        stop_if_cancelled()
        channel.report("stalled" if isinstance(error, Silent) else "failed", describe(error))
        lasted = not isinstance(error, Silent) and time.monotonic() - started_at > LONGEST_DELAY_S
        if lasted or channel.heard_at > started_at:
            backoff.reset()
        await asyncio.sleep(max(backoff.next_delay_s(error), source.shortest_delay_s))
        state.reconnects += 1


async def _watch_silence(source: SourceSection, channel: Channel) -> None:
    silence_s = source.silence_s or source.usual_silence_s
    since = time.monotonic()
    while True:
        await asyncio.sleep(max(since, channel.heard_at) + silence_s - time.monotonic())
        if time.monotonic() - max(since, channel.heard_at) < silence_s:
            continue
        since = time.monotonic()
        if channel.is_held_up:
            continue
        reason = channel.known_cause or f"no new post for {silence_s:g} seconds"
        if source.is_stream:
            raise Silent(reason)
        channel.report("stalled", reason)
