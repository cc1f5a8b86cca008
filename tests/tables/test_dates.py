"""Dates as text and as whole numbers."""

import datetime
import pickle

import pandas as pd
import polars as pl
import pytest

import tercet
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
        *(
            ("MS", each)
            for each in ["%d/%m/%Y", "%m/%d/%Y", "%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%y-%b", "%Y %B", "%YM%m"]
        ),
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


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_zone_abbreviations(zone):
    ds = stamps("2024-09-25", 24 * 45, "h", zone)
    assert date_column(pl.Series(list(ds.strftime("%Y-%m-%d %H:%M %Z")))).equals(pl.from_pandas(ds), check_dtypes=True)


def test_an_abbreviation_of_several_zones_is_named(kind):
    table = series(stamps("2024-01-01", 30, "h").strftime("%Y-%m-%d %H:%M IST")).rename(columns={"ds": "when"})
    with pytest.raises(DataError, match=r"IST.*no single zone.*tz="):
        kind.read(table)


@pytest.mark.parametrize(
    ("count", "pattern"), [(8, "%d-%b"), (30, "%d-%b"), (90, "%d-%b"), (365, "%d-%b"), (90, "%b %d")]
)
def test_days_without_a_year_are_not_taken_for_years(count, pattern):
    texts = list(stamps("2022-12-20", count, "D").strftime(pattern))
    for column in (texts, [text.lstrip("0") for text in texts]):
        with pytest.raises(DataError, match="no year"):
            date_column(pl.Series(column))


@pytest.mark.parametrize("spelling", ["{0}/{2:02}", "{0}-{2:02}", "{0}/{1}", "FY{0}", "FY {0}-{2:02}", "FY{3:02}"])
@pytest.mark.parametrize("last", [2010, 2020])
def test_fiscal_years_count_as_the_year_written_first(kind, spelling, last):
    labels = [spelling.format(year, year + 1, (year + 1) % 100, year % 100) for year in range(2000, last + 1)]
    table = pd.DataFrame({"season": labels, "y": range(len(labels))})
    batch = kind.read(table[::-1], horizon=2)
    assert list(batch.panel.values(0)) == list(table.y)
    assert list(kind.keys(batch).season) == [last + 1, last + 2]
    assert list(kind.keys(kind.read(table[:-1], table[-1:][["season"]])).season) == [last]
    assert date_column(pl.Series(labels)) is None


def test_fiscal_years_as_an_index_or_beside_dates(pandas):
    values = pd.Series(range(9), [f"FY{year}" for year in range(2000, 2009)])
    assert list(pandas.keys(pandas.read(values, horizon=1)).ds) == [2009]
    table = series(stamps("2002-01-01", 12, "MS"), season=["2001/02"] * 6 + ["2002/03"] * 6)
    assert pandas.read(table.rename(columns={"ds": "when"})).layout.predictors[0].name == "season"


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


def week_numbers(long_years, years=range(2016, 2031)):
    return [100 * year + week for year in years for week in range(1, 54 if year in long_years else 53)]


@pytest.mark.parametrize(
    "long_years", [(2017, 2023, 2028), (2020, 2025), (2020, 2026), ()], ids=["retail", "epidemic", "ISO", "none"]
)
def test_weeks_follow_the_years_of_their_own_calendar(kind, long_years):
    weeks = week_numbers(long_years)
    rows = weeks.index(202610) if 2025 in long_years else weeks.index(202501)
    batch = kind.read(series(weeks[:rows]), horizon=len(weeks) - rows)
    assert list(kind.keys(batch).ds) == weeks[rows:]
    assert len(batch.panel.values(0)) == rows


def test_a_saved_model_keeps_its_calendar_and_names_a_week_that_it_lacks():
    weeks = week_numbers((2017, 2023, 2028))
    model = pickle.loads(pickle.dumps(tercet.Zoo(1).fit(series(weeks[:150]))))
    assert list(model.predict(series(weeks[: weeks.index(202353)])).ds) == [202353]
    with pytest.raises(DataError, match=r"202253.*53 weeks"):
        model.predict(series([*weeks[: weeks.index(202301)], 202253]))


@pytest.mark.parametrize(("weeks", "message"), [(week_numbers((2017, 2018)), "week 53"), ([202352, 202400], "splits")])
def test_weeks_of_no_calendar_are_refused(pandas, weeks, message):
    with pytest.raises(DataError, match=message):
        pandas.read(series(weeks))
