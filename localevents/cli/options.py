"""The options that name a database, a daemon and a configuration file, shared by the commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from platformdirs import user_data_path

if TYPE_CHECKING:
    from localevents.config import Config
    from localevents.store.reader import Reader

DbOption = Annotated[
    Path | None,
    typer.Option(
        "--db",
        metavar="PATH",
        envvar="LOCALEVENTS_DB",
        help="The database. By default the configuration's, or localevents.duckdb in your user data folder.",
    ),
]
UrlOption = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help="A running daemon to ask instead. Its token is read from LOCALEVENTS_TOKEN."
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", envvar="LOCALEVENTS_CONFIG", help="A TOML file, as `init` writes."),
]


def database_path(db: Path | None, config: "Config | None" = None) -> Path:
    chosen = db or (config and config.database) or user_data_path("localevents") / "localevents.duckdb"
    return chosen.expanduser()


def open_reader(db: Path | None, url: str | None = None, config_file: Path | None = None) -> "Reader":
    from localevents.store.connecting import connect

    config = None
    if config_file and not (db or url):
        from localevents.config import load_config

        config = load_config(config_file)
    return connect(database_path(db, config), url)
