import asyncio
import gzip
import io
import json
import shutil
import threading
from datetime import timedelta

import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from localevents.config import Http, Secret
from localevents.daemon.http import ingest, sql
from localevents.daemon.http.bodies import BodyParser
from localevents.daemon.http.guard import listen
from localevents.records import UserError
from localevents.sources.formats.native import parse_body
from localevents.store import queries
from localevents.store.connecting import connect
from localevents.store.database import Unavailable, beside
from tests.brokers import until
from tests.daemon.clients import as_lines, get, send
from tests.store.streams import NOON, city, first_alert, notes, outcome


async def status(client, method, path, **options):
    async with client.request(method, path, **options) as response:
        assert response.status == 200 or (await response.json())["error"]
        return response.status


async def test_each_form_of_body_is_counted_and_a_bad_line_costs_only_itself(start):
    post = {"id": "a", "time": "2024-05-06T12:00:00Z", "text": "hello"}
    async with start() as (_, client):
        for options, counts in [
            ({"json": post}, (1, 0, [])),
            ({"json": [post, post | {"id": "b"}, {"text": "no time"}]}, (1, 1, [3])),
            ({"data": b"{broken\n" + as_lines(notes(1, 2, 2))}, (2, 1, [1])),
            ({"data": gzip.compress(as_lines(notes(3))), "headers": {"Content-Encoding": "gzip"}}, (1, 0, [])),
            ({"data": b""}, (0, 0, [])),
        ]:
            answer = await (await client.post("/posts", **options)).json()
            assert (answer["accepted"], answer["duplicates"], [each["line"] for each in answer["rejected"]]) == counts
        assert [post["id"] for post in await get(client, "/posts")] == ["a", "b", "1", "2", "3"]
        health = await get(client, "/health")
        assert (health["status"], health["last_seq"], health["sources"][0]["rejected"]) == ("ok", 5, 2)
        families = text_string_to_metric_families(await (await client.get("/metrics")).text())
        samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
        assert samples["localevents_posts_total", "accepted", "http"] == 5
        assert samples["localevents_sink_up", "mqtt"] == 1


async def test_requests_share_commits_and_each_hears_of_its_own_posts(start):
    async with start() as (daemon, client):
        answers = await asyncio.gather(*(send(client, notes(*range(n * 100, n * 100 + n), 9999)) for n in range(1, 41)))
        assert sorted(answer["duplicates"] for answer in answers) == [0] + [1] * 39
        assert [answer["accepted"] + answer["duplicates"] for answer in answers] == list(range(2, 42))
        assert daemon.intake.throughput.commits < 40


async def test_single_posts_that_are_parsed_together_get_their_own_results():
    bodies = [as_lines(notes(1)), b'{"text": "no time"}', b'{"a": {}', as_lines(notes(2)), b'{"text": "\xff"}', b"{}}"]
    parser = BodyParser()
    together = await asyncio.gather(*map(parser.parse, bodies))
    for parsed, alone in zip(together, map(parse_body, bodies), strict=True):
        assert (parsed.posts, list(parsed.rejections)) == (alone.posts, list(alone.rejections))


async def test_bodies_past_a_limit_are_refused_and_the_daemon_goes_on(start, monkeypatch):
    monkeypatch.setattr(ingest, "MAX_BODY_BYTES", 1 << 20)
    zipped = {"Content-Encoding": "gzip"}
    async with start() as (_, client):
        for expected, body, headers in [
            (413, b" " * (2 << 20), {}),
            (413, gzip.compress(b" " * (8 << 20)), zipped),
            (413, b"x\n" * 500_000, {}),
            (413, b"[" + b"1," * 500_000 + b"1]", {}),
            (415, gzip.compress(as_lines(notes(1))), {}),
            (400, b"not gzip at all", zipped),
            (200, b"[" * 200_000, {}),
        ]:
            assert await status(client, "POST", "/posts", data=io.BytesIO(body), headers=headers) == expected
        assert (await send(client, notes(1)))["accepted"] == 1


async def test_under_overload_it_answers_429_and_stores_nothing_of_that_request(start, monkeypatch):
    monkeypatch.setattr(ingest, "MAX_HELD_BYTES", len(as_lines(notes(1))) + 10)
    async with start() as (daemon, client):
        release = threading.Event()
        holding = asyncio.create_task(daemon.intake.with_pipeline(lambda _: release.wait(60)))
        first = asyncio.create_task(send(client, notes(1)))
        await until(lambda: daemon.intake.waiting_posts)
        refused = await client.post("/posts", data=as_lines(notes(2)))
        release.set()
        await asyncio.gather(holding, first)
        assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
        assert (await send(client, notes(2)))["accepted"] == 1


async def test_a_web_page_can_neither_read_nor_post(start):
    async with start(http=Http(address="127.0.0.1:0", allowed_hosts=("desk.example",))) as (_, client):
        for headers, expected in [
            ({"Origin": "https://news.example"}, 403),
            ({"Origin": "null"}, 403),
            ({"Origin": "http://localhost:3000"}, 403),
            ({"Sec-Fetch-Site": "cross-site"}, 403),
            ({"Host": "rebound.example:8080"}, 403),
            ({"Host": "localhost.rebound.example"}, 403),
            ({"Host": "LOCALHOST:8080", "Sec-Fetch-Site": "none"}, 200),
            ({"Host": "[::1]:8080"}, 200),
            ({"Host": "desk.example"}, 200),
        ]:
            assert await status(client, "GET", "/events", headers=headers) == expected
            assert await status(client, "POST", "/posts", headers=headers, data=b"") == expected


