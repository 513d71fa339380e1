import csv
import io
import json
import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import msgspec
import pytest
from hypothesis import given
from pyarrow import parquet

from localevents.cli.filters import build_filter
from localevents.records import Event, UserError
from localevents.sinks import cap
from localevents.sinks.exports.destination import destination
from localevents.store.connecting import connect
from localevents.store.queries import Handover
from localevents.store.verdicts import Judgement
from tests.commands import run
from tests.sinks.databases import AWKWARD, ENDED, FLOOD, FORMULAS, POSTS, build
from tests.sinks.samples import NOON, awkward_text


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return build(tmp_path_factory.mktemp("exports") / "small.duckdb")


def lines(*arguments):
    return [json.loads(line) for line in run(*arguments, "--format", "jsonl").stdout_bytes.splitlines()]


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def test_events_are_the_alerted_ones_as_last_revised(db):
    assert [msgspec.convert(line, Event) for line in lines("events", "--db", db)] == [ENDED, FLOOD]


@pytest.fixture
def judged(tmp_path):
    reader = connect(build(tmp_path / "judged.duckdb"))
    reader.judge("fire1", Judgement(note="Crew sent", name="Ann", acknowledged=True))
    reader.judge("fire1", Judgement(verdict="confirmed", note="=Two hurt", assigned_to="Kit", name="Sam"))
    reader.set_verdict("flood1", "dismissed")
    return reader.path


@pytest.mark.parametrize("form", ["table", "jsonl", "csv", "geojson", "parquet", "cap"])
def test_every_format_has_the_desks_work_and_can_leave_out_what_it_dismissed(judged, form):
    def exported(*options):
        data = run("events", "--db", judged, "--format", form, *options).stdout_bytes
        return str(parquet.read_table(io.BytesIO(data)).to_pylist()) if form == "parquet" else data.decode()

    whole, kept = exported(), exported("--without-dismissed")
    assert "dismissed" in whole and "Leeds" in whole and "Leeds" not in kept
    assert all(part in kept for part in ("confirmed", "Ann", "Kit", "Sam", "=Two hurt"))
    assert form == "table" or "Crew sent" in kept


def test_posts_of_dismissed_events_can_be_left_out(judged):
    kept = [line["id"] for line in lines("posts", "--db", judged, "--without-dismissed")]
    assert kept == [post["id"] for post in POSTS if post["id"] != "f0"]


def test_with_posts_adds_the_members_and_the_first_alert(db):
    fire, _ = lines("events", "--db", db, "--with-posts")
    assert (fire["post_ids"], fire["latitude"]) == (["1234567890123456789", "2"], 52.374)
    assert fire["first_alert"] == {
        "post_ids": ["1234567890123456789"],
        "latitude": 52.373,
        "longitude": 4.893,
        "category": "fire",
    }


@pytest.mark.parametrize(
    ("command", "options", "ids"),
    [
        ("events", ["--since", "2026-05-02"], ["flood1"]),
        ("events", ["--until", "2026-05-01T14:00+02:00"], ["fire1"]),
        ("events", ["--category", "Flood, storm", "--category", "crash"], ["flood1"]),
        ("events", ["--area", "Leeds, 25 km"], ["flood1"]),
        ("posts", ["--area", "52.373, 4.893, 200 m"], ["1234567890123456789"]),
        ("events", ["--min-score", "0.9"], ["fire1"]),
        ("events", ["--status", "active"], ["flood1"]),
        ("posts", ["--since", "2026-05-01 12:00:01", "--until", "2026-05-01T12:00:02Z"], ["2", "f0"]),
        ("posts", ["--event", "flood1"], ["f0"]),
        ("posts", ["--category", "fire"], ["1234567890123456789", "2"]),
    ],
)
def test_filters(db, command, options, ids):
    assert [line["id"] for line in lines(command, "--db", db, *options)] == ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--since", "last tuesday"], "how long ago"),
        (["--since", "99999999999d"], "how long ago"),
        (["--since", "1d", "--until", "2d"], "earlier than"),
        (["--category", "fires"], "Choose from: fire,"),
        (["--output", "events.xlsx"], "with --format"),
        (["--output", "no/such/folder.csv"], "cannot write"),
    ],
)
def test_a_wrong_option_is_explained(db, options, message):
    with pytest.raises(UserError, match=message):
        run("events", "--db", db, *options)


@given(awkward_text | awkward_text.map("0001-01-01{}".format))
def test_no_time_gives_a_traceback(text):
    try:
        assert build_filter(text, None, None, None, None).since.tzinfo
    except UserError as error:
        assert "--since" in str(error)


def test_posts_keep_their_own_fields_and_gain_annotations(db):
    first, second, third, *_ = lines("posts", "--db", db)
    assert first.items() >= (POSTS[0] | {"time": "2026-05-01T12:00:00.250000Z", "sentiment": -0.1}).items()
    assert (second["time"], second["lat"], second["latitude"]) == ("2026-05-01T12:00:01Z", None, 52.37)
    assert third["latitude"] is None


def test_many_batches_make_one_document(tmp_path):
    many = build(tmp_path / "many.duckdb", [], [{"id": str(number), "text": "é"} for number in range(17_000)], [])
    features = json.loads(run("posts", "--db", many, "--format", "geojson").stdout)["features"]
    assert [feature["properties"]["id"] for feature in features] == list(map(str, range(17_000)))


