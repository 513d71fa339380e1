import asyncio

from localevents import retry
from localevents.records import UserError
from localevents.sources.live import channel, stdin
from tests.brokers import until
from tests.sources.live.servers import Jetstream, commit, line

FILE = '[[sources]]\ntype = "file"\npath = "posts.jsonl"\n'


async def test_an_unforeseen_error_in_one_source_stops_no_other_and_shows_no_secret(intake, monkeypatch, caplog):
    secret = "hunter2"

    async def broken(source, channel):
        raise KeyError(secret)

    monkeypatch.setattr(stdin, "read", broken)
    (intake.folder / "posts.jsonl").write_text(line(1))
    async with intake.running(FILE + '[[sources]]\ntype = "stdin"') as states:
        await until(lambda: states["stdin"].reconnects > 1 and intake.posts)
    assert (states["stdin"].detail, states["stdin"].healthy, states["file"].healthy) == (
        "unexpected KeyError",
        False,
        True,
    )
    assert secret not in caplog.text


async def test_only_the_configuration_can_make_a_post_trusted(intake):
    (intake.folder / "posts.jsonl").write_text(line(1, trusted=True))
    for setting in ("", 'name = "brigade"\ntrusted = true'):
        count = len(intake.posts)
        async with intake.running(FILE + setting):
            await intake.until_posts(count + 1)
    assert [post["trusted"] for post in intake.posts] == [None, True]


async def test_a_batch_is_kept_while_the_database_refuses_it(intake):
    (intake.folder / "posts.jsonl").write_text(line(1))
    intake.error = UserError("the disk is full")
    async with intake.running(FILE):
        assert (await intake.until_state("file", "blocked")).detail == "the disk is full"
        assert not intake.cursors
        intake.error = None
        await intake.until_state("file", "live")
    assert intake.texts == ["post 1"]


async def test_a_slow_database_slows_the_reader_and_gets_full_batches(intake, monkeypatch):
    monkeypatch.setattr(channel, "FULL_ROWS", 10)
    async with Jetstream() as server, intake.running(server.toml()):
        await until(lambda: server.sockets)
        intake.open.clear()
        await server.publish(*map(commit, range(100)))
        await until(lambda: intake.offered)
        intake.open.set()
        await intake.until_posts(100)
    assert intake.texts == [f"post {number}" for number in range(100)]
    assert max(size for _, size, _ in intake.batches) == 10


async def test_what_was_read_is_stored_before_stopping(intake):
    (intake.folder / "posts.jsonl").write_text(line(1))
    intake.open.clear()
    async with intake.running(FILE):
        await until(lambda: intake.offered)
        asyncio.get_running_loop().call_later(0.05, intake.open.set)
    assert intake.texts == ["post 1"]


def test_delays_double_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_DELAY_S", 1)
    backoff = retry.Backoff()
    for longest in (1, 2, 4, 8, 16, 32, 60, 60):
        assert longest / 2 <= backoff.next_delay_s() <= longest
