"""The live page's forms. They work without its script."""

from typing import Any, Literal
from xml.etree.ElementTree import Element

from msgspec import Struct

from localevents.sinks import desk_phrases
from localevents.sinks.report.markup import tag
from localevents.store.queries import Handover
from localevents.store.verdicts import MAX_NOTE, Judgement

Button = Literal["save", "confirm", "dismiss", "undecide", "acknowledge", "release", "unassign"]

LONGEST_NAME = 100

_MEANINGS: dict[Button, dict] = {
    "save": {},
    "confirm": {"verdict": "confirmed"},
    "dismiss": {"verdict": "dismissed"},
    "undecide": {"verdict": ""},
    "acknowledge": {"acknowledged": True},
    "release": {"acknowledged": False},
    "unassign": {"assigned_to": ""},
}


class Filled(Struct, frozen=True, kw_only=True):
    """An event's form, as it is sent or shown. `mistake` says why it was not saved."""

    do: Button = "save"
    name: str = ""
    assigned_to: str = ""
    note: str = ""
    mistake: str = ""

    def judgement(self) -> Judgement:
        """Whichever button is pressed, what was typed is kept."""
        typed = {"name": self.name, "assigned_to": self.assigned_to, "note": self.note.replace("\r\n", "\n")}
        given: dict[str, Any] = {field: text.strip() for field, text in typed.items() if text.strip()}
        return Judgement(**given | _MEANINGS[self.do])


def desk(handover: Handover, form: Filled) -> Element:
    """A button that is already down undoes itself."""
    confirmed, dismissed = handover.verdict == "confirmed", handover.verdict == "dismissed"
    buttons = tag(
        "div.buttons",
        _toggle("Confirm", "undecide" if confirmed else "confirm", confirmed),
        _toggle("Dismiss", "undecide" if dismissed else "dismiss", dismissed),
        _toggle(
            "Acknowledge", "release" if handover.acknowledged_by else "acknowledge", bool(handover.acknowledged_by)
        ),
    )
    state = tag("span.handling", desk_phrases.handling(handover) or "Nobody has seen to this yet.")
    unassign = tag("button.plain", "Unassign", name="do", value="unassign") if handover.assigned_to else None
    return tag(
        "form",
        # Enter in a field presses a form's first button, which must not be Confirm.
        tag("button.unseen", name="do", value="save", tabindex="-1", aria_hidden="true"),
        tag("p.fault", form.mistake, role="alert") if form.mistake else None,
        tag("div", buttons, tag("p", state, unassign), id="verdict", data_live=""),
        tag(
            "div.fields",
            _field("Your name", "name", form.name, autocomplete="name"),
            _field("Assign to", "assigned_to", form.assigned_to, autocomplete="off"),
        ),
        tag("label", "Add a note", tag("textarea", form.note, name="note", rows=2, maxlength=MAX_NOTE)),
        tag("button", "Save", name="do", value="save"),
        method="post",
        id="desk",
    )


def sign_in() -> Element:
    token = tag("input", type="password", name="token", autocomplete="current-password", required="", autofocus="")
    return tag("form", tag("label", "Token", token), tag("button", "Sign in"), method="post")


def _toggle(label: str, does: Button, is_down: bool) -> Element:
    return tag(f"button.{label.lower()}", label, name="do", value=does, aria_pressed=str(is_down).lower())


def _field(label: str, name: str, value: str, autocomplete: str) -> Element:
    return tag("label", label, tag("input", name=name, value=value, maxlength=LONGEST_NAME, autocomplete=autocomplete))
