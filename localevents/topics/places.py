"""Gives a topic a place when its posts agree on one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import Geotagger
from localevents.text.reading import read
from localevents.topics.corpus import Corpus

NEAR_M = 50_000
LEAST_AGREEMENT = 0.5  # of the posts that have a position
LEAST_SHARE = 0.15  # of all the topic's posts
MOST_POSTS = 60  # spread over the topic's life


class Place(NamedTuple):
    name: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def places_of(corpus: Corpus, groups: Sequence[np.ndarray], gazetteer: Gazetteer) -> list[Place]:
    if not groups:
        return []
    samples = [rows[:: -(-len(rows) // MOST_POSTS)] for rows in groups]
    rows = np.unique(np.concatenate(samples))
    posts = corpus.posts.take(rows)
    found = Geotagger(gazetteer, None).locate(posts, read(posts["text"]), corpus.micros[rows], learn=False)
    points = np.column_stack([found.latitude, found.longitude, found.precision_m])
    points[found.elsewhere] = np.nan
    return [_agreed(points[np.searchsorted(rows, sample)], gazetteer) for sample in samples]


def _agreed(points: np.ndarray, gazetteer: Gazetteer) -> Place:
    lat, lon, precision = points[~np.isnan(points[:, 0])].T
    east = ((lon[:, None] - lon + 180) % 360 - 180) * np.cos(np.radians(lat))
    apart = np.hypot(lat[:, None] - lat, east) * METRES_PER_DEGREE
    if len(lat) < 2:
        return Place()
    centre = np.minimum(apart, NEAR_M).sum(axis=1).argmin()
    near = apart[centre] < NEAR_M
    if near.sum() < max(2, LEAST_AGREEMENT * len(lat), LEAST_SHARE * len(points)):
        return Place()
    radius_m = float(np.quantile(np.maximum(apart[centre], precision)[near], 0.7))
    latitude, longitude = round(float(lat[centre]), 4), round(float(lon[centre]), 4)
    return Place(gazetteer.describe(latitude, longitude, radius_m), latitude, longitude)
