"""Scores the engine on towns' weeks of Bluesky, and refits resources/reports.json.

    python -m scripts.detection.towns DATA [--list] [--held-out | --fit] [--only NAME...]

Each town's posts are mixed with DATA/towns/world.jsonl.gz and sifted as the daemon sifts them. With --held-out, a town
is scored by weights that were fitted without it. The reader has seen none of the towns.
"""

import argparse
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from localevents.api import read_posts
from localevents.detect import lessons
from localevents.detect.engine import Engine
from localevents.detect.reports import inbox, weighing
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.own_places.loading import load_gazetteer
from localevents.pipeline.gate import Gate
from localevents.settings import DetectionSettings
from localevents.shipped import FOLDER
from localevents.training.evaluation import Known, Outcome, alerts_from, judge, measures
from localevents.training.truth import read_truth
from scripts.detection.report_weights import Observed, fit, observed

TOWNS = Path(__file__).parent.parent / "towns"
WORLD = "world"  # as a source
SHOWN = ("f1", "precision", "recall", "median_delay_min", "category_accuracy", "false", "repeat", "grave_high", "grave")


class Week(NamedTuple):
    name: str
    settings: DetectionSettings
    gazetteer: Gazetteer
    posts: pa.Table  # those that the daemon would keep, as the gate admits them
    truth: list[Known]
    strangers: int  # posts of the world that get a position in the town


def weeks(data: Path, names: list[str]) -> Iterator[Week]:
    world = read_posts(data / "towns/world.jsonl.gz")
    world = world.set_column(world.column_names.index("source"), "source", pa.array([WORLD] * len(world)))
    for path in sorted(TOWNS.glob("*.toml")):
        if names and path.stem not in names:
            continue
        config = tomllib.loads(path.read_text())
        settings = msgspec.convert(config["detection"], DetectionSettings)
        gazetteer = load_gazetteer(next(file for folder in (TOWNS, data) for file in folder.rglob(config["gazetteer"])))
        mixed = pa.concat_tables([read_posts(path.with_suffix(".jetstream.jsonl.gz")), world]).sort_by("time")
        engine, gate, kept, strangers = Engine(settings, gazetteer), Gate(), [], 0
        for start in range(0, len(mixed), 5000):
            kept.append(gate.admit(engine.sift(mixed.slice(start, 5000))).posts)
            placed = kept[-1].filter(engine.feed(kept[-1]).annotations["origin"].is_valid())
            strangers += len(placed.filter(pc.field("source") == WORLD))
        yield Week(
            path.stem,
            settings,
            gazetteer,
            pa.concat_tables(kept),
            read_truth(path.with_suffix(".truth.jsonl")),
            strangers,
        )


def trial(week: Week, weights: weighing.Evidence) -> list[Outcome]:
    with patch.object(lessons, "shipped_weights", lambda: weights):
        revisions = Engine(week.settings, week.gazetteer).feed(week.posts).revisions
    area, alerts = week.settings.area, alerts_from(revisions, week.posts)
    if area:
        alerts = [
            each
            for each in alerts
            if metres(each.last.latitude, each.last.longitude, area.latitude, area.longitude) <= area.radius_m
        ]
    return judge(alerts, week.truth)


def groups_of(week: Week) -> list[Observed]:
    """Every group that is weighed when none is ever alerted."""
    seen, ids = [], dict(zip(week.posts["seq"].to_pylist(), week.posts["id"].to_pylist(), strict=True))

    def note(group, usual):
        seen.append(observed(group, found := weighing.evidence(group, usual), ids, week.truth))
        return found

    with patch.object(inbox, "evidence", note), patch.object(inbox, "chance", lambda *_: 0.0):
        Engine(week.settings, week.gazetteer).feed(week.posts)
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", default=[])
    for flag in ("--list", "--held-out", "--fit"):
        parser.add_argument(flag, action="store_true")
    arguments = parser.parse_args()
    towns = list(weeks(arguments.data, arguments.only))
    groups = {week.name: groups_of(week) for week in towns} if arguments.fit or arguments.held_out else {}
    weights = fit(list(groups.values())) if arguments.fit else weighing.shipped_weights()
    if arguments.fit:
        (FOLDER / "reports.json").write_text(json.dumps(weights._asdict(), indent=2) + "\n")
    print("town", *SHOWN, "strangers", sep=" | ")
    for week in towns:
        others = [each for name, each in groups.items() if name != week.name]
        outcomes = trial(week, fit(others) if arguments.held_out else weights)
        for result, alert, known in outcomes if arguments.list else ():
            print(
                "   ",
                result,
                alert and f"{alert.first.detected_at:%d %H:%M} {alert.last.title}",
                "|",
                known and known.name,
            )
        figures = measures(outcomes)
        print(week.name, *(figures[name] and np.round(figures[name], 2) for name in SHOWN), week.strangers, sep=" | ")


if __name__ == "__main__":
    main()
