"""The words that set an event's posts apart."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.detect.tracking.members import Member, Term
from localevents.detect.window import NAME, PAIR, TAG, WORD
from localevents.text.display import one_line
from localevents.text.reading import read

KEYWORDS, CONSIDERED = 6, 30
NAME_RARITY = 4.65
LONGEST_PHRASE = 40  # bytes
TAG_BONUS = 1.3  # people choose a hashtag to name the thing
POINTED = 0.45  # a word that is this likely to mean one category is no everyday word
MOST_PEOPLE = 0.6  # an everyday word is a keyword only if this share of them use it

NOT_SPELLING = re.compile(r"[\s#@_'’.-]")


class Keyword(NamedTuple):
    key: int
    people: int
    rate: float
    spelling: str


def keywords(members: list[Member]) -> list[Keyword]:
    """The terms that most set these people apart from the usual talk there, each as the phrase that it is part of."""
    members = [member for member in members if member.may_be_quoted]
    voices: dict[int, set[int]] = {}
    first_use: dict[int, tuple[Member, Term]] = {}
    for member in members:
        for term in member.terms:
            voices.setdefault(term.key, set()).add(member.voice)
            if term.key not in first_use or member.happening > first_use[term.key][0].happening:
                first_use[term.key] = member, term
    shared = {key for key, users in voices.items() if len(users) > 1}

    def worth(key: int) -> float:
        member, term = first_use[key]
        rarity = min(-math.log(term.rate * len(members)), 6) * (TAG_BONUS if term.kind == TAG else 1)
        return rarity * (len(voices[key]) - 0.9 + 0.3 * member.happening)

    # One person's word is a keyword only to fill up a short list, and never if it is somebody's name.
    lone = (
        key for key, (member, term) in first_use.items() if term.kind not in (NAME, PAIR) and member.happening > 0.5
    )
    best = sorted(shared.union(lone), key=lambda key: (-worth(key), key))[:CONSIDERED]
    vague = {key for key, is_vague in zip(best, _vague([first_use[key] for key in best]), strict=True) if is_vague}
    most = max(3, MOST_PEOPLE * len({member.voice for member in members}))
    chosen: list[Keyword] = []
    for key in (key for key in best if key not in vague or len(voices[key]) >= most):
        if len(chosen) == KEYWORDS or worth(key) <= 0 or (key not in shared and len(chosen) >= 3):
            break
        member, term = first_use[key]
        least = max(2, len(voices[key]) / 2)
        spelling = _phrase(member, term, [other for other in member.terms if len(voices[other.key]) >= least])
        if not any(repeats(spelling, other.spelling) for other in chosen):
            chosen.append(Keyword(key, len(voices[key]), term.rate, spelling))
    return chosen


def marks(members: list[Member]) -> set[int]:
    """If these people share a hashtag: all their hashtags, and the other terms that they share."""
    uses = Counter(key for key, _ in {(term.key, member.voice) for member in members for term in member.terms})
    tags = {term.key for member in members for term in member.terms if term.kind == TAG}
    shared = {key for key, people in uses.items() if people > 1}
    return tags | shared if tags & shared else set()


def bare(text: str) -> str:
    """So that "#StonePony" is found in "The Stone Pony"."""
    return NOT_SPELLING.sub("", text).casefold()


def _vague(uses: list[tuple[Member, Term]]) -> list[bool]:
    """Which terms are everyday words that point to no kind of event, such as "seriously"."""
    if not uses:
        return []
    spellings = [member.text[term.start : term.start + term.size].decode(errors="ignore") for member, term in uses]
    reading = read(pa.array(spellings))
    rarity = np.append(reading.rarity, 0)[reading.words.offsets[:-1]]
    everyday = (rarity < NAME_RARITY) & (reading.categories.max(axis=1) < POINTED)
    return [vague and term.kind == WORD for vague, (_, term) in zip(everyday.tolist(), uses, strict=True)]


def repeats(phrase: str, earlier: str) -> bool:
    """Whether one holds the other, or half of the phrase's words are in the earlier one."""
    words = phrase.casefold().split()
    overlaps = 2 * len(set(words).intersection(earlier.casefold().split())) >= len(words)
    return overlaps or bare(phrase) in bare(earlier) or (len(earlier) > 3 and bare(earlier) in bare(phrase))


def _phrase(member: Member, term: Term, shared: list[Term]) -> str:
    """The term with the shared terms that touch it: "jewelry store", or a Chinese name from its character pairs."""
    start, end = term.start, term.start + term.size
    for other in shared + shared[::-1] if term.kind not in (TAG, NAME) else []:
        low, high = min(start, other.start), max(end, other.start + other.size)
        between = member.text[min(end, other.start + other.size) : max(start, other.start)]
        if between in (b"", b" ") and high - low <= LONGEST_PHRASE and (other.kind not in (TAG, NAME) or not between):
            start, end = low, high
    if term.kind != PAIR and member.text[start - 1 : start] in (b"#", b"@") and member.text[start] not in b"#@":
        start -= 1
    return one_line(member.text[start:end].decode(errors="ignore"), LONGEST_PHRASE)
