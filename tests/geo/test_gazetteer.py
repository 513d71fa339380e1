import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.distance import metres
from localevents.geo.gazetteer import Gazetteer
from localevents.geo.lookup import weigh
from localevents.settings import Area

WORLD = Gazetteer.shipped()


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("MALAGA", "Málaga"),
        ("nyc", "New York City"),
        ("TX", "Texas"),
        ("Londres", "London"),
        ("Saint Louis", "St. Louis"),
    ],
)
def test_a_name_is_found_however_it_is_written(written, name):
    assert WORLD.lookup(written)[0].place.name == name


@pytest.mark.parametrize(("region", "town"), [("Texas", "Houston"), ("France", "Lyon"), ("Queensland", "Cairns")])
def test_a_region_reaches_its_towns_and_not_another_continent(region, town):
    outer, inner = (WORLD.lookup(name)[0].place for name in (region, town))
    assert metres(outer.latitude, outer.longitude, inner.latitude, inner.longitude) < outer.radius_m < 1_500_000


@pytest.mark.parametrize(
    ("circle", "name"),
    [
        ((52.374, 4.89, 300), "Amsterdam"),
        ((51.604, -0.068, 500), "Tottenham, London"),
        ((51.604, -0.068, 15_000), "London"),
        ((40.758, -73.985, 200), "Times Square, New York City"),
        ((52.5, 4.85, 35_000), "North Holland"),
        ((29.76, -95.37, 60_000), "around Houston"),
        ((64.1, -21.2, 500), "near Hveragerði"),
        ((31.55, -97.15, 28_000), "around Waco"),
        ((31.8, -97.09, 1500), "West, Texas"),
        ((29.69, -95.41, 500), "southwest Houston"),
        ((40.69, -74.2, 300), "Elizabeth"),
        ((40.745, -74.028, 300), "Hoboken"),
        ((-30, -20, 500), "30.00°S 20.00°W"),
    ],
)
def test_a_circle_is_named_as_fits_its_size(circle, name):
    assert WORLD.describe(*circle) == name


@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 2e7))
def test_every_circle_on_earth_has_a_name(latitude, longitude, radius_m):
    assert WORLD.describe(latitude, longitude, radius_m).strip()


def test_towns_come_largest_first_even_across_the_date_line():
    assert [town.name for town in WORLD.towns(51.8, 4, 52.5, 5, 3)] == ["Rotterdam", "Amsterdam", "The Hague"]
    assert {"Nasinu", "Apia"} <= {town.name for town in WORLD.towns(-20, 177, -13, -171, 12)}


def test_weighing_shows_what_settles_a_name():
    (by_fame, *_), _ = weigh(WORLD, "Paris", None)
    (by_region, *_), _ = weigh(WORLD, "Paris, Texas", None)
    (by_area, *_), _ = weigh(WORLD, "Paris", Area(33.6, -95.5, 20_000))
    assert by_fame.place.region.endswith("France")
    assert by_region.place == by_area.place != by_fame.place
    assert by_region.support > 0 == by_area.support
    assert weigh(WORLD, "Paris Qxzv", None) == ([], 0)
