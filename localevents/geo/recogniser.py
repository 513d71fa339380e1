"""Judges whether a matching word names a place here, from its case, its neighbours and how common it is."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper, kernel
from localevents.geo.lexicon import (
    CONJUNCTION,
    DETERMINER,
    DIRECTION,
    HAPPENING,
    LOCATIVE,
    SETTLEMENT,
    STREET_AFTER,
    STREET_BEFORE,
    TRAVEL,
    VENUE_AFTER,
    about,
)
from localevents.geo.mentions import (
    AFTER_NAME,
    AT_VENUE,
    BEFORE_COMMA,
    BESIDE_HAPPENING,
    CASELESS,
    CHECKED_IN,
    COMPOUND,
    IN_TAG,
    NOT_WORDS,
    PASSED,
    POINTED_AT,
    QUALIFIED,
    QUALIFIES,
)
from localevents.geo.names import ALIAS, ALLOWED, CODE, FAME_STEP, QUALIFIER, STEM, Names
from localevents.geo.places import COUNTRY, COUNTY, CROSSING, STATE, STATION, TOWN, VENUE, inside
from localevents.shipped import load_arrays
from localevents.text.characters import absorb
from localevents.text.words import (
    AFTER_AT,
    AFTER_COMMA,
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

_NAME_FEATURES, _NEIGHBOUR_FEATURES, _CUE_FEATURES = 27, 7, 14
FEATURES = _NAME_FEATURES + 2 * (_NEIGHBOUR_FEATURES + _CUE_FEATURES)
CAPITALS_FEATURE = _NAME_FEATURES - 3
COMPOUND_FEATURE = _NAME_FEATURES + _NEIGHBOUR_FEATURES + _CUE_FEATURES + 3  # a capitalised word follows directly
HIDDEN = 64
CERTAIN, NEVER = 20.0, -12.0
_PLAIN_CODE_RARITY = 4.4
_PLAIN_VENUE_RARITY = 5.0
_MOST_QUALIFIERS = 6


class Network(NamedTuple):
    """One hidden layer. The last row of `inner` and the last of `outer` are the biases."""

    inner: np.ndarray
    outer: np.ndarray


@cache
def shipped_network() -> Network:
    return Network(**load_arrays("gazetteer-model"))


def recognise(
    network: Network,
    places: np.ndarray,
    names: Names,
    lexicon: Names,
    words: Words,
    rarity: np.ndarray,
    happening: np.ndarray,
    mentions: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray | None = None,
) -> None:
    """Sets each mention's odds and traits. Training passes `features`, to get a row for each mention."""
    rows = np.empty((1, FEATURES), np.float32) if features is None else features
    _recognise(
        network, places, names, lexicon, words, rarity, happening, mentions, offsets, rows, np.empty(HIDDEN, np.float32)
    )


