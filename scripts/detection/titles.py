"""Writes a random sample of first alerts, each as its title and its posts, for a reader to judge.

    python -m scripts.detection.titles DATA [--count N] [--seed N] > sample.txt

Half come from the towns, and half from the real streams with coordinates. False alerts are among them.
"""

import argparse
import random
from pathlib import Path

from localevents.detect.classifier import load_classifier
from localevents.detect.reports.weighing import shipped_weights
from localevents.geo.gazetteer import Gazetteer
from localevents.text.display import one_line
from scripts.detection import streams, towns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    real = [stream for stream in streams.real_streams(arguments.data) if stream.name == stream.family]
    outcomes = (
        [each for week in towns.weeks(arguments.data, []) for each in towns.trial(week, shipped_weights())],
        [each for stream in real for each in streams.trial(stream, load_classifier(), Gazetteer.shipped())],
    )
    rng = random.Random(arguments.seed)
    halves = (rng.sample([alert.first for _, alert, _ in half if alert], arguments.count // 2) for half in outcomes)
    for number, event in enumerate((event for half in halves for event in half), 1):
        print(f"{number}. {event.title}", *(f"    - {one_line(post.text, 300)}" for post in event.examples), sep="\n")


if __name__ == "__main__":
    main()
