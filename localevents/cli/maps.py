"""Fetching a town's map with the user's consent, shared by `gazetteer fetch` and `init`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from localevents.cli.terminal import say
from localevents.settings import Area
from localevents.text.display import printable

if TYPE_CHECKING:
    import pyarrow as pa

DEFAULT_SERVER = "https://overpass-api.de/api/interpreter"
SERVER_HELP = "The Overpass API server that is asked for the map."


def fetch_map(area: Area, server: str, path: Path, ask: bool) -> bool:
    """Adds the area's map to the user's places, in place of an earlier one. False if the user did not agree."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from localevents.own_places.changes import put
    from localevents.own_places.file import read_additions
    from localevents.own_places.overpass import checked, fetch_places

    host, name = checked(area, server).host, printable(area.name or "the area")
    read_additions(path)  # a file that cannot take the map is refused before the download
    if ask and not _agrees(f"Fetch the map of {name} from OpenStreetMap? This tells {host} which area you watch."):
        return False
    say(f"Fetching the map of {name} from {host}.")
    console, label = Console(stderr=True), TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), label, TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        additions = fetch_places(area, server, lambda doing: bar.update(task, description=doing))
    put(path, additions)
    say(f"Saved {summary(additions)} in {path}.")
    say("Map data © OpenStreetMap contributors, under the ODbL: https://www.openstreetmap.org/copyright")
    return True


def _agrees(question: str) -> bool:
    """A bare Enter agrees only at a terminal, where someone has read the question."""
    is_read = sys.stdin.isatty()
    print(f"{question} [{'Y/n' if is_read else 'y/N'}]: ", end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not (line and is_read):
        print(file=sys.stderr)
    return line.strip().lower() in ("y", "yes") or (is_read and line == "\n")


def summary(additions: "pa.Table") -> str:
    kinds = Counter(additions["kind"].to_pylist()).most_common()
    counts = ", ".join(f"{kind} {count:,}" for kind, count in kinds)
    return f"{len(additions):,} place{'s' * (len(additions) != 1)} ({counts})"
