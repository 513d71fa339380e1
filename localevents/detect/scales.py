"""The sizes at which the engine looks, from a street corner to a province, and the spans of time that it uses."""

from localevents.compiled import helper

SCALES = 5
CORNER, STREETS, DISTRICT, CITY, PROVINCE = range(SCALES)

WINDOW_S = 8 * 3600.0  # how long a post can still become part of a cluster
PERIOD_S = 3 * 3600.0  # counts become history one whole period after their own, so a burst is never its own baseline

REGION_BITS = 7  # geohash cells of about 150 km, within which words have one usual rate


@helper
def radius_m(scale: int) -> float:
    """200 m, 800 m, 3.2 km, 13 km and 51 km."""
    return 200.0 * (1 << (2 * scale))


@helper
def cell_bits(scale: int) -> int:
    """Geohash bits on each axis, for cells of about the same area as the scale's circle."""
    return 16 - 2 * scale


@helper
def finest_scale(precision_m: float) -> int:
    """The first scale at which a position this coarse counts, or SCALES if it counts at none."""
    scale = 0
    while scale < SCALES and precision_m > 2 * radius_m(scale):
        scale += 1
    return scale
