"""The built-in modules against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from reference.selection import fit, known_classes, lagged, model_test
from tercet import ChronoEpilogi


def mixed_table(kind="continuous", holes=False):
    table, classes = known_classes(403, 7, 3, 1, seed=4, kind=kind)
    rng = np.random.default_rng(0)
    table = table.astype(float).assign(mode=rng.choice(["a", "b", "c"], len(table)), steps=rng.poisson(2, len(table)))
    if holes:
        table = table.mask(rng.random(table.shape) < 0.015)
    return table, classes[0][0]


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize("method", ["lr-test", "f-test", "wald-test"])
@pytest.mark.parametrize("kind", ["continuous", "count", "binary"])
def test_model_tests_match_statsmodels(kind, method, holes):
    table, cause = mixed_table(kind, holes)
    selector = ChronoEpilogi(table, "y", default_max_lag=3, target_type=kind, model_test_method=method, correction=None)
    for given, added in [([], cause), ([cause], "mode"), (["mode", cause], "steps")]:
        expected = model_test(table, "y", ["y", *given], added, range(1, 4), kind, method)
        assert selector.p_value(added, given) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("options", "given", "lags"),
    [
        ({"horizon": 4, "default_max_lag": 2}, ["y"], [4, 5]),
        ({"default_max_lag": 2, "start_with_univariate_autoregressive_model": False}, [], [1, 2]),
        ({"default_max_lag": 0}, [], [0]),
    ],
)
def test_the_lags_are_those_asked_for(options, given, lags):
    table, cause = mixed_table()
    ours = ChronoEpilogi(table, "y", correction=None, **options).p_value(cause, "steps")
    assert ours == pytest.approx(model_test(table, "y", [*given, "steps"], cause, lags), rel=1e-8, abs=0)


def test_the_summary_tests_each_member_against_the_other_classes():
    table, _ = known_classes(500, 15, 2, 3, seed=1)
    selector = ChronoEpilogi(table, "y", "FBEV", default_max_lag=2, correction=None).fit()
    boundary, summary = selector.get_first_markov_boundary(), selector.summary()
    others = [[name for name in boundary if name != boundary[place]] for place in summary["class"]]
    expected = [model_test(table, "y", *pair, [1, 2]) for pair in zip(others, summary["member"], strict=True)]
    assert len(expected) >= 5
    assert_allclose(summary["p_value"], expected, rtol=1e-8)


@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize(("numerical", "categorical"), [("pearson", "f_oneway"), ("spearman", "kruskal")])
def test_associations_match_scipy(numerical, categorical, holes):
    table, _ = mixed_table(holes=holes)
    table["x0"] += 1e4
    table.loc[380:, "x1"] = np.nan if holes else 0
    residuals = fit(table["y"], lagged(table, ["y", "x2"], [1, 2, 3])).resid

    def p_value(name, lag):
        pairs = pd.DataFrame({"r": residuals, "x": table[name].shift(lag)}).dropna()
        if name == "mode":
            return getattr(stats, categorical)(*(group for _, group in pairs.groupby("x")["r"])).pvalue
        return getattr(stats, f"{numerical}r")(pairs["r"], pairs["x"]).pvalue

    config = {"numerical_method": numerical, "categorical_method": categorical}
    ours = ChronoEpilogi(table, "y", default_max_lag=3, association_config=config).associations(["x2"])
    expected = np.array([[p_value(name, lag) for lag in (1, 2, 3)] for name in ours["series"]])
    assert len(ours) == 8
    assert_allclose(ours["p_value"], expected.min(axis=1), rtol=1e-8)
    assert ours["best_lag"].tolist() == (1 + expected.argmin(axis=1)).tolist()


def test_series_that_trend_lose_no_precision():
    steps = np.random.default_rng(0).standard_normal((2, 3000))
    steps[1, 1:] += 0.1 * steps[0, :-1]
    table = pd.DataFrame(np.cumsum(steps + 100, axis=1).T, columns=["x", "y"])
    ours = ChronoEpilogi(table, "y", default_max_lag=3, correction=None).p_value("x")
    assert ours == pytest.approx(model_test(table, "y", ["y"], "x", [1, 2, 3]), rel=1e-6, abs=0)
