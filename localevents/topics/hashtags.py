"""Tells a hashtag for something that happened from a meme, such as a game in which everyone gives their own answer.

The cues are those in Panagiotou, Katakis and Gunopulos's survey (section 5.2), joined by a fixed rule.
"""

from typing import Literal

import numpy as np

from localevents.topics.corpus import Corpus
from localevents.topics.stories import Story
from localevents.topics.vectors import columns_in

FEWEST_USES = 2
MOST_HASHTAGS = 5
CLEAR_REPORTING = 0.6  # a tag whose posts read this much like reports is an event's without any other cue
CUE_WORTH = 0.15
SLOGAN_LETTERS = 18  # a tag this long is usually a sentence for others to complete
SLOGAN_COST = 0.4


def mark_hashtags(corpus: Corpus, story: Story) -> dict[str, Literal["event", "meme"]]:
    terms, uses = np.unique(columns_in(corpus.hashtags, story.rows), return_counts=True)
    best = np.argsort(-uses, kind="stable")[:MOST_HASHTAGS]
    return {f"#{corpus.spelling(term)}": _kind(corpus, story, term) for term in terms[best[uses[best] >= FEWEST_USES]]}


def _kind(corpus: Corpus, story: Story, term: int) -> Literal["event", "meme"]:
    """Judged on every post with the word during the story. A habit such as #tbt has a long past, and an event none."""
    uses = corpus.usage.posts_with(term)
    before, by_the_end = np.searchsorted(uses, [story.rows[0], story.rows[-1] + 1])
    rows = uses[before:by_the_end]
    is_new = before < len(rows)
    enough = CLEAR_REPORTING - CUE_WORTH * (int(is_new) + int(_share_a_subject(corpus, rows)))
    enough += SLOGAN_COST * (len(corpus.spelling(term)) >= SLOGAN_LETTERS)
    return "event" if corpus.traits.reporting[rows].mean() >= enough else "meme"


def _share_a_subject(corpus: Corpus, rows: np.ndarray) -> bool:
    """Whether different texts with the tag have a word in common outside their hashtags."""
    rows = rows[np.unique(corpus.traits.fingerprint[rows], return_index=True)[1]]
    commonest = np.unique(columns_in(corpus.plain_words, rows), return_counts=True)[1].max(initial=0)
    return commonest >= max(2, 0.25 * len(rows))
