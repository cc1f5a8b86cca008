"""Feeds that lack a column, write codes for blanks, stray from their hours or change their step."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tercet
from tercet import DataError, OptionError, TercetWarning

from .samples import assert_stamps, days, noise, panel, series, stamps, weather_driven


def test_a_known_predictor_that_is_absent_is_named(kind):
    data, future, _ = weather_driven()
    for stored in (kind.keep(data, known="temp", horizon=7), kind.keep(data, future)):
        for lacking in (stored.updated, stored.merged):
            with pytest.raises(DataError, match="data has no column 'temp'"):
                lacking(kind.of(data.drop(columns="temp")))
        with pytest.raises(DataError, match=r"future has no column 'temp'.*did you mean 'Temp'"):
            stored.updated(kind.of(data), kind.of(future.rename(columns={"temp": "Temp"})))
    assert stored.updated(None, kind.of(future[["ds"]])).reaches().tolist() == [[7]]


def test_any_other_absent_predictor_is_told_of_and_holes_stay_blank(pandas):
    data, future, _ = weather_driven()
    with pytest.warns(TercetWarning, match="data lacks 'temp'"):
        assert pandas.keep(data[:190]).merged(data[190:].drop(columns="temp")).reaches().tolist() == [[-10]]
    future.loc[2:4, "temp"] = np.nan
    assert_array_equal(pandas.keep(data, future).panel.values(0, 0)[200:], future.temp)


@pytest.mark.parametrize("code", [-999, -9999, -99.9, 999.9, 9999, 99999, -32768])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_sentinel_counts_as_blank_wherever_it_is(kind, code, dtype):
    data, future, _ = weather_driven()
    data.loc[[5, 6], "y"] = data.loc[9, "temp"] = future.loc[3, "temp"] = code
    with pytest.warns(TercetWarning, match=r"column 'y' at 2024-01-06 and in 1 more.*column 'temp'.*counts as blank"):
        batch = kind.read(data.astype({"y": dtype, "temp": dtype}), future.astype({"temp": dtype}))
    assert np.flatnonzero(np.isnan(batch.panel.values(0))).tolist() == [5, 6]
    assert np.flatnonzero(np.isnan(batch.panel.values(0, 0))).tolist() == [9, 203]


def test_a_sensor_that_was_down_for_most_of_its_history(pandas):
    with pytest.warns(TercetWarning, match="9999"):
        assert len(pandas.read(days().assign(y=lambda rows: rows.y.where(rows.index > 89, 9999))).panel.values(0)) == 30


def test_a_few_new_rows_are_judged_by_their_own_series_history(pandas):
    table = panel(large=days().assign(y=10_000 + 300 * noise(120)), small=days())
    stored, rows = pandas.keep(table[table.ds < "2024-04-29"]), table[table.ds == "2024-04-29"].assign(y=9999.0)
    for later in (stored.merged, stored.updated):
        with pytest.warns(TercetWarning, match="9999 in column 'y' of series 'small' at 2024-04-29 lies"):
            assert [len(later(rows).panel.values(index)) for index in (0, 1)] == [120, 119]


def test_a_sentinel_is_blanked_before_rows_are_merged(pandas):
    table = series(stamps("2024-01-01", 96, "h")).assign(y=np.where(np.arange(96) == 30, -999, 5.0))
    for how, value in (("mean", 5), ("sum", 120)):
        with pytest.warns(TercetWarning, match="-999"):
            assert_allclose(pandas.read(table, freq="1d", aggregate=how).panel.values(0), value)


@pytest.mark.parametrize("order", [999, 1000])
def test_a_bulk_order_and_a_price_are_no_sentinels(pandas, order):
    table = days(price=np.where(np.arange(120) % 9, 999.0, 799.0), rare=np.where(np.arange(120) % 9, 799.0, 999.0))
    table["y"] = np.where(np.arange(120) == 50, order, np.random.default_rng(0).poisson(1.5, 120))
    batch = pandas.read(table)
    for predictor, name in ((None, "y"), (0, "price"), (1, "rare")):
        assert_array_equal(batch.panel.values(0, predictor), table[name])


@pytest.mark.parametrize("freq", [None, "B"])
@pytest.mark.parametrize("count", [1, 5])
def test_one_stray_saturday_opens_no_saturdays(kind, freq, count):
    weekdays = stamps("2022-01-03", 505, "B")
    table = panel(**{str(seed): series(weekdays[:-5], seed) for seed in range(count)})
    table = pd.concat([table, series(stamps("2022-12-17", 1, "D"), unique_id="0")])
    with pytest.warns(TercetWarning, match=r"series '0' for 2022-12-17 is left out.*Monday to Friday"):
        batch = kind.read(table, horizon=5, freq=freq)
    assert_stamps(kind.keys(batch), [*weekdays[-5:]] * count)
    assert not np.isnan(batch.panel.values(0)).any()


@pytest.mark.parametrize("strays", [["2024-01-10 03:00"], ["2024-01-10 22:00", "2024-02-06 22:00", "2024-01-13 10:00"]])
def test_stray_night_hours_open_no_nights(pandas, strays):
    ds = stamps("2024-01-01 09:00", 8 * 65, "bh", "Europe/Berlin")
    table = series(ds[:-40].append(pd.DatetimeIndex(strays, tz="Europe/Berlin").as_unit("us")))
    with pytest.warns(TercetWarning, match="left out"):
        assert_stamps(pandas.keys(pandas.read(table, horizon=40)), ds[-40:])


def test_a_stray_row_in_an_update_is_left_out(pandas):
    stored = pandas.keep(series(stamps("2024-01-01", 50, "B")))
    with pytest.warns(TercetWarning, match="2024-03-09 is left out"):
        assert len(stored.merged(series(stamps("2024-03-09", 1, "D"))).panel.values(0)) == 50


def test_one_shop_that_opens_on_saturdays_keeps_them(pandas):
    ds = stamps("2022-01-03", 700, "D")
    shops = {f"s{seed}": series(ds[seed:][ds[seed:].day_of_week < 5]) for seed in range(300)}
    shops["s1"] = series(ds[(ds.day_of_week < 5) | (ds == "2022-12-17")])
    batch = pandas.read(panel(**shops, open=series(ds[ds.day_of_week < 6])))
    assert str(batch.layout.grid) == "1 day, Monday to Saturday"


def hourly_sales(count=24 * 60):
    ds = stamps("2024-01-01", count, "h")
    return pd.DataFrame({"ds": ds, "y": (1 + 9 * ((ds.hour > 7) & (ds.hour < 20))) * np.linspace(1, 2, count)})


def test_sums_over_periods_with_blanks_are_not_short(kind):
    table = hourly_sales()
    whole = table.resample("D", on="ds").y.sum()
    blank = (np.random.default_rng(0).random(len(table)) < 0.2) & table.index.isin(range(500, len(table) - 1))
    found = kind.read(table.assign(y=table.y.mask(blank)), freq="1d", aggregate="sum").panel.values(0)
    assert np.isnan(found).sum() <= 1
    assert_allclose(found[~np.isnan(found)], whole[~np.isnan(found)], rtol=0.02)


def test_absent_readings_are_unknown_unless_they_are_zeros_or_days_of_rest(pandas):
    table = hourly_sales()
    whole, outage = table.resample("D", on="ds").y.sum(), table.drop(index=range(1000, 1003))
    with pytest.warns(TercetWarning, match=r"absent rows.*2024-02-11.*missing_rows="):
        assert_allclose(pandas.read(outage, freq="1d", aggregate="sum").panel.values(0), whole, rtol=0.01)
    zeros = pandas.read(outage, freq="1d", aggregate="sum", missing_rows="zero").panel.values(0)
    assert_allclose(zeros, outage.resample("D", on="ds").y.sum())
    trading = series(stamps("2024-01-01", 50, "B")).assign(y=1.5).drop(index=22)
    for missing_rows, fifth in ((None, 6), ("unknown", 7.5)):
        assert pandas.read(trading, freq="1w", aggregate="sum", missing_rows=missing_rows).panel.values(0)[4] == fifth


def test_hours_that_are_always_blank_are_closed(pandas):
    table = hourly_sales()
    table["y"] = table.y.where(table.y > 5)
    assert_allclose(
        pandas.read(table, freq="1d", aggregate="sum").panel.values(0), table.resample("D", on="ds").y.sum()
    )


def changed_step(coarse):
    fine = pd.Series(25.0, stamps("2024-01-01", 96 * 40, "15min").rename("ds"), name="y")
    hourly = fine[coarse].resample("h").sum()
    return pd.concat([fine.drop(fine.index[coarse]), hourly]).sort_index().reset_index()


@pytest.mark.parametrize(
    "coarse", [slice(-672, None), slice(-40, None), slice(0, 960), slice(960, 1920), slice(960, None)]
)
def test_a_step_that_changed_is_refused_and_its_remedy_is_right(pandas, coarse):
    table = changed_step(coarse)
    with pytest.raises(DataError, match=r"step changes.*1 hour apart.*freq='1 hour' and aggregate="):
        pandas.read(table)
    assert_array_equal(pandas.read(table, freq="1 hour", aggregate="sum").panel.values(0), [100] * 960)
    assert_array_equal(pandas.read(table, freq="1d", aggregate="sum").panel.values(0), [2400] * 40)


def test_a_level_that_was_once_read_less_often_is_sound(pandas):
    assert len(pandas.read(changed_step(slice(0, 960)).assign(y=20.5)).panel.values(0)) == 96 * 40


@pytest.mark.parametrize(
    ("spacing", "freq"),
    [
        ("B", "h"),
        ("bh", "15min"),
        ("W-MON", "W-SUN"),
        ("W-MON", "D"),
        ("MS", "ME"),
        ("ME", "MS"),
        ("QS-JAN", "QS-FEB"),
        ("QE-DEC", "QE-NOV"),
        ("YE-JUN", "YE-DEC"),
        ("D", "B"),
        ("h", "bh"),
        ("MS", "4w"),
        ("QS", "1mo"),
    ],
)
def test_a_freq_that_contradicts_the_data(pandas, spacing, freq):
    table = series(stamps("2020-01-01 00:00", 400 if "h" in spacing else 60, spacing))
    for rows in (table, table[table.index % 7 != 3]):
        with pytest.raises(OptionError, match=f"freq='{freq}'"):
            pandas.read(rows, freq=freq)


def test_periods_have_no_day_for_a_freq_to_contradict(pandas):
    for ds in (pd.period_range("2020-01", periods=30, freq="M"), stamps("2020-01-01", 30, "MS").strftime("%Y-%m")):
        assert str(pandas.read(series(ds), freq="ME").layout.grid) == "1 month, on day 1"


def test_rows_are_gathered_into_the_weeks_that_freq_names(pandas):
    batch = pandas.read(series(stamps("2024-01-01", 9, "W-MON")), freq="W-SUN", aggregate="mean", horizon=1)
    assert_stamps(pandas.keys(batch), ["2024-03-10"])


@pytest.mark.parametrize("name", ["model", "term", "column", "forecast", "contribution", "actual", "kind", "reason"])
def test_an_id_may_have_a_name_that_a_result_needs(name):
    table = panel(a=days(), b=days(seed=1)).rename(columns={"unique_id": name})
    zoo = tercet.Zoo(2, id=name).fit(table)
    usual = tercet.Zoo(2).fit(table.rename(columns={name: "unique_id"}))
    for method in ("predict", "explain", "terms", "situations", "importance", "fitted", "anomalies", "skipped"):
        found, expected = getattr(zoo, method)(), getattr(usual, method)()
        pd.testing.assert_frame_equal(found, expected.rename(columns={name: f"{name}_", "unique_id": name}))


def test_several_targets_beside_an_id_called_target(pandas):
    keys = pandas.keys(pandas.read(days(target="a", z=1.5), id="target", target=["y", "z"], horizon=1))
    assert (list(keys.target), list(keys.target_)) == (["a", "a"], ["y", "z"])


def test_ids_and_categories_that_pandas_holds_as_string_views():
    pa = pytest.importorskip("pyarrow", minversion="16")
    table = panel(a=days(600, sky=["sun", "fog"] * 300, town="x"), b=days(600, sky="sun", town="y"))
    views = {
        name: pd.arrays.ArrowExtensionArray(pa.array(list(table[name]), pa.string_view()))
        for name in ("unique_id", "sky", "town")
    }
    found, expected = tercet.forecast(table.assign(**views), 2), tercet.forecast(table, 2)
    assert (list(found.unique_id), list(found.forecast)) == (list(expected.unique_id), list(expected.forecast))
