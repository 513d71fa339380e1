"""Confirming, dismissing, acknowledging, assigning and noting."""

from msgspec.structs import replace

from localevents.records import UserError
from localevents.store.verdicts import MAX_NOTE, Judgement, Verdict
from localevents.ui.actions.clerk import Clerk
from localevents.ui.data.views import Listed
from localevents.ui.phrases import quoted, shortened


def judge(clerk: Clerk, listed: Listed, verdict: Verdict) -> None:
    _record(clerk, listed, Judgement(verdict="" if listed.handover.verdict == verdict else verdict))


def acknowledge(clerk: Clerk, listed: Listed) -> None:
    _record(clerk, listed, Judgement(acknowledged=not listed.handover.acknowledged_by))


def assign(clerk: Clerk, listed: Listed) -> None:
    clerk.ask(
        "Assign",
        f"Who sees to {quoted(listed.event.title)}? With no name, nobody does.",
        lambda name: _record(clerk, listed, Judgement(assigned_to=name.strip())),
        shortened(listed.handover.assigned_to or "", 100),
    )


def note(clerk: Clerk, listed: Listed) -> None:
    def accept(text: str) -> None:
        if len(text) > MAX_NOTE:
            raise UserError(f"A note can have up to {MAX_NOTE:,} characters.")
        if text.strip():
            _record(clerk, listed, Judgement(note=text.strip()))

    clerk.ask("Add a note", f"On {quoted(listed.event.title)}. Earlier notes are kept.", accept)


def _record(clerk: Clerk, listed: Listed, judgement: Judgement) -> None:
    clerk.write(lambda reader: reader.judge(listed.event.id, replace(judgement, name=clerk.name)))
