"""Rebuilds resources/classifier.npz, or prints the held-out figures of docs/detection.md.

    python -m scripts.detection.build DATA [--held-out | --ablate]

DATA holds streams/NAME.jsonl.gz for each of scripts/truth. With --held-out, each stream is scored by a classifier
that saw neither it nor any stream that shares its text.
--ablate repeats that without each signal in turn: the classifier is blind to it, and mood and Voronoi start no cluster.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from localevents.detect.features import NAMES
from localevents.detect.signals.words import Words
from localevents.detect.window import POSTS, Window
from localevents.geo.gazetteer import Gazetteer
from localevents.shipped import FOLDER
from localevents.text.reading import KINDS
from localevents.training.evaluation import measures
from localevents.training.examples import TrainingSet, joined
from scripts.detection.fitting import fit
from scripts.detection.streams import (
    Stream,
    examples_of,
    real_streams,
    simulated_streams,
    trial,
    variations,
    with_labelled_clusters,
)

SIGNALS = {  # by how their features' names begin
    "activity": ("activity", "cell_activity", "busyness", "feed_share", "purity"),
    "Voronoi cells": ("voronoi",),
    "mood": ("mood", "voronoi_mood", "sentiment", "alarm"),
    "words": ("theme", "linked", "alike", "burst", "by_"),
    "text model": (*KINDS, "happening", "incident", "wide", "too_wide", "agreement", "cohesion", "backdrop"),
    "voices": ("humanity", "regulars", "visitor", "voices", "copies", "reposts", "posts_each"),
}
FIELDS = {"Voronoi cells": ("voronoi_voices", "voronoi_mood"), "mood": ("mood", "voronoi_mood")}  # of the window
SHOWN = (
    "f1",
    "precision",
    "recall",
    "median_delay_min",
    "category_accuracy",
    "alarms",
    "false_alarms",
    "false",
    "repeat",
)


def held_out(
    real: list[Stream], examples: list[tuple[str, TrainingSet]], gazetteer: Gazetteer, blind_to: Sequence[str] = ()
) -> dict[str, dict]:
    seen = np.array([not name.startswith(tuple(blind_to)) for name in NAMES], np.float32)
    figures = {}
    for family in dict.fromkeys(stream.family for stream in real):
        others = joined([part for its_family, part in examples if its_family != family])
        model = fit(others._replace(features=others.features * seen))
        model = model._replace(hidden=model.hidden * seen[:, None])
        figures |= {each.name: measures(trial(each, model, gazetteer)) for each in real if each.family == family}
    return figures


def _then_blank(watch: Callable[..., None], fields: Sequence[str]) -> Callable[..., None]:
    """For the last signal to run, so that these fields trip nothing."""

    def watch_and_blank(signal: Words, window: Window, start: int, end: int) -> None:
        watch(signal, window, start, end)
        for field in fields:
            window.posts[field][np.arange(start, end) % POSTS] = 0

    return watch_and_blank


def show(figures: dict[str, dict]) -> None:
    print("stream", *SHOWN, sep=" | ")
    for name, row in figures.items():
        print(name, *(row[measure] and round(row[measure], 2) for measure in SHOWN), sep=" | ")
    print(
        "mean",
        *(round(np.mean([row[measure] or 0 for row in figures.values()]), 3) for measure in SHOWN),
        sep=" | ",
        flush=True,
    )


def examples_from(data: Path, real: list[Stream], gazetteer: Gazetteer) -> list[tuple[str, TrainingSet]]:
    streams = [*real, *(varied for stream in real for varied in variations(stream)), *simulated_streams()]
    streams += [mixed for stream in real for mixed in with_labelled_clusters(data, stream)]
    return [(stream.family, examples_of(stream, gazetteer)) for stream in streams]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    gazetteer, real = Gazetteer.shipped(), real_streams(arguments.data)
    examples = examples_from(arguments.data, real, gazetteer)
    if arguments.held_out or arguments.ablate:
        show(held_out(real, examples, gazetteer))
    for signal, names in SIGNALS.items() if arguments.ablate else ():
        print(f"Without {signal}:")
        with patch.multiple(Words, watch=_then_blank(Words.watch, FIELDS.get(signal, ()))):
            show(held_out(real, examples, gazetteer, names))
    if not (arguments.held_out or arguments.ablate):
        model = fit(joined([part for _, part in examples]))
        np.savez(FOLDER / "classifier.npz", **model.arrays())
        print("On the streams that it was fitted on:")
        show({stream.name: measures(trial(stream, model, gazetteer)) for stream in real})


if __name__ == "__main__":
    main()
