"""Numbers in names, in words, digits or Roman numerals: "Fifth Avenue" is "5th Avenue"."""

import re
from functools import cache
from typing import NamedTuple

from unicode_rbnf import FormatPurpose, RbnfEngine

from localevents.geo.languages import Language, languages, plain

_LANGUAGES = ("en", "es", "pt", "fr", "de", "it", "nl", "ru")
_LARGEST = 100  # larger numbers are always typed in digits
_LONGEST = 3  # words, as in "trinta e um"
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {number: "x" * (number // 10) + _ROMAN_UNITS[number % 10] for number in range(1, 40)}
_FROM_ROMAN = {numeral: number for number, numeral in _ROMAN.items()} | {"ier": 1}
_DIGITS = re.compile(r"(\d{1,3})(st|nd|rd|th|er|ère|ème|e|º|ª|°|-?[яй])?")


class _Spelled(NamedTuple):
    words: dict[tuple[int, bool], list[str]]  # by number, and whether it is ordinal
    numbers: dict[str, tuple[int, bool]]


def number_at(words: list[str], at: int, language: Language) -> tuple[int, list[str]]:
    """How many words from `at` make a number, and the other ways to write it. 0 words if they make none."""
    if language.code not in _LANGUAGES:
        return 0, []
    spelled = _spelled(language.code)
    if digits := _DIGITS.fullmatch(words[at]):
        number = int(digits[1])
        # A date's day is ordinal in many languages, though its digits do not say so.
        kinds = [True] if digits[2] else [False] if language.code == "en" else [False, True]
        ways = [way for is_ordinal in kinds for way in spelled.words.get((number, is_ordinal), [])]
        is_regnal = number == 1 and digits[2] == "er"
        return 1, [digits[1], *(["ier", "i"] if is_regnal else []), *ways]
    if (roman := _FROM_ROMAN.get(words[at])) and (len(words[at]) > 1 or 0 < at == len(words) - 1):
        return 1, [*_in_digits(roman, roman == 1, language), *spelled.words[roman, False], *spelled.words[roman, True]]
    for length in range(min(_LONGEST, len(words) - at), 0, -1):
        if found := spelled.numbers.get(plain(" ".join(words[at : at + length]))):
            in_roman = [_ROMAN[found[0]]] if language.code == "it" and found[0] in _ROMAN else []  # "XX Settembre"
            return length, _in_digits(*found, language) + in_roman
    return 0, []


def _in_digits(number: int, is_ordinal: bool, language: Language) -> list[str]:
    if is_ordinal and language.code == "en":
        suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return [f"{number}{suffix}", str(number)]
    return [str(number), *(f"{number}{suffix}" for suffix in language.ordinals if is_ordinal)]


@cache
def _spelled(code: str) -> _Spelled:
    engine, words = RbnfEngine.for_language(code), {}
    for number in range(1, _LARGEST + 1):
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            written = engine.format_number(number, purpose).text_by_ruleset
            ways = {text.replace("-", " ").replace("\xad", "") for rule, text in written.items() if _is_usual(rule)}
            words[number, purpose is FormatPurpose.ORDINAL] = sorted(ways)
    articles = languages()[code].articles
    return _Spelled(words, {plain(way): key for key, ways in words.items() for way in ways if way not in articles})


def _is_usual(rule: str) -> bool:
    """Leaves out the plurals and cases in which no street is named."""
    return not re.search("plural|dative|accusative|ablative|locative", rule)
