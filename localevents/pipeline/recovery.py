"""Brings a new engine to where the database stands.

With the log, settings and models unchanged that is exact: a snapshot, if there is one, and then the log. Otherwise the
recent log warms the statistics, and the engine takes over the stored events. Either way nothing is alerted again.
"""

import logging
import math
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from localevents.columns import POST_SCHEMA
from localevents.detect.engine import Engine
from localevents.records import Event
from localevents.store.database import Connection, transaction
from localevents.store.schema import break_lineage, read_meta
from localevents.store.snapshots import Stamp, read_snapshot
from localevents.version import VERSION

WARMING_POSTS, WARMING_DAYS = 500_000, 30  # whichever is less; the engine remembers nobody for longer
MOST_TO_RERUN = 5_000_000  # beyond this, exactness is not worth the wait
POSTS_A_SECOND = 20_000  # posts that take the engine longer, as those that it must read closely do, count as more
POSTS_A_TICK = 100  # what a tick costs to rerun, since it splits a batch
READ_BYTES, ROW_BYTES = 16 << 20, 200  # to read at once, and what a post takes besides its text
NEVER = 1 << 62

log = logging.getLogger(__name__)


class Recovered(NamedTuple):
    last_seq: int
    unsaved: float  # how many posts a restart would rerun; infinite if it could not be exact


def stamp(connection: Connection, engine: Engine) -> Stamp:
    meta = read_meta(connection)
    return Stamp(meta["id"], meta["lineage"], engine.digest)


def read_last_seq(connection: Connection) -> int:
    return connection.execute(
        "SELECT greatest((SELECT max(seq) FROM posts), value::BIGINT) FROM meta WHERE key = 'last_seq'"
    ).fetchall()[0][0]


def recover(connection: Connection, path: Path, engine: Engine, settings: object, horizon: int = NEVER) -> Recovered:
    """Posts and revisions dated after `horizon` do not move the clock."""
    last_seq = read_last_seq(connection)
    with transaction(connection):
        record_run(connection, engine.digest, settings, last_seq)
    current = stamp(connection, engine)
    if snapshot := read_snapshot(path, current, last_seq):
        engine.restore(snapshot[1])
        start, snapshot = snapshot[0], None
    elif not current.lineage and last_seq <= MOST_TO_RERUN:
        start = 0
    else:
        log.info("Learning again from the latest stored posts. Stored events stand, and none is sent again")
        _rerun(connection, engine, _warming_start(connection, last_seq, horizon), last_seq, horizon, with_ticks=False)
        [(revised,)] = connection.execute(
            "SELECT epoch_us(max(updated_at)) FROM candidates WHERE epoch_us(updated_at) <= ?", [horizon]
        ).fetchall()
        engine.tick(revised or 0)
        adopt_events(connection, engine)
        return Recovered(last_seq, math.inf)
    return Recovered(last_seq, _rerun(connection, engine, start, last_seq, horizon, with_ticks=True))


def record_run(connection: Connection, digest: str, settings: object, last_seq: int) -> None:
    """Notes what makes the results from here on, if that has changed."""
    run = (VERSION, digest, msgspec.json.encode(settings, enc_hook=str).decode())
    [(last,)] = connection.execute("SELECT last((version, digest, settings) ORDER BY rowid) FROM runs").fetchall()
    if last != run:
        connection.execute("INSERT INTO runs VALUES (now(), ?, ?, ?, ?)", [last_seq + 1, *run])
        if last and last_seq and last[1] != digest:
            break_lineage(connection)


def _warming_start(connection: Connection, last_seq: int, horizon: int) -> int:
    [(first,)] = connection.execute(
        f"""WITH latest AS (SELECT seq, time FROM posts WHERE seq > ? AND detect AND epoch_us(time) <= ?)
        SELECT min(seq) FROM latest WHERE time > (SELECT max(time) FROM latest) - INTERVAL {WARMING_DAYS} DAY""",
        [last_seq - WARMING_POSTS, horizon],
    ).fetchall()
    return first - 1 if first else last_seq


