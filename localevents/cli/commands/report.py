"""`localevents report`: one HTML page about a period."""

from pathlib import Path
from typing import Annotated

import typer

from localevents.cli import filters
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader

app = typer.Typer()


@app.command()
def report(
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    output: filters.OutputOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    area: filters.AreaOption = None,
    category: filters.CategoryOption = None,
    min_score: filters.ScoreOption = None,
    without_dismissed: filters.DismissedOption = False,
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE",
            help="The time zone for the page, --since and --until. By default the configuration's, or UTC.",
        ),
    ] = None,
) -> None:
    """Write an HTML report on the events of a period.

    The page is self-contained. It has a map, a list of changes, and each event as it was at the end of the period.
    At a terminal, the default output file is report.html.

    \b
    Example:
      localevents report --since 12h --timezone Europe/London --output overnight.html
    """
    import sys

    from localevents.config import load_config
    from localevents.own_places.loading import load_gazetteer
    from localevents.sinks.exports.destination import destination
    from localevents.sinks.report.page import render
    from localevents.sources.formats.times import find_zone

    chosen = load_config(config)
    zone = find_zone(timezone or chosen.timezone or "UTC")
    where = filters.build_filter(
        since, until, area, category, min_score, zone=zone, without_dismissed=without_dismissed
    )
    reader = open_reader(db, url, config)
    output = output or (Path("report.html") if sys.stdout.isatty() else None)
    with destination(output) as stream:
        stream.write(render(reader, where, zone, load_gazetteer(chosen.gazetteer), chosen.http.public_url))
    if output:
        typer.echo(f"Wrote {output}", err=True)
