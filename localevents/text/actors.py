"""The accounts and names that a group of posts mentions most."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from localevents.text.display import one_line
from localevents.text.reading import Reading, read
from localevents.text.words import (
    AFTER_PUNCTUATION,
    CAPITALISED,
    HASHTAG,
    HASHTAG_PART,
    MENTION,
    SENTENCE_START,
)

MOST_ACTORS = 5
FEWEST_VOICES = 2
LONGEST_NAME = 4  # words; a longer run of capitals is a headline
LONE_RARITY = 4.4  # "Friday" and "Police" are commoner
PART_RARITY = 3  # "The" and "I" are no part of a name
MOST_CAPITALS = 0.7


def actors(texts: Sequence[bytes], voices: Sequence[int], place: str) -> tuple[str, ...]:
    """Most mentioned first, counting each voice once. The texts are UTF-8. The words of `place` say where, not who."""
    reading = read(pa.array(texts, pa.binary()).view(pa.string()))
    words, data = reading.words, b"".join(texts)
    posts, firsts, lasts = _names(reading)
    users: dict[str, set[int]] = {}
    spellings: dict[str, str] = {}
    for post, start, end in zip(posts.tolist(), words.starts[firsts].tolist(), words.ends[lasts].tolist(), strict=True):
        name = data[start:end].decode(errors="ignore")
        users.setdefault(name.casefold(), set()).add(voices[post])
        spellings.setdefault(name.casefold(), name)
    chosen: list[str] = []
    for key in sorted(users, key=lambda key: (-len(users[key]), -len(key))):
        if len(users[key]) < FEWEST_VOICES or len(chosen) == MOST_ACTORS:
            break
        name = one_line(spellings[key], 60)
        if not any(_within(name, other) or _within(other, name) for other in chosen) and not _within(name, place):
            chosen.append(name)
    return tuple(chosen)


def _within(name: str, text: str) -> bool:
    return set(name.casefold().split()) <= set(text.casefold().replace(",", " ").split())


def _names(reading: Reading) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The post, first word and last word of each mention, and of each run of capitals in a post that has few."""
    flags, sizes = reading.words.flags, np.diff(reading.words.offsets)
    posts = np.repeat(np.arange(len(sizes)), sizes)
    capital = flags & (CAPITALISED | HASHTAG | HASHTAG_PART | MENTION) == CAPITALISED
    is_prose = np.bincount(posts, capital, len(sizes)) <= MOST_CAPITALS * sizes
    in_name = capital & is_prose[posts] & (reading.rarity >= PART_RARITY)
    joined = np.zeros(len(flags) + 1, bool)  # to the word before
    joined[1:-1] = in_name[1:] & in_name[:-1] & (flags[1:] & (AFTER_PUNCTUATION | SENTENCE_START) == 0)
    firsts, lasts = np.flatnonzero(in_name & ~joined[:-1]), np.flatnonzero(in_name & ~joined[1:])
    can_stand_alone = (reading.rarity[firsts] >= LONE_RARITY) & (flags[firsts] & SENTENCE_START == 0)
    kept = np.where(firsts == lasts, can_stand_alone, lasts - firsts < LONGEST_NAME)
    mentions = np.flatnonzero(flags & MENTION)
    firsts, lasts = np.append(mentions, firsts[kept]), np.append(mentions, lasts[kept])
    return posts[firsts], firsts, lasts
