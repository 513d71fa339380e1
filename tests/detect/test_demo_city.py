"""The demo has a march, a blast whose debris sounds like a crash, a busy station and talk of a faraway earthquake."""

import msgspec

from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.gate import Gate
from localevents.simulation.demo import demo_city
from localevents.training.evaluation import alerts_from, judge
from localevents.training.truth import read_truth
from localevents.ui.demo import OPENS_AT, SETTINGS


def test_the_demo_city_alerts_once_for_each_event_and_for_nothing_else(tmp_path):
    city = demo_city(OPENS_AT)
    (truth := tmp_path / "truth.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(city.truth))
    posts = Gate().admit(city.posts).posts
    revisions = Engine(SETTINGS, Gazetteer.shipped()).feed(posts).revisions
    assert [result for result, _, _ in judge(alerts_from(revisions, posts), read_truth(truth))] == ["true"] * 10
