"""Plants events and decoys in any stream of posts, real or simulated."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from localevents.columns import POST_SCHEMA
from localevents.records import UserError
from localevents.simulation.scripts import Script, decoy_scripts, event_scripts
from localevents.simulation.stage import WIDE_M, Stage
from localevents.simulation.world import Simulated, Town

FEWEST_WITNESSES = 4


def plant(
    background: pa.Table,
    seed: int,
    *,
    events: int | Sequence[Script] = 30,
    decoys: int | Sequence[Script] = 12,
    witnesses: float = 10,
    quiet_share: float = 0.1,
    towns: Sequence[Town] = (),
) -> Simulated:
    """The background with scripts played in it, at places and times where people post.

    `events` and `decoys` are scripts, or how many to draw. `witnesses` is the median number of posts of a scene; wide
    ones get twice that. Nothing starts in the first `quiet_share` of the posts. Planted posts without coordinates
    name the nearest of `towns`, which a background with no coordinates at all must give.
    """
    if not len(background):
        return Simulated(POST_SCHEMA.empty_table(), [])
    if not towns and background["lat"].null_count == len(background):
        raise UserError("These posts have no coordinates. Name the towns in which to plant events.")
    rng = np.random.default_rng([seed, 1])
    stage = Stage(background.select(POST_SCHEMA.names), towns, rng)
    after_s = np.quantile(stage.seconds, quiet_share)
    scenes = []
    for script in [*_choose(events, event_scripts(), rng), *_choose(decoys, decoy_scripts(), rng)]:
        median = witnesses * (2 if script.radius_m > WIDE_M or script.travels_m else 1)
        scenes.append(stage.cast(script, max(FEWEST_WITNESSES, round(median * rng.lognormal(0, 0.4))), after_s))
    return stage.play(scenes, f"s{seed}-")


def _choose(wanted: int | Sequence[Script], scripts: Sequence[Script], rng: np.random.Generator) -> Sequence[Script]:
    """No script is drawn twice before every one has been drawn."""
    if not isinstance(wanted, int):
        return wanted
    return [scripts[index] for index in np.resize(rng.permutation(len(scripts)), wanted).tolist()]
