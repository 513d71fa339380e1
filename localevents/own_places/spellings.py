"""The ways in which people write a listed name: "East Pratt Street" is also "E Pratt St"."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from localevents.geo.inflection import inflected
from localevents.geo.languages import Language, Parts, languages, parts_of, plain, words_of
from localevents.geo.places import Kind
from localevents.own_places.numbers import number_at

_COMPASS = re.compile(r"((north|south)(east|west)?|east|west|[ns][ew]?|[ew])\.?", re.IGNORECASE)
_INSTITUTIONS = ("stadium", "arena", "hospital", "center", "centre", "university", "college", "museum")
_STATION_TYPES = ("railway", "train", "metro", "subway", "underground", "mrt")
_ROAD_NUMBER = re.compile(r"([^\W\d]{1,3})[ -]?(\d{1,4}[a-z]?)", re.IGNORECASE)
_ROAD_CLASSES = {"i": ["interstate"], "us": ["route", "us route"], "en": ["n"], "n": ["en", "rn"], "d": ["rd"]}
_CHINESE = re.compile(
    "([\u4e00-\u9fff]{2,}?)([东西南北中東]?)(大道|大街|公路|胡同|路|街|巷|大桥|大橋|隧道|广场|廣場|公园|公園)"
)
_CHINESE_END = re.compile("(?<=[\u4e00-\u9fff]{2})(街道|社区|新区|地铁站|火车站|区|區|镇|站)$")
_CHINESE_DIGITS = str.maketrans("一二三四五六七八九", "123456789")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})
_LONGEST_TAG = 3  # words that people run together in a hashtag
_MOST_WORDINGS = 24  # of a name's own words, so that a long name does not multiply without end
_SHORTEST_STEM = 3  # letters


class Written(NamedTuple):
    spellings: set[str]
    stems: set[str]  # the bare name, without its type or leading articles: "pratt", "santa catarina"


def written(names: list[str], kind: Kind, local: list[Language]) -> Written:
    """`local` are the languages of the map, in which a name is read unless its street type shows another."""
    found = Written({name.lower() for name in names}, set())
    for name in names:
        if kind == "street" and (road := _ROAD_NUMBER.fullmatch(name.lower())):
            letters, number = road.groups()
            found.spellings.add(letters + number)
            found.spellings.update(f"{way} {number}" for way in (letters, *_ROAD_CLASSES.get(letters, ())))
        elif "\u4e00" <= name[-1] <= "\u9fff":
            _add_chinese(found, name, kind)
        else:
            for words in _forms(name, kind):
                _add(found, words, kind, local)
    spellings = {spelling for spelling in found.spellings if any(map(str.isalpha, spelling))}
    return Written(spellings, {stem for stem in found.stems - spellings if any(map(str.isalpha, stem))})


def spellings(names: list[str], kind: Kind) -> list[str]:
    return sorted(written(names, kind, [languages()["en"]]).spellings)


def short_name(name: str) -> str | None:
    """What people call a venue whose listed name goes on: "Yankee Stadium" for "Yankee Stadium Ballpark"."""
    words = name.lower().split()
    return next((" ".join(words[: at + 1]) for at in range(1, len(words) - 1) if words[at] in _INSTITUTIONS), None)


def whole_street(name: str) -> str:
    """Without its point of the compass: "Pratt Street" for "East Pratt Street", and "长江路" for "长江中路"."""
    if chinese := _CHINESE.fullmatch(name):
        return chinese[1] + chinese[3]
    words = name.split()
    if len(words) > 2 and _COMPASS.fullmatch(words[0]):
        return " ".join(words[1:])
    return " ".join(words[:-1]) if len(words) > 2 and _COMPASS.fullmatch(words[-1]) else name


def _forms(name: str, kind: Kind) -> Iterator[list[str]]:
    """A district's official name is often a list, or padded: "Greater Eastwood Area", "Neartown / Montrose"."""
    for part in re.split("/| - |, ", name) if kind == "district" else [name]:
        if words := words_of(part):
            yield words
            if words[0] == "the" and len(words) > 2:
                yield words[1:]
            if kind == "district" and (bare := [word for word in words if word not in ("greater", "area")]):
                yield bare
            if kind == "station" and "station" in words and len(words) > 2:
                yield [word for word in words if word not in _STATION_TYPES]


