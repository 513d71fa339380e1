"""What lies under the events on a map. No tiles are fetched: it is the user's streets, towns, and where people post."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element

import numpy as np

from localevents.geo.gazetteer import Gazetteer
from localevents.own_places.streets import Streets, streets_of
from localevents.sinks.report.markup import tag
from localevents.sinks.report.view import View
from localevents.text.display import one_line

CELL = 5
TOWNS_APART = 36
INKED = 0.14  # the share of a map that streets may cover, before it turns grey
NAMED_BELOW_M = 12  # to a pixel: on a wider map, the names of streets would hide the streets
STRETCHES_TRIED = 3  # for a street's name

Spot = tuple[str, float, float]


def streets_in(view: View, gazetteer: Gazetteer) -> Streets:
    return streets_of(gazetteer).within(view.south, view.west, view.north, view.east, 1 / view.pixels(1), INKED)


def street_lines(view: View, streets: Streets) -> Iterator[Element]:
    """In whole half pixels, which keeps a city's streets to some tens of kilobytes."""
    ends = np.rint(2 * np.stack(view.at(streets.ends[:, :, 1], streets.ends[:, :, 0]), axis=-1)).astype(int)
    roads, shows = ~streets.is_water, (ends[:, 0] != ends[:, 1]).any(axis=1)
    for kind, chosen in (("water", ~roads), ("minor", roads & ~streets.is_main), ("main", roads & streets.is_main)):
        steps, last = [], None
        for start, end in ends[chosen & shows].tolist():
            steps.append(
                f"{'' if start == last else f'M{start[0]} {start[1]}l'}{end[0] - start[0]} {end[1] - start[1]}"
            )
            last = end
        if steps:
            yield tag(f"path.street.{kind}", d=" ".join(steps), transform="scale(.5)")


def street_names(view: View, streets: Streets) -> Iterator[Element]:
    """Each along its street, at the first spot that has room."""
    if view.pixels(NAMED_BELOW_M) < 1:
        return
    ends = np.stack(view.at(streets.ends[:, :, 1], streets.ends[:, :, 0]), axis=-1).tolist()
    for rows in streets.by_name():
        name = one_line(streets.name[rows[0]], 28)
        half = 2.7 * len(name)
        for row, along in product(rows[:STRETCHES_TRIED], (0.5, 0.25, 0.75)):
            (x, y), (next_x, next_y) = ends[row]
            angle = math.atan((next_y - y) / (next_x - x or 1e-9))
            x, y = x + along * (next_x - x), y + along * (next_y - y)
            across, down = half * math.cos(angle) + 7, half * abs(math.sin(angle)) + 7
            if view.claim((x - across, y - down, x + across, y + down)):
                turn = f"translate({x:.0f} {y:.0f})rotate({math.degrees(angle):.0f})"
                yield tag("text.street-name", name, y=3, transform=turn)
                break


def shading(cells: list[tuple]) -> Iterator[Element]:
    shades = defaultdict(list)
    most = max((count for _, _, count in cells), default=1)
    for row, column, count in cells:
        shade = round(4 * math.log(count) / math.log(most + 1))
        shades[shade].append(f"M{column * CELL:.0f} {row * CELL:.0f}h{CELL}v{CELL}h-{CELL}z")
    for shade, squares in sorted(shades.items()):
        yield tag("path.ground", d="".join(squares), opacity=0.2 + 0.2 * shade)


def towns(view: View, gazetteer: Gazetteer, cells: list[tuple]) -> list[Spot]:
    """Towns well apart: first those with posts, and the largest first."""
    west, east = ((edge + 180) % 360 - 180 for edge in (view.west, view.east - view.wide))
    posted = {(row, column) for row, column, _ in cells}
    spots: list[Spot] = []
    for town in gazetteer.towns(view.south, west, view.north, east, view.width * view.height // 1500):
        name, at = one_line(town.name, 28), view.at(town.latitude, town.longitude)
        if all(math.dist(at, other[1:]) > TOWNS_APART and name != other[0] for other in spots):
            spots.append((name, *at))
    return sorted(spots, key=lambda town: (town[2] // CELL, town[1] // CELL) not in posted)


def town_names(view: View, spots: list[Spot]) -> Iterator[Element]:
    for name, x, y in spots:
        half = 3.5 * len(name) + 3
        for baseline in (y - 14, y + 23):  # clear of a marker on the town itself
            if view.claim((x - half, baseline - 11, x + half, baseline + 2)):
                yield tag("g", tag("circle.town", cx=x, cy=y, r=2), tag("text.town", name, x=x, y=baseline))
                break


def scale(view: View) -> Iterator[Element]:
    lengths = (digit * 10**power for power in range(1, 8) for digit in (1, 2, 5))
    metres = max((length for length in lengths if view.pixels(length) <= view.width / 6), default=10)
    yield tag("path.scale", d=f"M16 {view.height - 22}v6h{view.pixels(metres):.1f}v-6")
    yield tag("text", f"{metres} m" if metres < 1000 else f"{metres // 1000:,} km", x=22, y=view.height - 22)
