"""`localevents events`: lists or exports the events that were alerted."""

from typing import Annotated, Literal, get_args

import typer

from localevents.cli import filters
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader

app = typer.Typer()

Format = Literal["table", "jsonl", "csv", "geojson", "parquet", "cap"]


@app.command()
def events(
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Format | None, typer.Option("--format", help="By default from --output, or a table.")] = None,
    output: filters.OutputOption = None,
    with_posts: Annotated[
        bool, typer.Option("--with-posts", help="Add post_ids and first_alert (not in a table or CAP).")
    ] = False,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    area: filters.AreaOption = None,
    category: filters.CategoryOption = None,
    min_score: filters.ScoreOption = None,
    status: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One or more of: active, ended, merged, retracted.")
    ] = None,
    without_dismissed: filters.DismissedOption = False,
) -> None:
    """List or export the events that were alerted.

    Each is shown at its latest revision, with users' verdicts and notes. Times without a zone are in UTC.

    \b
    Example:
      localevents events --since 12h --category fire,flood --output tonight.geojson
    """
    from localevents.config import load_config
    from localevents.sinks.exports.destination import destination
    from localevents.sinks.exports.events import write_events
    from localevents.store import queries

    chosen = filters.choose_format(form, output, get_args(Format))
    where = filters.build_filter(since, until, area, category, min_score, status, without_dismissed=without_dismissed)
    reader = open_reader(db, url, config)
    found = queries.events(reader, where)
    with destination(output) as stream:
        write_events(
            reader, found, chosen, with_posts, stream, load_config(config).cap_sender if chosen == "cap" else None
        )
    if not found:
        typer.echo("No event has been alerted." if where == queries.EVERYTHING else "No event matches.", err=True)
