"""What the daemon works out from stored posts in the background: trending topics, and the words that watches learn.

Neither is an alert, so neither goes through the outbox, and a failure is only logged.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, MutableMapping
from typing import TYPE_CHECKING

import aiomqtt
import msgspec

from localevents.config import Config
from localevents.own_places.loading import load_gazetteer
from localevents.pipeline.pipeline import Pipeline

if TYPE_CHECKING:
    from localevents.topics.subjects import Subject

POLL_S = 3
SHORTEST_PAUSE_S = 15
LONGEST_PAUSE_S = 300
REST = 30  # times as long as the work took, so that detection keeps nearly all of the machine
ANSWER_S = 10

logger = logging.getLogger(__name__)


async def publish_trending(config: Config, pipeline: Pipeline) -> None:
    """The list is not retained, so that nothing of an erased post stays on the broker."""
    gazetteer = await asyncio.to_thread(load_gazetteer, config.gazetteer)

    def find() -> bytes:
        from localevents.topics.stored.trending import trending

        topics = map(msgspec.structs.asdict, trending(pipeline.reader(), gazetteer))
        return msgspec.json.encode([{name: topic[name] for name in topic if name != "post_ids"} for topic in topics])

    async def publish() -> None:
        payload = await asyncio.to_thread(find)
        options = config.mqtt.client_options()
        async with aiomqtt.Client(**options, identifier=config.mqtt.identifier("trending"), timeout=ANSWER_S) as client:
            await client.publish(f"{config.mqtt.prefix}/trending", payload, qos=1)

    await _as_posts_change(pipeline, publish, "publish trending topics")


async def widen_watches(config: Config, pipeline: Pipeline, subjects: "MutableMapping[str, Subject | None]") -> None:
    """Keeps `subjects` up to date, by the name of the watch."""

    def learn() -> None:
        from localevents.topics.stored.subjects import stored_subject

        for watch in config.watches:
            if watch.widen:
                old, new = subjects.get(watch.name), stored_subject(pipeline.reader(), watch.words)
                subjects[watch.name] = new
                if new and set(new.words) - set(old.words if old else ()):
                    logger.info("The watch %r now also looks for: %s", watch.name, ", ".join(new.words))

    await _as_posts_change(pipeline, lambda: asyncio.to_thread(learn), "widen the watches")


async def _as_posts_change(pipeline: Pipeline, work: Callable[[], Awaitable[None]], purpose: str) -> None:
    """Asks the database, since the log's own count runs ahead of what is committed and misses erasures."""
    done = [{"posts": 0, "last": None}]
    while True:
        await asyncio.sleep(POLL_S)
        began = time.monotonic()
        try:
            now = await asyncio.to_thread(
                pipeline.reader().query, "SELECT count(*) AS posts, max(seq) AS last FROM posts"
            )
            if now.to_pylist() == done:
                continue
            await work()
            done = now.to_pylist()
        except Exception as error:
            logger.warning("Could not %s, and will try again: %s", purpose, error)
        await asyncio.sleep(min(max(SHORTEST_PAUSE_S, REST * (time.monotonic() - began)), LONGEST_PAUSE_S))
