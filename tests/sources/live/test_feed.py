import gzip
import json
import time

import msgspec
import pytest
from aiohttp import web

from localevents.records import Deletion, Edit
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


async def test_a_corrected_position_replaces_the_post_and_later_edits_follow_it(server, intake):
    server.body = atom(("1", "Fire at the mill"))
    async with intake.running(server.toml()):
        await intake.until_posts(1)
        server.body = server.body.replace("53.8 ", "53.9 ")
        await intake.until_posts(2)
        server.body = server.body.replace("53.9 ", "53.90001 ").replace("Fire", "Smoke")
        await until(lambda: intake.edits)
    assert [(post["id"], post["lat"]) for post in intake.posts] == [("1", 53.8), ("1#moved-1", 53.9)]
    assert (intake.deletions, intake.edits) == (
        [Deletion("feed", "1")],
        [Edit("feed", "1#moved-1", "Smoke at the mill")],
    )


async def test_the_servers_charset_and_the_sources_zone_are_used(server, intake):
    item = "<item><guid>1</guid><title>Пожар</title><pubDate>01/02/2024 12:00</pubDate></item>"
    body = f'<rss version="2.0"><channel>{item}</channel></rss>'.encode("cp1251")
    server.refusals.append(web.Response(body=body, content_type="application/rss+xml", charset="windows-1251"))
    async with intake.running(server.toml('timezone = "Europe/Moscow"\ndate_order = "day-first"')):
        await intake.until_posts(1)
    assert (intake.texts[0], intake.posts[0]["time"].isoformat()) == ("Пожар", "2024-02-01T09:00:00+00:00")


async def test_a_failing_feed_is_asked_no_more_often_than_a_working_one(server, intake):
    server.refusals += [web.Response(status=429) for _ in range(3)]
    began = time.monotonic()
    async with intake.running(server.toml().replace("0.02", "0.2")):
        await intake.until_posts(1)
    assert time.monotonic() - began >= 0.6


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
