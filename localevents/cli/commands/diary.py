"""`localevents diary`: the events that several people have announced."""

from typing import Annotated, Literal

import typer

from localevents.cli import filters
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.cli.places import GazetteerOption
from localevents.cli.terminal import say

app = typer.Typer()


@app.command()
def diary(
    db: DbOption = None,
    url: UrlOption = None,
    config: ConfigOption = None,
    form: Annotated[Literal["table", "jsonl"], typer.Option("--format")] = "table",
    days: Annotated[
        int | None,
        typer.Option(min=0, max=3660, metavar="N", help="Only the N days from the day of the latest post."),
    ] = None,
    area: filters.AreaOption = None,
    gazetteer: GazetteerOption = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The authors' time zone. By default the configuration's.")
    ] = None,
) -> None:
    """List the events that several people announced in advance.

    Example: localevents diary --days 14
    """
    import msgspec

    from localevents.cli.compiling import announce_compiling
    from localevents.config import load_config
    from localevents.own_places.loading import load_gazetteer
    from localevents.sinks.exports.destination import destination
    from localevents.sinks.exports.table import write_table
    from localevents.sources.formats.times import find_zone
    from localevents.topics.diary import LEAST_AUTHORS
    from localevents.topics.stored import diary as stored

    settings, where = load_config(config), filters.build_filter(None, None, area, None, None)
    zone, reader = find_zone(timezone) if timezone else settings.zone, open_reader(db, url, config)
    with announce_compiling(say):
        span = stored.coming_days(reader, days, zone) if days is not None else (None, None)
        places = load_gazetteer(gazetteer or settings.gazetteer)
        entries = stored.diary(reader, *span, zone=zone, gazetteer=places, where=where)
    with destination(None) as output:
        if form == "jsonl":
            output.write(msgspec.json.Encoder().encode_lines(entries))
        elif entries:
            rows = (
                [f"{each.date:%a %F} {each.time or ''}", each.category, str(each.authors), each.place, each.title]
                for each in entries
            )
            write_table({"Date": 20, "Category": 9, "People": 6, "Place": 24}, "Event", rows, output)
    if not entries:
        say(f"Nothing is announced. An entry takes {LEAST_AUTHORS} people who name the same plan and the same day.")
