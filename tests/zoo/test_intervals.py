"""Bands against known noise: a band's true coverage is computed, not sampled."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tercet
from zoo.samples import frame, wander

LEVELS = [50, 80, 95]


def panel(y, freq):
    series, rows = y.shape
    stamps = np.tile(pd.date_range("2000-01-03", periods=rows, freq=freq), series)
    return pd.DataFrame({"unique_id": np.arange(series).repeat(rows), "ds": stamps, "y": y.ravel()})


def coverages(forecast, truth):
    return [
        100 * np.mean(truth.cdf(forecast[f"forecast-hi-{at}"]) - truth.cdf(forecast[f"forecast-lo-{at}"]))
        for at in LEVELS
    ]


@pytest.mark.parametrize("noise", [stats.norm, stats.laplace, stats.gumbel_r])
@pytest.mark.parametrize(
    ("freq", "rows", "season", "series"), [("h", 7200, 24, 6), ("D", 1000, 7, 40), ("MS", 120, 12, 300)]
)
def test_bands_hold_their_share_of_seasonal_noise(noise, freq, rows, season, series):
    signal = 100 + 8 * np.sin(2 * np.pi * np.arange(rows + season) / season)
    y = signal[:rows] + noise.rvs(size=(series, rows), random_state=1)
    forecast = tercet.forecast(panel(y, freq), season, level=LEVELS)
    # Ten seasons cannot show that errors will not grow with the step, nor all of a sharp peak.
    slack = 3.5 if noise is stats.laplace and rows == 120 else 2
    np.testing.assert_allclose(coverages(forecast, noise(np.tile(signal[rows:], series))), LEVELS, atol=slack)


@pytest.mark.parametrize(("rows", "series"), [(200, 200), (3000, 30)])
def test_bands_widen_as_a_random_walk_does(rows, series):
    y = 1000 + np.random.default_rng(2).normal(size=(series, rows)).cumsum(axis=1)
    forecast = tercet.forecast(panel(y, "D"), 14, level=LEVELS)
    truth = stats.norm(y[:, -1].repeat(14), np.tile(np.sqrt(np.arange(1, 15)), series))
    np.testing.assert_allclose(coverages(forecast, truth), LEVELS, atol=2)


def widths(table, horizon, **options):
    forecast = tercet.forecast(table, horizon, **options)
    return (forecast["forecast-hi-80"] - forecast["forecast-lo-80"]).to_numpy()


def test_bands_follow_the_time_of_day():
    hours = np.arange(24 * 300) % 24
    y = 100 + 20 * np.sin(hours * np.pi / 12) + np.where(hours < 12, 1, 4) * np.random.default_rng(0).normal(size=7200)
    found = widths(frame(y, "h"), 24)
    assert found[12:].mean() / found[:12].mean() == pytest.approx(4, rel=0.2)


def test_bands_follow_recent_volatility():
    rng = np.random.default_rng(0)
    y = 100 + np.where(np.arange(3000) // 150 % 2, 4, 1) * rng.normal(size=3000)
    assert widths(frame(y), 1)[0] > 2.5 * widths(frame(y[:-150]), 1)[0]


def test_bands_follow_the_level():
    rng = np.random.default_rng(0)
    x = np.r_[wander(rng, 3000, 0.2), -1.5, 1.5]
    low, high = widths(frame(np.exp(0.6 * x) * (1 + 0.1 * rng.normal(size=3002)), ahead=2, x=x), 2)
    assert high > 3 * low
