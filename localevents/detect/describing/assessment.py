"""What an event is and how grave, by what the reader makes of its posts."""

import math
from typing import NamedTuple

import numpy as np

from localevents.detect.categories import TRAITS
from localevents.detect.lessons import Lessons
from localevents.detect.scales import DISTRICT
from localevents.detect.tracking.developments import subject_of
from localevents.detect.tracking.members import Member, meanings
from localevents.detect.tracking.tracked_event import CATEGORY_LEAD, TrackedEvent
from localevents.records import CATEGORIES, INCIDENTS, SEVERITIES, Basis, Category, Severity
from localevents.text.table import TABLE_CATEGORIES

# Reading takes milliseconds, so of posts with coordinates only the most telling are read: some, and more as they grow.
FIRST_READ, READ_FOR_EACH_DOUBLING = 4, 1.5
SOUNDS_LIKE_AN_INCIDENT = 0.3  # the share of the word table's votes below which only words of harm get a post read

TRUSTED_SAY = 3.0  # in witnesses
LIKELY = 0.5
INCIDENT_EVIDENCE, INCIDENT_SHARE = 1.2, 0.3  # witnesses' worth, and their share of the posts that were read
TABLE_SAY = 0.5  # of the reader's, in the category of posts with coordinates
IN_DOUBT = 1.2  # a concert, a match or a protest must lead a plain gathering by this much
SECONDED = 2  # or, without coordinates, be what so many people call it
SHELTER, SHELTER_SHARE = "Shelter", 0.4  # of its people
GRAVE_EVIDENCE, GRAVE_IN_A_CROWD = 0.55, 0.8
TRUSTED_ON_HARM = 1.5  # an authority's notice is drier than a witness's post, and surer
DENIERS = 2
HARM_SUBJECTS = ("Deaths", "Evacuation")  # of developments.toml

_CROWDS = tuple(category for category in TABLE_CATEGORIES if category not in (*INCIDENTS, "other"))
_GATHERING = CATEGORIES.index("gathering")
_NAMED_CROWDS = [CATEGORIES.index(category) for category in _CROWDS if category != "gathering"]
_TABLE_COLUMNS = [CATEGORIES.index(category) for category in TABLE_CATEGORIES]


class Assessment(NamedTuple):
    category: Category
    severity: Severity
    basis: Basis
    confirmed: bool
    disputed: bool


def assess(tracked: TrackedEvent, lessons: Lessons) -> Assessment:
    if tracked.is_alerted and not tracked.by_reports:
        _read_some(tracked)
    read = list({member.seq: member for member in (*tracked.sample, *tracked.read) if member.claim}.values())
    last = tracked.event if tracked.event and tracked.event.detected_at else None
    category = _as_taught(tracked, lessons) or _category(tracked, read, last.category if last else None)
    category = "other" if category in ("flood", *_CROWDS) and is_a_shelter(tracked) else category
    severity = max(
        severity_by_size(category, len(tracked.people)), _severity_by_harm(category, read), key=SEVERITIES.index
    )
    if last and last.category == category:
        severity = max(severity, last.severity, key=SEVERITIES.index)
    vouched = [member for member in read if member.is_trusted and member.read().live >= LIKELY]
    on_the_spot = any(
        member.read().chance("witness", "help") >= LIKELY if member.hearing else not member.is_second_hand
        for member in tracked.sample
        if member.claim or not member.hearing
    )
    sources = {member.source for member in tracked.sample if not member.is_second_hand}
    return Assessment(
        category=category,
        severity=severity,
        basis="official" if vouched else "witnesses" if on_the_spot else "reports",
        confirmed=(bool(vouched) and len(tracked.people) > 1) or len(sources) > 1,
        disputed=_is_disputed([*read, *tracked.denials], vouched, tracked.people),
    )


def severity_by_size(category: Category, people: int) -> Severity:
    return next((severity for least, severity in reversed(TRAITS[category].steps) if people >= least), "low")


def is_a_shelter(tracked: TrackedEvent) -> bool:
    """Its posts are full of the disaster's words, but it is neither that disaster nor an ordinary crowd."""
    people = {member.voice for member in tracked.sample}
    naming = {member.voice for member in tracked.sample if subject_of(member) == SHELTER}
    return len(naming) >= max(2, SHELTER_SHARE * len(people))


