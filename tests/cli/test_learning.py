"""`evaluate` and `train`, on a simulated city whose events are known."""

import json

import msgspec
import numpy as np
import pytest

from localevents.detect.classifier import load_classifier
from localevents.records import UserError
from localevents.simulation.city import simulate
from localevents.store import database
from localevents.store.verdicts import Judgement, record_judgement
from tests.commands import run
from tests.daemon.clients import as_lines


def figures(*arguments):
    return json.loads(run("evaluate", *arguments, "--format", "json").stdout)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    made = simulate(5, posts_a_day=1500, days=4, events=14, decoys=6, witnesses=14)
    folder = tmp_path_factory.mktemp("learning")
    (folder / "posts.jsonl").write_bytes(as_lines(made.posts))
    (folder / "truth.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(made.truth))
    return folder / "posts.jsonl", folder / "truth.jsonl"


def test_evaluate_accounts_for_every_event_and_follows_the_sensitivity(files):
    usual, strict = figures(*files), figures(*files, "--sensitivity", 0)
    assert usual["true"] + usual["missed"] == 14
    assert usual["f1"] > 0.7
    assert (strict["missed"], strict["median_delay_min"]) > (usual["missed"], usual["median_delay_min"])
    outcomes = [line.split()[0] for line in run("evaluate", *files, "--list").stderr.splitlines()]
    assert outcomes.count("true") == usual["true"]


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ('{"post_ids": ["nobody"]}', "None of the post_ids"),
        ('\n{"name": "fire"}', "line 2"),
        ("[\n{}]", "converts an array"),
        ("", "lists no events"),
    ],
)
def test_a_truth_file_that_would_mislead_is_refused(files, tmp_path, truth, message):
    (tmp_path / "truth.jsonl").write_text(truth)
    with pytest.raises(UserError, match=message):
        run("evaluate", files[0], tmp_path / "truth.jsonl")


def test_weights_from_a_stream_drive_the_detector(files, tmp_path):
    run("train", files[0], "--truth", files[1], "-o", tmp_path / "own.npz")
    assert len(load_classifier(str(tmp_path / "own.npz")).output) > len(load_classifier().output)
    assert figures(*files, "--classifier", tmp_path / "own.npz")["f1"] > 0.7


def test_dismissed_events_score_lower_after_training_on_verdicts(files, tmp_path):
    db, weights = tmp_path / "city.duckdb", tmp_path / "own.npz"
    run("replay", files[0], "--db", db)
    with pytest.raises(UserError, match="No event has a verdict"):
        run("train", "--db", db, "-o", weights)
    assert not weights.exists()

    with database.open_for_writing(db) as connection:
        alerted = connection.execute("SELECT event_id, features FROM revisions WHERE first_alert").fetchall()
        for index, (event_id, _) in enumerate(alerted):
            record_judgement(connection, event_id, Judgement("confirmed" if index < 3 else "dismissed"))
    run("train", "--db", db, "-o", weights)
    dismissed = np.array([features for _, features in alerted[3:]], np.float32)
    before, after = (load_classifier(path).log_odds(dismissed) for path in (None, str(weights)))
    assert (after < before).all()
