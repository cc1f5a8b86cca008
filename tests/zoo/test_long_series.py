"""A long series is searched on part of its old rows, and on all of its latest."""

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, load

ROWS = 24 * 1340
RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=ROWS + 4), RNG.normal(size=ROWS + 4)
IS_LATE = np.arange(ROWS + 4) >= ROWS - 24 * 40


def test_backtest_windows_equal_separate_fits():
    table = load(1300, ahead=0)
    result = tercet.backtest(tercet.Zoo(24, holiday="holiday"), table, 4, step=24 * 9, known=["temperature", "holiday"])
    assert result.forecasts["cutoff"].nunique() == 4
    for cutoff, window in result.forecasts.groupby("cutoff"):
        future = table[table["ds"] > cutoff].head(24).drop(columns="y")
        alone = tercet.forecast(table[table["ds"] <= cutoff], 24, future, holiday="holiday")
        np.testing.assert_array_equal(window[alone.columns[1:]], alone[alone.columns[1:]])


def test_the_latest_rows_move_the_coefficients():
    def slope(y):
        return tercet.Zoo(1).fit(frame(y, "h", ahead=4, x=X)).terms().set_index("term").loc["x", "coefficient"]

    assert slope(2 * X + NOISE) == pytest.approx(2, abs=0.05)
    assert 2.07 < slope((2 + IS_LATE) * X + NOISE) < 3


def test_a_column_that_varies_only_in_the_latest_rows_is_used():
    strike = IS_LATE & (X > 0)
    forecast = tercet.forecast(frame(50 - 2 * strike + NOISE, "h", ahead=4, strike=strike))
    np.testing.assert_allclose(forecast["forecast"], 50 - 2 * strike[-4:], atol=0.5)


def test_a_constant_that_ends_in_the_latest_rows_is_not_forecast():
    forecast = tercet.forecast(frame(IS_LATE * (50 + NOISE), "h"), 4)
    np.testing.assert_allclose(forecast["forecast"], 50, atol=3)


def test_a_new_relation_in_the_latest_rows_is_searched_for():
    sky = pd.Categorical(np.where(IS_LATE & (X > 0), "storm", np.where(X < -1, "rain", "sun")))
    forecast = tercet.forecast(frame(50 + 20 * (sky == "storm") + NOISE, "h", ahead=4, sky=sky))
    assert (sky[-4:] == "storm").any()
    np.testing.assert_allclose(forecast["forecast"], 50 + 20 * (sky[-4:] == "storm"), atol=2)
