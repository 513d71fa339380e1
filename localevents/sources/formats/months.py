"""The month that the words in a date name, in any widely written language."""

import re
from functools import cache
from importlib import import_module
from typing import Any

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december",
)  # fmt: skip
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~،，、–]+")
LANGUAGES = 60  # the most written. The rarer ones have short names that clash with theirs, such as "mar" for May.

_ENGLISH = {name[:length]: month for month, name in enumerate(MONTHS, 1) for length in range(3, len(name) + 1)}


def date_words(language: str) -> dict[str, Any]:
    """dateparser's names for each month, weekday and the like. Its parser takes seconds to try every language."""
    return import_module(f"dateparser.data.date_translation_data.{language}").info


def named_month(words: list[str]) -> int | None:
    """0 if they name no month, and None unless some language has them all and no other disagrees."""
    if not words or (len(words) == 1 and words[0] in _ENGLISH):
        return _ENGLISH[words[0]] if words else 0
    found = set()
    for months, others in _vocabularies():
        if all(word in months or word in others for word in words):
            named = [word for word in words if word in months]
            named.sort(key=lambda word: word not in others)  # "mar" is also Tuesday
            found.add(months[named[-1]] if named else 0)
    found = found - {0} or found
    return found.pop() if len(found) == 1 else None


@cache
def _vocabularies() -> list[tuple[dict[str, int], set[str]]]:
    from dateparser.data.languages_info import language_order

    vocabularies = []
    for names in map(date_words, language_order[:LANGUAGES]):
        months = {name.lower().strip("."): month for month, key in enumerate(MONTHS, 1) for name in names[key]}
        others = " ".join(name for key in (*WEEKDAYS, "year", "skip") for name in names.get(key, ()))
        vocabularies.append((_ENGLISH | months, set(WORD.findall(others.lower()))))
    return vocabularies
