"""What people are talking about now: the best method, run on the latest stored posts."""

from datetime import datetime, timedelta

import pyarrow as pa

from localevents.columns import POST_SCHEMA
from localevents.geo.gazetteer import Gazetteer
from localevents.store.queries import Condition
from localevents.store.reader import Reader
from localevents.topics.finder import find_topics
from localevents.topics.topic import BEST_METHOD, Topic

ROUND = timedelta(minutes=15)
HISTORY = timedelta(hours=8)  # read today and on each of the days before, which show up daily rituals
DAYS = 3
FRESH = timedelta(hours=1)
MOST_POSTS = 90_000  # a busier stream is sampled by author
MOST_TOPICS = 10


def trending(reader: Reader, gazetteer: Gazetteer | None = None, until: datetime | None = None) -> list[Topic]:
    """The topics, best first, that had a post within FRESH of `until`, or else of the latest post."""
    # The median of the last few to arrive, so that one stray date does not move the present.
    latest = "SELECT time FROM posts WHERE detect ORDER BY seq DESC LIMIT 5"
    now = until or reader.query(f"SELECT quantile_disc(time, 0.5) FROM ({latest})")[0][0].as_py()
    if now is None:
        return []
    windows: dict[str, datetime] = {}
    for day in range(DAYS):
        end = now - timedelta(days=day) + (timedelta() if until and not day else ROUND)
        windows |= {f"start{day}": end - HISTORY, f"end{day}": end}
    recent = " OR ".join(f"time BETWEEN $start{day} AND $end{day}" for day in range(DAYS))
    sampled = f"hash(coalesce(author, id)) % (SELECT 1 + count(*) // {MOST_POSTS} FROM posts WHERE {recent}) = 0"
    posts = stored_posts(reader, Condition(f"({recent}) AND {sampled}", windows))
    topics = find_topics(posts, BEST_METHOD, ROUND.total_seconds(), gazetteer or Gazetteer.shipped())
    return [topic for topic in topics if topic.ended_at >= now - FRESH][:MOST_TOPICS]


def stored_posts(reader: Reader, which: Condition) -> pa.Table:
    """In time order, as the methods need them."""
    columns = ", ".join(POST_SCHEMA.names)
    return reader.query(f"SELECT {columns} FROM posts WHERE {which.sql} ORDER BY time, seq", which.params).cast(
        POST_SCHEMA
    )
