"""The map. With no tiles to fetch, its ground is where people post, and the gazetteer's towns."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from statistics import fmean, median
from xml.etree.ElementTree import Element

from localevents.geo.distance import METRES_PER_DEGREE
from localevents.geo.gazetteer import Gazetteer
from localevents.settings import Area
from localevents.sinks.report.contents import Entry, Posts
from localevents.sinks.report.markup import drawing, tag
from localevents.text.display import one_line

WIDTH, HEIGHT = 960, 640
CELL = 5
MARKER = 11
NUMBERED = 60
CLOSE_SHARE = 0.9
FIRST_LABELS, FURTHER_LABELS = 4, 26  # placed before the markers, and after
TOWNS_APART = 36
LEAST_HEIGHT_M = 6000

Box = tuple[float, float, float, float]
Spot = tuple[str, float, float]


class View:
    """An equirectangular projection that fits the given circles, across the date line if that is shorter."""

    def __init__(self, circles: Sequence[tuple[float, float, float]]) -> None:
        longitudes = sorted(longitude for _, longitude, _ in circles)
        _, start = max((after - before, after) for before, after in pairwise([longitudes[-1] - 360, *longitudes]))
        squeeze = max(math.cos(math.radians(fmean(latitude for latitude, _, _ in circles))), 0.1)
        ys, xs = [], []
        for latitude, longitude, radius_m in circles:
            for reach in (-radius_m / METRES_PER_DEGREE, radius_m / METRES_PER_DEGREE):
                ys.append(latitude + reach)
                xs.append(start + (longitude - start) % 360 + reach / squeeze)
        latitude, longitude = (min(ys) + max(ys)) / 2, (min(xs) + max(xs)) / 2
        tall = max(max(ys) - min(ys), (max(xs) - min(xs)) * squeeze * HEIGHT / WIDTH)
        # Degrees to a pixel, down and across.
        self.tall = max(1.15 * tall, LEAST_HEIGHT_M / METRES_PER_DEGREE) / HEIGHT
        self.wide = min(self.tall / squeeze, 360 / WIDTH)
        self.north, self.west = latitude + self.tall * HEIGHT / 2, longitude - self.wide * WIDTH / 2

    def at(self, latitude: float, longitude: float) -> tuple[float, float]:
        return (longitude - self.west) % 360 / self.wide, (self.north - latitude) / self.tall

    def holds(self, latitude: float, longitude: float) -> bool:
        x, y = self.at(latitude, longitude)
        return 0 < x < WIDTH and 0 < y < HEIGHT

    def pixels(self, metres: float) -> float:
        return metres / METRES_PER_DEGREE / self.tall


def draw_maps(entries: Sequence[Entry], posts: Posts, area: Area | None, gazetteer: Gazetteer) -> list[Element]:
    """One map; or, if a few distant events would crowd the rest into a corner, a close one and a wide one."""
    shown = [area] if area else [entry.event for entry in entries]
    circles = [(it.latitude, it.longitude, it.radius_m) for it in shown] or [(*at, 0) for at in posts.middle()]
    if not circles:
        return []
    wide = View(circles)
    centre = [median(axis) for axis in zip(*(wide.at(*circle[:2]) for circle in circles), strict=True)]
    circles.sort(key=lambda circle: math.dist(centre, wide.at(*circle[:2])))
    close = View(circles[: math.ceil(CLOSE_SHARE * len(circles))])
    if close.tall > 0.6 * wide.tall:
        return [_draw(wide, entries, entries, posts, gazetteer)]
    near = [entry for entry in entries if close.holds(entry.event.latitude, entry.event.longitude)]
    far = [entry for entry in entries if not close.holds(entry.event.latitude, entry.event.longitude)]
    return [_draw(close, near, near, posts, gazetteer), *([_draw(wide, entries, far, posts, gazetteer)] if far else [])]


def _draw(
    view: View, entries: Sequence[Entry], numbered: Sequence[Entry], posts: Posts, gazetteer: Gazetteer
) -> Element:
    numbers = {entry.number for entry in numbered[:NUMBERED]}
    taken: list[Box] = [(0, HEIGHT - 44, 190, HEIGHT)]
    cells = posts.by_cell(view.north, view.west, view.tall * CELL, view.wide * CELL, HEIGHT // CELL, WIDTH // CELL)
    towns = _towns(gazetteer, view, {(row, column) for row, column, _ in cells})
    labels = list(_labels(towns[:FIRST_LABELS], taken))
    markers = [_marker(entry, view, taken, entry.number in numbers) for entry in entries]
    labels += islice(_labels(towns[FIRST_LABELS:], taken), FURTHER_LABELS)
    return drawing(
        "map",
        WIDTH,
        HEIGHT,
        "Map of the events",
        *_ground(cells),
        *(shape for entry in entries for shape in _extent(entry, view)),
        *labels,
        *reversed(markers),
        *_scale(view),
    )


def _ground(cells: list[tuple]) -> Iterator[Element]:
    shades = defaultdict(list)
    most = max((count for _, _, count in cells), default=1)
    for row, column, count in cells:
        shade = round(4 * math.log(count) / math.log(most + 1))
        shades[shade].append(f"M{column * CELL:.0f} {row * CELL:.0f}h{CELL}v{CELL}h-{CELL}z")
    for shade, squares in sorted(shades.items()):
        yield tag("path.ground", d="".join(squares), opacity=0.2 + 0.2 * shade)


def _extent(entry: Entry, view: View) -> Iterator[Element]:
    event = entry.event
    x, y = view.at(event.latitude, event.longitude)
    yield tag(f"circle.extent.{event.severity}", cx=x, cy=y, r=view.pixels(event.radius_m))
    if event.track:
        points = (view.at(latitude, longitude) for _, latitude, longitude in event.track)
        yield tag(f"polyline.track.{event.severity}", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))


def _marker(entry: Entry, view: View, taken: list[Box], numbered: bool) -> Element:
    """A number that would cover another moves aside, on a line to its place."""
    event = entry.event
    x, y = view.at(event.latitude, event.longitude)
    shapes = [tag("title", f"{entry.number}. {one_line(event.title)}"), tag("circle", cx=x, cy=y, r=3)]
    for step in range(40 if numbered else 0):
        reach, angle = MARKER * math.sqrt(step), 2.4 * step
        aside_x, aside_y = x + reach * math.cos(angle), y + reach * math.sin(angle)
        if _claim(taken, (aside_x - MARKER, aside_y - MARKER, aside_x + MARKER, aside_y + MARKER)):
            shapes += [
                tag("line", x1=x, y1=y, x2=aside_x, y2=aside_y),
                tag("circle.disc", cx=aside_x, cy=aside_y, r=MARKER),
                tag("text", str(entry.number), x=aside_x, y=aside_y + 4),
            ]
            break
    return tag(f"a.marker.{event.severity}", *shapes, href=f"#{entry.anchor}")


def _towns(gazetteer: Gazetteer, view: View, posted: set[tuple[int, int]]) -> list[Spot]:
    """Towns well apart: first those with posts, and the largest first."""
    west, east = ((edge + 180) % 360 - 180 for edge in (view.west, view.west + view.wide * (WIDTH - 1)))
    towns: list[Spot] = []
    for town in gazetteer.towns(view.north - view.tall * HEIGHT, west, view.north, east, 400):
        at = view.at(town.latitude, town.longitude)
        if all(math.dist(at, other[1:]) > TOWNS_APART for other in towns):
            towns.append((one_line(town.name, 28), *at))
    return sorted(towns, key=lambda town: (town[2] // CELL, town[1] // CELL) not in posted)


def _labels(towns: list[Spot], taken: list[Box]) -> Iterator[Element]:
    for name, x, y in towns:
        half = 3.5 * len(name) + 3
        for baseline in (y - 14, y + 23):  # clear of a marker on the town itself
            if _claim(taken, (x - half, baseline - 11, x + half, baseline + 2)):
                yield tag("g", tag("circle.town", cx=x, cy=y, r=2), tag("text.town", name, x=x, y=baseline))
                break


def _scale(view: View) -> Iterator[Element]:
    lengths = (digit * 10**power for power in range(2, 8) for digit in (1, 2, 5))
    metres = max(length for length in lengths if view.pixels(length) <= 160)
    yield tag("path.scale", d=f"M16 {HEIGHT - 22}v6h{view.pixels(metres):.1f}v-6")
    yield tag("text", f"{metres} m" if metres < 1000 else f"{metres // 1000:,} km", x=22, y=HEIGHT - 22)


def _claim(taken: list[Box], box: Box) -> bool:
    left, top, right, bottom = box
    inside = left >= 0 and top >= 0 and right <= WIDTH and bottom <= HEIGHT
    if free := inside and not any(left < r and a < right and top < b and t < bottom for a, t, r, b in taken):
        taken.append(box)
    return free
