from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localevents.records import UserError, from_micros, to_micros
from localevents.sources.formats.times import UNREADABLE, TimeReader, find_zone

MOMENT = to_micros(datetime(2015, 3, 27, 20, 39, tzinfo=UTC))


@pytest.mark.parametrize(
    "written",
    [
        "2015-03-27T20:39:00Z",
        "2015-03-27T20:39:00.000000000Z",
        "2015-03-27 21:39:00+01:00",
        "2015-03-28T02:09+0530",
        "2015-03-27 15:39:00-05",
        "2015-03-27 20:39:00 UTC",
        "2015-03-27T21:39:00+01:00[Europe/Paris]",
        " 2015/03/27 20:39 ",
        "20150327T203900Z",
        "20150327203900",
        "Fri Mar 27 20:39:00 +0000 2015",
        "Fri Mar 27 16:39:00 -0400 2015",
        "Fri, 27 Mar 2015 16:39:00 EDT",
        "Fri Mar 27 2015 21:39:00 GMT+0100 (Central European Standard Time)",
        "27/03/2015 20:39",
        "3/27/15 8:39 PM",
        "27.03.2015, 20:39:00",
        "27-Mar-15 20:39",
        "March 27th, 2015 at 8:39 p.m.",
        "8:39 PM - 27 Mar 2015",
        "27 maart 2015 21:39 CET",
        "2015年3月27日 20:39",
        "ven, 27 mar 2015 20:39:00 GMT",
        "Fr., 27 Mär 2015 21:39:00 MEZ",
        "za, 28 mrt 2015 09:39:00 NZDT",
        "sexta-feira, 27 de março de 2015 às 17:39 BRT",
        "vendredi 27 mars 2015 à 20:39",
        "Пт, 27 марта 2015 г., 23:39 MSK",
        "pt., 27 marca 2015 21:39:00 +0100",
        "Cum, 27 Mart 2015 23:39:00 +0300",
        "周六, 28 3月 2015 04:39:00 +0800",
        "Thứ bảy, 28/3/2015, 03:39 (GMT+7)",
        "الجمعة، ٢٧ مارس ٢٠١٥ 20:39",
        "Sat, 28 Mar 2015 07:09:00 ACDT",
        1427488740,
        1427488740.0,
        "1427488740000",
        1427488740000000,
        1427488740000000000,
        "42090,86041667",
    ],
)
def test_every_spelling_gives_the_same_moment_alone_or_beside_a_bad_one(written):
    assert TimeReader().read([written]).tolist() == [MOMENT]
    assert TimeReader().read([written, "soon"]).tolist() == [MOMENT, UNREADABLE]


@pytest.mark.parametrize(
    "written",
    [
        *("2015-02-30T10:00:00Z", "Mon Feb 30 10:00:00 +0000 2015", "2015-03-27 25:00", "13/13/2015 10:00", "20:39"),
        *(
            "2015-03-27 20:39 IST",
            "3 listopada 2015 20:39",
            "2015-03-27 20:39+99:00",
            "",
            None,
            True,
            17,
            [2015],
            float("nan"),
        ),
    ],
)
def test_what_is_no_time_is_not_guessed_at(written):
    assert TimeReader().read([written]).tolist() == [UNREADABLE]


def test_a_zone_applies_only_to_times_without_one_and_follows_summer_time():
    times = TimeReader(find_zone("Europe/Amsterdam"))
    read = times.read(["2015-03-27 21:39", "2015-03-27T20:39Z", "2015-03-30 12:00", "2015-10-25 02:30"])
    assert [f"{from_micros(micros):%H:%M}" for micros in read] == ["20:39", "20:39", "10:00", "00:30"]
    assert times.without_zone == 3
    assert TimeReader(find_zone("-03:30")).read(["2015-03-27T17:09:00"]).tolist() == [MOMENT]


@pytest.mark.parametrize("name", ["Mars/Olympus", "../etc", "+25:00", "Europe"])
def test_an_unknown_zone_is_explained(name):
    with pytest.raises(UserError, match="such as Europe/Amsterdam"):
        find_zone(name)


def test_dates_that_contradict_each_other_stop_the_reading():
    with pytest.raises(UserError, match="--day-first or --month-first"):
        TimeReader().read(["27/03/2015 10:00", "03/28/2015 10:00"])


@given(st.datetimes(datetime(1974, 1, 1), datetime(2199, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_microseconds_survive_whether_or_not_the_column_is_uniform(moment):
    micros = to_micros(moment)
    assert TimeReader().read([moment.isoformat()]).tolist() == [micros]
    mixed = [moment.isoformat(), moment, micros, f"{micros // 10**6}.{micros % 10**6:06}"]
    assert TimeReader().read(mixed).tolist() == [micros] * 4


@given(st.lists(st.text("0123456789:/-+. TZapm") | st.text() | st.integers() | st.floats() | st.none(), max_size=5))
def test_any_values_give_one_number_each(values):
    assert len(TimeReader(find_zone("Asia/Tehran"), "day-first").read(values)) == len(values)
