"""Follows each guide from an empty folder to its end, with servers on loopback for the services that it names."""

import asyncio
import gzip
import json
import re
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import pytest
from msgspec.structs import replace

from localevents.cli.options import database_path
from localevents.config import load_config
from localevents.daemon.service import running_daemon
from tests import forms
from tests.brokers import until
from tests.cli.test_fetch import server
from tests.commands import run
from tests.daemon.clients import as_lines
from tests.sinks.receivers import Mailbox, home_made_certificate, receiver
from tests.sources.live.servers import NOON, Feed, Jetstream, Mastodon, Resolver, commit
from tests.store.streams import city
from tests.test_docs import ROOT, commands

__all__ = ["receiver", "server"]

CONFIG = Path("localevents.toml")
FIRE_SERVICE = "did:plc:fireservicefireservicefi"
WARNING = "Major incident: crews are at a large fire in flats on Otter Road, with people trapped. Avoid the area."
EMPTY_FEED = '<rss version="2.0"><channel><title>Incidents</title></channel></rss>'


class Follower:
    """Does what a guide's blocks say, in order. It can stop at a step, so that something can happen meanwhile."""

    def __init__(self, running, monkeypatch, map_server, stand_ins):
        self._running, self._monkeypatch, self._map_server, self._stand_ins = (
            running,
            monkeypatch,
            map_server,
            stand_ins,
        )
        self.daemon = None

    async def follow(self, heading, first=1, last=99):
        guide = (ROOT / "docs" / "guides.md").read_text().partition(f"## {heading}")[2].partition("\n## ")[0]
        steps = re.split(r"^\*\*\d\. ", guide, flags=re.M)
        text = "".join(steps[first : last + 1] or steps)
        found = re.findall(r"^```(sh|toml)\n(.*?)^```", text, re.DOTALL | re.M)
        assert found
        for language, block in found:
            if language == "toml":
                CONFIG.write_text(f"{CONFIG.read_text()}\n{block}")
            for line in block.splitlines() if language == "sh" else ():
                await self._type(line)

    async def _type(self, line):
        if line.startswith("export "):
            self._monkeypatch.setenv(*self._local(line.removeprefix("export ")).split("=", 1))
            return
        [arguments] = commands(line)
        if arguments[0] in ("run", "test-alert"):
            self._point_at_stand_ins()
        if arguments[0] == "run":
            config = load_config(CONFIG)
            config = replace(config, database=database_path(None), http=replace(config.http, address="127.0.0.1:0"))
            self.daemon = await self._running.enter_async_context(running_daemon(config, broker_port=0))
        elif arguments[0] != "ui":
            arguments += ["--map-server", self._map_server] if arguments[0] == "init" else []
            result = await asyncio.to_thread(run, *arguments)
            assert result.exit_code == 0, (line, result.output)

    def _point_at_stand_ins(self):
        settings = self._local(re.sub(r"^#.*\n", "", CONFIG.read_text(), flags=re.M))
        assert all("//127.0.0.1:" in url for url in re.findall(r'^url = "(\w+://.*)"', settings, re.M))
        CONFIG.write_text(settings)

    def _local(self, text):
        for named, stand_in in self._stand_ins.items():
            text = text if stand_in in text else text.replace(named, stand_in)
        return text


@pytest.fixture
async def world(server, receiver, tmp_path, monkeypatch):
    """The follower, a way to have the fire service post, and the mail server."""
    for variable in ("LOCALEVENTS_CONFIG", "LOCALEVENTS_DB", "LOCALEVENTS_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    Path("posts.jsonl.gz").write_bytes(gzip.compress(as_lines(city()), 1))
    Path("berichten.csv").write_text(forms.delimited([["Date", "Bericht"], ["2015-03-27 09:40", "Geen stroom"]], ";"))
    authority, cert, key = home_made_certificate(tmp_path)
    async with AsyncExitStack() as running:
        servers = Jetstream(), Resolver({"fire-service.example": FIRE_SERVICE}), Mastodon(), Feed(EMPTY_FEED)
        bluesky, resolver, mastodon, feed = [await running.enter_async_context(each) for each in servers]
        mailbox = await running.enter_async_context(Mailbox(cert, key, b"from-your-mail-server"))
        stand_ins = {
            '[[sources]]\ntype = "jetstream"\n': bluesky.toml(f'resolver = "http://{resolver.address}"'),
            "https://mastodon.example": f"http://{mastodon.address}",
            "https://council.example": f"http://{feed.address}",
            "https://hooks.slack.example": receiver.url,
            "https://ntfy.sh": receiver.url,
            'smtp://mail.example:587"': f'{mailbox.url}"\nca_file = "{authority}"',
        }

        async def warn():
            await until(lambda: bluesky.sockets)
            now = datetime.now(UTC).isoformat()
            await bluesky.publish(commit(int(time.time()) - NOON, WARNING, did=FIRE_SERVICE, created=now))

        yield Follower(running, monkeypatch, server.url, stand_ins), warn, mailbox


def heard(receiver, pattern):
    bodies = (call.body.decode() for calls in receiver.calls.values() for call in calls)
    return next(filter(None, (re.search(pattern, body) for body in bodies)), None)


async def test_the_newsroom(world, receiver):
    follower, warn, _ = world
    await follower.follow("A newsroom", last=4)
    await warn()
    alert = r"Otter Road.*http://192\.168\.1\.20:8080(/e/[\w-]+)"
    await until(lambda: heard(receiver, alert))

    page = follower.daemon.url + heard(receiver, alert)[1]
    jar, own = aiohttp.CookieJar(unsafe=True), {"Origin": follower.daemon.url}
    async with aiohttp.ClientSession(cookie_jar=jar, headers=own, raise_for_status=True) as browser:
        await browser.post(page, data={"token": "a-long-password-for-the-desk"})
        shown = await (await browser.post(page, data={"do": "confirm", "name": "Ann", "note": "Kit is there"})).text()
    assert all(part in shown for part in (WARNING, "fire-service.example (trusted)", "Heron Lane", "Marked confirmed"))

    await follower.follow("A newsroom", first=5)
    assert "Kit is there" in Path("overnight.html").read_text()


async def test_the_emergency_desk(world, receiver):
    follower, warn, mailbox = world
    await follower.follow("An emergency desk", last=4)
    assert len(mailbox.letters) == 1 and len(Path("storm.csv").read_text().splitlines()) > 1
    await warn()
    await until(lambda: heard(receiver, "Otter Road.*Watch: Severe, Infirmary"))

    async with aiohttp.ClientSession(follower.daemon.url, raise_for_status=True) as browser:
        [event] = await (await browser.get("/events")).json()
        await browser.post(f"/e/{event['id']}", data={"do": "acknowledge", "name": "Ann", "assigned_to": "Sam"})

    await follower.follow("An emergency desk", first=5)
    assert "Acknowledged by Ann, assigned to Sam" in Path("handover.html").read_text()
    [feature] = json.loads(Path("open.geojson").read_text())["features"]
    assert (feature["properties"]["basis"], feature["properties"]["assigned_to"]) == ("official", "Sam")


async def test_the_researcher(world):
    await world[0].follow("A researcher")
    assert Path("events.parquet").stat().st_size
