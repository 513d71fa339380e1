"""What the recogniser's network sees of a name and of the words around it."""

import math

import numpy as np

from localevents.columns import FNV_BASIS, mix
from localevents.compiled import helper
from localevents.geo.lexicon import DETERMINER, GIVEN_NAME, LOCATIVE, SURNAME, about
from localevents.geo.mentions import BESIDE_HAPPENING, CASELESS, NOT_WORDS
from localevents.geo.names import ALIAS, CODE, FAME_STEP, LOCATED, QUALIFIER, Names
from localevents.geo.places import COUNTRY, COUNTY, STATE, STATION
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

# A row holds the name's features, then those of the word before it, then those of the word after it.
(
    FAME, IS_COUNTRY, IS_STATE, IS_COUNTY, IS_SMALL, IS_ALIAS, IS_CODE, IS_LOCATED, NAMESAKES,
    TWO_WORDS, THREE_WORDS, LENGTH, FIRST_CAPITAL, LAST_CAPITAL, IN_CAPITALS, BEGINS_SENTENCE, TAGGED, FOLLOWS_AT,
    HAS_NO_CASE, RARITY, PLACE_LIKE, PERSON_LIKE, IS_PROBED, IS_GIVEN_NAME, IS_SURNAME,
    LOWER_CASE, LOWER_CASE_KNOWN, LOWER_CASE_IN_ENGLISH, LOWER_CASE_IN_ENGLISH_KNOWN,
    POST_CAPITALS, POST_SHOUTED, POST_HAPPENING, POST_PRONOUN, BEFORE,
) = range(34)  # fmt: skip
(
    COMMA_BETWEEN, OTHER_PLACE_LIKE, ADJOINS, OTHER_CAPITAL, OTHER_PERSON_LIKE, OTHER_GIVEN_NAME, OTHER_SURNAME,
    OTHER_RARITY, OTHER_PROPER, OTHER_NUMBER, FIRST_CUE,
) = range(11)  # fmt: skip
_SEEN_CUES = 16  # the first in `CUES`; the others serve rules
AFTER = BEFORE + FIRST_CUE + _SEEN_CUES
FEATURES = AFTER + FIRST_CUE + _SEEN_CUES
# It also sees the very words: two before the name, the name, and two after it.
WORDS_SEEN = 5

# The divisors and offsets below only bring each value near 0. These are on the lexicon's scale of 1 to 255.
_SELDOM_LOWER_CASE, _MOSTLY_LOWER_CASE, _ALWAYS_LOWER_CASE = 60, 128, 200
_RAREST = 7.5  # an unknown word tells no more than a very rare one
_EVERYDAY_IN_TAG, _NAME_IN_TAG = 3.5, 5.2  # rarities


@helper
def case_habit(flags: np.ndarray, begin: int, end: int) -> tuple[float, float]:
    """The shares of a post's words that are capitalised, and in capitals. Capitals tell little in a headline."""
    count, capitals, shouted = 1, 0, 0
    for at in range(begin, end):
        if not flags[at] & (NOT_WORDS | NUMBER | HASHTAG | HASHTAG_PART):
            count += 1
            capitals += flags[at] & CAPITALISED != 0
            shouted += flags[at] & ALL_CAPS != 0
    return capitals / count, shouted / count