def work_since(began: float, posts: int) -> float:
    """What the engine has done on this thread since `time.thread_time` read `began`, in posts."""
    return max(posts, (time.thread_time() - began) * POSTS_A_SECOND)


def _rerun(
    connection: Connection, engine: Engine, after: int, last_seq: int, horizon: int, *, with_ticks: bool
) -> float:
    """Feeds the log again, discarding what the engine says. Returns the work done, in posts."""
    if not last_seq:
        return 0
    began = time.thread_time()
    ticks = dict(
        connection.execute(
            "SELECT after_seq, epoch_us(max(time)) FROM ticks WHERE after_seq >= ? GROUP BY after_seq",
            [after if with_ticks else last_seq],
        ).fetchall()
    )
    if after in ticks:
        engine.tick(ticks[after])
    tick_seqs = np.array(sorted(ticks), np.int64)
    columns = ", ".join(["seq", *POST_SCHEMA.names, f"detect AND epoch_us(time) <= {horizon} AS detect"])
    for start, last in pairwise(_cuts(connection, after, last_seq)):
        sql = f"SELECT {columns} FROM posts WHERE seq > {start} AND seq <= {last} ORDER BY seq"
        posts: pa.Table = connection.sql(sql).to_arrow_table()
        fed = 0
        due = tick_seqs[(tick_seqs > start) & (tick_seqs <= last)]
        ends = np.searchsorted(posts["seq"].to_numpy(), due, "right")
        for seq, end in zip([*due.tolist(), None], [*ends.tolist(), len(posts)], strict=True):
            if end > fed:
                engine.feed(posts.slice(fed, end - fed))
            if seq:
                engine.tick(ticks[seq])
            fed = end
    return work_since(began, last_seq - after + POSTS_A_TICK * len(ticks))


def _cuts(connection: Connection, after: int, last_seq: int) -> list[int]:
    """The seqs that part the log into pieces small enough to read at once, however long the posts are."""
    sizes = connection.execute(
        f"SELECT max(seq), sum(strlen(text) + {ROW_BYTES}) FROM posts WHERE seq > ? GROUP BY seq // 256 ORDER BY 1",
        [after],
    ).fetchall()
    cuts, held = [after], 0
    for seq, size in sizes[:-1]:
        if (held := held + size) >= READ_BYTES:
            cuts, held = [*cuts, seq], 0
    return [*cuts, last_seq]


def adopt_events(connection: Connection, engine: Engine) -> None:
    """Events that ended but can still reopen are included, so that one that flares up again is not alerted twice."""
    rows = connection.execute(
        """WITH remembered AS (SELECT id FROM candidates
            WHERE ended_at IS NULL OR (status = 'ended' AND detected_at IS NOT NULL AND epoch(ended_at) > ?))
        SELECT any_value(event), coalesce(list(seq ORDER BY seq) FILTER (seq IS NOT NULL), [])
        FROM candidates LEFT JOIN event_posts ON id = event_id
        WHERE id IN (FROM remembered)
            OR (merged_into IN (FROM remembered) AND id IN (SELECT event_id FROM journal WHERE action = 'merged'))
        GROUP BY id, started_at ORDER BY started_at, id""",
        [engine.clock / 1e6 - engine.remembered_s],
    ).fetchall()
    stored = [(msgspec.json.decode(event, type=Event), seqs) for event, seqs in rows]
    by_id = {event.id: event for event, _ in stored}

    def unmerged(event: Event) -> Event:
        whole = by_id[event.merged_into or event.id]
        return replace(
            event, merged_into=None, status=whole.status, updated_at=whole.updated_at, ended_at=whole.ended_at
        )

    engine.adopt([(unmerged(event), seqs) for event, seqs in stored])
    for event, _ in stored:
        if event.merged_into:  # by a person: the engine would take more posts of it for a new event
            engine.merge(event.id, event.merged_into)
