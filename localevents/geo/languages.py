"""The words of which each language makes names: street types, articles and titles, from `name-words.toml`."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from localevents.geo.inflection import Inflection, inflections
from localevents.shipped import load_text

Groups = dict[str, list[str]]  # from each way to write a word, made plain, to all of them

_SHORTEST_PART = 3  # letters in each half of a compound: "Bering" is no ring
_LEAST_SHARE = 0.3  # of the commonest language's streets, for a second language such as Dutch in Brussels
_ACCENTS = re.compile("[\u0300-\u036f]")


class Language(NamedTuple):
    code: str
    before: Groups
    after: Groups
    joined: Groups
    venues: Groups
    titles: Groups
    short: Groups
    articles: frozenset[str]
    links: list[str]
    stations: list[str]
    ordinals: list[str]
    either_side: bool
    inflection: Inflection | None


class Parts(NamedTuple):
    """A name as its type, in all the ways to write that, and its own words."""

    types: list[str]
    own: list[str]
    type_leads: bool
    joins: bool = False


@cache
def languages() -> dict[str, Language]:
    listed = tomllib.loads(load_text("name-words.toml"))
    return {code: _language(code, listed.get(code, {})) for code in listed | inflections()}


def languages_of(street_names: Iterable[str], country: str = "") -> list[Language]:
    """The languages in which a map names its streets, or else English; and those that inflect the country's names."""
    counts: Counter[str] = Counter()
    for words in map(words_of, set(street_names)):
        for code, language in languages().items():
            if parts := parts_of(words, language, is_street=True):
                counts[code] += 1 + (plain(parts.own[0]) in language.articles)  # tells Portuguese from Spanish
    ranked = sorted(counts, key=lambda code: (-counts[code], code)) or ["en"]
    codes = [code for code in ranked if counts[code] >= _LEAST_SHARE * counts[ranked[0]]]
    codes += [code for code, inflection in inflections().items() if country in inflection.countries]
    return [languages()[code] for code in dict.fromkeys(codes)]


def words_of(name: str) -> list[str]:
    """In lower case, without a remark in brackets. "d'" and "l'" are words, and "1-я" and "rond-point" are one."""
    name = re.sub(r"\s\([^()]*\)", "", name).lower().replace("’", "'")
    name = re.sub(r"\b(d|l|dell)'(?=\w)", r"\1' ", name)
    return [word for part in re.split(r'[\s/,"«»“”]+|(?<!\d)(?<!rond)-(?=\w\w)', name) if (word := part.strip(".-"))]


def parts_of(words: list[str], language: Language, is_street: bool) -> Parts | None:
    """None if the name has no type in this language, or is nothing else."""
    if not words:
        return None
    first, last = plain(words[0]), plain(words[-1])
    before, after = (language.before, language.after) if is_street else (language.venues, language.venues)
    if len(words) > 1 and first in before:
        return Parts(before[first], words[1:], type_leads=True)
    if len(words) > 1 and last in after:
        return Parts(after[last], words[:-1], type_leads=False)
    if len(words) > 1 and last in language.joined:
        return Parts(language.joined[last], words[:-1], type_leads=False, joins=True)
    for types in language.joined.values() if last.endswith(tuple(language.joined)) else ():
        for written in types:
            head = words[-1].removesuffix(written)
            if len(head) >= _SHORTEST_PART <= len(words[-1]) - len(head):
                return Parts(types, [*words[:-1], head], type_leads=False, joins=True)
    return None


@lru_cache(maxsize=1 << 16)
def plain(word: str) -> str:
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", word))


def _language(code: str, lists: dict[str, Any]) -> Language:
    def listed(key: str) -> list[str]:
        return [item.strip() for item in lists.get(key, "").split(",") if item.strip()]

    def groups(key: str) -> Groups:
        """A short form that two words share belongs to the first."""
        return {plain(way): group.split("|") for group in reversed(listed(key)) for way in group.split("|")}

    either_side = lists.get("either_side", False)
    return Language(
        code,
        groups("before"),
        groups("before" if either_side else "after"),
        groups("joined"),
        groups("venues"),
        groups("titles"),
        groups("short"),
        articles=frozenset(listed("articles")),
        links=listed("links"),
        stations=listed("stations"),
        ordinals=listed("ordinals"),
        either_side=either_side,
        inflection=inflections().get(code),
    )
