"""No forecast goes far outside what its history supports, and none hangs on one more row."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tercet
from zoo.samples import frame

SEASONS = {"h": 24, "D": 7, "W": 52, "MS": 12}


def history(rng, freq, rows, faults):
    season = 1 + rng.uniform(0, 0.4) * np.sin(2 * np.pi * np.arange(rows) / SEASONS[freq])
    mean = rng.choice([0.5, 8, 300, 1e6]) * season
    if "growth" in faults:
        mean = mean * np.geomspace(1, min(rows / 2, rng.choice([2, 30, 1000])), rows)
    if "shift" in faults:
        mean[rng.integers(rows) :] *= rng.choice([0.3, 2.5])
    y = rng.poisson(mean * rng.gamma(60, 1 / 60, rows)).astype(float)
    if "spikes" in faults:
        y[rng.integers(rows, size=1 + rows // 200)] *= 20
    if "zeros" in faults:
        start = rng.integers(rows)
        y[start : start + rng.integers(1, 2 + rows // 5)] = 0
    return y


@pytest.mark.filterwarnings("ignore:.* set aside")
@settings(max_examples=300)
@given(
    seed=st.integers(0, 9999),
    freq=st.sampled_from(list(SEASONS)),
    rows=st.sampled_from([3, 4, 6, 7, 9, 12, 14, 20, 30, 50, 100, 250, 700, 1500, 3000]),
    faults=st.sets(st.sampled_from(["growth", "shift", "spikes", "zeros"])),
)
def test_forecasts_and_bands_stay_near_what_the_history_supports(seed, freq, rows, faults):
    y = history(np.random.default_rng(seed), freq, rows, faults)
    forecast = tercet.forecast(frame(y, freq, "1900-01-01"), 12)
    point, low, high = (forecast[name] for name in ("forecast", "forecast-lo-80", "forecast-hi-80"))
    assert ((low >= 0) & (low <= point) & (point <= high)).all()
    # Only growth may take a forecast much past the largest value so far.
    assert point.max() <= (5 if "growth" in faults or "shift" in faults else 2) * y.max()
    assert high.max() <= 8 * y.max() + 3
    if not faults and y.min() > 3:
        assert point.min() >= y.min() / 2


# Each count of rows at which the code changes its ways is among these, or within their spans.
SPANS = [
    ("MS", range(4, 130)),
    ("W", [*range(50, 64), *range(100, 110), *range(154, 160)]),
    ("D", [*range(4, 60), *range(196, 204), *range(248, 253), *range(418, 424), *range(728, 734), *range(1198, 1204)]),
    ("D", range(2997, 3003)),
    ("h", [*range(22, 27), *range(46, 51), *range(334, 339), *range(1005, 1011), *range(5998, 6003)]),
]


@pytest.mark.parametrize(("freq", "lengths"), SPANS)
@pytest.mark.parametrize("seed", range(2))
def test_one_more_ordinary_row_moves_no_forecast_by_more_than_the_noise(freq, lengths, seed):
    noise, rows = 5, max(lengths) + 1
    mean = 100 + 5 * np.sin(2 * np.pi * np.arange(rows) / SEASONS[freq])
    y = mean + np.random.default_rng(seed).normal(0, noise, rows)
    for length in lengths:
        # An ordinary row is one that lies on the series' mean.
        longer = frame(np.r_[y[:length], mean[length]], freq)
        before = tercet.forecast(longer[:-1], 7)["forecast"].to_numpy()[1:]
        after = tercet.forecast(longer, 6)["forecast"].to_numpy()
        assert np.abs(after - before).max() <= (noise if length >= 30 else 2 * noise), length


@pytest.mark.parametrize(
    "sales",
    [
        [22, 30, 26, 44, 22, 16, 12],
        [13, 18, 19, 16, 11, 10, 14, 11, 11, 32, 33, 14, 12, 14],
        [400, 520, 610],
        [5, 9, 7, 14, 12, 19],
    ],
)
@pytest.mark.parametrize("freq", ["D", "W", "MS"])
def test_a_few_rows_give_a_flat_forecast_and_a_sensible_band(sales, freq):
    forecast = tercet.forecast(frame(sales, freq), 28)
    assert forecast["forecast"].between(0.9 * min(sales), 1.2 * max(sales)).all()
    assert forecast["forecast-hi-80"].max() < 3.2 * max(sales)
    assert (forecast["forecast-hi-80"] - forecast["forecast-lo-80"]).min() > np.std(sales)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("freq", "top"), [("W", 100), ("D", 1), ("MS", 4500)])
def test_a_trend_that_has_levelled_off_stays_level(freq, top, seed):
    y = top / (1 + np.exp((55 - np.arange(104)) / 14 + np.random.default_rng(seed).normal(0, 0.05, 104)))
    assert tercet.forecast(frame(y, freq), 26)["forecast"].between(0.9 * top, 1.03 * top).all()


@pytest.mark.parametrize("ceiling", [1, 3450])
def test_output_that_rests_at_its_ceiling_never_passes_it(ceiling):
    rng = np.random.default_rng(0)
    speed = pd.Series(rng.normal(0, 1, 4024)).ewm(span=30).mean().to_numpy() * 18 + 8
    speed[-24:] = np.linspace(12, speed.max() + 2, 24)
    power = ceiling * np.clip((speed + rng.normal(0, 1, 4024) - 3) / 9, 0, 1) ** 2
    forecast = tercet.forecast(frame(power, "h", ahead=24, speed=speed), level=[80, 99])
    assert forecast.iloc[:, 1:].max(axis=None) == ceiling


def test_wind_power_never_exceeds_its_capacity(shared):
    table = pd.read_parquet(shared / "suite" / "wind.parquet")
    scored = tercet.backtest(tercet.Zoo(24), table, 3, step=500, level=[95], known=["speed", "u", "v"]).forecasts
    assert scored["forecast-hi-95"].max() <= 1


@pytest.mark.parametrize("y", [[0, 4, 6], [0, 2, 3], [220, 11, 11], [783, 0, 19920]])
def test_three_rows_give_no_trend_though_a_filter_meets_the_last_exactly(y):
    forecast = tercet.forecast(np.array(y, float), 12)
    assert forecast["forecast"].max() <= max(y)
    assert forecast["forecast-hi-80"].max() <= 6 * max(y)
