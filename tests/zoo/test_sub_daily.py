"""Data with several steps a day: robust terms, and forecasts that are smooth through the day."""

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, wander


@pytest.mark.parametrize("seed", range(2))
def test_a_job_that_runs_in_most_hours_is_forecast_at_its_usual_size(seed):
    rng, rows = np.random.default_rng(seed), 288 * 16
    runs = np.arange(rows) % 12 == 3
    y = 30 + 60 * runs * (rng.random(rows) < 0.8) + rng.normal(size=rows)
    forecast = tercet.forecast(frame(y[:-48], "5min"), 48)["forecast"]
    assert np.abs(forecast - (30 + 60 * runs[-48:])).mean() < 1


def test_a_monday_follows_the_latest_working_days():
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-02", periods=302)
    working, off = (wander(rng, len(days), 0.97) for _ in range(2))
    level = np.where(days.day_of_week < 5, working, off)
    truth = 100 + np.outer(10 + 3 * level, np.sin(np.arange(24) * np.pi / 12)).ravel()
    table = frame(truth + rng.normal(0, 0.3, len(truth)), "h", "2023-01-02", ahead=24)
    terms = tercet.Zoo(scale="linear").fit(table).terms().query("time_of_day == '06:00'")
    assert terms["term"].iloc[0].startswith("LikeDays_y(t-24"), terms


@pytest.mark.parametrize("days", [50, 300])
def test_neighbouring_times_of_day_have_no_steps_between_them(days):
    rng, hours = np.random.default_rng(days), np.arange(48 * days) / 2
    temp = 20 + 5 * np.sin(hours * np.pi / 12) + 4 * np.convolve(wander(rng, len(hours), 0.99), np.ones(8) / 8, "same")
    noise = 20 * wander(rng, len(hours), 0.98)
    y = 1000 + 100 * np.sin(hours * np.pi / 12 - 1) + 15 * np.maximum(0, temp - 20) + noise
    forecast = tercet.forecast(frame(y, "30min", ahead=48, temp=temp))["forecast"]
    assert np.abs(np.diff(forecast, 2)).mean() < np.abs(np.diff(y[-48:], 2)).mean()


def test_one_time_of_day_may_differ_from_its_neighbours():
    rng, hours = np.random.default_rng(0), np.arange(24 * 200) % 24
    x = rng.normal(size=len(hours))
    x[-24:] = 1.5
    truth = 100 + 10 * np.sin(hours * np.pi / 12) + np.where(hours == 9, 12, 2) * x
    forecast = tercet.forecast(frame(truth + rng.normal(size=len(x)), "h", ahead=24, x=x))["forecast"]
    np.testing.assert_allclose(forecast, truth[-24:], atol=1.5)


@pytest.mark.parametrize(("freq", "rows"), [("h", 24 * 42), ("h", 250), ("h", 30_000), ("D", 200), ("D", 1200)])
def test_one_more_row_moves_no_forecast_by_more_than_the_noise(freq, rows):
    steps, season = np.arange(rows + 12), 24 if freq == "h" else 7
    y = 100 + 20 * np.sin(2 * np.pi * steps / season) + np.random.default_rng(rows).normal(0, 3, len(steps))
    ends = range(rows - 1, rows + 2)
    forecasts = [tercet.forecast(frame(y[:end], freq), rows + 12 - end)["forecast"].tail(10) for end in ends]
    assert np.abs(np.diff(forecasts, axis=0)).max() < 3


def victoria(shared, cutoff, steps):
    """The forecast and the actual load of the last day among these steps."""
    table = pd.read_parquet(shared / "suite" / "vic_load.parquet")
    known = table["ds"] <= pd.Timestamp(cutoff, tz=table["ds"].dt.tz)
    ahead = table[~known].head(steps)
    forecast = tercet.forecast(table[known], future=ahead.drop(columns="y"), holiday="holiday")["forecast"]
    return forecast.to_numpy()[-48:], ahead["y"].to_numpy()[-48:]


def test_a_record_heatwave_does_not_run_away(shared):
    forecast, actual = victoria(shared, "2014-01-15 09:30", 76)
    assert forecast.max() == pytest.approx(actual.max(), rel=0.15)


def test_an_ordinary_day_is_about_as_smooth_as_the_load(shared):
    forecast, actual = (np.abs(np.diff(day[16:40], 2)).mean() for day in victoria(shared, "2014-05-13 23:30", 48))
    assert forecast < 2 * actual
