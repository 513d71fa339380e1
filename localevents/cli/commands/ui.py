"""`localevents ui`: the terminal UI, on a running daemon or a stored database."""

from typing import Annotated, Literal

import typer

from localevents.cli.options import ConfigOption, DbOption, UrlOption, database_path
from localevents.cli.terminal import require_terminal

app = typer.Typer()

ThemeOption = Annotated[
    Literal["dark", "light"], typer.Option(envvar="LOCALEVENTS_THEME", help="The T key switches it.")
]


@app.command()
def ui(
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    theme: ThemeOption = "dark",
    bell: Annotated[bool, typer.Option("--bell", help="Ring the terminal's bell on a severe alert.")] = False,
    name: Annotated[
        str | None,
        typer.Option(envvar="LOCALEVENTS_NAME", help="Your name, for notes and verdicts. By default your login name."),
    ] = None,
) -> None:
    """Open the terminal UI on a running daemon or a database.

    `?` lists the keys. `q` quits the UI and leaves the daemon running.

    Example: localevents ui --db study.duckdb
    """
    import asyncio
    from functools import partial

    from localevents.config import load_config
    from localevents.store.connecting import connect

    chosen = load_config(config)
    path = database_path(db, chosen)
    connect(path, url)  # a wrong path or URL is reported here, before the screen is taken over
    require_terminal()
    from localevents.ui.app import LocalEvents
    from localevents.ui.data.link import Link
    from localevents.ui.running import show

    link = Link(partial(connect, path, url), url or path.name)
    asyncio.run(show(LocalEvents(link, chosen, theme=theme, bell=bell, user=name)))
