"""The daemon, replay, the Python API and `evaluate` take posts by one gate, so they find the same events."""

import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from typer.testing import CliRunner

import localevents
from localevents.cli.app import app
from localevents.columns import post_table
from localevents.geo.distance import metres
from localevents.records import Post
from localevents.store import queries
from localevents.store.connecting import connect
from tests.daemon.clients import as_lines, send
from tests.store.streams import NOON, column

WITNESSES = [
    "Huge fire at {}, flames through the roof",
    "Thick black smoke pouring from {}, fire engines everywhere",
    "Building on fire next to {}, firefighters evacuating us",
    "I can see flames and smoke at {} from here",
    "Massive blaze at {} right now, stay away",
    "Fire crews fighting a big fire at {}, road closed",
    "Smoke everywhere, the fire at {} is spreading",
    "Sirens and flames, all of {} is on fire",
]
MILL = (53.7903, -1.5301)


def fire(name, start, where, **fields):
    """Two sources give each id, at the same moment, to posts of different people."""
    return [
        Post(
            id=f"{name}{n // 2}",
            source=("one", "other")[n % 2],
            time=start + timedelta(seconds=40 * (n // 2)),
            author=f"{name}-{n}",
            text=text.format(where),
            **fields,
        )
        for n, text in enumerate(WITNESSES)
    ]


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


async def test_they_agree_on_future_posts_shared_ids_and_a_csv_gazetteer(start, path, tmp_path):
    places, stream, truth = (tmp_path / name for name in ("places.csv", "posts.jsonl", "truth.jsonl"))
    places.write_text("name,latitude,longitude\nQuarles Mill,{},{}\n".format(*MILL))
    named = fire("named", NOON, "Quarles Mill in Leeds")
    future = fire("future", datetime.now(UTC) + timedelta(days=1), "the old depot", lat=51.5, lon=-0.1)
    posts = post_table([*named, named[-1], *future])
    stream.write_bytes(as_lines(posts))
    truth.write_text("\n".join(json.dumps({"post_ids": [post.id for post in each]}) for each in (named, future)))

    found = localevents.find_events(posts, gazetteer=places)
    [event] = found.events
    assert (event.posts, len(found.posts)) == (len(named), len(named) + len(future))
    assert metres(event.latitude, event.longitude, *MILL) < 100

    async with start(gazetteer=places) as (_, client):
        answer = await send(client, posts)
        assert (answer["duplicates"], answer["skipped"]) == (1, {"ahead": len(future)})
    command("replay", stream, "--db", tmp_path / "replay", "--gazetteer", places)
    for database in (path, tmp_path / "replay"):
        assert queries.events(connect(database)) == found.events
        assert column(database, "SELECT source || id FROM posts") == [post.source + post.id for post in named + future]

    scored = localevents.evaluate(posts, truth, gazetteer=places)
    assert [(result, alert and alert.last) for result, alert, _ in scored.outcomes] == [
        ("true", event),
        ("missed", None),
    ]
    printed = msgspec.json.decode(command("evaluate", stream, truth, "--gazetteer", places, "--format", "json"))
    assert printed == pytest.approx(scored.measures, abs=1e-3)
