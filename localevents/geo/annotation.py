"""What the engine reads in each post, with the place names spelled out for people."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import Struct

from localevents.geo.choice import is_named
from localevents.geo.geotagger import NO_ORIGIN, Geotagger
from localevents.geo.mentions import CHECKED_IN, CHOSEN, IN_TAG
from localevents.geo.places import Kind, within
from localevents.records import EMOTIONS, ORIGINS, Emotion, Origin
from localevents.text.mood import sentiment_label
from localevents.text.reading import read

_AT_HAND_M = 2000.0


class NamedPlace(Struct, frozen=True):
    """`relation` says whether the post was made at the place, by its coordinates or a check-in, or is only about it."""

    text: str
    name: str
    latitude: float
    longitude: float
    precision_m: float
    kind: Kind
    region: str
    relation: Literal["at", "about"]


class Annotation(Struct, frozen=True):
    sentiment: float
    sentiment_label: str
    emotion: Emotion
    places: list[NamedPlace]
    latitude: float | None
    longitude: float | None
    precision_m: float | None
    origin: Origin | None


def _is_listed(mention: np.void) -> bool:
    """Part of a hashtag counts only if it places the post, since most are slogans such as #FreeTibet."""
    return bool(mention["traits"] & CHOSEN or (is_named(mention) and not mention["traits"] & IN_TAG))


def annotate(geotagger: Geotagger, posts: pa.Table, clock: np.ndarray) -> Iterator[Annotation]:
    """The geotagger learns from each post, as it does in a stream."""
    reading = read(posts["text"])
    positions, mentions, offsets = geotagger.explain(posts, reading, clock)
    labels = sentiment_label(reading.sentiment).tolist()
    for post, (sentiment, origin) in enumerate(zip(reading.sentiment.tolist(), positions.origin.tolist(), strict=True)):
        latitude, longitude, precision_m = (float(column[post]) for column in positions[:3])
        places = []
        for mention in filter(_is_listed, mentions[offsets[post] : offsets[post + 1]]):
            row = geotagger.gazetteer.places[mention["place"]]
            is_here = origin != NO_ORIGIN and within(row, latitude, longitude, _AT_HAND_M)
            place = geotagger.gazetteer.place(mention["place"])
            text = reading.words.text.data[mention["start"] : mention["end"]].tobytes().decode().removeprefix("#")
            if "." in text and reading.words.text.data[mention["end"] :][:1].tobytes() == b"." and text[-2] == ".":
                text += "."  # "U.S."
            is_at = mention["traits"] & CHECKED_IN or (is_here and ORIGINS[origin] in ("coordinates", "place"))
            where = place.latitude, place.longitude, place.radius_m
            places.append(NamedPlace(text, place.name, *where, place.kind, place.region, "at" if is_at else "about"))
        mood = round(sentiment, 3), labels[post], EMOTIONS[reading.emotion[post]]
        if origin == NO_ORIGIN:
            yield Annotation(*mood, places, None, None, None, None)
        else:
            yield Annotation(*mood, places, latitude, longitude, precision_m, ORIGINS[origin])
