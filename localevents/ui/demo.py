"""The demo: a made-up town's posts, sent to a real daemon faster than they were written."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import msgspec
import numpy as np
import pyarrow as pa

from localevents.columns import post_times
from localevents.config import Config
from localevents.config.schema import Http
from localevents.daemon.service import Daemon, running_daemon
from localevents.pipeline.pipeline import Pipeline
from localevents.records import to_micros
from localevents.simulation.demo import KELDERBY, MAP, OPENS_AT, TIMEZONE, demo_settings, demo_town
from localevents.store.connecting import connect
from localevents.topics.stored.trending import trending
from localevents.ui.app import LocalEvents
from localevents.ui.data.ground import gazetteer
from localevents.ui.data.link import Link

SPEED = 40
STEP_S = 0.25


class Demo:
    def __init__(self, daemon: Daemon, database: Path, config: Config, posts: pa.Table) -> None:
        self.daemon, self.database, self._config = daemon, database, config
        self._posts, self._times, self._sent = posts, post_times(posts), 0

    def ui(self, theme: str) -> LocalEvents:
        link = Link(partial(connect, self.database), "the demo")
        return LocalEvents(link, self._config, theme=theme, remark=self._remark)

    async def play(self) -> None:
        started = time.monotonic()
        while self._sent < len(self._posts):
            await self.play_until((time.monotonic() - started) * SPEED)
            await asyncio.sleep(STEP_S)

    async def play_until(self, seconds: float) -> None:
        """Sends the posts of the show's first `seconds` that have not gone yet, over HTTP as any client would."""
        due = int(np.searchsorted(self._times, to_micros(OPENS_AT) + seconds * 1e6, "right"))
        if due > self._sent:
            body = msgspec.json.encode(self._posts[self._sent : due].to_pylist())
            async with aiohttp.request(
                "POST", f"{self.daemon.url}/posts", data=body, headers={"Content-Type": "application/json"}
            ) as response:
                response.raise_for_status()
            self._sent = due

    def _remark(self) -> str:
        if self._sent == len(self._posts):
            return "the demo is over: { goes back"
        return f"model-written, at ×{SPEED} · {self.daemon.url} · {self.daemon.broker_url}"


@asynccontextmanager
async def running_demo(say: Callable[[str], object]) -> AsyncIterator[Demo]:
    """The daemon has heard the town's earlier posts, and listens on free loopback ports. Nothing outlasts it."""
    with TemporaryDirectory(prefix="localevents-demo-") as folder:
        database = Path(folder) / "demo.duckdb"
        config = Config(
            database=database,
            gazetteer=MAP,
            timezone=TIMEZONE,
            http=Http(address="127.0.0.1:0"),
            detection=demo_settings(),
        )
        posts = demo_town().posts
        opening = int(np.searchsorted(post_times(posts), to_micros(OPENS_AT)))
        say(f"Learning who is local in {KELDERBY.name}, a made-up town, from {opening:,} earlier posts…")
        with Pipeline(database, config.detection, gazetteer(MAP)) as pipeline:
            pipeline.append(posts[:opening]).result()
            trending(pipeline.reader(), gazetteer(MAP))  # so that its kernels, too, are compiled before the UI opens
        async with running_daemon(config, broker_port=0) as daemon:
            yield Demo(daemon, database, config, posts[opening:])
