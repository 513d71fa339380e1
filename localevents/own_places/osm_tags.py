"""Which places an OpenStreetMap object stands for, by its tags."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import shapely

from localevents.geo.places import Kind
from localevents.own_places.features import Feature, feature
from localevents.records import Rejection

Form = Literal["point", "line", "ring", "area"]  # a ring is a closed way read as a line, such as a roundabout
Points = list[tuple[float, float]]  # longitude first

NAME_KEYS = ("name", "ref", "bridge:name", "tunnel:name")
_PLACES: dict[str, Kind] = {
    **dict.fromkeys(["city", "town", "village", "hamlet"], "town"),
    **dict.fromkeys(["borough", "suburb", "quarter", "neighbourhood"], "district"),
    **dict.fromkeys(["square", "island", "islet"], "venue"),
}
_VENUE_KEYS = (
    "amenity", "tourism", "leisure", "shop", "historic", "building", "aeroway", "man_made", "natural", "landuse",
    "waterway", "junction",
)  # fmt: skip
NUMBERED_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
_DISTRICT_LEVELS = ("8", "9", "10", "11")  # `admin_level`: in most countries, the municipality and its parts
_NOT_STREETS = ("platform", "proposed", "elevator", "corridor")
_TOO_SMALL = ("artwork", "information", "memorial", "atm", "vending_machine", "bicycle_rental", "tree", "gate", "taxi")
_OTHER_NAMES = ("alt_name", "short_name", "official_name", "loc_name", "int_name", "name:zh-Hans", "name:zh-Hant")


class Thing(NamedTuple):
    names: list[str]
    kind: Kind
    population: int = 0
    yields: bool = False


def named_things(tags: dict[str, str], form: Form) -> list[Thing]:
    """One way may be a street, a numbered road and a bridge."""
    things = [thing] if "name" in tags and (thing := _named(tags, form)) else []
    if form in ("line", "ring"):
        things += [Thing([tags[key]], "venue") for key in ("bridge:name", "tunnel:name") if key in tags]
        if tags.get("highway") in NUMBERED_ROADS:
            things += [Thing([ref], "street") for ref in tags.get("ref", "").split(";") if any(map(str.isalpha, ref))]
    return things


def features_of(number: int, things: list[Thing], form: Form, points: Points) -> Iterator[Feature | Rejection]:
    if things and points:
        is_line = form in ("line", "ring") and len(points) > 1
        shape = shapely.linestrings(points) if is_line else shapely.multipoints(points)
        for names, kind, population, yields in things:
            found = feature(number, names, kind, shape, population)
            yield found._replace(yields=True) if yields and isinstance(found, Feature) else found


def _named(tags: dict[str, str], form: Form) -> Thing | None:
    highway, population = tags.get("highway"), tags.get("population", "")
    if form in ("line", "ring") and highway and highway not in _NOT_STREETS and "place" not in tags:
        return Thing(_names(tags), "street")
    if form == "ring":
        return None
    if tags.get("place") in _PLACES:
        return Thing(_names(tags), _PLACES[tags["place"]], int(population) if population.isdecimal() else 0)
    if form == "area" and tags.get("boundary") == "administrative" and tags.get("admin_level") in _DISTRICT_LEVELS:
        return Thing(_names(tags), "district", yields=True)
    if tags.get("railway") in ("station", "halt") or tags.get("public_transport") == "station":
        return Thing(_names(tags), "station")
    if highway == "bus_stop" or tags.get("railway") == "tram_stop" or tags.get("public_transport") == "platform":
        return Thing(_names(tags), "station", yields=True)
    if highway:
        is_square = form == "area" and (tags.get("area") == "yes" or highway == "pedestrian")
        return Thing(_names(tags), "venue") if is_square or highway == "motorway_junction" else None
    is_venue = "place" not in tags and any(key in tags and tags[key] not in _TOO_SMALL for key in _VENUE_KEYS)
    return Thing(_names(tags), "venue") if is_venue else None


def _names(tags: dict[str, str]) -> list[str]:
    others = (
        value for key, value in tags.items() if key in _OTHER_NAMES or (key.startswith("name:") and len(key) == 7)
    )
    return [tags["name"], *(name for value in others for name in value.split(";"))]