def test_geojson_has_longitude_first(db):
    fire, _ = json.loads(run("events", "--db", db, "--format", "geojson").stdout)["features"]
    assert (fire["geometry"]["coordinates"], fire["properties"]["radius_m"]) == ([4.893, 52.374], 250)
    _, placed, unplaced, *_ = json.loads(run("posts", "--db", db, "--format", "geojson").stdout)["features"]
    assert (placed["geometry"], unplaced["geometry"]) == ({"type": "Point", "coordinates": [4.89, 52.37]}, None)


def test_csv_keeps_text_whole_and_runs_no_formula(db, tmp_path):
    run("posts", "--db", db, "-o", posts := tmp_path / "posts.csv")
    run("events", "--db", db, "--with-posts", "-o", events := tmp_path / "events.CSV")
    assert posts.read_bytes().startswith("\ufeffid,time,text,".encode())
    first, _, *formulas = rows(posts)
    assert (first["id"], first["text"], first["sentiment"]) == ("1234567890123456789", AWKWARD, "-0.1")
    assert [row["text"] for row in formulas] == [f"'{text}" for text in FORMULAS]
    fire, flood = rows(events)
    assert (flood["title"], flood["longitude"], flood["ended_at"]) == (f"'{FLOOD.title}", "-1.55", "")
    assert json.loads(fire["post_ids"]) == ["1234567890123456789", "2"]


def test_parquet_keeps_types(db, tmp_path):
    run("posts", "--db", db, "-o", tmp_path / "posts.parquet")
    run("events", "--db", db, "--with-posts", "-o", tmp_path / "events.parquet")
    assert parquet.read_table(tmp_path / "posts.parquet").to_pylist()[0].items() >= (POSTS[0] | {"time": NOON}).items()
    fire, flood = parquet.read_table(tmp_path / "events.parquet").to_pylist(maps_as_pydicts="strict")
    assert (fire["signals"]["activity"]["usual"], fire["examples"][0]["time"], flood["post_ids"]) == (0.3, NOON, ["f0"])
    assert flood["track"] == [{"time": NOON, "latitude": 53.8, "longitude": -1.55}]
    assert fire.keys() == {*Event.__struct_fields__, *Handover.__struct_fields__, "note", "post_ids", "first_alert"}


def test_cap_supersedes_earlier_revisions(db):
    feed = ElementTree.fromstring(run("events", "--db", db, "--format", "cap").stdout_bytes)
    fire, flood = feed.iter(f"{{{cap.NAMESPACE}}}alert")
    assert (fire.findtext("{*}msgType"), flood.findtext("{*}msgType")) == ("Update", "Alert")
    assert fire.findtext("{*}references").split() == [
        f"{cap.sender(connect(db))},fire1.1,2026-05-01T12:00:00-00:00",
        f"{cap.sender(connect(db))},fire1.2,2026-05-01T12:01:00-00:00",
    ]


def test_a_table_shows_text_literally_on_one_line(db):
    table = run("posts", "--db", db).stdout.splitlines()
    assert len(table) == 1 + len(POSTS)
    assert '[/live] bridge shut [b until noon[2J, "they say" more more' in table[1]
    assert table[1].endswith("…")
    assert run("events", "--db", db).stdout.splitlines()[2].endswith(FLOOD.title)


@pytest.mark.parametrize("command", ["events", "posts"])
def test_an_empty_result_is_still_a_document(db, tmp_path, command):
    for ending in ("jsonl", "csv", "geojson", "parquet"):
        run(command, "--db", db, "--until", "2000-01-01", "-o", tmp_path / f"none.{ending}")
    assert (tmp_path / "none.jsonl").read_bytes() == b""
    assert (tmp_path / "none.csv").read_text("utf-8-sig").startswith("id,")
    assert json.loads((tmp_path / "none.geojson").read_text()) == {"type": "FeatureCollection", "features": []}
    assert parquet.read_table(tmp_path / "none.parquet").num_rows == 0


def test_nothing_is_overwritten_and_no_partial_file_is_left(db, tmp_path):
    before = db.read_bytes()
    with pytest.raises(UserError, match="exists"):
        run("posts", "--db", db, "--format", "csv", "-o", db)
    assert db.read_bytes() == before
    with pytest.raises(KeyboardInterrupt), destination(tmp_path / "half.csv") as output:
        output.write(b"id\n")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_terminal_is_sent_no_control_character(db):
    screen, terminal = pty.openpty()
    arguments = ["posts", "--db", db, "--format", "csv", "--category", "fire"]
    subprocess.run([sys.executable, "-m", "localevents", *arguments], stdout=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        text = ""
        while "Rook boven" not in text:
            text += shown.read(65536).decode(errors="ignore")
    assert "noon[2J, " in text
    assert not set(text) & set("\x1b\x9b\u202e\ufeff")


def test_events_starts_without_the_heavy_libraries(db):
    command = [sys.executable, "-X", "importtime", "-m", "localevents", "events", "--db", db, "--with-posts"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "duckdb" in modules
    assert not modules & {"numba", "aiohttp", "shapely", "sklearn", "textual"}
