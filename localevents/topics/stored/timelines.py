"""The timeline of a query or of an event, from the stored posts."""

from datetime import timedelta

import numpy as np

from localevents.columns import POST_SCHEMA
from localevents.records import EPOCH, UserError, from_micros
from localevents.store.queries import EVERYTHING, Condition, Filter, event
from localevents.store.reader import Reader
from localevents.topics.episodes import Span, Timeline, describe_spans, find_spans
from localevents.topics.query import parse_query
from localevents.topics.stored.search import matching
from localevents.topics.topic import SummaryName

STEP_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 7 * 1440, 30 * 1440, 365 * 1440, 3650 * 1440)
QUERY_STEPS = 200
EVENT_STEPS = 24
MOST_STEPS = 100_000
POSTS_A_STEP = 500  # that are read, to find rising words and summaries
WHOLE_STREAM = 0.2  # a subject with this share of the posts is not judged against the stream's own rhythm
QUIET = 0.25  # of its mean count, for such a subject


def query_timeline(
    reader: Reader,
    text: str,
    where: Filter = EVERYTHING,
    step: timedelta | None = None,
    summary: SummaryName = "lexrank",
) -> Timeline:
    hit, allowed = matching(parse_query(text)), where.on_posts()
    subject = Condition(f"{allowed.sql} AND {hit.sql}", allowed.params | hit.params)
    return _timeline(reader, subject, allowed, step, QUERY_STEPS, summary)


def event_timeline(
    reader: Reader,
    event_id: str,
    where: Filter = EVERYTHING,
    step: timedelta | None = None,
    summary: SummaryName = "lexrank",
) -> Timeline:
    if event(reader, event_id) is None:
        raise UserError(f"There is no event {event_id!r}. `localevents events` lists them.")
    sql, params = where.on_posts()
    members = Condition(
        f"{sql} AND seq IN (SELECT seq FROM event_posts WHERE event_id = $event)", params | {"event": event_id}
    )
    return _timeline(reader, members, members, step, EVENT_STEPS, summary)


def _timeline(
    reader: Reader, subject: Condition, stream: Condition, step: timedelta | None, most_steps: int, summary: SummaryName
) -> Timeline:
    """The axis covers `stream`, whose posts also set what is usual."""
    micros = reader.query(f"SELECT epoch_us(time) FROM posts WHERE {stream.sql}", stream.params)[0].to_numpy()
    if not len(micros):
        return Timeline(EPOCH, timedelta(hours=1), [], [])
    earliest, latest = _extent(micros)
    step = step or _step_for(timedelta(microseconds=latest - earliest), most_steps)
    step_us = step // timedelta(microseconds=1)
    start, length = earliest // step_us * step_us, latest // step_us - earliest // step_us + 1
    if length > MOST_STEPS:
        raise UserError(f"That makes {length:,} steps, and the limit is {MOST_STEPS:,}. Give a longer --step.")
    totals = np.bincount((micros[(micros >= earliest) & (micros <= latest)] - start) // step_us, minlength=length)

    rows = reader.query(
        f"""SELECT {", ".join(POST_SCHEMA.names)}, (epoch_us(time) - {start}) // {step_us} AS step,
            count(*) OVER (PARTITION BY step) AS in_step
        FROM posts WHERE {subject.sql} AND epoch_us(time) BETWEEN {earliest} AND {latest}
        QUALIFY row_number() OVER (PARTITION BY step ORDER BY hash(seq)) <= {POSTS_A_STEP} ORDER BY time, seq""",
        subject.params,
    )
    steps, counts = rows["step"].to_numpy(), np.zeros(length, int)
    counts[steps] = rows["in_step"].to_numpy()
    if not len(rows):
        return Timeline(from_micros(start), step, counts.tolist(), [])
    share = counts.sum() / totals.sum()
    usual = np.full(length, QUIET * counts.mean()) if share > WHOLE_STREAM else share * np.maximum(totals, 1)
    spans = find_spans(counts, usual) or ([Span(0, length, "long")] if share > WHOLE_STREAM else [])
    posts = rows.select(POST_SCHEMA.names).cast(POST_SCHEMA)
    return Timeline(from_micros(start), step, counts.tolist(), describe_spans(posts, steps, spans, counts, summary))


def _extent(micros: np.ndarray) -> tuple[int, int]:
    """The first and last time, leaving out stray dates so far from the rest that they would squash the axis."""
    low, high = np.quantile(micros, [0.001, 0.999], method="nearest").tolist()
    margin = max(high - low, 86_400 * 10**6)
    near = micros[(micros >= low - margin) & (micros <= high + margin)]
    return int(near.min()), int(near.max())


def _step_for(length: timedelta, most_steps: int) -> timedelta:
    steps = [timedelta(minutes=minutes) for minutes in STEP_MINUTES]
    return next((step for step in steps if length / step <= most_steps), steps[-1])
