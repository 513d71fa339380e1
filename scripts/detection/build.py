"""Rebuilds resources/classifier.npz, or prints the held-out figures of docs/detection.md.

    python -m scripts.detection.build DATA [--held-out | --ablate]

DATA holds streams/NAME.jsonl.gz for each of scripts/truth. With --held-out, each stream is scored by a classifier
that saw neither it nor any stream that shares its text.
--ablate repeats that with the classifier blind to each signal in turn.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from localevents.detect.features import NAMES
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


def show(figures: dict[str, dict]) -> None:
    print("stream", *SHOWN, sep=" | ")
    for name, row in figures.items():
        print(name, *(row[measure] and round(row[measure], 2) for measure in SHOWN), sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    gazetteer, real = Gazetteer.shipped(), real_streams(arguments.data)
    streams = [*real, *(varied for stream in real for varied in variations(stream)), *simulated_streams()]
    streams += [mixed for stream in real for mixed in with_labelled_clusters(arguments.data, stream)]
    examples = [(stream.family, examples_of(stream, gazetteer)) for stream in streams]
    if arguments.held_out:
        show(held_out(real, examples, gazetteer))
    for signal, names in SIGNALS.items() if arguments.ablate else ():
        scores = held_out(real, examples, gazetteer, names)
        print(f"without {signal}", *(f"{name} {row['f1']:.2f}" for name, row in scores.items()), sep=" | ", flush=True)
    if not (arguments.held_out or arguments.ablate):
        model = fit(joined([part for _, part in examples]))
        np.savez(FOLDER / "classifier.npz", **model.arrays())
        print("On the streams that it was fitted on:")
        show({stream.name: measures(trial(stream, model, gazetteer)) for stream in real})


if __name__ == "__main__":
    main()
