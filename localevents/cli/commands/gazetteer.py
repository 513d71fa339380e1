"""`gazetteer`: fetch or import places, look a name up, and add, allow or block names."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from localevents.cli.maps import DEFAULT_SERVER, SERVER_HELP, fetch_map, summary
from localevents.cli.options import ConfigOption
from localevents.cli.places import GazetteerOption, NearOption, area_of, chosen_gazetteer
from localevents.cli.terminal import say
from localevents.records import UserError
from localevents.settings import Area
from localevents.text.display import printable

if TYPE_CHECKING:
    from rich.progress import TaskID

    from localevents.geo.lookup import Weighed

_SHOWN_REJECTIONS = 5
_TAKES_EFFECT = "A running daemon sees this once it is restarted."

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(
    group,
    name="gazetteer",
    help="Download, import, look up, add or block places.\n\nExample: localevents gazetteer lookup Paris",
)

NameArgument = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


@group.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", show_default=False)],
    name_column: Annotated[
        str | None, typer.Option(metavar="HEADING", help="The column or property with the name.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="If not UTF-8, such as cp1252.")] = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Import places from files.

    Reads OpenStreetMap .osm.pbf extracts, GeoNames dumps, GeoJSON and CSV.

    Example: localevents gazetteer import baltimore.osm.pbf
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from localevents.own_places.changes import put
    from localevents.own_places.importer import import_places

    path, console = _own_file(gazetteer, config), Console(stderr=True)
    if len({file.name.lower() for file in files}) < len(files):
        raise UserError("Two of these files have the same name, so one would replace the other. Rename one.")
    label, count = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[read]:,} read")
    for file in files:
        with Progress(
            label, BarColumn(), count, TimeElapsedColumn(), console=console, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task(printable(file.name), total=None, read=0)

            def show(read: int, share: float | None, task: "TaskID" = task, bar: Progress = bar) -> None:
                bar.update(task, read=read, completed=share, total=1 if share else None)

            additions, rejections = import_places(file, name_column, encoding, show)
            replaced = put(path, additions)
            show(len(additions), 1)
        say(f"{file.name}: {summary(additions)}{', in place of the earlier import of that name' * replaced}.")
        for rejection in rejections[:_SHOWN_REJECTIONS]:
            say(f"  Skipped entry {rejection.line}: {rejection.reason}.")
        if len(rejections) > _SHOWN_REJECTIONS:
            say(f"  Skipped {len(rejections):,} in all.")
    say(f"Saved in {path}. {_TAKES_EFFECT}")


@group.command()
def fetch(
    place: Annotated[
        str | None, typer.Argument(help='A place and a radius, such as "Leeds, 15 km". By default your area.')
    ] = None,
    server: Annotated[str, typer.Option(metavar="URL", help=SERVER_HELP)] = DEFAULT_SERVER,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Download your area's map from OpenStreetMap.

    This adds its streets, districts, stations and venues. It asks first, because the server learns your area.

    Example: localevents gazetteer fetch "Leeds, 15 km"
    """
    import msgspec

    from localevents.cli.answers import read_area
    from localevents.config import load_config

    if place:
        values, found = read_area(place)
        say(found)
    area = msgspec.convert(values, Area) if place else load_config(config).detection.area
    if area is None:
        raise UserError('The configuration has no area. Name one, as in: localevents gazetteer fetch "Leeds, 15 km"')
    if not fetch_map(area, server, _own_file(gazetteer, config), ask=not yes):
        raise UserError("Nothing was fetched. To agree without being asked, add --yes.")
    say(_TAKES_EFFECT)


