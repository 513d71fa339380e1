"""The options that choose which events or posts to show, and where to write them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from localevents.records import CATEGORIES, Category, Status, UserError
from localevents.settings import Area

if TYPE_CHECKING:
    from localevents.store.queries import Filter

SinceOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="From this time: 2026-05-01, 2026-05-01T18:00+02:00, or 90m, 12h, 7d ago."),
]
UntilOption = Annotated[str | None, typer.Option(metavar="TIME", help="Up to, and not including, this time.")]
AreaOption = Annotated[
    str | None, typer.Option(metavar="PLACE", help='Within a circle: "Leeds, 25 km" or "53.8, -1.55, 10 mi".')
]
CategoryOption = Annotated[
    list[str] | None,
    typer.Option("--category", metavar="NAME", help=f"One or more, with commas between: {', '.join(CATEGORIES)}."),
]
ScoreOption = Annotated[float | None, typer.Option(min=0, max=1, metavar="SCORE", help="The lowest score to show.")]
DismissedOption = Annotated[
    bool, typer.Option("--without-dismissed", help="Leave out what belongs to events that someone dismissed.")
]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="A new file to write instead of standard output."),
]

Name = TypeVar("Name", Category, Status)

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_FORMATS = {".txt": "table", ".ndjson": "jsonl", ".xml": "cap", ".atom": "cap"}


def build_filter(
    since: str | None,
    until: str | None,
    area: str | None,
    categories: list[str] | None,
    min_score: float | None,
    statuses: list[str] | None = None,
    zone: tzinfo = UTC,
    without_dismissed: bool = False,
) -> "Filter":
    from localevents.store.queries import Filter

    start, end = _time("--since", since, zone), _time("--until", until, zone)
    if start and end and start >= end:
        raise UserError("--since must be earlier than --until. For one whole day, give the next day as --until.")
    alerted: tuple[Status, ...] = ("active", "ended", "merged", "retracted")
    return Filter(
        since=start,
        until=end,
        area=_area(area) if area else None,
        categories=_chosen("--category", categories, CATEGORIES),
        min_score=min_score,
        statuses=_chosen("--status", statuses, alerted),
        without_dismissed=without_dismissed,
    )


def choose_format(given: str | None, output: Path | None, known: tuple[str, ...]) -> str:
    """Without --format, the ending of the output's name decides."""
    if given or not output:
        return given or "table"
    implied = _FORMATS.get(output.suffix.lower(), output.suffix.lower()[1:])
    if implied not in known:
        raise UserError(f"Say which format {output.name} should have, with --format: {', '.join(known)}.")
    return implied


def _time(option: str, text: str | None, zone: tzinfo) -> datetime | None:
    if text is None:
        return None
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])(?: ago)?", text.strip()):
            return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: float(ago[1])})
        time = datetime.fromisoformat(text.strip().upper())
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise UserError(
            f"{option} cannot be {text!r}. Give a date (2026-05-01), a time (2026-05-01T18:00+02:00) "
            "or how long ago (90m, 12h, 7d)."
        ) from None


def _area(text: str) -> Area:
    import msgspec

    from localevents.cli.answers import read_area

    values, understood = read_area(text)
    typer.echo(understood, err=True)
    return msgspec.convert(values, Area)


def _chosen(option: str, given: list[str] | None, known: tuple[Name, ...]) -> tuple[Name, ...]:
    names = ",".join(given or ()).lower().replace(",", " ").split()
    for name in names:
        if name not in known:
            raise UserError(f"{option} cannot be {name!r}. Choose from: {', '.join(known)}.")
    return tuple(name for name in known if name in names)
