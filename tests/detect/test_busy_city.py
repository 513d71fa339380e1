"""A city with coordinates: a march, a blast whose debris sounds like a crash, a busy station and a faraway quake."""

from datetime import UTC, datetime

import msgspec
import numpy as np

from localevents.detect.engine import Engine
from localevents.geo.gazetteer import Gazetteer
from localevents.pipeline.gate import Gate
from localevents.settings import Area, DetectionSettings
from localevents.simulation.city import LEEDS
from localevents.simulation.everyday import everyday_posts
from localevents.simulation.scripts import decoy_scripts, event_scripts
from localevents.simulation.stage import Scene, Stage
from localevents.simulation.world import DAY_S, moved
from localevents.training.evaluation import alerts_from, judge
from localevents.training.truth import read_truth

OPENING_S = int(datetime(2024, 5, 8, 15, tzinfo=UTC).timestamp())

# Script, minutes after the opening, witnesses, and metres north and east of the town's centre.
PROGRAMME = (
    ("Warehouse fire", 0.2, 70, (-900, 700)),
    ("Bus hits a shopfront", 14, 30, (1500, -1800)),
    ("Talent show final", 20, 30, (0, 0)),
    ("Rent march", 30, 90, (300, -900)),
    ("Substation fault", 50, 50, (2400, 2200)),
    ("Giveaway ring", 65, 20, (-300, -200)),
    ("Arena show", 80, 60, (700, 300)),
    ("Burst water main", 110, 30, (-2300, -1500)),
    ("Earthquake abroad", 125, 25, (0, 0)),
    ("Derby match", 145, 70, (-2500, 2100)),
    ("Signal failure", 180, 35, (-500, -100)),
    ("Gas blast in a terrace", 220, 50, (2800, -400)),
    ("Hailstorm", 270, 70, (0, 0)),
)


def busy_city():
    """Two days of ordinary life, and then the programme."""
    rng = np.random.default_rng(0)
    background = everyday_posts(LEEDS, 6000, 8000, OPENING_S - 2 * DAY_S, 2.25, 0.9, rng)
    scripts = {script.name: script for script in event_scripts() + decoy_scripts()}
    scenes = [
        Scene(scripts[name], OPENING_S + 60 * minutes, moved(LEEDS.centre, np.array(offset)), witnesses)
        for name, minutes, witnesses, offset in PROGRAMME
    ]
    return Stage(background, [LEEDS], rng).play(scenes, "busy-")


def test_a_busy_city_alerts_once_for_each_event_and_for_nothing_else(tmp_path):
    city = busy_city()
    (truth := tmp_path / "truth.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(city.truth))
    posts = Gate().admit(city.posts).posts
    settings = DetectionSettings(area=Area(LEEDS.latitude, LEEDS.longitude, 7000, "Your area"))
    revisions = Engine(settings, Gazetteer.shipped()).feed(posts).revisions
    assert [result for result, _, _ in judge(alerts_from(revisions, posts), read_truth(truth))] == ["true"] * 10
