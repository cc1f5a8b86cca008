import numpy as np
import pandas as pd
import pytest

import tercet
from cluster.cases import days, number, panel, step

pytest.importorskip("sktime")

from sktime.forecasting.base import ForecastingHorizon
from sktime.forecasting.reconcile import ReconcilerForecaster
from sktime.utils.estimator_checks import check_estimator

from tercet.adapters.sktime import TetragonForecaster, ZooForecaster
from tercet.forecasting import make_model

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
    own = tercet.forecast(table, 3, model=model, level=[], quantiles=[0.1, 0.5, 0.9])
    np.testing.assert_allclose(quantiles, own.filter(like="-q-"), rtol=1e-12)


@forecasters
def test_targets_and_series_keep_their_places(forecaster, model):
    table = panel(11, days())
    table = table.assign(unique_id=10 - number(table), y=1000.0 * (10 - number(table)), a=-5.0)
    table = table[(table["unique_id"] != 4) | (step(table) < 58)]
    result = forecaster().fit(indexed(table).sort_index()).predict([2, 5])
    assert result.index.tolist() == [
        (series, days(65)[at - 2 * (series == 4)]) for series in range(11) for at in (61, 64)
    ]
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
def test_an_update_moves_the_origin_and_refreshes_the_model_only_if_asked(forecaster, model):
    y = pd.Series(np.random.default_rng(0).normal(size=120).cumsum())
    fitted = forecaster().fit(y[:100], fh=[1])
    first = fitted.model_
    moved = fitted.update(y[100:] + 5, update_params=False).predict()
    assert fitted.model_ is first
    assert moved.index.tolist() == [120]
    assert moved[120] == pytest.approx(y[119] + 5, abs=3)
    assert fitted.update(y[100:]).model_ is not first
    table = pd.DataFrame({"ds": y.index, "y": y})
    expected = make_model(model, horizon=1).fit(table[:100]).update(table[100:]).predict()
    np.testing.assert_allclose(fitted.predict(), expected["forecast"])


def lagged_prices(rows=204):
    index = pd.period_range("2020-01-01", periods=rows, freq="D")
    X = pd.DataFrame({"price": np.random.default_rng(0).normal(size=rows)}, index)
    return 50 + 10 * X["price"].shift(fill_value=0), X


@pytest.mark.parametrize("rows_at_fit", [200, 204])
def test_rows_of_x_between_the_steps_are_used(rows_at_fit):
    y, X = lagged_prices()
    fitted = ZooForecaster().fit(y[:200], X[:rows_at_fit], fh=[2, 4])
    np.testing.assert_allclose(fitted.predict(X=X[200:] if rows_at_fit == 200 else None), y.iloc[[201, 203]], atol=1)


def test_the_zoos_options_reach_it():
    y, X = lagged_prices()
    X = X.assign(broken=np.arange(204) % 10 == 0, size=np.where(np.arange(204) < 200, 1.0, 2.0))
    fitted = ZooForecaster(exclude="broken", capacity="size").fit(y.mask(X["broken"], 0)[:200], X[:200], fh=[2])
    np.testing.assert_allclose(fitted.predict(X=X[200:]), 2 * y.iloc[[201]], rtol=0.03)


@forecasters
def test_in_sample_steps_are_forecast_from_the_rows_before(forecaster, model):
    stamps = pd.date_range("2024-01-01", periods=122)
    pattern = pd.Series(10.0 * stamps.day_of_week, stamps)
    y = pattern[:120] + np.random.default_rng(0).normal(size=120)
    y.iloc[110] += 500
    result = forecaster().fit(y).predict(fh=[-9, -1, 0, 2])
    pd.testing.assert_series_equal(result, pattern.iloc[[110, 118, 119, 121]], atol=8, check_freq=False)
    assert forecaster().fit(y).predict_residuals(y).notna().all()


@forecasters
@pytest.mark.filterwarnings("ignore::Warning:sktime")
def test_sktimes_reconciler_adds_up(forecaster, model):
    table = panel(4, days())
    y = table.assign(region=number(table) % 2).astype({"region": str}).set_index(["region", "unique_id", "ds"])
    y = y.sort_index()
    result = ReconcilerForecaster(forecaster(), method="mint_shrink").fit(y, fh=[1, 2]).predict()["y"]
    leaves = result[result.index.get_level_values(1) != "__total"]
    np.testing.assert_allclose(leaves.groupby(level=2).sum(), result["__total", "__total"])
    np.testing.assert_allclose(leaves, forecaster().fit(y, fh=[1, 2]).predict()["y"], rtol=0.25)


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


@pytest.mark.parametrize("lengths", [(30, 36), (36, 30)])
@pytest.mark.parametrize(
    "stamps", [pd.period_range("2020-01", periods=40, freq="M"), pd.date_range("2020", periods=40), pd.RangeIndex(40)]
)
def test_series_that_end_on_different_dates_each_go_on_from_their_own(stamps, lengths):
    parts = {name: pd.DataFrame({"y": np.arange(40.0)}, stamps) for name in "ab"}
    history = pd.concat({name: parts[name][:rows] for name, rows in zip("ab", lengths, strict=True)})
    expected = pd.concat({name: parts[name][rows : rows + 2] for name, rows in zip("ab", lengths, strict=True)})
    for fitted_for in ([1, 2], None):
        made = ZooForecaster().fit(history, fh=fitted_for).predict([1, 2])
        assert made.index.tolist() == expected.index.tolist()
        np.testing.assert_allclose(made["y"], expected["y"], atol=0.1)
