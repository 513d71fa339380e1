"""Finds names by their form, whether or not a map has them: "rue de Strasbourg", "Kiel Hbf", "A44", "Buffalo Bayou"."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from localevents.geo.languages import languages, plain
from localevents.geo.lexicon import (
    ARTICLE,
    CONJUNCTION,
    DETERMINER,
    HAPPENING,
    INDEFINITE,
    LOCATIVE,
    PREPOSITION,
    TRAVEL,
    shipped_lexicon,
)
from localevents.geo.mentions import NOT_WORDS
from localevents.text.words import (
    AFTER_PUNCTUATION,
    ALL_CAPS,
    CAPITALISED,
    CHARACTER_PAIR,
    HASHTAG,
    HASHTAG_PART,
    NUMBER,
    SENTENCE_START,
    Words,
)

NameKind = Literal["street", "route", "venue", "other"]

_ROUTE = re.compile(r"(?:[ABDEILMNSU]|AS|RE|RB|ICE?|IRE|US|SH|SR|FM|BR|EN)[ -]{0,3}\d{1,4}[a-z]?(?![\w%:]|[.,]\d)")
_HASH_SIGNS = b"#", "＃".encode()
_ORDINAL = re.compile(r"\d+(st|nd|rd|th)")
_GRAMMAR = LOCATIVE | PREPOSITION | TRAVEL | DETERMINER | CONJUNCTION | HAPPENING
_MOST_WORDS = 4  # beside a name's type
_SHORTEST_HEAD = 3  # letters before a joined type
_SURE_TYPE = 5  # letters; a shorter type also ends everyday words, as "ring" and "weg" do
# Rarities. A word of grammar is commoner than the first, and a word that no language's list has is rarer than the last.
_GRAMMAR_RARITY, _EVERYDAY_RARITY, _UNLISTED_RARITY = 3.3, 5.3, 6.5
_USUALLY_LOWER_CASE = 100  # of 255
_SHORT = 4  # letters in an abbreviation


class Span(NamedTuple):
    start: int  # bytes
    end: int
    kind: NameKind


class _Word(NamedTuple):
    plain: str
    start: int
    end: int
    flags: int
    rarity: float
    cues: int
    is_personal: bool
    is_english: bool
    gap: str  # what stands between it and the word before

    @property
    def has_no_case(self) -> bool:
        return self.plain[0].isalpha() and not self.plain[0].islower()

    @property
    def is_proper(self) -> bool:
        """Written as a name is. In a script without capitals, any word may be that is not one of grammar."""
        if self.has_no_case:
            return self.rarity > _GRAMMAR_RARITY and not self.cues & _GRAMMAR
        return bool(self.flags & CAPITALISED and not self.cues & _GRAMMAR) or bool(_ORDINAL.fullmatch(self.plain))


class _Types(NamedTuple):
    """Each with the kind of name that it makes, and the most words that belong to it."""

    leading: dict[str, tuple[NameKind, int]]
    trailing: dict[str, tuple[NameKind, int]]
    joined: tuple[str, ...]
    titles: frozenset[str]
    abbreviations: frozenset[str]


class NameFinder:
    """For one batch of posts. It is plain Python, and so no part of the engine's work on every post."""

    def __init__(self, words: Words, rarity: np.ndarray) -> None:
        lexicon = shipped_lexicon()
        rows = np.minimum(lexicon.keys.searchsorted(words.hashes), len(lexicon.keys) - 1)
        known = lexicon.entries[np.where(lexicon.keys[rows] == words.hashes, rows, -1)]
        self._data, self._offsets = words.text.data.tobytes(), words.offsets
        is_personal, is_english = known["personal"] > 0, known["lower_case_in_english"] > _USUALLY_LOWER_CASE
        self._columns = words.starts, words.ends, words.flags, rarity, known["cues"], is_personal, is_english

    def spans(self, post: int, mapped: dict[int, int]) -> list[Span]:
        """In order, and apart. `mapped` gives the end of each name of the gazetteer's by its start."""
        words, found = list(self._words(post)), []
        for at in range(len(words)):
            if span := self._route(words[at]) or _typed(words, at, mapped) or _pointed_at(words, at):
                found.append(span)
        kept: list[Span] = []
        for span in sorted(found, key=lambda span: (span.start, -span.end)):
            if not kept or span.start >= kept[-1].end:
                kept.append(span)
            elif span.end > kept[-1].end:  # "Buffalo Bayou" and "Bayou Park"
                kept[-1] = Span(kept[-1].start, span.end, span.kind)
        return kept

    def _words(self, post: int) -> Iterator[_Word]:
        columns = (column[self._offsets[post] : self._offsets[post + 1]].tolist() for column in self._columns)
        before = 0
        for start, end, flags, *known in zip(*columns, strict=True):
            if not flags & (HASHTAG_PART | CHARACTER_PAIR | NOT_WORDS):
                start = after_hash_sign(self._data, start)
                text, gap = self._data[start:end].decode(), self._data[before or start : start].decode()
                yield _Word(plain(text.lower()), start, end, flags, known[0], known[1], known[2], known[3], gap)
                before = end

    def _route(self, word: _Word) -> Span | None:
        """A numbered road or line. "A" and "I" are also words, so no space may follow them where a sentence begins."""
        if not word.flags & CAPITALISED or len(word.plain) > 2 * _SHORT:
            return None
        route = _ROUTE.match(self._data[word.start : word.start + 12].decode(errors="ignore"))
        if not route:
            return None
        is_word = route[0][:2] == "I " or (route[0][:2] == "A " and word.flags & SENTENCE_START)
        return None if is_word and "-" not in route[0] else Span(word.start, word.start + route.end(), "route")


