"""What people can do to a database's events and lists, and how it is done when no daemon holds the file."""

from datetime import datetime
from pathlib import Path

from localevents.records import Revision
from localevents.store import journal
from localevents.store.corrections import Correction, Merger, merge_stored, record_correction
from localevents.store.database import Connection, explained, open_for_writing, transaction
from localevents.store.event_rows import EventRows
from localevents.store.rules import Rule, set_rule
from localevents.store.schema import break_lineage
from localevents.store.verdicts import Judgement, record_judgement

EventAction = Judgement | Correction | Merger


def act_in_file(path: Path, event_id: str, action: EventAction) -> None:
    with explained(path), open_for_writing(path) as connection, transaction(connection):
        match action:
            case Judgement():
                record_judgement(connection, event_id, action)
            case Correction():
                store_correction(EventRows(connection, None), event_id, action, None, connection)
            case Merger():
                revisions = merge_stored(connection, event_id, action.into, None)
                store_merger(EventRows(connection, None), event_id, action, revisions, connection)
                break_lineage(connection)


def store_correction(
    rows: EventRows, event_id: str, correction: Correction, now: datetime | None, connection: Connection
) -> None:
    rows.store_by_hand(connection, [record_correction(connection, event_id, correction, now)])


def store_merger(
    rows: EventRows, event_id: str, merger: Merger, revisions: list[Revision], connection: Connection
) -> None:
    rows.store_by_hand(connection, revisions)
    journal.record(connection, event_id, merger.name, {"merged": merger.into})


def set_rule_in_file(path: Path, rule: Rule) -> None:
    with explained(path), open_for_writing(path) as connection, transaction(connection):
        set_rule(connection, rule)
