"""What the demo shows: days of ordinary life, then a fire, then an eventful few hours."""

from datetime import datetime

import numpy as np

from localevents.simulation.city import LEEDS
from localevents.simulation.everyday import everyday_posts
from localevents.simulation.scripts import decoy_scripts, event_scripts
from localevents.simulation.stage import Scene, Stage
from localevents.simulation.world import DAY_S, Simulated, moved

HISTORY_DAYS = 2
SHOW_HOURS = 6
POSTS_A_DAY = 8000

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


def demo_city(opens_at: datetime, seed: int = 0) -> Simulated:
    """Posts from HISTORY_DAYS before `opens_at` to SHOW_HOURS after it. Nothing happens before `opens_at`."""
    rng = np.random.default_rng(seed)
    opening_s = int(opens_at.timestamp())
    days = HISTORY_DAYS + SHOW_HOURS / 24
    background = everyday_posts(LEEDS, 6000, POSTS_A_DAY, opening_s - HISTORY_DAYS * DAY_S, days, 0.9, rng)
    scripts = {script.name: script for script in event_scripts() + decoy_scripts()}
    scenes = [
        Scene(scripts[name], opening_s + 60 * minutes, moved(LEEDS.centre, np.array(offset)), witnesses)
        for name, minutes, witnesses, offset in PROGRAMME
    ]
    return Stage(background, [LEEDS], rng).play(scenes, "demo-")
