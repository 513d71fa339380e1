"""Runs model-written posts through the geotagger."""

import numpy as np
import pyarrow as pa

from localevents.columns import POST_SCHEMA
from localevents.geo.annotation import annotate
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.geotagger import Geotagger
from localevents.text.reading import read


def table(posts):
    """A post is its text, or a dict of its fields. Each has an author of its own unless it names one."""
    rows = [{"text": post} if isinstance(post, str) else post for post in posts]
    return pa.Table.from_pylist([{"author": f"author{n}"} | row for n, row in enumerate(rows)], POST_SCHEMA)


def annotated(*posts, gazetteer=None, area=None, hours=None):
    clock = np.array(hours or [0] * len(posts)) * 3_600_000_000
    return list(annotate(Geotagger(gazetteer or Gazetteer.shipped(), area), table(posts), clock))


def last(*posts, **options):
    return annotated(*posts, **options)[-1]


def located(geotagger, posts, learn=True):
    return geotagger.locate(posts, read(posts["text"]), np.zeros(len(posts), np.int64), learn)


def is_at(annotation, point, within_m=15_000):
    return annotation.latitude is not None and metres(annotation.latitude, annotation.longitude, *point) < within_m
