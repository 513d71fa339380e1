"""`localevents replay`: runs saved posts through the engine."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.cli.file_options import ColumnOption, DayFirstOption, EncodingOption, ZoneOption, file_hints
from localevents.cli.options import ConfigOption, DbOption, database_path
from localevents.cli.places import GazetteerOption
from localevents.cli.streams import ClassifierOption, SensitivityOption, detection_settings
from localevents.cli.terminal import require_terminal

if TYPE_CHECKING:
    from localevents.config import Config
    from localevents.pipeline.replay import Replay
    from localevents.settings import DetectionSettings

app = typer.Typer()

ROW_GROUP = 122_880  # DuckDB writes so many rows once. Fewer go to its log first, and are rewritten as more come.
WATCHED_BATCH_SIZE = 2_000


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
    sensitivity: SensitivityOption = None,
    classifier: ClassifierOption = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
    batch_size: Annotated[
        int, typer.Option(metavar="N", min=1, max=1_000_000, help="Posts at a time. It never changes the result.")
    ] = ROW_GROUP,
    ui: Annotated[bool, typer.Option("--ui", help="Watch it in the terminal UI.")] = False,
) -> None:
    """Find the events in saved posts, and store both. No alerts are sent.

    Reads JSON, CSV, Excel, Parquet, GeoJSON, feeds, and captures of X, Bluesky, Mastodon and Nostr, compressed or not
    and in any order. A replay that is repeated or interrupted stores each post once.

    Example: localevents replay posts.jsonl.gz --db study.duckdb
    """
    from msgspec.structs import replace

    from localevents.config import load_config
    from localevents.pipeline.replay import Replay
    from localevents.sources.files.posts import FilePosts

    if ui:
        require_terminal()
    chosen = load_config(config)
    settings = detection_settings(chosen, sensitivity, classifier)
    hints = file_hints(column, timezone, day_first, encoding)
    path = database_path(db, chosen)
    try:
        with FilePosts(files, hints, next(folder for folder in path.resolve().parents if folder.is_dir())) as posts:
            size = min(batch_size, WATCHED_BATCH_SIZE) if ui else batch_size
            _run(Replay(posts, size), path, settings, replace(chosen, gazetteer=gazetteer or chosen.gazetteer), ui)
    except KeyboardInterrupt:
        typer.echo("Interrupted. Run the same command again to carry on.", err=True)
        raise typer.Exit(130) from None


def _run(replay: "Replay", db: Path, settings: "DetectionSettings", config: "Config", ui: bool) -> None:
    from localevents.cli.compiling import announce_compiling
    from localevents.cli.progress import ProgressBar

    posts = replay.posts

    def show_reading() -> None:
        bar.show("Reading", posts.inputs.read_bytes, posts.inputs.total_bytes, posts.count)

    with ExitStack() as whole_run, ExitStack() as on_screen:
        bar = on_screen.enter_context(ProgressBar())
        on_screen.enter_context(announce_compiling(bar.say))
        pipeline = whole_run.enter_context(replay.open(db, settings, config.gazetteer, show_reading))
        if ui:
            from localevents.ui.running import watch_replay

            on_screen.close()
            if not watch_replay(pipeline.reader(), str(db), replay.append_to(pipeline), posts.count, config):
                raise KeyboardInterrupt
        else:
            for done in replay.append_to(pipeline):
                bar.show("Detecting", done, posts.count, done)
        from localevents.pipeline.summary import describe_events, describe_posts

        summary = [*describe_posts(posts, replay.stored), *describe_events(pipeline.reader(), replay.stored, settings)]
    typer.echo("\n".join([*summary, f"Next       localevents ui --db {shlex.quote(str(db))}"]), err=True)
