"""What people said of an event, kept apart from the machine's score."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from localevents.records import UserError
from localevents.store.database import Connection

Verdict = Literal["confirmed", "dismissed", ""]

MAX_NOTE = 10_000


class NoSuchEvent(UserError):
    def __init__(self, event_id: str) -> None:
        super().__init__(f"There is no event {event_id!r}. `localevents events` lists them.")


class Judgement(Struct, frozen=True, forbid_unknown_fields=True):
    """None leaves a field as it is, and an empty string clears it."""

    verdict: Verdict | None = None
    note: Annotated[str, Meta(max_length=MAX_NOTE)] | None = None


def record_judgement(connection: Connection, event_id: str, judgement: Judgement) -> None:
    if not connection.execute("SELECT 1 FROM candidates WHERE id = ?", [event_id]).fetchall():
        raise NoSuchEvent(event_id)
    connection.execute(
        """MERGE INTO verdicts USING (SELECT $id AS event_id) AS judged USING (event_id)
        WHEN MATCHED THEN UPDATE SET
            verdict = nullif(coalesce($verdict, verdict), ''), note = nullif(coalesce($note, note), ''),
            updated_at = now()
        WHEN NOT MATCHED THEN INSERT VALUES ($id, nullif($verdict, ''), nullif($note, ''), now())""",
        {"id": event_id, "verdict": judgement.verdict, "note": judgement.note},
    )
