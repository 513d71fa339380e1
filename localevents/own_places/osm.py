"""OpenStreetMap extracts (.osm.pbf): named streets, stations, venues, districts and towns."""

from collections.abc import Iterator
from pathlib import Path

import osmium
import shapely

from localevents.geo.places import Kind
from localevents.own_places.features import Feature, feature
from localevents.records import Rejection

_PLACES: dict[str, Kind] = {
    **dict.fromkeys(["city", "town", "village", "hamlet"], "town"),
    **dict.fromkeys(["borough", "suburb", "quarter", "neighbourhood"], "district"),
    **dict.fromkeys(["square", "island", "islet"], "venue"),
}
_VENUE_KEYS = (
    "amenity",
    "tourism",
    "leisure",
    "shop",
    "historic",
    "building",
    "aeroway",
    "man_made",
    "natural",
    "landuse",
)
_NOT_STREETS = ("bus_stop", "platform", "proposed", "elevator", "corridor")
_TOO_SMALL = ("artwork", "information", "memorial", "atm", "vending_machine", "bicycle_rental", "tree", "gate", "taxi")
_OTHER_NAMES = ("alt_name", "short_name", "official_name", "loc_name", "int_name")


def is_osm(head: bytes) -> bool:
    return b"OSMHeader" in head[:32]


def read_osm(path: Path) -> Iterator[Feature | Rejection]:
    """A rejection's line is the object's id. Raises RuntimeError if the file is damaged."""
    named = osmium.filter.KeyFilter("name")
    objects = osmium.FileProcessor(osmium.io.File(str(path), "pbf")).with_areas(named).with_filter(named)
    for item in objects:
        tags = dict(item.tags)
        kind = _kind(tags, is_way=isinstance(item, osmium.osm.Way))
        if kind and (points := _points(item, kind)):
            shape = shapely.LineString(points) if kind == "street" and len(points) > 1 else shapely.MultiPoint(points)
            population = tags.get("population", "")
            yield feature(item.id, _names(tags), kind, shape, int(population) if population.isdecimal() else 0)


def _kind(tags: dict[str, str], is_way: bool) -> Kind | None:
    if "place" in tags:
        return _PLACES.get(tags["place"])
    if tags.get("railway") in ("station", "halt") or tags.get("public_transport") == "station":
        return "station"
    if "highway" in tags:
        if tags["highway"] in _NOT_STREETS:
            return None
        return "street" if is_way else "venue" if tags.get("area") == "yes" else None
    return "venue" if any(key in tags and tags[key] not in _TOO_SMALL for key in _VENUE_KEYS) else None


def _points(item: object, kind: Kind) -> list[tuple[float, float]]:
    """A closed way comes again as an area. Nodes outside the extract are left out."""
    if isinstance(item, osmium.osm.Node):
        locations = [item.location]
    elif isinstance(item, osmium.osm.Way) and (kind == "street" or not item.is_closed()):
        locations = [node.location for node in item.nodes]
    elif isinstance(item, osmium.osm.Area):
        locations = [node.location for ring in item.outer_rings() for node in ring]
    else:
        locations = []
    return [(location.lon, location.lat) for location in locations if location.valid()]


def _names(tags: dict[str, str]) -> list[str]:
    others = (
        value for key, value in tags.items() if key in _OTHER_NAMES or (key.startswith("name:") and len(key) == 7)
    )
    return [tags["name"], *(name for value in others for name in value.split(";"))]
