from datetime import timedelta

import pytest
from msgspec.structs import replace
from sklearn.metrics import normalized_mutual_info_score

from localevents.training.evaluation import Alert, Known, clustering_measures, judge, measures
from tests.detect.scenes import FIRE, NOON, alerts, alone, run, scene


@pytest.fixture(scope="module")
def alert():
    [event] = alerts(run(alone(scene(FIRE))).revisions)
    event = replace(event, latitude=50, longitude=5, detected_at=NOON + timedelta(minutes=4))
    return lambda ids, **changes: Alert(replace(event, **changes), event, set(ids), set(ids))


def real(ids, **fields):
    return Known(set(ids), category="fire", latitude=50, longitude=5, radius_m=300, third_author_at=NOON, **fields)


def test_each_kind_of_verdict(alert):
    truth = [
        real("abcd", required=True),
        real("efg", required=True),
        Known(set("xy"), decoy=True),
        Known(set("uv"), unclear=True),
    ]
    outcomes = judge([alert("abz"), alert("cd"), alert("efg", latitude=51), alert("xy"), alert("uv")], truth)
    assert [outcome.result for outcome in outcomes] == ["true", "repeat", "false", "false", "ignored", "missed"]
    assert measures(outcomes, k=2) == {
        "precision": 0.25, "recall": 0.5, "f1": pytest.approx(1 / 3), "median_delay_min": 4, "duplicate_rate": 0.25,
        "precision_at_2": 0.5, "category_accuracy": 1, "alarms": 4,
"false_alarms": 2,
"grave": 0,
"grave_high": 0,
"decoys": 1, "true": 1, "false": 2, "repeat": 1, "missed": 1,
    }  # fmt: skip


def test_clustering_measures(alert):
    truth = [real("abcd"), real("ef")]
    assert clustering_measures([alert("abcd"), alert("ef")], truth) == pytest.approx({"nmi": 1, "b_cubed": 1})
    # Halving an event keeps precision at 1 and takes recall to (4 * 1/2 + 2) / 6.
    assert clustering_measures([alert("ab"), alert("cd"), alert("ef")], truth)["b_cubed"] == pytest.approx(0.8)


def test_nmi_agrees_with_scikit_learn(alert):
    found = clustering_measures([alert("ab"), alert("cde")], [real("abcd"), real("ef")])
    assert found["nmi"] == pytest.approx(normalized_mutual_info_score([0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 1, 2]))
    assert clustering_measures([alert("ab")], [real("ab")])["nmi"] == 1
