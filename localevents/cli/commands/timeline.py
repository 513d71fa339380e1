"""`localevents timeline`: how a subject or an event unfolded."""

from typing import Annotated, Literal

import typer

from localevents.cli import filters
from localevents.cli.durations import read_duration
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.cli.terminal import say
from localevents.records import UserError
from localevents.topics.topic import SummaryName

app = typer.Typer()


@app.command()
def timeline(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY]", help="As for `search`.")] = None,
    event: Annotated[str | None, typer.Option(metavar="ID", help="Chart this event instead of a query.")] = None,
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Literal["chart", "jsonl"], typer.Option("--format")] = "chart",
    step: Annotated[
        str | None,
        typer.Option(metavar="LENGTH", help="The time step, such as 15m. By default chosen to fit the period."),
    ] = None,
    summary: Annotated[SummaryName, typer.Option(help="How to choose representative posts.")] = "lexrank",
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    area: filters.AreaOption = None,
) -> None:
    """Chart the posts about a subject or an event over time.

    Each period with more posts than usual is shown with its keywords and representative posts.

    Example: localevents timeline earthquake --db study.duckdb
    """
    import msgspec
    from rich.console import Console

    from localevents.cli.compiling import announce_compiling
    from localevents.sinks.exports.destination import destination
    from localevents.topics.stored.timelines import event_timeline, query_timeline
    from localevents.ui.timeline_chart import timeline_chart

    if bool(query) == bool(event):
        raise UserError("Give either a query or --event ID, as in: localevents timeline flood")
    length = read_duration("--step", step) if step else None
    where, reader = filters.build_filter(since, until, area, None, None), open_reader(db, url, config)
    with announce_compiling(say):
        if event:
            found = event_timeline(reader, event, where, length, summary)
        else:
            found = query_timeline(reader, " ".join(query or ()), where, length, summary)
    if form == "jsonl":
        with destination(None) as output:
            output.write(msgspec.json.Encoder().encode_lines(found.episodes))
    elif any(found.counts):
        console = Console()
        console.print(timeline_chart(found, console.width))
    if not found.episodes:
        posts = sum(found.counts)
        typer.echo(f"Nothing stands out among the {posts:,} matching posts." if posts else "No posts match.", err=True)
