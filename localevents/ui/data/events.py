"""Events as they stand, or as they stood at a moment of history."""

from datetime import datetime
from typing import NamedTuple

import numpy as np

from localevents.records import Event
from localevents.store.queries import Handover, decode_events, handovers
from localevents.store.reader import Reader
from localevents.ui.data.views import Listed

MOST_ALERTS = 10_000
MOST_WEAK = 500
TREND_STEPS = 8

_NOW = "SELECT id, status, detected_at, updated_at, event FROM candidates"
_THEN = """SELECT event_id AS id, status, detected_at, updated_at, event FROM revisions
    WHERE number IN (SELECT max(number) FROM revisions WHERE updated_at <= $at GROUP BY event_id)"""


class Question(NamedTuple):
    now: datetime | None
    past: bool
    faded: bool  # also the weak candidates that came to nothing


class _Known(NamedTuple):
    digest: int
    event: Event
    seconds: list[float]
    posts: list[int]
    trend: tuple[int, ...] | None  # None while it still moves with the clock


class EventReader:
    """Remembers what it has read, so that each poll fetches and decodes only the events that changed."""

    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}

    def read(self, reader: Reader, question: Question) -> list[Listed]:
        source, params = (_THEN, {"at": question.now}) if question.past else (_NOW, {})
        rows = reader.query(
            f"""WITH standing AS (
                SELECT id, detected_at IS NULL AS weak, updated_at, hash(event) AS digest FROM ({source})
                WHERE detected_at IS NOT NULL OR status = 'watching' OR $faded)
            SELECT id, digest FROM standing
            QUALIFY row_number() OVER (PARTITION BY weak ORDER BY standing.updated_at DESC, id)
                <= if(weak, {MOST_WEAK}, {MOST_ALERTS})
            ORDER BY id""",
            params | {"faded": question.faded},
        ).to_pylist()
        known = {row["id"]: old for row in rows if (old := self._known.get(row["id"])) and old.digest == row["digest"]}
        if changed := [row["id"] for row in rows if row["id"] not in known]:
            known |= _fetch(reader, source, params | {"ids": changed})
        self._known, handled = known, handovers(reader)
        return [
            Listed(each.event, each.trend or _trend(each, question.now), handled.get(row["id"], Handover()))
            for row in rows
            if (each := known.get(row["id"]))
        ]


def alert_times(reader: Reader) -> list[datetime]:
    return reader.query("SELECT detected_at FROM events ORDER BY detected_at")["detected_at"].to_pylist()


def _fetch(reader: Reader, source: str, params: dict) -> dict[str, _Known]:
    joined = "AND joined_at <= $at" if "at" in params else ""
    rows = reader.query(
        f"""WITH wanted AS (SELECT unnest($ids::VARCHAR[]) AS id),
        steps AS (
            SELECT event_id AS id, floor(epoch(time) / 10) * 10 AS second, count(*) AS posts
            FROM event_posts JOIN posts USING (seq) WHERE event_id IN (FROM wanted) {joined} GROUP BY ALL),
        courses AS (SELECT id, list(second) AS seconds, list(posts) AS posts FROM steps GROUP BY id)
        SELECT hash(event) AS digest, event, coalesce(seconds, []) AS seconds, coalesce(posts, []) AS posts
        FROM ({source}) JOIN wanted USING (id) LEFT JOIN courses USING (id)""",
        params,
    )
    digests, seconds, posts = (rows[name].to_pylist() for name in ("digest", "seconds", "posts"))
    fetched = map(_Known, digests, decode_events(rows), seconds, posts, [None] * len(rows))
    return {
        each.event.id: each._replace(trend=_trend(each, each.event.ended_at)) if each.event.ended_at else each
        for each in fetched
    }


def _trend(known: _Known, end: datetime | None) -> tuple[int, ...]:
    if not known.seconds or end is None:
        return ()
    seconds = np.array(known.seconds)
    start = seconds.min()
    steps = ((seconds - start) / max(60, end.timestamp() - start) * TREND_STEPS).astype(int)
    return tuple(np.bincount(np.minimum(steps, TREND_STEPS - 1), known.posts, TREND_STEPS).astype(int).tolist())
