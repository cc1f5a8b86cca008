"""What the forecasts are."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tercet
from reference import tetragon as twin
from tercet import Tetragon

COLUMNS = ["forecast-lo-80", "forecast", "forecast-hi-80"]


def forecast(data, horizon=7, **options):
    """The low bound, the median and the high bound, as rows."""
    table = tercet.forecast(data, horizon, model="tetragon", **options)
    return np.array([table[name].to_numpy() for name in COLUMNS])


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count)


@pytest.mark.parametrize(
    ("method", "distr", "degree"),
    [
        ("euclidean", "exp", 1),
        ("manhattan", "norm", 0),
        ("lorentzian", "cauchy", 2),
        ("dice", "logis", 3),
        ("chebyshev", "t", 1),
        ("jaccard", "empirical", 0),
    ],
)
def test_centrality_follows_the_published_steps(method, distr, degree):
    steps = np.arange(63)
    values = noise(63) * np.where(steps % 20 < 5, 4, 1) + 10.0 ** (degree - 1) * steps**degree
    assert twin.order(values) == degree
    model = Tetragon(5, method, distr, "centrality", n_draws=100_000, breaks=False).fit(values)
    assert model.best.testing_errors["order"][0] == degree
    found, expected = model.predict()["forecast"].to_numpy(), twin.centrality(values, 5, method, distr, 100_000)
    np.testing.assert_allclose(
        *(np.diff(np.r_[values[-3:], path], degree)[-5:] for path in (found, expected)), atol=0.03
    )


@pytest.mark.parametrize("distr", ["norm", "cauchy", "logis", "t", "exp", "empirical"])
def test_continuation_finds_what_followed_the_latest_sequence(distr):
    # Each of four motifs has its own sequel, and they come in random order.
    motifs, order = noise(40).reshape(4, 10), np.random.default_rng(0).integers(4, size=300)
    values = motifs[order].ravel() + 0.01 * noise(3000, 1)
    found = forecast(values[:-5], 5, seq_len=5, distr=distr, expansion="continuation", stride=10, n_sample=8)
    np.testing.assert_allclose(found[1], values[-5:], atol=0.05)


@pytest.mark.parametrize(
    "rule",
    [lambda t: 0.5 + 0.25 * t, lambda t: 0.5 + 0.01 * t**2, lambda t: np.sin(t % 7) - 0.1 * t],
    ids=["line", "parabola", "falling season"],
)
def test_an_exact_rule_is_continued(rule):
    series = pd.Series(rule(np.arange(107.0)), pd.date_range("2024", periods=107))
    np.testing.assert_allclose(forecast(series[:100])[1], series[100:], atol=1e-6)


@pytest.mark.parametrize("value", [0.0, -3.25, 1e12])
def test_a_constant_series_forecasts_its_constant(value):
    assert (forecast(np.full(60, value)) == value).all()


def test_habits_are_kept():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.7, 200)
    dying = np.exp(-np.arange(200) / 25) * rng.uniform(0.5, 1.5, 200)
    assert (forecast(counts) % 1 == 0).all()
    assert forecast(counts).min() == forecast(dying).min() == forecast(-dying).max() == 0
    assert (np.diff(forecast(counts.cumsum()), prepend=counts.sum()) >= 0).all()
    assert (np.diff(forecast(-counts.cumsum()), prepend=-counts.sum()) <= 0).all()


def test_the_band_holds_its_share_of_random_walks():
    walks = noise(150 * 126).reshape(150, 126).cumsum(axis=1)
    panel = pl.DataFrame({"unique_id": np.repeat(range(150), 120), "y": walks[:, :120].ravel()})
    (low, _, high), actual = forecast(panel, 6), walks[:, 120:].ravel()
    assert 0.74 < np.mean((low <= actual) & (actual <= high)) < 0.86


@pytest.mark.parametrize("factor", [1e-9, 1e12, 1e-150])
def test_forecasts_scale_with_the_data(wide, factor):
    load = wide.set_index("date")["load"]
    np.testing.assert_allclose(forecast(load * factor) / factor, forecast(load), rtol=1e-6)


def test_a_large_offset_costs_no_precision(wide):
    load, options = wide.set_index("date")["load"], {"form": "centred", "method": "manhattan"}
    np.testing.assert_allclose(forecast(load + 1e10, **options) - 1e10, forecast(load, **options), atol=1e-3)


def test_a_season_is_found_without_dates(wide):
    dated, undated = forecast(wide[["date", "price"]])[1], forecast(wide["price"].to_numpy())[1]
    np.testing.assert_allclose(undated, dated, atol=400)
    assert Tetragon().fit(wide["price"].to_numpy()).history["stride"][0] == 0


def test_gaps_do_little_harm(wide):
    load = wide.set_index("date")["load"]
    holed = load.mask((noise(200) > 1.3) | load.index.month.isin([3]))
    holed.iloc[-1] = load.iloc[-1]
    assert np.abs(forecast(holed)[1] - forecast(load)[1]).max() < 1.5


def test_a_gap_skips_the_first_steps(wide):
    np.testing.assert_array_equal(forecast(wide[["date", "load"]], 4, gap=3), forecast(wide[["date", "load"]])[:, 3:])


def test_future_gives_the_stamps(wide):
    future = pd.DataFrame({"date": pd.date_range("2024-07-19", periods=3)})
    assert tercet.forecast(wide, future=future, model="tetragon")["date"].tolist() == future["date"].tolist() * 2


def test_a_series_depends_on_nothing_but_itself(wide, long):
    expected = forecast(wide, threads=1)
    np.testing.assert_array_equal(forecast(long.sample(frac=1, random_state=0), threads=3), expected)
    np.testing.assert_array_equal(forecast(pl.from_pandas(long)), expected)
    np.testing.assert_array_equal(np.hstack([forecast(part) for _, part in long.groupby("unique_id")]), expected)
    np.testing.assert_array_equal(Tetragon(horizon=7).fit(wide).predict()[COLUMNS].T, expected)
    assert not np.array_equal(forecast(wide, seed=1), expected)


def test_a_horizon_longer_than_the_history_is_forecast_in_pieces():
    series = pd.Series(np.tile(noise(7), 500), pd.date_range("2024", periods=3500))
    with pytest.warns(tercet.TercetWarning, match="only 2 of 21 steps"):
        np.testing.assert_allclose(forecast(series[:84], 3000)[1], series[84:3084], atol=1e-6)


@pytest.mark.filterwarnings("ignore:.* validation windows")
@pytest.mark.parametrize("rows", [5, 7, 12])
def test_a_few_rising_rows_do_not_compound(rows):
    y = 12 * 1.25 ** np.arange(rows)
    made = tercet.forecast(pd.DataFrame({"ds": np.arange(rows), "y": y}), 48, model="tetragon")["forecast"]
    assert made.max() < y[-1] + 48 * (y[-1] - y[-2]) * 2


def test_short_series_among_long_ones_forecast_their_last_value(long):
    short = pd.DataFrame({"ds": long["ds"].iloc[[-1, -2, -1]], "unique_id": ["x", "z", "z"], "y": [4.5, 1.5, 2.5]})
    with pytest.warns(tercet.TercetWarning, match="'x' has 1 rows.*'z' has 2 rows"):
        model = Tetragon(7).fit(pd.concat([long, short]))
    with pytest.warns(tercet.TercetWarning, match="'x' has 1 rows"):
        assert model.predict()["forecast"][14:].tolist() == [4.5] * 7 + [2.5] * 7
    assert model.best.testing_errors["windows"].tolist() == [3, 3, 0, 0]
    assert model.best.predictions["z"]["50%"].tolist() == [2.5] * 7


@given(
    values=st.lists(st.sampled_from([0, 1, np.nan, -1e99]) | st.floats(-1e6, 1e6), min_size=1, max_size=90),
    horizon=st.integers(1, 40),
    seq_len=st.none() | st.integers(1, 50),
    expansion=st.sampled_from([None, "centrality"]),
    freq=st.sampled_from(["D", "QS", "h"]),
)
def test_any_series_gets_finite_nested_bands(values, horizon, seq_len, expansion, freq):
    series = pd.Series([*values, 1.0], pd.date_range("2000", periods=len(values) + 1, freq=freq))
    options = {"seq_len": seq_len, "expansion": expansion, "n_draws": 20, "freq": freq}
    with warnings.catch_warnings(action="ignore", category=tercet.TercetWarning):
        table = tercet.forecast(series, horizon, level=[50, 99.9], model="tetragon", **options)
    bands = table[[f"forecast{name}" for name in ("-lo-99.9", "-lo-50", "", "-hi-50", "-hi-99.9")]].to_numpy()
    assert np.isfinite(bands).all()
    assert (np.diff(bands) >= 0).all()


@pytest.mark.parametrize("freq", ["h", "15min"])
@pytest.mark.parametrize("end", ["2024-03-31 01:00", "2024-04-01 23:00", "2024-10-26 20:00", "2024-10-28 23:00"])
def test_the_local_clock_is_followed(freq, end):
    ds = pd.date_range(end=pd.Timestamp(end, tz="Europe/Berlin") + pd.Timedelta("1D"), periods=4000, freq=freq)
    mean, ahead = 20 + 80.0 * ((ds.hour >= 8) & (ds.hour < 17)), pd.Timedelta("1D") // ds.freq
    series = pd.Series(mean + 2 * noise(4000), ds)[:-ahead]
    np.testing.assert_allclose(forecast(series, ahead)[1], mean[-ahead:], atol=10)


def test_the_elapsed_clock_follows_the_sun():
    ds = pd.date_range(end="2024-04-01 23:00", periods=2000, freq="h", tz="Europe/Berlin")
    mean = 20 + 80.0 * (np.arange(2000) % 24 < 9)
    series = pd.Series(mean + 2 * noise(2000), ds)[:-24]
    np.testing.assert_allclose(forecast(series, 24, clock="elapsed")[1], mean[-24:], atol=10)


def test_breaks_can_be_left_in():
    values = 100 + noise(200)
    values[-1] = 500
    with pytest.warns(tercet.TercetWarning, match="its last row was set aside"):
        assert forecast(values)[1].max() < 105 < 150 < forecast(values, breaks=False)[1].max()


def test_a_capacity_scales_the_forecast_and_bounds_it(wide):
    share = np.clip(wide["load"] / wide["load"].quantile(0.7), 0, 1)
    capacity = np.where(wide.index < 180, 10.0, 20.0)
    table = wide[["date"]].assign(y=share * capacity, installed=capacity)
    found = forecast(table, capacity="installed")
    np.testing.assert_allclose(found, 20 * np.minimum(forecast(wide[["date"]].assign(y=share)), 1))


def test_excluded_rows_are_not_read_and_start_fixes_the_first_stamp(wide):
    table = wide[["date", "load"]].assign(shut=wide.index >= 195)
    spoilt = table.assign(load=table["load"].mask(table["shut"], 48))
    expected = forecast(table[:195].drop(columns="shut"), gap=5)
    np.testing.assert_array_equal(forecast(spoilt, exclude="shut"), expected)
    np.testing.assert_array_equal(forecast(table[:195].drop(columns="shut"), start="2024-07-19"), expected)
