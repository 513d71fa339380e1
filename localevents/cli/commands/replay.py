"""`localevents replay`: runs saved posts through the engine."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.cli.file_options import ColumnOption, DayFirstOption, EncodingOption, ZoneOption, file_hints
from localevents.cli.options import ConfigOption, DbOption, database_path
from localevents.records import UserError

if TYPE_CHECKING:
    from localevents.settings import DetectionSettings
    from localevents.sources.files.replay import Replay

app = typer.Typer()

SWITCH_INTERVAL_S = 0.0005  # threads that mostly run outside the interpreter wait this long to get back into it


@app.command()
def replay(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", readable=False, help="Files, folders, or - for standard input.")
    ],
    db: DbOption = None,
    column: ColumnOption = None,
    timezone: ZoneOption = None,
    day_first: DayFirstOption = None,
    encoding: EncodingOption = None,
    sensitivity: Annotated[
        float | None, typer.Option(metavar="0..1", help="Higher finds more events, and more that are not. Usually 0.5.")
    ] = None,
    gazetteer: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Your own places, from `gazetteer import`.")
    ] = None,
    config: ConfigOption = None,
    batch_size: Annotated[
        int, typer.Option(metavar="N", min=1, max=1_000_000, help="Posts at a time. It never changes the result.")
    ] = 32_768,
) -> None:
    """Find the events in saved posts, and store both. No alerts are sent.

    Reads JSON, CSV, Excel, Parquet, GeoJSON, feeds, and captures of X, Bluesky, Mastodon and Nostr, compressed or not
    and in any order. A replay that is repeated or interrupted stores each post once.

    Example: localevents replay posts.jsonl.gz --db study.duckdb
    """
    from msgspec.structs import replace

    from localevents.config import load_config
    from localevents.sources.files.posts import FilePosts
    from localevents.sources.files.replay import Replay

    chosen = load_config(config)
    settings = chosen.detection
    if sensitivity is not None:
        if not 0 <= sensitivity <= 1:
            raise UserError("--sensitivity must be from 0 to 1.")
        settings = replace(settings, sensitivity=sensitivity)
    hints = file_hints(column, timezone, day_first, encoding)
    path = database_path(db, chosen)
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    try:
        with FilePosts(files, hints, next(folder for folder in path.resolve().parents if folder.is_dir())) as posts:
            _run(Replay(posts, batch_size), path, settings, gazetteer or chosen.gazetteer)
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to carry on.", err=True)
        raise typer.Exit(130) from None


def _run(replay: "Replay", db: Path, settings: "DetectionSettings", gazetteer: Path | None) -> None:
    from localevents.cli.compiling import announce_compiling
    from localevents.cli.progress import ProgressBar

    posts = replay.posts

    def show_reading() -> None:
        bar.show("Reading", posts.inputs.read_bytes, posts.inputs.total_bytes, posts.count)

    with ProgressBar() as bar, announce_compiling(bar.say), replay.open(db, settings, gazetteer, show_reading) as log:
        for done in replay.append_to(log):
            bar.show("Detecting", done, posts.count, done)
        from localevents.sources.files.summary import describe_events, describe_posts

        summary = [*describe_posts(posts, replay.stored), *describe_events(log.reader(), replay.stored, settings)]
    typer.echo("\n".join([*summary, f"Next       localevents ui --db {shlex.quote(str(db))}"]), err=True)
