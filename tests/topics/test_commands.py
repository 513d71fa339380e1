import json

import msgspec
import pytest

from localevents.records import UserError
from tests.commands import run
from tests.topics.stories import share_of


def lines(*arguments):
    return [json.loads(line) for line in run(*arguments, "--format", "jsonl").stdout.splitlines()]


def test_topics_are_the_same_from_files_given_twice_and_from_the_database(stream, reader, tmp_path):
    file = tmp_path / "posts.jsonl"
    file.write_bytes(msgspec.json.Encoder().encode_lines(stream.to_pylist()) + b"not json\n")
    [best] = lines("topics", file, file, "--round", "30m", "--limit", 1)
    assert share_of("fire", best["post_ids"]) > 0.7
    assert {"started_at", "ended_at", "keywords", "score"} <= best.keys()
    assert lines("topics", "--db", reader.path, "--round", "30m")[0]["post_ids"] == best["post_ids"]
    table = run("topics", file, "--round", "30m")
    assert "mill" in table.stdout.splitlines()[1]
    assert f"line {len(stream) + 1}" in table.stderr


def test_search_prints_events_then_posts(reader):
    found = lines("search", "paper", "mill", "--db", reader.path, "--limit", 2)
    assert [line["type"] for line in found] == ["event", "post", "post"]
    assert "15 posts match" in run("search", "paper mill", "--db", reader.path).stderr


def test_timeline_prints_episodes(reader):
    [episode] = lines("timeline", "mill", "--db", reader.path)
    assert episode["started_at"] == "2024-05-08T18:00:00Z"
    assert episode["post"].keys() == {"id", "time", "text", "author"}
    assert "30 posts" in run("timeline", "mill", "--db", reader.path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["topics", "--round", "6"], "such as"), (["topics", "--round", "0m"], "such as"), (["timeline"], "either")],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(UserError, match=message):
        run(*arguments)
