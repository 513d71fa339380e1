"""A small simulated city, and ways to put it through the pipeline and see what was stored."""

from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec

from localevents.columns import post_table
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Post
from localevents.settings import DetectionSettings
from localevents.simulation.city import simulate
from localevents.store import queries
from localevents.store.connecting import connect
from localevents.store.event_rows import Routes

NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)
DEFAULTS = DetectionSettings()

gazetteer = cache(Gazetteer.shipped)


@cache
def city():
    return simulate(3, posts_a_day=1200, days=2, events=4, decoys=1, witnesses=30, quiet_share=0.5).posts


def notes(*numbers, **fields):
    """Plain posts, a second apart."""
    made = [Post(id=str(n), time=NOON + timedelta(seconds=n), text=f"note {n}", **fields) for n in numbers]
    return post_table(made)


def open_pipeline(path, settings=DEFAULTS, route=None):
    return Pipeline(path, settings, gazetteer(), routes=route and Routes(route))


def to_every_sink(revision):
    return [("sink", msgspec.json.encode({"event": revision.event}))] if revision.event.detected_at else []


def crash(pipeline):
    """Stops after the last commit, saving nothing more."""
    pipeline.writer.close()


def column(source, sql, params=()):
    """The first column of a query on a path or an open pipeline."""
    reader = source.reader() if isinstance(source, Pipeline) else connect(source)
    return reader.query(sql, params)[0].to_pylist()


def outcome(reader):
    """Every revision and every event's members."""
    events = queries.events(reader)
    history = queries.decode_events(reader.query("SELECT event FROM revisions ORDER BY number"))
    return events, queries.memberships(reader, [event.id for event in events]), history


def first_alert(path, condition="first_alert"):
    """The first event as it was alerted, and how many posts it took."""
    rows = connect(path).query(f"SELECT event FROM revisions WHERE {condition} ORDER BY number LIMIT 1")
    [event] = queries.decode_events(rows)
    [count] = column(path, "SELECT count(*) FROM posts WHERE time <= ?", [event.updated_at])
    return event, count


def first_grown(path):
    """The same for an event that is large enough to lose some posts and go on."""
    return first_alert(path, "status = 'active' AND event.authors::INT >= 8")
