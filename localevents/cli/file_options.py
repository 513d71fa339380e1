"""The options that say how to read files of posts, where their content cannot."""

from typing import TYPE_CHECKING, Annotated

import typer

from localevents.records import UserError

if TYPE_CHECKING:
    from localevents.sources.files.hints import Hints

ColumnOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=NAME", help="The column that holds a field, as in text=Bericht. May be repeated."),
]
ZoneOption = Annotated[
    str | None, typer.Option(metavar="ZONE", help="For times without one, as in Europe/Amsterdam. By default UTC.")
]
DayFirstOption = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 01/02/2024.")
]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="For text not in UTF-8, as in cp1252.")]


def file_hints(columns: list[str] | None, zone: str | None, day_first: bool | None, encoding: str | None) -> "Hints":
    from localevents.sources.files.hints import make_hints

    if unpaired := [option for option in columns or () if "=" not in option]:
        raise UserError(f"--column takes FIELD=NAME, as in --column text=Bericht, not {unpaired[0]!r}.")
    pairs = (option.split("=", 1) for option in columns or ())
    return make_hints({field.strip().lower(): name for field, name in pairs}, zone, day_first, encoding)
