import os
import signal
import subprocess
import sys
import time

import pytest

from localevents.columns import POST_SCHEMA
from localevents.pipeline.pipeline import Pipeline
from localevents.records import UserError
from localevents.simulation.city import simulate
from localevents.store import queries
from localevents.store.connecting import connect
from tests import forms
from tests.commands import run


@pytest.fixture(scope="module")
def stream():
    posts = simulate(3, posts_a_day=800, events=3, decoys=0, witnesses=25, tagged=0.8).posts.to_pylist()
    return [{field: post[field] for field in forms.FIELDS} | {"time": f"{post['time']:%FT%TZ}"} for post in posts]


@pytest.fixture(scope="module")
def expected(stream, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    replay(folder, forms.lines(stream))
    posts, events = stored(folder)
    assert len(posts) == len(stream) and events
    return posts, events


def replay(folder, content, *options):
    (folder / "posts").write_bytes(content)
    return run("replay", folder / "posts", "--db", folder / "db", *options)


def stored(folder):
    reader = connect(folder / "db")
    events = queries.events(reader)
    members = queries.memberships(reader, [event.id for event in events])
    posts = reader.query(f"SELECT {queries.POST_COLUMNS} FROM posts ORDER BY seq").to_pylist()
    return posts, [(event, members[event.id]) for event in events]


@pytest.mark.parametrize("form", ["newest first", "european csv", "parquet"])
def test_other_forms_and_batch_sizes_give_the_same_posts_and_events(tmp_path, stream, expected, form):
    replay(tmp_path, forms.FORMS[form](stream), "--batch-size", 137)
    assert stored(tmp_path) == expected


def test_the_summary_accounts_for_every_line(tmp_path, stream, expected):
    result = replay(tmp_path, forms.lines(stream) + b"{oops\n" + forms.lines(stream[:5]))
    tagged = sum(post["lat"] is not None for post in stream)
    assert result.exit_code == 0 and not result.stdout
    for phrase in [
        f"Read       {len(stream) + 6:,} posts",
        f"Stored     {len(stream):,}\nDuplicate  5\nRejected   1\n",
        f"line {len(stream) + 1}: not valid JSON",
        f"({tagged:,} by coordinates",
        expected[1][0][0].title[:30],
    ]:
        assert phrase in result.stderr


def test_overlapping_halves_give_the_whole_and_a_repeat_adds_nothing(tmp_path, stream, expected):
    replay(tmp_path, forms.lines(stream[:500]))
    run("replay", "-", "--db", tmp_path / "db", input=forms.lines(stream[400:]))
    assert f"Stored     0\nDuplicate  {len(stream):,}" in replay(tmp_path, forms.lines(stream)).stderr
    assert stored(tmp_path) == expected


def test_older_posts_are_refused_and_change_nothing(tmp_path, stream):
    replay(tmp_path, forms.lines(stream[100:500]))
    before = stored(tmp_path)
    with pytest.raises(UserError, match="new database"):
        replay(tmp_path, forms.lines(stream), "--batch-size", 50)
    assert stored(tmp_path) == before


def test_an_interrupted_replay_ends_with_the_same_result(tmp_path, stream, expected, monkeypatch):
    append = Pipeline.append

    def interrupted(pipeline, posts, **options):
        if pipeline.last_seq >= 400:
            raise KeyboardInterrupt
        return append(pipeline, posts, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "append", interrupted)
        result = replay(tmp_path, forms.lines(stream), "--batch-size", 200)
    assert result.exit_code == 130 and "Run the same command again" in result.stderr
    assert "Duplicate  400\n" in replay(tmp_path, forms.lines(stream)).stderr
    assert stored(tmp_path) == expected


def test_a_killed_replay_in_another_time_zone_ends_with_the_same_result(tmp_path, stream, expected):
    content = forms.lines(post | {"time": post["time"].removesuffix("Z")} for post in stream)
    (tmp_path / "posts").write_bytes(content)
    command = [sys.executable, "-m", "localevents", "replay", tmp_path / "posts", "--db", tmp_path / "db"]
    pipeline = tmp_path / "db.wal"
    with subprocess.Popen([*command, "--batch-size", "1"], env=os.environ | {"TZ": "Australia/Sydney"}) as process:
        while process.poll() is None and not (pipeline.exists() and pipeline.stat().st_size > 30_000):
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    said = replay(tmp_path, content).stderr
    assert "Duplicate  0" not in said and f"UTC assumed for {len(stream):,} times" in said
    assert stored(tmp_path) == expected


@pytest.mark.parametrize("form", ["jsonl", "csv", "geojson", "parquet"])
def test_what_posts_exports_replays_to_the_same_posts(tmp_path, form):
    texts = ["=1+1", "'quoted", ' @ann\r\n"hi"', "", "NA", "Huge fire in Leeds tonight", "\\N", "a\0b"]
    posts = [{"id": str(2**62 + n), "time": f"2024-05-06T10:00:0{n}.123456Z", "text": t} for n, t in enumerate(texts)]
    posts[0] |= dict.fromkeys(POST_SCHEMA.names[7:], "-x") | {
        "author": "NA",
        "lat": -0.1,
        "lon": 1e-7,
        "precision_m": 7,
    }
    replay(tmp_path, forms.lines(posts))
    assert stored(tmp_path)[0][5]["origin"] == "text"
    run("posts", "--db", tmp_path / "db", "--format", form, "--output", tmp_path / "export")
    (tmp_path / "again").mkdir()
    replay(tmp_path / "again", (tmp_path / "export").read_bytes())
    assert stored(tmp_path / "again") == stored(tmp_path)


def test_a_capture_withdraws_a_post_that_an_earlier_replay_stored(tmp_path, stream):
    replay(tmp_path, forms.lines(map(forms.x_v1, stream[:3])))
    replay(tmp_path, forms.lines([{"delete": {"status": {"id_str": stream[1]["id"]}}}]))
    assert [post["id"] for post in stored(tmp_path)[0]] == [stream[0]["id"], stream[2]["id"]]


def test_the_summary_says_what_was_assumed_and_what_was_not_used(tmp_path):
    post = {"time": 1_400_000_000, "text": "tea", "location": "52.4, 4.9", "expires_at": None}
    said = replay(tmp_path, forms.lines([post, post | {"time": 4e9}, post | {"id": 1, "expires_at": 1.5e9}])).stderr
    for phrase in ("--column lonlat=location", "--column author=NAME", "1 post dated in the future", "Expired    1"):
        assert phrase in said


def test_finding_nothing_is_explained(tmp_path):
    year = [
        {"time": 1_400_000_000 + n * 100_000, "author": f"u{n}", "text": f"tea {n}", "lat": 52.4, "lon": 4.9}
        for n in range(300)
    ]
    said = replay(tmp_path, forms.lines(year)).stderr
    assert "No events were found" in said and "too thin" in said and "--sensitivity" in said
    at_sea = [post | {"time": 1_500_000_000 + n, "lat": 0, "lon": 0} for n, post in enumerate(year)]
    assert "Only 0 of 300 posts could be placed" in replay(tmp_path, forms.lines(at_sea)).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--column", "Bericht"], "FIELD=NAME"),
        (["--column", "Bericht=text"], "no field 'bericht'"),
        (["--timezone", "Amsterdam"], "Unknown time zone"),
        (["--encoding", "rot13"], "Unknown encoding"),
        (["--sensitivity", "nan"], "from 0 to 1"),
        (["--ui"], "terminal"),
        (["nowhere.csv"], "does not exist"),
        ([__file__], "No posts in"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_database(tmp_path, stream, options, cause):
    with pytest.raises(UserError, match=cause):
        replay(tmp_path, forms.lines(stream[:2]), *options)
    assert not (tmp_path / "db").exists()


def test_another_file_at_the_databases_path_is_left_alone(tmp_path, stream):
    (tmp_path / "db").write_text("My thesis")
    with pytest.raises(UserError, match="not a database"):
        replay(tmp_path, forms.lines(stream[:2]))
    assert (tmp_path / "db").read_text() == "My thesis"
