"""What every forecast promises: no look ahead, no dependence on how it is run, and sound values."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

import tercet
from zoo.samples import frame, holdout, load, monthly_panel, wander

TABLES = {"load": (load(200), {"holiday": "holiday"}), "panel": (monthly_panel(), {"horizon": 12})}


@given(st.integers(0, 999), st.sampled_from([40, 300, 1500]), st.integers(1, 9), st.integers(0, 3))
def test_no_fitted_value_depends_on_what_came_after_its_origin(seed, rows, back, gap):
    rng = np.random.default_rng(seed)
    x = wander(rng, rows)
    table = frame(20 + np.roll(x, 1) + wander(rng, rows), past=x)
    zoo = tercet.Zoo(3, gap=gap, bounds=(None, None)).fit(table)
    changed = table.copy()
    changed.loc[rows - back :, ["y", "past"]] += rng.normal(size=(back, 2))
    before, after = (zoo.fitted(each).set_index("ds")["fitted"] for each in (table, changed))
    first_affected = table["ds"][0] + pd.Timedelta(days=rows - back + gap + 1)
    pd.testing.assert_series_equal(before[before.index < first_affected], after[after.index < first_affected])


@given(st.integers(0, 999), st.sampled_from([30, 200, 1400]), st.integers(1, 10), st.integers(0, 4))
def test_no_forecast_depends_on_values_unknown_at_its_origin(seed, rows, horizon, delay):
    rng = np.random.default_rng(seed)
    past, known = wander(rng, rows + horizon), wander(rng, rows + horizon)
    table = frame(20 + past + known + wander(rng, rows + horizon), past=past, known=known)
    changed = table.copy()
    changed.loc[rows:, "y"] = rng.normal(0, 99, horizon)
    changed.loc[rows - delay :, "past"] = rng.normal(0, 99, horizon + delay)
    options = {"windows": 1, "known": ["known"], "delay": {"past": delay}}
    one, other = (tercet.backtest(tercet.Zoo(horizon), each, **options).forecasts for each in (table, changed))
    pd.testing.assert_frame_equal(one.filter(like="forecast"), other.filter(like="forecast"), check_exact=True)
    assert len(one.filter(like="forecast").columns) == 3


@pytest.mark.parametrize("name", TABLES)
def test_results_depend_on_the_data_and_options_alone(name):
    table, options = TABLES[name]
    original = table.copy()
    expected = tercet.forecast(table, threads=1, **options)
    others = [
        tercet.forecast(table, threads=3, **options),
        tercet.forecast(table.sample(frac=1, random_state=0)[table.columns[::-1]], **options),
        tercet.forecast(pl.from_pandas(table), **options),
        tercet.forecast(pa.Table.from_pandas(table), **options),
        tercet.Zoo(**options).fit(table).predict(),
    ]
    for other in others:
        for column in ("forecast", "forecast-lo-80", "forecast-hi-80"):
            np.testing.assert_array_equal(np.asarray(other[column]), expected[column])
    pd.testing.assert_frame_equal(table, original)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("factor", [1e-9, 1e12])
def test_the_forecast_scales_with_the_data(name, factor):
    table, options = TABLES[name]
    scaled = tercet.forecast(table.assign(y=table["y"] * factor), **options)
    np.testing.assert_allclose(scaled["forecast"] / factor, tercet.forecast(table, **options)["forecast"], rtol=1e-3)


def test_an_exact_relation_is_forecast_exactly():
    x = np.random.default_rng(0).normal(size=500)
    np.testing.assert_allclose(tercet.forecast(frame(7 + 3 * x, ahead=5, x=x))["forecast"], 7 + 3 * x[-5:], rtol=1e-4)


@pytest.mark.parametrize("rows", [30, 400, 5000])
def test_a_line_goes_on(rows):
    forecast = tercet.forecast(frame(1e9 + 2.0 * np.arange(rows)), 10)["forecast"]
    np.testing.assert_allclose(forecast - 1e9, 2.0 * np.arange(rows, rows + 10), atol=0.2)


@pytest.mark.parametrize("rows", [100, 600, 3000])
@pytest.mark.parametrize("glitch", [-8765.4, 1e12])
def test_a_glitch_does_not_spoil_the_forecast(rows, glitch):
    y = 50 + 5 * np.sin(2 * np.pi * np.arange(rows + 7) / 7) + np.random.default_rng(0).normal(0, 0.5, rows + 7)
    spoilt = y[:rows].copy()
    spoilt[[rows // 2, rows - 9]] = glitch
    forecast = tercet.forecast(frame(spoilt), 7)
    np.testing.assert_allclose(forecast["forecast"], y[rows:], atol=2.5)
    assert (forecast["forecast-hi-80"] - forecast["forecast-lo-80"]).max() < 8


def test_a_random_walk_is_forecast_near_its_last_value():
    y = 1000 + np.random.default_rng(2).normal(size=(80, 3000)).cumsum(axis=1)
    moves = [tercet.forecast(frame(one), 14)["forecast"].iloc[-1] - one[-1] for one in y]
    assert np.mean(np.square(moves)) < 0.05 * 14


@pytest.mark.parametrize(("freq", "rows", "period"), [("h", 168 * 6, 168), ("h", 168 * 30, 168), ("W", 52 * 5, 52)])
def test_a_rare_peak_that_recurs_is_no_glitch(freq, rows, period):
    peak = 100.0 * (np.arange(rows + 20) % period == 10)
    y = 50 + peak + np.random.default_rng(0).normal(size=rows + 20)
    # With effects, a weekly peak follows its date, which now and then comes after 53 weeks.
    forecast = tercet.forecast(frame(y[:rows], freq), 20, effects=freq != "W")
    np.testing.assert_allclose(forecast["forecast"], 50 + peak[rows:], atol=15)


def test_one_wild_last_value_is_no_new_level():
    y = 100 + 5 * np.random.default_rng(0).normal(size=400)
    y[-1] = -8765.4
    with pytest.warns(tercet.TercetWarning, match=r"its last row was set aside \(wild value\)"):
        np.testing.assert_allclose(tercet.forecast(y, 3)["forecast"], 100, atol=5)


@pytest.mark.filterwarnings("ignore:.* far outside")
def test_a_wild_future_value_cannot_run_away():
    x = np.random.default_rng(0).uniform(0, 2, 500)
    table = frame(np.exp(x), ahead=1, x=np.r_[x[:-1], 1e6])
    assert tercet.forecast(table, scale="log")["forecast-hi-80"].iloc[0] < 200


def test_bounds():
    falling = frame(np.linspace(100, 1, 80))
    assert tercet.forecast(falling, 20).iloc[:, 1:].min(axis=None) == 0
    assert tercet.forecast(falling, 20, bounds=(None, None), scale="linear")["forecast"].min() < -15
    held = tercet.forecast(falling, 20, bounds=(-5, -1), scale="linear").iloc[:, 1:]
    assert (held.min(axis=None), held.max(axis=None)) == (-5, -1)


def test_pooling_helps_short_series_and_can_be_turned_off():
    rng = np.random.default_rng(0)
    # Every series keeps its pace, which a few rows of one cannot vouch for.
    y = 100 + np.array([wander(rng, 14, 0.98).cumsum() for _ in range(300)])
    table = pd.DataFrame({"unique_id": np.arange(300).repeat(14), "ds": np.tile(np.arange(14), 300), "y": y.ravel()})
    history, actual = holdout(table, 2)
    errors = {
        pool: np.abs(tercet.forecast(history, 2, pool=pool)["forecast"] - actual).mean() for pool in (True, False)
    }
    assert errors[True] < 0.85 * errors[False]
    alone = tercet.forecast(history.query("unique_id == 7"), 2)["forecast"]
    np.testing.assert_array_equal(tercet.forecast(history, 2, pool=False).query("unique_id == 7")["forecast"], alone)


def test_a_lone_short_series_follows_its_trend_and_season():
    history, actual = holdout(monthly_panel(rows=60), 12)

    def ets(y):
        return ETSModel(y.reset_index(drop=True), "mul", "add", True, "mul", 12).fit(disp=False).forecast(12)

    with warnings.catch_warnings(action="ignore"):
        oracle = np.concatenate([ets(y) for _, y in history.groupby("unique_id")["y"]])
    forecast = tercet.forecast(history, 12, pool=False)["forecast"]
    assert np.abs(forecast / actual - 1).mean() < 1.05 * np.abs(oracle / actual - 1).mean()


def test_intermittent_demand_gets_whole_medians_and_an_unbiased_mean():
    table = frame(np.random.default_rng(0).poisson(0.4, 900))
    median = tercet.forecast(table, 14, level=[90], point="median")
    assert (median["forecast"] == 0).all()
    assert median["forecast-hi-90"].isin([1, 2]).all()
    assert tercet.forecast(table, 14)["forecast"].mean() == pytest.approx(0.4, abs=0.1)


def test_the_mean_of_skewed_data_lies_above_its_median():
    table = frame(np.random.default_rng(0).lognormal(0, 0.8, 4000))
    assert tercet.forecast(table, 5, point="median")["forecast"].mean() == pytest.approx(1, abs=0.15)
    assert tercet.forecast(table, 5)["forecast"].mean() == pytest.approx(np.exp(0.32), abs=0.15)


@pytest.mark.parametrize(
    "options",
    [{"max_terms": 0}, {"bounds": (2, 1)}, {"bounds": 0}, {"point": "mode"}, {"scale": "cube"}, {"pool": "no"}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(tercet.OptionError, match=next(iter(options))):
        tercet.Zoo(**options)


def test_a_scale_that_cannot_hold_the_data_names_the_series():
    with pytest.raises(tercet.DataError, match=r"series 'y'.*negative"):
        tercet.forecast(frame(np.arange(-5, 50)), 2, scale="log")


def test_results_need_a_fit():
    with pytest.raises(tercet.NotFittedError):
        tercet.Zoo(3).predict()