def _add(found: Written, words: list[str], kind: Kind, local: list[Language]) -> None:
    whole = " ".join(words)
    found.spellings.update((whole, whole.replace("'", ""), re.sub(r"^(\w{3,})s ", r"\1's ", whole)))
    if 1 < len(words) <= _LONGEST_TAG:
        found.spellings.add("".join(filter(str.isalnum, whole)))
    typed = _typed(words, local, kind == "street")
    if not typed and kind == "street":
        typed = _typed(words, list(languages().values()), is_street=True)
    elif not typed and kind == "venue":  # a square or a quay that is drawn as an area
        typed = _typed(words, local, is_street=True)
    for language, parts in typed:
        _add_typed(found, parts, language)
    for language in [] if typed else local:
        found.spellings.update(_wordings(words, language, may_drop=False))
        if language.inflection and (kind != "venue" or len(words) == 1):
            found.spellings.update(inflected(whole, language.inflection))
        if kind == "station":
            found.spellings.update(station.replace("*", whole) for station in language.stations)
        elif kind != "venue" and len(words) > 1 and plain(words[0]) in language.articles:
            found.stems.add(" ".join(_without_articles(words, language)))  # "Las Delicias"
    if any(language.code == "de" for language in local) or any(language.code == "de" for language, _ in typed):
        for ways in found:
            ways.update([way.translate(_UMLAUTS) for way in ways] + [way.replace("ß", "ss") for way in ways])


def _typed(words: list[str], among: list[Language], is_street: bool) -> list[tuple[Language, Parts]]:
    return [(language, parts) for language in among if (parts := parts_of(words, language, is_street))]


def _add_typed(found: Written, parts: Parts, language: Language) -> None:
    bare = _without_articles(parts.own, language)
    articles = " ".join(parts.own[: len(parts.own) - len(bare)])
    wordings = _wordings(bare, language, may_drop=True)
    if language.inflection and not language.inflection.located:  # elsewhere only the type changes
        wordings.update(inflected(" ".join(bare), language.inflection))
    found.stems.update(wording for wording in wordings if len(wording) >= _SHORTEST_STEM)
    leads = {articles, "", *(language.links if parts.type_leads and not articles else ())}
    for type_, lead, wording in product(parts.types, leads, wordings):
        own = f"{lead} {wording}".lstrip()
        if parts.type_leads or language.either_side:
            found.spellings.add(f"{type_} {own}")
        if not parts.type_leads or language.either_side:
            found.spellings.add(f"{own} {type_}")
        if parts.joins:
            found.spellings.add(own + type_)


def _without_articles(words: list[str], language: Language) -> list[str]:
    return next((words[at:] for at, word in enumerate(words) if plain(word) not in language.articles), words)


def _wordings(words: list[str], language: Language, may_drop: bool) -> set[str]:
    """Each word as listed or in its other forms. With `may_drop`, also without titles and inner articles."""
    slots, at = [], 0
    while at < len(words):
        key = plain(words[at])
        length, ways = number_at(words, at, language)
        if not length:
            is_inner, is_initial = at < len(words) - 1, len(key) == 1 and key.isalpha()
            ways = [*language.short.get(key, ()), *(language.titles.get(key, ()) if is_inner else ())]
            if may_drop and is_inner and (key in language.articles or (key in language.titles and not is_initial)):
                ways.append("")
        slots.append(list(dict.fromkeys([" ".join(words[at : at + max(length, 1)]), *ways])))
        at += max(length, 1)
    chosen = [*islice(product(*slots), _MOST_WORDINGS), [slot[-1] for slot in slots]]
    return {" ".join(filter(None, wording)) for wording in chosen}


def _add_chinese(found: Written, name: str, kind: Kind) -> None:
    found.spellings.add(name.translate(_CHINESE_DIGITS) if kind == "street" else name)
    if parts := _CHINESE.fullmatch(name):
        found.stems.add(parts[1])
    elif kind in ("district", "station", "town"):
        bare = _CHINESE_END.sub("", name)
        found.stems.add(bare)
        if kind == "station":
            found.spellings.update((bare + "站", bare + "地铁站"))
