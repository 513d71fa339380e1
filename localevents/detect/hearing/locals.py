"""Who is local. An author earns it by earlier posts, and loses it with time."""

from collections.abc import Container

from msgspec import Struct

from localevents.detect.hearing.spots import either

DAY_S = 86_400.0
HALF_LIFE_S, KEPT_S = 14 * DAY_S, 30 * DAY_S
MOST_AUTHORS = 100_000
POSTS_NOTED = 4  # erasing any of the latest posts that earned a score erases the score


class Standing(Struct, frozen=True, array_like=True, gc=False):
    score: float
    time: float
    seqs: tuple[int, ...]


Locals = dict[int, Standing]  # by a hash of the author, the longest silent first


def locality(known: Locals, author: int, now: float) -> float:
    """The chance that the author lives in the area."""
    standing = known.get(author)
    if standing is None or now - standing.time > KEPT_S:
        return 0.0
    return standing.score * 0.5 ** (max(now - standing.time, 0) / HALF_LIFE_S)


def earned(known: Locals, author: int, now: float, seq: int, gain: float, ceiling: float) -> Standing | None:
    """The author's standing after a post, or None if it adds nothing.

    Each kind of evidence has a ceiling, so that a talkative stranger cannot add up coincidences.
    """
    before = locality(known, author, now)
    if not author or (score := min(either(before, gain), ceiling)) <= before:
        return None
    return Standing(score, now, (*(known[author].seqs if before else ()), seq)[-POSTS_NOTED:])


def note(known: Locals, author: int, standing: Standing, *, evict: bool) -> None:
    known.pop(author, None)
    known[author] = standing
    while evict and (len(known) > MOST_AUTHORS or standing.time - next(iter(known.values())).time > KEPT_S):
        del known[next(iter(known))]


def without(known: Locals, seqs: Container[int]) -> Locals:
    return {author: standing for author, standing in known.items() if not any(seq in seqs for seq in standing.seqs)}
