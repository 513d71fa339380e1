import pytest
from aiohttp import web

from localevents.records import Deletion, Edit
from tests.brokers import until
from tests.sources.live.servers import COLLECTION, NOON, Jetstream, account, commit


@pytest.fixture(params=[1, 2])
async def server(request):
    async with Jetstream(request.param) as server:
        yield server


async def test_posts_edits_and_deletions_arrive(server, intake):
    async with intake.running(server.toml()):
        await until(lambda: server.sockets)
        await server.publish(
            commit(1, "Smoke by the canal"),
            commit(2, "Steam by the canal", rkey="k1", operation="update"),
            commit(3, rkey="k1", operation="delete"),
            account(4, "did:plc:bob", "takendown"),
        )
        await until(lambda: len(intake.deletions) == 2)
    id = f"at://did:plc:ann/{COLLECTION}/k1"
    assert intake.texts == ["Smoke by the canal"]
    assert intake.edits == [Edit("bluesky", id, "Steam by the canal")]
    assert intake.deletions == [Deletion("bluesky", id), Deletion("bluesky", author="did:plc:bob")]
    assert all(only_in_area for _, _, only_in_area in intake.batches)


async def test_a_restart_resumes_just_before_the_stored_cursor(server, intake):
    async with intake.running(server.toml()):
        await until(lambda: server.sockets)
        await server.publish(commit(0), commit(100))
        await intake.until_posts(2)
    server.history += [commit(98), commit(200)]
    async with intake.running(server.toml()):
        await until(lambda: "post 200" in intake.texts)
    assert server.requests[-1].query["cursor"] == (str((NOON + 95) * 10**6) if server.version == 1 else "2")
    assert intake.texts[2:] == ["post 100", "post 98", "post 200"]
    assert "permessage-deflate" in server.requests[-1].headers["Sec-WebSocket-Extensions"]


@pytest.mark.parametrize("first_seq", [-50, 0, 50])
async def test_a_server_that_numbers_anew_loses_nothing_and_repeats_no_old_deactivation(intake, first_seq):
    async with Jetstream(2) as server:
        async with intake.running(server.toml()):
            await until(lambda: server.sockets)
            await server.publish(account(0, "did:plc:ann", "deactivated"), commit(100))
            await intake.until_posts(1)
        await until(lambda: not server.sockets)
        server.history.append(commit(200))
        server.first_seq = first_seq
        async with intake.running(server.toml()) as states:
            await until(lambda: server.sockets)
            await server.publish(commit(300))
            await until(lambda: "post 300" in intake.texts)
    assert intake.texts[-2:] == ["post 200", "post 300"]
    assert (len(intake.deletions), states["jetstream"].last_warning) == (1, "")


async def test_a_gap_that_the_server_passes_over_in_silence_is_reported(server, intake):
    intake.cursors["jetstream"] = str(NOON * 10**6)
    server.history.append(commit(2 * 86_400))
    async with intake.running(server.toml()) as states:
        await intake.until_posts(1)
    assert "some are missing" in states["jetstream"].last_warning


async def test_silence_shows_as_a_stall_until_a_new_post_comes_and_each_post_counts_once(server, intake, caplog):
    caplog.set_level("INFO", "localevents")
    intake.cursors["jetstream"] = str(NOON * 10**6)
    server.history += [commit(10), commit(11)]
    async with intake.running(server.toml("silence_s = 0.15")) as states:
        await intake.until_posts(2)
        state = await intake.until_state("jetstream", "stalled")
        repeats = state.duplicates
        await until(lambda: state.duplicates > repeats)
        assert (state.state, state.detail) == ("stalled", "no new post for 0.15 seconds")
        caplog.clear()
        await server.publish(commit(12), commit(9))
        await intake.until_posts(4)
    assert "Source jetstream: live" in caplog.text
    assert sorted(intake.texts) == ["post 10", "post 11", "post 12", "post 9"]
    assert states["jetstream"].reconnects >= 1


async def test_bad_frames_cost_only_themselves(server, intake):
    async with intake.running(server.toml()) as states:
        await until(lambda: server.sockets)
        await server.send("{not json", "[" * 100_000, "17", {"did": 3}, commit(1, text=["a list"]))
        await server.publish(commit(2, "x" * 200_000), commit(3, "half an emoji \ud83d"))
        await intake.until_posts(1)
    assert intake.texts == ["half an emoji \ufffd"]
    assert (states["jetstream"].rejected, states["jetstream"].reconnects) == (6, 0)


async def test_it_outlasts_refusals_error_frames_and_hang_ups(server, intake, caplog):
    server.refusals += [web.Response(status=503), web.Response(text="a captive portal")]
    async with intake.running(server.toml()):
        await until(lambda: server.sockets)
        await server.publish(commit(1))
        for misbehave in (
            lambda: server.send({"$type": "error", "error": "ConsumerTooSlow"}),
            lambda: server.send("x" * (5 << 20)),
            server.hang_up,
        ):
            await until(lambda: len(server.sockets) == 1)
            (old,) = server.sockets
            await misbehave()
            await until(lambda old=old: server.sockets and old not in server.sockets)
        await server.publish(commit(2))
        await intake.until_posts(2)
    assert intake.texts == ["post 1", "post 2"]
    for reason in ("HTTP 503", "ConsumerTooSlow", "larger than 4 MB", "connection was closed"):
        assert reason in caplog.text
