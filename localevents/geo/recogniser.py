"""Judges whether a matching word names a place here, from its case, its neighbours and how common it is."""

from functools import cache
from typing import NamedTuple

import numpy as np

from localevents.compiled import helper, kernel
from localevents.geo.features import (
    AFTER,
    BEFORE,
    FEATURES,
    IS_GIVEN_NAME,
    OTHER_CAPITAL,
    OTHER_GIVEN_NAME,
    OTHER_PLACE_LIKE,
    OTHER_PROPER,
    POST_CAPITALS,
    POST_HAPPENING,
    POST_PRONOUN,
    POST_SHOUTED,
    WORDS_SEEN,
    case_habit,
    describe_name,
    describe_neighbour,
    note_words,
)
from localevents.geo.lexicon import (
    DIRECTION,
    HAPPENING,
    INCIDENT,
    INSTITUTION,
    LOCATIVE,
    PREPOSITION,
    SETTLEMENT,
    STREET_AFTER,
    TRAVEL,
    VENUE_AFTER,
    cues_of,
)
from localevents.geo.mentions import (
    AFTER_NAME,
    AT_VENUE,
    BEFORE_COMMA,
    BESIDE_HAPPENING,
    CASELESS,
    CHECKED_IN,
    COMPOUND,
    IN_REPORT,
    IN_TAG,
    LONG_NAME,
    MEANS_REGION,
    PASSED,
    POINTED_AT,
    QUALIFIED,
    QUALIFIES,
    STANDS_FOR_PEOPLE,
)
from localevents.geo.names import ALIAS, ALLOWED, CODE, LOCATED, QUALIFIER, STEM, STREET_NAME, Names
from localevents.geo.phrases import (
    crosses_a_street,
    follows_street_type,
    is_alert_level,
    is_inside_katakana,
    is_pointed_at_with_article,
    means_region,
    precedes_chinese_street_type,
    precedes_pronoun,
    precedes_unspaced_locative,
)
from localevents.geo.places import COUNTRY, CROSSING, STATE, STATION, TOWN, VENUE, inside
from localevents.shipped import load_arrays
from localevents.text.table import UNKNOWN_RARITY
from localevents.text.words import (
    AFTER_AT,
    AFTER_COMMA,
    ALL_CAPS,
    CAPITALISED,
    CHARACTER_PAIR,
    HASHTAG,
    HASHTAG_PART,
    NUMBER,
    SENTENCE_START,
    Words,
)

HIDDEN = 64
# Log odds that a mention names a place.
CERTAIN, NEVER = 20.0, -12.0
_LIKELY, _SURE = 1.5, 3.0
_CONCEIVABLE, _DOUBTED, _BELIEVED = -3.0, -1.0, 1.0
_FOR_HAPPENING_IN_TAG = 2.5  # #leedsfire
_FOR_OWN_PLACE = 2.0  # the network has learned only of towns, and a long name of a venue is seldom chance
_FOR_PARTICLE = 1.5  # "渋谷で" and "Kampissa": the network sees no "in" that is not a word
_AGAINST_FULL_NAME = 2.0  # "Donna Fargo", "Charlotte Guichard"
_AGAINST_PLAIN_VENUE = 1.0  # "at the mall"
# Rarities: the rarest words that are still everyday ones.
_GRAMMAR_RARITY = 3.2
_COMMONEST_RARITY = 3.6  # "in", "or" and "me", which are also states' codes
_PLAIN_CODE_RARITY = 4.4
_PLAIN_VENUE_RARITY = 5.0
# Shares of a post's words, above which its capitals say nothing.
_HEADLINE_CAPITALS, _SHOUTING = 0.75, 0.5
_UNREAD = 0.7  # the share of unknown words at which a post's language is taken to be unknown
_MOST_QUALIFIERS = 6  # of a name's places, the most famous first
_HYPHEN, _BRACKET = b"-("


class Network(NamedTuple):
    """One hidden layer. `inner` has a row for each feature, then for each slot of `words`, then the biases.

    `words` holds the key of each word that it knows, in the slot of that key's remainder. `outer` ends with its bias.
    """

    inner: np.ndarray
    outer: np.ndarray
    words: np.ndarray


class Seen(NamedTuple):
    """What the network is shown. Training passes a row for each mention; otherwise one row is used again and again."""

    features: np.ndarray
    words: np.ndarray