@kernel
def _recognise(
    network: Network,
    places: np.ndarray,
    names: Names,
    lexicon: Names,
    words: Words,
    rarity: np.ndarray,
    happening: np.ndarray,
    mentions: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    hidden: np.ndarray,
) -> None:
    for post in range(len(offsets) - 1):
        if offsets[post] == offsets[post + 1]:
            continue
        begin, end = int(words.offsets[post]), int(words.offsets[post + 1])
        capitals, shouted = _case_habit(words.flags, begin, end)
        for at in range(offsets[post], offsets[post + 1]):
            mention, row = mentions[at], features[at % len(features)]
            entry = names.entries[mention["low"]]
            kind = places[entry["place"]]["kind"]
            _describe_name(row, mention, entry, kind, lexicon, words, rarity)
            row[CAPITALS_FEATURE], row[CAPITALS_FEATURE + 1] = capitals, shouted
            row[CAPITALS_FEATURE + 2] = happening[post]
            first, last = int(mention["first"]), int(mention["last"])
            before = first - 1
            while before >= begin and words.flags[first] & HASHTAG_PART and words.flags[before] & HASHTAG:
                before -= 1
            cues_before = _describe_neighbour(row, 0, lexicon, words, rarity, before, before >= begin, first)
            cues_after = _describe_neighbour(row, 1, lexicon, words, rarity, last, last < end, last)
            if cues_before & DIRECTION and before > begin:
                cues_before |= about(lexicon, words.hashes[before - 1])["cues"] & LOCATIVE
            cues_after |= STREET_AFTER * _crosses_a_street(lexicon, words, last, end, cues_after)
            mention["traits"] |= _traits(mention, words, cues_before, cues_after, shouted, end)
            if first > begin and words.flags[first] & AFTER_COMMA and words.flags[first - 1] & CAPITALISED:
                mention["traits"] |= AFTER_NAME * (rarity[first - 1] > _PLAIN_CODE_RARITY)
            if row[COMPOUND_FEATURE] and capitals < 0.75 and not cues_after & (SETTLEMENT | HAPPENING):
                mention["traits"] |= COMPOUND
            odds = _forward(network, row, hidden)
            mention["odds"] = _overrule(odds, mention, entry, kind, words.flags[first], cues_before, cues_after)
            if words.flags[first] & CHARACTER_PAIR and _is_inside_katakana(words, post, mention):
                mention["odds"] = NEVER
            if at > offsets[post] and mentions[at - 1]["last"] == first:
                _qualify(places, names, words, rarity, mentions[at - 1], mention, shouted)


@helper
def _case_habit(flags: np.ndarray, begin: int, end: int) -> tuple[float, float]:
    """The shares of a post's words that are capitalised, and in capitals. Capitals tell little in a headline."""
    count, capitals, shouted = 1, 0, 0
    for at in range(begin, end):
        if not flags[at] & (NOT_WORDS | NUMBER | HASHTAG | HASHTAG_PART):
            count += 1
            capitals += flags[at] & CAPITALISED != 0
            shouted += flags[at] & ALL_CAPS != 0
    return capitals / count, shouted / count


@helper
def _describe_name(
    row: np.ndarray, mention: np.void, entry: np.void, kind: int, lexicon: Names, words: Words, rarity: np.ndarray
) -> None:
    first, last = int(mention["first"]), int(mention["last"])
    flags, initial = words.flags[first], words.text.data[mention["start"]]
    if flags & HASHTAG:
        last = first + 1
    rarest = first
    for at in range(first + 1, last):
        if rarity[at] > rarity[rarest]:
            rarest = at
    word_hash, rare = words.hashes[rarest], float(rarity[rarest])
    if mention["traits"] & BESIDE_HAPPENING:
        state = FNV_BASIS
        for at in range(mention["start"], mention["end"]):
            state = absorb(state, words.text.data[at] | 0x20)
        word_hash, rare = mix(state, 0), _rarity_in_tag(about(lexicon, mix(state, 0)))
    word = about(lexicon, word_hash)
    mention["rarity"] = rare
    caseless = initial >= CASELESS
    count = 1 if flags & CHARACTER_PAIR and last - first < 3 else last - first
    # Where case cannot speak, the name is judged as if it began a sentence.
    mute = caseless or mention["traits"] & BESIDE_HAPPENING != 0
    row[0] = entry["fame"] * FAME_STEP / 2 - 2.5
    row[1] = kind <= COUNTRY
    row[2] = kind == STATE
    row[3] = kind == COUNTY
    row[4] = entry["form"] == ALIAS and not caseless
    row[5] = CODE <= entry["form"] <= QUALIFIER
    row[6] = count > 1
    row[7] = count > 2
    row[8] = min(mention["end"] - mention["start"], 10) / 5 - 1
    row[9] = mute or flags & CAPITALISED != 0
    row[10] = mute or words.flags[last - 1] & CAPITALISED != 0
    row[11] = flags & ALL_CAPS != 0 and not mute
    row[12] = mute or flags & SENTENCE_START != 0
    row[13] = flags & (HASHTAG | HASHTAG_PART) != 0
    row[14] = flags & AFTER_AT != 0
    row[15] = min(rare, 7.5) / 1.5 - 3.3
    row[16] = word["place"] / 128
    row[17] = word["person"] / 128
    row[18] = word["place"] > 0
    row[19] = word["lower_case"] / 128
    row[20] = word["lower_case"] > 0
    row[21] = word["lower_case_in_english"] / 128
    row[22] = word["lower_case_in_english"] > 0
    row[23] = math.log(mention["high"] - mention["low"]) / 2


