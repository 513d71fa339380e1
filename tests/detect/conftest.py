import pytest

from localevents.simulation.city import simulate
from tests.detect.scenes import numbered, run


@pytest.fixture(scope="session")
def city():
    """Two days of a simulated city, a fifth of it untagged."""
    return numbered(simulate(7, posts_a_day=1500, days=2, events=8, decoys=4, tagged=0.8).posts)


@pytest.fixture(scope="session")
def city_run(city):
    step = run(city)
    assert sum(revision.first_alert for revision in step.revisions) >= 4
    return step
