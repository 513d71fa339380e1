import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

from localevents.detect.dbscan import LEAST_NEIGHBOURS, cluster_around_first
from localevents.detect.window import POST_FIELDS
from localevents.geo.distance import METRES_PER_DEGREE, to_space


def cluster(points, times, metres, seconds):
    posts = np.zeros(len(points), POST_FIELDS)
    (posts["x"], posts["y"], posts["z"]), posts["time"] = np.transpose(points), times
    bits = cluster_around_first(posts, np.arange(len(posts)), len(posts), metres, seconds)
    return {index for index in range(len(posts)) if bits >> index & 1}


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 600), st.integers(0, 900)), min_size=1, max_size=30))
def test_it_agrees_with_scikit_learn(rows):
    points, times = np.array([(x, y, 0) for x, y, _ in rows]), np.array([time for _, _, time in rows])
    apart = np.maximum(np.linalg.norm(points[:, None] - points, axis=2) / 200.5, abs(times[:, None] - times) / 300.5)
    oracle = DBSCAN(eps=1, min_samples=LEAST_NEIGHBOURS, metric="precomputed").fit(apart)
    expected = set(np.flatnonzero(oracle.labels_ == 0)) if 0 in oracle.core_sample_indices_ else set()
    assert cluster(points, times, 200.5, 300.5) == expected


@pytest.mark.parametrize("lat", [0, 65])
@pytest.mark.parametrize(("apart_m", "neighbours"), [(250, True), (400, False)])
def test_distances_are_metres_at_any_latitude(lat, apart_m, neighbours):
    east = apart_m / METRES_PER_DEGREE / np.cos(np.radians(lat))
    points = [to_space(lat, 10), to_space(lat, 10 + east), to_space(lat, 10 + east)]
    assert bool(cluster(points, [0, 0, 0], 300, 60)) == neighbours
