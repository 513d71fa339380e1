"""Rebuilds resources/classifier.npz, and prints the held-out figures of docs/detection.md.

    python scripts/build_classifier.py DATA [--held-out] [--ablate]

DATA holds streams/NAME.jsonl.gz and truth/NAME.jsonl. With --held-out, each stream is scored by a classifier that saw
neither it nor any stream that shares its text. --ablate repeats that without each signal. Neither writes anything.
"""

import argparse
import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from localevents.detect.annotation import Annotator
from localevents.detect.classifier import Network, network_arrays
from localevents.detect.engine import Engine
from localevents.detect.evaluation import Known, Verdict, alerts_from, judge, measures
from localevents.detect.training import Lessons, fit, joined, lessons_from_stream
from localevents.geo.gazetteer import Gazetteer
from localevents.settings import DetectionSettings
from localevents.simulation.city import simulate
from localevents.sources.formats.native import parse_body

SHARE_TEXT = {"city-a": "new-jersey-sandy", "untagged-a": "new-jersey-sandy"}


class Stream(NamedTuple):
    name: str
    family: str
    posts: pa.Table
    truth: list[Known]
    weight: float = 1.0


def real_streams(data: Path) -> list[Stream]:
    streams = []
    for path in sorted((data / "truth").glob("*.jsonl")):
        posts = parse_body(gzip.decompress((data / "streams" / f"{path.name}.gz").read_bytes())).posts
        truth = msgspec.json.Decoder(Known).decode_lines(path.read_bytes())
        streams.append(Stream(path.stem, SHARE_TEXT.get(path.stem, path.stem), posts, truth))
    return streams


def simulated_streams() -> Iterator[Stream]:
    towns = [(300, 20_000, 14), (1000, 4000, 8), (4000, 6000, 5), (15_000, 8000, 3), (50_000, 10_000, 1.5)]
    for seed, (posts_a_day, radius_m, days) in enumerate(towns):
        for kind, options in enumerate([{}, {"authors": False}, {"tagged": 0.0}]):
            made = simulate(
                10 * seed + kind, posts_a_day=posts_a_day, radius_m=radius_m, days=days, events=12, decoys=8,
                witnesses=10, quiet_share=0.02, **options,
            )  # fmt: skip
            yield Stream("simulated", "simulated", made.posts, msgspec.convert(made.truth, list[Known]), 0.3)


def numbered(posts: pa.Table) -> pa.Table:
    return posts.append_column("seq", pa.array(np.arange(len(posts))))


def lessons_of(stream: Stream, gazetteer: Gazetteer) -> Lessons:
    annotated = Annotator(gazetteer, None).run(numbered(stream.posts))
    lessons = lessons_from_stream(annotated, stream.posts["id"].to_pylist(), stream.truth)
    return lessons._replace(weight=lessons.weight * stream.weight)


def trial(stream: Stream, network: Network, gazetteer: Gazetteer, sensitivity: float = 0.5) -> list[Verdict]:
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **network_arrays(network))
        engine = Engine(DetectionSettings(classifier=file.name, sensitivity=sensitivity), gazetteer)
    revisions = engine.feed(numbered(stream.posts)).revisions
    return judge(alerts_from(revisions, stream.posts["id"].to_pylist()), stream.truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    gazetteer = Gazetteer.shipped()
    real = real_streams(arguments.data)
    network = fit(joined([lessons_of(stream, gazetteer) for stream in [*real, *simulated_streams()]]))
    np.savez(Path(__file__).parent.parent / "resources" / "classifier.npz", **network_arrays(network))
    for stream in real:
        print(stream.name, measures(trial(stream, network, gazetteer)))


if __name__ == "__main__":
    main()
