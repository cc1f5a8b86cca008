"""What lands on the grid: merged rows, zeros, `future`, and faulty series."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tercet import DataError, OptionError, TercetWarning

from .samples import assert_stamps, days, noise, panel, series, shuffled, stamps, weather_driven


def readings(count=3000, zone=None):
    seconds = np.sort(np.random.default_rng(0).choice(86_400 * 100, count, replace=False))
    ds = pd.Timestamp("2024-01-03", tz=zone) + pd.to_timedelta(seconds, "s")
    return series(ds.as_unit("us"), temp=noise(count, 1))


@pytest.mark.parametrize("how", ["sum", "mean", "median", "min", "max", "first", "last"])
def test_aggregates_match_pandas(kind, how):
    table = readings()
    batch = kind.read(shuffled(table), freq="1d", aggregate=how)
    expected = table.resample("D", on="ds")
    assert_allclose(batch.panel.values(0), expected.y.agg(how), rtol=1e-13)
    assert_allclose(batch.panel.values(0, 0), expected.temp.mean(), atol=1e-13)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kolkata"])
@pytest.mark.parametrize("freq", ["h", "D", "W", "W-WED", "MS", "ME", "QS", "QE"])
def test_periods_match_pandas(pandas, freq, zone):
    table = readings(zone=zone)
    expected = table.resample(freq, on="ds").y.mean()
    batch = pandas.read(table, freq=freq, aggregate="mean", horizon=1)
    assert_allclose(batch.panel.values(0), expected, rtol=1e-13)
    assert_stamps(pandas.keys(batch), pd.date_range(expected.index[-1], periods=2, freq=freq)[1:])


@pytest.mark.parametrize("missing_rows", [None, "zero"])
def test_a_sum_over_part_of_a_period_is_not_a_value(pandas, missing_rows):
    table = series(stamps("2024-01-01 06:00", 24 * 10, "h")).assign(y=1.0)
    batch = pandas.read(table, freq="D", aggregate="sum", horizon=1, missing_rows=missing_rows)
    assert_array_equal(batch.panel.values(0), [24] * 9)
    assert_stamps(pandas.keys(batch), ["2024-01-11"])


def test_a_week_of_business_days_is_whole_on_friday(pandas):
    table = series(stamps("2024-01-01", 30, "B")).assign(y=1.0)
    assert_array_equal(pandas.read(table, freq="1w", aggregate="sum").panel.values(0), [5] * 6)


def test_equal_sales_both_count_in_a_sum(kind):
    table = days(10).assign(y=2.0)
    assert_array_equal(kind.read(pd.concat([table, table]), aggregate="sum").panel.values(0), [4] * 10)


def test_zeros_run_to_the_end_of_the_panel_and_blanks_stay_blank(kind):
    early = days(10).assign(y=[1, 2, 0, np.nan, 3, 0, 0, 0, 0, 0]).query("y != 0")
    batch = kind.read(panel(early=early, late=days(10)[2:]), missing_rows="zero", horizon=1)
    assert_array_equal(batch.panel.values(0), [1, 2, 0, np.nan, 3, 0, 0, 0, 0, 0])
    assert len(batch.panel.values(1)) == 8


def test_one_mistyped_year_does_not_move_the_end_of_the_panel(pandas):
    table = panel(a=days(), b=series(stamps("2042-01-01", 1, "D")))
    with pytest.raises(DataError, match=r"series 'b'.*2042-01-01 \(row 120\).*2024-04-29"):
        pandas.read(table, missing_rows="zero")


def test_slow_sellers_are_still_daily(pandas):
    items = {str(seed): days(700).assign(y=1).sample(8, random_state=seed) for seed in range(40)}
    assert str(pandas.read(panel(**items), missing_rows="zero").layout.grid) == "1 day"


def test_a_very_sparse_export(pandas):
    table = days(700).assign(y=1).sample(25, random_state=1).sort_values("ds")
    batch = pandas.read(table, missing_rows="zero")
    assert (str(batch.layout.grid), batch.panel.values(0).sum()) == ("1 day", 25)


@pytest.mark.parametrize("newest_first", [False, True])
def test_the_doubled_hour_goes_by_row_order(kind, newest_first):
    table = series(stamps("2024-10-26", 200, "15min", "Europe/Berlin").tz_localize(None))
    batch = kind.read(table[::-1] if newest_first else table, tz="Europe/Berlin")
    assert_array_equal(batch.panel.values(0), table.y)


def test_a_row_in_the_skipped_hour(kind):
    table = series(stamps("2024-03-30", 60, "h"))
    with pytest.raises(DataError, match=r"skipped 2024-03-31 02:00 \(row 26\)"):
        kind.read(table, tz="Europe/Berlin")
    table.loc[26, "y"] = np.nan
    assert_array_equal(kind.read(table, tz="Europe/Berlin").panel.values(0), table.y.dropna())


def test_empty_rows_are_nothing_but_a_value_needs_a_time(kind):
    table = panel(a=days(10)).reindex(range(13))
    assert kind.read(table).ids.values == (["a"],)
    table.loc[4, "ds"] = pd.NaT
    with pytest.raises(DataError, match="row 4 has a value but no time"):
        kind.read(table)


def test_blank_rows_at_the_end_are_the_forecast(kind):
    data, future, _ = weather_driven()
    batch = kind.read(pd.concat([data, future]))
    assert_stamps(kind.keys(batch), future.ds)
    assert batch.reaches().tolist() == [[7]]


def test_something_must_be_forecast(pandas):
    with pytest.raises(OptionError, match=r"horizon=.*future="):
        pandas.read(days(), needs_horizon=True)


def test_a_series_without_blank_rows_is_named_or_skipped(kind):
    active = days().assign(y=lambda rows: rows.y.where(rows.index < 118))
    table = panel(active=active, old=days(50))
    with pytest.raises(DataError, match=r"old.*blank rows.*2024-02-19.*on_error='skip'"):
        kind.read(table, needs_horizon=True)
    with pytest.warns(TercetWarning, match="'old'"):
        keys = kind.keys(kind.read(table, needs_horizon=True, on_error="skip"))
    assert list(keys.unique_id) == ["active"] * 2
    assert_stamps(keys, active.ds[118:])


def test_newer_data_is_not_asked_for_a_horizon(pandas):
    batch = pandas.read(days(100), days()[["ds"]], needs_horizon=True)
    with pytest.raises(OptionError, match=r"nothing to forecast: give future=") as caught:
        batch.updated(days())
    assert "horizon" not in str(caught.value)


def test_future_alone_picks_the_stamps(kind):
    wanted = stamps("2024-05-01", 20, "D")[[2, 3, 17]]
    batch = kind.read(days(), pd.DataFrame({"ds": wanted}))
    assert_stamps(kind.keys(batch), wanted)
    steps = kind.back(batch.forecast_table(np.arange(4.0, 20)[None], []))
    assert list(steps.forecast) == [4, 5, 19]


@pytest.mark.parametrize("gap", [14, "14h"])
@pytest.mark.parametrize("covered", [None, 0, 14])
def test_a_gap(pandas, gap, covered):
    ds = stamps("2024-01-01", 24 * 6, "h")
    future = None if covered is None else pd.DataFrame({"ds": ds[-24 - covered :]})
    assert_stamps(pandas.keys(pandas.read(series(ds[:-38]), future, horizon=24, gap=gap)), ds[-24:])


def test_future_sets_the_start_when_the_last_targets_are_blank(pandas):
    data, future, _ = weather_driven()
    data.loc[197:, "y"] = np.nan
    assert_stamps(pandas.keys(pandas.read(data, future, horizon=7)), future.ds)
    assert_stamps(pandas.keys(pandas.read(data, horizon=3)), data.ds[197:])


def test_future_may_skip_a_market_holiday(pandas):
    ds = stamps("2024-09-02", 90, "B").drop(pd.to_datetime(["2024-12-25", "2025-01-01"]))
    assert_stamps(pandas.keys(pandas.read(series(ds[:-6]), pd.DataFrame({"ds": ds[-6:]}), horizon=6)), ds[-6:])


def test_future_without_ids_holds_for_every_series(kind):
    data, future, _ = weather_driven()
    batch = kind.read(panel(a=data, b=data[50:]), future)
    assert_array_equal(batch.panel.values(1, 0), [*data.temp[50:], *future.temp])


def test_targets_in_future_are_not_seen(kind):
    data, future, _ = weather_driven()
    assert_array_equal(kind.read(data, future.assign(y=1.0)).panel.values(0), data.y)


def test_a_column_that_only_future_has_is_reported(kind):
    data, future, _ = weather_driven()
    with pytest.warns(TercetWarning, match="'Temp'"):
        kind.read(data, future.rename(columns={"temp": "Temp"}))


def test_future_on_another_clock(kind):
    data, future, _ = weather_driven()
    with pytest.raises(DataError, match="future have a zone"):
        kind.read(data, future.assign(ds=future.ds.dt.tz_localize("UTC")))
    with pytest.raises(DataError, match="whole numbers"):
        kind.read(data, future.assign(ds=range(7)))
    data["ds"], ahead = data.ds.dt.tz_localize("Asia/Tokyo"), future.ds.dt.tz_localize("Asia/Tokyo")
    for same in (future, future.assign(ds=ahead.dt.tz_convert("UTC"))):
        assert_stamps(kind.keys(kind.read(data, same)), ahead)


def faulty_panel():
    far, text = days(), days().astype({"y": str})
    far.loc[0, "ds"] = pd.Timestamp("1824-01-01")
    text.loc[3, "y"] = "oops"
    tables = {
        "blank": days().assign(y=""),
        "doubled": pd.concat([days(), days(1, seed=1)]),
        "far": far,
        "good": days(),
        "infinite": days().assign(y=np.inf),
        "text": text,
    }
    return panel(**{name: table.astype({"y": str}) for name, table in tables.items()})


def test_skipping_reports_each_faulty_series(kind):
    with pytest.warns(TercetWarning, match="5 series left out") as caught:
        batch = kind.read(faulty_panel(), horizon=1, on_error="skip")
    assert list(kind.keys(batch).unique_id) == ["good"]
    assert caught[0].message.skipped == batch.skipped
    reasons = dict(kind.back(batch.skipped_table()).to_numpy())
    expected = {"blank": "no values", "doubled": "differ", "far": "1824", "infinite": "finite", "text": "finite"}
    assert reasons.keys() == expected.keys()
    assert all(word in reasons[name] for name, word in expected.items())


def test_skipping_every_series_is_an_error(kind):
    with pytest.raises(DataError, match=r"no series can be used.*'infinite'"):
        kind.read(faulty_panel().query("unique_id == 'infinite'"), on_error="skip")
