"""GeoJSON: a collection of features, or one feature."""

from collections.abc import Iterator
from typing import Any

import msgspec
import shapely

from localevents.own_places.attributes import kind_of, match_headings, names_in, population_in
from localevents.own_places.features import Feature, feature
from localevents.records import Rejection


class _Feature(msgspec.Struct):
    geometry: msgspec.Raw = msgspec.Raw(b"null")
    properties: dict[str, Any] | None = None


class _Document(_Feature):
    features: list[msgspec.Raw] | None = None


def read_geojson(content: bytes, name_column: str | None) -> Iterator[Feature | Rejection]:
    """A rejection's line is the feature's number. Raises ValueError if the file is not JSON of this form."""
    try:
        items = msgspec.json.decode(content, type=_Document).features
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not GeoJSON ({error})") from None
    for number, item in enumerate([msgspec.Raw(content)] if items is None else items, 1):
        try:
            yield _feature(number, msgspec.json.decode(item, type=_Feature), name_column)
        except msgspec.DecodeError:
            yield Rejection(number, "it is not a GeoJSON feature")


def _feature(number: int, item: _Feature, name_column: str | None) -> Feature | Rejection:
    properties = item.properties or {}
    roles = match_headings(properties, name_column)
    if "name" not in roles:
        return Rejection(number, "no property is its name: choose one with --name-column")
    shape = shapely.from_geojson(bytes(item.geometry), on_invalid="ignore")
    if shape is None:
        return Rejection(number, "its geometry is missing or malformed")
    values = {role: _text(properties[heading]) for role, heading in roles.items()}
    return feature(number, names_in(values), kind_of(values, roles["name"], shape), shape, population_in(values))


def _text(value: Any) -> str:
    return "" if value is None else "|".join(map(str, value)) if isinstance(value, list) else str(value)
