"""Scales, and terms beyond the values that they were fitted on."""

import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, wander


@pytest.mark.parametrize(("rows", "freq"), [(11001, "B"), (900, "W"), (400, "MS")])
def test_bands_follow_the_level_of_a_price_that_grew_a_thousandfold(rows, freq):
    walk = np.random.default_rng(rows).normal(0, 0.03, rows).cumsum()
    y = 0.1 * np.exp(walk - np.linspace(0, walk[-1] - 7, rows))
    forecast = tercet.forecast(frame(y, freq, "1981-01-01"), 1).iloc[0]
    width = forecast["forecast-hi-80"] - forecast["forecast-lo-80"]
    assert width == pytest.approx(y[-1] * 2 * 1.2816 * 0.03, rel=0.3)


@pytest.mark.parametrize(("power", "scale"), [(1, "linear"), (0, "log")])
def test_a_clear_case_gets_a_plain_scale(power, scale):
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    linear = 0.5 * x + 0.5 * wander(rng, 1500, 0.95) + 0.05 * rng.normal(size=1500)
    table = frame(5 + linear if power else np.exp(5 + linear), ahead=3, x=x)
    assert set(tercet.Zoo(effects=False).fit(table).situations()["scale"]) == {scale}


def test_a_chosen_scale_does_not_explode_beyond_the_data():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 3, 1500), 3, 3.25, 3.5, 3.75]
    table = frame(np.exp(x + rng.normal(0, 0.03, len(x))), ahead=4, x=x)
    rises = np.diff(tercet.forecast(table, effects=False)["forecast"])
    assert (rises > 2).all()
    assert rises[2] < 1.15 * rises[1]


@pytest.mark.filterwarnings("ignore:.* far outside")
def test_a_term_that_rests_on_few_rows_flattens_and_widens_the_band():
    rng = np.random.default_rng(0)
    rain = np.r_[(rng.random(1500) < 0.01) * rng.uniform(0.5, 1, 1500), 1, 10, 100]
    table = frame(100 + 8 * rain + rng.normal(size=len(rain)), ahead=3, rain=rain)
    forecast = tercet.forecast(table, effects=False, scale="linear")
    assert forecast["forecast"][0] == pytest.approx(108, abs=2)
    assert forecast["forecast"][1:].between(108, 130).all()
    widths = forecast["forecast-hi-80"] - forecast["forecast-lo-80"]
    assert widths[1] > 5 * widths[0]


def test_a_few_rows_show_no_bend():
    sales = [13, 18, 19, 16, 11, 10, 14, 11, 11, 32, 33, 14, 12, 14]
    assert set(tercet.Zoo(28).fit(frame(sales)).situations()["scale"]) == {"linear"}


@pytest.mark.filterwarnings("ignore:.* far outside")
def test_limits_survive_saving(tmp_path):
    rng = np.random.default_rng(0)
    x = np.r_[rng.random(1300), 5]
    zoo = tercet.Zoo(effects=False).fit(frame(100 + 3 * x + rng.normal(size=len(x)), ahead=1, x=x))
    zoo.save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").predict(), zoo.predict())
