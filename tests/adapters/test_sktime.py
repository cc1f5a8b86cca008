import numpy as np
import pandas as pd
import pytest

import tercet
from cluster.cases import days, number, panel, step

pytest.importorskip("sktime")

from sktime.forecasting.base import ForecastingHorizon
from sktime.utils.estimator_checks import check_estimator

from tercet.adapters.sktime import TetragonForecaster, ZooForecaster

forecasters = pytest.mark.parametrize(
    ("forecaster", "model"), [(ZooForecaster, "zoo"), (TetragonForecaster, "tetragon")]
)


def indexed(table):
    return table.set_index(["unique_id", "ds"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("forecaster", [ZooForecaster, TetragonForecaster])
def test_sktimes_own_checks_pass(forecaster):
    results = check_estimator(forecaster, verbose=False)
    assert len(results) > 100
    assert {name: result for name, result in results.items() if result != "PASSED"} == {}


@forecasters
def test_a_panel_gets_tercets_own_forecasts_and_quantiles(forecaster, model):
    table = panel(stamps=days())
    expected = indexed(tercet.forecast(table, 3, model=model))
    fitted = forecaster().fit(indexed(table), fh=[1, 2, 3])
    np.testing.assert_array_equal(fitted.predict()["y"], expected["forecast"])
    assert fitted.predict().index.equals(expected.index)
    quantiles = fitted.predict_quantiles(alpha=[0.1, 0.5, 0.9])
    np.testing.assert_array_equal(quantiles, expected[["forecast-lo-80", "forecast", "forecast-hi-80"]])


@forecasters
def test_targets_and_series_keep_their_places(forecaster, model):
    table = panel(11, days())
    table = table.assign(unique_id=10 - number(table), y=1000.0 * (10 - number(table)), a=-5.0)
    table = table[(table["unique_id"] != 4) | (step(table) < 58)]
    result = forecaster().fit(indexed(table).sort_index()).predict([2, 5])
    assert result.index.tolist() == [(series, days(65)[at]) for series in range(11) for at in (61, 64)]
    np.testing.assert_allclose(result["y"], 1000 * result.index.get_level_values(0), atol=1e-6)
    np.testing.assert_allclose(result["a"], -5)


@pytest.mark.parametrize("fh", [[1, 2, 3, 4], [2, 4]])
def test_predictors_are_used(fh):
    rng, index = np.random.default_rng(0), pd.period_range("2020-01-01", periods=204, freq="D")
    X = pd.DataFrame({"price": rng.normal(size=204), "sky": rng.choice(["rain", "sun"], 204)}, index)
    y = 50 + 10 * X["price"] + 8 * (X["sky"] == "sun") + rng.normal(0, 0.1, 204)
    fitted, ahead = ZooForecaster().fit(y[:200], X[:200], fh), 199 + np.array(fh)
    np.testing.assert_allclose(fitted.predict(X=X.iloc[ahead]), y.iloc[ahead], atol=1)
    assert {"price", "sky"} <= set(fitted.model_.importance()["column"])
    assert fitted.predict().between(30, 80).all()


@forecasters
def test_an_update_moves_the_origin_and_refits_only_if_asked(forecaster, model):
    y = pd.Series(np.random.default_rng(0).normal(size=120).cumsum())
    fitted = forecaster().fit(y[:100], fh=[1])
    first = fitted.model_
    moved = fitted.update(y[100:] + 5, update_params=False).predict()
    assert fitted.model_ is first
    assert moved.index.tolist() == [120]
    assert moved[120] == pytest.approx(y[119] + 5, abs=3)
    assert fitted.update(y[100:]).model_ is not first
    pd.testing.assert_series_equal(fitted.predict(), forecaster().fit(y, fh=[1]).predict())


@forecasters
def test_weekdays_with_a_gap_need_no_frequency(forecaster, model):
    stamps = pd.bdate_range("2024-01-01", periods=103)
    y = pd.Series(stamps.day_of_week.to_numpy(float), stamps)
    result = forecaster().fit(y[:100].drop(stamps[40]), fh=[1, 3]).predict()
    pd.testing.assert_series_equal(result, y.iloc[[100, 102]], atol=0.1, check_freq=False)


# sktime counts the steps to absolute stamps in periods, which have no zone.
@pytest.mark.filterwarnings("ignore:Converting to PeriodArray")
def test_an_absolute_horizon_in_a_zone():
    stamps = days(24 * 8, "2024-03-24", freq="h", tz="Europe/Berlin")
    y = pd.Series(stamps.hour.to_numpy(float), stamps)
    result = ZooForecaster().fit(y[:-6]).predict(ForecastingHorizon(stamps[-6:], is_relative=False))
    assert result.index.equals(stamps[-6:])
    np.testing.assert_array_equal(result, tercet.forecast(y[:-6], 6)["forecast"])
