"""Pages are built as trees of elements, so that no text can become markup."""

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
