"""The stamps that users bring, through whole forecasts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tercet
from tercet import DataError, OptionError

from .samples import assert_same, assert_stamps, days, office_hours, office_load, panel, series, shuffled, stamps


def berlin(end, count=24 * 230):
    """Hours that span a clock change. The last 24 steps hold, or follow, another."""
    return pd.date_range(end=end, periods=count, freq="h", tz="Europe/Berlin", unit="us")


@pytest.mark.parametrize("end", ["2024-03-31 22:00", "2024-10-27 22:00"])
def test_zoned_hours_across_both_clock_changes(forecast, end):
    ds = berlin(end)
    result = forecast(office_load(ds[:-24]), 24)
    assert result.ds.dtype == ds.dtype
    assert_stamps(result, ds[-24:])
    if forecast.model == "zoo":
        assert_allclose(result.forecast, office_hours(ds[-24:]), atol=3)


def test_local_stamps_without_a_zone(forecast):
    zoned = office_load(berlin("2024-11-03 23:00"))
    naive = zoned.assign(ds=zoned.ds.dt.tz_localize(None))
    expected = forecast(zoned, 24)
    assert_same(forecast(naive, 24, tz="Europe/Berlin"), expected.assign(ds=expected.ds.dt.tz_localize(None)))
    with pytest.raises(DataError, match=r"2024-10-27 02:00.*tz="):
        forecast(naive, 24)


def test_utc_stamps_follow_the_clock_of_tz(forecast):
    local = office_load(
        pd.date_range(end="2024-10-05 23:00", periods=5000, freq="h", tz="Australia/Melbourne", unit="us")
    )
    result = forecast(local.assign(ds=local.ds.dt.tz_convert("UTC")), "1d", tz="Australia/Melbourne")
    expected = forecast(local, "1d")
    assert len(result) == 23
    assert_same(result, expected.assign(ds=expected.ds.dt.tz_convert("UTC")))


@pytest.mark.parametrize(
    ("start", "freq", "zone"),
    [
        ("2024-01-01", "D", "Europe/Berlin"),
        ("2024-01-01", "h", "Asia/Kolkata"),
        ("2024-01-01 00:10", "h", None),
        ("2010-01-01", "MS", None),
        ("2010-01-01", "ME", None),
        ("2010-01-15", pd.DateOffset(months=1), None),
        ("1990-01-01", "QE", None),
        ("1930-01-01", "YS", None),
        ("2020-01-01", "W-THU", None),
        ("2024-01-01", "B", None),
        ("2024-01-01 09:00", "bh", None),
    ],
    ids=str,
)
def test_forecast_stamps_keep_the_anchor(forecast, start, freq, zone):
    ds = stamps(start, 96, freq, zone)
    assert_stamps(forecast(series(ds[:86]), 10), ds[86:])


def test_tetragon_follows_the_clock_of_stamps_with_no_zone():
    table = office_load(stamps("2024-09-01", 24 * 56, "h", "Europe/Berlin").tz_localize(None))
    result = tercet.forecast(table, "2d", model="tetragon", aggregate="mean")
    assert_allclose(result.forecast, office_hours(result.ds), atol=1)


def test_business_days_with_holidays_absent(forecast):
    ds = stamps("2024-01-01", 130, "B")
    result = forecast(series(ds[:120]).drop(index=[14, 35, 64, 65]), 10)
    assert_stamps(result, ds[120:])


TIME_TYPES = {
    **{unit: lambda ds, unit=unit: ds.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    "date": lambda ds: ds.date,
    "text": lambda ds: ds.strftime("%Y-%m-%d"),
    "digits": lambda ds: ds.strftime("%Y%m%d").astype(int),
    "period": lambda ds: ds.to_period("M"),
}


@pytest.mark.parametrize("name", TIME_TYPES)
def test_every_type_of_time_gives_the_same_forecast(forecast, name):
    if name == "period" and forecast.kind.name != "pandas":
        pytest.skip("only pandas has periods")
    ds, convert = stamps("2015-01-01", 66, "MS"), TIME_TYPES[name]
    result = forecast(series(convert(ds[:60])), 6)
    expected = forecast.kind.back(forecast.kind.of(pd.DataFrame({"ds": convert(ds[60:])})))
    assert_same(result[["ds"]], expected)
    assert_array_equal(result.forecast, forecast(series(ds[:60]), 6).forecast)


def test_whole_numbers_as_time(forecast):
    result = forecast(series(np.arange(1, 121, dtype=np.int32)), 6)
    assert (result.ds.dtype, list(result.ds)) == (np.int32, list(range(121, 127)))
    assert_array_equal(result.forecast, forecast(series(np.arange(1, 121) * 10), 6).forecast)


def test_a_freq_that_contradicts_the_data(forecast):
    assert_same(forecast(days(), 3, freq="D"), forecast(days(), 3, freq="1d"))
    for freq, step in [("h", "1 hour"), ("W", "1 week")]:
        with pytest.raises(OptionError, match=f"{step}.*1 day apart"):
            forecast(days(), 3, freq=freq)


def test_lags_go_by_time_not_by_row(forecast):
    table = days(200)
    absent = table.drop(index=[20, 21, 90, 150])
    expected = forecast(table.assign(y=absent.y), 7)
    for rows in (absent, shuffled(absent), absent[::-1]):
        assert_same(forecast(rows, 7), expected)


def test_two_rows_with_one_id_and_stamp(forecast):
    table = panel(a=days(), b=days(seed=1))
    copies = pd.concat([table, table[130:140]], ignore_index=True)
    assert_same(forecast(copies, 3), forecast(table, 3))
    copies.loc[240, "y"] = 0
    with pytest.raises(DataError, match=r"series 'b': rows 130 and 240.*2024-01-11.*id=.*aggregate="):
        forecast(copies, 3)
    with pytest.raises(DataError, match=r"id=.*'shop'"):
        forecast(table.rename(columns={"unique_id": "shop"}), 3)


def test_irregular_readings(forecast):
    minutes = np.sort(np.random.default_rng(0).choice(1440 * 60, 900, replace=False))
    table = series((pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min")).as_unit("us"))
    with pytest.raises(DataError, match=r"irregular.*freq=.*aggregate="):
        forecast(table, 3)
    with pytest.raises(OptionError, match=r"irregular.*aggregate="):
        forecast(table, 3, freq="D")
    daily = table.resample("D", on="ds").max().reset_index()
    assert_same(forecast(table, 3, freq="D", aggregate="max"), forecast(daily, 3))


@pytest.mark.parametrize("freq", ["s", "h", "MS"])
@pytest.mark.parametrize(("row", "stray"), [(5, "1724-01-01"), (99, "2924-01-01")])
def test_one_stamp_centuries_off(forecast, freq, row, stray):
    table = series(stamps("2024-01-01", 100, freq))
    table.loc[row, "ds"] = np.datetime64(stray, "us")
    with pytest.raises(DataError, match=rf"{stray}.*\(row {row}\)"):
        forecast(table, 3)
