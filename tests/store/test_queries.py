import shutil
from datetime import timedelta

import pyarrow as pa
import pytest

from localevents.geo.distance import metres
from localevents.settings import Area
from localevents.store import queries
from localevents.store.connecting import connect
from localevents.store.queries import Filter
from localevents.store.verdicts import NoSuchEvent
from tests.store.streams import city


def post_ids(reader, where):
    with queries.posts(reader, where) as batches:
        return pa.Table.from_batches(list(batches), batches.schema)["id"].to_pylist()


def test_events_are_filtered_and_paged(unbroken):
    reader = connect(unbroken)
    events = queries.events(reader)
    first, last = events[0], events[-1]
    assert all(event.detected_at for event in events)
    for where, passes in [
        (Filter(categories=(last.category,)), lambda e: e.category == last.category),
        (Filter(min_score=first.score + 0.001), lambda e: e.score > first.score),
        (Filter(until=last.started_at), lambda e: e.started_at < last.started_at),
        (Filter(since=first.ended_at + timedelta(seconds=1)), lambda e: not e.ended_at or e.ended_at > first.ended_at),
        (Filter(area=Area(first.latitude, first.longitude, 10)), lambda e: e is first),
        (Filter(limit=1, offset=1), lambda e: e is events[1]),
    ]:
        assert queries.events(reader, where) == list(filter(passes, events))


def test_posts_are_filtered_by_their_own_position_or_by_their_event(unbroken):
    reader = connect(unbroken)
    placed = reader.query("SELECT id, latitude, longitude FROM posts WHERE origin IS NOT NULL").to_pylist()
    near = [post["id"] for post in placed if metres(post["latitude"], post["longitude"], 53.8, -1.55) <= 1500]
    assert 0 < len(near) < len(city())
    assert post_ids(reader, Filter(area=Area(53.8, -1.55, 1500))) == near
    event = queries.events(reader)[0]
    assert post_ids(reader, Filter(event_id=event.id)) == queries.memberships(reader, [event.id])[event.id].post_ids


def test_a_verdict_and_a_note_are_set_and_cleared_separately(unbroken, path):
    reader = connect(shutil.copy(unbroken, path))
    event = queries.events(reader)[0]
    for change, expected in [
        ({"note": "rang the brigade"}, (None, "rang the brigade")),
        ({"verdict": "confirmed"}, ("confirmed", "rang the brigade")),
        ({"note": ""}, ("confirmed", None)),
    ]:
        reader.set_verdict(event.id, **change)
        assert [(row["verdict"], row["note"]) for row in reader.query("FROM verdicts").to_pylist()] == [expected]
    with pytest.raises(NoSuchEvent):
        reader.set_verdict("nothing", "dismissed")
