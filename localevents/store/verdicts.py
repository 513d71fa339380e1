"""What people said of an event, and who is seeing to it, kept apart from the machine's score."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from localevents.store.database import Connection
from localevents.store.journal import Name, NoSuchEvent, record, stored_event

__all__ = ["MAX_NOTE", "Judgement", "NoSuchEvent", "Verdict", "record_judgement"]

Verdict = Literal["confirmed", "dismissed", ""]

MAX_NOTE = 10_000
UNNAMED = "someone"


class Judgement(Struct, frozen=True, forbid_unknown_fields=True):
    """None leaves a field as it is, and an empty string clears it. A note is added to the earlier ones."""

    verdict: Verdict | None = None
    note: Annotated[str, Meta(max_length=MAX_NOTE)] | None = None
    acknowledged: bool | None = None
    assigned_to: Name | None = None
    name: Name | None = None  # of whoever says so


def record_judgement(connection: Connection, event_id: str, judgement: Judgement) -> None:
    stored_event(connection, event_id)
    verdict, note, assigned_to = judgement.verdict, judgement.note, judgement.assigned_to
    seen_by = {None: None, False: "", True: judgement.name or UNNAMED}[judgement.acknowledged]
    record(
        connection,
        event_id,
        judgement.name,
        {"verdict": verdict, "note": note, "acknowledged": seen_by, "assigned": assigned_to},
    )
    fields = {"verdict": verdict, "note": note, "acknowledged_by": seen_by, "assigned_to": assigned_to}
    changes = ", ".join(f"{field} = nullif(coalesce(${field}, {field}), '')" for field in fields)
    connection.execute(
        "INSERT INTO verdicts (event_id) SELECT $id WHERE $id NOT IN (SELECT event_id FROM verdicts)", {"id": event_id}
    )
    connection.execute(
        f"UPDATE verdicts SET {changes}, updated_at = now() WHERE event_id = $id", fields | {"id": event_id}
    )
