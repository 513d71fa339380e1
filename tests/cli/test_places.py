import json
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from localevents.cli.app import app
from localevents.records import UserError


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "halls.csv").write_text("name,lat,lon\nCopper Kettle Hall,39.29,-76.61\nLost,,\n")


def run(*arguments, input=None):
    result = CliRunner().invoke(app, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def annotate(text, *options):
    return json.loads(run("annotate", "-", *options, input=json.dumps({"text": text})).stdout)


def test_annotate_gives_a_line_for_each_line_in_order():
    lines = [
        '{"id": 7, "text": "Awful fire near Leeds"}',
        "{oops",
        '{"text": "I love this!", "lat": 1, "lon": 2}',
        "{}",
    ]
    result = run("annotate", "-", input="\n".join([*lines, '{"text": "hm"}']))
    fire, broken, glad, empty, plain = map(json.loads, result.stdout.splitlines())
    assert (fire["id"], fire["sentiment_label"], fire["origin"], round(fire["latitude"])) == (
        "7",
        "negative",
        "text",
        54,
    )
    assert {"text": "Leeds", "name": "Leeds", "latitude": fire["latitude"]}.items() <= fire["places"][0].items()
    assert (glad["emotion"], glad["latitude"], glad["origin"]) == ("joy", 1, "coordinates")
    assert (broken["line"], empty["error"]) == (2, "text is missing")
    assert (plain["places"], plain["latitude"], plain["origin"]) == ([], None, None)
    assert "2 with a position, 1 without; 2 refused" in result.stderr


def test_a_negation_does_not_flip_an_emoticon():
    assert annotate("still without power :(")["sentiment_label"] == "negative"


def test_thousands_of_emoji_are_scored_at_once():
    annotate("loads the kernels")
    began = time.process_time()
    assert annotate("awful crash" + "😭" * 4000)["sentiment_label"] == "negative"
    assert time.process_time() - began < 0.5


def test_annotate_leans_towards_a_named_area():
    assert round(annotate("Fire in Springfield", "--near", "Eugene, Oregon")["latitude"]) == 44


def test_an_import_is_used_until_it_is_removed():
    assert "Skipped entry 3" in run("gazetteer", "import", "halls.csv").stderr
    run("gazetteer", "import", "halls.csv")
    assert run("gazetteer", "list").stdout == "halls.csv: 1 place (venue 1)\n"
    assert annotate("Fire at Copper Kettle Hall")["latitude"] == 39.29
    run("gazetteer", "remove", "halls.csv")
    assert annotate("Fire at Copper Kettle Hall")["latitude"] is None


def test_the_option_takes_a_file_of_imports_or_a_plain_list():
    run("gazetteer", "import", "halls.csv", "--gazetteer", "own.parquet")
    found = [annotate("Fire at Copper Kettle Hall", "--gazetteer", path) for path in ("own.parquet", "halls.csv")]
    assert [result["latitude"] for result in found] == [39.29, 39.29]
    assert annotate("Fire at Copper Kettle Hall")["latitude"] is None


def test_a_file_that_is_no_gazetteer_is_never_overwritten(tmp_path):
    with pytest.raises(UserError, match="is not a gazetteer"):
        run("gazetteer", "block", "Leeds", "--gazetteer", "halls.csv")
    assert (tmp_path / "halls.csv").read_text().startswith("name,lat,lon")


def test_names_can_be_blocked_allowed_and_added():
    run("gazetteer", "block", "york")
    run("gazetteer", "allow", "Nice")
    run("gazetteer", "add", "the pit", "39.29", "-76.61")
    assert annotate("Fire in York #yorkfire")["places"] == []
    assert annotate("Fire in New York")["places"][0]["name"] == "New York City"
    assert annotate("fire in nice")["places"][0]["name"] == "Nice"
    assert annotate("meet me, the pit")["longitude"] == -76.61
    run("gazetteer", "block", "The Pit")
    assert annotate("fire at the pit")["places"] == []
    run("gazetteer", "allow", "The Pit")
    assert annotate("fire at the pit")["longitude"] == -76.61


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("Paris", "larger or better known"), ("Paris, Texas", "the other place named"), ("Springfield", "Too close")],
)
def test_lookup_says_why_one_wins(name, verdict):
    assert verdict in run("gazetteer", "lookup", name).stdout.splitlines()[-1]


def test_lookup_of_an_unknown_name_says_what_to_do():
    with pytest.raises(UserError, match="gazetteer add"):
        run("gazetteer", "lookup", "Qxzv")


def replayed(texts, *options):
    """The events and posts that `replay` stores for texts half a minute apart, each from another author."""
    start = datetime(2024, 5, 6, 12, tzinfo=UTC)
    posts = [
        {"id": str(n), "time": (start + n * timedelta(seconds=30)).isoformat(), "author": f"a{n}", "text": text}
        for n, text in enumerate(texts)
    ]
    Path("posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))
    summary = run("replay", "posts.jsonl", "--db", "replay.duckdb", *options).stderr
    stored = (run(kind, "--db", "replay.duckdb", "--format", "jsonl").stdout for kind in ("events", "posts"))
    return *([json.loads(line) for line in lines.splitlines()] for lines in stored), summary


@pytest.mark.parametrize("gazetteer", ["own.parquet", "halls.csv"])
def test_replay_places_posts_at_an_imported_venue(gazetteer):
    run("gazetteer", "import", "halls.csv", "--gazetteer", "own.parquet")
    _, (post,), _ = replayed(["Huge fire at Copper Kettle Hall"], "--gazetteer", gazetteer)
    assert (post["latitude"], post["longitude"], post["origin"]) == (39.29, -76.61, "text")


def test_talk_of_a_whole_country_is_no_event():
    events, posts, _ = replayed([f"Heatwave across France this week, {n} degrees" for n in range(200)])
    assert (events, len(posts), {post["origin"] for post in posts}) == ([], 200, {None})


def test_posts_that_cannot_be_placed_are_kept_and_counted():
    events, posts, summary = replayed([f"Fire in Qxzv{n}" for n in range(2000)])
    assert (events, len(posts), {post["origin"] for post in posts}) == ([], 2000, {None})
    assert "2,000 have no position" in summary
