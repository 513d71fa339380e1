"""Each thing that the map can show, drawn on a canvas through a viewport."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
import pygeohash
from rich.cells import cell_len
from rich.style import Style

from localevents.geo.gazetteer import Place
from localevents.own_places.streets import Streets
from localevents.records import Event
from localevents.ui.data.overview import UserArea
from localevents.ui.data.views import Density
from localevents.ui.map.canvas import Canvas
from localevents.ui.map.viewport import DOTS_ACROSS, DOTS_DOWN, Viewport, box_around, wrapped
from localevents.ui.phrases import shortened
from localevents.ui.theme import MOOD_SIGNS, Inks, mood_level, sign_of

Signs = dict[tuple[int, int], str]  # the event at each cell

BOLD = Style(bold=True)
MOST_DOTS_LIT = 0.2
MOOD_BLOCK = (4, 2)  # columns and rows
MOOD_DOUBT = 2  # neutral posts added to each block, so that one post does not colour it strongly
NARROWEST_GEOHASH = 14  # dots
MOST_EXTENTS = 40
STREETS_NAMED_BELOW_M = 30  # to a dot
CELLS_A_SIGN = 40  # for past events, which would otherwise cover the map


def density(canvas: Canvas, view: Viewport, posts: Density, inks: Inks) -> None:
    """A dot where someone posted, brighter where many did. A crowded map is thinned in proportion, so it has shape."""
    counts = _gathered(view, posts, posts.posts, 1, 1)
    by_cell = _gathered(view, posts, posts.posts, DOTS_ACROSS, DOTS_DOWN)
    y, x = np.nonzero(counts)
    if len(x) > (most := int(MOST_DOTS_LIT * counts.size) + 1):
        kept = np.argpartition(_noise(view.height, view.width)[y, x] / counts[y, x], most)[:most]
        y, x = y[kept], x[kept]
    brightness = np.log(by_cell[y // DOTS_DOWN, x // DOTS_ACROSS]) / np.log(max(8, by_cell.max()) + 1)
    levels = (brightness * len(inks.density)).astype(int)
    for level, style in enumerate(inks.density):
        canvas.plot(x[levels == level], y[levels == level], style)


def mood(canvas: Canvas, view: Viewport, posts: Density, inks: Inks) -> None:
    columns, rows = MOOD_BLOCK
    size = columns * DOTS_ACROSS, rows * DOTS_DOWN
    counts = _gathered(view, posts, posts.posts, *size)
    means = _gathered(view, posts, posts.posts * posts.sentiment, *size) / (counts + MOOD_DOUBT)
    for down, across in np.argwhere(counts).tolist():
        level = mood_level(means[down, across])
        canvas.shade(across * columns, down * rows, columns, rows, inks.mood[level])
        canvas.write(across * columns + 1, down * rows, MOOD_SIGNS[level], inks.of_mood(level))


def geohash_length(view: Viewport) -> int:
    """The finest cells that are still wide enough to make out."""
    fitting = (
        length
        for length, (tall, wide) in enumerate(map(_geohash_size, range(9)))
        if min(wide / view.longitude_per_dot, tall / view.degrees_per_dot) >= NARROWEST_GEOHASH
    )
    return max(1, max(fitting, default=1))


def geohash_cells(canvas: Canvas, view: Viewport, inks: Inks) -> None:
    length, box = geohash_length(view), view.box
    tall, wide = _geohash_size(length)
    latitudes = np.arange(math.floor(box.south / tall), math.ceil(box.north / tall) + 1) * tall
    longitudes = np.arange(math.floor(box.west / wide), math.ceil(box.east / wide) + 1) * wide
    x = (longitudes - view.longitude) / view.longitude_per_dot + view.width / 2
    _, y = view.project(latitudes, view.longitude)
    starts = np.array([(at, y[0]) for at in x] + [(x[0], at) for at in y])
    ends = np.array([(at, y[-1]) for at in x] + [(x[-1], at) for at in y])
    canvas.lines(starts, ends, inks.grid, spacing=2)
    if x[1] - x[0] >= (length + 4) * DOTS_ACROSS:
        for row, column in product(range(1, len(y)), range(len(x) - 1)):
            name = pygeohash.encode(latitudes[row] - tall / 2, float(wrapped(longitudes[column] + wide / 2)), length)
            canvas.write(math.floor(x[column] / DOTS_ACROSS) + 2, math.floor(y[row] / DOTS_DOWN) + 1, name, inks.faint)


def voronoi_cells(canvas: Canvas, view: Viewport, edges: np.ndarray, inks: Inks) -> None:
    _edges(canvas, view, edges, inks.grid)


def streets(canvas: Canvas, view: Viewport, shown: Streets, inks: Inks) -> None:
    _edges(canvas, view, shown.ends[~shown.is_water], inks.street)
    _edges(canvas, view, shown.ends[shown.is_water], inks.water)


def street_names(canvas: Canvas, view: Viewport, shown: Streets, inks: Inks) -> None:
    """On a map close enough to find one's way by. A name is written across, so only streets that run so get one."""
    if view.metres_per_dot > STREETS_NAMED_BELOW_M:
        return
    x, y = view.project(shown.ends[:, :, 1], shown.ends[:, :, 0])
    seen = (np.abs(x.mean(axis=1) / view.width - 0.5) < 0.5) & (np.abs(y.mean(axis=1) / view.height - 0.5) < 0.5)
    longest = np.flatnonzero(seen)[[rows[0] for rows in shown.take(np.flatnonzero(seen)).by_name()]]
    taken: list[tuple[int, int]] = []
    for row in longest[np.ptp(x[longest], axis=1) > 2 * np.ptp(y[longest], axis=1)].tolist():
        column, line = int(x[row].mean() // DOTS_ACROSS), int(y[row].mean() // DOTS_DOWN)
        name = shortened(shown.name[row], 22)
        if _is_clear(column, line, taken) and canvas.write(column - cell_len(name) // 2, line, name, inks.faint):
            taken.append((column, line))


def areas(canvas: Canvas, view: Viewport, shown: Sequence[UserArea], inks: Inks) -> None:
    for area in shown:
        for ring in _rings(area):
            canvas.path(*view.project_path(ring[:, 1], ring[:, 0]), inks.area, spacing=2)


def area_names(canvas: Canvas, view: Viewport, shown: Sequence[UserArea], inks: Inks) -> None:
    """Each name stands at the highest visible point of its outline."""
    for area in shown:
        corners = np.concatenate(_rings(area))
        x, y = view.project(corners[:, 1], corners[:, 0])
        visible = np.flatnonzero((x >= 0) & (x < view.width) & (y >= 0) & (y < view.height))
        if area.name and len(visible):
            top = visible[y[visible].argmin()]
            _label(
                canvas, int(x[top] // DOTS_ACROSS), int(y[top] // DOTS_DOWN), f" {shortened(area.name, 24)} ", inks.area
            )


def extents(canvas: Canvas, view: Viewport, events: Sequence[Event], inks: Inks) -> None:
    """Circles and tracks, drawn last to first so that the first event ends on top."""
    for event in reversed(events[:MOST_EXTENTS]):
        style, radius = inks.of_event(event), event.radius_m / view.metres_per_dot
        if radius >= 3:
            x, y = view.project(event.latitude, event.longitude)
            canvas.circle(
                float(x),
                float(y),
                radius,
                style,
                spacing=1 if event.status == "active" and not event.approximate else 2,
            )
        if event.track:
            _, latitudes, longitudes = zip(*event.track, strict=True)
            canvas.path(*view.project_path(latitudes, longitudes), style + BOLD)


def markers(canvas: Canvas, view: Viewport, events: Sequence[Event], selected: Event | None, inks: Inks) -> Signs:
    """A sign and a name for the selected event, and then for as many of the open ones as fit."""
    placed: dict[tuple[int, int], Event] = {}
    others = [event for event in events if not (selected and event.id == selected.id)]
    for (column, row), event in _visible(view, [selected, *others] if selected else others):
        # A severe event moves over by a row, sooner than hide under another's sign or name.
        rows = (row, row - 1, row + 1) if event.severity == "high" else (row,)
        sign, style = sign_of(event), inks.of_event(event)
        if cell := next(((column, at) for at in rows if canvas.write(column, at, sign, style)), None):
            placed[cell] = event
            if event is selected:
                name = event.title.partition(": ")[0] if view.columns >= 60 else event.category
                _label(canvas, *cell, f" {shortened(name, 40)} ", inks.of_event(event) + Style(bold=True, reverse=True))
    for cell, event in list(placed.items())[:MOST_EXTENTS]:
        if event is not selected:
            _label(canvas, *cell, f" {event.category} ", inks.of_event(event) + BOLD)
    return {cell: event.id for cell, event in placed.items()}


def past_markers(canvas: Canvas, view: Viewport, events: Sequence[Event], inks: Inks) -> Signs:
    shown = _visible(view, events)[: view.columns * view.rows // CELLS_A_SIGN]
    return {cell: event.id for cell, event in shown if canvas.write(*cell, "○", inks.faint)}


def towns(canvas: Canvas, view: Viewport, places: Sequence[Place], inks: Inks) -> None:
    """The largest first, thinned so that names never crowd each other."""
    taken: list[tuple[int, int]] = []
    for place in places:
        (column, row), name = view.cell(place.latitude, place.longitude), f" {shortened(place.name, 20)} "
        style = Style.null() if place.population * 4 >= places[0].population else inks.faint
        start = column - cell_len(name) // 2
        if _is_clear(column, row, taken) and any(
            canvas.write(start, line, name, style) for line in (row, row + 1, row - 1)
        ):
            taken.append((column, row))


def scale_bar(canvas: Canvas, view: Viewport, inks: Inks) -> None:
    per_column = view.metres_per_dot * DOTS_ACROSS
    longest = per_column * max(5, min(20, view.columns // 4))
    power = 10 ** math.floor(math.log10(longest))
    length = max(step * power for step in (1, 2, 5) if step * power <= longest)
    bar = "├" + "─" * (round(length / per_column) - 1) + "┤"
    label = f"{length:g} m" if length < 1000 else f"{length / 1000:,g} km"
    canvas.write(0, view.rows - 1, f"{bar} {label} ", inks.faint)


def _is_clear(column: int, row: int, names: list[tuple[int, int]]) -> bool:
    return all(abs(column - other) > 16 or abs(row - line) > 2 for other, line in names)


def _edges(canvas: Canvas, view: Viewport, edges: np.ndarray, style: Style) -> None:
    """`edges` is n by 2 ends by longitude and latitude."""
    x, y = view.project_path(edges[:, :, 1], edges[:, :, 0])
    canvas.lines(np.column_stack([x[:, 0], y[:, 0]]), np.column_stack([x[:, 1], y[:, 1]]), style)


def _visible(view: Viewport, events: Sequence[Event]) -> list[tuple[tuple[int, int], Event]]:
    x, y = view.project([event.latitude for event in events], [event.longitude for event in events])
    seen = np.flatnonzero((x >= 0) & (x < view.width) & (y >= 0) & (y < view.height))
    cells = zip((x[seen].astype(int) // DOTS_ACROSS).tolist(), (y[seen].astype(int) // DOTS_DOWN).tolist(), strict=True)
    return [(cell, events[index]) for cell, index in zip(cells, seen.tolist(), strict=True)]


def _label(canvas: Canvas, column: int, row: int, text: str, style: Style) -> None:
    width = cell_len(text)
    centred = max(0, min(canvas.columns - width, column - width // 2))
    for at in ((column + 1, row), (column - width, row), (centred, row - 1), (centred, row + 1)):
        if canvas.write(*at, text, style):
            return


def _gathered(view: Viewport, posts: Density, weights: np.ndarray, across: int, down: int) -> np.ndarray:
    """The weights summed in blocks of so many dots."""
    x, y = view.project(posts.latitude, posts.longitude)
    inside = (x >= 0) & (x < view.width) & (y >= 0) & (y < view.height)
    rows, columns = -(-view.height // down), -(-view.width // across)
    blocks = y[inside].astype(int) // down * columns + x[inside].astype(int) // across
    return np.bincount(blocks, weights[inside], rows * columns).reshape(rows, columns)


@lru_cache(maxsize=256)
def _rings(area: UserArea) -> list[np.ndarray]:
    if area.rings:
        return [np.array(ring) for ring in area.rings]
    box, angles = box_around(area.latitude, area.longitude, area.radius_m), np.linspace(0, 2 * np.pi, 97)
    east, north = (box.east - area.longitude) * np.cos(angles), (box.north - area.latitude) * np.sin(angles)
    return [np.column_stack([area.longitude + east, area.latitude + north])]


def _geohash_size(length: int) -> tuple[float, float]:
    return 180 / 2 ** (5 * length // 2), 360 / 2 ** ((5 * length + 1) // 2)


@lru_cache(maxsize=2)
def _noise(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng(0).random((rows, columns))
