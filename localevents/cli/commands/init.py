"""`localevents init`: writes a first configuration."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from localevents.records import UserError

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
) -> None:
    """Write a commented configuration for a place. It asks for what is not given.

    Example: localevents init "Leeds, 25 km" --source bluesky --keep 30
    """
    from localevents.cli import answers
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
    typer.echo(f"Start with: localevents run --config {shlex.quote(str(config))}", err=True)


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
