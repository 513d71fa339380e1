"""`localevents topics`: what people were talking about, with or without positions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from localevents.cli import file_options, filters
from localevents.cli.durations import read_duration
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.cli.places import GazetteerOption
from localevents.cli.streams import read_stream
from localevents.cli.terminal import say
from localevents.records import UserError
from localevents.topics.topic import BEST_METHOD, MethodName

if TYPE_CHECKING:
    from localevents.topics.topic import Topic

app = typer.Typer()

TABLE_ROWS = 30


@app.command()
def topics(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", readable=False, help="As for `replay`. By default the database."),
    ] = None,
    method: Annotated[MethodName, typer.Option(help="docs/topics.md compares them.")] = BEST_METHOD,
    round_: Annotated[
        str, typer.Option("--round", metavar="LENGTH", help="The time step. Each should have a few hundred posts.")
    ] = "6m",
    form: Annotated[Literal["table", "jsonl"], typer.Option("--format")] = "table",
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"Only the best N. By default {TABLE_ROWS} in a table, or all."),
    ] = None,
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    gazetteer: GazetteerOption = None,
    column: file_options.ColumnOption = None,
    timezone: file_options.ZoneOption = None,
    day_first: file_options.DayFirstOption = None,
    encoding: file_options.EncodingOption = None,
) -> None:
    """Find the topics that people talked about, best first.

    Posts do not need a position. Spam and topics that recur every day are left out.

    Example: localevents topics posts.jsonl.gz --method clustering --round 30m
    """
    import pyarrow.compute as pc

    from localevents.cli.compiling import announce_compiling
    from localevents.config import load_config
    from localevents.own_places.loading import load_gazetteer
    from localevents.topics.finder import find_topics
    from localevents.topics.stored.trending import stored_posts

    length, where = read_duration("--round", round_), filters.build_filter(since, until, None, None, None)
    if files and url:
        raise UserError("Give either files or --url.")
    places = load_gazetteer(gazetteer or load_config(config).gazetteer)
    with announce_compiling(say):
        if files:
            posts = read_stream(files, file_options.file_hints(column, timezone, day_first, encoding))
            if where.since:
                posts = posts.filter(pc.field("time") >= where.since)
            if where.until:
                posts = posts.filter(pc.field("time") < where.until)
        else:
            posts = stored_posts(open_reader(db, url, config), where.on_posts())
        found = find_topics(
            posts, method, length.total_seconds(), places, limit or (TABLE_ROWS if form == "table" else None)
        )
    _write(found, form)
    if not found:
        say(f"No topic stood out in {len(posts):,} posts. If posts are few, try a longer --round.")


def _write(found: "list[Topic]", form: str) -> None:
    import msgspec

    from localevents.sinks.exports.destination import destination
    from localevents.sinks.exports.table import write_table

    with destination(None) as output:
        if form == "jsonl":
            output.write(msgspec.json.Encoder().encode_lines(found))
        elif found:
            rows = (
                [f"{topic.started_at:%Y-%m-%d %H:%M}", f"{topic.score:.1f}", str(topic.authors), topic.headline()]
                for topic in found
            )
            write_table({"Started (UTC)": 16, "Score": 5, "People": 6}, "Topic", rows, output)
