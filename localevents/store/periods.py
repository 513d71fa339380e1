"""Events and their posts within a period, as they then stood."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from localevents.records import Event, Example
from localevents.store.corrections import FIELDS
from localevents.store.queries import decode_events
from localevents.store.reader import Reader

# Posts that arrive longer than this after they were written are history being played, and no lagging feed.
LONGEST_LAG = timedelta(days=2)

# Of a row of `posts`: its source vouched for it, or its author is on the list in force.
IS_TRUSTED = """coalesce(trusted OR author IN (
    SELECT unnest(json_extract_string(value, '$.trusted_authors[*]')) FROM meta WHERE key = 'lists'), false)"""

_WANTED = "event_id IN (SELECT unnest($ids::VARCHAR[]))"
_SINCE, _UNTIL = "coalesce($since::TIMESTAMPTZ, '-infinity')", "coalesce($until::TIMESTAMPTZ, 'infinity')"
_STATE = "['$.status', '$.severity', '$.category', '$.basis', '$.confirmed', '$.disputed', '$.developments[#-1].id']"


def present(clock: datetime | None, last_received: datetime | None, now: datetime) -> datetime:
    """What time it is for someone who watches a daemon: the wall clock's, unless it is being fed the past."""
    return clock if clock and last_received and last_received - clock > LONGEST_LAG else now


def turning_points(
    reader: Reader, event_ids: Sequence[str], since: datetime | None, until: datetime | None
) -> dict[str, list[Event]]:
    """Each event as the period found it, at each turn that it then took, and as the period left it."""
    rows = reader.query(
        f"""WITH bounds AS (
            SELECT event_id, max(number) FILTER (updated_at < {_SINCE}) AS opening, max(number) AS closing
            FROM revisions WHERE {_WANTED} AND detected_at IS NOT NULL AND updated_at < {_UNTIL} GROUP BY event_id),
        states AS (
            SELECT event_id, number, closing, json_extract_string(event, {_STATE}) AS state
            FROM revisions JOIN bounds USING (event_id)
            WHERE detected_at IS NOT NULL AND number BETWEEN coalesce(opening, 0) AND closing),
        turns AS (
            SELECT number FROM states
            QUALIFY number = closing OR state IS DISTINCT FROM lag(state) OVER (PARTITION BY event_id ORDER BY number))
        SELECT event FROM revisions WHERE number IN (FROM turns) ORDER BY number""",
        {"ids": list(event_ids), "since": since, "until": until},
    )
    found = defaultdict(list)
    for event in decode_events(rows):
        found[event.id].append(event)
    return dict(found)


def corrected(reader: Reader) -> dict[str, list[str]]:
    """For each corrected event, the fields that people have set."""
    rows = reader.query(f"SELECT event_id, {', '.join(FIELDS)} FROM corrections").to_pylist()
    return {row.pop("event_id"): [field for field, value in row.items() if value is not None] for row in rows}


def post_counts(
    reader: Reader, event_ids: Sequence[str], since: datetime | None, until: datetime | None
) -> dict[str, int]:
    rows = reader.query(
        f"""SELECT event_id, count(*) AS posts FROM event_posts JOIN posts USING (seq)
        WHERE {_WANTED} AND time >= {_SINCE} AND time < {_UNTIL} GROUP BY event_id""",
        {"ids": list(event_ids), "since": since, "until": until},
    )
    return {row["event_id"]: row["posts"] for row in rows.to_pylist()}


def growth(
    reader: Reader, event_ids: Sequence[str], until: datetime | None, steps: int
) -> dict[str, list[tuple[datetime, int]]]:
    """The time of each event's posts, thinned to about so many steps, and how many there were by then."""
    rows = reader.query(
        f"""SELECT event_id, time, row_number() OVER (PARTITION BY event_id ORDER BY time) AS so_far
        FROM event_posts JOIN posts USING (seq) WHERE {_WANTED} AND time < {_UNTIL}
        QUALIFY (count(*) OVER (PARTITION BY event_id) - so_far)
            % (1 + count(*) OVER (PARTITION BY event_id) // {steps}) = 0
        ORDER BY so_far""",
        {"ids": list(event_ids), "until": until},
    )
    found = defaultdict(list)
    for row in rows.to_pylist():
        found[row["event_id"]].append((row["time"], row["so_far"]))
    return dict(found)


def quotable(
    reader: Reader,
    event_ids: Sequence[str],
    since: datetime | None,
    until: datetime | None,
    most: int,
    *,
    latest: bool = False,
) -> dict[str, list[Example]]:
    """Each event's most telling posts of the period, or its latest. Copies and sensitive posts are left out."""
    order = "time DESC" if latest else "trusted DESC, happening DESC"
    rows = reader.query(
        f"""WITH originals AS (
            SELECT event_id, seq, id, time, text, url, coalesce(author_name, author) AS author, link, picture,
                {IS_TRUSTED} AS trusted, happening
            FROM event_posts JOIN posts USING (seq)
            WHERE {_WANTED} AND time >= {_SINCE} AND time < {_UNTIL} AND sensitive IS NOT true AND repost_of IS NULL
            QUALIFY row_number() OVER (PARTITION BY event_id, text ORDER BY seq) = 1)
        SELECT * EXCLUDE (seq, happening) FROM originals
        QUALIFY row_number() OVER (PARTITION BY event_id ORDER BY {order}, seq) <= {most} ORDER BY {order}, seq""",
        {"ids": list(event_ids), "since": since, "until": until},
    )
    found = defaultdict(list)
    for row in rows.to_pylist():
        found[row.pop("event_id")].append(Example(**row))
    return dict(found)


def ended_before(reader: Reader, time: datetime, most: int) -> list[Event]:
    """The latest events that were over by then, latest first."""
    return decode_events(
        reader.query(
            f"""SELECT event FROM events WHERE status = 'ended' AND ended_at < ?
            ORDER BY detected_at DESC LIMIT {most}""",
            [time],
        )
    )
