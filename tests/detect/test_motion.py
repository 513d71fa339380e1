import math

import numpy as np

from localevents.detect.tracking.motion import Motion


def followed(speed):
    """The filter after an hour of posts 150 m around something moving east, with its errors and the raw ones."""
    rng = np.random.default_rng(0)
    motion, filtered, raw = Motion.starting(0, (0, 0, 0), 150), [], []
    for time in range(30, 3600, 30):
        truth = (speed * time, 0, 0)
        seen = (truth[0] + rng.normal(0, 150), rng.normal(0, 150), 0)
        motion.observe(time, seen, 150)
        filtered.append(math.dist(motion.point, truth))
        raw.append(math.dist(seen, truth))
    return motion, np.mean(filtered), np.mean(raw)


def test_a_march_is_followed_more_closely_than_by_its_posts():
    motion, filtered, raw = followed(speed=1.0)
    assert motion.moving
    assert filtered < 0.6 * raw


def test_a_crowd_that_stands_still_is_not_moving():
    assert not followed(speed=0.0)[0].moving
