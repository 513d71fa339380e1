"""What people can do to a database's events and lists, and how it is done when no daemon holds the file."""

from pathlib import Path

from localevents.store import journal
from localevents.store.corrections import Correction, Merger, merge_stored, record_correction
from localevents.store.database import explained, open_for_writing, transaction
from localevents.store.event_rows import EventRows
from localevents.store.rules import Rule, set_rule
from localevents.store.schema import break_lineage
from localevents.store.verdicts import Judgement, record_judgement

EventAction = Judgement | Correction | Merger


def act_in_file(path: Path, event_id: str, action: EventAction) -> None:
    with explained(path), open_for_writing(path) as connection, transaction(connection):
        match action:
            case Judgement():
                return record_judgement(connection, event_id, action)
            case Correction():
                revisions = [record_correction(connection, event_id, action, None)]
            case Merger():
                revisions = merge_stored(connection, event_id, action.into, None)
                journal.record(connection, event_id, action.name, {"merged": action.into})
                break_lineage(connection)
        return EventRows(connection, None).store_by_hand(connection, revisions)


def set_rule_in_file(path: Path, rule: Rule) -> None:
    with explained(path), open_for_writing(path) as connection, transaction(connection):
        set_rule(connection, rule)
