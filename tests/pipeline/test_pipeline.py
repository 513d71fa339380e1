import shutil
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow as pa
import pytest

from localevents.columns import post_table
from localevents.pipeline import pipeline as pipeline_module
from localevents.pipeline import recovery
from localevents.pipeline.pipeline import OutOfOrder
from localevents.records import Deletion, Post, to_micros
from localevents.settings import DetectionSettings
from localevents.store import queries, writer
from localevents.store.batch import read_cursor
from localevents.store.connecting import connect
from localevents.store.database import beside
from localevents.store.writer import WriteFailure
from tests.store.streams import city, column, crash, first_alert, notes, open_pipeline, outcome, to_every_sink


def test_posts_are_stored_as_given_and_events_are_found(unbroken):
    reader = connect(unbroken)
    assert reader.query("FROM posts").select(city().column_names).equals(city())
    events, members, _ = outcome(reader)
    assert len(events) >= 2
    assert all(len(members[event.id].post_ids) == event.posts for event in events)
    assert all(set(each.first_alert.post_ids) <= set(each.post_ids) for each in members.values())
    assert column(unbroken, "SELECT count(*) FROM outbox") == [0]
    assert column(unbroken, "SELECT settings->>'sensitivity' FROM runs") == ["0.5"]


def test_a_duplicate_has_the_same_source_id_and_time(path):
    with open_pipeline(path) as pipeline:
        first = pipeline.append(notes(1, 2, 2)).result()
        second = pipeline.append(pa.concat_tables([notes(2, 3), notes(2, source="bluesky")])).result()
    assert (first.accepted, first.duplicates) == (2, 1)
    assert second.new.tolist() == [False, True, True]
    assert column(path, "SELECT seq FROM posts") == [1, 2, 3, 4]


@pytest.mark.parametrize("snapshot", ["none", "stale", "damaged"])
def test_a_restart_in_the_middle_of_an_event_is_exact(path, unbroken, snapshot, monkeypatch):
    _, alerted_at = first_alert(unbroken)
    with monkeypatch.context() as patched:
        patched.setattr(pipeline_module, "SNAPSHOT_AFTER", 10**9 if snapshot == "none" else 1)
        with open_pipeline(path) as pipeline:
            pipeline.append(city()[: alerted_at + 3])
    pipeline = open_pipeline(path)
    pipeline.append(city()[: alerted_at + 20])
    crash(pipeline)
    assert beside(path, "snapshot").exists() == (snapshot != "none")
    if snapshot == "damaged":
        content = beside(path, "snapshot").read_bytes()
        beside(path, "snapshot").write_bytes(
            content[: len(content) // 2] + b"\x55" * 999 + content[len(content) // 2 :]
        )
    with open_pipeline(path) as pipeline:
        assert pipeline.is_reproducible
        pipeline.append(city(), in_order=True)
    assert outcome(connect(path)) == outcome(connect(unbroken))


@pytest.mark.parametrize(("posts_a_second", "saved"), [(0, False), (10**12, True)])
def test_a_snapshot_is_saved_only_if_the_posts_would_be_slow_to_run_again(path, monkeypatch, posts_a_second, saved):
    monkeypatch.setattr(recovery, "POSTS_A_SECOND", posts_a_second)
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(1, 2))
    assert beside(path, "snapshot").exists() == saved


def test_ticks_are_logged_so_that_a_restart_does_not_end_an_event_twice(path, unbroken):
    event, alerted_at = first_alert(unbroken)
    later = to_micros(event.detected_at + timedelta(hours=4))
    pipeline = open_pipeline(path)
    pipeline.append(city()[:alerted_at])
    pipeline.tick(later).result()
    crash(pipeline)
    with open_pipeline(path) as pipeline:
        assert pipeline.clock == later
        assert pipeline.tick(later + 1) is None
    assert queries.event(connect(path), event.id).status == "ended"


def test_after_a_change_of_settings_events_stand_and_none_is_alerted_again(path, unbroken):
    event, alerted_at = first_alert(unbroken)
    with open_pipeline(path, route=to_every_sink) as pipeline:
        pipeline.append(city()[: alerted_at + 3])
    before = outcome(connect(path))
    with open_pipeline(path, DetectionSettings(sensitivity=0.51), route=to_every_sink) as pipeline:
        assert not pipeline.is_reproducible
        assert outcome(pipeline.reader()) == before
        pipeline.append(city())
    reader = connect(path)
    resumed = queries.event(reader, event.id)
    assert (resumed.status, resumed.detected_at) == ("ended", event.detected_at)
    assert resumed.posts > event.posts
    assert len(queries.events(reader)) == len(queries.events(connect(unbroken)))
    numbers = [revision.revision for revision in queries.revisions(reader, event.id)]
    assert numbers == list(range(1, len(numbers) + 1))
    assert column(path, "SELECT first_seq FROM runs") == [1, alerted_at + 4]