def after_hash_sign(data: bytes, start: int) -> int:
    return start + next((len(sign) for sign in _HASH_SIGNS if data.startswith(sign, start)), 0)


@cache
def _types() -> _Types:
    leading: dict[str, tuple[NameKind, int]] = {}
    trailing: dict[str, tuple[NameKind, int]] = {}
    for code, language in reversed(languages().items()):
        most = 1 if code in ("de", "ar") else _MOST_WORDS  # where capitals do not tell a name from a noun
        leading |= {} if code == "en" else dict.fromkeys(language.venues, ("venue", most))
        leading |= dict.fromkeys(language.before, ("street", most))
        trailing |= dict.fromkeys(language.venues, ("venue", most)) if code in ("en", "de") else {}
        trailing |= dict.fromkeys(language.after, ("street", most))
        trailing |= dict.fromkeys(language.joined, ("street", 1)) if code == "de" else {}
    joined = tuple(way for language in languages().values() for way in language.joined if len(way) >= _SHORTEST_HEAD)
    titles = frozenset(title for language in languages().values() for title in language.titles)
    types = (item for language in languages().values() for item in (language.before | language.venues).items())
    short = frozenset(way for way, (full, *_) in types if len(way) < len(full) and len(way) <= _SHORT)
    return _Types(leading, trailing, joined, titles, short)


def _typed(words: list[_Word], at: int, mapped: dict[int, int]) -> Span | None:
    word, types = words[at], _types()
    if word.plain in types.trailing and word.flags & CAPITALISED:
        kind, most = types.trailing[word.plain]
        if (first := _first_of_name(words, at, most)) < at:
            return Span(words[first].start, word.end, kind)
    if word.plain in types.leading and _may_lead(words, at):
        kind, most = types.leading[word.plain]
        if end := _end_of_name(words, at, most, mapped):
            return Span(word.start, end, kind)
    if word.flags & CAPITALISED and word.plain.endswith(types.joined):
        ending = max(filter(word.plain.endswith, types.joined), key=len)
        is_rare = word.rarity > (_EVERYDAY_RARITY if len(ending) > _SURE_TYPE else _UNLISTED_RARITY)
        if is_rare and len(word.plain) - len(ending) >= _SHORTEST_HEAD:
            return Span(words[_first_of_name(words, at, 0)].start, word.end, "street")
    return None


def _adjoins(words: list[_Word], at: int) -> bool:
    """Whether a word goes on from the one before, perhaps over the full stop of an abbreviation."""
    gap = words[at].gap.strip(" #_-'’")
    is_cut = gap in (".", "/", ".-") and len(words[at - 1].plain) <= _SHORT
    return (not gap or is_cut) and " -" not in words[at].gap and "  " not in words[at].gap


def _first_of_name(words: list[_Word], at: int, most: int) -> int:
    """Goes back over at most so many proper words, and over any that a hyphen joins."""
    while at and _adjoins(words, at) and words[at - 1].is_proper and (most > 0 or words[at].gap.endswith("-")):
        before = words[at - 1]
        if before.flags & SENTENCE_START and before.rarity < _GRAMMAR_RARITY:
            break
        if words[at].flags & SENTENCE_START and not words[at].gap.endswith("-") and len(before.plain) > 2:
            break
        at, most = at - 1, most - 1
    return at


def _may_lead(words: list[_Word], at: int) -> bool:
    """A short type needs its full stop; "place" and "route" need an article, and "via" a preposition."""
    if at + 1 == len(words):
        return False
    word, following, cues_before = words[at], words[at + 1], words[at - 1].cues if at else 0
    if word.plain in _types().abbreviations:
        return following.gap[:1] in (".", "/") and bool(cues_before & _GRAMMAR)
    if word.cues & _GRAMMAR:
        return bool(cues_before & LOCATIVE)
    return not cues_before & INDEFINITE and bool(not word.is_english or following.cues & ARTICLE)


def _end_of_name(words: list[_Word], at: int, most: int, mapped: dict[int, int]) -> int:
    """The byte at which the proper words after a type end, or 0 if there are none."""
    end = 0
    for following in range(at + 1, min(len(words), at + 2 + _MOST_WORDS)):
        word = words[following]
        if most <= 0 or not _adjoins(words, following) or (end and word.flags & (SENTENCE_START | HASHTAG)):
            break
        if word.start in mapped and most == 1:
            return mapped[word.start]
        if word.is_proper or (word.plain in _types().titles and not word.plain.isascii()):
            end, most = word.end, most - (word.plain not in _types().titles)
        elif most == 1 or not word.cues & ARTICLE:
            break
    return end


def _pointed_at(words: list[_Word], at: int) -> Span | None:
    """A word that no list knows, after "in" or "near"."""
    word = words[at]
    if not at or word.rarity < _UNLISTED_RARITY or not word.is_proper or word.is_personal or word.has_no_case:
        return None
    is_plain = not word.flags & (ALL_CAPS | NUMBER) and (word.flags & HASHTAG or not word.flags & AFTER_PUNCTUATION)
    if not (words[at - 1].cues & LOCATIVE and is_plain and word.plain.isalpha()):
        return None
    while at + 1 < len(words) and words[at + 1].gap == "-" and words[at + 1].is_proper:
        at += 1
    return Span(word.start, words[at].end, "other")
