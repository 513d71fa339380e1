"""The map pane."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Offset
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from localevents.records import Event
from localevents.ui.data.ground import Ground
from localevents.ui.data.overview import UserArea
from localevents.ui.data.views import Evidence
from localevents.ui.map import layers
from localevents.ui.map.canvas import Canvas
from localevents.ui.map.viewport import Box, Viewport, box_around
from localevents.ui.phrases import age
from localevents.ui.theme import inks_of

SPANS = (None, timedelta(hours=1), timedelta(hours=6), timedelta(days=1), timedelta(days=7))
ZOOM = 1.5


class MapPane(Widget, can_focus=True):
    """Keys move the view at once over the posts already fetched; finer ones follow from the database."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "pan(-1, 0)", "Pan west", show=False),
        Binding("down,j", "pan(0, 1)", "Pan south", show=False),
        Binding("up,k", "pan(0, -1)", "Pan north", show=False),
        Binding("right,l", "pan(1, 0)", "Pan east", show=False),
    ]

    class Changed(Message):
        """The view or its layers need other data."""

    @dataclass
    class Picked(Message):
        event_id: str

    def __init__(self) -> None:
        super().__init__(id="map", classes="pane")
        self.view = Viewport()
        self.shown_layers = {"posts", "streets", "towns", "areas"}
        self.span: timedelta | None = None  # how far back posts are shown; None is all of them
        self.ground: Ground | None = None
        self.areas: Sequence[UserArea] = ()
        self.selected: Event | None = None
        self._home: Box | None = None
        self._target: Box | None = None  # what the view stays fitted to, until the user moves it
        self._events: Sequence[Event] = ()
        self._evidence: Evidence | None = None
        self._signs: layers.Signs = {}
        self._strips: list[Strip] | None = None
        self._dragged_from: Offset | None = None
        self._dragged = False

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda theme: self._redraw())
        # Textual can drop a Resize when a scroll comes just before the layout.
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda screen: self.on_resize())
        self._look(self.view)

    def on_resize(self) -> None:
        if self.size and self.size != (self.view.columns, self.view.rows):
            view = self.view.resized(*self.size)
            self._look(view.fitted(self._target) if self._target else view, self._target)

    @property
    def has_home(self) -> bool:
        """Until it has, nothing is drawn, so that the whole world does not flash by."""
        return self._home is not None

    def set_home(self, box: Box) -> None:
        """Where the posts are. The view follows it until the user moves the map."""
        follows, self._home = not self._home or self._target == self._home, box
        if follows:
            self.action_fit()

    def show_ground(self, ground: Ground) -> None:
        self.ground = ground
        self._redraw()

    def show_events(self, shown: Sequence[Event], selected: Event | None) -> None:
        self._events, self.selected = shown, selected
        self._redraw()

    def show_areas(self, areas: Sequence[UserArea]) -> None:
        if areas != self.areas:
            self.areas = areas
            self._redraw()

    def show_evidence(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._redraw()

    def reveal(self, event: Event) -> None:
        if not self.view.shows(event.latitude, event.longitude):
            self._look(self.view.centred(event.latitude, event.longitude))

    def action_pan(self, across: int, down: int) -> None:
        self._look(self.view.panned(across * max(1, self.view.columns // 8), down * max(1, self.view.rows // 6)))

    def action_zoom(self, steps: int) -> None:
        self._look(self.view.zoomed(ZOOM**steps))

    def action_fit(self) -> None:
        if self._home:
            self._look(self.view.fitted(self._home), self._home)

    def action_fit_event(self) -> None:
        if event := self.selected:
            box = box_around(event.latitude, event.longitude, max(600, 2.5 * event.radius_m))
            self._look(self.view.fitted(box), box)

    def action_layer(self, name: str) -> None:
        self.shown_layers ^= {name}
        self._look(self.view, self._target)

    def action_span(self) -> None:
        self.set_span(SPANS[(SPANS.index(self.span) + 1) % len(SPANS)])

    def set_span(self, span: timedelta | None) -> None:
        self.span = span
        self._look(self.view, self._target)

    def on_mouse_scroll_up(self, scroll: events.MouseScrollUp) -> None:
        self._look(self.view.zoomed(ZOOM**0.5, scroll.get_content_offset(self)))

    def on_mouse_scroll_down(self, scroll: events.MouseScrollDown) -> None:
        self._look(self.view.zoomed(ZOOM**-0.5, scroll.get_content_offset(self)))

    def on_mouse_down(self, press: events.MouseDown) -> None:
        self._dragged_from, self._dragged = press.screen_offset, False
        self.capture_mouse()

    def on_mouse_move(self, move: events.MouseMove) -> None:
        if self._dragged_from is not None and move.screen_offset != self._dragged_from:
            self._look(self.view.panned(*(self._dragged_from - move.screen_offset)))
            self._dragged_from, self._dragged = move.screen_offset, True

    def on_mouse_up(self, release: events.MouseUp) -> None:
        self.release_mouse()
        self._dragged_from, at = None, release.get_content_offset(self)
        if at is not None and self._signs and not self._dragged:
            gap, event_id = min((abs(x - at.x) + 2 * abs(y - at.y), id) for (x, y), id in self._signs.items())
            if gap <= 3:
                self.post_message(self.Picked(event_id))

    def render_line(self, y: int) -> Strip:
        if self._strips is None:
            self._strips = self._drawn().strips(self.rich_style)
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width, self.rich_style)

    def _look(self, view: Viewport, target: Box | None = None) -> None:
        self.view, self._target = view, target
        names = {"mood": "mood", "geohash": f"geohash {layers.geohash_length(view)}", "voronoi": "Voronoi"}
        posts = f"posts of the last {age(self.span)}" if self.span else "all posts"
        shown = [name for layer, name in ({"posts": posts} | names).items() if layer in self.shown_layers]
        self.border_title = Content(" · ".join(["2 Map", *shown]))
        self.border_subtitle = f"{view.latitude:.3f}, {view.longitude:.3f}" if self.has_home else None
        self._redraw()
        self.post_message(self.Changed())

    def _redraw(self) -> None:
        self._strips = None
        self.refresh()

    def _drawn(self) -> Canvas:
        """Dots from the bottom layer up, and text from the most important down: each wins over the rest that way."""
        view, ground, shown, inks = self.view, self.ground, self.shown_layers, inks_of(self.app)
        canvas = Canvas(view.columns, view.rows)
        if not self.has_home:
            return canvas
        selected = [self.selected] if self.selected else []
        going_on = [event for event in self._events if not event.ended_at]
        outlines = self.areas if "areas" in shown else ()
        layers.scale_bar(canvas, view, inks)
        self._signs = layers.markers(canvas, view, going_on, self.selected, inks)
        layers.area_names(canvas, view, outlines, inks)
        if ground and "towns" in shown:
            layers.towns(canvas, view, ground.towns, inks)
        self._signs |= layers.past_markers(canvas, view, [event for event in self._events if event.ended_at], inks)
        if ground and "streets" in shown:
            layers.street_names(canvas, view, ground.streets, inks)
            layers.streets(canvas, view, ground.streets, inks)
        if ground and "posts" in shown:
            layers.density(canvas, view, ground.density, inks)
        if ground and "mood" in shown:
            layers.mood(canvas, view, ground.density, inks)
        if "geohash" in shown:
            layers.geohash_cells(canvas, view, inks)
        if ground and "voronoi" in shown:
            layers.voronoi_cells(canvas, view, ground.voronoi, inks)
        layers.areas(canvas, view, outlines, inks)
        layers.extents(canvas, view, selected + going_on, inks)
        if self.selected and (evidence := self._evidence) and evidence.event_id == self.selected.id:
            located = ~np.isnan(evidence.latitude)
            x, y = view.project(evidence.latitude[located], evidence.longitude[located])
            canvas.plot(x, y, inks.of_severity(self.selected.severity))
        return canvas
