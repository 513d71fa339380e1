"""Everything that one transaction of the log stores."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
from msgspec import Struct

from localevents.records import Revision, from_micros
from localevents.store.amendments import apply_edits, erase
from localevents.store.database import Connection, query_with
from localevents.store.event_rows import EventRows
from localevents.store.retention import Cutoff, delete_expired


class Batch(Struct, kw_only=True):
    tick: tuple[int, int] | None = None  # the post that it follows, and the time; it precedes the batch's posts
    posts: pa.Table | None = None
    revisions: Sequence[Revision] = ()
    edited: pa.Table | None = None
    erased: pa.Table | None = None
    expired: Cutoff | None = None
    cursors: Mapping[str, str] = {}

    @property
    def amends(self) -> bool:
        """Whether it changes posts that the engine has already seen."""
        return bool(self.edited or self.erased or self.expired)

    def store(self, connection: Connection, event_rows: EventRows) -> None:
        if self.tick:
            connection.execute("INSERT INTO ticks VALUES (?, ?)", [self.tick[0], from_micros(self.tick[1])])
        if self.posts:
            query_with(connection, self.posts, "INSERT INTO posts BY NAME FROM given")
        event_rows.store(connection, self.revisions)
        altered = apply_edits(connection, self.edited) if self.edited else []
        altered += erase(connection, self.erased) if self.erased else []
        altered += delete_expired(connection, self.expired) if self.expired else []
        # Sent again, so that the broker's retained copy is replaced.
        active = {event.id: event for event in altered if event.status == "active"}.values()
        event_rows.enqueue(connection, (Revision(event=e, alert=False, first_alert=False, joined=()) for e in active))
        for name, value in self.cursors.items():
            save_cursor(connection, name, value)


def save_cursor(connection: Connection, name: str, value: str) -> None:
    if connection.execute("UPDATE cursors SET value = ? WHERE name = ?", [value, name]).fetchall() == [(0,)]:
        connection.execute("INSERT INTO cursors VALUES (?, ?)", [name, value])


def read_cursor(connection: Connection, name: str) -> str | None:
    return connection.execute("SELECT max(value) FROM cursors WHERE name = ?", [name]).fetchall()[0][0]
