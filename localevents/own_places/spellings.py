"""The ways in which people write a listed name: "East Pratt Street" is also "E Pratt St"."""

import re
from collections.abc import Iterator

from localevents.geo.places import Kind


def _pairs(listed: str) -> dict[str, str]:
    """From each short form to its long one."""
    return {short: long for long, *shorts in map(str.split, listed.split(",")) for short in shorts}


_COMPASS = _pairs("north n, south s, east e, west w, northeast ne, northwest nw, southeast se, southwest sw")
_STREET_TYPES = _pairs(
    "street st, avenue av ave, road rd, boulevard blvd, drive dr, lane ln, place pl, court ct, square sq, terrace ter,"
    "parkway pkwy, highway hwy, freeway fwy, expressway expy, circle cir, crescent cres, alley aly, way way"
)
_OTHERS = _pairs("center ctr, station stn, hospital hosp, university univ, mount mt, fort ft, bridge brg, park pk")
_LONG = _COMPASS | _STREET_TYPES | _OTHERS
_SHORT = {long: short for short, long in _LONG.items()}
_INSTITUTIONS = ("stadium", "arena", "hospital", "center", "centre", "university", "college", "museum")
_STATION_TYPES = ("railway", "train", "metro", "subway", "underground", "mrt")
_GERMAN_STREET = re.compile("stra(ss|ß)e$")


def spellings(names: list[str], kind: Kind) -> list[str]:
    found = {name.lower() for name in names}
    for name in names:
        for words in _forms(name, kind):
            found |= _written_ways(words)
    return sorted(spelling for spelling in found if any(map(str.isalpha, spelling)))


def short_name(name: str) -> str | None:
    """What people call a venue whose listed name goes on: "Yankee Stadium" for "Yankee Stadium Ballpark"."""
    words = _written_out(name)
    return next((" ".join(words[: at + 1]) for at in range(1, len(words) - 1) if words[at] in _INSTITUTIONS), None)


def whole_street(name: str) -> str:
    """Without its point of the compass: "Pratt Street" for "East Pratt Street"."""
    words = name.split()
    if len(words) > 2 and _is_compass(words[0]):
        return " ".join(words[1:])
    return " ".join(words[:-1]) if len(words) > 2 and _is_compass(words[-1]) else name


def stems(names: list[str]) -> list[str]:
    """What a street may be called in a crossing: any of its spellings, with or without "Street"."""
    found = set(spellings(names, "street"))
    for words in map(_written_out, names):
        if len(words) > 1 and words[-1] in _STREET_TYPES.values():
            found |= _written_ways(words[:-1])
    return sorted(found)


def _forms(name: str, kind: Kind) -> Iterator[list[str]]:
    """A district's official name is often a list, or padded: "Greater Eastwood Area", "Neartown / Montrose"."""
    for part in re.split("/| - ", name) if kind == "district" else [name]:
        if words := _written_out(part):
            yield words
            if words[0] == "the" and len(words) > 2:
                yield words[1:]
            if kind == "district" and (bare := [word for word in words if word not in ("greater", "area")]):
                yield bare
            if kind == "station" and "station" not in words:
                yield [*words, "station"]
            elif kind == "station" and len(words) > 2:
                yield [word for word in words if word not in _STATION_TYPES]


def _written_ways(words: list[str]) -> set[str]:
    long = " ".join(words)
    ways = {long, _GERMAN_STREET.sub("str", long), long.replace(" & ", " and "), re.sub("['’]", "", long)}
    if len(words) > 1:
        short = [_SHORT.get(word, word) for word in words]
        ways |= {" ".join(way) for way in (short, [*words[:-1], short[-1]], [short[0], *words[1:]])}
        ways.add(re.sub(r"^(\w{3,})s ", r"\1's ", long))
    if 1 < len(words) <= 3:
        ways.add("".join(filter(str.isalnum, long)))  # as in a hashtag
    return ways | {re.sub("^saint ", "st ", way) for way in ways}


def _written_out(name: str) -> list[str]:
    """In lower case, without a remark in brackets. A leading "St" is a saint, and a leading "Dr" a doctor."""
    words = (re.sub(r"\s\([^()]*\)", "", name)).lower().split()
    first = {"st": "saint", "dr": "dr"}
    return [
        (at == 0 and first.get(word.rstrip("."))) or _LONG.get(word.rstrip("."), word) for at, word in enumerate(words)
    ]


def _is_compass(word: str) -> bool:
    plain = word.lower().rstrip(".")
    return plain in _COMPASS or plain in _COMPASS.values()
