"""Rebuilds resources/clusters.npz, the model behind `classify`, and prints its scores on held-out clusters.

    python -m scripts.text_models.clusters DATA_FOLDER

The clusters that people labelled are all Dutch. For other languages, the other streams add
their events, their decoys and groups of their ordinary posts.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sklearn.metrics import precision_recall_fscore_support

from localevents.classify.features import NAMES, Description, describe
from localevents.classify.model import ClusterModel, regress
from localevents.classify.reading import read_labelled_clusters
from localevents.shipped import FOLDER
from localevents.sources.formats.checks import FIELDS, check_columns
from localevents.sources.formats.times import TimeReader
from localevents.text.reading import KINDS
from scripts import TRUTH
from scripts.text_models.corpus import rows

FOLDS = 10
# Streams that share text are held out together. The Dutch stream shares posts with the labelled clusters.
STREAM_FAMILIES = (("city-a", "untagged-a", "new-jersey-sandy"), ("houston-harvey",), ("hefei",), ("london",))
HELD_OUT = [*((f"dates {fold}",) for fold in range(FOLDS)), *STREAM_FAMILIES]
# Links, hashtags and timing differ too much between feeds to carry over.
PORTABLE = (
    "voices", "loudest_share", "distinct_texts", "happening", "happening_second_voice", *KINDS,
    "category_agreement", "meaning_agreement", "reach_of_hashtag",
)  # fmt: skip
DUTCH_WEIGHT, GATE_WEIGHT = 0.3, 10.0
SIZES = (3, 5, 10)
NEARBY_POSTS = 150


class Example(NamedTuple):
    posts: pa.Table
    description: Description
    is_event: bool
    source: str  # a stream, or a run of dates


def labelled_examples(data: Path) -> list[Example]:
    clusters, is_event = read_labelled_clusters(data / "clusters/netherlands-march.jsonl.gz")
    days = np.array([min(posts["time"].to_pylist()).toordinal() for posts in clusters])
    folds = (days - days.min()) * FOLDS // (np.ptp(days) + 1)
    return [
        Example(posts, describe(posts), event, f"dates {fold}")
        for posts, event, fold in zip(clusters, is_event, folds, strict=True)
    ]


def stream_examples(data: Path, stream: str) -> Iterator[Example]:
    posts, truth = rows(data / f"streams/{stream}.jsonl.gz"), rows(TRUTH / f"{stream}.jsonl")
    position = {post["id"]: index for index, post in enumerate(posts)}
    groups = [
        ([posts[index] for index in sorted(map(position.get, record["post_ids"]))[:size]], not record.get("decoy"))
        for record in truth
        for smaller, size in zip((0, *SIZES), SIZES, strict=False)
        if not record.get("unclear") and len(record["post_ids"]) > smaller
    ]
    listed = {post_id for record in truth for post_id in record["post_ids"]}
    ordinary, chance = [post for post in posts if post["id"] not in listed], random.Random(0)
    groups += [(_ordinary_group(ordinary, chance), False) for _ in range(3 * len(groups) // 2 + 20)]
    for group, is_event in groups:
        columns = {name: [post.get(name) for post in group] for name in FIELDS}
        table = check_columns(columns, range(len(group)), TimeReader()).posts
        yield Example(table, describe(table), is_event, stream)


def _ordinary_group(posts: list[dict], chance: random.Random) -> list[dict]:
    """Posts of about one time that a clusterer might join: the nearest to one of them, or those most like it."""
    start = chance.randrange(len(posts) - NEARBY_POSTS)
    seed, *_ = nearby = posts[start : start + NEARBY_POSTS]
    words = {word for word in seed["text"].lower().split() if len(word) > 3}
    if seed.get("lat") and chance.random() < 0.6:
        nearby.sort(key=lambda post: sum(abs((post.get(axis) or 0) - seed[axis]) for axis in ("lat", "lon")))
    else:
        nearby.sort(key=lambda post: -len(words.intersection(post["text"].lower().split())))
    return nearby[: chance.choice(SIZES)]


def fit_examples(labelled: list[Example], from_streams: list[Example]) -> ClusterModel:
    """The streams teach no words of their own, which would be the names of their few events."""
    dutch = [example.description for example in labelled]
    known = np.unique(np.concatenate([cluster.slots for cluster in dutch]))
    clusters = dutch + [_with_only(example.description, known) for example in from_streams]
    is_event = [example.is_event for example in labelled + from_streams]
    is_dutch = np.arange(len(clusters)) < len(dutch)
    words_alone = [cluster._replace(features=0 * cluster.features) for cluster in clusters]
    portable = [_with_only(c, known[:0])._replace(features=c.features * np.isin(NAMES, PORTABLE)) for c in clusters]
    return ClusterModel(
        familiarity=regress(words_alone, is_dutch, np.full(len(clusters), GATE_WEIGHT))[0],
        specialist=regress(dutch, is_event[: len(dutch)])[0],
        generalist=regress(portable, is_event, np.where(is_dutch, DUTCH_WEIGHT, 1))[0],
    )


def _with_only(cluster: Description, slots: np.ndarray) -> Description:
    kept = np.isin(cluster.slots, slots, kind="table")
    return cluster._replace(slots=cluster.slots[kept], strengths=cluster.strengths[kept])


def held_out_odds(labelled: list[Example], from_streams: list[Example]) -> np.ndarray:
    """Each example's log odds, by a model fitted without its run of dates or its family of streams."""
    odds = np.zeros(len(labelled) + len(from_streams))
    for held in HELD_OUT:
        model = fit_examples(*([e for e in part if e.source not in held] for part in (labelled, from_streams)))
        for index, example in enumerate(labelled + from_streams):
            if example.source in held:
                odds[index] = model.log_odds(example.description)
    return odds


def report(examples: list[Example], odds: np.ndarray) -> None:
    sources = np.array(["labelled clusters" if e.source.startswith("dates") else e.source for e in examples])
    is_event = np.array([example.is_event for example in examples])
    for source in dict.fromkeys(sources):
        truth, found = is_event[sources == source], odds[sources == source] >= 0
        precision, recall, f1, _ = precision_recall_fscore_support(truth, found, average="binary", zero_division=0)
        counts = f"{truth.sum()} events in {len(truth)}"
        print(f"{source}: F1 {f1:.3f}, precision {precision:.2f}, recall {recall:.2f} ({counts})")


def load_examples(data: Path) -> tuple[list[Example], list[Example]]:
    streams = [stream for family in STREAM_FAMILIES for stream in family]
    return labelled_examples(data), [example for stream in streams for example in stream_examples(data, stream)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Rebuilds resources/clusters.npz. Run it after any change to words.npz."
    )
    parser.add_argument("data", type=Path, help="the folder with clusters/ and streams/")
    labelled, from_streams = load_examples(parser.parse_args().data)
    report(labelled + from_streams, held_out_odds(labelled, from_streams))
    np.savez_compressed(FOLDER / "clusters.npz", **fit_examples(labelled, from_streams).arrays())
