"""Everything that one transaction of the log stores."""

from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa
from msgspec import Struct

from localevents.records import Revision, from_micros
from localevents.store.amendments import apply_edits, erase
from localevents.store.database import Connection, insert
from localevents.store.event_rows import EventRows
from localevents.store.retention import Cutoff, delete_expired
from localevents.store.schema import break_lineage, note_traces


class Batch(Struct, kw_only=True):
    tick: tuple[int, int] | None = None  # the post that it follows, and the time; it precedes the batch's posts
    posts: pa.Table | None = None  # with the table's columns, in its order
    revisions: Sequence[Revision] = ()
    edited: pa.Table | None = None
    erased: pa.Table | None = None
    expired: Cutoff | None = None
    cursors: Mapping[str, str] = {}
    by_hand: Callable[[Connection], None] | None = None  # stores a change to the engine that no post made

    @property
    def amends(self) -> bool:
        """Whether feeding the log to an engine again would no longer give this one."""
        return bool(self.edited or self.erased or self.expired or self.by_hand)

    def store(self, connection: Connection, event_rows: EventRows) -> None:
        if self.tick:
            connection.execute("INSERT INTO ticks VALUES (?, ?)", [self.tick[0], from_micros(self.tick[1])])
        if self.posts:
            insert(connection, "posts", self.posts)
            event_rows.enqueue_posts(connection, self.posts)
        event_rows.store(connection, self.revisions)
        altered = apply_edits(connection, self.edited) if self.edited else []
        altered += erase(connection, self.erased) if self.erased else []
        altered += delete_expired(connection, self.expired) if self.expired else []
        # Sent again, so that the broker's retained copy is replaced.
        active = {event.id: event for event in altered if event.status == "active"}.values()
        event_rows.enqueue(connection, (Revision(event=e, alert=False, first_alert=False, joined=()) for e in active))
        if self.by_hand:
            self.by_hand(connection)
            break_lineage(connection)
        if self.edited or self.erased or self.expired:
            note_traces(connection)
        for name, value in self.cursors.items():
            save_cursor(connection, name, value)


def save_cursor(connection: Connection, name: str, value: str) -> None:
    if connection.execute("UPDATE cursors SET value = ? WHERE name = ?", [value, name]).fetchall() == [(0,)]:
        connection.execute("INSERT INTO cursors VALUES (?, ?)", [name, value])


def read_cursor(connection: Connection, name: str) -> str | None:
    return connection.execute("SELECT max(value) FROM cursors WHERE name = ?", [name]).fetchall()[0][0]
