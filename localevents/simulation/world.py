"""What every part of the simulation shares: its results, its towns, and arithmetic on places and local time."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from localevents.columns import POST_SCHEMA
from localevents.geo.distance import METRES_PER_DEGREE

DAY_S = 86_400


class Simulated(NamedTuple):
    """Posts in time order, and a record of each event and decoy among them in the form that `evaluate` reads."""

    posts: pa.Table
    truth: list[dict[str, Any]]


class Town(NamedTuple):
    """Posts without coordinates name the town, so it should be one that the gazetteer knows."""

    name: str
    latitude: float
    longitude: float

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.latitude, self.longitude])


def moved(points: np.ndarray, north_east_m: np.ndarray) -> np.ndarray:
    """Latitude and longitude pairs, shifted by metres."""
    lat = points[..., 0] + north_east_m[..., 0] / METRES_PER_DEGREE
    lon = points[..., 1] + north_east_m[..., 1] / (METRES_PER_DEGREE * np.cos(np.radians(points[..., 0])))
    return np.stack([np.clip(lat, -90, 90), (lon + 180) % 360 - 180], axis=-1)


def metres_from(centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Distances on a flat map around `centre`, which is close enough within a province."""
    east = ((points[:, 1] - centre[1] + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    return np.hypot(points[:, 0] - centre[0], east) * METRES_PER_DEGREE


def local_hours(seconds: np.ndarray, longitude: np.ndarray | float) -> np.ndarray:
    """Hours since Monday midnight by the sun, from 0 to 168."""
    return (seconds / 3600 + longitude / 15 + 72) % 168


def table_of(seconds: np.ndarray, points: np.ndarray, **columns: np.ndarray) -> pa.Table:
    """Posts from their times, their points (NaN for none) and any other columns of the schema."""
    given = columns | {
        "time": seconds.astype(np.int64) * 1_000_000,
        "lat": points[:, 0].round(5),
        "lon": points[:, 1].round(5),
    }
    return pa.table(
        [
            pa.array(given[field.name], field.type, from_pandas=True)
            if field.name in given
            else pa.nulls(len(seconds), field.type)
            for field in POST_SCHEMA
        ],
        schema=POST_SCHEMA,
    )
