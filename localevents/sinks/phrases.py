"""An event in words, for every output that people read. The results are plain text, for each format to escape."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from urllib.parse import quote

from localevents.records import Basis, Event, Example
from localevents.sinks.notices import Match, Notice
from localevents.text.display import one_line

CAVEAT = "Found automatically in social posts, and not verified."
LATE = "Its posts arrived long after they were written."
LONGEST_LINK = 500

_LEADS = {
    "escalated": "Escalated: ",
    "reclassified": "Update: ",
    "corrected": "Corrected: ",
    "upheld": "No longer disputed: ",
    "ended": "Ended: ",
    "resumed": "Resumed: ",
    "merged": "Merged: ",
    "retracted": "Retracted: ",
}
_BASES: dict[Basis, str] = {
    "official": "Reported by a trusted account",
    "witnesses": "Told by people on the spot",
    "reports": "Known only at second hand",
}


def headline(notice: Notice, longest: int) -> str:
    event = notice.marked_event
    lead = "Disputed: " if event.disputed and not notice.closing else _LEADS.get(notice.reason, "")
    return one_line("Late: " * event.late + lead + event.title, longest)


def summary(notice: Notice, zone: tzinfo | None = UTC) -> list[str]:
    """A few short lines: how sure, what and where, and why it was sent."""
    event = notice.event
    if notice.reason == "retracted":
        return [f"The earlier alert for {one_line(event.place, 120)} no longer stands."]
    lines = [
        f"{standing(event)} {size(event)} since {moment(event.started_at, zone)}.",
        f"{event.category.capitalize()}, {event.severity} severity. {where(event)}.",
    ]
    if notice.held_s:
        lines.append(f"This message was held up for {duration(notice.held_s)}.")
    elif event.late:
        lines.append(LATE)
    if notice.announced:
        lines.append(one_line(notice.announced, 200))
    if signs := evidence(event):
        lines.append(one_line(f"Evidence: {signs}.", 300))
    if notice.watches:
        lines.append(watches(notice.watches))
    return lines


def standing(event: Event) -> str:
    """What an event rests on, and whether it is borne out or denied."""
    basis = _BASES[event.basis]
    if event.confirmed and event.basis != "official":
        basis += ", and confirmed by another source"
    return f"{basis}. Some of its posts deny it." if event.disputed else f"{basis}."


def watches(matches: Iterable[Match]) -> str:
    return one_line(f"Watch: {', '.join(map(_watch, matches))}.", 200)


def who(post: Example) -> str:
    """Brackets are taken out of a name, so that nobody can pass for trusted by choosing one."""
    name = one_line(re.sub(r"[()]", "", post.author or ""), 40) or "Someone"
    return f"{name} (trusted)" if post.trusted else name


def placed_title(event: Event) -> str:
    named = event.place.partition(",")[0].casefold() in event.title.casefold()
    return event.title if named else f"{event.title} ({event.place})"


def evidence(event: Event) -> str:
    return "; ".join(signal.summary for signal in event.signals.values() if signal.summary)


def where(event: Event) -> str:
    place, reach = one_line(event.place, 120) or position(event), length(event.radius_m)
    return (
        f"Somewhere within {reach} of {place}: the spot is not known"
        if event.approximate
        else f"{place}, within {reach}"
    )


def position(event: Event) -> str:
    return f"{event.latitude:.4f}, {event.longitude:.4f}"


def size(event: Event) -> str:
    people = "1 person" if event.authors == 1 else f"{event.authors:,} people"
    return f"{people}, {event.posts:,} post{'' if event.posts == 1 else 's'}"


def length(metres: float) -> str:
    return f"{round(metres, -1):.0f} m" if metres < 995 else f"{metres / 1000:,.1f} km"


def duration(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def moment(time: datetime, zone: tzinfo | None = UTC) -> str:
    """None is the machine's zone."""
    local = time.astimezone(zone)
    return f"{local.day} {local:%b %H:%M %Z}"


def map_link(event: Event) -> str:
    latitude, longitude = f"{event.latitude:.5f}", f"{event.longitude:.5f}"
    zoom = min(16, round(math.log2(2e7 / max(event.radius_m, 1))))  # shows the whole extent
    marker = "" if event.approximate else f"?mlat={latitude}&mlon={longitude}"
    return f"https://www.openstreetmap.org/{marker}#map={zoom}/{latitude}/{longitude}"


def link(url: str | None) -> str | None:
    """A post's address, if it is one on the web, with nothing left in it that any format reads as markup."""
    if url and url.lower().startswith(("https://", "http://")):
        safe = quote(url, safe="%/:?#@&=+,;!$")
        return safe if len(safe) <= LONGEST_LINK else None
    return None


def _watch(match: Match) -> str:
    return match.name if match.distance_m is None else f"{match.name} ({length(match.distance_m)} away)"
