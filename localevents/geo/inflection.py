"""The forms of a name in a sentence, as in "Warszawie", "Tampereella" and "بالقاهرة", from `inflections.toml`."""

import re
import tomllib
import unicodedata
from functools import cache
from itertools import product

import msgspec

from localevents.shipped import load_text

_SHORTEST_WORD = 3  # letters; a shorter one is a preposition or an initial
_MOST_WORDS = 3  # a longer name is seldom typed in full


class Inflection(msgspec.Struct, frozen=True):
    countries: tuple[str, ...]
    script: str = "LATIN"
    endings: tuple[tuple[str, str], ...] = ()
    located: tuple[str, ...] = ()
    joined: tuple[str, ...] = ()


@cache
def inflections() -> dict[str, Inflection]:
    return msgspec.convert(tomllib.loads(load_text("inflections.toml")), dict[str, Inflection])


def script_of(name: str) -> str:
    return unicodedata.name(name[0], "none").split()[0]


def inflected(name: str, language: Inflection) -> dict[str, bool]:
    """Each form in lower case, the commonest first, and whether it means "in" the place."""
    words = re.split("[ -]", name.lower())
    if not all(words) or script_of(name) != language.script or len(words) > _MOST_WORDS:
        return {}
    if not language.located:  # an adjective changes with its noun, and "Санкт" does not
        ways = product(*([*_changed(word, language), word] for word in words))
        return dict.fromkeys(map(" ".join, ways), False)
    stems = [" ".join([*words[:-1], last]) for last in _changed(words[-1], language) or words[-1:]]
    return {
        re.sub("^لال", "لل", affix.replace("*", stem)): affix in language.located
        for affix, stem in product(language.located + language.joined, stems)
    }


def _changed(word: str, language: Inflection) -> list[str]:
    for pattern, replacements in language.endings if len(word) >= _SHORTEST_WORD and word.isalpha() else ():
        if found := re.search(pattern, word):
            return [word[: found.start()] + new.strip("-") + word[found.end() :] for new in replacements.split()]
    return []
