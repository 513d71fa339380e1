"""The machine's clock, the stream's, and what the daemon does when they disagree."""

import time
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from localevents.columns import post_table
from localevents.daemon import upkeep
from localevents.daemon.upkeep import Upkeep
from localevents.pipeline import gate, wallclock
from localevents.records import Deletion, Post
from localevents.store import queries
from localevents.store.connecting import connect
from tests.daemon.clients import get, send
from tests.store.streams import city, column, first_alert, notes, open_pipeline

DAY_S = 86_400


class Machine:
    """Stands in for the machine's two clocks."""

    def __init__(self):
        self.wall, self.up = time.time(), 0.0

    def time(self):
        return self.wall

    def sleep(self, seconds):
        self.wall, self.up = self.wall + seconds, self.up + seconds

    def run(self, keeper, pipeline, seconds, rounds=3):
        for _ in range(rounds):
            self.sleep(seconds / rounds)
            keeper.do_round(seconds / rounds, pipeline)

    def says(self, *ids, **fields):
        return post_table([Post(id=id, time=datetime.fromtimestamp(self.wall, UTC), text="hi", **fields) for id in ids])


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(wallclock, "uptime", lambda: machine.up)
    for module in (wallclock, gate, upkeep):
        monkeypatch.setattr(module, "time", machine)
    return machine


@pytest.fixture
def until_alert(machine, unbroken):
    """The city up to its first alert, which is now."""
    event, cut = first_alert(unbroken)
    machine.wall = event.detected_at.timestamp()
    return event, cut


def test_a_live_stream_ticks_in_silence_and_history_does_not(path, tmp_path, machine, until_alert):
    event, cut = until_alert
    for database, lag_s, status in [(path, 60, "ended"), (tmp_path / "history", DAY_S, "active")]:
        machine.wall = event.detected_at.timestamp() + lag_s
        with open_pipeline(database) as pipeline:
            pipeline.append(city()[:cut]).result()
            machine.run(Upkeep(pipeline, None), pipeline, 20_000, rounds=50)
        assert queries.event(connect(database), event.id).status == status


def test_after_a_long_stop_a_live_stream_waits_for_its_backlog_and_then_moves_on(path, machine):
    with open_pipeline(path) as pipeline:
        pipeline.append(machine.says("1")).result()
        clock = pipeline.clock
        machine.sleep(7200)
        keeper = Upkeep(pipeline, None)
        machine.run(keeper, pipeline, 200)
        assert pipeline.clock == clock
        machine.run(keeper, pipeline, 200)
        assert pipeline.clock / 1e6 == pytest.approx(machine.wall, abs=1)


@pytest.mark.parametrize("jump_s", [DAY_S, 365 * DAY_S, -365 * DAY_S])
@pytest.mark.parametrize("lasting_s", [6, 3600])
def test_a_wrong_clock_neither_blinds_nor_deletes(path, machine, until_alert, jump_s, lasting_s):
    event, cut = until_alert
    before = city()[:cut].filter(pc.field("time") < event.started_at - timedelta(hours=1))
    machine.wall = before["time"][-1].as_py().timestamp()
    with open_pipeline(path) as pipeline:
        pipeline.append(before).result()
        keeper = Upkeep(pipeline, 30)
        machine.run(keeper, pipeline, 6)
        machine.wall += jump_s
        machine.run(keeper, pipeline, lasting_s, rounds=20)
        machine.wall -= jump_s
        machine.run(keeper, pipeline, event.detected_at.timestamp() - machine.wall)
        pipeline.append(city()[:cut]).result()
        machine.run(keeper, pipeline, upkeep.SWEEP_S)
    assert column(path, "SELECT count(*) FROM posts") == [cut]
    assert [(each.detected_at, each.late) for each in queries.events(connect(path))] == [(event.detected_at, False)]


def test_retention_believes_the_clock_at_a_start_only_once_it_has_held(path, machine):
    with open_pipeline(path) as pipeline:
        pipeline.append(machine.says("1")).result()
    machine.wall += 365 * DAY_S
    with open_pipeline(path) as pipeline:
        keeper = Upkeep(pipeline, 30)
        machine.run(keeper, pipeline, 7200)
        assert column(pipeline, "SELECT id FROM posts") == ["1"]
        machine.run(keeper, pipeline, DAY_S)
        assert column(pipeline, "SELECT id FROM posts") == []


def test_no_post_is_lost_to_a_clock_that_is_put_right(path, machine):
    with open_pipeline(path) as pipeline:
        machine.wall += DAY_S
        pipeline.append(machine.says("1")).result()
    assert column(path, "SELECT detect FROM posts") == [True]


def test_nothing_is_deleted_unless_a_period_is_set(path):
    with open_pipeline(path) as pipeline:
        pipeline.append(city()).result()
        Upkeep(pipeline, None).do_round(0, pipeline)
        assert column(pipeline, "SELECT count(*) FROM posts") == [len(city())]
        Upkeep(pipeline, 1).do_round(0, pipeline)
        assert 0 < column(pipeline, "SELECT count(*) FROM posts")[0] < 0.7 * len(city())


def test_a_post_goes_when_its_author_wanted_also_across_a_restart(path, machine):
    at = {seconds: datetime.fromtimestamp(machine.wall + seconds, UTC) for seconds in (-1, 100, 1000)}
    with open_pipeline(path) as pipeline:
        posts = [machine.says(str(seconds), expires_at=when) for seconds, when in at.items()]
        receipt = pipeline.append(pa.concat_tables([*posts, machine.says("kept")])).result()
        assert (receipt.accepted, receipt.duplicates) == (3, 0)
        machine.run(Upkeep(pipeline, None), pipeline, 101)
        assert column(pipeline, "SELECT id FROM posts") == ["1000", "kept"]
    machine.sleep(1000)
    with open_pipeline(path) as pipeline:
        machine.run(Upkeep(pipeline, None), pipeline, 2)
    assert column(path, "SELECT id FROM posts") == ["kept"]


def test_the_bytes_of_a_withdrawn_post_leave_the_file_within_a_day(path, machine):
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(1, 2, url="Qzxjvk")[:1])
        pipeline.append(notes(*range(2, 50)))
    with open_pipeline(path) as pipeline:
        pipeline.append(notes(), deletions=[Deletion(None, "1")]).result()
        assert b"Qzxjvk" in path.read_bytes()
        machine.run(Upkeep(pipeline, None), pipeline, DAY_S + 600)
        assert b"Qzxjvk" not in path.read_bytes()
        assert pipeline.append(notes(1, 2, 50)).result().accepted == 1
        assert column(pipeline, "SELECT count(*) FROM meta WHERE key = 'traces_since'") == [0]


async def test_posts_that_are_not_detected_on_are_counted_in_the_answer_and_in_health(start):
    machine = Machine()
    async with start() as (_, client):
        machine.wall += 300
        assert await send(client, machine.says("a", "b")) == {"accepted": 2, "duplicates": 0, "rejected": []}
        assert (await get(client, "/health"))["status"] == "ok"
        machine.wall += 3600
        assert (await send(client, machine.says(*"cdefg")))["skipped"] == {"ahead": 5}
        health = await get(client, "/health")
        assert (health["status"], health["skipped"]) == ("degraded", {"ahead": 5}) and "clock" in health["detail"]
        assert health["posts"] == {"read": 7, "kept": 7, "discarded": 0}