def is_plainly_grave(member: Member) -> bool:
    return member.claim is not None and member.claim.live * member.claim.grave >= GRAVE_IN_A_CROWD


def _as_taught(tracked: TrackedEvent, lessons: Lessons) -> Category | None:
    if not (len(lessons.subjects) and tracked.sample):
        return None
    return lessons.category_of(meanings(tracked.sample))


def _read_some(tracked: TrackedEvent) -> None:
    crowd_votes = sum(tracked.votes[TABLE_CATEGORIES.index(category)] for category in _CROWDS)
    is_a_crowd = crowd_votes > (1 - SOUNDS_LIKE_AN_INCIDENT) * sum(tracked.votes)
    readable = [member for member in tracked.sample if not is_a_crowd or subject_of(member) in HARM_SUBJECTS]
    wanted = FIRST_READ + int(READ_FOR_EACH_DOUBLING * math.log2(max(len(tracked.voices) / FIRST_READ, 1)))
    read = {member.fingerprint for member in tracked.read}
    for member in sorted(readable, key=lambda member: (not subject_of(member), -member.happening)):
        if len(read) < wanted and member.fingerprint not in read:
            read.add(member.fingerprint)
            member.read()
            tracked.read.append(member)


def _category(tracked: TrackedEvent, read: list[Member], held: Category | None) -> Category:
    says = [member.read().telling * (TRUSTED_SAY if member.is_trusted else member.weight) for member in read]
    votes = np.dot(says, [member.read().categories for member in read]) if read else np.zeros(len(CATEGORIES))
    if not tracked.by_reports:
        if not tracked.is_alerted:
            return tracked.kind
        # Naming an incident needs evidence of one: a team called Storm is no weather.
        evidence = votes[: len(INCIDENTS)].sum() * (CATEGORY_LEAD if held in INCIDENTS else 1)
        table = np.array(tracked.votes) / max(sum(tracked.votes), 1)
        votes[_TABLE_COLUMNS] += TABLE_SAY * max(len(read), 1) * table
        covers_a_town = tracked.scale >= DISTRICT and TRAITS[tracked.kind].is_widespread  # as no gathering does
        if evidence < max(INCIDENT_EVIDENCE, INCIDENT_SHARE * len(read)) and not covers_a_town:
            votes[: len(INCIDENTS)] = 0
            votes[_GATHERING] = (votes[_GATHERING] + votes[-1] / 2) * IN_DOUBT
    elif not any(member.is_trusted for member in read):
        for crowd in _NAMED_CROWDS:  # one person's word does not make a parade a match
            if len({member.voice for member in read if member.read().category == CATEGORIES[crowd]}) < SECONDED:
                votes[_GATHERING], votes[crowd] = max(votes[_GATHERING], votes[crowd]), 0
    votes[-1] /= CATEGORY_LEAD**2  # "other" says the least
    leader = CATEGORIES[int(votes.argmax())]
    return held if held and votes.max() <= CATEGORY_LEAD * votes[CATEGORIES.index(held)] else leader


def _severity_by_harm(category: Category, read: list[Member]) -> Severity:
    if category not in INCIDENTS and category != "other":
        plain = {each.voice for each in read if is_plainly_grave(each)}
        return "high" if len(plain) >= (SECONDED if category == "protest" else 1) else "low"  # marchers mourn the dead
    # Two posts that half say so are as good as one that is plain, but many faint hints are not.
    grave = (each.read().live * each.read().grave * (TRUSTED_ON_HARM if each.is_trusted else 1) for each in read)
    if sum(sorted(grave)[-2:]) >= GRAVE_EVIDENCE:
        return "high"
    return "medium" if any(each.read().live * each.read().hurt >= LIKELY for each in read) else "low"


def _is_disputed(read: list[Member], vouched: list[Member], people: set[int]) -> bool:
    """One stranger cannot talk an event down. Once a trusted author has borne it out, only another can."""
    denials = [member for member in read if member.read().chance("denial") >= LIKELY]
    if vouched:
        return any(denial.is_trusted and denial.time >= vouched[-1].time for denial in denials)
    return len({each.voice for each in denials}) >= DENIERS or any(
        each.is_trusted or (each.hearing and each.voice in people) for each in denials
    )
