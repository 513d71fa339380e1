"""Finds a place's name, kind and position among a table's columns or a GeoJSON feature's properties."""

import re
from collections.abc import Iterable

import shapely

from localevents.geo.places import KINDS, Kind

# For each role, the headings that fill it, best first, in lower case and with letters only.
_HEADINGS = {
    "name": "name placename fullname title label station stationname stopname venue street streetname place "
    "neighbourhood neighborhood district town city naam nom nombre nome navn namn nimi nazwa bezeichnung 名称 название",
    "latitude": "latitude lat stoplat latdd breitengrad breite breedtegraad latitud 纬度 широта y",
    "longitude": "longitude lon lng long stoplon londd längengrad länge lengtegraad longitud 经度 долгота x",
    "shape": "thegeom wkt geometry geom shape wktgeom georeference point location",
    "kind": "kind type",
    "aliases": "aliases alias altname altnames alternatenames othernames",
    "population": "population",
}
_IMPLIED_KINDS: dict[str, Kind] = {
    "station": "station",
    "stop": "station",
    "street": "street",
    "neighbo": "district",
    "district": "district",
    "town": "town",
    "city": "town",
}


def match_headings(headings: Iterable[str], name_column: str | None) -> dict[str, str]:
    """The heading that fills each role. Failing a known one, the name's is the only heading with "name" in it."""
    by_letters = {_letters(heading): heading for heading in reversed(list(headings))}
    roles = {}
    for role, known in _HEADINGS.items():
        wanted = [_letters(name_column)] if role == "name" and name_column else known.split()
        if found := next((by_letters[letters] for letters in wanted if letters in by_letters), None):
            roles[role] = found
    named = [heading for letters, heading in by_letters.items() if "name" in letters]
    return {"name": named[0]} | roles if len(named) == 1 and not name_column else roles


def names_in(values: dict[str, str]) -> list[str]:
    name = values.get("name", "")
    return [name, *re.split("[|;,]", values.get("aliases", ""))] if name.strip() else []


def population_in(values: dict[str, str]) -> int:
    digits = re.sub(r"\.0$|[\s,.']", "", values.get("population", ""))
    return int(digits) if digits.isdecimal() and len(digits) < 12 else 0


def kind_of(values: dict[str, str], name_heading: str, shape: shapely.Geometry) -> Kind:
    """As the row says, or the name's heading implies, or else by its shape."""
    written = values.get("kind", "").strip().lower()
    for kind in KINDS:
        if kind == written != "crossing":
            return kind
    if "Line" in shape.geom_type:
        return "street"
    implied = (kind for word, kind in _IMPLIED_KINDS.items() if word in name_heading.lower())
    return next(implied, "district" if shape.area > 3e-5 else "venue")  # in square degrees: some 30 hectares


def _letters(heading: str) -> str:
    """Without a unit in brackets, as in "Latitude (deg)"."""
    return "".join(filter(str.isalnum, re.split(r"[(\[]", heading)[0].lower()))
