import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from aiohttp import web

from localevents.records import Deletion, Edit
from tests.brokers import until
from tests.sources.live.servers import Mastodon, status

SOURCE = "mastodon:127.0.0.1"


@pytest.fixture
async def server():
    async with Mastodon() as server:
        yield server


async def read_first(server, intake, more=""):
    async with intake.running(server.toml(more)):
        await until(lambda: server.sockets)
        await server.publish(status(1))
        await intake.until_posts(1)
    await until(lambda: not server.sockets)


async def test_it_streams_from_the_announced_host_with_the_token_in_a_header(server, intake, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    async with Mastodon("hunter2") as streaming:
        server.streaming = streaming
        async with intake.running(server.toml('token = "${TOKEN}"\ntimeline = "local"')):
            await until(lambda: streaming.sockets)
            await streaming.send("rubbish", {"stream": ["user"], "event": "filters_changed"})
            await streaming.publish(status(1), status(2, visibility="private"))
            await streaming.emit("status.update", status(1, "<p>put right</p>"))
            await streaming.emit("delete", "1")
            await until(lambda: intake.deletions)
    assert streaming.subscriptions == [{"stream": "public:local"}]
    assert intake.texts == ["post 1"]
    assert (intake.edits, intake.deletions) == ([Edit(SOURCE, "1", "put right")], [Deletion(SOURCE, "1")])


async def test_a_gap_of_several_pages_is_filled_in_order_after_the_rate_limit_lifts(server, intake):
    await read_first(server, intake)
    server.history += map(status, range(2, 121))
    reset = datetime.now(UTC) + timedelta(seconds=0.3)
    server.page_refusals.append(web.Response(status=429, headers={"X-RateLimit-Reset": reset.isoformat()}))
    async with intake.running(server.toml()):
        await intake.until_posts(120)
    assert time.time() >= reset.timestamp()
    assert intake.texts == [f"post {id}" for id in range(1, 121)]


async def test_live_posts_flow_while_a_gap_is_refused_and_a_restart_still_fills_it(server, intake):
    await read_first(server, intake)
    server.history += map(status, range(2, 5))
    server.page_refusals.append(web.Response(status=429, headers={"Retry-After": "900"}))
    async with intake.running(server.toml()) as states:
        await until(lambda: server.sockets and not server.page_refusals)
        await server.publish(status(5))
        await intake.until_posts(2)
        await until(lambda: "must wait" in states["mastodon"].last_warning)
    assert (intake.texts, states["mastodon"].state) == (["post 1", "post 5"], "live")
    async with intake.running(server.toml()):
        await until(lambda: "post 4" in intake.texts)
    assert set(intake.texts) == {f"post {id}" for id in range(1, 6)}


async def test_edits_and_deletions_made_during_a_gap_are_found(server, intake):
    async with intake.running(server.toml()):
        await until(lambda: server.sockets)
        await server.publish(*map(status, range(1, 31)))
        await intake.until_posts(30)
    server.history[:3] = [
        status(2, "<p>put right</p>", edited_at="2024-01-01T00:00:00Z"),
        status(3, visibility="private"),
    ]
    async with intake.running(server.toml()):
        await until(lambda: intake.deletions)
    assert intake.edits == [Edit(SOURCE, "2", "put right")]
    assert intake.deletions == [Deletion(SOURCE, "3"), Deletion(SOURCE, "1")]


async def test_switched_off_feeds_are_named_until_a_post_comes(server, intake):
    server.access = {
        "live_feeds": {"local": "disabled", "remote": "disabled"},
        "hashtag_feeds": {"local": "public", "remote": "disabled"},
    }
    async with intake.running(server.toml()):
        assert "switched off its live feeds" in (await intake.until_state("mastodon", "stalled")).detail
        await until(lambda: server.sockets)
        await server.publish(status(1))
        await intake.until_state("mastodon", "live")
    async with intake.running(server.toml('hashtags = ["leeds"]')):
        assert "hashtag feeds of remote posts" in (await intake.until_state("mastodon", "live")).last_warning


async def test_a_trusted_server_does_not_vouch_for_what_its_users_quote(server, intake):
    async with intake.running(server.toml("trusted = true")):
        await until(lambda: server.sockets)
        await server.publish(status(2, quote={"state": "accepted", "quoted_status": status(1)}))
        await intake.until_posts(2)
    assert [(post["id"], post["trusted"]) for post in intake.posts] == [("1", None), ("2", True)]


async def test_each_hashtag_is_followed_and_a_post_with_both_counts_once(server, intake):
    more = 'hashtags = ["#leeds", "köln"]'
    await read_first(server, intake, more)
    leeds, cologne = {"name": "leeds"}, {"name": "köln"}
    server.history += [status(2, tags=[cologne]), status(3), status(4, tags=[leeds, cologne])]
    async with intake.running(server.toml(more)):
        await until(lambda: len(intake.posts) == 3 and {"stream": "hashtag", "tag": "köln"} in server.subscriptions)
    assert server.subscriptions[0] == {"stream": "hashtag", "tag": "leeds"}
    assert sorted(intake.texts) == ["post 1", "post 2", "post 4"]


async def test_closed_timelines_leave_a_warning_and_do_not_stop_the_stream(server, intake):
    await read_first(server, intake)
    server.page_refusals.append(web.Response(status=422))
    async with intake.running(server.toml()) as states:
        await until(lambda: server.sockets)
        await server.publish(status(2))
        await intake.until_posts(2)
    assert "some are missing" in states["mastodon"].last_warning


async def test_another_servers_ids_are_not_used_as_a_cursor(server, intake):
    await read_first(server, intake)
    async with Mastodon() as other, intake.running(other.toml()):
        await intake.until_state("mastodon", "live")
    assert [request.path for request in other.requests] == ["/api/v2/instance", "/api/v1/streaming"]


@pytest.mark.parametrize(("setting", "said"), [("", "needs a token"), ('token = "hunter2"', "refused the token")])
async def test_a_missing_or_wrong_token_is_explained_once(intake, caplog, setting, said):
    async with Mastodon("right") as server, intake.running(server.toml(setting)) as states:
        await until(lambda: states["mastodon"].reconnects >= 3)
    assert states["mastodon"].state == "failed"
    assert caplog.text.count(said) == 1
    assert "read:statuses" in states["mastodon"].detail and "[[sources]]" in states["mastodon"].detail
    assert "hunter2" not in caplog.text + msgspec.json.encode(states).decode()


async def test_an_error_frame_is_shown_without_the_token(server, intake, caplog):
    async with intake.running(server.toml('token = "hunter2"')):
        await until(lambda: server.sockets)
        await server.send({"error": "Unknown stream for hunter2", "status": 400})
        await until(lambda: "Unknown stream" in caplog.text)
    assert "hunter2" not in caplog.text