def nothing_seen(rows: int) -> Seen:
    return Seen(np.zeros((rows, FEATURES), np.float32), np.zeros((rows, WORDS_SEEN), np.uint64))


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
    seen: Seen | None = None,
) -> None:
    """Sets each mention's odds and traits."""
    seen, hidden = seen or nothing_seen(1), np.empty(HIDDEN, np.float32)
    _recognise(network, places, names, lexicon, words, rarity, happening, mentions, offsets, seen, hidden)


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
    seen: Seen,
    hidden: np.ndarray,
) -> None:
    for post in range(len(offsets) - 1):
        if offsets[post] == offsets[post + 1]:
            continue
        begin, end = int(words.offsets[post]), int(words.offsets[post + 1])
        capitals, shouted = case_habit(words.flags, begin, end)
        text_start, in_report = words.text.offsets[post], -1  # not yet known
        text = words.text.data[text_start : words.text.offsets[post + 1]]
        for at in range(offsets[post], offsets[post + 1]):
            mention, row, keys = mentions[at], seen.features[at % len(seen.words)], seen.words[at % len(seen.words)]
            entry, name = names.entries[mention["low"]], names.keys[mention["low"]]
            kind, first, last = places[entry["place"]]["kind"], int(mention["first"]), int(mention["last"])
            describe_name(row, mention, entry, kind, lexicon, words, rarity)
            note_words(keys, name, words, mention, begin, end)
            row[POST_CAPITALS], row[POST_SHOUTED], row[POST_HAPPENING] = capitals, shouted, happening[post]
            row[POST_PRONOUN] = (
                row[IS_GIVEN_NAME] != 0 and kind > COUNTRY and precedes_pronoun(lexicon, words, last, end)
            )
            before = first - 1
            while before >= begin and words.flags[first] & HASHTAG_PART and words.flags[before] & HASHTAG:
                before -= 1
            cues_before = describe_neighbour(row, BEFORE, lexicon, words, rarity, before, before >= begin, first)
            cues_after = describe_neighbour(row, AFTER, lexicon, words, rarity, last, last < end, last)
            odds = _forward(network, row, keys, hidden)
            is_plain = kind < STATION and entry["form"] <= QUALIFIER and last - first < LONG_NAME
            is_plain &= not mention["traits"] and not words.flags[first] & CHARACTER_PAIR
            follows = at > offsets[post] and mentions[at - 1]["last"] == first
            is_followed = at + 1 < offsets[post + 1] and mentions[at + 1]["first"] == last
            if odds < _CONCEIVABLE and is_plain and not (follows or is_followed):
                mention["odds"] = odds  # most matches end here, since no rule below could make places of them
                continue

            own_cues, is_other = cues_of(lexicon, name), False
            if words.flags[first] & CHARACTER_PAIR:
                start, stop = mention["start"] - text_start, mention["end"] - text_start
                is_other = is_inside_katakana(text, start, stop) or precedes_chinese_street_type(text, stop)
                if precedes_unspaced_locative(text, stop):
                    odds, cues_before = odds + _FOR_PARTICLE, LOCATIVE
            if cues_before & DIRECTION and before > begin:
                cues_before |= cues_of(lexicon, words.hashes[before - 1]) & LOCATIVE
            if kind >= STATION and is_pointed_at_with_article(lexicon, words, first, begin, cues_before):
                cues_before |= LOCATIVE
            if cues_before & TRAVEL and entry["form"] == ALIAS and words.ends[before] == words.starts[before] + 1:
                cues_before = LOCATIVE  # "v Praze" is no match against Prague
            mention["traits"] |= _traits(mention, entry, words, own_cues, cues_before, cues_after, shouted, end)
            mention["traits"] |= MEANS_REGION * means_region(lexicon, words, first, begin, cues_before, cues_after)
            if first > begin and words.flags[first] & AFTER_COMMA and words.flags[first - 1] & CAPITALISED:
                mention["traits"] |= AFTER_NAME * (rarity[first - 1] > _PLAIN_CODE_RARITY)
            is_compound = row[AFTER + OTHER_CAPITAL] != 0 and capitals < _HEADLINE_CAPITALS
            if is_compound and not cues_after & (SETTLEMENT | HAPPENING):
                mention["traits"] |= COMPOUND

            if TOWN <= kind < STATION and capitals < _HEADLINE_CAPITALS and not cues_before & LOCATIVE:
                odds -= _AGAINST_FULL_NAME * _is_in_full_name(row)
            is_other |= is_alert_level(own_cues, cues_before, cues_after)
            is_other |= own_cues & INCIDENT != 0  # in Arabic, floods are spelled as Seoul is
            if kind < STATION and not mention["traits"] & IN_TAG:  # "London Road" is not in London
                is_other |= cues_after & STREET_AFTER != 0 or crosses_a_street(lexicon, words, last, end, cues_after)
                is_other |= follows_street_type(lexicon, words, first, begin)
            is_overruled = is_other and entry["form"] != ALLOWED
            mention["odds"] = NEVER if is_overruled else _overrule(odds, mention, entry, kind, words, cues_before)
            if mention["odds"] > _DOUBTED:
                if in_report < 0:
                    in_report = IN_REPORT * _may_be_report(lexicon, words, rarity, begin, end)
                mention["traits"] |= in_report
            if follows:
                _qualify(places, names, words, rarity, mentions[at - 1], mention, shouted < _SHOUTING)


