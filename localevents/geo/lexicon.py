"""What is known of single words: how much each is a place's name, a person's or an everyday word, and its cues."""

from functools import cache

import numpy as np

from localevents.compiled import helper
from localevents.geo.names import Names, find, index
from localevents.shipped import load_arrays

# Shares run from 1 to 255, and 0 means unknown.
WORD = np.dtype(
    [
        ("place", np.uint8),
        ("person", np.uint8),
        ("lower_case", np.uint8),
        ("lower_case_in_english", np.uint8),
        ("personal", np.uint8),
        ("cues", np.uint32),
    ]
)
PLACE_LIKE = 80
GIVEN_NAME, SURNAME = 1, 2  # the bits of `personal`

CUES = (
    "locative", "preposition", "travel", "direction", "determiner", "conjunction", "title",
    "settlement", "street", "street_before", "possessive", "happening", "organisation", "venue", "sympathy",
    "article", "indefinite", "short_street", "abbreviation", "crossing", "pronoun", "part_of_region", "region",
    "institution", "incident", "colour", "alert", "rank",
)  # fmt: skip
(
    LOCATIVE, PREPOSITION, TRAVEL, DIRECTION, DETERMINER, CONJUNCTION, TITLE,
    SETTLEMENT, STREET_AFTER, STREET_BEFORE, POSSESSIVE, HAPPENING, ORGANISATION, VENUE_AFTER, SYMPATHY,
    ARTICLE, INDEFINITE, SHORT_STREET, ABBREVIATION, CROSSING_WORD, PRONOUN, PART_OF_REGION, REGION,
    INSTITUTION, INCIDENT, COLOUR, ALERT, RANK,
) = (1 << bit for bit in range(len(CUES)))  # fmt: skip


@cache
def shipped_lexicon() -> Names:
    """An index by word hash. Its last entry is blank, and stands for every other word."""
    arrays = load_arrays("gazetteer-words")
    notable = (arrays["words"]["place"] >= PLACE_LIKE) | (arrays["words"]["cues"] & (HAPPENING | SYMPATHY) != 0)
    return index(arrays["hashes"], np.append(arrays["words"], np.zeros(1, WORD)), np.zeros(0, np.uint8), notable)


@helper
def about(lexicon: Names, word_hash: np.uint64) -> np.void:
    low, high = find(lexicon, word_hash)
    return lexicon.entries[low if high > low else len(lexicon.keys)]


@helper
def cues_of(lexicon: Names, word_hash: np.uint64) -> int:
    return int(about(lexicon, word_hash)["cues"])
