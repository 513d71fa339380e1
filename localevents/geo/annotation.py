"""What the engine reads in each post, with the place names spelled out for people."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import Struct

from localevents.geo.geotagger import NO_ORIGIN, Geotagger
from localevents.geo.mentions import CHECKED_IN, CHOSEN, IN_TAG
from localevents.geo.places import NOWHERE, Kind, within
from localevents.geo.unmapped import NameFinder, NameKind, after_hash_sign
from localevents.records import EMOTIONS, ORIGINS, Emotion, Origin
from localevents.text.mood import sentiment_label
from localevents.text.reading import read

_AT_HAND_M = 2000.0
_LISTED_ODDS = -0.25  # listing a name does less harm than placing a post by it, and F1 is best near here
_PLAIN_WORDS = re.compile("^the (?=[A-Z])| (state|province|prefecture)$")
_DIRECTION_MARKS = "\u200e\u200f\u202c\u2066\u2067\u2068\u2069"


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


class UnmappedName(Struct, frozen=True):
    """What has the form of a place's name, but is on no map that the user has."""

    text: str
    kind: NameKind


class Annotation(Struct, frozen=True):
    sentiment: float
    sentiment_label: str
    emotion: Emotion
    places: list[NamedPlace]
    unmapped: list[UnmappedName]
    latitude: float | None
    longitude: float | None
    precision_m: float | None
    origin: Origin | None


def _is_listed(mention: np.void) -> bool:
    """Part of a hashtag counts only if it places the post, since most are slogans such as #FreeTibet."""
    is_likely = mention["place"] != NOWHERE and mention["odds"] > _LISTED_ODDS
    return bool(mention["traits"] & CHOSEN or (is_likely and not mention["traits"] & IN_TAG))


def annotate(geotagger: Geotagger, posts: pa.Table, clock: np.ndarray) -> Iterator[Annotation]:
    """The geotagger learns from each post, as it does in a stream."""
    reading = read(posts["text"])
    positions, mentions, offsets = geotagger.explain(posts, reading, clock)
    labels, data = sentiment_label(reading.sentiment).tolist(), reading.words.text.data.tobytes()
    finder = NameFinder(reading.words, reading.rarity)
    for post, (sentiment, origin) in enumerate(zip(reading.sentiment.tolist(), positions.origin.tolist(), strict=True)):
        latitude, longitude, precision_m = (float(column[post]) for column in positions[:3])
        listed = list(filter(_is_listed, mentions[offsets[post] : offsets[post + 1]]))
        mapped = {after_hash_sign(data, int(name["start"])): int(name["end"]) for name in listed}
        text, spans, places = memoryview(data)[: reading.words.text.offsets[post + 1]], finder.spans(post, mapped), []
        for mention, (start, end) in zip(listed, mapped.items(), strict=True):
            row = geotagger.gazetteer.places[mention["place"]]
            is_here = origin != NO_ORIGIN and within(row, latitude, longitude, _AT_HAND_M)
            place = geotagger.gazetteer.place(mention["place"])
            for span in [span for span in spans if span.start < end and start < span.end]:
                spans.remove(span)
                is_alone = sum(span.start <= other < span.end for other in mapped) <= 1
                if span.kind != "route" and is_alone:  # "Kiel Hbf", which is known only as in Kiel
                    start, end = min(start, span.start), max(end, span.end)
            is_at = mention["traits"] & CHECKED_IN or (is_here and ORIGINS[origin] in ("coordinates", "place"))
            where = place.name, place.latitude, place.longitude, place.radius_m, place.kind, place.region
            places.append(NamedPlace(_written(text, start, end), *where, "at" if is_at else "about"))
        unmapped = [UnmappedName(_written(text, span.start, span.end), span.kind) for span in spans]
        mood = round(sentiment, 3), labels[post], EMOTIONS[reading.emotion[post]]
        if origin == NO_ORIGIN:
            yield Annotation(*mood, places, unmapped, None, None, None, None)
        else:
            yield Annotation(*mood, places, unmapped, latitude, longitude, precision_m, ORIGINS[origin])


def _written(data: memoryview, start: int, end: int) -> str:
    """Without marks of direction, "the" or "state", and with the last mark of "U.S." or "Halle (Saale)"."""
    text, mark = data[start:end].tobytes().decode().rstrip(_DIRECTION_MARKS), data[end : end + 1].tobytes()
    is_open = (mark == b"." and text[-2:-1] == ".") or (mark == b")" and "(" in text)
    return text + mark.decode() if is_open else _PLAIN_WORDS.sub("", text)