@helper
def _forward(network: Network, row: np.ndarray, keys: np.ndarray, hidden: np.ndarray) -> float:
    for unit in range(HIDDEN):
        hidden[unit] = network.inner[-1, unit]
    for feature in range(FEATURES):
        value = row[feature]
        if value != 0:
            for unit in range(len(hidden)):
                hidden[unit] += value * network.inner[feature, unit]
    for key in keys:
        slot = np.int64(key % np.uint64(len(network.words)))
        if key and network.words[slot] == key:
            for unit in range(len(hidden)):
                hidden[unit] += network.inner[FEATURES + slot, unit]
    odds = float(network.outer[HIDDEN])
    for unit in range(HIDDEN):
        odds += max(hidden[unit], np.float32(0)) * network.outer[unit]
    return odds


@helper
def _is_in_full_name(row: np.ndarray) -> bool:
    has_surname = row[IS_GIVEN_NAME] != 0 and row[AFTER + OTHER_PROPER] != 0 and row[AFTER + OTHER_PLACE_LIKE] < 1
    return has_surname or (row[BEFORE + OTHER_GIVEN_NAME] != 0 and row[BEFORE + OTHER_PLACE_LIKE] < 1)


@helper
def _traits(
    mention: np.void,
    entry: np.void,
    words: Words,
    cues: int,
    cues_before: int,
    cues_after: int,
    shouted: float,
    end: int,
) -> int:
    flags, last = words.flags[mention["first"]], mention["last"]
    is_pointed_at = cues_before & LOCATIVE != 0 or entry["form"] == LOCATED
    traits = CHECKED_IN if flags & AFTER_AT else POINTED_AT if is_pointed_at else 0
    if mention["traits"] & IN_TAG and (cues_after & HAPPENING):
        traits |= BESIDE_HAPPENING
    if last < end and words.flags[last] & AFTER_COMMA:
        traits |= BEFORE_COMMA
    if cues_after & (VENUE_AFTER | SETTLEMENT | HAPPENING):
        traits |= AT_VENUE
    if cues & INSTITUTION:
        traits |= STANDS_FOR_PEOPLE
    if flags & ALL_CAPS and flags & SENTENCE_START and shouted < _SHOUTING and last < end:  # "LONDON (Reuters)"
        traits |= PASSED * (words.text.data[words.starts[last] - 1] == _BRACKET)
    return traits | (PASSED if cues_before & TRAVEL else 0)


