"""An event in words, for every output that people read. The results are plain text, for each format to escape."""

import math
from datetime import datetime
from urllib.parse import quote

from localevents.records import Event
from localevents.sinks.notices import Match, Notice
from localevents.text.display import one_line

CAVEAT = "Found automatically in social posts, and not verified."
LONGEST_LINK = 500

_LEADS = {
    "escalated": "Escalated: ",
    "reclassified": "Update: ",
    "ended": "Ended: ",
    "resumed": "Resumed: ",
    "merged": "Merged: ",
    "retracted": "Retracted: ",
}


def headline(notice: Notice, longest: int) -> str:
    return one_line(_LEADS.get(notice.reason, "") + notice.event.title, longest)


def summary(notice: Notice) -> list[str]:
    """A few short lines: what and where, how sure, and why it was sent."""
    event = notice.event
    if notice.reason == "retracted":
        return [f"The earlier alert for {one_line(event.place, 120)} no longer stands."]
    lines = [
        f"{event.category.capitalize()}, {event.severity} severity. {where(event)}.",
        f"{size(event)} since {moment(event.started_at)}. Score {event.score:.0%}.",
    ]
    if event.signals:
        lines.append(one_line(f"Evidence: {evidence(event)}.", 300))
    if notice.watches:
        lines.append(one_line(f"Watch: {', '.join(map(_watch, notice.watches))}.", 200))
    return lines


def placed_title(event: Event) -> str:
    named = event.place.partition(",")[0].casefold() in event.title.casefold()
    return event.title if named else f"{event.title} ({event.place})"


def evidence(event: Event) -> str:
    return "; ".join(signal.summary for signal in event.signals.values())


def where(event: Event) -> str:
    return f"{one_line(event.place, 120) or position(event)}, within {length(event.radius_m)}"


def position(event: Event) -> str:
    return f"{event.latitude:.4f}, {event.longitude:.4f}"


def size(event: Event) -> str:
    people = "1 person" if event.authors == 1 else f"{event.authors:,} people"
    return f"{people}, {event.posts:,} post{'' if event.posts == 1 else 's'}"


def length(metres: float) -> str:
    return f"{round(metres, -1):.0f} m" if metres < 995 else f"{metres / 1000:,.1f} km"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %H:%M} UTC"


def map_link(event: Event) -> str:
    latitude, longitude = f"{event.latitude:.5f}", f"{event.longitude:.5f}"
    zoom = min(16, round(math.log2(2e7 / max(event.radius_m, 1))))  # shows the whole extent
    return f"https://www.openstreetmap.org/?mlat={latitude}&mlon={longitude}#map={zoom}/{latitude}/{longitude}"


def link(url: str | None) -> str | None:
    """A post's address, if it is one on the web, with nothing left in it that any format reads as markup."""
    if url and url.lower().startswith(("https://", "http://")):
        safe = quote(url, safe="%/:?#@&=+,;!$")
        return safe if len(safe) <= LONGEST_LINK else None
    return None


def _watch(match: Match) -> str:
    return match.name if match.distance_m is None else f"{match.name} ({length(match.distance_m)} away)"
