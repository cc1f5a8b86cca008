"""Each series' weekends, named holidays and events."""

import datetime
import json
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tercet
from tercet import DataError, OptionError
from tercet.tables import TableOptions

from .samples import assert_same, days, panel, series, stamps

with warnings.catch_warnings(action="ignore"):
    import holidays


def number(date):
    return int(np.datetime64(date, "D").astype(int))


def named(batch, index=0):
    return {(str(np.datetime64(day, "D")), name) for day, name in batch.panel.calendar(index).holidays()}


def events_of(batch, index=0):
    return [(str(np.datetime64(day, "D")), *rest) for day, *rest in batch.panel.calendar(index).events()]


def shops():
    return panel(
        a=days(region="north", land="DE"), b=days(region="north", land="US"), c=days(region="south", land=None)
    )


@pytest.mark.parametrize(
    ("country", "first_year"), [("EG", 2021), ("CN", 2021), ("AE", 2020), ("SA", 2012), ("US", 2021)]
)
def test_working_days_are_the_countrys_own(pandas, country, first_year):
    ds = stamps(f"{first_year}-01-01", 1400, "D")
    calendar, expected = pandas.read(series(ds), country=country).panel.calendar(0), holidays.country_holidays(country)
    wanted = [expected.is_working_day(day) and day not in expected for day in ds.date]
    assert [calendar.is_working_day(number(day)) for day in ds.date] == wanted
    assert wanted != list(ds.day_of_week < 5)


def test_the_holidays_of_a_country_cover_the_forecast(pandas):
    found = {day for day, _ in named(pandas.read(days(), horizon=400, country="AU-VIC"))}
    assert {"2023-12-25", "2024-11-05", "2025-04-25"} <= found
    assert "2024-11-05" not in {day for day, _ in named(pandas.read(days(), country="au"))}


def test_a_holiday_keeps_its_name_and_days_in_lieu_share_one(pandas):
    found = named(pandas.read(series(stamps("2021-01-01", 1000, "D")), country="US"))
    assert {(f"{year}-12-25", "Christmas Day") for year in (2021, 2022, 2023)} <= found
    assert {("2021-12-24", "Day off in lieu"), ("2021-07-05", "Day off in lieu")} <= found
    for country in ("CN", "TR", "SA"):
        names = {name for _, name in named(pandas.read(series(stamps("2021-01-01", 4000, "D")), country=country))}
        assert not any("estimated" in name or "/20" in name or "observed" in name for name in names)


