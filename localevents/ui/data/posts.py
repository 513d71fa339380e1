"""The feed, the posts behind an event, and how many were written when."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from localevents.records import ORIGINS
from localevents.store import queries
from localevents.store.periods import IS_TRUSTED
from localevents.store.reader import Reader
from localevents.ui.data.views import Activity, Author, Evidence, StoredPost, as_posts

FEED_LENGTH = 200
MOST_MEMBERS = 5000
EARLIEST = 3
MOST_AUTHORS = 8

_COLUMNS = ", ".join(f"{IS_TRUSTED} AS {name}" if name == "trusted" else name for name in StoredPost.__struct_fields__)
_MEMBERS = """seq IN (
    SELECT seq FROM event_posts WHERE event_id = $event AND joined_at <= coalesce($until::TIMESTAMPTZ, joined_at))"""
# Bystanders join an event too, and their posts make a poor start to its story.
_REPORTS = f"""happening >= (SELECT least(0.25, median(happening)) FROM posts WHERE {_MEMBERS})
    OR id IN (SELECT unnest(last(example_ids ORDER BY number)) FROM revisions
        WHERE event_id = $event AND updated_at <= coalesce($until::TIMESTAMPTZ, updated_at))"""


class Members(NamedTuple):
    event_id: str
    until: datetime | None


class Latest(NamedTuple):
    until: datetime | None
    held: tuple[int, ...] = ()  # while someone reads down the feed, it keeps to these posts


def feed(reader: Reader, question: Members | Latest) -> list[StoredPost]:
    if isinstance(question, Members):
        return _members(reader, question, MOST_MEMBERS)
    if question.held:
        chosen, params = "SELECT unnest(?::BIGINT[])", [list(question.held)]
    else:
        chosen = f"""SELECT seq FROM posts WHERE detect AND time <= coalesce(?::TIMESTAMPTZ, 'infinity')
            ORDER BY time DESC, seq DESC LIMIT {FEED_LENGTH}"""
        params = [question.until]  # type: ignore[list-item]
    return _posts(
        reader.query(f"SELECT {_COLUMNS} FROM posts WHERE seq IN ({chosen}) ORDER BY time DESC, seq DESC", params)
    )


def evidence(reader: Reader, question: Members) -> Evidence:
    rows = reader.query(
        f"""SELECT epoch(time), sentiment, latitude, longitude, position_precision_m, origin
        FROM posts WHERE {_MEMBERS}""",
        {"event": question.event_id, "until": question.until},
    )
    seconds, sentiment, latitude, longitude, precision, origin = (column.to_numpy() for column in rows.columns)
    placed = [(name, np.nan_to_num(precision[origin == name])) for name in ORIGINS]
    origins = [(name, len(metres), float(np.median(metres))) for name, metres in placed if len(metres)]
    earliest = _members(reader, question, EARLIEST, f"sensitive IS NOT true AND ({_REPORTS})")
    journal = queries.journal(reader, question.event_id)
    return Evidence(question.event_id, seconds, sentiment, latitude, longitude, origins, earliest, journal)


def authors(reader: Reader, question: Members) -> list[Author]:
    """Those who wrote most of an event, each with their first post in it."""
    rows = reader.query(
        f"""SELECT author AS id, coalesce(max(author_name), author) AS shown, count(*) AS posts,
            coalesce(arg_min(text, seq) FILTER (sensitive IS NOT true), '') AS said
        FROM posts WHERE {_MEMBERS} AND author IS NOT NULL
        GROUP BY author ORDER BY count(*) DESC, min(seq) LIMIT {MOST_AUTHORS}""",
        {"event": question.event_id, "until": question.until},
    )
    return [Author(**row) for row in rows.to_pylist()]


def activity(reader: Reader, start: datetime, end: datetime, steps: int) -> Activity:
    rows = reader.query(
        """SELECT least($steps - 1, floor((epoch(time) - $second) / $step))::INTEGER AS step, count(*) AS posts
        FROM posts WHERE detect AND time BETWEEN $start AND $end GROUP BY ALL""",
        {"start": start, "end": end, "steps": steps, "second": start.timestamp() - 1e-3}
        | {"step": max(1, (end - start).total_seconds()) / steps},
    )
    return Activity(
        start, end, np.bincount(rows["step"].to_numpy(), rows["posts"].to_numpy(), steps).astype(int).tolist()
    )


def _members(reader: Reader, question: Members, limit: int, condition: str = "true") -> list[StoredPost]:
    return _posts(
        reader.query(
            f"SELECT {_COLUMNS} FROM posts WHERE {_MEMBERS} AND ({condition}) ORDER BY time, seq LIMIT {limit}",
            {"event": question.event_id, "until": question.until},
        )
    )


def _posts(rows: pa.Table) -> list[StoredPost]:
    return as_posts(rows.to_pylist())
