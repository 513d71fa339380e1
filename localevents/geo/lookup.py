"""Shows how the geotagger weighs the places that bear a name."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.geo.gazetteer import Gazetteer, Place
from localevents.geo.lexicon import shipped_lexicon
from localevents.geo.memory import empty_memory
from localevents.geo.mentions import QUALIFIED, find_mentions
from localevents.geo.names import FAME_STEP, FORMS
from localevents.geo.resolver import Context, circle_of, lead_of, nearness_of, support_of
from localevents.settings import Area
from localevents.text.words import split_words


class Weighed(NamedTuple):
    place: Place
    form: str
    fame: float
    support: float  # from a region named after it
    nearness: float  # to the user's area

    @property
    def score(self) -> float:
        return round(self.fame + self.support + self.nearness, 2)


def weigh(gazetteer: Gazetteer, name: str, area: Area | None) -> tuple[list[Weighed], float]:
    """The candidates for "Paris" or "Paris, Texas", best first, and the lead of the best over its rivals elsewhere."""
    places, names, words = gazetteer.places, gazetteer.names, split_words(pa.array([name]))
    rare = np.full(len(words.hashes), 8, np.float32)
    mentions, _ = find_mentions(names, shipped_lexicon(), words, rare)
    if not len(mentions) or (mentions["last"] - mentions["first"]).sum() < len(words.hashes):
        return [], 0.0
    mentions["odds"], mentions["traits"] = 1, QUALIFIED
    entries = names.entries[mentions[0]["low"] : mentions[0]["high"]]
    memory, context = empty_memory(), Context(0, *(math.nan,) * 4, *circle_of(area), np.zeros(0, np.uint64))
    weighed = [
        Weighed(
            gazetteer.place(row),
            FORMS[form],
            round(fame * FAME_STEP, 2),
            round(support_of(places, names, mentions, 0, row), 2),
            nearness_of(places[row], memory, context),
        )
        for row, fame, form in entries.tolist()
    ]
    scores = np.array([candidate.score for candidate in weighed])
    lead = float(lead_of(places, entries, scores, int(scores.argmax())))
    return sorted(weighed, key=lambda candidate: -candidate.score), lead
