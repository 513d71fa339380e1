"""Makes places of features: joins a street's pieces, measures extents, and finds where streets cross."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from string import capwords
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import ADDITIONS, Gazetteer
from localevents.geo.languages import Language, languages_of
from localevents.geo.places import town_radius_m
from localevents.own_places.features import Feature
from localevents.own_places.spellings import short_name, spellings, whole_street, written

_LEAST_RADIUS_M = {"station": 200, "venue": 100, "street": 100, "district": 300}
_OF_A_POINT_M = {"district": 1000, "street": 500, "area": 5000, "county": 25_000, "state": 150_000, "country": 500_000}
_CROSSING_RADIUS_M = 50
_GAP_DEGREES, _STREET_GAP_DEGREES = 0.003, 0.012  # some 300 m and 1.2 km
_DRAWN_WITHIN_DEGREES = 0.00003  # some 3 m
_NEARBY_DEGREES = 0.15
_LONGEST_INITIALS = 5
_MOST_STREETS_AT_A_NODE = 6


def assemble(features: list[Feature], source: str) -> pa.Table:
    """East and West Pratt Street are a place each, and so is Pratt Street, which has their crossings."""
    street_names = (feature.names[0] for feature in features if feature.kind == "street")
    local = languages_of(street_names, _country(features[len(features) // 2]))
    parts = [f for f in features if not f.yields and (f.kind != "street" or whole_street(f.names[0]) != f.names[0])]
    rows = [_place(pieces, _points(pieces), local) for pieces in _joined(parts, lambda name: name)]
    listed = {spelling for row in rows for spelling in row["spellings"]}
    for row in rows:
        if row["kind"] == "venue" and (short := short_name(row["name"])) and short not in listed:
            row["spellings"] += spellings([short], "venue")
        elif row["kind"] == "street":
            row["stems"] = []  # the whole street has them
    streets_at = defaultdict(list)
    for pieces in _joined([feature for feature in features if feature.kind == "street"], whole_street):
        points = _points(pieces)
        for node in set(map(tuple, points.tolist())):
            streets_at[node].append(len(rows))
        rows.append(_whole_street(pieces, points, local))
    rows += _yielding([feature for feature in features if feature.yields], rows, local)
    crossings = defaultdict(list)
    for node, streets in streets_at.items():
        for pair in combinations(streets[:_MOST_STREETS_AT_A_NODE], 2):
            crossings[pair].append(node)
    for (one, other), nodes in sorted(crossings.items()):
        name, streets = f"{rows[one]['name']} and {rows[other]['name']}", [len(rows) - one, len(rows) - other]
        circle = _circle(np.array(sorted(nodes)), _CROSSING_RADIUS_M)
        rows.append({"name": name, "kind": "crossing", "population": 0, "streets": streets, **circle})
    return pa.Table.from_pylist([{"source": source, **row} for row in rows], ADDITIONS)


def _country(feature: Feature) -> str:
    """That of the largest town nearby."""
    west, south, *_ = feature.shape.bounds
    reach = _NEARBY_DEGREES
    towns = Gazetteer.shipped().towns(south - reach, west - reach, south + reach, west + reach, limit=1)
    return towns[0].region.rpartition(", ")[2] if towns else ""


def _whole_street(pieces: list[Feature], points: np.ndarray, local: list[Language]) -> dict[str, Any]:
    """Its stems are all that it may be called in a crossing, so they include the spellings of its halves."""
    row = _place([piece._replace(names=list(map(whole_street, piece.names))) for piece in pieces], points, local)
    halves = written(sorted({n for piece in pieces for n in piece.names if whole_street(n) != n}), "street", local)
    return row | {"stems": sorted({*row["stems"], *halves.spellings, *halves.stems}), "lines": _lines(pieces)}


def _yielding(features: list[Feature], rows: list[dict[str, Any]], local: list[Language]) -> list[dict[str, Any]]:
    """Stops and boundaries, under those of their spellings that no other place has."""
    taken = {spelling for row in rows for spelling in row["spellings"]}
    by_kind = {
        "station": taken | {stem for row in rows if row["kind"] == "street" for stem in row["stems"]},
        "district": {spelling for row in rows if row["kind"] in ("town", "district") for spelling in row["spellings"]},
    }
    places = [_place(pieces, _points(pieces), local) for pieces in _joined(features, lambda name: name)]
    for place in places:
        place["spellings"] = [spelling for spelling in place["spellings"] if spelling not in by_kind[place["kind"]]]
    return [place for place in places if place["spellings"]]


def _joined(features: list[Feature], name_of: Callable[[str], str]) -> Iterator[list[Feature]]:
    """Features of one name and kind are one place where they touch or nearly do."""
    namesakes = defaultdict(list)
    for feature in features:
        namesakes[name_of(feature.names[0]).casefold(), feature.kind].append(feature)
    for group in namesakes.values():
        if len(group) == 1:
            yield group
            continue
        gap = _STREET_GAP_DEGREES if group[0].kind == "street" else _GAP_DEGREES
        shapes = [feature.shape for feature in group]
        clumps = shapely.get_parts(shapely.union_all(shapely.buffer(shapely.envelope(shapes), gap / 2, quad_segs=1)))
        pieces = defaultdict(list)
        for member, clump in shapely.STRtree(clumps).query_nearest(shapes, all_matches=False).T:
            pieces[clump].append(group[member])
        yield from pieces.values()


def _lines(pieces: list[Feature]) -> list[np.ndarray] | None:
    shapes = [piece.shape for piece in pieces if isinstance(piece.shape, shapely.LineString | shapely.MultiLineString)]
    if not shapes:
        return None
    drawn = shapely.simplify(shapely.line_merge(shapely.GeometryCollection(shapes)), _DRAWN_WITHIN_DEGREES)
    return [shapely.get_coordinates(line).ravel().astype(np.float32) for line in shapely.get_parts(drawn)]


def _points(pieces: list[Feature]) -> np.ndarray:
    return shapely.get_coordinates([piece.shape for piece in pieces])


def _place(pieces: list[Feature], points: np.ndarray, local: list[Language]) -> dict[str, Any]:
    name, kind, population = pieces[0].names[0], pieces[0].kind, max(piece.population for piece in pieces)
    least = town_radius_m(population) if kind == "town" else _LEAST_RADIUS_M.get(kind, 1000)
    is_line = kind == "street" or isinstance(pieces[0].shape, shapely.LineString)
    circle = _circle(points, float(_OF_A_POINT_M.get(kind, least) if len(points) == 1 else least), is_line)
    ways = written(list(dict.fromkeys(name for piece in pieces for name in piece.names)), kind, local)
    return {
        "name": capwords(name) if name.isupper() and len(name) > _LONGEST_INITIALS else name,
        "kind": kind,
        "population": population,
        "spellings": sorted(ways.spellings),
        "stems": sorted(ways.stems),
        "lines": _lines(pieces) if kind != "street" else None,
        **circle,
    }


def _circle(points: np.ndarray, least_radius_m: float, centre_on_a_point: bool = False) -> dict[str, float]:
    """A circle around points that are longitude first. A street's centre lies on the street."""
    (longitude, latitude), radius = points[0], 0.0
    if len(points) > 1:
        offsets = (points - points[0] + 180) % 360 - 180
        scale = np.array([np.cos(np.radians(latitude)), 1])
        centre = (offsets.min(axis=0) + offsets.max(axis=0)) / 2
        if centre_on_a_point:
            centre = offsets[np.hypot(*((offsets - centre) * scale).T).argmin()]
        radius = np.hypot(*((offsets - centre) * scale).T).max() * METRES_PER_DEGREE
        longitude, latitude = (points[0] + centre + 180) % 360 - 180
    return {"latitude": float(latitude), "longitude": float(longitude), "radius_m": max(radius, least_radius_m)}
