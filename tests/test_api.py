import json
import subprocess
import sys
from datetime import timedelta

import msgspec
import pyarrow as pa
import pytest
from typer.testing import CliRunner

import localevents
from localevents.cli.app import app
from localevents.simulation.city import simulate
from localevents.store import queries
from localevents.store.connecting import connect
from tests import forms
from tests.daemon.clients import as_lines


@pytest.fixture(scope="module")
def frame():
    return simulate(3, posts_a_day=800, events=3, decoys=0, witnesses=25).posts


@pytest.fixture(scope="module")
def found(frame):
    found = localevents.find_events(frame)
    assert found.events
    return found


def test_it_finds_what_replay_finds(tmp_path, frame, found):
    (tmp_path / "posts").write_bytes(forms.lines(post | {"time": str(post["time"])} for post in frame.to_pylist()))
    CliRunner().invoke(app, ["replay", str(tmp_path / "posts"), "--db", str(tmp_path / "db")], catch_exceptions=False)
    reader = connect(tmp_path / "db")
    assert queries.events(reader) == found.events
    assert {id: each.post_ids for id, each in queries.memberships(reader, found.post_ids).items()} == found.post_ids
    assert localevents.read_posts(tmp_path / "posts") == found.posts.select(frame.column_names)


def test_an_iterable_may_be_unsorted_with_duplicates_and_bad_rows(frame, found):
    rows = frame.to_pylist()
    again = localevents.find_events(iter([{"text": "no time"}, *reversed(rows), localevents.Post(**rows[0])]))
    assert again[:3] == found[:3]
    assert again.rejections == [localevents.Rejection(1, "time is missing")]


def test_a_detector_fed_in_parts_ends_with_the_same_events(found):
    detector, latest = localevents.Detector(), {}
    for start in range(0, len(found.posts), 200):
        update = detector.feed(found.posts.slice(max(0, start - 10), 210))
        latest |= {revision.event.id: revision.event for revision in update.revisions}
    assert [latest[event.id] for event in found.events] == found.events


def test_a_frame_is_read_as_a_file_would_be():
    frame = pa.table({"Bericht": ["a"], "Created At": ["01/02/2024 10:00"]})
    with pytest.raises(localevents.UserError, match="columns="):
        localevents.find_events(frame)
    with pytest.raises(localevents.UserError, match="day_first"):
        localevents.find_events(frame, columns={"text": "Bericht"})
    found = localevents.find_events(frame, columns={"text": "Bericht"}, day_first=True, timezone="Europe/Paris")
    assert f"{found.posts['time'][0].as_py():%F %R}" == "2024-02-01 09:00"


def test_topics_and_search_give_what_the_commands_do(tmp_path, frame):
    def run(*arguments):
        output = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
        return [json.loads(line) for line in output.splitlines()]

    file, db = tmp_path / "posts", tmp_path / "db"
    file.write_bytes(as_lines(frame))
    topics = localevents.find_topics(frame, round=timedelta(hours=1))
    assert json.loads(msgspec.json.encode(topics)) == run("topics", file, "--round", "1h", "--format", "jsonl") != []
    run("replay", file, "--db", db)
    results = localevents.search(topics[0].keywords[0], db)
    listed = [row["id"] for row in run("search", topics[0].keywords[0], "--db", db, "--format", "jsonl")]
    assert [event.id for event in results.events] + [post["id"] for post in results.posts] == listed != []


def test_wrong_options_are_named(frame, tmp_path):
    with pytest.raises(TypeError, match="'sensitivty'"):
        localevents.Detector(sensitivty=0.5)
    with pytest.raises(localevents.UserError, match="muted_words"):
        localevents.Detector(muted_words="drill")
    with pytest.raises(localevents.UserError, match=r"missing\.npz"):
        localevents.Detector(classifier=tmp_path / "missing.npz")
    with pytest.raises(localevents.UserError, match="clustering"):
        localevents.find_topics(frame, method="best")


def test_the_version_is_the_same_everywhere():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"localevents {localevents.__version__}\n"


def test_importing_the_package_does_not_load_the_engine():
    script = "import sys, localevents; sys.exit('numba' in sys.modules or 'pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
