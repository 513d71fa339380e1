"""`localevents search`: the stored posts and events on a subject, best first."""

from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal

import typer

from localevents.cli import filters
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader

if TYPE_CHECKING:
    from localevents.topics.stored.search import Results

app = typer.Typer()


@app.command()
def search(
    query: Annotated[
        list[str],
        typer.Argument(metavar="QUERY", help='Words that must all match. Also: "a phrase", OR, -not, flood*.'),
    ],
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Literal["table", "jsonl"], typer.Option("--format")] = "table",
    limit: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Show up to N posts and N events.")] = 20,
    expand: Annotated[bool, typer.Option(help="Also search for related words found in the posts.")] = True,
    since: filters.SinceOption = None,
    until: filters.UntilOption = None,
    area: filters.AreaOption = None,
    category: filters.CategoryOption = None,
    min_score: filters.ScoreOption = None,
) -> None:
    """Search the stored events and posts. Case and accents are ignored.

    Example: localevents search 'flood OR "burst main" -insurance' --since 7d
    """
    import msgspec

    from localevents.sinks.exports.destination import destination
    from localevents.text.display import one_line
    from localevents.topics.stored import search as searching

    where = filters.build_filter(since, until, area, category, min_score)
    results = searching.search(open_reader(db, url, config), " ".join(query), where, limit, expand)
    with destination(None) as output:
        if form == "table":
            _write_tables(results, output)
        else:
            events = [{"type": "event", **msgspec.structs.asdict(event)} for event in results.events]
            posts = [{"type": "post"} | {name: post[name] for name in post if name != "seq"} for post in results.posts]
            output.write(msgspec.json.Encoder().encode_lines(events + posts))
    also = f" Also searched for: {one_line(', '.join(results.expansion))}." if results.expansion else ""
    typer.echo(f"{results.matches:,} {'post matches' if results.matches == 1 else 'posts match'}.{also}", err=True)


def _write_tables(results: "Results", output: BinaryIO) -> None:
    from localevents.sinks.exports.table import write_table

    if events := results.events:
        rows = ([f"{event.started_at:%Y-%m-%d %H:%M}", event.id, event.title] for event in events)
        write_table({"Started (UTC)": 16, "Id": max(len(event.id) for event in events)}, "Event", rows, output)
        output.write(b"\n")
    if results.posts:
        rows = ([f"{post['time']:%Y-%m-%d %H:%M}", post["author"] or "", post["text"]] for post in results.posts)
        write_table({"Time (UTC)": 16, "Author": 12}, "Post", rows, output)