@helper
def describe_name(
    row: np.ndarray, mention: np.void, entry: np.void, kind: int, lexicon: Names, words: Words, rarity: np.ndarray
) -> None:
    """A name of several words is described by its rarest. Also sets the mention's rarity."""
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
    row[FAME] = entry["fame"] * FAME_STEP / 2 - 2.5
    row[IS_COUNTRY] = kind <= COUNTRY
    row[IS_STATE] = kind == STATE
    row[IS_COUNTY] = kind == COUNTY
    row[IS_SMALL] = kind >= STATION
    row[IS_ALIAS] = entry["form"] == ALIAS and not caseless
    row[IS_CODE] = CODE <= entry["form"] <= QUALIFIER
    row[IS_LOCATED] = entry["form"] == LOCATED
    row[NAMESAKES] = math.log(mention["high"] - mention["low"]) / 2
    row[TWO_WORDS] = count > 1
    row[THREE_WORDS] = count > 2
    row[LENGTH] = min(mention["end"] - mention["start"], 10) / 5 - 1
    row[FIRST_CAPITAL] = mute or flags & CAPITALISED != 0
    row[LAST_CAPITAL] = mute or words.flags[last - 1] & CAPITALISED != 0
    row[IN_CAPITALS] = flags & ALL_CAPS != 0 and not mute
    row[BEGINS_SENTENCE] = mute or flags & SENTENCE_START != 0
    row[TAGGED] = flags & (HASHTAG | HASHTAG_PART) != 0
    row[FOLLOWS_AT] = flags & AFTER_AT != 0
    row[HAS_NO_CASE] = caseless
    row[RARITY] = min(rare, _RAREST) / 1.5 - 3.3
    row[PLACE_LIKE] = word["place"] / 128
    row[PERSON_LIKE] = word["person"] / 128
    row[IS_PROBED] = word["place"] > 0
    row[IS_GIVEN_NAME] = count == 1 and word["personal"] & GIVEN_NAME != 0
    row[IS_SURNAME] = count == 1 and word["personal"] & SURNAME != 0
    row[LOWER_CASE] = word["lower_case"] / 128
    row[LOWER_CASE_KNOWN] = word["lower_case"] > 0
    row[LOWER_CASE_IN_ENGLISH] = word["lower_case_in_english"] / 128
    row[LOWER_CASE_IN_ENGLISH_KNOWN] = word["lower_case_in_english"] > 0


@helper
def _rarity_in_tag(word: np.void) -> float:
    """A guess, since only whole words are given a rarity."""
    is_everyday = word["lower_case_in_english"] > _MOSTLY_LOWER_CASE or word["lower_case"] > _ALWAYS_LOWER_CASE
    return _EVERYDAY_IN_TAG if is_everyday else _NAME_IN_TAG


@helper
def describe_neighbour(
    row: np.ndarray, side: int, lexicon: Names, words: Words, rarity: np.ndarray, at: int, exists: bool, later: int
) -> int:
    """Describes the word on one side, BEFORE or AFTER, and returns its cues. `later` is the second of the two."""
    for offset in range(FIRST_CUE + _SEEN_CUES):
        row[side + offset] = 0
    if not exists or words.flags[at] & NOT_WORDS:
        return 0
    word, flags, gap = about(lexicon, words.hashes[at]), words.flags[at], words.flags[later]
    row[side + COMMA_BETWEEN] = gap & AFTER_COMMA != 0
    row[side + OTHER_PLACE_LIKE] = word["place"] / 128
    if gap & AFTER_PUNCTUATION or flags & CHARACTER_PAIR:
        return 0
    capitalised = flags & CAPITALISED != 0 and not flags & HASHTAG
    is_proper = capitalised and word["lower_case_in_english"] <= _SELDOM_LOWER_CASE and not word["cues"]
    row[side + ADJOINS] = 1
    row[side + OTHER_CAPITAL] = capitalised
    row[side + OTHER_PERSON_LIKE] = capitalised * word["person"] / 128
    row[side + OTHER_GIVEN_NAME] = is_proper and word["personal"] & GIVEN_NAME != 0
    row[side + OTHER_SURNAME] = is_proper and word["personal"] & SURNAME != 0
    row[side + OTHER_RARITY] = min(rarity[at], _RAREST) / 3 - 1
    row[side + OTHER_PROPER] = is_proper
    row[side + OTHER_NUMBER] = flags & NUMBER != 0
    cues = int(word["cues"])
    if cues & DETERMINER and words.ends[at] - words.starts[at] == 2 and words.text.data[words.starts[at]] > 0x7F:
        cues = LOCATIVE  # "à", which has the hash of "a"
    for bit in range(_SEEN_CUES):
        row[side + FIRST_CUE + bit] = cues >> bit & 1
    return cues


@helper
def note_words(keys: np.ndarray, name: np.uint64, words: Words, mention: np.void, begin: int, end: int) -> None:
    """Keys for the name, and for each word near it by where it stands. 0 where its clause has no such word."""
    first, last, reach = int(mention["first"]), int(mention["last"]), WORDS_SEEN // 2
    keys[reach] = mix(name, reach)
    goes_back = goes_on = True
    for step in range(1, reach + 1):
        before, after = first - step, last + step - 1
        goes_back = goes_back and before >= begin and not words.flags[before + 1] & AFTER_PUNCTUATION
        goes_on = goes_on and after < end and not words.flags[after] & AFTER_PUNCTUATION
        keys[reach - step] = mix(words.hashes[before], reach - step) if goes_back else np.uint64(0)
        keys[reach + step] = mix(words.hashes[after], reach + step) if goes_on else np.uint64(0)
