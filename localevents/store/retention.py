"""Deletes what is older than the retention period. Nothing here runs unless the user sets one."""

from datetime import datetime, timedelta
from typing import NamedTuple

from localevents.records import Event
from localevents.store.database import Connection
from localevents.store.schema import break_lineage
from localevents.store.scrubbing import scrub

# A date between the cutoff and now shows that the post is recent, even if the machine's clock was behind when it came.
_EXPIRED = "(time < $written OR (received_at < $received AND time NOT BETWEEN $received AND $now))"
MOST_IN_ENGINE = 1 << 20  # more posts than the engine's window holds


class Cutoff(NamedTuple):
    """A post expires by its date on the stream's clock, or by how long it has been stored, whichever is first."""

    written: datetime
    received: datetime
    now: datetime

    @classmethod
    def before(cls, clock: datetime, now: datetime, days: float) -> "Cutoff":
        return cls(min(clock, now) - timedelta(days), now - timedelta(days), now)


def count_expired(connection: Connection, cutoff: Cutoff) -> int:
    return connection.execute(f"SELECT count(*) FROM posts WHERE {_EXPIRED}", cutoff._asdict()).fetchall()[0][0]


def expired_in_engine(connection: Connection, cutoff: Cutoff) -> list[int]:
    """The expired posts whose text the engine may still hold, in its window or in an event."""
    rows = connection.execute(
        f"""(SELECT seq FROM posts WHERE {_EXPIRED} ORDER BY origin IS NULL, seq DESC LIMIT {MOST_IN_ENGINE})
        UNION SELECT seq FROM posts SEMI JOIN event_posts USING (seq) WHERE {_EXPIRED}""",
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
    for table in ("ticks", "erased", "discards"):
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
