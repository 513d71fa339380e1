"""The streams that the classifier is fitted and tried on: real ones, variations of them, and simulated ones."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from localevents.classify.reading import read_clusters
from localevents.columns import post_table
from localevents.detect.annotation import Annotator
from localevents.detect.classifier import Classifier
from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.gate import Gate
from localevents.records import Post
from localevents.settings import DetectionSettings
from localevents.simulation.city import simulate
from localevents.simulation.planting import plant
from localevents.sources.formats.native import parse_body
from localevents.training.evaluation import Known, Outcome, alerts_from, judge
from localevents.training.examples import TrainingSet, training_set_from
from localevents.training.truth import read_truth
from scripts import TRUTH

SHARE_TEXT = {"city-a": "new-jersey-sandy"}
CLUSTER_PARTS = 3


class Stream(NamedTuple):
    name: str
    family: str
    posts: pa.Table
    truth: list[Known]
    weight: float = 1.0


def real_streams(data: Path) -> list[Stream]:
    """Those with coordinates, since the classifier sees no others."""
    streams = []
    for path in sorted(TRUTH.glob("*.jsonl")):
        posts = parse_body(gzip.decompress((data / "streams" / f"{path.name}.gz").read_bytes())).posts
        truth = read_truth(path)
        if posts["lat"].null_count < len(posts):
            streams.append(Stream(path.stem, SHARE_TEXT.get(path.stem, path.stem), posts, truth))
    return streams


def variations(stream: Stream) -> Iterator[Stream]:
    """The same stream as other feeds might have brought it, and with simulated events and decoys planted in it."""
    posts = stream.posts
    if not posts["author"].null_count:
        anonymous = posts.set_column(posts.column_names.index("author"), "author", pa.nulls(len(posts), pa.string()))
        anonymous = anonymous.slice(0, 42_000)
        yield stream._replace(name="no authors", posts=anonymous, weight=0.3)
    for part in (1, 2):
        begun_late = posts.slice(part * len(posts) // 3, min(len(posts) // 3, 6000))
        yield stream._replace(name="no history", posts=begun_late, weight=0.3)
    made = plant(posts.slice(0, 60_000), len(posts), events=min(90, len(posts) // 400), decoys=30, witnesses=9)
    truth = stream.truth + msgspec.convert(made.truth, list[Known])
    yield Stream("planted", stream.family, made.posts, truth, 0.3)


def with_labelled_clusters(data: Path, stream: Stream) -> Iterator[Stream]:
    """The stream with labelled clusters from other days of the same feed moved into it, by whole days."""
    path = data / "clusters" / f"{stream.name}.jsonl.gz"
    if not path.exists():
        return
    days = sorted({time.date() for time in stream.posts["time"].to_pylist()})
    others = [each for each in read_clusters(path) if each.posts["time"][0].as_py().date() not in days]
    for part in range(CLUSTER_PARTS):
        posts, truth = [], []
        for index, cluster in enumerate(others[part::CLUSTER_PARTS]):
            rows = cluster.posts.to_pylist()
            shift = days[index % len(days)] - rows[0]["time"].date()
            moved = [Post(**row | {"id": f"{cluster.line}-{row['id']}", "time": row["time"] + shift}) for row in rows]
            # The incidents are mostly pager feeds, which the streams' truth does not require either.
            label = {"decoy": cluster.label == "none", "required": cluster.label not in ("none", "incident")}
            truth.append(Known({post.id for post in moved}, **label))
            posts += moved
        mixed = pa.concat_tables([stream.posts, post_table(posts)]).sort_by("time")
        truth += [replace(known, unclear=True, required=False) for known in stream.truth]
        yield Stream("clusters", stream.family, mixed, truth, 0.4)


def simulated_streams() -> Iterator[Stream]:
    towns = [(300, 20_000, 14), (1000, 4000, 8), (4000, 6000, 4), (15_000, 8000, 2), (50_000, 15_000, 0.75)]
    for seed, (posts_a_day, radius_m, days) in enumerate(towns):
        for kind, options in enumerate([{}, {"authors": False}, {"tagged": 0.7}]):
            made = simulate(
                10 * seed + kind, posts_a_day=posts_a_day, radius_m=radius_m, days=days, events=18, decoys=12,
                witnesses=10, quiet_share=0.02, **options,
            )  # fmt: skip
            yield Stream("simulated", "simulated", made.posts, msgspec.convert(made.truth, list[Known]), 0.15)


def examples_of(stream: Stream, gazetteer: Gazetteer) -> TrainingSet:
    examples = training_set_from(
        Annotator(gazetteer, DetectionSettings()), Gate().admit(stream.posts).posts, stream.truth
    )
    return examples._replace(worth=examples.worth * stream.weight)


def trial(stream: Stream, classifier: Classifier, gazetteer: Gazetteer, sensitivity: float = 0.5) -> list[Outcome]:
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **classifier.arrays())
        engine = Engine(DetectionSettings(classifier=file.name, sensitivity=sensitivity), gazetteer)
    posts = Gate().admit(stream.posts).posts
    return judge(alerts_from(engine.feed(posts).revisions, posts), stream.truth)
