"""The posts that tell an event best."""

import numpy as np

from localevents.detect.describing.keywords import Keyword
from localevents.detect.tracking.members import Member, meanings
from localevents.detect.voices import TERMS_BY_CHANCE

EXAMPLES = 5
ON_THE_SUBJECT = 0.25

# What a post's merit gains or loses, where sounding wholly like a happening is worth 1.
KEYWORD, SECOND_HAND, TRUSTED, HARM, CENTRAL = 0.25, -0.3, 1.0, 0.5, 0.5
LIKE_A_CHOSEN_ONE, BY_A_CHOSEN_AUTHOR = -0.15, -0.5
NEAR_COPY = 0.7  # the share of their terms that two posts have in common


def examples(members: list[Member], words: list[Keyword]) -> list[Member]:
    """The earliest post that is on the subject, then central, telling ones by other people that add something new."""
    if not (members := [member for member in members if member.may_be_quoted]):
        return []
    meaning = meanings(members)
    likeness = np.einsum("ik,jk->ij", meaning, meaning)
    keys = {word.key for word in words if word.people > 1}
    own_keys = [{term.key for term in member.terms} for member in members]
    telling = [
        _telling(member) + KEYWORD * min(len(keys & own), 2) for member, own in zip(members, own_keys, strict=True)
    ]
    merit = (np.array(telling) + CENTRAL * likeness.mean(axis=1)).tolist()
    left = list(range(len(members)))
    pick = min(left, key=lambda index: (telling[index] < min(ON_THE_SUBJECT, max(telling)), members[index].time))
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
            merit[index] += LIKE_A_CHOSEN_ONE * alike[index] + BY_A_CHOSEN_AUTHOR * (
                members[index].voice == members[pick].voice
            )
        pick = max(left, key=merit.__getitem__, default=pick)
    return picked


def _telling(member: Member) -> float:
    told = member.claim.live * (1 + HARM * member.claim.hurt) if member.claim else member.happening
    return told + SECOND_HAND * member.is_second_hand + TRUSTED * member.is_trusted


def _near_copies(a: set[int], b: set[int]) -> bool:
    return len(a & b) >= max(TERMS_BY_CHANCE, NEAR_COPY * min(len(a), len(b)))
