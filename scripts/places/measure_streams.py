"""Measures the geotagger on whole streams.

    python scripts/places/measure_streams.py DATA_FOLDER

On untagged-a it times the geotagger.
It counts each incident's posts that are placed rightly and wrongly, and the other posts that are placed.
On netherlands-march it removes the coordinates from a random half, counts the positions that come back,
and scores the alerts with and without those positions.
"""

import gzip
import json
import sys
import time
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import pyarrow as pa

from localevents import Detector
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import NO_ORIGIN, TEXT, Geotagger, Positions
from localevents.records import ORIGINS
from localevents.sources.formats.native import parse_body
from localevents.text.reading import read
from localevents.training.evaluation import Known, alerts_from, judge, measures
from scripts import TRUTH

HALVES = 5


def stream(data: Path, name: str) -> pa.Table:
    return parse_body(gzip.decompress((data / f"streams/{name}.jsonl.gz").read_bytes())).posts


def locate(posts: pa.Table, gazetteer: Gazetteer | None = None) -> Positions:
    clock = posts["time"].cast(pa.int64()).fill_null(0).to_numpy()
    return Geotagger(gazetteer or Gazetteer.shipped()).locate(posts, read(posts["text"]), clock)


def without_coordinates(posts: pa.Table, hidden: np.ndarray) -> pa.Table:
    for name in ("lat", "lon"):
        posts = posts.set_column(posts.column_names.index(name), name, pa.array(posts[name].to_numpy(), mask=hidden))
    return posts


def cost(data: Path) -> None:
    began = time.process_time()
    gazetteer = Gazetteer.shipped()
    print(f"{len(gazetteer.places):,} places loaded in {time.process_time() - began:.2f} s of CPU")
    posts, seconds = stream(data, "untagged-a"), []
    reading, clock = read(posts["text"]), posts["time"].cast(pa.int64()).to_numpy()
    for _ in range(5):
        began = time.process_time()
        Geotagger(gazetteer).locate(posts, reading, clock)
        seconds.append(time.process_time() - began)
    print(f"{1e6 * min(seconds) / len(posts):.2f} µs of CPU a post")


def incidents(data: Path) -> None:
    posts = stream(data, "untagged-a")
    found, others = locate(posts), np.ones(len(posts), bool)
    for event in map(json.loads, (TRUTH / "untagged-a.jsonl").read_text(encoding="utf-8").splitlines()):
        own = np.isin(posts["id"].to_numpy(), event["post_ids"])
        others &= ~own
        rows = np.flatnonzero(own & (found.precision_m < 100_000))
        errors = np.array(
            [metres(found.latitude[r], found.longitude[r], event["latitude"], event["longitude"]) for r in rows]
        )
        right = np.count_nonzero(errors <= event["radius_m"] + found.precision_m[rows])
        print(f"{event['name']}: {own.sum()} posts, {right} placed there, {len(rows) - right} elsewhere")
    print(f"other posts: {others.sum():,}, of which {np.count_nonzero(others & (found.origin >= 0)):,} placed")


def halved(data: Path) -> None:
    posts = stream(data, "netherlands-march")
    hidden = np.random.default_rng(0).random(len(posts)) < 0.5
    found = locate(without_coordinates(posts, hidden))
    truth = posts["lat"].to_numpy(), posts["lon"].to_numpy()
    errors = np.array([metres(*points) for points in zip(found.latitude, found.longitude, *truth, strict=True)]) / 1000
    print(f"netherlands-march: coordinates removed from {hidden.sum():,} of {len(posts):,}")
    for label, rows in [
        ("any", found.origin >= 0),
        *((o, found.origin == ORIGINS.index(o)) for o in ("text", "learned")),
    ]:
        own = errors[hidden & rows]
        print(f"  {label}: {len(own):,} placed, median {np.median(own):.1f} km, {np.mean(own < 25):.0%} within 25 km")


def f1(posts: pa.Table, truth: list[Known]) -> float:
    update = Detector().feed(posts)
    return measures(judge(alerts_from(update.revisions, update.posts), truth))["f1"]


def own_positions_only(geotagger: Geotagger, *arguments, **options) -> Positions:
    found = geotagger.explain(*arguments, **options).positions
    inferred = found.origin >= TEXT
    found.latitude[inferred] = found.longitude[inferred] = found.precision_m[inferred] = np.nan
    found.origin[inferred] = NO_ORIGIN
    return found


def detection(data: Path) -> None:
    posts, scores = stream(data, "netherlands-march"), []
    truth = msgspec.json.Decoder(Known).decode_lines((TRUTH / "netherlands-march.jsonl").read_bytes())
    for seed in range(HALVES):
        half = without_coordinates(posts, np.random.default_rng(seed).random(len(posts)) < 0.5)
        with patch.object(Geotagger, "locate", own_positions_only):
            without = f1(half, truth)
        scores.append((f1(half, truth), without))
        print("  half {}: F1 {:.3f} with the geotagger, {:.3f} without".format(seed, *scores[-1]))
    print("  mean: F1 {:.3f} with the geotagger, {:.3f} without".format(*np.mean(scores, axis=0)))


if __name__ == "__main__":
    for measure in (cost, incidents, halved, detection):
        measure(Path(sys.argv[1]))
