"""`localevents train`: refits the classifiers on a user's own labels."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from localevents.cli import file_options as reading
from localevents.cli.options import ConfigOption, DbOption, UrlOption, open_reader
from localevents.cli.places import GazetteerOption
from localevents.cli.streams import read_labelled_stream
from localevents.cli.terminal import say
from localevents.records import UserError

if TYPE_CHECKING:
    from localevents.config import Config
    from localevents.detect.classifier import Classifier
    from localevents.sources.files.hints import Hints
    from localevents.training.refit import Examples

app = typer.Typer()


@app.command()
def train(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Labelled clusters, or posts if --truth is given.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")] = Path(
        "weights.npz"
    ),
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="The known events, as for `evaluate`.")] = None,
    db: DbOption = None,
    url: UrlOption = None,
    gazetteer: GazetteerOption = None,
    config: ConfigOption = None,
    column: reading.ColumnOption = None,
    timezone: reading.ZoneOption = None,
    day_first: reading.DayFirstOption = None,
    encoding: reading.EncodingOption = None,
) -> None:
    """Adapt a built-in classifier to your own labels.

    With no FILE, it trains the detector on the events that you confirmed, dismissed or corrected. With FILE and
    --truth, it trains the detector on posts whose events are known. With FILE alone, it trains the model of `classify`
    on JSON lines of {"id", "label", "posts"}.

    \b
    Examples:
      localevents train --db leeds.duckdb -o leeds.npz
      localevents train posts.jsonl --truth truth.jsonl -o study.npz
      localevents train clusters.jsonl -o clusters.npz
    """
    import numpy as np

    from localevents.cli.compiling import announce_compiling
    from localevents.config import load_config
    from localevents.detect.classifier import load_classifier
    from localevents.sinks.exports.destination import destination
    from localevents.training.desk import learn
    from localevents.training.refit import adapt, summary

    if truth and not file:
        raise UserError("--truth goes with a stream of posts, as in `train posts.jsonl --truth truth.jsonl`.")
    use = "`replay --classifier`, or as detection.classifier in the daemon's configuration"
    with destination(output) as written, announce_compiling(say):
        if file and not truth:
            from localevents.classify.model import refit
            from localevents.classify.reading import read_labelled_clusters

            clusters, is_event = read_labelled_clusters(file)
            arrays, use = refit(clusters, is_event).arrays(), "`classify --model`"
            say(f"Learned from {len(clusters):,} clusters, of which {sum(is_event):,} are events.")
        elif file and truth:
            model, hints = load_classifier(), reading.file_hints(column, timezone, day_first, encoding)
            examples = _from_stream(model, file, truth, hints, load_config(config), gazetteer)
            arrays = adapt(model, examples).arrays()
            say(summary(model, examples))
        else:
            arrays = learn(open_reader(db, url, config), say)
        np.savez_compressed(written, allow_pickle=False, **arrays)
    say(f"Wrote {output}. Use it with {use}.")


def _from_stream(
    model: "Classifier", stream: Path, truth: Path, hints: "Hints", config: "Config", gazetteer: Path | None
) -> "Examples":
    from localevents.detect.annotation import Annotator
    from localevents.own_places.loading import load_gazetteer
    from localevents.training.examples import training_set_from
    from localevents.training.refit import deciding_examples

    annotator = Annotator(load_gazetteer(gazetteer or config.gazetteer), config.detection)
    return deciding_examples(model, training_set_from(annotator, *read_labelled_stream(stream, truth, hints)))
