"""Where an event is, how far it reaches, and how well that is known."""

import math
from statistics import median
from typing import NamedTuple

from localevents.detect.categories import TRAITS
from localevents.detect.hearing.spots import Spot
from localevents.detect.reports.places import agreed_spots, town_of_most
from localevents.detect.scales import SCALES, finest_scale, radius_m
from localevents.detect.tracking.members import Member
from localevents.detect.tracking.motion import Motion
from localevents.detect.tracking.tracked_event import REACH, TrackedEvent
from localevents.records import Category

LEAST_RADIUS_M = 100.0
VAGUE_M = 2500.0  # a position known no better than this is only approximate
LONGEST_TRACK = 200
SETTLED_PEOPLE = 6
STRAGGLER = 3.0  # times as far out as most witnesses

# Phones never agree to the metre. So many people on one coordinate, telling of an incident that covers a town, share
# a stand-in for that town.
STAND_IN_PEOPLE, STAND_IN_M, ONE_COORDINATE_M = 3, 5000.0, 2.0


class Position(NamedTuple):
    radius_m: float
    approximate: bool
    name: str = ""  # of the place that its reports name
    is_a_spot: bool = False  # a street or a building, which a thing happens at and not in


def locate(tracked: TrackedEvent, category: Category, everywhere: Spot | None) -> Position:
    """Sets the event's centre. It has a sample."""
    return _by_names(tracked, category, everywhere) if tracked.by_reports else _by_coordinates(tracked, category)


def has_moved(tracked: TrackedEvent, extent_m: float) -> bool:
    if tracked.event and tracked.event.track:
        return True
    far = len(tracked.track) > 2 and math.dist(tracked.track[0][1], tracked.track[-1][1]) > extent_m
    return far and tracked.motion is not None and tracked.motion.moving


def _by_names(tracked: TrackedEvent, category: Category, everywhere: Spot | None) -> Position:
    """The finest place that its names agree on, and never an average with the town's centre."""
    first = tracked.sample[0]
    nowhere = everywhere if tracked.in_area and everywhere else Spot(0, "", first.point, first.precision_m, 0, 0)
    tracked.spots = agreed_spots(tracked.sample, TRAITS[category].reach_m) or tracked.spots or [nowhere]
    if TRAITS[category].is_widespread and (town := town_of_most(tracked.sample, tracked.spots[0])):
        tracked.spots = [town]
    spot = tracked.spots[0]
    spread_m = median(math.dist(spot.point, other.point) for other in tracked.spots) * TRAITS[category].is_widespread
    extent_m = _rounded(max(spot.radius_m, spread_m))
    tracked.centre, tracked.scale = spot.point, min(finest_scale(REACH * extent_m), SCALES - 1)
    return Position(extent_m, not spot.is_fine, spot.name, bool(spot.name) and not spot.is_settlement)


def _by_coordinates(tracked: TrackedEvent, category: Category) -> Position:
    """One vote a person, and the radius that holds nine in ten of them, bar stragglers."""
    finest = max(tracked.scale, min(member.scale for member in tracked.sample))
    placed = [member for member in tracked.sample if member.scale <= finest]
    points = {member.voice: member.point for member in placed}.values()
    x, y, z = (median(axis) for axis in zip(*points, strict=True))
    tracked.centre = x, y, z
    distances = sorted(math.dist(point, tracked.centre) for point in points)
    vagueness = median(member.precision_m for member in placed)
    held = min(distances[(9 * len(distances) - 1) // 10], STRAGGLER * distances[3 * len(distances) // 5])
    if len(distances) >= SETTLED_PEOPLE:  # a wide circle may have found it, though its witnesses stand close
        tracked.scale = min(tracked.scale, finest_scale(max(REACH * held, vagueness)))
    if TRAITS[category].is_widespread and len(distances) >= STAND_IN_PEOPLE and held < ONE_COORDINATE_M:
        vagueness = max(vagueness, STAND_IN_M)
    extent_m = _rounded(max(held, vagueness))
    if tracked.is_alerted:
        _follow_motion(tracked, placed, max(extent_m, radius_m(tracked.scale)) / 2)
    return Position(extent_m, vagueness > max(VAGUE_M, held))


def _follow_motion(tracked: TrackedEvent, placed: list[Member], scatter_m: float) -> None:
    motion = tracked.motion = tracked.motion or Motion.starting(placed[0].time, placed[0].point, scatter_m)
    for member in placed:
        if member.time > motion.time:
            motion.observe(member.time, member.point, scatter_m)
    if not tracked.track or math.dist(motion.point, tracked.track[-1][1]) > scatter_m / 2:
        tracked.track.append((motion.time, motion.point))
        tracked.track = tracked.track[::2] if len(tracked.track) > LONGEST_TRACK else tracked.track
    if motion.moving:
        tracked.centre = motion.point


def _rounded(metres: float) -> float:
    return float(round(max(metres, LEAST_RADIUS_M), -1))
