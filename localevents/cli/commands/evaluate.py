"""`localevents evaluate`: scores the detector on a stream whose events are known."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from localevents.cli import file_options as reading
from localevents.cli.options import ConfigOption
from localevents.cli.places import GazetteerOption
from localevents.cli.streams import ClassifierOption, SensitivityOption, detection_settings, read_labelled_stream
from localevents.cli.terminal import say

if TYPE_CHECKING:
    from localevents.training.evaluation import Outcome

app = typer.Typer()


@app.command()
def evaluate(
    stream: Annotated[Path, typer.Argument(metavar="STREAM", help="Posts, in any format that `replay` reads.")],
    truth: Annotated[Path, typer.Argument(metavar="TRUTH", help='Known events, as lines of {"post_ids": [...]}.')],
    k: Annotated[int, typer.Option("--k", min=1, metavar="N", help="Measure precision in the top N alerts.")] = 10,
    list_: Annotated[bool, typer.Option("--list", help="Also list each alert and miss, on standard error.")] = False,
    form: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    sensitivity: SensitivityOption = None,
    classifier: ClassifierOption = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
    column: reading.ColumnOption = None,
    timezone: reading.ZoneOption = None,
    day_first: reading.DayFirstOption = None,
    encoding: reading.EncodingOption = None,
) -> None:
    """Score the detector against a list of known events.

    Prints precision, recall, F1, delay, duplicate rate, precision at K, NMI and B-Cubed. Nothing is stored.

    \b
    Example:
      localevents evaluate posts.jsonl.gz truth.jsonl --list
    """
    import json

    from localevents.cli.compiling import announce_compiling
    from localevents.config import load_config
    from localevents.detect.engine import Engine
    from localevents.own_places.loading import load_gazetteer
    from localevents.training.evaluation import alerts_from, clustering_measures, judge, measures

    chosen = load_config(config)
    engine = Engine(detection_settings(chosen, sensitivity, classifier), load_gazetteer(gazetteer or chosen.gazetteer))
    with announce_compiling(say):
        posts, known = read_labelled_stream(stream, truth, reading.file_hints(column, timezone, day_first, encoding))
        alerts = alerts_from(engine.feed(posts).revisions, posts)
    outcomes = judge(alerts, known)
    for outcome in outcomes if list_ else ():
        say(_line(outcome))
    figures = measures(outcomes, k) | clustering_measures(alerts, known)
    figures = {name: value and round(value, 3) for name, value in figures.items()}
    rows = (f"{name:20}{'-' if value is None else value}" for name, value in figures.items())
    typer.echo(json.dumps(figures) if form == "json" else "\n".join(rows))


def _line(outcome: "Outcome") -> str:
    from localevents.text.display import one_line

    result, alert, known = outcome
    told = [f"{alert.first.detected_at:%Y-%m-%d %H:%M} {alert.first.title}"] if alert else []
    told += [known.name or f"the event of post {min(known.post_ids, default='?')}"] if known else []
    return f"{result:8}{one_line(' | '.join(told))}"
