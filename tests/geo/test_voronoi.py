import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.distance import to_space
from localevents.geo.voronoi import choose_seeds, nearest_seed, outlines


def scattered(seed, count, degrees):
    offsets = np.random.default_rng(seed).normal(0, degrees, (count, 2))
    return np.array([to_space(52 + north, 5 + east) for north, east in offsets], np.float32)


@given(st.integers(0, 1000), st.integers(1, 300), st.sampled_from([0, 0.0005, 0.1, 10]))
def test_each_point_belongs_to_its_nearest_seed(seed, count, degrees):
    seeds = choose_seeds(scattered(seed, count, degrees), per_cell=4)
    centres = np.column_stack([seeds[axis] for axis in "xyz"]).astype(float)
    for point in scattered(seed + 1, 10, degrees).astype(float):
        distances = np.linalg.norm(centres - point, axis=1)
        assert distances[nearest_seed(seeds, dict(zip("xyz", point, strict=True)))] <= distances.min() * 1.0001 + 2


def test_seeds_follow_the_posts():
    seeds = choose_seeds(np.concatenate([scattered(1, 896, 0.002), scattered(2, 128, 1)]), per_cell=16)
    gaps = np.linalg.norm(np.column_stack([seeds[axis] for axis in "xyz"]) - to_space(52, 5), axis=1)
    assert len(seeds) == 64
    assert (gaps < 1000).sum() > 32


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        ([52.0, 52.001, 52.002], [5.0, 5.001, 5.002]),
        np.random.default_rng(0).uniform(0, 0.0009, (2, 50)) + np.array([[52], [5]]),
    ],
    ids=["along a straight road", "fifty within 100 m"],
)
def test_each_drawn_cell_holds_its_own_seed(lat, lon):
    cells = outlines(np.array(lat), np.array(lon), (4.9, 51.9, 5.1, 52.1))
    assert shapely.contains_xy(cells, lon, lat).all()
    assert shapely.area(cells).sum() == pytest.approx(0.04)
