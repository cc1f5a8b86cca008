"""Wild values, closures, shocks and level shifts, as forecasts of both algorithms show them."""

import numpy as np
import pandas as pd
import pytest

import tercet

MODELS = pytest.mark.parametrize("model", ["zoo", "tetragon"])
WEEK = np.array([1.0, 0.95, 0.95, 1.0, 1.15, 1.3, 0.8])


def seasonal(freq, rows, level=200.0):
    """Stamps, and a mean with the season of their frequency."""
    ds = pd.date_range("2015-01-05", periods=rows, freq=freq)
    shapes = {
        "h": (1 + 0.4 * np.sin(ds.hour * np.pi / 12)) * np.where(ds.day_of_week > 4, 0.8, 1),
        "D": WEEK[ds.day_of_week],
    }
    return ds, level * np.asarray(shapes.get(freq, 1 + 0.2 * np.sin(2 * np.pi * ds.day_of_year / 365.25)))


def noisy(mean, share=0.03, seed=0):
    return mean * (1 + share * np.random.default_rng(seed).standard_normal(len(mean)))


def history(ds, y, ahead=0):
    return pd.DataFrame({"ds": ds, "y": np.asarray(y, float)})[: len(ds) - ahead]


def forecast(ds, y, ahead, **options):
    """The forecast of the last rows from those before, and its band."""
    table = tercet.forecast(history(ds, y, ahead), ahead, **options)
    return (table[name].to_numpy() for name in ("forecast", "forecast-lo-80", "forecast-hi-80"))


def named(ds, y):
    found = tercet.Zoo(1).fit(history(ds, y)).breaks()
    return list(zip(found["kind"], ds.get_indexer(found["ds"]), strict=True))


@MODELS
@pytest.mark.parametrize("factor", [2, 0.5])
@pytest.mark.parametrize(
    ("freq", "rows", "held", "ahead"),
    [("h", 2400, 120, 48), ("D", 1500, 14, 28), ("D", 120, 14, 14), ("W", 260, 14, 13), ("MS", 108, 10, 12)],
)
def test_a_level_shift_lasts(model, factor, freq, rows, held, ahead):
    ds, mean = seasonal(freq, rows)
    mean[-held - ahead :] *= factor
    point, _, _ = forecast(ds, noisy(mean), ahead, model=model)
    np.testing.assert_allclose(point, mean[-ahead:], rtol=0.1)


@MODELS
@pytest.mark.parametrize(
    ("freq", "rows", "shock", "ahead"),
    [("MS", 84, slice(63, 66), 12), ("W", 312, slice(220, 232), 52), ("D", 500, slice(430, 462), 28)],
)
def test_a_shock_does_not_return(model, freq, rows, shock, ahead):
    ds, mean = seasonal(freq, rows)
    mean[shock] *= 0.2
    point, _, _ = forecast(ds, noisy(mean), ahead, model=model)
    np.testing.assert_allclose(point, mean[-ahead:], rtol=0.2)


@MODELS
@pytest.mark.parametrize("wild", [1e4, 0, -999.5])
@pytest.mark.parametrize(("freq", "rows", "back"), [("h", 1200, 20), ("D", 400, 1), ("D", 80, 5), ("MS", 72, 1)])
@pytest.mark.filterwarnings("ignore:.* set aside")
def test_a_wild_value_is_set_aside(model, wild, freq, rows, back):
    ds, mean = seasonal(freq, rows)
    y = noisy(mean)
    y[-12 - back] = wild
    point, low, high = forecast(ds, y, 12, model=model)
    np.testing.assert_allclose(point, mean[-12:], rtol=0.1)
    assert np.max((high - low) / point) < 0.3


@MODELS
@pytest.mark.parametrize(("rate", "order"), [(0.4, 300), (1.5, 1000), (20, 2000)])
def test_a_bulk_order_leaves_the_band_alone(model, rate, order):
    ds, y = pd.date_range("2021", periods=758), np.random.default_rng(0).poisson(rate, 758)
    spoilt = np.where(np.arange(758) == 230, order, y)
    for plain, found in zip(forecast(ds, y, 28, model=model), forecast(ds, spoilt, 28, model=model), strict=True):
        assert found.mean() == pytest.approx(plain.mean(), rel=0.1, abs=0.3)


@MODELS
@pytest.mark.parametrize(("freq", "rate", "idle"), [("D", 5000, 120), ("D", 2, 60), ("W", 40, 16), ("h", 40, 240)])
def test_an_item_that_stopped_selling_stays_at_zero(model, freq, rate, idle):
    ds, mean = seasonal(freq, 900, rate)
    mean[-idle - 14 :] = 0
    point, _, _ = forecast(ds, np.random.default_rng(0).poisson(mean), 14, model=model)
    assert point.max() <= 0.002 * rate


@MODELS
@pytest.mark.parametrize("idle", [slice(100, 170), slice(0, 220), slice(345, 358)], ids=["old", "launch", "lately"])
def test_a_closure_lowers_no_forecast_and_widens_no_band(model, idle):
    ds, y = pd.date_range("2021", periods=393), np.random.default_rng(0).normal(1000, 10, 393)
    y[idle] = 0
    point, low, high = forecast(ds, y, 28, model=model)
    np.testing.assert_allclose(point, 1000, rtol=0.015)
    assert np.max(high - low) < 60


@MODELS
def test_the_band_covers_both_levels_while_a_shift_is_young(model):
    ds, mean = seasonal("D", 407)
    mean[-12:] *= 2
    _, low, high = forecast(ds, noisy(mean), 7, model=model)
    assert (low < 0.6 * mean[-7:]).all()
    assert (high > 0.85 * mean[-7:]).all()


def test_breaks_are_named_in_order():
    ds, mean = seasonal("D", 700)
    y = noisy(mean)
    y[100], y[200], y[290:320] = 3000, 0, 0
    y[430:460] *= 0.4
    y[600:] *= 2
    expected = [("wild value", 100), ("outage", 200), ("closure", 290), ("shock", 430), ("level shift", 600)]
    assert named(ds, y) == expected


@pytest.mark.parametrize(
    "factor",
    [
        lambda ds: 1,
        lambda ds: ds.day_of_week < 5,
        lambda ds: (ds.month > 3) & (ds.month < 11),
        lambda ds: np.where((ds.month == 2) & (ds.day == 14), 5, 1),
        lambda ds: np.where(ds.is_month_end, 4, 1),
        lambda ds: 1 + 9 * np.exp(-(((np.arange(len(ds)) - 700) / 30) ** 2)),
    ],
    ids=["plain", "closed weekends", "off-season", "yearly peak", "month's end", "epidemic"],
)
def test_what_recurs_or_comes_slowly_is_no_break(factor):
    ds, mean = seasonal("D", 1150)
    table = history(ds, noisy(mean * factor(ds)))
    assert tercet.Zoo(1, effects=False).fit(table).breaks().empty


def test_peaks_that_a_flag_explains_are_no_breaks_but_a_glitch_among_them_is():
    rng, ds = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * 60, freq="h")
    match = np.isin(np.arange(len(ds)), 72 * np.arange(1, 20) + rng.integers(0, 24, 19))
    y = 100 * (1 + match) + rng.normal(0, 2, len(ds))
    glitch = np.flatnonzero(match)[9]
    y[glitch] = 1e5
    breaks = tercet.Zoo(1).fit(pd.DataFrame({"ds": ds, "y": y, "match": match})).breaks()
    assert breaks["ds"].tolist() == [ds[glitch]]
