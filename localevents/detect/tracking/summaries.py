"""An event in words: keywords, a title, and the posts that tell it best."""

import math
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.detect.tracking.members import Member, Term
from localevents.detect.window import NAME, PAIR, TAG, WORD
from localevents.records import Category, Example, from_micros
from localevents.text.actors import actors
from localevents.text.display import one_line
from localevents.text.reading import read

KEYWORDS, CONSIDERED, EXAMPLES = 6, 30, 5
NAME_RARITY = 4.65
LONGEST_PHRASE = 40  # bytes

NOUNS: dict[Category, str] = {
    "fire": "Fire", "explosion": "Explosion", "crash": "Crash", "crime": "Police incident", "flood": "Flooding",
    "storm": "Severe weather", "earthquake": "Earthquake", "outage": "Outage", "transport": "Travel disruption",
    "protest": "Protest", "concert": "Concert", "sport": "Sports event", "gathering": "Gathering",
    "other": "Unusual activity",
}  # fmt: skip
APPROXIMATELY = re.compile("^(near|around|far from) ")
NOT_SPELLING = re.compile(r"[\s#@_'’.-]")
CHECK_IN = re.compile(r"(?:(?:^|[\s(])@ |I'm at )([^()@#,\n]{3,50}?)(?= in | w/| - | \(|\)|,|\s*http|\s*$)")


class Keyword(NamedTuple):
    key: int
    people: int
    rate: float
    spelling: str


def keywords(members: list[Member]) -> list[Keyword]:
    """The terms that most set these people apart from the usual talk there, each as the phrase that it is part of."""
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
        rarity = min(-math.log(term.rate * len(members)), 6) * (1.3 if term.kind == TAG else 1)
        return rarity * (len(voices[key]) - 0.9 + 0.3 * member.happening)

    # One person's word is a keyword only to fill up a short list, and never if it is somebody's name.
    lone = (
        key for key, (member, term) in first_use.items() if term.kind not in (NAME, PAIR) and member.happening > 0.5
    )
    best = sorted(shared.union(lone), key=lambda key: (-worth(key), key))[:CONSIDERED]
    vague = {key for key, is_vague in zip(best, _vague([first_use[key] for key in best]), strict=True) if is_vague}
    most = max(3, 0.6 * len({member.voice for member in members}))
    chosen: list[Keyword] = []
    for key in (key for key in best if key not in vague or len(voices[key]) >= most):
        if len(chosen) == KEYWORDS or worth(key) <= 0 or (key not in shared and len(chosen) >= 3):
            break
        member, term = first_use[key]
        least = max(2, len(voices[key]) / 2)
        spelling = _phrase(member, term, [other for other in member.terms if len(voices[other.key]) >= least])
        if not any(_repeats(spelling, other.spelling) for other in chosen):
            chosen.append(Keyword(key, len(voices[key]), term.rate, spelling))
    return chosen


def marks(members: list[Member]) -> set[int]:
    """If these people share a hashtag: all their hashtags, and the other terms that they share."""
    uses = Counter(key for key, _ in {(term.key, member.voice) for member in members for term in member.terms})
    tags = {term.key for member in members for term in member.terms if term.kind == TAG}
    shared = {key for key, people in uses.items() if people > 1}
    return tags | shared if tags & shared else set()


def _vague(uses: list[tuple[Member, Term]]) -> list[bool]:
    """Which terms are everyday words that point to no kind of event, such as "seriously"."""
    if not uses:
        return []
    spellings = [member.text[term.start : term.start + term.size].decode(errors="ignore") for member, term in uses]
    reading = read(pa.array(spellings))
    rarity = np.append(reading.rarity, 0)[reading.words.offsets[:-1]]
    everyday = (rarity < NAME_RARITY) & (reading.categories.max(axis=1) < 0.45)
    return [vague and term.kind == WORD for vague, (_, term) in zip(everyday.tolist(), uses, strict=True)]


