"""The history of what people did to each event: who, when and what. Rows are only ever added."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from localevents.records import Event, UserError
from localevents.store.database import Connection

Action = Literal["verdict", "note", "acknowledged", "assigned", "title", "category", "position", "merged"]
Name = Annotated[str, Meta(max_length=100)]


class NoSuchEvent(UserError):
    def __init__(self, event_id: str) -> None:
        super().__init__(f"There is no event {event_id!r}. `localevents events` lists them.")


class Entry(Struct, frozen=True):
    event_id: str
    time: datetime  # the wall clock's
    name: str | None
    action: Action
    value: str | None  # None where it was cleared


def stored_event(connection: Connection, event_id: str) -> Event:
    for (event,) in connection.execute("SELECT event FROM candidates WHERE id = ?", [event_id]).fetchall():
        return msgspec.json.decode(event, type=Event)
    raise NoSuchEvent(event_id)


def record(connection: Connection, event_id: str, name: str | None, done: Mapping[Action, str | None]) -> None:
    """Leaves out the actions whose value is None. An empty value is one that was cleared."""
    for action, value in done.items():
        if value is not None:
            row = [event_id, name or None, action, value or None]
            connection.execute("INSERT INTO journal VALUES (?, now(), ?, ?, ?)", row)
