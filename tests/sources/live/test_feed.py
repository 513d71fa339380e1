import gzip
import json

import msgspec
import pytest
from aiohttp import web

from localevents.records import Edit
from localevents.sources.live import web as client
from tests.brokers import until
from tests.sources.live.servers import Feed, atom


@pytest.fixture
async def server():
    async with Feed(atom(("1", "Fire at the mill"), ("2", "Road shut"))) as server:
        yield server


async def test_only_changes_are_passed_on_even_across_a_restart(server, intake):
    async with intake.running(server.toml('name = "brigade"')):
        await until(lambda: server.unchanged)
    assert server.requests[-1].headers["If-Modified-Since"] == "Tue, 14 Nov 2023 22:13:20 GMT"
    server.body = atom(("2", "Road open"), ("3", "Tree down"))
    async with intake.running(server.toml('name = "brigade"')):
        await intake.until_posts(3)
        server.body = atom(("1", "Fire at the mill"), ("4", "Burst main"))
        await intake.until_posts(4)
    assert intake.texts == ["Fire at the mill", "Road shut", "Tree down", "Burst main"]
    assert (intake.edits, intake.deletions) == ([Edit("brigade", "2", "Road open")], [])
    assert {(post["source"], post["lat"], post["lon"]) for post in intake.posts} == {("brigade", 53.8, -1.55)}


async def test_geojson_properties_can_be_named(server, intake):
    geometry = {"type": "Point", "coordinates": [-1.55, 53.8]}
    feature = {"type": "Feature", "id": 7, "geometry": geometry, "properties": {"was": "Tremor", "wann": 1700000000000}}
    server.body = json.dumps({"type": "FeatureCollection", "features": [feature]})
    async with intake.running(server.toml('fields = { text = "was", time = "wann" }')):
        await intake.until_posts(1)
    (post,) = intake.posts
    assert (post["id"], post["text"], post["lat"], post["time"].timestamp()) == ("7", "Tremor", 53.8, 1_700_000_000)


async def test_bad_answers_are_named_without_the_url_and_polling_goes_on(server, intake, caplog, monkeypatch):
    monkeypatch.setattr(client, "MAX_BODY_BYTES", 1 << 20)
    server.refusals += [
        web.Response(status=500),
        web.Response(text="<html><body>Sign in to the wifi</body></html>"),
        web.Response(body=gzip.compress(bytes(3 << 20)), headers={"Content-Encoding": "gzip"}),
        web.Response(status=302, headers={"Location": "ftp://127.0.0.1/?key=hunter2"}),
        web.Response(text=atom(("1", ""))),
    ]
    async with intake.running(server.toml()) as states:
        await intake.until_posts(2)
        await intake.until_state("feed", "live")
    for reason in ("HTTP 500", "not an RSS or Atom feed", "larger than 1 MB", "no entry can be read"):
        assert reason in caplog.text
    assert "hunter2" not in caplog.text + msgspec.json.encode(states).decode() + intake.cursors["feed"]
