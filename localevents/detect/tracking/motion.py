"""Where a moving event is: a Kalman filter with constant velocity over its posts' positions (Sakaki et al.)."""

import math

from msgspec import Struct

from localevents.detect.hearing.spots import Point

CROSSING_S = 1800.0  # an event is expected to take about this long to move by its own size, if it moves at all
MOVING_SIGMAS = 3.0


class Motion(Struct):
    """The three axes are filtered alike, so they share one covariance."""

    time: float
    point: Point
    position_variance: float
    velocity_variance: float
    velocity: Point = (0.0, 0.0, 0.0)
    covariance: float = 0.0

    @classmethod
    def starting(cls, time: float, point: Point, scatter_m: float) -> "Motion":
        return cls(time, point, scatter_m**2, (2 * scatter_m / CROSSING_S) ** 2)

    def observe(self, time: float, point: Point, scatter_m: float) -> None:
        """Takes in one post, made about `scatter_m` from wherever the event then was."""
        elapsed = max(0.0, time - self.time)
        wander = (scatter_m / CROSSING_S) ** 2 / CROSSING_S
        self.time += elapsed
        self.position_variance += elapsed * (
            2 * self.covariance + elapsed * (self.velocity_variance + wander * elapsed / 3)
        )
        self.covariance += elapsed * (self.velocity_variance + wander * elapsed / 2)
        self.velocity_variance += wander * elapsed
        expected = _step(self.point, self.velocity, elapsed)
        miss = _step(point, expected, -1)
        spread = self.position_variance + scatter_m**2
        position_gain, velocity_gain = self.position_variance / spread, self.covariance / spread
        self.point, self.velocity = _step(expected, miss, position_gain), _step(self.velocity, miss, velocity_gain)
        self.velocity_variance -= velocity_gain * self.covariance
        self.position_variance *= 1 - position_gain
        self.covariance *= 1 - position_gain

    @property
    def moving(self) -> bool:
        return math.hypot(*self.velocity) > MOVING_SIGMAS * math.sqrt(self.velocity_variance)


def _step(start: Point, direction: Point, amount: float) -> Point:
    return start[0] + amount * direction[0], start[1] + amount * direction[1], start[2] + amount * direction[2]