@helper
def _rarity_in_tag(word: np.void) -> float:
    """A guess, since only whole words are given a rarity."""
    return 3.5 if word["lower_case_in_english"] > 128 or word["lower_case"] > 200 else 5.2


@helper
def _describe_neighbour(
    row: np.ndarray, side: int, lexicon: Names, words: Words, rarity: np.ndarray, at: int, exists: bool, later: int
) -> int:
    """Describes the word before or after, and returns its cues. `later` is whichever of the two comes second."""
    column = _NAME_FEATURES + side * (_NEIGHBOUR_FEATURES + _CUE_FEATURES)
    for offset in range(_NEIGHBOUR_FEATURES + _CUE_FEATURES):
        row[column + offset] = 0
    if not exists or words.flags[at] & NOT_WORDS:
        return 0
    word, flags, gap = about(lexicon, words.hashes[at]), words.flags[at], words.flags[later]
    row[column] = gap & AFTER_COMMA != 0
    row[column + 1] = word["place"] / 128
    if gap & AFTER_PUNCTUATION or flags & CHARACTER_PAIR:
        return 0
    capitalised = flags & CAPITALISED != 0 and not flags & HASHTAG
    row[column + 2] = 1
    row[column + 3] = capitalised
    row[column + 4] = capitalised * word["person"] / 128
    row[column + 5] = min(rarity[at], 7.5) / 3 - 1
    row[column + 6] = capitalised and not word["lower_case_in_english"] > 60 and not word["cues"]
    cues = int(word["cues"])
    if cues & DETERMINER and words.ends[at] - words.starts[at] == 2 and words.text.data[words.starts[at]] > 0x7F:
        cues = LOCATIVE  # "à", which has the hash of "a"
    for bit in range(_CUE_FEATURES):
        row[column + _NEIGHBOUR_FEATURES + bit] = cues >> bit & 1
    return cues


@helper
def _crosses_a_street(lexicon: Names, words: Words, last: int, end: int, cues_after: int) -> bool:
    """Whether "and Light St" or "& Light St" follows, which makes a street of the name too."""
    is_joined = cues_after & CONJUNCTION != 0
    at = last + is_joined + 1
    if at >= end or words.flags[at] & AFTER_PUNCTUATION:
        return False
    if not is_joined and words.flags[last] & (AFTER_PUNCTUATION | AFTER_COMMA | SENTENCE_START) != AFTER_PUNCTUATION:
        return False
    return about(lexicon, words.hashes[at])["cues"] & STREET_AFTER != 0 and words.flags[at - 1] & CAPITALISED != 0


@helper
def _forward(network: Network, row: np.ndarray, hidden: np.ndarray) -> float:
    for unit in range(HIDDEN):
        hidden[unit] = network.inner[FEATURES, unit]
    for feature in range(FEATURES):
        value = row[feature]
        if value != 0:
            for unit in range(len(hidden)):
                hidden[unit] += value * network.inner[feature, unit]
    odds = float(network.outer[HIDDEN])
    for unit in range(HIDDEN):
        odds += max(hidden[unit], np.float32(0)) * network.outer[unit]
    return odds


@helper
def _traits(mention: np.void, words: Words, cues_before: int, cues_after: int, shouted: float, end: int) -> int:
    flags, last = words.flags[mention["first"]], mention["last"]
    traits = CHECKED_IN if flags & AFTER_AT else POINTED_AT if cues_before & LOCATIVE else 0
    if mention["traits"] & IN_TAG and cues_after & HAPPENING:
        traits |= BESIDE_HAPPENING
    if last < end and words.flags[last] & AFTER_COMMA:
        traits |= BEFORE_COMMA
    if cues_after & (VENUE_AFTER | SETTLEMENT | HAPPENING):
        traits |= AT_VENUE
    if flags & ALL_CAPS and flags & SENTENCE_START and shouted < 0.5 and last < end:  # "LONDON (Reuters)"
        traits |= PASSED * (words.text.data[words.starts[last] - 1] == ord("("))
    return traits | (PASSED if cues_before & TRAVEL else 0)


