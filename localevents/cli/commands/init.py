"""`localevents init`: writes a first configuration."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from localevents.cli.maps import DEFAULT_SERVER, SERVER_HELP, fetch_map
from localevents.cli.terminal import say
from localevents.records import UserError
from localevents.settings import Area

app = typer.Typer()

Answer = TypeVar("Answer")

SOURCES_HELP = "bluesky, mastodon=URL, nostr=URL, feed=URL, mqtt=TOPIC, file=PATH or stdin"


@app.command()
def init(
    place: Annotated[
        str | None, typer.Argument(help='A place or coordinates, and a radius: "Leeds, 25 km" or "53.8, -1.55, 10 mi".')
    ] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="KIND", help=f"{SOURCES_HELP}. May be repeated.")] = None,
    keep: Annotated[str | None, typer.Option(metavar="DAYS", help="Days to keep posts, or forever.")] = None,
    config: Annotated[Path, typer.Option("--config", "--output", "-o", help="The file to write.")] = Path(
        "localevents.toml"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    fetch: Annotated[
        bool | None, typer.Option("--fetch-map/--no-fetch-map", help="Fetch the area's map from OpenStreetMap.")
    ] = None,
    map_server: Annotated[str, typer.Option(metavar="URL", help=SERVER_HELP)] = DEFAULT_SERVER,
) -> None:
    """Create a configuration for a place, and download its map.

    It asks for anything that you leave out.

    Example: localevents init "Leeds, 25 km" --source bluesky --keep 30 --fetch-map
    """
    from localevents.cli import answers
    from localevents.config import check_extras, load_config
    from localevents.config.writing import write_config

    if config.exists() and not force:
        raise UserError(f"{config} exists. Use --force to replace it, or --config to name another file.")
    area, found = _settle(place, answers.read_area, "Which place, and how far around it? For example: Leeds, 25 km", "")
    typer.echo(found, err=True)
    question = f"Which sources? Choose from {SOURCES_HELP}, with spaces between"
    sources = _settle(shlex.join(source) if source else None, answers.read_sources, question, "none")
    days = _settle(keep, answers.read_days, "For how many days should posts be kept?", "forever")
    tables = [("[detection.area]", area), *(("[[sources]]", values) for values in sources)]
    text = write_config([*tables, ("[retention]", {"days": days})] if days else tables)
    try:
        config.parent.mkdir(parents=True, exist_ok=True)
        # For its owner alone, since secrets may be added to it.
        with open(config, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"cannot write {config}: {error.strerror}") from None
    typer.echo(
        f"Wrote {config}. Posts will be kept {f'for {days:g} days' if days else 'until you delete them'}.", err=True
    )
    if not sources:
        typer.echo("No source is turned on, so posts will come only over HTTP and MQTT.", err=True)
    for values in sources:
        if token := str(values.get("token", "")).strip("${}"):
            advice = f"make one with the read:statuses scope at {values['url']}/settings/applications"
            typer.echo(f"Set {token} to a token: {advice}", err=True)
    try:
        check_extras(load_config(config))
    except UserError as error:
        typer.echo(str(error), err=True)
    option = f"--config {shlex.quote(str(config))}"
    if fetch is None and place and source and keep and not sys.stdin.isatty():
        fetch = False  # a script that gives every answer does not expect a question
    try:
        _offer_map(area, fetch, map_server, option)
    except UserError as error:
        if fetch:
            raise
        typer.echo(str(error), err=True)
    typer.echo(f"Start with: localevents run {option}", err=True)


def _offer_map(values: dict[str, object], fetch: bool | None, server: str, config_option: str) -> None:
    import msgspec

    from localevents.own_places.file import gazetteer_path
    from localevents.own_places.loading import load_gazetteer, missing_map_warning

    area = msgspec.convert(values, Area)
    warning = missing_map_warning(load_gazetteer(), area)
    is_wanted = bool(warning) if fetch is None else fetch
    if not (is_wanted and fetch_map(area, server, gazetteer_path(None), ask=not fetch)) and warning:
        say(f"{warning} {config_option}")


def _settle(given: str | None, read: Callable[[str], Answer], question: str, default: str) -> Answer:
    """Reads what was given, or asks until an answer can be read. With nobody there to answer, takes the default."""
    while given is None:
        typer.echo(f"{question}{f' [{default}]' if default else ''}: ", nl=False, err=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            typer.echo(err=True)
            return read(line.strip() or default)
        try:
            return read(line.strip() or default)
        except UserError as error:
            typer.echo(str(error), err=True)
    return read(given)
