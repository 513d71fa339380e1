"""Phrases in which a town's name is something else: "rue de Strasbourg", "Orange alert", "upstate New York"."""

import numpy as np

from localevents.compiled import helper
from localevents.geo.lexicon import (
    ABBREVIATION,
    ALERT,
    ARTICLE,
    COLOUR,
    CONJUNCTION,
    DETERMINER,
    GIVEN_NAME,
    INDEFINITE,
    LOCATIVE,
    PART_OF_REGION,
    PREPOSITION,
    PRONOUN,
    RANK,
    REGION,
    SHORT_STREET,
    STREET_AFTER,
    STREET_BEFORE,
    about,
    cues_of,
)
from localevents.geo.mentions import LONGEST_ABBREVIATION
from localevents.geo.names import Names
from localevents.text.words import AFTER_COMMA, AFTER_PUNCTUATION, CAPITALISED, NUMBER, SENTENCE_START, Words

_MOST_WORDS_AFTER_TYPE = 4  # "Avenida do Brigadeiro Faria Lima"
_PRONOUN_REACH = 3  # words: "Madison and all her family"
_DOT, _SLASH = b"./"


def _packed(characters: str) -> np.ndarray:
    return np.array([int.from_bytes(character.encode()) for character in characters])


# "南京东路" is a street, and "南京路况", Nanjing's traffic, is not.
_SIDES, _ROADS, _NOT_AFTER_ROADS = _packed("东西南北中東大"), _packed("路街道"), _packed("况況头頭上边面道段口线")
_AFTER_PLACES = _packed("でに市区县県")  # "in", and the kinds of town
_CHARACTER_BYTES = 3


@helper
def follows_street_type(lexicon: Names, words: Words, first: int, begin: int) -> bool:
    """Whether only articles, ranks and a person's names stand between a street's type and the word at `first`."""
    has_rank = has_other = has_article = False
    for at in range(first - 1, max(begin, first - 1 - _MOST_WORDS_AFTER_TYPE) - 1, -1):
        word, gap = about(lexicon, words.hashes[at]), words.flags[at + 1]
        cues, mark = word["cues"], words.text.data[words.ends[at]]
        is_short = (
            words.ends[at] - words.starts[at] <= LONGEST_ABBREVIATION or cues & (ABBREVIATION | SHORT_STREET) != 0
        )
        is_cut = is_short and (mark == _DOT or mark == _SLASH)  # noqa: SIM109
        if gap & AFTER_COMMA or (gap & AFTER_PUNCTUATION and not is_cut):
            return False
        if cues & STREET_BEFORE or (cues & SHORT_STREET and is_cut):
            return (has_rank or not has_other) and _begins_a_name(lexicon, words, at, begin, has_article)
        if cues & ARTICLE:
            has_article = True
        elif cues & RANK:
            has_rank = True
        elif not words.flags[at] & CAPITALISED or has_other or has_article:  # "Plaza Mayor de Madrid"
            return False
        else:
            has_other = not word["personal"] & GIVEN_NAME
    return False


@helper
def _begins_a_name(lexicon: Names, words: Words, type_at: int, begin: int, has_article: bool) -> bool:
    """A type does not in "una calle de Madrid" or "Fifth Avenue New York"."""
    if type_at == begin or words.flags[type_at] & AFTER_PUNCTUATION:
        return True
    cues_before, flags = cues_of(lexicon, words.hashes[type_at - 1]), words.flags[type_at - 1]
    if cues_before & INDEFINITE:
        return False
    is_named = flags & NUMBER != 0 or flags & (CAPITALISED | SENTENCE_START) == CAPITALISED
    ends_a_name = is_named and not cues_before and cues_of(lexicon, words.hashes[type_at]) & STREET_AFTER != 0
    return has_article or not ends_a_name


@helper
def precedes_chinese_street_type(text: np.ndarray, at: int) -> bool:
    """`at` is the byte of the post at which a name ends."""
    is_side = _is_one_of(_SIDES, text, at)
    at += _CHARACTER_BYTES * is_side
    return _is_one_of(_ROADS, text, at) and (is_side or not _is_one_of(_NOT_AFTER_ROADS, text, at + _CHARACTER_BYTES))


@helper
def precedes_unspaced_locative(text: np.ndarray, at: int) -> bool:
    return _is_one_of(_AFTER_PLACES, text, at)


@helper
def _is_one_of(characters: np.ndarray, text: np.ndarray, at: int) -> bool:
    found = False
    if at + _CHARACTER_BYTES <= len(text):
        for character in characters:
            found |= character == int(text[at]) << 16 | int(text[at + 1]) << 8 | int(text[at + 2])
    return found


@helper
def crosses_a_street(lexicon: Names, words: Words, last: int, end: int, cues_after: int) -> bool:
    """Whether "and Light St" or "& Light St" follows, which makes a street of the name too."""
    is_joined = cues_after & CONJUNCTION != 0
    at = last + is_joined + 1
    if at >= end or words.flags[at] & AFTER_PUNCTUATION:
        return False
    if not is_joined and words.flags[last] & (AFTER_PUNCTUATION | AFTER_COMMA | SENTENCE_START) != AFTER_PUNCTUATION:
        return False
    return cues_of(lexicon, words.hashes[at]) & STREET_AFTER != 0 and words.flags[at - 1] & CAPITALISED != 0


@helper
def is_alert_level(own_cues: int, cues_before: int, cues_after: int) -> bool:
    return own_cues & COLOUR != 0 and (cues_before | cues_after) & ALERT != 0


@helper
def precedes_pronoun(lexicon: Names, words: Words, last: int, end: int) -> bool:
    found = False
    for at in range(last, min(end, last + _PRONOUN_REACH)):
        found |= cues_of(lexicon, words.hashes[at]) & PRONOUN != 0
    return found


@helper
def means_region(lexicon: Names, words: Words, first: int, begin: int, cues_before: int, cues_after: int) -> bool:
    """As in "upstate New York", "Washington state" and "el estado de Puebla"."""
    if cues_before & (ARTICLE | PREPOSITION) and first - 2 >= begin:
        cues_before = cues_of(lexicon, words.hashes[first - 2])
    return cues_before & (PART_OF_REGION | REGION) != 0 or cues_after & REGION != 0


@helper
def is_pointed_at_with_article(lexicon: Names, words: Words, first: int, begin: int, cues_before: int) -> bool:
    """As in "at the White House"."""
    return (
        cues_before & DETERMINER != 0
        and first - 2 >= begin
        and cues_of(lexicon, words.hashes[first - 2]) & LOCATIVE != 0
    )


@helper
def is_inside_katakana(text: np.ndarray, start: int, end: int) -> bool:
    """Japanese writes a foreign word as one run of katakana, so part of a run is no name."""
    return _is_katakana(text, start) and (_is_katakana(text, start - _CHARACTER_BYTES) or _is_katakana(text, end))


@helper
def _is_katakana(data: np.ndarray, at: int) -> bool:
    return 0 <= at < len(data) - 2 and data[at] == 0xE3 and 0x82A1 <= int(data[at + 1]) << 8 | data[at + 2] <= 0x83BC
