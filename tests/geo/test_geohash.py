import pygeohash
import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.geo.geohash import cell_at, cell_of, column_of, name, row_of


@given(st.integers(-899_999, 899_999), st.integers(-1_799_999, 1_799_999), st.sampled_from([2, 4, 6]))
def test_integer_cells_are_geohash_cells(lat, lon, length):
    lat, lon, bits = lat / 1e4, lon / 1e4, 5 * length // 2
    box = pygeohash.get_bounding_box(name(lat, lon, length))
    assert box.min_lat == pytest.approx(row_of(lat, bits) * 180 / 2**bits - 90)
    assert box.min_lon == pytest.approx(column_of(lon, bits) * 360 / 2**bits - 180)


def test_east_wraps_at_the_date_line():
    east_of = cell_at(row_of(51.5, 15), column_of(179.9999, 15) + 1, 15)
    assert east_of == cell_of(51.5, -179.9999, 15) == cell_of(51.5, 180, 15)


def test_the_top_row_has_no_northern_neighbour():
    assert row_of(90.01, 15) == row_of(89.999, 15) == 2**15 - 1
