"""A seeded, simulated city with planted events, for tests and for training."""

from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from localevents.simulation.everyday import everyday_posts
from localevents.simulation.planting import plant
from localevents.simulation.scripts import Script
from localevents.simulation.world import Simulated, Town

LEEDS = Town("Leeds", 53.7997, -1.5492)
MONDAY = datetime(2024, 5, 6, tzinfo=UTC)


def simulate(
    seed: int,
    *,
    town: Town = LEEDS,
    radius_m: float = 6000,
    posts_a_day: float = 3000,
    days: float = 1,
    start: datetime = MONDAY,
    events: int | Sequence[Script] = 4,
    decoys: int | Sequence[Script] = 2,
    witnesses: float = 14,
    quiet_share: float = 0.25,
    tagged: float = 1,
    authors: bool = True,
) -> Simulated:
    """Everyday posts around `town`, with events and decoys added as `plant` describes.

    `tagged` is the share of posts that have coordinates. The same arguments always give the same stream.
    """
    rng = np.random.default_rng(seed)
    background = everyday_posts(town, radius_m, posts_a_day, int(start.timestamp()), days, tagged, rng)
    if not authors:
        column = background.schema.get_field_index("author")
        background = background.set_column(column, "author", [[None] * len(background)]).cast(background.schema)
    return plant(
        background, seed, events=events, decoys=decoys, witnesses=witnesses, quiet_share=quiet_share, towns=[town]
    )
