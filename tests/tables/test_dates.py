"""Dates as text and as whole numbers."""

import datetime

import pandas as pd
import polars as pl
import pytest

from tercet import DataError
from tercet.tables import date_column

from .samples import assert_stamps, series, stamps


@pytest.mark.parametrize(
    ("freq", "pattern"),
    [
        *(
            ("D", each)
            for each in ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y-%m-%d", "%Y/%m/%d", " %Y-%m-%d "]
        ),
        *(("D", each) for each in ["%d %b %Y", "%B %d, %Y", "%a, %d-%b-%y", "%G-W%V-%u", "%Y年%m月%d日"]),
        *(("MS", each) for each in ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%Y %B", "%YM%m"]),
        *(("h", each) for each in ["%d.%m.%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%Y%m%dT%H%M%S", "%Y-%m-%d %H:%M:%S,%f"]),
        ("h", "%d.%m.%Y %H:%M - 01.01.2030 00:00"),
        ("W-MON", "%G-W%V"),
        ("QS", "%d/%m/%Y"),
    ],
)
def test_spellings(freq, pattern):
    ds = stamps("1998-12-28", 60, freq)
    column = date_column(pl.Series("when", [stamp.strftime(pattern) for stamp in ds]))
    assert (column.name, column.dtype) == ("when", pl.Datetime("us") if freq == "h" else pl.Date)
    assert_stamps({"ds": column.to_list()}, ds)


def test_quarters_blanks_and_the_end_of_a_day():
    assert date_column(pl.Series(["2020Q4", None, "Q1 2021", ""])).to_list() == [
        datetime.date(2020, 10, 1),
        None,
        datetime.date(2021, 1, 1),
        None,
    ]
    assert date_column(pl.Series(["2020-12-31 24:00"])).to_list() == [datetime.datetime(2021, 1, 1)]


def test_two_digit_years_stay_in_one_run():
    ds = stamps("1946-01-31", 70, "YE-JAN")
    assert_stamps({"ds": date_column(pl.Series(list(ds.strftime("%d/%m/%y")))).to_list()}, ds)


def test_offsets():
    ds = stamps("2024-10-27", 6, "h", "Europe/Berlin")
    assert date_column(pl.Series([stamp.isoformat() for stamp in ds])).equals(pl.from_pandas(ds), check_dtypes=True)
    assert date_column(pl.Series(["2024-01-01 00:00+01:00", "2024-01-02 00:00+09:00"])).dtype.time_zone == "UTC"
    assert date_column(pl.Series(["2024-01-01 00:00 +0100"])).dt.hour().to_list() == [0]
    with pytest.raises(DataError, match=r"row 1.*no offset"):
        date_column(pl.Series(["2024-01-01 00:00Z", "2024-01-01 01:00"]))


@pytest.mark.parametrize(
    "values", [["a", "b"], ["1.5", "2020.1"], ["20240101"], ["May", "June"], ["10:30"], [None, ""]]
)
def test_other_text_is_not_dates(values):
    assert date_column(pl.Series(values, dtype=pl.String)) is None


def test_where_both_readings_are_regular_the_error_asks(kind):
    table = series([f"{day}/1/2024" for day in range(1, 12)])
    with pytest.raises(DataError, match=r"'2/1/2024'.*dayfirst="):
        kind.read(table)
    assert list(kind.keys(kind.read(table, horizon=1, dayfirst=True)).ds) == ["2024-01-12"]
    assert list(kind.keys(kind.read(table, horizon=1, dayfirst=False)).ds) == ["2024-12-01"]


def test_future_is_read_in_the_order_that_data_settled(kind):
    table = series(stamps("2024-01-01", 31, "D").strftime("%d/%m/%Y"))
    batch = kind.read(table, pd.DataFrame({"ds": ["01/02/2024", "02/02/2024"]}))
    assert list(kind.keys(batch).ds) == ["2024-02-01", "2024-02-02"]


@pytest.mark.parametrize("row", [0, 20])
def test_a_bad_date_is_named(kind, row):
    table = series(list(stamps("2024-01-01", 30, "D").strftime("%Y-%m-%d"))).rename(columns={"ds": "when"})
    table.loc[row, "when"] = "2024-02-30"
    with pytest.raises(DataError, match=f"'2024-02-30' in row {row} of column 'when'"):
        kind.read(table)


@pytest.mark.parametrize(
    ("freq", "pattern"),
    [("D", "%Y%m%d"), ("MS", "%Y%m"), ("W-MON", "%G%V"), ("h", "%Y%m%d%H"), ("15min", "%Y%m%d%H%M"), ("QS", None)],
)
def test_dates_packed_into_numbers(kind, freq, pattern):
    ds = stamps("2019-12-20", 100, freq)
    numbers = list(ds.strftime(pattern).astype(int) if pattern else ds.year * 10 + ds.quarter)
    batch = kind.read(series(numbers[:40]), horizon=60)
    assert batch.layout.grid == kind.read(series(ds)).layout.grid
    assert list(kind.keys(batch).ds) == numbers[40:]


@pytest.mark.parametrize(
    ("start", "step"), [(1990, 1), (-20, 5), (200_001, 1), (1_700_000_000, 3600), (2 * 10**18, 10**9)]
)
def test_other_numbers_count_on(kind, start, step):
    numbers = [start + step * count for count in range(203)]
    assert list(kind.keys(kind.read(series(numbers[:200]), horizon=3)).ds) == numbers[200:]


@pytest.mark.parametrize(
    ("freq", "zone", "pattern"),
    [
        ("MS", None, "%Y-%m"),
        ("D", None, "%Y-%m-%d"),
        ("h", None, "%Y-%m-%d %H:%M"),
        ("h", None, "%Y-%m-%d %H:%M:%S.%f"),
        ("h", "UTC", "%Y-%m-%dT%H:%M:%SZ"),
        ("h", "Etc/GMT+3", "%Y-%m-%dT%H:%M:%S-03:00"),
    ],
)
def test_iso_text_comes_back_as_it_was_written(kind, freq, zone, pattern):
    texts = list(stamps("2024-01-01", 40, freq, zone).strftime(pattern))
    assert list(kind.keys(kind.read(series(texts[:30]), horizon=10)).ds) == texts[30:]


@pytest.mark.parametrize("zone", ["Europe/Madrid", "Europe/Dublin", "America/Toronto", "Australia/Melbourne"])
def test_offsets_that_change_in_summer_keep_changing(kind, zone):
    texts = [stamp.isoformat() for stamp in stamps("2024-01-01", 400, "D", zone)]
    assert list(kind.keys(kind.read(series(texts[:150]), horizon=250)).ds) == texts[150:]
