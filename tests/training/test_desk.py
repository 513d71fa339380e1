"""What a desk's verdicts and corrections teach about events without coordinates."""

import numpy as np
import pytest

from localevents.detect.lessons import load_lessons
from localevents.pipeline.pipeline import Pipeline
from localevents.records import UserError
from localevents.settings import DetectionSettings
from localevents.store import queries
from localevents.store.connecting import connect
from localevents.store.corrections import Correction
from localevents.training.desk import learn
from tests.detect.scenes import alone, latest
from tests.detect.town import AREA, BRIGADE, FIRE, SHOOTING, heard, said, town_map

OFFICIAL = "Crews are tackling a large fire at a warehouse in Armley. Please avoid the area."
DAY = 24 * 60


@pytest.fixture
def stored(tmp_path):
    def store(*scenes):
        settings = DetectionSettings(area=AREA, trusted_authors=(BRIGADE,))
        with Pipeline(tmp_path / "town.duckdb", settings, town_map()) as pipeline:
            pipeline.append(alone(*scenes).drop_columns("seq"), in_order=True).result()
        return connect(tmp_path / "town.duckdb")

    return store


def weights_from(reader, folder):
    np.savez(folder / "own.npz", **learn(reader, print))
    return str(folder / "own.npz")


def test_dismissed_reports_score_lower_after_training(stored, tmp_path):
    pairs = [
        said([f"{start}, {text}" for text in SHOOTING[:2]], f"w{day}-", after=2 * day * DAY)
        for day, start in enumerate(("so scared", "stay indoors everyone", "not again", "this is awful"))
    ]
    official = [said(OFFICIAL, f"o{day}-", author=BRIGADE, after=(2 * day + 1) * DAY) for day in range(4)]
    reader = stored(*pairs, *official)
    for event in queries.events(reader):
        reader.set_verdict(event.id, "confirmed" if event.basis == "official" else "dismissed", None)
    weights = weights_from(reader, tmp_path)
    [before], [after] = (latest(heard(pairs[0], sensitivity=1, classifier=each).revisions) for each in (None, weights))
    assert after.score < before.score - 0.05


def test_a_corrected_category_goes_to_like_events_and_no_others(stored, tmp_path):
    reader = stored(said(FIRE))
    [event] = queries.events(reader)
    reader.correct(event.id, Correction(category="hazard"))
    weights = weights_from(reader, tmp_path)
    found = latest(heard(said(FIRE), said(SHOOTING, "s", after=DAY), classifier=weights).revisions)
    assert [event.category for event in found] == ["hazard", "crime"]


def test_lessons_that_do_not_fit_together_are_refused(tmp_path):
    np.savez(tmp_path / "own.npz", categories=np.array(["fire"]))
    with pytest.raises(UserError, match="Make it again"):
        load_lessons(str(tmp_path / "own.npz"))