@helper
def _overrule(odds: float, mention: np.void, entry: np.void, kind: int, words: Words, cues_before: int) -> float:
    """What the labelled posts cannot teach: they mark no parts of tags, and know no user's gazetteer."""
    form, traits, first, last = entry["form"], mention["traits"], mention["first"], mention["last"]
    flags, has_capital = words.flags[first], (words.flags[first] | words.flags[last - 1]) & CAPITALISED != 0
    if form == ALLOWED or kind == CROSSING:
        return CERTAIN
    if form == STEM or (form == STREET_NAME and _is_no_road_number(words, first, last)):
        return NEVER
    if traits & BESIDE_HAPPENING:
        odds += _FOR_HAPPENING_IN_TAG
        return max(odds, _LIKELY) if form == QUALIFIER and mention["rarity"] > _PLAIN_CODE_RARITY else odds
    if form == QUALIFIER or (form == CODE and traits & IN_TAG and not flags & ALL_CAPS):
        return NEVER
    if form == CODE and words.text.data[mention["end"] - 1] > 0x7F:  # "LÁ" is not LA
        return NEVER
    if form == CODE and not flags & (CAPITALISED | HASHTAG) and mention["rarity"] < _COMMONEST_RARITY:
        return min(odds, _CONCEIVABLE)
    if form == LOCATED and flags & CAPITALISED:
        odds += _FOR_PARTICLE
    if kind == VENUE and not flags & (CAPITALISED | HASHTAG) and mention["rarity"] < _PLAIN_VENUE_RARITY:
        return odds - _AGAINST_PLAIN_VENUE
    if kind >= STATION and (last - first > 1 or flags & ALL_CAPS):
        odds += _FOR_OWN_PLACE
    if form == STREET_NAME:  # with its type, so that "calle Fuencarral" and "Hauptstr." can be nothing else
        is_typed = last - first > 1 or mention["rarity"] > _PLAIN_VENUE_RARITY
        return max(odds, _SURE) if is_typed and (has_capital or cues_before & (LOCATIVE | PREPOSITION)) else odds
    is_long = last - first >= LONG_NAME and flags & words.flags[last - 1] & CAPITALISED != 0 and not flags & ALL_CAPS
    return max(odds, _LIKELY) if is_long and not flags & HASHTAG else odds


@helper
def _is_no_road_number(words: Words, first: int, last: int) -> bool:
    """The A 28 is also Portuguese for "on the 28th", so it needs a hyphen, or a capital inside a sentence."""
    if last - first != 2 or not words.flags[first + 1] & NUMBER or words.ends[first] - words.starts[first] > 2:
        return False
    has_hyphen = words.text.data[words.ends[first]] == _HYPHEN
    return not has_hyphen and words.flags[first] & (CAPITALISED | SENTENCE_START) != CAPITALISED


@helper
def _may_be_report(lexicon: Names, words: Words, rarity: np.ndarray, begin: int, end: int) -> bool:
    """For languages that the word table hardly knows: by a word for an incident, or since nothing can be told."""
    cues = unread = 0
    for at in range(begin, end):
        cues |= cues_of(lexicon, words.hashes[at]) if rarity[at] > _GRAMMAR_RARITY else 0
        unread += rarity[at] >= UNKNOWN_RARITY and words.text.data[words.starts[at]] >= CASELESS
    return cues & INCIDENT != 0 or (end - begin > LONG_NAME and unread > _UNREAD * (end - begin))


@helper
def _qualify(
    places: np.ndarray, names: Names, words: Words, rarity: np.ndarray, name: np.void, region: np.void, is_calm: bool
) -> None:
    """Accepts both halves of "West, TX", though neither need look like a place alone."""
    flags, first = words.flags[region["first"]], words.flags[name["first"]]
    comma, capitalised, rare = flags & AFTER_COMMA != 0, first & CAPITALISED != 0 and is_calm, rarity[region["first"]]
    if flags & (SENTENCE_START | HASHTAG) or names.entries[name["low"]]["form"] == STEM:
        return
    if name["odds"] == NEVER and names.entries[name["low"]]["form"] <= ALIAS:  # "calle de Toledo, España"
        return
    plain_region = region["odds"] > 0 or rare > _PLAIN_CODE_RARITY or (flags & ALL_CAPS != 0 and is_calm)
    plain_pair = plain_region and (comma or capitalised or name["odds"] > _CONCEIVABLE)
    if not plain_pair and name["odds"] < (_DOUBTED if comma else _BELIEVED):
        return
    if not plain_region and not comma and rare < _COMMONEST_RARITY:  # "Springfield in ...", "Portland or ..."
        return
    for outer in range(region["low"], min(region["high"], region["low"] + _MOST_QUALIFIERS)):
        large = names.entries[outer]["place"]
        if places[large]["kind"] <= TOWN:
            for inner in range(name["low"], name["high"]):
                if inside(places, names.entries[inner]["place"], large):
                    if comma or name["odds"] > _DOUBTED or places[large]["kind"] == STATE:
                        name["odds"], region["odds"] = max(name["odds"], _SURE), max(region["odds"], _SURE)
                        name["traits"] |= QUALIFIED
                        region["traits"] |= QUALIFIES
                    return
