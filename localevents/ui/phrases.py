"""Text, times and amounts as the UI shows them. Times are local."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from localevents.text.display import one_line, printable
from localevents.ui.zone import local

# Joiners, variation selectors and skin tones: terminals disagree on the width of what they build.
_UNCERTAIN_WIDTH = re.compile("[\u200d\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def literal(text: str) -> str:
    """Someone else's text, whole."""
    return _UNCERTAIN_WIDTH.sub("", printable(text)).expandtabs(4)


def shortened(text: str, width: int) -> str:
    """Someone else's text on one line of at most `width` cells."""
    line = _UNCERTAIN_WIDTH.sub("", one_line(text))[: 4 * width]
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def quoted(text: str) -> str:
    return f"“{shortened(text, 40)}”"


def age(elapsed: timedelta) -> str:
    seconds = max(0, int(elapsed.total_seconds()))
    for unit, size, least in (("y", 365 * 86_400, 2), ("d", 86_400, 2), ("h", 3600, 2), ("m", 60, 1)):
        if seconds >= least * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def compact(number: float) -> str:
    """At most four characters and a sign, up to a hundred million."""
    if number < 0:
        return f"-{compact(-number)}"
    if number < 10:
        return f"{number:.2g}" if number >= 0.1 else f"{number:.1g}" if number >= 0.01 else "0"
    if number < 9999.5:
        return f"{number:.0f}"
    return f"{number / 1e3:.0f}k" if number < 999_500 else f"{round(number / 1e6, 1 if number < 9.95e6 else None)}M"


def moment(time: datetime, now: datetime | None = None) -> str:
    """The time of day, and the date too unless it is that of `now`."""
    shown = local(time)
    same_day = now is not None and local(now).date() == shown.date()
    return f"{shown:%H:%M}" if same_day else f"{shown.day} {shown:%b %H:%M}"


def full_moment(time: datetime) -> str:
    shown = local(time)
    return f"{shown:%a} {shown.day} {shown:%b %Y %H:%M:%S %Z}"


def flowed(pieces: Iterable[Text], width: int, gap: Text) -> list[Text]:
    """Lines that break between pieces, never inside one."""
    lines: list[Text] = []
    for piece in pieces:
        if lines and lines[-1].cell_len + gap.cell_len + piece.cell_len <= width:
            lines[-1].append_text(gap).append_text(piece)
        else:
            lines.append(Text.assemble(piece))
    return lines


def folded(text: str) -> str:
    """Without case or accents, for filtering."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