def test_a_snapshot_that_is_ahead_of_a_restored_backup_is_not_used(path, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline_module, "SNAPSHOT_AFTER", 1000)
    with open_pipeline(path) as pipeline:
        pipeline.append(city()[:900])
    shutil.copy(path, tmp_path / "backup")
    with open_pipeline(path) as pipeline:
        pipeline.append(city())
    shutil.copy(tmp_path / "backup", path)
    with open_pipeline(path) as pipeline:
        pipeline.append(city())
    assert outcome(connect(path)) == outcome(connect(unbroken))


def test_older_posts_are_refused_whole_when_order_is_required(path):
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(10, 20), in_order=True)
        with pytest.raises(OutOfOrder, match="earlier post '15'"):
            pipeline.append(notes(10, 15, 30), in_order=True)
        assert pipeline.append(notes(10, 20, 30), in_order=True).result().accepted == 1


def test_bad_dates_change_no_other_event(path, unbroken):
    _, alerted_at = first_alert(unbroken)
    spot = {"lat": 53.8, "lon": -1.55, "text": "Huge fire here, smoke everywhere"}
    ahead = [Post(id="ahead", time=datetime(2999, 1, 1, tzinfo=UTC), **spot)]
    back = [
        Post(id=f"old{n}", time=datetime(2015, 1, 1, 0, n // 60, n % 60, tzinfo=UTC), author=f"a{n}", **spot)
        for n in range(500)
    ]
    with open_pipeline(path) as pipeline:
        for posts in (post_table(ahead), city()[: alerted_at - 1], post_table(back), city()[alerted_at - 1 :]):
            pipeline.append(posts)
    assert outcome(connect(path)) == outcome(connect(unbroken))
    assert column(path, "SELECT id FROM posts WHERE NOT detect") == ["ahead"]


def test_a_failed_commit_stores_nothing_of_it_or_after_it_and_reopening_goes_on_exactly(path, unbroken, monkeypatch):
    def fail(*_):
        raise duckdb.IOException("No space left on device")

    with open_pipeline(path) as pipeline:
        pipeline.append(city()[:500], cursors={"feed": "500"}).result()
        with monkeypatch.context() as patched:
            patched.setattr("localevents.store.batch.save_cursor", fail)
            with pytest.raises(WriteFailure, match="is full"):
                pipeline.append(city()[500:2000], cursors={"feed": "2000"}).result()
        with pytest.raises(WriteFailure, match="is full"):
            pipeline.append(city()[2000:])
        pipeline.reopen()
        assert (pipeline.last_seq, read_cursor(pipeline.writer.settled(), "feed")) == (500, "500")
        pipeline.append(city())
    assert outcome(connect(path)) == outcome(connect(unbroken))


def test_a_write_that_finds_no_memory_is_tried_again(path, monkeypatch):
    failures = [duckdb.TransactionException("Failed to commit: failed to pin block of size 256.0 KiB")]

    def fail_once(*_):
        if failures:
            raise failures.pop()

    monkeypatch.setattr("localevents.store.batch.save_cursor", fail_once)
    with open_pipeline(path) as pipeline:
        assert pipeline.append(notes(1, 2), cursors={"feed": "2"}).result().accepted == 2
    assert column(path, "SELECT id FROM posts") == ["1", "2"]


def test_intake_stops_before_the_disk_is_quite_full(path, monkeypatch):
    usage = shutil.disk_usage(path.parent)
    with open_pipeline(path) as pipeline:
        with monkeypatch.context() as patched:
            patched.setattr(writer.shutil, "disk_usage", lambda _: usage._replace(free=1000))
            with pytest.raises(WriteFailure, match="Free some space"):
                pipeline.append(notes(1))
        assert pipeline.append(notes(1)).result().accepted == 1


def test_a_deletion_is_committed_only_if_its_post_may_be_stored(path):
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(1, 2)).result()
        for deleted, cursor, saved in (("9", "a", None), ("1", "b", "b")):
            pipeline.append(notes(), deletions=[Deletion(None, deleted)], cursors={"feed": cursor}).result()
            assert read_cursor(pipeline.writer.settled(), "feed") == saved
    assert column(path, "SELECT id FROM posts") == ["2"]
