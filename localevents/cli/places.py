"""The options that name a gazetteer and an area, shared by `gazetteer` and `annotate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.records import UserError
from localevents.settings import Area
from localevents.text.display import printable

if TYPE_CHECKING:
    from localevents.geo.gazetteer import Gazetteer

GazetteerOption = Annotated[
    Path | None,
    typer.Option(
        "--gazetteer",
        metavar="PATH",
        help="Your own places. By default the configuration's, or gazetteer.parquet in your user data folder.",
    ),
]
NearOption = Annotated[
    str | None,
    typer.Option("--near", metavar="PLACE", help="Prefer places near this one. By default, the configuration's area."),
]


def chosen_gazetteer(gazetteer: Path | None, config: Path | None) -> Path | None:
    from localevents.config import load_config

    return gazetteer or load_config(config).gazetteer


def area_of(near: str | None, config: Path | None, gazetteer: "Gazetteer") -> Area | None:
    from localevents.config import load_config
    from localevents.geo.lookup import weigh

    if near is None:
        return load_config(config).detection.area
    candidates, _ = weigh(gazetteer, printable(near), None)
    if not candidates:
        raise UserError(f"--near: no place is called '{printable(near)}'. Try a town, such as 'Paris, Texas'.")
    place = candidates[0].place
    return Area(place.latitude, place.longitude, place.radius_m, place.name)
