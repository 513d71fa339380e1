"""What a desk has done about an event, and what it should know at a glance. Plain text, as in `phrases`."""

from collections.abc import Sequence

from localevents.records import Basis, Development, Event
from localevents.store.journal import Entry
from localevents.store.queries import Handover, Note
from localevents.text.display import one_line

_BASES: dict[Basis, str] = {"official": "official", "witnesses": "witnesses", "reports": "second hand"}
# What was done, and what is said when it was undone.
_DEEDS = {
    "verdict": ("Marked {}", "Verdict withdrawn"),
    "note": ("Note: {}", "Notes cleared"),
    "acknowledged": ("Acknowledged", "No longer acknowledged"),
    "assigned": ("Assigned to {}", "No longer assigned"),
    "title": ("Title corrected to “{}”", ""),
    "category": ("Category corrected to {}", ""),
    "position": ("Position corrected to {}", ""),
    "merged": ("Merged into {}", ""),
}


def marks(event: Event) -> list[str]:
    """What it rests on, and each reason for more or less trust, in a word or two."""
    flags = {
        "second source": event.confirmed and event.basis != "official",
        "disputed": event.disputed,
        "late": event.late,
        "position approximate": event.approximate,
    }
    return [_BASES[event.basis], *(mark for mark, holds in flags.items() if holds)]


def handling(handover: Handover) -> str:
    """Such as "Confirmed, acknowledged by Ann, assigned to Sam"; empty if nobody has done any of these."""
    parts = (
        handover.verdict,
        handover.acknowledged_by and f"acknowledged by {handover.acknowledged_by}",
        handover.assigned_to and f"assigned to {handover.assigned_to}",
    )
    line = one_line(", ".join(filter(None, parts)))
    return line[:1].upper() + line[1:]


def deed(entry: Entry) -> str:
    done, undone = _DEEDS[entry.action]
    return one_line(done.format(entry.value)) if entry.value else undone


def signed(note: Note) -> str:
    return f"{note.name}: {note.text}" if note.name else note.text


def development(turn: Development) -> str:
    named = turn.place.partition(",")[0].casefold() in turn.title.casefold()
    return one_line(turn.title if named else f"{turn.title} ({turn.place})", 300)


def development_groups(turns: Sequence[Development]) -> dict[str, list[Development]]:
    """Under their headings, with calls for help first, and the latest first in each."""
    headings = {"help": "Calls for help", "development": "Developments"}
    groups = {heading: [turn for turn in reversed(turns) if turn.kind == kind] for kind, heading in headings.items()}
    return {heading: group for heading, group in groups.items() if group}


def districts(event: Event) -> str:
    busiest = sorted(event.districts.items(), key=lambda district: -district[1])
    return "; ".join(f"{one_line(name, 60)} ({posts:,})" for name, posts in busiest)
