"""Every SIMD path that the CPU supports gives what the portable one does.

The path is chosen once in a process, so each runs this file as a script.
"""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import tercet
from tercet import _core, kernels

TERMS = ["a(t-3)", "max(0, a(t) - 0.5)", "(a(t) - 1) × b(t-1)", "SMA_a(t, w=7)", "EMA_b(t-1, w=5)"]
# The largest difference between two paths, as a share of the largest value.
TOLERANCES = {
    "draws": 0,
    "distances": 1e-13,
    "features": 1e-12,
    "least_squares": 1e-12,
    "dependence": 1e-10,
    "gram": 1e-5,
    "tetragon": 1e-8,
    "chronoepilogi": 1e-9,
}
# The Zoo searches in single precision, so a near tie between two terms may fall the other way.
SHARE_OF_ZOO_ERROR = 0.1


def kernel_results():
    # Odd sizes leave a remainder after the last whole vector.
    rows = np.random.default_rng(0).normal(size=(101, 23))
    fit = kernels.IncrementalLeastSquares(rows[:, 0])
    for column in rows.T[1:]:
        fit.add(column)
    fit.remove(3)
    distances = [kernels.pairwise_distances(rows, metric) for metric in _core.METRICS]
    return {
        "draws": [kernels.sample_truncated(distr, [-40, -8, 1], 1, 333, df=3) for distr in _core.DISTRIBUTIONS],
        "distances": [matrix / matrix.max() for matrix in distances],
        "features": kernels.feature_matrix({"a": rows[:, 0], "b": rows[:, 1]}, TERMS)[10:],
        "least_squares": np.r_[fit.coefficients(), fit.residuals()],
        "dependence": [
            kernels.partial_correlation(rows[:, 0], rows[:, 1], rows[:, 2:7]),
            kernels.mixed_type_test(rows[:, 0], rows[:, 1] > 0, rows[:, 2], categorical=[True, False]),
        ],
        "gram": kernels.gram_matrix(rows, np.abs(rows[:, 0])),
    }


def algorithm_results():
    rng = np.random.default_rng(1)
    series = rng.normal(size=(23, 701))
    counts = rng.poisson(np.exp(1 + 0.4 * np.roll(series[3], 2) - 0.3 * np.roll(series[11], 5)))
    table = {f"x{place}": values for place, values in enumerate(series)} | {"copy": 2 * series[3], "y": counts}
    found = tercet.ChronoEpilogi(table, "y", "FBEV", default_max_lag=7, target_type="count").fit().summary()
    load = tercet.datasets.synthetic_load(days=200, ahead=0)
    panel = tercet.datasets.synthetic_load(days=9, ahead=0, series=30).select("unique_id", "ds", "y")
    zoo = tercet.Zoo(horizon=24, known=["temperature"], holiday="holiday")
    forecasts = [tercet.backtest(zoo, load, windows=7), tercet.backtest(tercet.Zoo(horizon=24), panel, windows=1)]
    return {
        "tetragon": tercet.forecast(series.ravel()[:2323].cumsum(), 11, model="tetragon", n_sample=60).drop("ds"),
        "chronoepilogi": found["log_p_value"],
        "selected": found["member"].to_list(),
        "zoo": pl.concat(each.forecasts.select("y", "^forecast.*$") for each in forecasts),
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    @cache
    def on(path):
        file = tmp_path_factory.mktemp(path) / "results.npz"
        subprocess.run([sys.executable, __file__, file], env=os.environ | {"TERCET_SIMD": path}, check=True)
        with np.load(file) as saved:
            assert saved["path"] == path
            return dict(saved)

    return on


vector_paths = pytest.mark.parametrize("path", _core.simd_paths()[1][1:])


@vector_paths
@pytest.mark.parametrize(("name", "tolerance"), TOLERANCES.items())
def test_the_paths_agree(results, path, name, tolerance):
    expected = results("portable")[name]
    assert np.isfinite(expected).all()
    assert_allclose(results(path)[name], expected, rtol=0, atol=tolerance * np.abs(expected).max())


@vector_paths
def test_the_same_series_are_selected(results, path):
    assert results(path)["selected"].tolist() == results("portable")["selected"].tolist()
    assert set(results(path)["selected"]) >= {"x3", "copy", "x11"}


@vector_paths
def test_the_zoo_differs_by_a_small_share_of_its_error(results, path):
    (actual, *expected), (_, *found) = results("portable")["zoo"].T, results(path)["zoo"].T
    differences = np.abs(np.subtract(found, expected)).mean(axis=1)
    assert differences.max() <= SHARE_OF_ZOO_ERROR * np.abs(actual - expected[0]).mean()


if __name__ == "__main__":
    np.savez(sys.argv[1], path=_core.simd_paths()[0], **kernel_results(), **algorithm_results())
