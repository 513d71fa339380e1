"""Runs sources against an intake that keeps what it is given."""

import asyncio
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

from localevents.config import load_config
from localevents.sources.live.runner import run_sources
from tests.brokers import until


class Recorder:
    """It does not weed out duplicates, so that a source which sends one is found out."""

    def __init__(self, folder):
        self.folder = folder
        self.posts, self.edits, self.deletions, self.batches = [], [], [], []
        self.cursors, self.states, self.handles = {}, {}, {}
        self.open = asyncio.Event()
        self.open.set()
        self.error = None
        self.offered = 0

    @property
    def texts(self):
        return [post["text"] for post in self.posts]

    async def deliver(self, source, parsed, cursor, *, only_in_area):
        self.offered += len(parsed.posts)
        await self.open.wait()
        if self.error:
            raise self.error
        self.posts += parsed.posts.to_pylist()
        self.edits += parsed.edits
        self.deletions += parsed.deletions
        self.batches.append((source, len(parsed.posts), only_in_area))
        if cursor is not None:
            self.cursors[source] = cursor
        return SimpleNamespace(accepted=len(parsed.posts), duplicates=0, outside_area=0)

    async def cursor(self, source):
        return self.cursors.get(source)

    async def stored_ids(self, source, most):
        return [post["id"] for post in reversed(self.posts) if post["source"] == source][:most]

    async def resolve(self, handles):
        self.handles = dict(handles)

    async def until_state(self, name, state):
        await until(lambda: name in self.states and self.states[name].state == state)
        return self.states[name]

    async def until_posts(self, count):
        await until(lambda: len(self.posts) >= count)

    @asynccontextmanager
    async def running(self, toml):
        path = self.folder / "config.toml"
        path.write_text(toml)
        self.states.clear()
        config = load_config(path)
        self.settings = config.detection
        task = asyncio.create_task(run_sources(config, self, self.states))
        await until(lambda: self.states or task.done())
        try:
            yield self.states
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
