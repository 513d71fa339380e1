"""Common Alerting Protocol 1.2: a notice as one message, and many as an Atom feed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from localevents.records import EPOCH, Category
from localevents.sinks import phrases
from localevents.sinks.notices import Notice
from localevents.text.display import one_line, printable

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
MEDIA_TYPE = "application/cap+xml"
SENDER = "localevents"

_CATEGORIES: dict[Category, str] = {
    "fire": "Fire",
    "explosion": "Safety",
    "crash": "Transport",
    "crime": "Security",
    "flood": "Met",
    "storm": "Met",
    "earthquake": "Geo",
    "outage": "Infra",
    "transport": "Transport",
    "collapse": "Rescue",
    "hazard": "CBRNE",
    "rescue": "Rescue",
    "protest": "Safety",
}
_SEVERITIES = {"low": "Minor", "medium": "Moderate", "high": "Severe"}


def message(notice: Notice) -> bytes:
    return _document(_alert(notice))


def feed(notices: Sequence[Notice]) -> bytes:
    """A CAP document holds one alert, so several travel as the entries of a feed."""
    root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = max((notice.event.updated_at for notice in notices), default=EPOCH)
    _add(root, id=f"urn:{SENDER}:events", title="Local events", updated=updated.isoformat())
    _add(SubElement(root, "author"), name=SENDER)
    for notice in notices:
        event, entry = notice.event, SubElement(root, "entry")
        title = phrases.headline(notice, 160)
        _add(entry, id=f"urn:{SENDER}:event:{event.id}", title=title, updated=event.updated_at.isoformat())
        SubElement(entry, "content", type=MEDIA_TYPE).append(_alert(notice))
    return _document(root)


def _alert(notice: Notice) -> Element:
    """The order of the elements is the standard's."""
    event = notice.event
    cancelled = event.status in ("merged", "retracted")
    alert = Element("alert", xmlns=NAMESPACE)
    _add(
        alert,
        identifier=f"{event.id}.{event.revision}",
        sender=SENDER,
        sent=_time(event.updated_at),
        status="Test" if notice.reason == "test" else "Actual",
        msgType="Cancel" if cancelled else "Update" if notice.earlier else "Alert",
        source="Social posts",
        scope="Public",
        note=event.merged_into and f"Merged into {event.merged_into}",
        references=" ".join(f"{SENDER},{event.id}.{revision},{_time(sent)}" for revision, sent in notice.earlier),
        incidents=event.id,
    )
    info = SubElement(alert, "info")
    quotes = [f"“{one_line(post.text, 500)}” {phrases.link(post.url) or ''}".rstrip() for post in event.examples]
    _add(
        info,
        category=_CATEGORIES.get(event.category, "Other"),
        event=event.category.capitalize(),
        urgency="Past" if notice.closing else "Unknown" if event.severity == "low" else "Immediate",
        severity=_SEVERITIES[event.severity],
        certainty="Unlikely" if event.status == "retracted" else "Likely" if event.score > 0.5 else "Possible",
        onset=_time(event.started_at),
        expires=_time(event.updated_at) if notice.closing else None,
        senderName=SENDER,
        headline=phrases.headline(notice, 160),
        description="\n".join([*phrases.summary(notice), *quotes, phrases.CAVEAT]),
        web=phrases.map_link(event),
    )
    for name, value in {"score": f"{event.score:.3f}", "authors": event.authors, "posts": event.posts}.items():
        _add(SubElement(info, "parameter"), valueName=name, value=str(value))
    circle = f"{event.latitude:.5f},{event.longitude:.5f} {event.radius_m / 1000:.3f}"
    _add(SubElement(info, "area"), areaDesc=phrases.where(event), circle=circle)
    return alert


def _add(parent: Element, /, **children: str | None) -> None:
    for name, text in children.items():
        if text:
            SubElement(parent, name).text = printable(text)


def _time(time: datetime) -> str:
    """CAP has no fractions and no Z, and writes UTC with a minus."""
    return time.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "-00:00")


def _document(root: Element) -> bytes:
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