@group.command()
def lookup(
    name: NameArgument,
    near: NearOption = None,
    limit: Annotated[int, typer.Option(min=1, help="The maximum number of places to show.")] = 10,
    format: Annotated[Literal["table", "jsonl"], typer.Option()] = "table",
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Show the places that a name can mean, and which is chosen.

    Example: localevents gazetteer lookup "Paris, Texas"
    """
    import msgspec

    from localevents.geo.lookup import weigh
    from localevents.own_places.loading import load_gazetteer

    known = load_gazetteer(chosen_gazetteer(gazetteer, config))
    candidates, lead = weigh(known, printable(name), area_of(near, config, known))
    if not candidates:
        raise UserError(
            f"'{printable(name)}' is blocked. Undo that with `localevents gazetteer remove`."
            if known.is_blocked(printable(name))
            else f"No place is called '{printable(name)}'. Teach it with `localevents gazetteer add` or `import`."
        )
    if format == "jsonl":
        for candidate in candidates[:limit]:
            weights = {**candidate._asdict(), "score": candidate.score}
            print(msgspec.json.encode({**weights.pop("place")._asdict(), **weights}).decode())
    else:
        _print_candidates(candidates[:limit])
        print(printable(_verdict(candidates, lead)))


@group.command(context_settings={"ignore_unknown_options": True})  # so that -76.6 is a number
def add(
    name: NameArgument,
    latitude: Annotated[float, typer.Argument(metavar="LATITUDE", min=-90, max=90, show_default=False)],
    longitude: Annotated[float, typer.Argument(metavar="LONGITUDE", min=-180, max=180, show_default=False)],
    radius: Annotated[float, typer.Option(metavar="METRES", min=1, max=5e6, help="The place's radius.")] = 200,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
) -> None:
    """Add a place. Its name then always means this place, even in lower case.

    Example: localevents gazetteer add "Old Mill" 39.2904 -76.6122
    """
    from localevents.geo.additions import ALLOW

    if not abs(latitude) + abs(longitude) > 0 or radius != radius:
        raise UserError("That is no position. Give the latitude and longitude in degrees, such as 39.2904 -76.6122.")
    kind = "venue" if radius < 1000 else "district"
    place = {"kind": kind, "latitude": latitude, "longitude": longitude, "radius_m": radius, "population": 0}
    _put_rule(_own_file(gazetteer, config), name, ALLOW, place, f"now means {latitude}, {longitude}")


@group.command()
def allow(name: NameArgument, gazetteer: GazetteerOption = None, config: ConfigOption = None) -> None:
    """Always read a known name as a place, even in lower case.

    Example: localevents gazetteer allow Reading
    """
    from localevents.geo.additions import ALLOW
    from localevents.own_places.loading import load_gazetteer

    path = _own_file(gazetteer, config)
    known = load_gazetteer(path if path.exists() else None)
    candidates = known.lookup(printable(name))
    if not candidates and not known.is_blocked(printable(name)):
        raise UserError(f"No place is called '{printable(name)}'. Give its position with `localevents gazetteer add`.")
    _put_rule(path, name, ALLOW, {}, "is now always a place")


@group.command()
def block(name: NameArgument, gazetteer: GazetteerOption = None, config: ConfigOption = None) -> None:
    """Never read a name as a place. Longer names that contain it still match.

    Example: localevents gazetteer block Chelsea
    """
    from localevents.geo.additions import BLOCK

    _put_rule(_own_file(gazetteer, config), name, BLOCK, {}, "is now never a place")


@group.command("list")
def list_(gazetteer: GazetteerOption = None, config: ConfigOption = None) -> None:
    """List your imports and your added, allowed and blocked names.

    Example: localevents gazetteer list
    """
    import pyarrow.compute as pc

    from localevents.own_places.file import read_additions

    path = _own_file(gazetteer, config)
    additions = read_additions(path)
    for source in pc.unique(additions["source"]):
        rows = additions.filter(pc.equal(additions["source"], source))
        for row in rows.filter(rows["rule"].is_valid()).to_pylist():
            what = f"added at {row['latitude']}, {row['longitude']}" if row["kind"] else f"{row['rule']}ed"
            print(printable(f"{row['name']}: {what}"))
        if rows["rule"].null_count:
            print(printable(f"{source}: {summary(rows)}"))
    if not len(additions):
        say(f"{path} holds nothing yet, so only the shipped places are known.")


@group.command()
def remove(name: NameArgument, gazetteer: GazetteerOption = None, config: ConfigOption = None) -> None:
    """Remove an import, or an added, allowed or blocked name.

    To remove an import, give the name of its file.

    Example: localevents gazetteer remove baltimore.osm.pbf
    """
    from localevents.own_places import changes

    if not changes.remove(_own_file(gazetteer, config), " ".join(printable(name).split())):
        raise UserError(f"You have no import or name called '{printable(name)}'. See `localevents gazetteer list`.")
    say(f"Removed {name}. {_TAKES_EFFECT}")


def _own_file(gazetteer: Path | None, config: Path | None) -> Path:
    from localevents.own_places.file import gazetteer_path

    return gazetteer_path(chosen_gazetteer(gazetteer, config))


def _put_rule(path: Path, name: str, rule: str, place: dict[str, object], effect: str) -> None:
    import pyarrow as pa

    from localevents.geo.gazetteer import ADDITIONS
    from localevents.geo.names import LONGEST_NAME, keys_of
    from localevents.own_places.changes import put

    name = " ".join(printable(name).split())
    if not any(map(str.isalpha, name)) or not keys_of(pa.array([name]))[0]:
        raise UserError(f"A name needs a letter, and at most {LONGEST_NAME} words.")
    spellings = [name, "".join(filter(str.isalnum, name))]
    put(
        path,
        pa.Table.from_pylist(
            [{"source": name, "name": name, "rule": rule, "spellings": spellings, **place}], ADDITIONS
        ),
    )
    say(f"'{name}' {effect}. {_TAKES_EFFECT}")


def _print_candidates(candidates: list["Weighed"]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    numbers = (Column(heading, justify="right", no_wrap=True) for heading in ("position", "radius", "people", "score"))
    table = Table("place", "kind", *numbers, box=None, pad_edge=False)
    for candidate in candidates:
        place = candidate.place
        table.add_row(
            Text(printable(", ".join(filter(None, (place.name, place.region))))),
            place.kind,
            f"{place.latitude:.4f}, {place.longitude:.4f}",
            f"{place.radius_m:.0f} m" if place.radius_m < 1000 else f"{place.radius_m / 1000:,.0f} km",
            f"{place.population:,}" if place.population else "",
            f"{candidate.score:.2f}",
        )
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _verdict(candidates: list["Weighed"], lead: float) -> str:
    from localevents.geo.choice import SURE_LEAD

    best = candidates[0]
    title = ", ".join(filter(None, (best.place.name, best.place.region)))
    if best.form == "street stem":
        return "Alone, this word is no place. It names a street only in a crossing, such as 'Pratt and Light'."
    if len(candidates) == 1:
        return f"{title} wins: it is the only place of that name."
    if lead < SURE_LEAD:
        return "Too close to call: a post gets a position from this name only if something else settles it."
    second = candidates[1]
    reasons = {
        "it lies in or near the other place named": best.support - second.support,
        "it is nearer to your area": best.nearness - second.nearness,
        "it is larger or better known" if best.place.region else "your own places and large areas rank high": best.fame
        - second.fame,
    }
    return f"{title} wins, {best.score:.2f} to {second.score:.2f}: {max(reasons, key=reasons.__getitem__)}."
