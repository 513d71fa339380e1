"""Pages are built as trees of elements, so that no text can become markup."""

from datetime import datetime, tzinfo
from urllib.parse import quote
from xml.etree.ElementTree import Element

Child = Element | str | None


def tag(name: str, /, *children: Child, **attributes: str | float) -> Element:
    """`tag("p.note", ...)` sets a class. An underscore in an attribute's name stands for a hyphen."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), value if isinstance(value, str) else f"{round(value, 1):g}")
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif child:
            element.text = (element.text or "") + child
    return element


def drawing(kind: str, width: float, height: float, label: str, *shapes: Child) -> Element:
    return tag(f"svg.{kind}", *shapes, viewBox=f"0 0 {width} {height}", role="group", aria_label=label)


def badge(severity: str) -> Element:
    return tag(f"span.badge.{severity}", severity)


def moment(time: datetime | None, zone: tzinfo | None) -> str:
    return f"{(local := time.astimezone(zone)).day} {local:%b %Y %H:%M}" if time else ""


def event_path(event_id: str) -> str:
    """Relative to the live page, so that it holds behind a proxy that adds a prefix."""
    return f"e/{quote(event_id, safe='')}"
