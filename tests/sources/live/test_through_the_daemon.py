"""Every source at once, into a real database."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import aiohttp

from localevents.config import load_config
from localevents.daemon.service import running_daemon
from localevents.store.connecting import connect
from tests.brokers import PATIENCE_S, publish, until
from tests.sources.live.servers import Feed, Jetstream, Mastodon, Relay, Resolver, atom, commit, line, note, status

SETTINGS = """
database = "posts.duckdb"
http.address = "127.0.0.1:0"
detection.area = { latitude = 53.8, longitude = -1.55, radius_m = 25000 }
"""
LOCAL = '[[sources]]\ntype = "file"\npath = "posts.jsonl"\n[[sources]]\ntype = "stdin"\n'
IN_LEEDS = [["g", "gcwfhcd"]]


class Running:
    def __init__(self, daemon, session, database):
        self._daemon, self._session, self._database = daemon, session, database

    def texts(self):
        return sorted(connect(self._database, None).query("SELECT text FROM posts")["text"].to_pylist())

    async def until_stored(self, texts):
        for _ in range(PATIENCE_S * 20):
            if (stored := await asyncio.to_thread(self.texts)) == sorted(texts):
                break
            await asyncio.sleep(0.05)
        assert stored == sorted(texts)

    async def until_sources(self, condition):
        async with asyncio.timeout(PATIENCE_S):
            while True:
                async with self._session.get(f"{self._daemon.url}/health") as response:
                    body = await response.text()
                assert "hunter2" not in body
                if condition({source["name"]: source for source in json.loads(body)["sources"]}):
                    return
                await asyncio.sleep(0.05)


@asynccontextmanager
async def running(path):
    config = load_config(path)
    async with running_daemon(config) as daemon, aiohttp.ClientSession() as session:
        yield Running(daemon, session, config.database)


async def test_posts_are_stored_once_through_edits_deletions_and_a_restart(tmp_path, mosquitto, monkeypatch):
    file, path = tmp_path / "posts.jsonl", tmp_path / "localevents.toml"
    file.write_text(line("f1"))
    reading, writing = os.pipe()
    os.write(writing, line("s1").encode())
    os.close(writing)
    async with (
        Jetstream() as bluesky,
        Mastodon("hunter2") as mastodon,
        Relay() as relay,
        Feed(atom(("1", "Shut"))) as feed,
    ):
        sources = bluesky.toml() + mastodon.toml('token = "hunter2"') + relay.toml() + feed.toml() + LOCAL
        path.write_text(f'{SETTINGS}mqtt.url = "{mosquitto.url}"\n{sources}')
        regretted = note(relay.now, "Regretted", tags=IN_LEEDS)
        with os.fdopen(reading) as pipe:
            monkeypatch.setattr(sys, "stdin", pipe)
            async with running(path) as daemon:
                await daemon.until_sources(lambda all: {each["state"] for each in all.values()} == {"live", "ended"})
                await until(lambda: bluesky.sockets and mastodon.sockets)
                await bluesky.publish(
                    commit(1, "Fire in Leeds"),
                    commit(2, "Fire in Tokyo", did="did:plc:bob"),
                    commit(3, "Nice soup", did="did:plc:cy"),
                )
                await bluesky.publish(commit(4, "Snow in Leeds"))
                await mastodon.publish(status(1, "Flood in Leeds"), status(2, "Hail in Leeds"))
                await relay.publish(regretted)
                await publish(mosquitto.port, "localevents/posts", line("m1"))
                kept = ["post f1", "post s1", "post m1", "Snow in Leeds"]
                gone = ["Fire in Leeds", "Flood in Leeds", "Hail in Leeds", "Regretted", "Shut"]
                await daemon.until_stored(kept + gone)
                await daemon.until_sources(lambda all: all["jetstream"]["outside_area"] == 2)

            await until(lambda: not mastodon.sockets)
            bluesky.history += [commit(5, rkey="k1", operation="delete"), commit(6, "Smoke in Leeds")]
            mastodon.history.append(status(3, "Wind in Leeds"))
            relay.history.append(note(relay.now + 1, kind=5, tags=[["e", regretted["id"]]]))
            feed.body = atom(("1", "Open"), ("2", "Tree down"))
            file.write_text(line("f1") + line("f2"))
            await publish(mosquitto.port, "localevents/posts", line("m2"))

            async with running(path) as daemon:
                await until(lambda: mastodon.sockets)
                await mastodon.emit("status.update", status(1, "Puddle in Leeds"))
                await mastodon.emit("delete", "2")
                new = ["Smoke in Leeds", "Wind in Leeds", "Puddle in Leeds", "Open", "Tree down", "post f2", "post m2"]
                await daemon.until_stored(kept + new)


async def test_a_handle_reaches_the_engine_as_a_did_and_is_remembered_without_the_resolver(tmp_path):
    path = tmp_path / "localevents.toml"
    async with Jetstream() as bluesky, Resolver({"fire.example": "did:plc:fire"}) as resolver:
        lists = 'detection.trusted_authors = ["fire.example"]\n'
        path.write_text(SETTINGS + lists + bluesky.toml(f'resolver = "http://{resolver.address}"'))
        for _ in range(2):
            async with running_daemon(load_config(path), broker_port=0) as daemon:
                await until(lambda: bluesky.sockets)
                assert "did:plc:fire" in daemon.intake.settings.trusted_authors
            await until(lambda: not bluesky.sockets)
    assert len(resolver.requests) == 1
