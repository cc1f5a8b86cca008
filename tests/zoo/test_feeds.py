"""Feeds with holes, and plants whose capacity changes."""

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, load, wander


def width(forecast):
    return forecast["forecast-hi-80"] - forecast["forecast-lo-80"]


@pytest.mark.parametrize("hole", [slice(-20, -18), slice(-18, -6)])
def test_a_hole_in_the_weather_makes_no_jump(hole):
    table = load(200)
    holed = table.copy()
    holed.loc[holed.index[hole], "temperature"] = np.nan
    whole, bridged = (tercet.forecast(each, holiday="holiday")["forecast"] for each in (table, holed))
    np.testing.assert_allclose(bridged, whole, rtol=0.04)


def test_a_column_that_ends_early_fades_and_widens_the_band():
    rng = np.random.default_rng(0)
    temp = np.r_[15 + 5 * wander(rng, 730, 0.9), np.full(5, 25), np.full(9, np.nan)]
    table = frame(100 + 5 * temp + rng.normal(0, 2, 744), ahead=14, temp=temp)
    forecast = tercet.forecast(table, 14)
    assert forecast["forecast"].diff().abs().max() < 25
    assert width(forecast)[8:].min() > 3 * width(forecast)[:5].max()


def test_a_capacity_is_as_good_as_dividing_by_hand():
    rng = np.random.default_rng(0)
    speed = wander(rng, 3000, 0.9)
    share, capacity = 1 / (1 + np.exp(-2 * speed - rng.normal(0, 0.3, 3000))), np.where(np.arange(3000) < 2300, 40, 80)
    table = frame(share * capacity, "h", ahead=24, speed=speed, size=capacity)
    zoo = tercet.Zoo(capacity="size").fit(table)
    by_hand = tercet.forecast(frame(share, "h", ahead=24, speed=speed))
    np.testing.assert_allclose(zoo.predict()["forecast"], 80 * by_hand["forecast"], atol=0.5)
    assert zoo.predict(level=[99])["forecast-hi-99"].max() <= 80
    for by in ("term", "column"):
        np.testing.assert_allclose(zoo.explain(by=by).groupby("ds")["contribution"].sum(), zoo.predict()["forecast"])
    pd.testing.assert_series_equal(zoo.history()["y"], table["y"].dropna())
