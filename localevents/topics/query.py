"""The search language, turned into regular expressions that the database can run.

Searching has to answer before compiled kernels could even load, so it matches words in SQL. Like the word splitter,
it ignores case and accents and looks inside hashtags.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from localevents.records import UserError

MOST_WORDS = 32
LONGEST_WORD = 100
SHORTEST_INSIDE_TAG = 4  # "art" is not in "#party"

# Chinese, Japanese and Thai are written without spaces, so a word of theirs may stand anywhere.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# The alphabets, as a few ranges: with Unicode's exact class of letters, matching is many times slower.
LETTERS = "0-9a-zÀ-ÖØ-öø-\u060b\u0620-\u0963\u0966-\u0dff\u0e80-\u1fff\uac00-\ud7af"
_PART = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|(\S+))')


class Query(NamedTuple):
    """A post matches if it has something from each of `wanted`, and nothing from `unwanted`."""

    wanted: list[list[str]]
    unwanted: list[str]


def parse_query(text: str) -> Query:
    """Words and "phrases" must all be there, unless joined by OR. `-word` excludes, and `word*` takes any ending."""
    query, either = Query([], []), False
    for minus, phrase, word in _PART.findall(unicodedata.normalize("NFC", text.encode(errors="replace").decode())):
        part = " ".join((phrase or word).split())
        if word in ("OR", "AND") and not minus:
            either = word == "OR"
        elif words_of(part):
            if minus:
                query.unwanted.append(part)
            elif either and query.wanted:
                query.wanted[-1].append(part)
            else:
                query.wanted.append([part])
            either = False
    if not query.wanted:
        raise UserError('Give at least one word to look for, such as: flood OR "burst main" -insurance')
    if len(words_of(text)) > MOST_WORDS or max(map(len, words_of(text))) > LONGEST_WORD:
        raise UserError(f"A query can have up to {MOST_WORDS} words of up to {LONGEST_WORD} letters. Shorten it.")
    return query


def pattern(*phrases: str) -> str:
    """An RE2 pattern for any of the words or phrases, or their plurals."""
    return "(?i)" + "|".join(map(_phrase_pattern, phrases))


def _phrase_pattern(phrase: str) -> str:
    words, marked = words_of(phrase), phrase[0] in "#@"
    body = f"[^{LETTERS}]*".join("".join(map(_letter_pattern, word)) for word in words)
    if re.search(f"[{UNSPACED}]", phrase) or not words[0][0].isalnum():
        return body
    start = phrase[0] if marked else f"(?:^|[^{LETTERS}])"
    plural = "(?:e?s)?" if len(phrase) > 2 and not marked else ""
    end = "" if phrase.endswith("*") else f"{plural}(?:$|[^{LETTERS}])"
    inside_tag = rf"|#\w*{body}" if len(phrase) >= SHORTEST_INSIDE_TAG and not marked else ""
    return f"{start}{body}{end}{inside_tag}"


def words_of(phrase: str) -> list[str]:
    """Runs of letters, digits, their marks and emoji."""
    return "".join(c if c.isalnum() or unicodedata.category(c) in ("Mn", "Mc", "So") else " " for c in phrase).split()


def _letter_pattern(letter: str) -> str:
    if letter == "\ufe0f":  # asks for an emoji's coloured form
        return "\ufe0f?"
    base = unicodedata.normalize("NFD", letter.lower())[0]
    return f"[{_accented()[base]}][\u0300-\u036f]?" if base in _accented() else letter


@cache
def _accented() -> dict[str, str]:
    """Each Latin, Greek and Cyrillic letter that takes accents, with all its forms."""
    forms: dict[str, str] = {}
    for letter in map(chr, [*range(0xC0, 0x500), *range(0x1E00, 0x1F00)]):
        base = unicodedata.normalize("NFD", letter)[0].lower()
        if letter.isalpha() and base != letter.lower():
            forms[base] = forms.get(base, base) + letter
    return forms
