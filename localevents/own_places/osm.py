"""OpenStreetMap extracts (.osm.pbf)."""

from collections.abc import Iterator
from pathlib import Path

import osmium

from localevents.own_places.features import Feature
from localevents.own_places.osm_tags import NAME_KEYS, Form, Points, features_of, named_things
from localevents.records import Rejection


def is_osm(head: bytes) -> bool:
    return b"OSMHeader" in head[:32]


def read_osm(path: Path) -> Iterator[Feature | Rejection]:
    """A rejection's line is the object's id. Raises RuntimeError if the file is damaged."""
    objects = osmium.FileProcessor(osmium.io.File(str(path), "pbf")).with_areas(osmium.filter.KeyFilter("name"))
    for item in objects.with_filter(osmium.filter.KeyFilter(*NAME_KEYS)):
        if (form := _form(item)) and (things := named_things(dict(item.tags), form)):
            yield from features_of(item.id, things, form, _points(item))


def _form(item: object) -> Form | None:
    """A closed way comes twice: as a ring, then as an area."""
    if isinstance(item, osmium.osm.Way):
        return "ring" if item.is_closed() else "line"
    return "point" if isinstance(item, osmium.osm.Node) else "area" if isinstance(item, osmium.osm.Area) else None


def _points(item: object) -> Points:
    """Nodes outside the extract are left out."""
    if isinstance(item, osmium.osm.Way):
        locations = [node.location for node in item.nodes]
    elif isinstance(item, osmium.osm.Area):
        locations = [node.location for ring in item.outer_rings() for node in ring]
    else:
        locations = [item.location] if isinstance(item, osmium.osm.Node) else []
    return [(location.lon, location.lat) for location in locations if location.valid()]
