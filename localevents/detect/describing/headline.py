"""A title that an editor could read aloud: what and where, then at most a short phrase from the best post."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa

from localevents.detect.admission import FIRST_GATHERING
from localevents.detect.describing.keywords import NAME_RARITY, Keyword, repeats
from localevents.detect.tracking.members import Member
from localevents.geo.lexicon import TITLE, about, shipped_lexicon
from localevents.records import CATEGORIES, Category
from localevents.text.display import one_line
from localevents.text.reader import claim_of
from localevents.text.reading import Reading, read
from localevents.text.titles import APPROXIMATELY, NOUNS, placed
from localevents.text.words import ALL_CAPS, CAPITALISED, CHARACTER_PAIR, SENTENCE_START, spelling

LONGEST_TITLE, LONGEST_PHRASE = 140, 72
FEWEST_WORDS = 4
CLAUSES_READ = 3
TELLING = 0.55  # the chance that a phrase, by itself, tells of this kind of happening
OCCASION_AMONG, SHORTEST_TAG = 3, 3  # keywords, and letters
NAMES_AN_OCCASION = 0.6  # the word table's chance of one kind of crowd
PERSON = 110  # of 255: how much a word is a person's name

CHECK_IN = re.compile(r"(?:(?:^|[\s(])@ |I'm at )([^()@#,…\n]{3,50}?)(?= in | w/| - | \(|\)|,|\s*http|\s*$)")
# A full stop ends a clause unless it ends a short form such as "St." or "Avda.".
_BREAK = re.compile(
    r"(?<=[^\W\d_]{4})(?<!Avda)\.\s|(?<=\b[a-z]{3})\.\s|(?<=\b(?:is|it|up|us|me|go))\.\s|[!;:|\n…。！，]+(?!\d)|\.{2,}|\s[-–—@]\s|\S*(?:://|\.\w+/)\S*"
)
_UNFIT = re.compile(
    r"[?¿？@<>{}()\[\]\"“”]|\b(fuck|shit|wtf|omg|lmao|lol|damn|mierda|joder|putain|merd[ae]|schei(ß|ss)|caralho|cazzo)",
    re.I,
)
_FILLERS = "um+|hmm+|oh and|oh no|oh|ok so|okay|ok|wow|whoa|tbh|honestly|yeah|yes|ugh|krass|äh|naja|pues|oye|bah|euh"
_EDGES = re.compile(rf"^\W*(?:(?:{_FILLERS}),? )*\W*|\W+$", re.I)
# A clause that begins so leans on a sentence that the title leaves out.
_FRAGMENT = re.compile(r"\W*(it|he|she|like|ja|nein|hij|zij|ele|ela|elle|lui)[ .]", re.I)
_GERMAN = re.compile(r"\b(der|die|das|und|ist|im|am|auf|nach|bei|ein|eine)\b")  # where every noun has a capital


def head(noun: str, place: str, members: list[Member], *, is_a_spot: bool = False) -> str:
    """Such as "Fire in Ironbound, Newark" or "Concert at The Stone Pony, Asbury Park"."""
    parts = APPROXIMATELY.sub("", place).split(", ")
    if (venue := _venue(members)) and venue not in parts:
        place, is_a_spot = ", ".join([venue, *(part for part in parts if not repeats(part, venue))]), True
    is_a_spot |= place.endswith(" Airport") and not APPROXIMATELY.match(place)
    return (f"{noun} at {place}" if is_a_spot else placed(noun, place)).replace(": ", " ")


def title(head: str, phrase: str) -> str:
    return one_line(
        f"{head}: {phrase}" if phrase and len(head) + len(phrase) < LONGEST_TITLE - 1 else head, LONGEST_TITLE
    )


def occasion(words: list[Keyword], category: Category, head: str) -> str:
    """What a crowd calls its occasion: a hashtag, a name or a word such as "parade", that several of them use."""
    shared = [word.spelling for word in words[:OCCASION_AMONG] if word.people > 1 and not repeats(word.spelling, head)]
    shared = [each for each in shared if not _UNFIT.search(each) and not repeats(each, NOUNS[category])]
    if tag := next((each for each in shared if each.startswith("#") and len(each) > SHORTEST_TAG), ""):
        return tag
    reading = read(pa.array(shared, pa.string()))
    for row, each in enumerate(shared):
        is_a_title = " " in each and each.istitle()
        is_telling = reading.categories[row, FIRST_GATHERING:-1].max() >= NAMES_AN_OCCASION and not each.startswith("#")
        is_telling &= category == "gathering" or " " in each  # "Concert: music" adds nothing
        # Whoever a concert's audience names together is on its stage.
        if (is_a_title and category == "concert") or (
            (is_a_title or is_telling) and not _names_a_person(reading, row, each, head)
        ):
            return each
    return ""


def best_phrase(members: list[Member], category: Category, head: str) -> str:
    """A clause of one of these posts that says what is happening or how grave it is, and names no person, if any."""
    owned = [(member, clause) for member in members for clause in _clauses(member.text.decode(errors="ignore"))]
    if not owned:
        return ""
    reading = read(pa.array([clause for _, clause in owned]))
    sizes, column = np.diff(reading.words.offsets), CATEGORIES.index(category)
    fit = [
        row
        for row, (_, clause) in enumerate(owned)
        if sizes[row] >= FEWEST_WORDS and not _names_a_person(reading, row, clause, head)
    ]

    def promise(row: int) -> float:
        member = owned[row][0]
        whole = member.claim.live * member.claim.categories[column] + member.claim.hurt / 2 if member.claim else 0.0
        return reading.happening[row] * reading.categories[row].max() + whole + member.is_trusted

    claims = ((owned[row][1], claim_of(owned[row][1])) for row in sorted(fit, key=promise, reverse=True)[:CLAUSES_READ])
    telling = (clause for clause, claim in claims if claim.live * max(claim.categories[column], claim.grave) >= TELLING)
    return next(telling, "")


def _clauses(text: str) -> list[str]:
    sentences = _BREAK.split(text[:600])
    pieces = (piece for each in sentences for piece in (each.split(", ") if len(each) > LONGEST_PHRASE else [each]))
    whole = (piece for piece in pieces if not (_UNFIT.search(piece) or _FRAGMENT.match(piece)))
    tidy = (one_line(piece.replace("#", "")) for piece in whole if piece.count("#") < 2)
    return [clause for each in tidy if 0 < len(clause := _EDGES.sub("", each)) <= LONGEST_PHRASE]


def _names_a_person(reading: Reading, row: int, clause: str, head: str) -> bool:
    """Errs towards yes: a title can do without its phrase."""
    words, is_german = reading.words, bool(_GERMAN.search(clause))
    for at in range(words.offsets[row], words.offsets[row + 1]):
        flags, known = words.flags[at], about(shipped_lexicon(), words.hashes[at])
        if flags & CHARACTER_PAIR or spelling(words, at).casefold() in head.casefold():
            continue
        has_capital = flags & (CAPITALISED | ALL_CAPS) == CAPITALISED
        is_a_name = known["person"] >= PERSON and (has_capital or reading.rarity[at] >= NAME_RARITY)
        is_unknown = has_capital and reading.rarity[at] >= NAME_RARITY and known["place"] < PERSON
        stands_out = words.flags[at - 1] & (CAPITALISED | SENTENCE_START) == CAPITALISED or not is_german
        if (
            is_a_name
            or (is_unknown and stands_out and not flags & SENTENCE_START)
            or (has_capital and known["cues"] & TITLE)
        ):
            return True
    return False


def _venue(members: list[Member]) -> str | None:
    """Where a good part of the people checked in."""
    found = (
        (member.voice, CHECK_IN.search(member.text[:600].decode(errors="ignore")))
        for member in members
        if not member.scale and member.may_be_quoted
    )
    venues = Counter({voice: match[1].strip() for voice, match in found if match}.values())
    people = len({member.voice for member in members})
    return next((venue for venue, count in venues.most_common(1) if count >= max(2, people / 6)), None)
