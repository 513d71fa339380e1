"""`localevents demo`: a made-up town, the daemon, an embedded broker and the UI."""

import typer

from localevents.cli.commands.ui import ThemeOption
from localevents.cli.terminal import require_terminal, say

app = typer.Typer()


@app.command()
def demo(theme: ThemeOption = "dark") -> None:
    """Watch the real detector find events in a made-up town. It needs no network and keeps nothing; `q` quits.

    Example: localevents demo
    """
    import asyncio

    require_terminal()
    asyncio.run(_run(theme))


async def _run(theme: str) -> None:
    import asyncio
    from contextlib import AsyncExitStack

    from localevents.cli.compiling import announce_compiling
    from localevents.ui.demo import running_demo
    from localevents.ui.running import show

    async with AsyncExitStack() as parts:
        with announce_compiling(say):
            town = await parts.enter_async_context(running_demo(say))
        playing = asyncio.create_task(town.play())
        try:
            await show(town.ui(theme))
        finally:
            playing.cancel()
