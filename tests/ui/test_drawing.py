"""The viewport, the canvas, and the small formats."""

from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.style import Style

from localevents.geo.distance import metres
from localevents.records import UserError
from localevents.ui.charts import bars
from localevents.ui.data.overview import UserArea
from localevents.ui.map import layers
from localevents.ui.map.canvas import Canvas
from localevents.ui.map.viewport import Viewport, box_around, box_of_most
from localevents.ui.phrases import compact, shortened
from localevents.ui.playhead import Playhead, read_speed, read_time
from localevents.ui.theme import DARK_INKS
from tests.ui.desk import NOON, at, revision

PLAIN = Style.null()
latitudes, longitudes = st.floats(-90, 90), st.floats(-180, 180)


def drawn(canvas):
    return [strip.text for strip in canvas.strips(PLAIN)]


def test_dots_make_braille_and_a_new_colour_takes_over_its_cell():
    canvas = Canvas(3, 1)
    canvas.plot([0, 1, 2, 3, -1, 6], [0, 3, 1, 2, 0, 0], Style(color="blue"))
    assert drawn(canvas) == ["⢁⠢ "]
    canvas.plot([0], [1], Style(color="red"))
    assert drawn(canvas) == ["⠂⠢ "]


def test_a_line_is_cut_to_the_canvas_however_long_it_is():
    canvas = Canvas(3, 2)
    canvas.path(np.array([-1e9, 1e9, 1e9]), np.array([4.5, 4.5, -1e9]), PLAIN)
    assert drawn(canvas) == ["   ", "⠉⠉⠉"]


def test_labels_never_overlap_or_overhang():
    canvas = Canvas(8, 1)
    placed = [canvas.write(column, 0, text, PLAIN) for column, text in ((1, "東京"), (4, "x"), (5, "long"), (5, "ok"))]
    assert (placed, drawn(canvas)) == ([True, False, False, True], [" 東京ok "])


@pytest.mark.parametrize("latitude", [0, 65])
def test_a_dot_is_as_wide_as_it_is_tall_and_as_the_scale_says(latitude):
    view = Viewport(columns=80, rows=20).fitted(box_around(latitude, 10, 2000))
    x, y = view.project([latitude, latitude + 0.01], [10.01, 10])
    assert (x[0] - 80) * view.metres_per_dot == pytest.approx(metres(latitude, 10, latitude, 10.01), rel=1e-3)
    assert (40 - y[1]) * view.metres_per_dot == pytest.approx(metres(latitude, 10, latitude + 0.01, 10), rel=1e-3)


def test_zooming_keeps_the_ground_under_the_pointer():
    view = Viewport(columns=80, rows=20).fitted(box_around(52, 5, 50_000))
    cell = view.cell(52.3, 5.9)
    ground = view.panned(cell[0] + 0.5 - 40, cell[1] + 0.5 - 10)
    closer = view.zoomed(8, cell)
    assert closer.cell(ground.latitude, ground.longitude) == cell
    assert closer.metres_per_dot == pytest.approx(view.metres_per_dot / 8)


def test_home_ignores_travellers_and_spans_the_date_line():
    rng = np.random.default_rng(0)
    latitude = np.r_[rng.uniform(-18, -16, 930), rng.uniform(30, 60, 70)]
    longitude = np.r_[(rng.uniform(179, 181, 930) + 180) % 360 - 180, rng.uniform(-10, 30, 70)]
    view = Viewport(columns=80, rows=20).fitted(box_of_most(latitude, longitude))
    assert view.shows(-17, 179.2) and view.shows(-17, -179.2) and view.metres_per_dot < 4000


@given(latitudes, longitudes, st.floats(1e-3, 1e9), st.integers(1, 60), st.integers(1, 20), st.floats(1, 2e7))
def test_any_view_draws_exactly_its_size(latitude, longitude, zoom, columns, rows, radius_m):
    view, canvas = Viewport(latitude, longitude, 2, columns, rows).zoomed(zoom), Canvas(columns, rows)
    event = revision("e", 0, latitude=latitude, longitude=longitude, radius_m=radius_m, title="火事 " * 30).event
    areas = [UserArea("area", latitude, longitude, radius_m)]
    layers.scale_bar(canvas, view, DARK_INKS)
    layers.markers(canvas, view, [event], event, DARK_INKS)
    layers.area_names(canvas, view, areas, DARK_INKS)
    layers.geohash_cells(canvas, view, DARK_INKS)
    layers.areas(canvas, view, areas, DARK_INKS)
    layers.extents(canvas, view, [event], DARK_INKS)
    assert [cell_len(line) for line in drawn(canvas)] == [columns] * rows


@given(st.text(), st.integers(1, 30))
def test_any_text_is_shortened_to_one_harmless_line(text, width):
    line = shortened(text, width)
    assert cell_len(line) <= width and not any(ord(character) < 32 for character in line)


def test_amounts_and_bars():
    amounts = [0, 0.04, 0.31, -0.25, 9.97, 541, 12_400, 999_600, 25e6]
    assert list(map(compact, amounts)) == ["0", "0.04", "0.31", "-0.25", "10", "541", "12k", "1.0M", "25M"]
    assert bars([0, 0.01, 5, 10], rows=2) == ["   █", " ▁██"]


def test_times_are_read_in_the_local_zone(zone):
    zone("Europe/Amsterdam")
    for typed in ("9:30", " 09:30:00 ", "2024-05-06 9:30", "2024-05-06T07:30Z"):
        assert read_time(typed, NOON) == NOON - timedelta(hours=4.5)


@given(st.one_of(st.text(), st.from_regex(r"[0-9:.+xTZ -]{1,25}", fullmatch=True)))
def test_whatever_is_typed_is_read_or_refused(typed):
    playhead = Playhead(at(0), at(60), playing=True)
    for use in (lambda: playhead.seek(read_time(typed, NOON)), lambda: playhead.advance(read_speed(typed))):
        try:
            use()
        except UserError as error:
            assert "Type" in str(error)
    assert at(0) <= playhead.now <= at(60)


def test_a_severe_event_is_not_hidden_under_the_selected_one():
    chosen, severe = revision("chosen", 0).event, revision("severe", 0, severity="high").event
    canvas, view = Canvas(40, 10), Viewport().resized(40, 10).fitted(box_around(chosen.latitude, chosen.longitude, 900))
    assert sorted(layers.markers(canvas, view, [chosen, severe], chosen, DARK_INKS).values()) == ["chosen", "severe"]
