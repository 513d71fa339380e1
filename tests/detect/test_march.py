"""A moving event through the whole engine."""

from datetime import timedelta

import numpy as np

from localevents.geo.distance import METRES_PER_DEGREE, metres
from tests.detect.scenes import NOON, in_city, latest, run, scene

CHANTS = [
    "Huge protest march going past, thousands chanting #FairRents",
    "Police are closing the road for the #FairRents protest march",
    "Marching with the protesters, banners everywhere #FairRents",
    "The #FairRents demonstration is blocking traffic, so many protesters",
]
SPEED = 0.8  # metres a second, northwards


def where(time):
    return 53.79 + SPEED * (time - NOON).total_seconds() / METRES_PER_DEGREE, -1.57


def test_a_marchs_track_is_closer_to_the_truth_than_the_centre_of_its_recent_posts():
    rng, posts = np.random.default_rng(0), []
    for number in range(120):
        time = NOON + timedelta(seconds=30 * number)
        lat, lon = where(time) + rng.normal(0, 120, 2) / METRES_PER_DEGREE * (1, 1.7)
        posts += scene([f"{CHANTS[number % 4]} {number}"], f"m{number}-", lat=lat, lon=lon, at=time, across_m=0)
    march = max(latest(run(in_city(posts)).revisions), key=lambda event: event.posts)
    assert len(march.track) > 3

    def raw_centre(time):
        recent = [post for post in posts if timedelta() <= time - post.time < timedelta(minutes=10)]
        return np.mean([(post.lat, post.lon) for post in recent], axis=0)

    track = [point for point in march.track if point[0] >= NOON]
    filtered = np.mean([metres(lat, lon, *where(time)) for time, lat, lon in track])
    assert filtered < np.mean([metres(*raw_centre(time), *where(time)) for time, _, _ in track])
