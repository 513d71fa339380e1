"""What every reader of place lists gives: named shapes, and the rows that are not."""

from typing import NamedTuple

import shapely

from localevents.geo.places import Kind
from localevents.records import Rejection
from localevents.text.display import one_line

LONGEST_NAME = 200  # characters


class Feature(NamedTuple):
    names: list[str]  # the main one first
    kind: Kind
    shape: shapely.Geometry  # in degrees, longitude first
    population: int = 0
    yields: bool = False  # a bus stop or a boundary, which is called after another place and leaves the name to it


def feature(
    line: int, names: list[str], kind: Kind, shape: shapely.Geometry, population: int = 0
) -> Feature | Rejection:
    """A checked feature, or why it is none."""
    names = [tidy for name in names if (tidy := one_line(name)) and len(tidy) <= LONGEST_NAME]
    if not names:
        return Rejection(line, f"it has no name, or one longer than {LONGEST_NAME} characters")
    if "\ufffd" in names[0]:
        return Rejection(line, "its name is not valid UTF-8: give the file's encoding with --encoding")
    west, south, east, north = shape.bounds
    if shape.is_empty or west == south == east == north == 0:
        return Rejection(line, "it has no position")
    if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
        return Rejection(line, "its position is not in degrees (WGS 84), or latitude and longitude are swapped")
    return Feature(names, kind, shape, min(max(population, 0), 2_000_000_000))
