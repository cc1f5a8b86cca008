"""Generated cases of trends, seasons, breaks, bands and paths, each with its right result."""

import numpy as np
import pandas as pd
import pytest

import tercet

from .cases import between, days, forecast, near, noisy, panel, under, wandering

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")


def test_disk_that_fills(rng):
    """Three weeks at 5 minutes, one point a day, evenly or in office hours alone. It is forecast for 30 days."""
    ds = pd.date_range("2024-03-04", periods=51 * 288, freq="5min")
    for is_busy in (np.ones(len(ds)), (ds.hour >= 8) & (ds.hour < 18)):
        y = 20 + (rng.exponential(1, len(ds)) * is_busy).cumsum() / (288 * is_busy.mean())
        near(forecast(ds, y, 30 * 288).f.iloc[-1], y[-1], 0.08)


def test_year_ahead_has_no_cliff(rng):
    """Four years of hourly load, forecast for a year. The true daily means move by 3 a week at most."""
    ds = pd.date_range("2020-01-01", periods=5 * 8760, freq="h")
    mean = (
        (100 + 25 * np.cos(2 * np.pi * np.arange(len(ds)) / 8766))
        * (1 + 0.1 * np.sin(2 * np.pi * ds.hour.values / 24))
        * (1 - 0.08 * (ds.day_of_week > 4))
    )
    out = forecast(ds, mean + 4 * wandering(rng, len(ds), 0.995), 8760).f.to_numpy()
    under(pd.Series(out.reshape(-1, 24).mean(axis=1)).diff(7).abs().max(), 9)
    under(np.abs(out - mean[-8760:]).mean(), 4)


def test_long_paths_look_like_the_history(rng):
    """90 days of hourly weather that reverts. The paths' days differ as the history's do, and their means as little."""
    y = 50 + 10 * wandering(rng, 12 * 2160, 0.96)
    paths = (
        tercet.Zoo(2160)
        .fit(pd.DataFrame({"ds": pd.date_range("2020-01-01", periods=len(y), freq="h"), "y": y}))
        .sample(100)
    )
    paths = paths.pivot(index="path", columns="ds", values="value").to_numpy()

    def daily_change(values):
        return np.abs(np.diff(values.reshape(len(values), -1, 24).mean(axis=2))).mean()

    near(daily_change(paths), daily_change(y[None]), 0.3)
    under(paths.mean(axis=1).std(), 3.5)


def test_closed_weekends_in_quarter_hours(rng):
    """A call centre's nights and weekends are exactly 0."""
    ds = pd.date_range("2024-01-01", periods=96 * 7 * 21, freq="15min")
    is_open = (ds.day_of_week < 5) & (ds.hour >= 7) & (ds.hour < 21)
    mean = is_open * 700 * np.exp(-(((ds.hour.values - 13) / 6) ** 2)) * np.repeat(rng.lognormal(0, 0.08, 147), 96)
    under(forecast(ds, rng.poisson(mean), 96 * 7).hi[~is_open[-96 * 7 :]], 0)


def test_december_seen_three_times(rng):
    """Sales double each December. The history ends on 28 November, or on 31 December."""
    for end in ("2024-12-26", "2025-01-28"):
        ds = pd.date_range("2022-01-01", end)
        mean = np.where(ds.month == 12, 200, 100)
        near(forecast(ds, rng.poisson(mean), 28).f.sum(), mean[-28:].sum(), 0.15)


def test_old_bulk_order_and_safety_stock(rng):
    """One order of 74,000, a pause, and then 14 weeks of about 140."""
    y = np.r_[74000, np.zeros(15), rng.poisson(140 * rng.gamma(2, 0.5, 14))]
    table = pd.DataFrame({"ds": pd.date_range("2023-01-02", periods=30, freq="W-MON"), "y": y})
    out = tercet.forecast(table, 4, over="all", quantiles=[0.95], point="mean")
    under([2 * out.forecast[0], out["forecast-q-95"][0]], 3000)


def test_morning_in_the_wrong_unit(rng):
    """The last ten hours of a steady load are a thousand times too large."""
    ds = pd.date_range("2024-01-01", periods=24 * 200 + 34, freq="h")
    mean = 800 + 150 * np.sin(2 * np.pi * (ds.hour.values - 9) / 24)
    y = mean + 20 * wandering(rng, len(ds), 0.9)
    y[-34:-24] *= 1000
    near(forecast(ds, y, 24).f, mean[-24:], 0.2)


def test_stock_out_may_end(rng):
    """An item that has sold 50 a day has sold none for two weeks. The band of week 4 allows for its return."""
    y = np.r_[rng.poisson(50, 486), np.zeros(42)]
    between(forecast(days(528), y, 28).hi.iloc[-1], 25, 80)


def test_rows_add_up_to_the_total(rng):
    """Skewed daily sales, with defaults."""
    out = tercet.forecast(panel(days(300), np.ceil(rng.lognormal(3, 1, (50, 300)))), 28)
    near(out.forecast.mean(), np.exp(3.5) + 0.5, 0.1)


def test_decline_that_turned_to_growth(rng):
    """Four years of decline, then 18 months of steady growth, in monthly data."""
    ds, t = pd.date_range("2018-01-01", periods=78, freq="MS"), np.arange(78)
    mean = np.where(t < 48, 1500 - 12 * t, 924 + 20 * (t - 48)) * (1 + 0.15 * np.sin(2 * np.pi * t / 12))
    near(forecast(ds, noisy(mean, 0.02, rng), 12).f.sum(), mean[-12:].sum(), 0.07)


def test_hourly_job_in_one_day_of_minutes(rng):
    """One day of minutes, with a job in the first five of each hour."""
    ds = pd.date_range("2024-03-04", periods=1560, freq="min")
    mean = np.where(ds.minute < 5, 80, 20)
    near(forecast(ds, mean + rng.normal(0, 2, 1560), 120).f, mean[-120:], 0.2)


def test_paths_of_a_random_walk(rng):
    """The paths of a random walk move by the history's steps, and spread as it would."""
    table = pd.DataFrame({"ds": pd.bdate_range("2020-01-01", periods=1000), "y": 500 + rng.normal(0, 2, 1000).cumsum()})
    paths = tercet.Zoo(60).fit(table).sample(500).pivot(index="path", columns="ds", values="value").to_numpy()
    near([np.diff(paths).std(), paths[:, -1].std()], [2, 2 * 60**0.5], 0.35)
