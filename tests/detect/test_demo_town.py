"""The demo's town through the whole engine."""

from datetime import timedelta

import msgspec
import pytest

from localevents.detect.engine import Engine
from localevents.own_places.loading import load_gazetteer
from localevents.pipeline.gate import Gate
from localevents.shipped import load_text
from localevents.simulation.demo import MAP, OPENS_AT, demo_settings, demo_town
from localevents.training.evaluation import alerts_from, judge
from localevents.training.truth import read_truth


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    town, truth = demo_town(), tmp_path_factory.mktemp("demo") / "truth.jsonl"
    truth.write_bytes(msgspec.json.Encoder().encode_lines(town.truth))
    posts = Gate().admit(town.posts).posts
    revisions = Engine(demo_settings(), load_gazetteer(MAP)).feed(posts).revisions
    return judge(alerts_from(revisions, posts), read_truth(truth))


def described(outcomes, wanted):
    return [alert.first.title if alert else known.name for result, alert, known in outcomes if result == wanted]


def test_every_line_of_the_story_is_a_post_and_few_posts_have_coordinates():
    posts = demo_town().posts
    written = [line for line in load_text("demo/story.toml").splitlines() if line.lstrip("-")[:1].isdigit()]
    assert sum(post_id.startswith("story-") for post_id in posts["id"].to_pylist()) == len(written)
    assert posts["lat"].null_count > 0.98 * len(posts)


def test_it_opens_with_two_witnessed_incidents_and_an_official_report(outcomes):
    alerted = [alert.first for result, alert, _ in outcomes if result == "true"]
    early = [event for event in alerted if event.detected_at < OPENS_AT + timedelta(minutes=5)]
    assert [(event.category, event.basis) for event in early] == [
        ("fire", "witnesses"),
        ("crash", "witnesses"),
        ("hazard", "official"),
    ]


def test_the_later_power_cut_march_and_flood_are_found(outcomes):
    assert {alert.first.category for result, alert, _ in outcomes if result == "true"} >= {"outage", "protest", "flood"}


def test_no_event_is_alerted_twice(outcomes):
    assert described(outcomes, "repeat") == []


def test_no_alert_is_false(outcomes):
    assert described(outcomes, "false") == []


def test_no_event_is_missed(outcomes):
    assert described(outcomes, "missed") == []
