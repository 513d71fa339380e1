"""What lies under the events on the map: streets, posts, towns and Voronoi cells."""

from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from localevents.geo.gazetteer import Place
from localevents.geo.voronoi import outlines
from localevents.own_places.loading import load_gazetteer
from localevents.own_places.streets import Streets, streets_of
from localevents.store.reader import Reader
from localevents.ui.data.views import Density
from localevents.ui.map.viewport import Box, Viewport, box_of_most, wrapped

BEYOND_SCREEN = 1.5  # a little more is fetched than shows, so that a step of panning finds it there
HOME_SAMPLE = 5000
CELLS_A_TOWN = 40
INKED = 0.09  # the share of the dots that streets may take, before they run together


class Question(NamedTuple):
    view: Viewport
    since: datetime | None
    until: datetime | None
    voronoi: bool
    gazetteer: Path | None


class Ground(NamedTuple):
    density: Density
    towns: list[Place]
    streets: Streets
    voronoi: np.ndarray  # edges, by their two ends, by longitude and latitude


gazetteer = cache(load_gazetteer)


def ground(reader: Reader, question: Question) -> Ground:
    view = question.view
    box = view.resized(int(view.columns * BEYOND_SCREEN), int(view.rows * BEYOND_SCREEN)).box
    south, west, north, east = view.box
    west, east = wrapped([west, east]).tolist() if east - west < 360 else (-180, 180)
    towns = gazetteer(question.gazetteer).towns(south, west, north, east, view.columns * view.rows // CELLS_A_TOWN)
    edges = _voronoi_edges(reader, box) if question.voronoi else np.zeros((0, 2, 2))
    streets = streets_of(gazetteer(question.gazetteer)).within(*box, view.metres_per_dot, INKED)
    return Ground(_density(reader, question, box), towns, streets, edges)


def home(reader: Reader) -> Box | None:
    """Where most posts are, from an even sample of them."""
    rows = reader.query(
        f"""SELECT latitude, longitude FROM posts WHERE latitude IS NOT NULL
        AND hash(seq) % (SELECT count(latitude) // {HOME_SAMPLE} + 1 FROM posts)::UBIGINT = 0"""
    )
    return box_of_most(rows["latitude"].to_numpy(), rows["longitude"].to_numpy()) if len(rows) else None


def _density(reader: Reader, question: Question, box: Box) -> Density:
    view = question.view
    rows = reader.query(
        """SELECT avg(latitude), avg(longitude), count(*)::DOUBLE, avg(sentiment) FROM posts
        WHERE detect AND latitude BETWEEN $south AND $north AND (longitude - $west + 720) % 360 <= $width
            AND time BETWEEN coalesce($since::TIMESTAMPTZ, '-infinity') AND coalesce($until::TIMESTAMPTZ, 'infinity')
        GROUP BY floor((latitude - $latitude) / $tall)::INTEGER, floor((longitude - $longitude) / $wide)::INTEGER""",
        {"south": box.south, "north": box.north, "west": box.west, "width": box.east - box.west}
        | {"since": question.since, "until": question.until, "latitude": view.latitude, "longitude": view.longitude}
        | {"tall": view.degrees_per_dot, "wide": view.longitude_per_dot},
    )
    return Density(*(column.to_numpy() for column in rows.columns))


def _voronoi_edges(reader: Reader, box: Box) -> np.ndarray:
    import shapely

    seeds = reader.query("SELECT latitude, longitude FROM voronoi_seeds")
    middle = (box.west + box.east) / 2
    longitude = middle + wrapped(seeds["longitude"].to_numpy() - middle)
    cells = outlines(seeds["latitude"].to_numpy(), longitude, (box.west, box.south, box.east, box.north))
    corners, cell = shapely.get_coordinates(np.array(cells, object), return_index=True)
    return np.stack([corners[:-1], corners[1:]], axis=1)[cell[:-1] == cell[1:]]
