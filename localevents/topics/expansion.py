"""Widens a query by the words that burst together with it, and scores posts by the wider query.

Metzler, Cai and Hovy, "Structured Event Retrieval over Microblog Archives" (2012).
"""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from localevents.topics.query import LETTERS, Query, words_of

SPANS = 5  # the hours in which the query is most talked of
FEWEST_VOICES = 3
MOST_WORDS = 8
LEAST_BURSTINESS = 4
LEAST_SHARE_WITH_QUERY = 0.1

_WORD = re.compile(rf"https?://\S+|@\w+|([{LETTERS}]{{3,}})")
_NOT_WORDING = re.compile(r"^rt |https?://\S+|@\w+|\W")


class Hour(NamedTuple):
    number: int
    posts: int
    hits: int


class Sampled(NamedTuple):
    """A post from one of the query's hours, which stands for `weight` posts."""

    text: str
    author: str | None
    hour: int
    hit: bool
    weight: int


def busiest(hours: Sequence[Hour]) -> list[Hour]:
    """Those in which the query has the greatest share of the posts, and at least twice its usual share."""
    share = sum(hour.hits for hour in hours) / max(sum(hour.posts for hour in hours), 1)
    busy = [hour for hour in hours if hour.hits >= max(FEWEST_VOICES, 2 * share * hour.posts)]
    return sorted(busy, key=lambda hour: -hour.hits / (hour.posts + 100))[:SPANS]


def expand(query: Query, hours: Sequence[Hour], during: Sequence[Sampled], others: Sequence[str]) -> dict[str, float]:
    """Words that people use with the query and that burst in its hours, best first, with weights up to 1.

    A word's burstiness is the geometric mean, over those hours, of its share of the hour over its share of `others`.
    """
    words = [_words(post.text) for post in during]
    companions = _companions(query, [(post, used) for post, used in zip(during, words, strict=True) if post.hit])
    by_hour: Counter[tuple[str, int]] = Counter()
    with_query: Counter[str] = Counter()
    for post, used in zip(during, words, strict=True):
        for word in used & companions:
            by_hour[word, post.hour] += post.weight
            with_query[word] += post.weight * post.hit
    usual = Counter(word for text in others for word in _words(text) & companions)

    bursts = {}
    for word in sorted(companions):
        usual_share = (usual[word] + 2) / (len(others) + 2)
        burst = sum(math.log(max(by_hour[word, hour.number] / hour.posts / usual_share, 1)) for hour in hours)
        belongs = with_query[word] >= LEAST_SHARE_WITH_QUERY * sum(by_hour[word, hour.number] for hour in hours)
        if belongs and burst >= len(hours) * math.log(LEAST_BURSTINESS):
            bursts[word] = burst
    best = Counter(bursts).most_common(MOST_WORDS)
    return {word: burst / best[0][1] for word, burst in best}


def relevance(text: str, hit: bool, happening: float, expansion: Mapping[str, float]) -> float:
    """The query counts for 1, expansion words for up to 1 together, and sounding like an event for up to a half.

    Without the query, a post needs two expansion words to score at all.
    """
    extra = sorted(expansion[word] for word in _words(text) & expansion.keys())
    return round(hit + 1 - 0.6 ** sum(extra) + happening / 2, 3) if hit or len(extra) >= 2 else 0


def wording(text: str) -> str:
    """The same for a post and its reposts."""
    return _NOT_WORDING.sub("", text.lower()) or text


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - {""}


def _companions(query: Query, hits: Sequence[tuple[Sampled, set[str]]]) -> set[str]:
    """Words other than the query's that several people use with it, in more than one text."""
    voices: dict[str, set[str]] = {}
    texts: dict[str, set[str]] = {}
    for post, words in hits:
        text = wording(post.text)
        for word in words:
            voices.setdefault(word, set()).add(post.author or text)
            texts.setdefault(word, set()).add(text)
    own = [word.lower() for phrases in query.wanted for phrase in phrases for word in words_of(phrase)]
    shared = {word for word in voices if len(voices[word]) >= FEWEST_VOICES and len(texts[word]) > 1}
    known = {word + plural for word in own for plural in ("", "s", "es")}
    return {word for word in shared - known if not word.isdigit()}
