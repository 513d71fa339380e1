"""What reading the files came to, for the summary."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from localevents.records import Rejection
from localevents.sources.formats.checks import NOT_UTF8, ROUNDED

FIRST_LINES = 5
MOST_REASONS = 20
_ADVICE = {
    NOT_UTF8: " (for a file in another encoding, add --encoding cp1252 or the like)",
    f"id {ROUNDED}": " (save the column as text, or leave it out with --column id=)",
    f"author {ROUNDED}": " (save the column as text, or name another with --column author=NAME)",
}


@dataclass
class Refused:
    """The lines of one file that were rejected for one reason."""

    first: str  # the first one's reason in full, with its value
    count: int = 0
    lines: list[int] = field(default_factory=list)


@dataclass
class FileReport:
    name: str
    format: str = ""
    posts: int = 0
    refused: dict[str, Refused] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)  # by field
    is_export: bool = False  # of a program whose columns we know
    without_author: int = 0
    passed_over: int = 0
    pair_order: str | None = None  # of the coordinates in a column whose name does not say
    without_zone: int = 0
    order: str | None = None  # of day and month, where dates were written either way
    damage: str | None = None

    @property
    def rejected(self) -> int:
        return sum(refused.count for refused in self.refused.values())

    def reject(self, rejections: Iterable[Rejection]) -> None:
        for rejection in rejections:
            kind = rejection.reason.partition(":")[0]
            if kind not in self.refused and len(self.refused) >= MOST_REASONS:
                kind = "other reasons"
            refused = self.refused.setdefault(kind, Refused(rejection.reason))
            refused.count += 1
            if len(refused.lines) < FIRST_LINES and rejection.line not in refused.lines:
                refused.lines.append(rejection.line)

    def reasons(self) -> list[str]:
        """A phrase for each reason, the commonest first."""
        phrases = []
        for refused in sorted(self.refused.values(), key=lambda refused: -refused.count):
            lines = ", ".join(map(str, refused.lines)) + (", …" if refused.count > len(refused.lines) else "")
            where = f"line {lines}" if refused.count == 1 else f"{refused.count:,} lines ({lines})"
            phrases.append(f"{where}: {refused.first}{_ADVICE.get(refused.first.partition(':')[0], '')}")
        return phrases
