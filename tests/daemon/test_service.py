import asyncio
import json

import duckdb

from localevents.columns import post_table
from localevents.config import Mqtt, Secret
from localevents.daemon import upkeep
from localevents.pipeline.pipeline import Pipeline
from localevents.records import Deletion, Post
from localevents.settings import Area, DetectionSettings
from localevents.sources.formats.parsed import Parsed
from localevents.store import queries
from localevents.store.connecting import connect
from tests.brokers import publish, retained, subscriber, until
from tests.daemon.clients import as_lines, eventually, get, port_of, send
from tests.store.streams import NOON, city, column, first_grown, notes, outcome


async def test_http_gives_the_events_of_a_replay_and_alerts_outlast_a_broker_that_is_down(
    start, path, unbroken, mosquitto
):
    mqtt = Mqtt(url=Secret(mosquitto.url))
    await mosquitto.stop()
    async with start(mqtt=mqtt) as (_, client):
        for at in range(0, len(city()), 211):
            await send(client, city()[at : at + 211])
        health = await get(client, "/health")
        assert health["status"] == "degraded" and health["outbox"]["mqtt"] > 0
    events, *_ = expected = outcome(connect(unbroken))
    assert outcome(connect(path)) == expected
    await mosquitto.start()
    async with subscriber(mosquitto.port, "localevents/alerts/#") as heard, start(mqtt=mqtt):
        await until(lambda: {alert["id"] for alert in heard.objects("#")} == {event.id for event in events})
    assert column(path, "SELECT count(*) FROM outbox") == [0]


async def test_a_post_published_as_soon_as_the_daemon_is_ready_is_stored(start):
    async with start() as (daemon, client):
        await publish(port_of(daemon.broker_url), "localevents/posts", as_lines(notes(1)))
        assert [post["id"] for post in await eventually(lambda: get(client, "/posts"))] == ["1"]


async def test_erasure_replaces_the_retained_message(start, path, unbroken):
    event, alerted_at = first_grown(unbroken)
    deleted, forgotten = event.examples[:2]
    [author] = column(unbroken, "SELECT author FROM posts WHERE id = ?", [forgotten.id])
    async with start() as (daemon, client):

        async def retained_without(*posts):
            payload = (await retained(port_of(daemon.broker_url), "localevents/events/#")).get(
                f"localevents/events/{event.id}"
            )
            return payload and not {post.id for post in posts} & {
                post["id"] for post in json.loads(payload)["examples"]
            }

        await send(client, city()[:alerted_at])
        await eventually(retained_without)
        await daemon.intake.deliver(
            "feed", Parsed(notes(), deletions=[Deletion(None, deleted.id)]), None, only_in_area=False
        )
        await eventually(lambda: retained_without(deleted))
        assert await asyncio.to_thread(lambda: connect(path).forget(author, None)) >= 1
        await eventually(lambda: retained_without(deleted, forgotten))
        await send(client, city()[alerted_at:])


async def test_a_worldwide_feed_is_cut_to_the_area_and_its_cursor_is_kept(start, path):
    texts = {"named": "Huge fire in Leeds tonight", "far": "Flooding in Lisbon", "nowhere": "good morning"}
    posts = [Post(id=id, time=NOON, text=text) for id, text in texts.items()]
    posts.append(Post(id="tagged", time=NOON, text="hello", lat=53.81, lon=-1.56))
    async with start(detection=DetectionSettings(area=Area(53.8, -1.55, 25_000, "Leeds"))) as (daemon, client):
        kept = await daemon.intake.deliver("feed", Parsed(post_table(posts)), "17", only_in_area=True)
        assert kept == (2, 0, 2, 0, {})
        assert await daemon.intake.deliver("feed", Parsed(notes()), "18", only_in_area=True) == (0, 0, 0, 0, {})
        assert await daemon.intake.cursor("feed") == "17"  # nothing to store, so no commit
        await daemon.intake.with_pipeline(Pipeline.save)
        assert await daemon.intake.cursor("feed") == "18"
        health = await get(client, "/health")
        assert health["areas"][0]["name"] == "Leeds" and "no map of Leeds" in health["warnings"][0]
    assert queries.discarded(connect(path)) == 2
    assert column(path, "SELECT id FROM posts") == ["named", "tagged"]


async def test_health_lists_the_local_names_that_could_not_be_placed(start, monkeypatch):
    monkeypatch.setattr(upkeep, "ROUND_S", 0.05)
    monkeypatch.setattr(upkeep, "NAMES_S", 0)
    posts = [Post(id=name, time=NOON, author=name, text="Big fire in Gipton, Leeds") for name in ("ann", "bo")]
    async with start(detection=DetectionSettings(area=Area(53.8, -1.55, 25_000, "Leeds"))) as (daemon, client):
        await send(client, post_table(posts))
        await until(lambda: daemon.intake.unplaced_names)
        assert (await get(client, "/health"))["unplaced_names"] == [["Gipton", 2]]


async def test_a_failed_write_is_refused_clearly_and_intake_resumes_by_itself(start, path, unbroken, monkeypatch):
    def fail(*_):
        raise duckdb.IOException("No space left on device")

    monkeypatch.setattr(upkeep, "ROUND_S", 0.05)
    monkeypatch.setattr(upkeep, "RETRY_S", 0)
    async with start() as (daemon, client):
        await send(client, city()[:1000])
        with monkeypatch.context() as patched:
            patched.setattr("localevents.store.batch.insert", fail)
            patched.setattr(daemon.intake.pipeline, "reopen", lambda: None)
            refused = await client.post("/posts", data=as_lines(city()[1000:]))
            assert refused.status == 503 and "is full" in (await refused.json())["error"]
            assert (await get(client, "/health"))["status"] == "blocked"
        await until(lambda: not daemon.intake.blocked)
        assert (await send(client, city()))["duplicates"] == 1000
    assert outcome(connect(path)) == outcome(connect(unbroken))
