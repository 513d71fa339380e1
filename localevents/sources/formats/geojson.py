"""A GeoJSON document held in memory, as a feed serves it. Files go through the same parser piece by piece."""

from collections.abc import Mapping

import msgspec

from localevents.sources.formats.jsontext import JSON_ERRORS, Texts, mend
from localevents.sources.formats.objects import Objects
from localevents.sources.formats.parsed import Parsed
from localevents.sources.formats.table import Table
from localevents.sources.formats.times import TimeReader


class _Collection(msgspec.Struct):
    features: list[msgspec.Raw]


def parse_features(body: bytes, columns: Mapping[str, str]) -> Parsed:
    """`columns` names the property for a field, where the usual names will not do. A rejection's line is the
    feature's number. Raises ValueError if the body is no feature collection."""
    try:
        features = msgspec.json.decode(mend(body.removeprefix(b"\xef\xbb\xbf")), type=_Collection).features
    except JSON_ERRORS:
        raise ValueError("not a GeoJSON feature collection") from None
    return Objects(Table(columns, TimeReader(order="year-first"))).parse(Texts(features, range(1, len(features) + 1)))
