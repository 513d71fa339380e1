"""The names that local people use for places which the map lacks, so that the user can add them."""

from collections import deque
from collections.abc import Container

from localevents.geo.lexicon import LOCATIVE, STREET_AFTER, about, shipped_lexicon
from localevents.text.display import one_line
from localevents.text.reading import Reading
from localevents.text.words import AFTER_PUNCTUATION, EMOJI, LINK, MENTION, NUMBER, spelling

USES_KEPT, SHOWN = 5000, 10
FEWEST_PEOPLE = 2
NAME_RARITY, STREET_NAME_RARITY = 5.5, 4.0  # "in Harehills" and "on Vicar Lane", but not "in trouble"


class UnplacedNames:
    """It changes no result, and is not saved."""

    def __init__(self) -> None:
        self._uses: deque[tuple[int, int, str]] = deque(maxlen=USES_KEPT)

    def note(self, seq: int, author: int, reading: Reading, row: int, placed: list[tuple[int, int]]) -> None:
        words, end = reading.words, int(reading.words.offsets[row + 1])

        def cues(at: int) -> int:
            return int(about(shipped_lexicon(), words.hashes[at])["cues"]) if at < end else 0

        for at in range(words.offsets[row] + 1, end):
            if reading.rarity[at] < STREET_NAME_RARITY or any(first <= at < last for first, last in placed):
                continue
            if words.flags[at] & (MENTION | LINK | EMOJI | NUMBER | AFTER_PUNCTUATION):
                continue
            if cues(at + 1) & STREET_AFTER:
                self._uses.append((seq, author, f"{spelling(words, at)} {spelling(words, at + 1)}"))
            elif reading.rarity[at] >= NAME_RARITY and cues(at - 1) & LOCATIVE:
                self._uses.append((seq, author, spelling(words, at)))

    def commonest(self) -> list[tuple[str, int]]:
        """Each with the number of people who used it."""
        users: dict[str, set[int]] = {}
        for _, author, name in list(self._uses):
            users.setdefault(one_line(name.title(), 40), set()).add(author)
        counted = [(name, len(people)) for name, people in users.items() if len(people) >= FEWEST_PEOPLE]
        return sorted(counted, key=lambda pair: (-pair[1], pair[0]))[:SHOWN]

    def forget(self, seqs: Container[int]) -> None:
        self._uses = deque((use for use in self._uses if use[0] not in seqs), USES_KEPT)
