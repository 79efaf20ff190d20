import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estimators import InputError
from raysim.files.tables import read_table
from raysim.files.times import read_times


@pytest.fixture
def times(saved):
    def read(*cells, **options):
        table = read_table(saved("id\ttime\n" + "".join(f"x\t{cell}\n" for cell in cells)), ["time"])
        return read_times([table.column("time")], **options)

    return read


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%Y%m%d%H",
        "%Y%m%d%H%M",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H%M%SZ",
        "%Y/%m/%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S",
        "%m/%d/%y %I:%M %p",
        "%d-%b-%y",
        "%B %d, %Y at %I:%M:%S\u202f%p",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%a, %d %b %Y %H:%M:%S GMT",
    ],
)
@settings(max_examples=5)
@given(
    moments=st.lists(st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2035, 1, 1)), max_size=4)
)
def test_dates_are_read_as_strptime_reads_them_when_told_the_spelling(times, spelling, moments):
    cells = [moment.strftime(spelling) for moment in [datetime.datetime(2020, 1, 31, 0, 5), *moments]]
    parsed = [datetime.datetime.strptime(cell, spelling) for cell in cells]
    expected = [(moment - min(parsed)) / datetime.timedelta(days=1) for moment in parsed]
    read = times(*cells, "")
    np.testing.assert_allclose(read.values[:, 0], [*expected, np.nan], rtol=1e-14)
    assert read.origin.replace(tzinfo=None) == min(parsed)


@pytest.mark.parametrize(
    ("cell", "instant"),
    [
        ("Friday, 31st January 2020", "2020-01-31"),
        ("31JAN2020", "2020-01-31"),
        ("Sept. 3, 2020 12:05 a.m.", "2020-09-03 00:05"),
        ("3 Sep 2020 2 PM", "2020-09-03 14:00"),
        ("2020-01-31T14", "2020-01-31 14:00"),
        ("2020-01-31 24:00", "2020-02-01"),
        ("31. 1. 2020 14:30:05,5", "2020-01-31 14:30:05.5"),
        ("24-Mar-10", "2010-03-24"),
    ],
)
def test_dates_as_people_type_them(times, cell, instant):
    assert times(cell).origin == pd.Timestamp(instant)


def test_a_spreadsheets_days_are_dates_on_request(times, caplog):
    caplog.set_level("INFO")
    assert times("43861", "43863.5").origin is None
    assert "--date-order excel makes them dates, from 2020-01-31" in caplog.text
    read = times("43861", "43863.5", "", date_order="excel")
    assert read.origin == pd.Timestamp("2020-01-31")
    np.testing.assert_array_equal(read.values[:, 0], [0, 2.5, np.nan])


def test_zones_are_honoured(times):
    noon = ["12:00Z", "13:00+01:00", "06:30 -0530", "12:00 UTC", "14:00 GMT+2", "08:00 America/New_York"]
    read = times(*(f"2020-07-01 {clock}" for clock in noon))
    assert not read.values.any()
    assert read.origin == pd.Timestamp("2020-07-01 12:00Z")


def test_numbers_are_kept_and_words_for_missing_mean_never(times):
    read = times("1600000000.25", "NA", "", "-3")
    np.testing.assert_array_equal(read.values[:, 0], [1600000000.25, np.nan, np.nan, -3])
    assert read.origin is None


def test_day_and_month_either_way_round_are_asked_about(times):
    with pytest.raises(InputError, match=r"line 3: time is '01/02/2020'.*either way round.*--date-order"):
        times("01/01/2020", "01/02/2020")
    assert [times("01/01/2020", "01/02/2020", date_order=order).values[1, 0] for order in ("dmy", "mdy")] == [
        31,
        1,
    ]


