"""What people type for `init`, read into the values of a configuration."""

import re
import shlex
from pathlib import Path

import msgspec

from localevents.config import Secret
from localevents.config.sources import AnySource
from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer, Place
from localevents.records import UserError

USUAL_RADIUS_M = 25_000
MAX_DAYS = 36_500

_METRES = {"km": 1000, "kilo": 1000, "mi": 1609.344, "m": 1}
_RADIUS = re.compile(r"(.*?)[\s,]+(\d+(?:[.,]\d+)?)\s*(kms?|kilomet(?:er|re)s?|mi|miles?|m|met(?:er|re)s?)", re.I)
_POINT = re.compile(r"([+-]?\d+(?:\.\d+)?)[\s,]+([+-]?\d+(?:\.\d+)?)")
_DAYS = re.compile(r"(\d+(?:\.\d+)?)\s*(?:d|days?)?")
# For each kind of source: the setting that follows the = sign, and the scheme if the user leaves it out.
_SOURCES = {
    "jetstream": ("url", "wss://"),
    "mastodon": ("url", "https://"),
    "nostr": ("url", "wss://"),
    "feed": ("url", "https://"),
    "mqtt": ("topics", ""),
    "file": ("path", ""),
    "stdin": ("", ""),
}

Values = dict[str, object]


def read_area(text: str) -> tuple[Values, str]:
    """The area, and a sentence that says how the text was understood."""
    name = text.strip()
    radius_m: float | None = None
    if radius := _RADIUS.fullmatch(name):
        unit = next(length for start, length in _METRES.items() if radius[3].lower().startswith(start))
        # "2,500 m" has a thousands separator, and "2,5 km" a decimal comma.
        name, radius_m = radius[1], round(float(re.sub(r",(?=\d{3}$)", "", radius[2]).replace(",", ".")) * unit)
    if not name or radius_m == 0 or (not _POINT.fullmatch(name) and re.search(r"[\s,]\d+$", name)):
        raise UserError('Give a place and a radius in km, mi or m, such as "Leeds, 25 km".')
    gazetteer, note = Gazetteer.shipped(), ""
    if point := _POINT.fullmatch(name):
        latitude, longitude, radius_m = float(point[1]), float(point[2]), radius_m or USUAL_RADIUS_M
        if abs(latitude) > 90 or abs(longitude) > 180:
            raise UserError("Give the latitude (-90 to 90) first, and then the longitude (-180 to 180).")
        name = shown = gazetteer.describe(latitude, longitude, 0)
    else:
        place, *others = _places(name, gazetteer)
        latitude, longitude, radius_m = place.latitude, place.longitude, radius_m or max(USUAL_RADIUS_M, place.radius_m)
        name, shown = place.name, _in_full(place)
        if rivals := list(dict.fromkeys(_in_full(other) for other in others if other.region != place.region)):
            note = f"\nFor another of that name, give it in full: {'; '.join(rivals[:3])}"
    values: Values = {"name": name, "latitude": latitude, "longitude": longitude, "radius_m": round(radius_m)}
    return values, f"Area: {round(radius_m / 1000, 1):g} km around {shown} ({latitude:.3f}, {longitude:.3f}){note}"


def read_sources(text: str) -> list[Values]:
    try:
        choices = [choice for word in shlex.split(text) if (choice := word.strip(",")) not in ("", "none")]
    except ValueError:
        raise UserError("A quotation mark in the sources is not closed.") from None
    sources: list[Values] = []
    for choice in dict.fromkeys(choices):
        values = _source(choice)
        if earlier := sum(other["type"] == values["type"] for other in sources):
            values["name"] = f"{values['type']}-{earlier + 1}"
        if values["type"] == "mastodon":
            values["token"] = f"${{MASTODON_TOKEN{f'_{earlier + 1}' if earlier else ''}}}"
        sources.append(values)
    return sources


def read_days(text: str) -> float | None:
    if text.lower().replace(" ", "") == "forever":
        return None
    if not (days := _DAYS.fullmatch(text.strip().lower())) or not 0 < float(days[1]) <= MAX_DAYS:
        raise UserError("Give a number of days to keep posts, such as 30, or forever.")
    return int(days[1]) if days[1].isdecimal() else float(days[1])


def _places(text: str, gazetteer: Gazetteer) -> list[Place]:
    """The places of that name, best first. What follows the name, with or without a comma, is a region around it."""
    first, *regions = (part.strip() for part in text.split(","))
    words = first.split()
    for length in range(len(words), 0, -1):
        name, rest = " ".join(words[:length]), " ".join(words[length:])
        places = [candidate.place for candidate in gazetteer.lookup(name)]
        if places and (not rest or gazetteer.lookup(rest)):
            break
    else:
        raise UserError(f'No place called {first!r} is known. Try a town nearby, or coordinates: "53.8, -1.55, 25 km".')
    for region in filter(None, (rest, *regions)):
        areas = [candidate.place for candidate in gazetteer.lookup(region)]
        if not (inside := [place for place in places if any(_is_in(place, area) for area in areas)]):
            known = "; ".join(map(_in_full, places[:3]))
            raise UserError(f"No {name} is known in {region!r}. Give a state or a country, as in: {known}.")
        places = inside
    return places


def _is_in(place: Place, area: Place) -> bool:
    """By name for a state or a country. A county or a town is not in a place's `region`, so goes by distance."""
    if area.kind in ("state", "country"):
        return area.name in place.region.split(", ")
    return metres(place.latitude, place.longitude, area.latitude, area.longitude) <= 2 * area.radius_m


def _in_full(place: Place) -> str:
    return f"{place.name}, {place.region}".strip(", ")


def _source(choice: str) -> Values:
    word, _, value = choice.partition("=")
    kind = "jetstream" if word.lower() == "bluesky" else word.lower()
    if kind not in _SOURCES:
        raise UserError(f"There is no source called {word!r}. Choose from: bluesky, {', '.join(list(_SOURCES)[1:])}.")
    key, scheme = _SOURCES[kind]
    if not key or (not value and kind == "jetstream"):
        return {"type": kind}
    if not value:
        raise UserError(f"Say which: {kind}={key.removesuffix('s').upper()}")
    if kind == "file":
        return {"type": kind, key: str(Path(value).expanduser().absolute())}
    values: Values = {
        "type": kind,
        key: [value] if kind == "mqtt" else value if "://" in value or "${" in value else scheme + value,
    }
    try:
        msgspec.convert(values, AnySource, dec_hook=lambda kind, text: Secret(text)).check_secrets()
    except UserError:
        pass  # it names an environment variable that is not set yet
    except ValueError:
        raise UserError(f"The {key.removesuffix('s')} of the {kind} source is not valid.") from None
    return values