def _repeats(phrase: str, earlier: str) -> bool:
    """Whether one holds the other, or half of the phrase's words are in the earlier one."""
    words = phrase.casefold().split()
    overlaps = 2 * len(set(words).intersection(earlier.casefold().split())) >= len(words)
    return overlaps or _bare(phrase) in _bare(earlier) or (len(earlier) > 3 and _bare(earlier) in _bare(phrase))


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


def title(category: Category, place: str, words: list[Keyword], members: list[Member]) -> str:
    """Such as "Fire in Ironbound, Newark: smoke, warehouse" or "Concert at The Stone Pony, Asbury Park: #3eb"."""
    where = place if APPROXIMATELY.match(place) else f"in {place}"
    parts = APPROXIMATELY.sub("", place).split(", ")
    if (venue := _venue(members)) and venue not in parts:
        around = [part for part in parts if part.casefold() not in venue.casefold()]
        where = f"at {', '.join([venue, *around])}"
    head = f"{NOUNS[category]} {where}"
    fresh = [word for word in words if _bare(word.spelling) not in _bare(head)]
    fresh = [word for word in fresh if not word.spelling.startswith("@")] or fresh
    told = [word.spelling for word in fresh if word.people > 1][:3] or [word.spelling for word in fresh[:2]]
    return one_line(f"{head}: {', '.join(told)}" if told else head, 140)


def _bare(text: str) -> str:
    """So that "#StonePony" is found in "The Stone Pony"."""
    return NOT_SPELLING.sub("", text).casefold()


def _venue(members: list[Member]) -> str | None:
    """Where a good part of the people checked in."""
    found = (
        (member.voice, CHECK_IN.search(member.text[:600].decode(errors="ignore")))
        for member in members
        if not member.scale
    )
    venues = Counter({voice: match[1].strip() for voice, match in found if match}.values())
    people = len({member.voice for member in members})
    return next((venue for venue, count in venues.most_common(1) if count >= max(2, people / 6)), None)


def actors_of(members: list[Member], place: str) -> tuple[str, ...]:
    return actors([member.text for member in members], [member.voice for member in members], place) if members else ()


def examples(members: list[Member], words: list[Keyword]) -> tuple[Example, ...]:
    """The earliest post that is on the subject, then central, telling ones by other people that add something new."""
    meaning = np.frombuffer(b"".join(member.meaning for member in members), np.float32).reshape(len(members), -1)
    likeness = np.einsum("ik,jk->ij", meaning, meaning)
    keys = {word.key for word in words if word.people > 1}
    own_keys = [{term.key for term in member.terms} for member in members]
    telling = [
        member.happening + 0.25 * min(len(keys & own), 2) - 0.3 * member.second_hand
        for member, own in zip(members, own_keys, strict=True)
    ]
    merit = (np.array(telling) + 0.5 * likeness.mean(axis=1)).tolist()
    left = list(range(len(members)))
    pick = min(left, key=lambda index: (telling[index] < min(0.25, max(telling)), members[index].time))
    picked: list[Member] = []
    while left and len(picked) < EXAMPLES:
        picked.append(members[pick])
        left = [
            index for index in left
            if members[index].fingerprint != members[pick].fingerprint
            and not _near_copies(own_keys[index], own_keys[pick])
        ]  # fmt: skip
        alike = likeness[pick].tolist()
        for index in left:
            merit[index] -= 0.15 * alike[index] + 0.5 * (members[index].voice == members[pick].voice)
        pick = max(left, key=merit.__getitem__, default=pick)
    return tuple(_example(member) for member in sorted(picked, key=lambda member: (member.time, member.seq)))


def _near_copies(a: set[int], b: set[int]) -> bool:
    return len(a & b) >= max(4, 0.7 * min(len(a), len(b)))


def _example(member: Member) -> Example:
    id_, url, text = (field.decode(errors="ignore") for field in (member.id, member.url, member.text))
    return Example(id_, from_micros(round(member.time * 1e6)), text, url or None)