def test_names_are_english_in_any_locale():
    script = """
import os
os.environ["LANGUAGE"] = "fr:de"
from tercet.tables.countries import country_days
for code in ("DE", "CA", "CH"):
    print(country_days(code, range(2024, 2025), True).holidays)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert ["Christmas Day" in line and "Good Friday" in line for line in printed.splitlines()] == [True] * 3


@pytest.mark.parametrize(
    ("country", "added"),
    [
        ("GB", ["04-01", "08-26"]),
        ("CH", ["03-29", "04-01", "05-20", "12-26"]),
        ("CA", ["02-19", "05-20", "10-14", "11-11"]),
        ("AU", ["03-30", "03-31", "06-10"]),
        ("ES", ["03-28"]),
        *((country, []) for country in ("US", "DE", "IN", "FR", "GB-SCT")),
    ],
)
def test_a_country_has_its_national_days_and_those_that_most_of_its_regions_keep(pandas, country, added):
    national = holidays.country_holidays(*country.split("-"), years=2024)
    found = {day for day, _ in named(pandas.read(days(), country=country)) if day.startswith("2024")}
    assert found == {str(day) for day in national} | {f"2024-{day}" for day in added}


@pytest.mark.parametrize(
    ("country", "start", "years"),
    [
        ("DE", "1985-06-01", "1985 to 19(89|90)"),
        ("IN", "1998-06-01", "1998 to 2000"),
        ("US", "2094-06-01", "2101 to 2102"),
    ],
)
def test_years_that_the_package_does_not_cover_are_named(pandas, country, start, years):
    with pytest.warns(tercet.TercetWarning, match=f"holidays of '{country}' in {years},"):
        pandas.read(series(stamps(start, 96, "MS")), country=country)


def test_the_year_before_the_first_row_need_not_be_covered(pandas):
    assert ("2001-01-26", "Republic Day") in named(pandas.read(series(stamps("2001-01-01", 60, "D")), country="IN"))


def test_country_may_name_a_column(kind):
    batch = kind.read(shops(), country="land")
    assert ("2024-10-03", "German Unity Day") in named(batch, 0)
    assert ("2024-07-04", "Independence Day") in named(batch, 1) - named(batch, 0)
    assert named(batch, 2) == set()
    assert batch.layout.predictors == ()


def test_the_country_may_be_the_id_or_that_of_a_lone_series_or_spelled_out(pandas):
    german = named(pandas.read(days(), country="DE"))
    assert named(pandas.read(panel(DE=days(), FR=days()), country="unique_id")) == german
    assert named(pandas.read(days(land="Germany"), country="land")) == german
    assert named(pandas.read(days(DE=np.arange(120.0)), country="DE")) == german


def test_a_column_of_countries_must_hold_one_known_code_for_each_series(pandas):
    with pytest.raises(DataError, match=r"'land'.*changes within a series"):
        pandas.read(days(land=["DE", "FR"] * 60), country="land")
    with pytest.raises(DataError, match=r"column 'land'.*'Narnia'"):
        pandas.read(days(land="Narnia"), country="land")


def test_each_name_in_a_holiday_column_has_its_own_code(kind):
    batch = kind.read(days(4, feast=["", "Xmas", "Black Friday", "Xmas"]), holiday="feast")
    assert batch.layout.holiday_names == ("feast", "Black Friday", "Xmas")
    later = batch.updated(None, kind.of(days(6, feast=[""] * 4 + ["Coronation", "Xmas"]).drop(columns="y")[4:]))
    assert_array_equal(later.panel.values(0, 0), [0, 3, 2, 3, 1, 3])


def test_events_hold_for_all_series_or_for_those_that_they_name(kind):
    events = pd.DataFrame(
        {
            "name": ["sale", "fair", "refit", "other"],
            "ds": pd.to_datetime(["2024-02-01", "2024-03-01", "2024-06-01", "2024-06-02"]),
            "before": [1, None, 0, 0],
            "after": [0, 2, 0, 0],
            "region": [None, "north", None, "south"],
            "unique_id": [None, None, "b", "a"],
        }
    )
    batch = kind.read(shops(), events=kind.of(events))
    sale, fair, refit = ("2024-02-01", "sale", 1, 0), ("2024-03-01", "fair", 0, 2), ("2024-06-01", "refit", 0, 0)
    assert [events_of(batch, index) for index in range(3)] == [[sale, fair], [sale, fair, refit], [sale]]
    assert events_of(batch.cut(batch.positions(["2024-01-20"]), 0, 7).batch, 1) == [sale, fair, refit]


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-13",
        "13/03/2024",
        datetime.date(2024, 3, 13),
        np.datetime64("2024-03-13T18:00"),
        pd.Timestamp("2024-03-13", tz="Asia/Tokyo"),
        pd.Period("2024-03-13"),
        20240313,
    ],
)
def test_spellings_of_an_events_date(pandas, stamp):
    for events in ({"name": ["sale"], "date": [stamp]}, pd.DataFrame({"name": ["sale"], "ds": [stamp]})):
        assert events_of(pandas.read(days(), events=events)) == [("2024-03-13", "sale", 0, 0)]


def test_an_events_day_is_that_of_the_datas_zone_and_its_id_matches_by_value(pandas):
    table = series(stamps("2024-03-01", 50, "h", "Asia/Tokyo"), unique_id=7)
    events = [{"name": "sale", "ds": "2024-03-01T20:00Z", "unique_id": "007"}]
    assert events_of(pandas.read(table, events=events)) == [("2024-03-02", "sale", 0, 0)]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ({"holiday": ["a"], "ds": ["2024-01-01"]}, "column 'name'"),
        ({"name": ["a"]}, "one of dates"),
        ({"name": [None], "ds": ["2024-01-01"]}, "no name"),
        ({"name": ["a"], "ds": [None]}, "date in every row"),
        ({"name": ["a"], "ds": ["soon"]}, "'soon'"),
        ({"name": ["a"], "ds": ["2024-01-01"], "before": [-1]}, "'before'"),
        ({"name": ["a"], "ds": ["2024-01-01"], "after": [10**6]}, "at most 366"),
        ({"name": ["a"], "ds": ["2024-01-01"], "shop": ["a"]}, "'shop'.*'region'"),
        ("events.csv", "tercet.read"),
    ],
)
def test_events_that_make_no_sense(pandas, events, message):
    with pytest.raises(OptionError, match=message):
        pandas.read(shops(), events=events)


def test_events_need_dates(pandas):
    with pytest.raises(OptionError, match="events= needs dates"):
        pandas.read(days().drop(columns="ds"), events={"name": ["a"], "ds": ["2024-01-01"]})


def test_events_survive_parameters_files_pickles_and_backtests(tmp_path):
    ds = stamps("2023-01-01", 400, "D")
    fairs = ds[[30, 95, 170, 222, 301, 350, 396]]
    table = pd.DataFrame({"ds": ds, "y": (100 + np.random.default_rng(0).normal(size=400)) * (1 + ds.isin(fairs))})
    zoo = tercet.Zoo(7, events=pd.DataFrame({"name": "fair", "ds": fairs})).fit(table[:393])
    zoo.save(tmp_path / "zoo")
    rebuilt = tercet.Zoo(**json.loads(json.dumps(zoo.get_params())))
    assert rebuilt.get_params() == zoo.get_params()
    for twin in (rebuilt.fit(table[:393]), tercet.load(tmp_path / "zoo"), pickle.loads(pickle.dumps(zoo))):
        assert_same(twin.predict(), zoo.predict())
    assert zoo.predict().forecast[3] == pytest.approx(200, rel=0.1)
    assert tercet.backtest(zoo, table, windows=1).forecasts.forecast[3] == pytest.approx(200, rel=0.1)
    assert (
        len({TableOptions(events=zoo.get_params()["events"]), TableOptions(events=rebuilt.get_params()["events"])}) == 1
    )
