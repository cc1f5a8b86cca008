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
    assert term in set(tercet.Zoo(31, effects=False).fit(table[:-31]).terms()["term"])
    values = tercet.kernels.feature_matrix(table[["y"]], [term], time=table["ds"])[:-1, 0]
    np.testing.assert_array_equal(values, marked[:-1])


@pytest.mark.parametrize("before", [0, 100])
def test_predict_follows_a_level_that_had_never_moved(before):
    noise = np.random.default_rng(0).normal(size=460)
    table = frame(np.r_[before + bool(before) * noise[:400], 120 + noise[400:]])
    zoo = tercet.Zoo(3).fit(table[:400])
    terms = zoo.terms()
    np.testing.assert_allclose(zoo.predict(table)["forecast"], 120, atol=3)
    assert zoo.terms().equals(terms)


def test_a_clean_weekly_pattern_has_few_anomalies():
    y = np.tile(10.0 * np.arange(1, 8), 60) + np.random.default_rng(0).normal(0, 0.1, 420)
    assert len(tercet.Zoo(1).fit(frame(y)).anomalies()) <= 8


def hourly(days):
    """Two clean cycles, and the same with noise."""
    hours = np.arange(24 * days)
    truth = 100 + 20 * np.sin(hours * np.pi / 12) - 15 * (hours // 24 % 7 > 4)
    return truth, truth + np.random.default_rng(0).normal(size=len(hours))


@pytest.mark.parametrize("days", [60, 366])
@pytest.mark.parametrize("outage", [slice(-192, -168), slice(-192, -186), slice(-25, -24)])
@pytest.mark.filterwarnings("ignore:.* set aside")
def test_an_outage_is_not_replayed(days, outage):
    truth, y = hourly(days)
    y[outage] = 0
    forecast = tercet.forecast(frame(y, "h", "2024-01-01", ahead=24))["forecast"]
    assert np.abs(forecast - truth[-24:]).mean() < 3


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.filterwarnings("ignore:.* far outside")
def test_a_predictor_that_does_not_matter_is_not_extrapolated(seed):
    (truth, y), rng = hourly(60), np.random.default_rng(seed)
    rain = (rng.random(len(y)) < 0.1) * rng.exponential(0.3, len(y))
    rain[-24:] = 20
    forecast = tercet.forecast(frame(y, "h", "2024-01-01", ahead=24, rain=rain))["forecast"]
    assert np.abs(forecast - truth[-24:]).max() < 6


@pytest.mark.filterwarnings("ignore:.* far outside")
def test_a_predictor_that_matters_is_extrapolated_in_part_and_the_band_holds_the_rest():
    rng = np.random.default_rng(0)
    price = np.r_[rng.random(1500), [2] * 7]
    table = tercet.forecast(frame(30 * price + rng.normal(100, 1, 1507), ahead=7, price=price), level=99)
    # The history ends at 130. The effect goes on for half its range, where a straight line would reach 160.
    np.testing.assert_allclose(table["forecast"], 145, atol=2)
    assert (table["forecast-hi-99"] > 160).all()


@pytest.mark.parametrize(("idle", "selling"), [(200, 30), (600, 100), (2000, 100)])
def test_zeros_before_a_launch_leave_the_band_alone(idle, selling):
    sales = np.random.default_rng(0).poisson(30, (100, selling))
    tables = [tercet.forecast(frame(np.r_[np.zeros(idle), each]), 7) for each in sales]
    means = [table["forecast"].mean() for table in tables]
    assert 21 < np.quantile(means, 0.01) < np.quantile(means, 0.99) < 36
    assert np.mean(means) == pytest.approx(30, abs=1)
    widths = [table["forecast-hi-80"] - table["forecast-lo-80"] for table in tables]
    assert 9 < np.quantile(widths, 0.05) < np.quantile(widths, 0.95) < 28
    assert np.mean(widths) == pytest.approx(2 * 1.28 * 30**0.5, rel=0.25)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_mean_counts_rare_spikes(seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(50, 3, 2160) + 500 * (rng.random(2160) < 0.05)
    assert tercet.forecast(frame(y, "h"), 48, point="mean")["forecast"].mean() == pytest.approx(y.mean(), rel=0.14)


def test_a_gap_since_the_fit_is_no_level_shift():
    (_, y), x = hourly(100), np.random.default_rng(1).normal(size=2400)
    table = frame(y + 10 * np.roll(x, 48), "h", "2024-01-01", x=x)
    zoo = tercet.Zoo(24).fit(table[:2160])
    assert zoo.predict(table[-72:])["ds"].iloc[0] > table["ds"].iloc[-1]


def test_a_renamed_predictor_is_reported():
    table = frame(hourly(20)[1], "h", temp=np.arange(480) % 5)
    with pytest.warns(tercet.TercetWarning, match="'Temp'"):
        tercet.Zoo(2).fit(table).predict(table.rename(columns={"temp": "Temp"}))
