"""A user's query, which runs in a process of its own unless it is a plain scan."""

import asyncio
import json
import shutil

import duckdb
import pytest
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.records import UserError
from localevents.store import writer
from localevents.store.connecting import connect
from localevents.store.screening import is_harmless
from tests.daemon.clients import get, send
from tests.store.streams import notes

HARMFUL = [
    "SELECT (repeat('[', 100000) || repeat(']', 100000))::JSON::VARIANT",
    "SELECT length(repeat('x', 1500000000))",
]


@pytest.mark.parametrize(
    ("sql", "as_own", "as_anyones"),
    [
        ("SELECT origin, count(*) AS n FROM posts WHERE time > now() - INTERVAL '1 day' GROUP BY ALL", True, True),
        ("SELECT list(text) FROM posts", True, False),
        ("SELECT count(*) FROM posts AS a, posts AS b", True, False),
        ("SELECT seq + seq AS a, a + a AS b, b + b AS c, c + c AS d, d + d AS e FROM posts", True, False),
        ("WITH RECURSIVE t(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM t) FROM t", False, False),
        ("SELECT ?::JSON::VARIANT", False, False),
        *((sql, False, False) for sql in HARMFUL),
    ],
)
def test_which_queries_share_the_daemons_process(sql, as_own, as_anyones):
    with duckdb.connect() as connection:
        assert [is_harmless(connection, sql, own=own) for own in (True, False)] == [as_own, as_anyones]


async def test_a_query_that_crashes_or_swells_ends_only_itself(start):
    async with start() as (_, client):
        for sql in HARMFUL:
            answer = await client.post("/sql", json={"sql": sql, "own": True})
            assert answer.status == 400 and "The query failed" in (await answer.json())["error"]
        assert (await send(client, notes(1)))["accepted"] == 1
        assert (await get(client, "/health"))["status"] == "ok"


async def test_a_query_in_the_daemons_process_is_stopped_before_it_starves_the_writer(start, monkeypatch):
    monkeypatch.setattr(writer, "MOST_HELD_BYTES", 16 << 20)
    async with start() as (_, client):
        await send(client, notes(*range(500)))
        sql = "SELECT len(list(a.text || b.text || c.text)) FROM posts AS a, posts AS b, posts AS c"
        answer = await client.post("/sql", json={"sql": sql, "own": True})
        assert "daemon's memory" in (await answer.json())["error"]
        assert (await send(client, notes(500)))["accepted"] == 1


async def test_a_query_in_its_own_process_gives_what_the_file_would(start, path, unbroken):
    shutil.copy(unbroken, path)
    async with start() as (_, client):
        daemon = await asyncio.to_thread(connect, path)

        def ask(sql):
            with daemon.stream(sql, own=False) as batches:
                return batches.read_all().to_pylist()

        for sql in [
            """SELECT event.authors::INT, e.Keywords, max(posts.time), count(*) FROM events AS e
            JOIN event_posts ON event_id = e.id JOIN posts USING (seq) GROUP BY ALL ORDER BY ALL""",
            "SELECT a.id, (SELECT count(*) FROM ticks) FROM posts a JOIN posts b ON a.seq = b.seq + 9 ORDER BY 1",
            "SELECT md5(p::VARCHAR) FROM posts AS p LIMIT 3",
            "SELECT column_name, column_type FROM (DESCRIBE events)",
            "SHOW TABLES",
        ]:
            assert await asyncio.to_thread(ask, sql) == connect(unbroken).query(sql).to_pylist()
        answer = await client.post("/sql", json={"sql": "SELECT reverse(?) AS r", "params": ["ab"]})
        assert json.loads(await answer.read()) == {"r": "ba"}


def test_the_sql_command_outlives_its_query_and_shows_no_escapes(unbroken):
    for sql, reason in [(HARMFUL[0], "crashed"), ("SELECT (chr(27) || ']0;title')::INT", "]0;title")]:
        error = CliRunner().invoke(app, ["sql", sql, "--db", str(unbroken)]).exception
        assert isinstance(error, UserError) and reason in str(error) and "\x1b" not in str(error)
