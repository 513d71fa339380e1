"""Common Alerting Protocol 1.2: a notice as one message, and many as an Atom feed."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from localevents.records import EPOCH, Category, Event
from localevents.sinks import phrases
from localevents.sinks.notices import Notice
from localevents.text.display import one_line, printable

if TYPE_CHECKING:
    from localevents.store.reader import Reader

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
MEDIA_TYPE = "application/cap+xml"
PRODUCT = "localevents"
STANDS_FOR = timedelta(hours=12)  # so that no alert outlives a daemon that has died
RENEW_AFTER = STANDS_FOR / 2

Remarks = Sequence[tuple[str, str]]  # further parameters, each a name and a value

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


def sender(reader: "Reader", configured: str | None = None) -> str:
    """The standard wants one that is unique in the world, as a database's id is."""
    [row] = reader.query("SELECT value FROM meta WHERE key = 'id'").to_pylist()
    return configured or f"{PRODUCT}-{row['value']}"


def message(notice: Notice, sender: str) -> bytes:
    return _document(_alert(notice, sender))


def feed(notices: Sequence[Notice], sender: str, remarks: Mapping[str, Remarks] = {}) -> bytes:
    """A CAP document holds one alert, so several travel as the entries of a feed. `remarks` are by event."""
    root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = max((notice.event.updated_at for notice in notices), default=EPOCH)
    _add(root, id=f"urn:{PRODUCT}:events", title="Local events", updated=updated.isoformat())
    _add(SubElement(root, "author"), name=sender)
    for notice in notices:
        event, entry = notice.event, SubElement(root, "entry")
        title = phrases.headline(notice, 160)
        _add(entry, id=f"urn:{PRODUCT}:event:{event.id}", title=title, updated=event.updated_at.isoformat())
        SubElement(entry, "content", type=MEDIA_TYPE).append(_alert(notice, sender, remarks.get(event.id, ())))
    return _document(root)


def _alert(notice: Notice, sender: str, remarks: Remarks = ()) -> Element:
    """The order of the elements is the standard's."""
    event = notice.event
    cancelled = event.status in ("merged", "retracted")
    alert = Element("alert", xmlns=NAMESPACE)
    _add(
        alert,
        identifier=f"{event.id}.{event.revision}",
        sender=sender,
        sent=_time(event.updated_at),
        status="Test" if notice.reason == "test" else "Actual",
        msgType="Cancel" if cancelled else "Update" if notice.earlier else "Alert",
        source="Social posts",
        scope="Public",
        note=event.merged_into and f"Merged into {event.merged_into}",
        references=" ".join(f"{sender},{event.id}.{revision},{_time(sent)}" for revision, sent in notice.earlier),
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
        certainty=_certainty(event),
        onset=_time(event.started_at),
        expires=_time(event.updated_at if notice.closing else event.updated_at + STANDS_FOR),
        senderName=PRODUCT,
        headline=phrases.headline(notice, 160),
        description="\n".join([*phrases.summary(notice), *quotes, phrases.CAVEAT]),
        web=phrases.map_link(event),
    )
    parameters = {"score": f"{event.score:.3f}", "authors": event.authors, "posts": event.posts, "basis": event.basis}
    for name, value in (*parameters.items(), *remarks):
        _add(SubElement(info, "parameter"), valueName=name, value=str(value))
    circle = f"{event.latitude:.5f},{event.longitude:.5f} {event.radius_m / 1000:.3f}"
    _add(SubElement(info, "area"), areaDesc=phrases.where(event), circle=circle)
    return alert


def _certainty(event: Event) -> str:
    """In the standard, `Likely` is a probability above a half."""
    if event.status == "retracted":
        return "Unlikely"
    return "Likely" if event.score > 0.5 and not event.disputed else "Possible"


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
