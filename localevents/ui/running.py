"""Ways to run the UI: alone, or beside work that fills its database."""

import asyncio
import gc
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from localevents.config import Config
from localevents.store.reader import Reader
from localevents.ui.app import LocalEvents
from localevents.ui.data.link import Link


async def show(app: LocalEvents) -> None:
    """Returns when the user quits, or the terminal closes."""
    _keep_modules_from_collector()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(ending, app.exit)
    await app.run_async()
    if app.return_code:
        raise SystemExit(app.return_code)


def _keep_modules_from_collector() -> None:
    """A full garbage collection that walks numba and SciPy keeps a key waiting, and workers import them at any time."""
    modules = 0

    def freeze_new_modules(phase: str, collection: dict[str, int]) -> None:
        nonlocal modules
        if phase == "start" and collection["generation"] == 2 and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(freeze_new_modules)


def watch_replay(reader: Reader, name: str, progress: Iterator[int], total: int, config: Config) -> bool:
    """Advances `progress`, a count of posts, on a thread while the UI is open. Says whether it reached its end."""
    done, closed = 0, False

    def advance() -> bool:
        nonlocal done
        for count in progress:
            done = count
            if closed:
                return False
        return True

    def remark() -> str:
        if not replaying.done():
            return f"replaying: {done / max(1, total):.0%} of {total:,} posts"
        return "replay failed: q shows why" if replaying.exception() else f"replayed into {name}"

    app = LocalEvents(Link(lambda: reader, name), config, remark=remark)
    with ThreadPoolExecutor(1, "replay") as pool:
        replaying = pool.submit(advance)
        try:
            asyncio.run(show(app))
        finally:
            closed = True
    return replaying.result()