@pytest.mark.parametrize(
    ("address", "reason"),
    [("0.0.0.0:0", "without a password"), ("8080", "no address")],
)
def test_an_address_is_refused_before_it_is_bound(address, reason):
    with pytest.raises(UserError, match=reason):
        listen(Http(address=address))


async def test_with_a_token_only_its_holders_and_the_daemons_own_user_get_in(start, path, monkeypatch):
    async with start(http=Http(address="127.0.0.1:0", token=Secret("open-sesame"))) as (daemon, client):
        for given, expected in [("", 401), ("Bearer wrong", 401), ("Bearer é", 401), ("bearer open-sesame", 200)]:
            assert await status(client, "GET", "/health", headers={"Authorization": given}) == expected
        assert "open-sesame" not in beside(path, "daemon").read_text()
        assert beside(path, "daemon").stat().st_mode & 0o077 == 0
        assert "open-sesame" not in str(await asyncio.to_thread(lambda: connect(path).health()))
        with pytest.raises(UserError, match="LOCALEVENTS_TOKEN"):
            await asyncio.to_thread(connect(None, daemon.url).health)
        monkeypatch.setenv("LOCALEVENTS_TOKEN", "open-sesame")
        assert (await asyncio.to_thread(connect(None, daemon.url).health))["status"] == "ok"


async def test_events_are_listed_filtered_paged_and_judged(start, path, unbroken):
    shutil.copy(unbroken, path)
    events, members, _ = outcome(connect(unbroken))
    expected = json.loads(msgspec.json.encode(events))
    first, at = expected[0], f"/events/{events[0].id}"
    async with start() as (_, client):
        assert await get(client, "/events") == expected
        assert await get(client, at) == (await get(client, f"{at}/revisions"))[-1] == first
        assert await get(client, "/events", near=f"{first['latitude']},{first['longitude']},5", since="2024-05-06") == [
            first
        ]
        page = await client.get("/events?limit=1")
        assert await get(client, page.links["next"]["url"].relative()) == expected[1:2]
        shapes = await get(client, "/events", format="geojson", with_posts="true")
        assert shapes["features"][0]["properties"]["post_ids"] == members[first["id"]].post_ids
        assert [post["id"] for post in await get(client, f"{at}/posts")] == members[first["id"]].post_ids
        page = await client.get("/posts?format=geojson&limit=3")
        assert len((await page.json())["features"]) == 3 and "offset=3" in page.headers["Link"]

        await client.post(f"{at}/verdict", json={"verdict": "dismissed"})
        await client.post(f"{at}/verdict", json={"note": "a drill"})
        verdict = await get(client, f"{at}/verdict")
        assert (verdict["verdict"], verdict["note"]) == ("dismissed", "a drill")
        assert await status(client, "POST", f"{at}/verdict", json={"verdict": "maybe"}) == 400
        assert await status(client, "POST", "/events/none/verdict", json={"note": "?"}) == 404
        for wrong in (
            "category=fyre",
            "catgory=fire",
            "since=soon",
            "near=1,2",
            "near=nan,0,1",
            "limit=-1",
            "min_score=2",
        ):
            assert await status(client, "GET", f"/events?{wrong}") == 400
        assert await status(client, "GET", "/nothing") == 404


async def read_stream(response, count):
    messages = []
    async with asyncio.timeout(60):
        while len(messages) < count:
            fields = dict(
                line.split(": ", 1) for line in (await response.content.readuntil(b"\n\n")).decode().split("\n")[:-2]
            )
            if "data" in fields:
                messages.append((fields["id"], json.loads(fields["data"])))
    return messages


async def test_the_stream_resumes_across_a_restart_with_no_gap_or_repeat(start, unbroken):
    _, alerted_at = first_alert(unbroken)
    rows = connect(unbroken).query("SELECT event FROM revisions WHERE detected_at IS NOT NULL ORDER BY number")
    expected = list(map(json.loads, rows["event"].to_pylist()))
    async with start() as (_, client), client.get("/stream") as stream:
        await send(client, city()[:alerted_at])
        [(last_id, alert)] = await read_stream(stream, 1)
        await send(client, city())
    async with start() as (_, client), client.get("/stream", headers={"Last-Event-ID": last_id}) as stream:
        assert [alert, *(event for _, event in await read_stream(stream, len(expected) - 1))] == expected


async def test_readers_find_the_daemon_and_get_what_the_file_would_give(start, path, unbroken, monkeypatch):
    shutil.copy(unbroken, path)
    where = queries.Filter(since=NOON + timedelta(days=1))
    failing = "SELECT if(i = 3000000, error('late fault'), i) FROM range(4000000) AS t(i)"
    endless = "SELECT sum(hash(i)) FROM range(1e15::BIGINT) AS t(i)"
    async with start() as (_, client):
        reader = await asyncio.to_thread(connect, path)
        assert await asyncio.to_thread(outcome, reader) == outcome(connect(unbroken))
        assert await asyncio.to_thread(queries.events, reader, where) == queries.events(connect(unbroken), where)
        for sql_text, reason in [("DELETE FROM posts", "read-only"), (failing, "late fault")]:
            with pytest.raises(UserError, match=reason):
                await asyncio.to_thread(reader.query, sql_text)
        answer = await client.post("/sql", json={"sql": "SELECT ? AS a, count(*) AS a FROM posts", "params": ["x"]})
        assert json.loads(await answer.read()) == {"a": "x", "a_2": len(city())}
        monkeypatch.setattr(sql, "TIME_LIMIT_S", 0.3)
        with pytest.raises(UserError, match="longer than"):
            await asyncio.to_thread(reader.query, endless)
    with pytest.raises(Unavailable, match="Is it running"):
        reader.query("SELECT 1")
    assert connect(path).health() is None
