"""Counts, from slow sellers to thousands a day, and targets of two values."""

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame

SEEDS = range(3)


@pytest.mark.parametrize(("freq", "rows", "rate"), [("D", 365, 0.3), ("W", 150, 0.1), ("MS", 60, 0.8)])
def test_slow_sellers_add_up(freq, rows, rate):
    rng = np.random.default_rng(0)
    table = pd.concat(frame(rng.poisson(rate, rows), freq).assign(unique_id=item) for item in range(100))
    assert tercet.forecast(table, 12)["forecast"].mean() == pytest.approx(rate, rel=0.1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("rate", "order"), [(1.5, 1000), (0.4, 250), (30, 20_000)])
def test_a_bulk_order_long_ago_leaves_the_band_alone(rate, order, seed):
    y = np.random.default_rng(seed).poisson(rate, 730)
    y[230] = order
    forecast = tercet.forecast(frame(y), 28)
    assert forecast["forecast"].mean() == pytest.approx(rate, rel=0.35)
    assert forecast["forecast-hi-80"].mean() == pytest.approx(np.quantile(y, 0.9), rel=0.35)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("weeks", "rate", "closed"), [(7, 100, [5, 6]), (60, 8, [0]), (30, 1, [6])])
def test_a_closed_weekday_is_forecast_as_closed(weeks, rate, closed, seed):
    table = frame(np.random.default_rng(seed).poisson(rate, 7 * weeks))
    table.loc[table["ds"].dt.day_of_week.isin(closed), "y"] = 0
    forecast = tercet.forecast(table, 14)
    is_closed = forecast["ds"].dt.day_of_week.isin(closed)
    assert (forecast[is_closed].iloc[:, 1:] == 0).all(axis=None)
    assert forecast["forecast"][~is_closed].mean() == pytest.approx(rate, rel=0.3)


@pytest.mark.parametrize(("freq", "rows", "ahead"), [("MS", 60, 12), ("W", 208, 52)])
def test_an_off_season_is_forecast_as_off(freq, rows, ahead):
    table = frame(np.random.default_rng(0).poisson(200, rows), freq)
    table.loc[table["ds"].dt.month.isin([1, 2, 3, 11, 12]), "y"] = 0
    forecast = tercet.forecast(table, ahead)
    month = forecast["ds"].dt.month
    assert (forecast["forecast"][month.isin([1, 2, 12])] == 0).all()
    assert forecast["forecast"][month.between(5, 9)].between(160, 240).all()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("values", [(0, 1), (1, 2), (-5, 5)])
def test_a_target_of_two_values_gets_a_probability(values, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=1200)
    is_high, (low, high) = x + 0.2 * rng.normal(size=1200) > 0.8, values
    forecast = tercet.forecast(frame(np.where(is_high, high, low), ahead=200, x=x), level=[80, 95])
    assert forecast.iloc[:, 1:].ge(low).all(axis=None)
    assert forecast.iloc[:, 1:].le(high).all(axis=None)
    assert np.mean((forecast["forecast"] > (low + high) / 2) != is_high[-200:]) < 0.1


@pytest.mark.parametrize("late_day", range(7))
def test_one_late_evening_a_week_stays_open(late_day):
    hours = pd.date_range("2021-01-04", periods=8 * 168, freq="h")
    is_open = (hours.hour >= 9) & (hours.hour < np.where(hours.day_of_week == late_day, 21, 18))
    table = pd.DataFrame({"ds": hours, "y": np.random.default_rng(0).poisson(10 * is_open)})
    made = tercet.forecast(table[:-168], 168)["forecast"].to_numpy()
    assert made[is_open[-168:]].min() > 5
    assert made[~is_open[-168:]].max() == 0


@pytest.mark.parametrize("sales", [2, 3])
def test_a_few_orders_do_not_make_an_idle_column_a_cause(sales):
    rng, count, rows = np.random.default_rng(0), 300, 20
    y = np.full((count, rows), np.nan)
    y[:, :12] = rng.permuted(np.tile(np.arange(12) < sales, (count, 1)), axis=1) * rng.integers(10, 20, (count, 12))
    stamps = np.tile(pd.date_range("2020", periods=rows, freq="QS"), count)
    table = pd.DataFrame({"unique_id": np.arange(count).repeat(rows), "ds": stamps, "y": y.ravel()})
    assert tercet.forecast(table.assign(idle=rng.normal(60, 10, y.size)), pool=False)["forecast"].max() < 40


def test_an_idle_column_beyond_its_range_does_not_multiply_noise():
    rng, count, rows = np.random.default_rng(40), 600, 68
    y = np.where(np.arange(rows) < 40, rng.lognormal(2, 1.2, (count, rows)), np.nan)
    stamps = np.tile(pd.date_range("2015", periods=rows), count)
    table = pd.DataFrame({"unique_id": np.arange(count).repeat(rows), "ds": stamps, "y": y.ravel()})
    made = tercet.forecast(table.assign(idle=rng.standard_t(4, y.size)), pool=False)
    assert (made["forecast"].to_numpy().reshape(count, -1).max(axis=1) < 4 * np.nanmax(y, axis=1)).all()


def test_a_quiet_day_is_not_closed_by_chance():
    days = pd.date_range("2021-01-04", periods=196)
    y = np.random.default_rng(0).poisson(np.where(days.day_of_week == 6, 0.4, 20), (100, 196))
    table = pd.DataFrame({"unique_id": np.arange(100).repeat(196), "ds": np.tile(days, 100), "y": y.ravel()})
    assert (tercet.forecast(table, 7, pool=False)["forecast"] == 0).sum() <= 5
