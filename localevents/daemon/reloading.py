"""Applies changes to the configuration file while the daemon runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from localevents.config import Config, check_secrets, load_config
from localevents.records import UserError
from localevents.store.database import Unavailable
from localevents.store.rules import LISTS

POLL_S = 1.0
FIXED = ("database", "gazetteer", "http", "mqtt", "sources", "retention")  # these take a restart to change

logger = logging.getLogger(__name__)


class Reloader:
    def __init__(self, path: Path, running: Config) -> None:
        """`running` is the file's configuration, with the command line's choices."""
        self.fault = ""  # why the file as it stands is not in use
        self.warning = ""
        self._path, self._running = path, running
        self._applied = self._content()
        self._at_start = load_config(path)

    async def run(self, apply: Callable[[Config], Awaitable[None]]) -> None:
        """A change counts once it has stood for a moment, since editors empty a file before they write it."""
        seen = self._applied
        while True:
            await asyncio.sleep(POLL_S)
            before, seen = seen, self._content()
            if seen == before != self._applied:
                try:
                    await self._reload(apply)
                except Unavailable:
                    continue
                except UserError as error:
                    self.fault = f"The changed configuration is not in use: {error}"
                    logger.error("%s", self.fault)
                self._applied = seen

    async def _reload(self, apply: Callable[[Config], Awaitable[None]]) -> None:
        new, running = load_config(self._path), self._running
        lists = {name: getattr(new.detection, name) for name in LISTS}
        fixed = [*FIXED, *(f"detection.{name}" for name in new.detection.__struct_fields__ if name not in LISTS)]
        waiting = [name for name in fixed if attrgetter(name)(new) != attrgetter(name)(self._at_start)]
        kept = {name: getattr(running, name) for name in FIXED}
        config = replace(new, detection=replace(running.detection, **lists), **kept)
        check_secrets(config)
        await apply(config)
        self.fault = ""
        self.warning = f"Restart the daemon to apply the change to {', '.join(waiting)}." if waiting else ""
        logger.info("Read %s again. %s", self._path, self.warning or "Its changes are in use.")

    def _content(self) -> bytes | None:
        try:
            return self._path.read_bytes()
        except OSError:
            return None
