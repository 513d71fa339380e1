"""The demo's made-up town: the model-written story in resources/demo/, among the everyday posts of its other people."""

import csv
import re
import tomllib
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Struct, convert

from localevents.columns import POST_SCHEMA
from localevents.records import Category
from localevents.settings import Area, DetectionSettings
from localevents.shipped import load_text, resource_path
from localevents.simulation.everyday import everyday_posts
from localevents.simulation.world import Simulated, Town

KELDERBY = Town("Kelderby", 54.66, -2.3)
RADIUS_M = 3000
MAP = Path(resource_path("demo/map.csv"))
TIMEZONE = "Europe/London"
OPENS_AT = datetime(2024, 5, 8, 15, tzinfo=UTC)  # always the same afternoon, so that the demo always goes the same way
HISTORY_HOURS = 3  # of everyday posts. The reader reads many of them, which holds up the start.
SHOW_HOURS = 4
POSTS_A_DAY = 8000
TAGGED_SHARE = 0.01
SCENE_RADIUS_M = 400

_LINE = re.compile(r"(?P<minutes>\S+) (?P<author>\w+)(?: > (?P<answered>\w+))?: (?P<text>.+)")


class Scene(Struct, frozen=True, forbid_unknown_fields=True):
    """An event, a decoy, or neither. The engine is given only its posts.

    Each line of `posts` is "MINUTES AUTHOR: TEXT", counted from OPENS_AT. "AUTHOR > OTHER" replies to OTHER's latest.
    """

    name: str
    posts: str
    category: Category | None = None
    position: tuple[float, float] | None = None
    decoy: bool = False


class Story(Struct, frozen=True, forbid_unknown_fields=True):
    trusted_authors: tuple[str, ...]
    profiles: dict[str, str]  # where each author's profile says they live, if it does
    scenes: tuple[Scene, ...]


def demo_settings() -> DetectionSettings:
    area = Area(KELDERBY.latitude, KELDERBY.longitude, RADIUS_M, KELDERBY.name)
    return DetectionSettings(area=area, trusted_authors=_story().trusted_authors)


def demo_town(seed: int = 0) -> Simulated:
    """Posts up to SHOW_HOURS after OPENS_AT, before which nothing happens. `seed` varies only the everyday ones."""
    start_s, days = int(OPENS_AT.timestamp()) - HISTORY_HOURS * 3600, (HISTORY_HOURS + SHOW_HOURS) / 24
    rng = np.random.default_rng(seed)
    tables = [everyday_posts(KELDERBY, RADIUS_M, POSTS_A_DAY, start_s, days, TAGGED_SHARE, rng, _names_by_kind())]
    truth = []
    for number, scene in enumerate(_story().scenes):
        tables.append(_posts_of(scene, f"story-{number}-"))
        if scene.category or scene.decoy:
            truth.append(_truth(scene, tables[-1]["id"].to_pylist()))
    return Simulated(pa.concat_tables(tables).sort_by("time"), truth)


@cache
def _story() -> Story:
    return convert(tomllib.loads(load_text("demo/story.toml")), Story)


def _names_by_kind() -> dict[str, list[str]]:
    names = defaultdict(list)
    for place in csv.DictReader(load_text("demo/map.csv").splitlines()):
        names[place["kind"]].append(place["name"])
        if place["within"]:
            names["address"].append(f"{place['name']}, {place['within']}")
    return names


def _posts_of(scene: Scene, id_prefix: str) -> pa.Table:
    posts = []
    latest_by_author: dict[str, str] = {}
    for number, line in enumerate(_LINE.finditer(scene.posts)):
        author, post_id = line["author"], f"{id_prefix}{number}"
        posts.append(
            {
                "id": post_id,
                "time": OPENS_AT + timedelta(minutes=float(line["minutes"])),
                "text": line["text"],
                "author": author,
                "reply_to": line["answered"] and latest_by_author[line["answered"]],
                "profile_location": _story().profiles.get(author),
            }
        )
        latest_by_author[author] = post_id
    return pa.Table.from_pylist(posts, POST_SCHEMA)


def _truth(scene: Scene, post_ids: list[str]) -> dict[str, Any]:
    record: dict[str, Any] = {
        "name": scene.name,
        "category": scene.category,
        "decoy": scene.decoy,
        "post_ids": post_ids,
    }
    if scene.position:
        record |= {"latitude": scene.position[0], "longitude": scene.position[1], "radius_m": SCENE_RADIUS_M}
    return record
