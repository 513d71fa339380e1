"""The maps: of a period's events, and of one event."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple
from xml.etree.ElementTree import Element

from localevents.geo.gazetteer import Gazetteer
from localevents.records import Development
from localevents.settings import Area
from localevents.sinks import desk_phrases
from localevents.sinks.report import ground
from localevents.sinks.report.contents import Entry, Posts
from localevents.sinks.report.ground import CELL
from localevents.sinks.report.markup import drawing, tag
from localevents.sinks.report.view import Circle, Size, View
from localevents.text.display import one_line

MARKER = 11
NUMBERED = 60
CLOSE_SHARE = 0.9
FIRST_LABELS = 4  # towns that are named before the markers are placed
PIXELS_A_LABEL = 24_000
AROUND_EVENT_M = 1000  # the least height of one event's map: a few blocks each way


class Maps(NamedTuple):
    posts: Posts
    gazetteer: Gazetteer
    size: Size
    link: Callable[[Entry], str]

    def of_events(self, entries: Sequence[Entry], area: Area | None, otherwise: Area | None = None) -> list[Element]:
        """One map; or, if a few distant events would crowd the rest into a corner, a close one and a wide one.

        It is of `area` if one is given, and of `otherwise` if there is no event.
        """
        area = area or (None if entries else otherwise)
        circles = [(area.latitude, area.longitude, area.radius_m)] if area else _circles(entries)
        if not (circles := circles or [(*at, 0) for at in self.posts.middle()]):
            return []
        wide = View(circles, self.size)
        centre = [median(axis) for axis in zip(*(wide.at(*circle[:2]) for circle in circles), strict=True)]
        circles.sort(key=lambda circle: math.dist(centre, wide.at(*circle[:2])))
        close = View(circles[: math.ceil(CLOSE_SHARE * len(circles))], self.size)
        near = [entry for entry in entries if close.holds(entry.event.latitude, entry.event.longitude)]
        far = [entry for entry in entries if not close.holds(entry.event.latitude, entry.event.longitude)]
        if close.tall > 0.6 * wide.tall:
            return [self._draw(wide, entries, entries)]
        return [self._draw(close, near, near), *([self._draw(wide, entries, far)] if far else [])]

    def of_event(self, entry: Entry) -> Element:
        event = entry.event
        circles = [(event.latitude, event.longitude, 1.3 * event.radius_m)]
        circles += [(latitude, longitude, 0) for _, latitude, longitude in event.track]
        circles += [(turn.latitude, turn.longitude, 0) for turn in entry.developments]
        return self._draw(View(circles, self.size, AROUND_EVENT_M), [entry], [])

    def _draw(self, view: View, entries: Sequence[Entry], numbered: Sequence[Entry]) -> Element:
        numbers = {entry.number for entry in numbered[:NUMBERED]}
        rows, columns = view.height // CELL, view.width // CELL
        cells = self.posts.by_cell(view.north, view.west, view.tall * CELL, view.wide * CELL, rows, columns)
        towns, streets = ground.towns(view, self.gazetteer, cells), ground.streets_in(view, self.gazetteer)
        labels = list(ground.town_names(view, towns[:FIRST_LABELS]))
        markers = [_marker(entry, view, entry.number in numbers, self.link(entry)) for entry in entries]
        further = view.width * view.height // PIXELS_A_LABEL
        labels += islice(ground.town_names(view, towns[FIRST_LABELS:]), further)
        labels += islice(ground.street_names(view, streets), 3 * further)
        return drawing(
            "map",
            view.width,
            view.height,
            "Map of the events",
            *ground.street_lines(view, streets),
            *ground.shading(cells),
            *(shape for entry in entries for shape in _extent(entry, view)),
            *labels,
            *(_development(turn, view) for entry in entries for turn in entry.developments),
            *reversed(markers),
            *ground.scale(view),
        )


def _circles(entries: Sequence[Entry]) -> list[Circle]:
    """A guess may be as wide as the town, and would leave no room to see the events whose spots are known."""
    any_known = not all(entry.event.approximate for entry in entries)
    events = (entry.event for entry in entries)
    return [(it.latitude, it.longitude, 0 if it.approximate and any_known else it.radius_m) for it in events]


def _extent(entry: Entry, view: View) -> Iterator[Element]:
    event = entry.event
    x, y = view.at(event.latitude, event.longitude)
    kind = f"circle.extent.{event.severity}{'.approximate' * event.approximate}"
    yield tag(kind, cx=x, cy=y, r=view.pixels(event.radius_m))
    if event.track:
        points = (view.at(latitude, longitude) for _, latitude, longitude in event.track)
        yield tag(f"polyline.track.{event.severity}", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))


def _development(turn: Development, view: View) -> Element:
    x, y = view.at(turn.latitude, turn.longitude)
    tip = tag("title", desk_phrases.development(turn))
    return tag(f"path.turn.{turn.kind}", tip, d=f"M{x:.1f} {y - 5:.1f}l5 5-5 5-5-5z")


def _marker(entry: Entry, view: View, numbered: bool, link: str) -> Element:
    """A number that would cover another moves aside, on a line to its place. A guess gets no dot."""
    event = entry.event
    x, y = view.at(event.latitude, event.longitude)
    shapes = [tag("title", f"{entry.number}. {one_line(event.title)}")]
    shapes += [] if event.approximate else [tag("circle", cx=x, cy=y, r=3 if numbered else 4)]
    for step in range(40 if numbered else 0):
        reach, angle = MARKER * math.sqrt(step), 2.4 * step
        aside_x, aside_y = x + reach * math.cos(angle), y + reach * math.sin(angle)
        if view.claim((aside_x - MARKER, aside_y - MARKER, aside_x + MARKER, aside_y + MARKER)):
            shapes += [
                tag("line", x1=x, y1=y, x2=aside_x, y2=aside_y),
                tag("circle.disc", cx=aside_x, cy=aside_y, r=MARKER),
                tag("text", str(entry.number), x=aside_x, y=aside_y + 4),
            ]
            break
    return tag(f"a.marker.{event.severity}{'.approximate' * event.approximate}", *shapes, href=link)