@helper
def _overrule(
    odds: float, mention: np.void, entry: np.void, kind: int, flags: int, cues_before: int, cues_after: int
) -> float:
    """What the labelled posts cannot teach: they mark no parts of tags, and know no user's gazetteer."""
    form, traits = entry["form"], mention["traits"]
    if form == ALLOWED or kind == CROSSING:
        return CERTAIN
    if form == STEM:
        return NEVER
    if kind < STATION and (cues_after & STREET_AFTER or cues_before & STREET_BEFORE) and not traits & IN_TAG:
        return NEVER  # "London Road" is not in London
    if traits & BESIDE_HAPPENING:
        return max(odds + 2.5, 1.5) if form == QUALIFIER and mention["rarity"] > _PLAIN_CODE_RARITY else odds + 2.5
    if form == QUALIFIER or (form == CODE and traits & IN_TAG and not flags & ALL_CAPS):
        return NEVER
    if kind == VENUE and not flags & (CAPITALISED | HASHTAG) and mention["rarity"] < _PLAIN_VENUE_RARITY:
        return odds - 1.0  # "at the mall"
    return odds + 2.0 if kind >= STATION and (mention["last"] - mention["first"] > 1 or flags & ALL_CAPS) else odds


@helper
def _is_inside_katakana(words: Words, post: int, mention: np.void) -> bool:
    """Japanese writes a foreign word as one run of katakana, so part of a run is no name."""
    begin = words.text.offsets[post]
    text, start, end = (
        words.text.data[begin : words.text.offsets[post + 1]],
        mention["start"] - begin,
        mention["end"] - begin,
    )
    return _is_katakana(text, start) and (_is_katakana(text, start - 3) or _is_katakana(text, end))


@helper
def _is_katakana(data: np.ndarray, at: int) -> bool:
    return 0 <= at < len(data) - 2 and data[at] == 0xE3 and 0x82A1 <= int(data[at + 1]) << 8 | data[at + 2] <= 0x83BA


@helper
def _qualify(
    places: np.ndarray, names: Names, words: Words, rarity: np.ndarray, name: np.void, region: np.void, shouted: float
) -> None:
    """Accepts both halves of "West, TX", though neither need look like a place alone."""
    flags, first = words.flags[region["first"]], words.flags[name["first"]]
    comma, capitalised = flags & AFTER_COMMA != 0, first & CAPITALISED != 0 and shouted < 0.5
    if flags & (SENTENCE_START | HASHTAG) or names.entries[name["low"]]["form"] == STEM:
        return
    plain_region = (
        region["odds"] > 0 or rarity[region["first"]] > _PLAIN_CODE_RARITY or (flags & ALL_CAPS != 0 and shouted < 0.5)
    )
    if not (plain_region and (comma or capitalised or name["odds"] > -3)) and name["odds"] < (-1 if comma else 1):
        return
    if not plain_region and not comma and rarity[region["first"]] < 3.6:  # "Springfield in ...", "Portland or ..."
        return
    for outer in range(region["low"], min(region["high"], region["low"] + _MOST_QUALIFIERS)):
        large = names.entries[outer]["place"]
        if places[large]["kind"] <= TOWN:
            for inner in range(name["low"], name["high"]):
                if inside(places, names.entries[inner]["place"], large):
                    if comma or name["odds"] > -1 or places[large]["kind"] == STATE:
                        name["odds"], region["odds"] = max(name["odds"], 3.0), max(region["odds"], 3.0)
                        name["traits"] |= QUALIFIED
                        region["traits"] |= QUALIFIES
                    return
