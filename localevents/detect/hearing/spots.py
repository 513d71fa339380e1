"""The places that a post may be about."""

import math

from msgspec import Struct

Point = tuple[float, float, float]

SETTLED_SHARE = 0.8  # of a town's radius, which is only a guess from its population
SURE = 0.5  # from this chance on, words are taken for the name of a place
FAINT = 0.15  # below this one they count for nothing
WIDEST_FINE_M = 2500.0  # a district is a position; a city is not


class Spot(Struct, frozen=True, array_like=True, gc=False):
    """One reading of a name. A name that several places bear gives several, with one `key`."""

    key: int
    name: str  # empty where the gazetteer should name the position
    point: Point
    radius_m: float
    sure: float  # that the words mean this place, given that the post is about this part of the world
    unique: float  # that a stranger who writes them is writing about this part of the world
    is_town: bool = False  # the user's town as a whole
    is_settlement: bool = False  # any town, village or district
    is_common: bool = False  # most who write the name mean another place

    @property
    def is_fine(self) -> bool:
        return not self.is_town and self.radius_m <= WIDEST_FINE_M

    def gap_m(self, other: "Spot") -> float:
        """About how far apart they are, and negative where they overlap. Little lies at a circle's edge."""
        narrow, wide = sorted(each.radius_m * (SETTLED_SHARE if each.is_settlement else 1) for each in (self, other))
        return math.dist(self.point, other.point) - wide - narrow / 2


class Hearing(Struct, frozen=True, array_like=True, gc=False):
    """What is known of a post's whereabouts."""

    spots: tuple[Spot, ...]
    thread: int  # the same for a post and all its replies and quotes
    local: float = 0.0  # that its author or its thread belongs to the user's area
    in_area: bool = False  # or else somewhere in the world
    is_namesake: bool = False  # it uses a local name, but says that it means another place


def either(*chances: float) -> float:
    """The chance that at least one of several independent reasons holds."""
    return 1 - math.prod(1 - chance for chance in chances)
