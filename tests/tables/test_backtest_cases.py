"""The stamps and values that users bring, through a backtest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tercet

from .samples import days, panel, series, shuffled, stamps


def autumn():
    return series(pd.date_range(end="2024-10-27 06:00", periods=400, freq="h", tz="Europe/Berlin", unit="us"))


def export():
    sales = np.random.default_rng(0).poisson(0.8, 240)
    return panel(a=days(), b=days()).assign(y=sales + (np.arange(240) % 120 > 110)).query("y > 0")


CASES = {
    "zoned": lambda: (autumn(), {}),
    "utc": lambda: (autumn().assign(ds=autumn().ds.dt.tz_convert("UTC")), {"tz": "Europe/Berlin"}),
    "month ends": lambda: (series(stamps("2010-01-01", 100, "ME"))[::-1], {}),
    "business days": lambda: (series(stamps("2024-01-01", 123, "B")).drop(index=[14, 35]), {}),
    "opening hours": lambda: (shuffled(series(stamps("2024-01-01 09:00", 300, "bh"))), {}),
    "dates": lambda: (series(days().ds.dt.date), {}),
    "text": lambda: (series(stamps("2010-01-01", 100, "MS").strftime("%Y-%m")), {}),
    "numbers": lambda: (series(5 * np.arange(100)), {}),
    "copies": lambda: (pd.concat([days(), days()[50:]]), {}),
    "export": lambda: (export(), {"missing_rows": "zero"}),
    "blanks": lambda: (days().assign(y=days().y.mask(days().index.isin([0, 1, 40, 41]))), {}),
    "tiny": lambda: (days().assign(y=days().y * 1e-9), {}),
}


@pytest.mark.parametrize("case", CASES)
def test_a_window_is_the_forecast_from_its_cutoff(forecast, case):
    table, options = CASES[case]()
    model = {"zoo": tercet.Zoo, "tetragon": tercet.Tetragon}[forecast.model](horizon=6, **options)
    window = forecast.kind.back(tercet.backtest(model, forecast.kind.of(table), windows=1).forecasts)
    cutoff = window.cutoff[0].date() if case == "dates" and forecast.kind.name == "polars" else window.cutoff[0]
    expected = forecast(table[table.ds <= cutoff], 6, **options)
    assert list(window.ds) == list(expected.ds)
    assert_array_equal(window.forecast, expected.forecast)


def test_local_stamps_without_a_zone(kind):
    local = autumn().assign(ds=autumn().ds.dt.tz_localize(None))
    window = kind.back(tercet.backtest(tercet.Zoo(horizon=8, tz="Europe/Berlin"), kind.of(local), windows=1).forecasts)
    assert (list(window.ds), list(window.y)) == (list(local.ds[-8:]), list(local.y[-8:]))
