"""Small model-written scenes, and ways to run the engine over them."""

import math
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pyarrow as pa

from localevents.columns import numbered, post_table
from localevents.detect.engine import Engine
from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer
from localevents.records import Post
from localevents.settings import DetectionSettings
from localevents.simulation.city import simulate

NOON = datetime(2024, 5, 7, 12, tzinfo=UTC)
FIRE = [
    "thick black smoke coming from the carpet factory right now",
    "huge fire at the carpet factory, flames through the roof",
    "three fire engines just raced past us, smoke everywhere",
    "the factory across the road is on fire, we are being evacuated",
    "can smell burning from here, fire crews all over the street",
    "flames are spreading next door, this fire is massive",
]
GIG = [
    "the band just came on stage, what a concert",
    "amazing gig, the crowd is singing every word",
    "front row at the concert, so loud",
    "encore! best live show ever",
    "the support act is playing now, venue is packed",
    "dancing at this gig, incredible set",
]
POWER_CUT = [
    "power just went out on our whole street",
    "no electricity here, anyone else got a power cut?",
    "blackout in the office, all the lights went off",
    "power cut here too, traffic lights are dead",
    "whole neighbourhood has no power right now",
    "power outage, the shop had to close its tills",
]

gazetteer = cache(Gazetteer.shipped)


def new_engine(**settings):
    return Engine(DetectionSettings(**settings), gazetteer())


def run(posts, **settings):
    return new_engine(**settings).feed(posts)


def scene(
    texts, name="w", *, lat=53.81, lon=-1.57, at=NOON, count=None, every_s=60, across_m=80, author=None, **fields
):
    """One post each from `count` people, scattered over a square."""
    rng = np.random.default_rng(len(texts))
    posts = []
    for index in range(count or len(texts)):
        north, east = rng.uniform(-0.5, 0.5, 2) * across_m / METRES_PER_DEGREE
        posts.append(
            Post(
                id=f"{name}{index}",
                time=at + timedelta(seconds=index * every_s),
                text=texts[index % len(texts)],
                author=author or f"{name}{index}",
                lat=lat + north,
                lon=(lon + east / math.cos(math.radians(lat)) + 180) % 360 - 180,
                **fields,
            )
        )
    return posts


@cache
def _quiet_city():
    return simulate(1, posts_a_day=1200, days=2, events=0, decoys=0).posts


def alone(*scenes):
    return numbered(post_table([post for posts in scenes for post in posts]).sort_by("time"))


def in_city(*scenes):
    """The scenes, among two ordinary days in Leeds."""
    return numbered(pa.concat_tables([_quiet_city(), *map(post_table, scenes)]).sort_by("time"))


def alerts(revisions):
    return [revision.event for revision in revisions if revision.first_alert]


def latest(revisions):
    """Each alerted event as last revised."""
    return list({revision.event.id: revision.event for revision in revisions if revision.event.detected_at}.values())
