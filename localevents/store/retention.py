"""Deletes what is older than the retention period. Nothing here runs unless the user sets one."""

from datetime import datetime, timedelta
from typing import NamedTuple

from localevents.records import Event
from localevents.store.database import Connection
from localevents.store.schema import break_lineage
from localevents.store.scrubbing import scrub

_EXPIRED = "(time < $written OR received_at < $received)"


class Cutoff(NamedTuple):
    """A post expires by its date on the stream's clock, or by how long it has been stored, whichever is first."""

    written: datetime
    received: datetime

    @classmethod
    def before(cls, clock: datetime, now: datetime, days: float) -> "Cutoff":
        return cls(clock - timedelta(days), now - timedelta(days))


def any_expired(connection: Connection, cutoff: Cutoff) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM posts WHERE {_EXPIRED} LIMIT 1", cutoff._asdict()).fetchall())


def expired_in_engine(connection: Connection, cutoff: Cutoff, window_posts: int) -> list[int]:
    """The expired posts whose text the engine may still hold, in its window or in an open event."""
    rows = connection.execute(
        f"""SELECT seq FROM posts WHERE {_EXPIRED} AND origin IS NOT NULL AND (
            seq >= (SELECT min(seq) FROM (
                SELECT seq FROM posts WHERE origin IS NOT NULL AND detect ORDER BY seq DESC LIMIT {window_posts}))
            OR seq IN (SELECT seq FROM event_posts JOIN events ON id = event_id WHERE status = 'active'))""",
        cutoff._asdict(),
    )
    return [seq for (seq,) in rows.fetchall()]


def delete_expired(connection: Connection, cutoff: Cutoff) -> list[Event]:
    """An event goes once it is over and has no posts left, unless someone has worked on it.

    Returns the remaining events that now read differently.
    """
    break_lineage(connection)
    written = {"written": cutoff.written}
    [(touched,)] = connection.execute(
        f"""SELECT list(id) FROM candidates WHERE id IN (
            SELECT event_id FROM event_posts WHERE seq IN (SELECT seq FROM posts WHERE {_EXPIRED})
        ) OR (detected_at IS NULL AND started_at <= (SELECT max(time) FROM posts WHERE {_EXPIRED}))""",
        cutoff._asdict(),
    ).fetchall()
    for table in ("event_posts", "outbox"):
        connection.execute(
            f"DELETE FROM {table} WHERE seq IN (SELECT seq FROM posts WHERE {_EXPIRED})", cutoff._asdict()
        )
    connection.execute(f"DELETE FROM posts WHERE {_EXPIRED}", cutoff._asdict())
    for table in ("ticks", "erased"):
        connection.execute(f"DELETE FROM {table} WHERE time < $written", written)
    connection.execute(
        """DELETE FROM candidates WHERE ended_at IS NOT NULL AND id NOT IN (
            SELECT event_id FROM event_posts UNION SELECT event_id FROM journal
            UNION SELECT event_id FROM outbox WHERE event_id IS NOT NULL
        ) AND (updated_at < $written OR id IN (SELECT unnest($touched::VARCHAR[])))""",
        written | {"touched": touched},
    )
    connection.execute("DELETE FROM revisions WHERE event_id NOT IN (SELECT id FROM candidates)")
    return scrub(connection, touched or [])
