"""X posts as twint and twarc-csv save them: tables whose columns do not all mean what they seem to."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from localevents.records import from_micros, to_micros
from localevents.sources.formats.checks import Column
from localevents.sources.formats.headers import same_name
from localevents.sources.formats.shapes import Position, box_position
from localevents.sources.formats.table import Table
from localevents.sources.formats.x import place_position, unescape

_TWINT = {"id", "conversation_id", "date", "time", "timezone", "user_id", "tweet", "place"}
_TWARC = {"id", "created_at", "text", "author_id", "geo.coordinates.coordinates", "geo.geo.bbox"}
_NUMBERS = re.compile(r"\[([-+\d.e, ]+)\]")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FIRST_ID_MS = 1_288_834_974_657
_QUARTER_HOUR = 900_000_000


def name_of(table: Table) -> str | None:
    def has_all(names: set[str]) -> bool:
        return all(_spelling(table, name) for name in names)

    return "twint" if has_all(_TWINT) else "twarc-csv" if has_all(_TWARC) else None


def _spelling(table: Table, name: str) -> str:
    return name if name in table.names else next((other for other in table.names if same_name(name, other)), "")


def columns_of(table: Table, as_spelt: Callable[[str], list[Any]]) -> dict[str, Column] | None:
    """The columns by field, or None if neither program wrote this table."""
    program = name_of(table)
    if program is None:
        return None

    def column(name: str) -> list[Any]:
        return as_spelt(_spelling(table, name))

    columns: dict[str, Column] = {"id": column("id")}
    if program == "twint":
        columns["time"] = list(map(_twint_time, column("id"), column("date"), column("time")))
        columns["author"] = column("user_id")
        texts = column("tweet")
        # `geo` and `near` only repeat the search's arguments.
        positions = [Position(*_numbers(place, 2)) for place in column("place")]
    else:
        columns |= {"time": column("created_at"), "author": column("author_id")}
        texts = [text.replace("\\n", "\n") if isinstance(text, str) else text for text in column("text")]
        positions = list(map(_twarc_position, column("geo.coordinates.coordinates"), column("geo.geo.bbox")))
        for field, name in (
            ("reply_to", "referenced_tweets.replied_to.id"),
            ("repost_of", "referenced_tweets.retweeted.id"),
        ):
            if _spelling(table, name):
                columns[field] = column(name)
    columns["text"] = [unescape(text) if isinstance(text, str) else text for text in texts]
    columns["url"] = [f"https://x.com/i/status/{id}" for id in columns["id"]]
    return columns | {field: [position[n] for position in positions] for n, field in enumerate(Position._fields)}


def _numbers(cell: Any, count: int) -> list[float]:
    """The list of `count` numbers that a cell holds, or none."""
    found = _NUMBERS.search(str(cell))
    try:
        numbers = [float(number) for number in found[1].split(",")] if found else []
    except ValueError:
        return []
    return numbers if len(numbers) == count else []


def _twarc_position(point: Any, box: Any) -> Position:
    if lon_lat := _numbers(point, 2):
        return Position(lon_lat[1], lon_lat[0])
    try:
        return place_position(box_position(*corners)) if (corners := _numbers(box, 4)) else Position()
    except ValueError:
        return Position()


def _twint_time(id: Any, date: Any, time: Any) -> datetime | str:
    """twint writes the scraper's local time, beside an offset that ignores summer time. Since late 2010 an id
    holds the moment in UTC, which gives the true offset."""
    written = f"{date} {time}"
    try:
        posted = ((int(id) >> 22) + _FIRST_ID_MS) * 1000
        is_iso = _ISO_DATE.fullmatch(str(date))
        # A spreadsheet respells the date. The id then gives the day, provided that it agrees on the minute and second.
        day = date if is_iso else from_micros(posted).date()
        local = to_micros(datetime.fromisoformat(f"{day} {time}").replace(tzinfo=UTC))
    except (ValueError, TypeError, OverflowError):
        return written
    quarters = round((local - posted) / _QUARTER_HOUR)
    utc = local - quarters * _QUARTER_HOUR
    return from_micros(utc) if (abs(quarters) <= 56 if is_iso else abs(utc - posted) <= 1_000_000) else written
