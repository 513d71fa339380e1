"""`localevents posts`: lists or exports the stored posts."""

from typing import Annotated, Literal, get_args

import typer

from localevents.cli import filters
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader

app = typer.Typer()

Format = Literal["table", "jsonl", "csv", "geojson", "parquet"]


@app.command()
def posts(
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Format | None, typer.Option("--format", help="By default from --output, or a table.")] = None,
    output: filters.OutputOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    area: filters.AreaOption = None,
    category: filters.CategoryOption = None,
    min_score: filters.ScoreOption = None,
    event: Annotated[str | None, typer.Option(metavar="ID", help="Only the posts of this event.")] = None,
    without_dismissed: filters.DismissedOption = False,
) -> None:
    """List or export the stored posts, with their annotations.

    --category and --min-score select the posts of matching events.

    \b
    Example:
      localevents posts --area "Leeds, 5 km" --since 2026-05-01 --output leeds.csv
    """
    from msgspec.structs import replace

    from localevents.sinks.exports.destination import destination
    from localevents.sinks.exports.posts import WRITERS
    from localevents.store import queries
    from localevents.store.verdicts import NoSuchEvent

    write = WRITERS[filters.choose_format(form, output, get_args(Format))]
    where = replace(
        filters.build_filter(since, until, area, category, min_score),
        event_id=event,
        without_dismissed=without_dismissed,
    )
    reader = open_reader(db, url, config)
    if event is not None and not queries.event(reader, event):
        raise NoSuchEvent(event)
    with destination(output) as stream:
        write(reader, where, stream)
