"""Patterns that a person sees at a glance, and so must the Zoo."""

import numpy as np
import pytest

import tercet
from zoo.samples import frame

SEEDS = range(3)


def mean_error(truth, noise, horizon, freq, seed):
    y = truth + np.random.default_rng(seed).normal(0, noise, len(truth))
    forecast = tercet.forecast(frame(y[:-horizon], freq), horizon)["forecast"]
    return np.abs(forecast - truth[-horizon:]).mean()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("days", [800, 1100])
def test_a_yearly_cycle_in_few_years_of_days(days, seed):
    truth = 100 + 50 * np.sin(2 * np.pi * np.arange(days + 365) / 365.25)
    assert mean_error(truth, 5, 365, "D", seed) < 4


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("truth", "noise", "horizon", "freq"),
    [
        (100 * 1.03 ** np.arange(84), 0, 24, "MS"),
        (500 - 4.0 * np.arange(100), 2, 12, "W"),
        (100 + 0.5 * np.arange(1000), 2, 365, "D"),
    ],
)
def test_a_clean_trend_goes_on(truth, noise, horizon, freq, seed):
    assert mean_error(truth, noise, horizon, freq, seed) < 5


@pytest.mark.parametrize("seed", SEEDS)
def test_weekends_stay_in_place_a_month_of_hours_ahead(seed):
    hours = np.arange(2880)
    truth = 100 + 30 * np.sin(2 * np.pi * hours / 24) - 20 * (hours // 24 % 7 > 4) + 0.02 * hours
    assert mean_error(truth, 2, 720, "h", seed) < 3


@pytest.mark.parametrize(("date", "term"), [(25, "DoM(t) = 25"), (-1, "DoM(t+1) = 1")])
def test_a_day_of_the_month(date, term):
    table = frame(np.zeros(760))
    marked = table["ds"].dt.is_month_end if date < 0 else table["ds"].dt.day == date
    table["y"] = np.random.default_rng(0).poisson(100 + 400 * marked)
    zoo = tercet.Zoo(31).fit(table[:-31])
    np.testing.assert_allclose(zoo.predict()["forecast"], 100 + 400 * marked[-31:], rtol=0.15)
    assert term in set(zoo.terms()["term"])
    values = tercet.kernels.feature_matrix(table[["y"]], [term], time=table["ds"])[:-1, 0]
    np.testing.assert_array_equal(values, marked[:-1])


@pytest.mark.parametrize("before", [0, 100])
def test_predict_follows_a_level_that_had_never_moved(before):
    noise = np.random.default_rng(0).normal(size=460)
    table = frame(np.r_[before + bool(before) * noise[:400], 120 + noise[400:]])
    zoo = tercet.Zoo(3).fit(table[:400])
    terms = zoo.terms()
    with pytest.warns(tercet.TercetWarning, match="far outside"):
        np.testing.assert_allclose(zoo.predict(table)["forecast"], 120, atol=3)
    assert zoo.terms().equals(terms)


def test_a_clean_weekly_pattern_has_few_anomalies():
    y = np.tile(10.0 * np.arange(1, 8), 60) + np.random.default_rng(0).normal(0, 0.1, 420)
    assert len(tercet.Zoo(1).fit(frame(y)).anomalies()) <= 8
