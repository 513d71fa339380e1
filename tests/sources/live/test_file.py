import json
import os
import sys
from itertools import pairwise
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.sources.live import lines
from tests.brokers import until
from tests.sources.live.servers import commit, line

FILE = '[[sources]]\ntype = "file"\npath = "posts.jsonl"\n'
STDIN = '[[sources]]\ntype = "stdin"\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.jsonl"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def posts(*ids):
    return [f"post {id}" for id in ids]


async def test_a_missing_file_is_waited_for_and_half_a_line_survives_a_restart(path, intake):
    async with intake.running(FILE):
        assert "No such file" in (await intake.until_state("file", "failed")).detail
        append(path, line(1) + line(2)[:20])
        await intake.until_posts(1)
    append(path, line(2)[20:] + "rubbish\n" + line(3).strip())
    async with intake.running(FILE) as states:
        await intake.until_posts(3)
    assert intake.texts == posts(1, 2, 3)
    assert states["file"].rejected == 1 and "line 3" in states["file"].last_warning


async def test_rotation_and_rewriting_lose_and_repeat_nothing(path, intake):
    old = path.with_suffix(".1")
    append(path, line(1))
    async with intake.running(FILE):
        await intake.until_posts(1)
        path.rename(old)
        path.touch()
        append(old, line(2))
        await intake.until_posts(2)
        append(path, line(3))
        await intake.until_posts(3)
        path.write_text(line(4) + line(5))
        await intake.until_posts(5)
    assert intake.texts == posts(1, 2, 3, 4, 5)


async def test_a_file_rotated_while_stopped_is_finished_first(path, intake):
    append(path, line(1))
    async with intake.running(FILE):
        await intake.until_posts(1)
    append(path, line(2))
    path.rename(path.with_suffix(".1"))
    append(path, line(3) + line(4))
    async with intake.running(FILE):
        await intake.until_posts(4)
    assert intake.texts == posts(1, 2, 3, 4)


async def test_a_file_that_nothing_is_added_to_can_show_as_stalled(path, intake):
    path.touch()
    async with intake.running(FILE + "silence_s = 0.1"):
        await intake.until_state("file", "stalled")
        append(path, json.dumps(commit(1)) + "\n")
        await intake.until_posts(1)
    assert intake.posts[0]["source"] == "bluesky"


async def test_standard_input_is_read_as_it_comes_and_then_shows_as_ended(intake, monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        async with intake.running(STDIN) as states:
            os.write(writing, line(1).encode())
            await intake.until_posts(1)
            os.write(writing, (line(2) + '{"cut short').encode())
            os.close(writing)
            await until(lambda: states["stdin"].state == "ended")
    assert (intake.texts, states["stdin"].rejected) == (posts(1, 2), 1)


async def test_standard_input_may_be_a_file(path, intake, monkeypatch):
    path.write_text(line(1))
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        async with intake.running(STDIN):
            await intake.until_state("stdin", "ended")
    assert intake.texts == posts(1)


@given(st.lists(st.integers(0, 900), max_size=8))
def test_lines_give_the_same_posts_wherever_the_input_is_cut(cuts):
    text = "\ufeff" + line(1, "é}") + line(2, "x" * 500) + "\n" + line(3).replace("\n", "\r\n") + line(4).strip()
    data, channel = text.encode(), Mock()
    # No piece is longer than a line may be, as when reading.
    edges = sorted({*cuts, *range(0, 1000, 150)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "MAX_LINE_BYTES", 300)
        reader = lines.Lines(channel)
        parts = [reader.feed(data[start:end]) for start, end in pairwise(edges)]
    assert [id for part in parts for id in part.posts["id"].to_pylist()] == ["1", "3", "4"]
    assert not any(part.rejections for part in parts)
    assert [call.args[1] for call in channel.reject.call_args_list] == ["line 2"]
