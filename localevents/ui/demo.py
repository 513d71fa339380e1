"""The demo: a simulated city's posts, sent to a real daemon faster than they were written."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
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
from localevents.settings import Area, DetectionSettings
from localevents.simulation.city import LEEDS
from localevents.simulation.demo import demo_city
from localevents.store.connecting import connect
from localevents.topics.stored.trending import trending
from localevents.ui.app import LocalEvents
from localevents.ui.data.ground import gazetteer
from localevents.ui.data.link import Link

OPENS_AT = datetime(2024, 5, 8, 15, tzinfo=UTC)  # always the same afternoon, so that the demo always goes the same way
SPEED = 40
STEP_S = 0.25
SETTINGS = DetectionSettings(area=Area(LEEDS.latitude, LEEDS.longitude, 7000, "Your area"))


class Demo:
    def __init__(self, daemon: Daemon, database: Path, posts: pa.Table) -> None:
        self.daemon, self.database = daemon, database
        self._posts, self._times, self._sent = posts, post_times(posts), 0

    def ui(self, theme: str) -> LocalEvents:
        link = Link(partial(connect, self.database), "the demo")
        return LocalEvents(link, theme=theme, remark=self._remark)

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
        return f"simulated, at ×{SPEED} · {self.daemon.url} · {self.daemon.broker_url}"


@asynccontextmanager
async def running_demo(say: Callable[[str], object]) -> AsyncIterator[Demo]:
    """The daemon has learned the city's earlier days, and listens on free loopback ports. Nothing outlasts it."""
    with TemporaryDirectory(prefix="localevents-demo-") as folder:
        database = Path(folder) / "demo.duckdb"
        posts = demo_city(OPENS_AT).posts
        opening = int(np.searchsorted(post_times(posts), to_micros(OPENS_AT)))
        say(f"Learning the rhythm of a simulated {LEEDS.name} from {opening:,} earlier posts…")
        with Pipeline(database, SETTINGS, gazetteer(None)) as pipeline:
            pipeline.append(posts[:opening]).result()
            trending(pipeline.reader(), gazetteer(None))  # so that its kernels, too, are compiled before the UI opens
        config = Config(database=database, http=Http(address="127.0.0.1:0"), detection=SETTINGS)
        async with running_daemon(config, broker_port=0) as daemon:
            yield Demo(daemon, database, posts[opening:])