@pytest.mark.parametrize("mark", "-/.")
@pytest.mark.parametrize(
    ("cells", "days"),
    [
        ("20-01-31 20-02-03", 3),
        ("24-03-10 24-03-11 25-03-11", 366),
        ("24-12-30 24-12-30 25-01-02", 3),
        ("20-01-01 21-01-01", 366),
        ("13-01-05 15-01-06", 731),
        ("24-3-11 24-3-19", 8),
        ("24-03-10", 0),
    ],
)
def test_a_short_year_that_may_come_first_is_asked_about(times, mark, cells, days):
    cells = cells.replace("-", mark).split()
    with pytest.raises(InputError, match=r"year could be first or last.*--date-order"):
        times(*cells)
    assert times(*cells, date_order="ymd").values[-1, 0] == days


@pytest.mark.parametrize(
    "cells",
    [
        "1/31/20 2/3/20",
        "31.01.99 03.02.99",
        "30/12/19 2/1/20",
        "30/12/19 02/01/2020",
        "01-31-20 02-03-20",
        "1/1/20 1/4/20 1/13/20",
    ],
)
def test_a_short_year_that_plainly_comes_last_is_read(times, cells):
    assert times(*cells.split()).values[1, 0] == 3


def test_columns_share_one_origin_and_one_order_of_day_and_month(saved):
    table = read_table(saved("a,b,c\n01/02/2020,31/01/2020,\n"), ["a"])
    np.testing.assert_array_equal(read_times([table.column(name) for name in "abc"]).values, [[1, 0, np.nan]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2020-01-01", "2020-01-02", "7"], "line 4: time is '7'"),
        (["1", "2020-01-02", "7"], "line 3: time is '2020-01-02'"),
        (["2020-01-01", "2020-02-30"], "line 3: time is '2020-02-30'"),
        (["2020-01-01", "March 2020"], "line 3: time is 'March 2020'"),
        (["2020-01-01", "10:30"], "line 3: time is '10:30'"),
        (["2020-01-01", "2020-01-01 25:00"], "line 3: .*no clock shows"),
        (["13/01/2020", "01/14/2020"], "line 3: .*other dates are in the order dmy"),
        (["2020-01-01 10:00Z", "2020-01-01 10:00"], "line 3: .*no time zone"),
        (["2020-01-01 10:00 IST"], "line 2: .*zone 'IST'"),
        (["2020-10-25 02:30 Europe/Warsaw"], "line 2: .*skipped or repeated"),
        (["20200131", "20200201", "20201301"], "line 4: time is '20201301'"),
        (["soon"], "line 2: time is 'soon'"),
    ],
)
def test_a_bad_time_is_named_with_its_line(times, cells, message):
    with pytest.raises(InputError, match=message):
        times(*cells)


@pytest.mark.parametrize(
    ("step", "days", "words"),
    [
        (None, 1, "1 day"),
        ("0.5", 0.5, "12 hours"),
        ("6h", 0.25, "6 hours"),
        ("90 minutes", 1 / 16, "90 minutes"),
        ("2W", 14, "14 days"),
        ("30s", 30 / 86400, "30 seconds"),
        ("week", 7, "7 days"),
    ],
)
def test_a_step_is_given_and_told_in_words(times, step, days, words):
    read = times("2020-01-01")
    assert read.step(step) == pytest.approx(days)
    assert read.describe_step(read.step(step)) == words


@pytest.mark.parametrize(
    ("cell", "step"),
    [("2020-01-01", "1m"), ("2020-01-01", "0h"), ("3", "1d"), ("3", "-1"), ("3", "nan"), ("3", "")],
)
def test_an_unclear_step_is_refused(times, cell, step):
    with pytest.raises(InputError, match="--step is"):
        times(cell).step(step)


def test_a_moment_is_placed_on_the_tables_axis(times):
    dated = times("2020-01-31")
    assert dated.read_moment("2020-02-02 12:00", "--end") == 2.5
    assert dated.describe_moment(2) == "2020-02-02"
    assert times("3").read_moment("7.5", "--end") == 7.5
    with pytest.raises(InputError, match="--end is '7'; give a date"):
        dated.read_moment("7", "--end")
