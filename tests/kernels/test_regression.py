import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from reference import selection
from reference.least_squares import RefittedLeastSquares
from tercet import DataError, LimitError, OptionError
from tercet.kernels import IncrementalLeastSquares, mixed_type_test, partial_correlation

STEPS = st.lists(st.sampled_from(["add", "add", "scaled", "collinear", "zero", "remove"]), min_size=1, max_size=25)


@given(st.integers(0, 2**32), st.integers(30, 100), STEPS)
def test_least_squares_agree_with_a_refit_after_any_steps(seed, rows, steps):
    rng = np.random.default_rng(seed)
    target = rng.standard_normal(rows)
    ours, twin = IncrementalLeastSquares(target), RefittedLeastSquares(target)
    for step in steps:
        if step == "remove" and twin.columns:
            index = int(rng.integers(-len(ours), len(ours)))
            ours.remove(index)
            twin.remove(index)
            continue
        column = rng.standard_normal(rows) * {"zero": 0, "scaled": 10.0 ** rng.integers(-200, 200)}.get(step, 1)
        if step == "collinear" and twin.columns:
            column = sum(rng.normal() * each / np.abs(each).max() for each in twin.columns)
        assert ours.add(column) == twin.add(column)
    assert len(ours) == len(twin.columns)
    assert_allclose(ours.coefficients(), twin.coefficients(), rtol=1e-7)
    assert_allclose(ours.residuals(), twin.residuals(), atol=1e-10)
    assert ours.rss() == pytest.approx(np.sum(twin.residuals() ** 2))


def test_nearly_collinear_columns_keep_their_coefficients():
    powers = np.vander(np.linspace(0, 1, 200), 10, increasing=True).T
    fit = IncrementalLeastSquares(np.arange(1, 11) @ powers)
    assert all(fit.add(column) for column in powers)
    assert_allclose(fit.coefficients(), np.arange(1, 11), rtol=1e-7)


@pytest.mark.parametrize("conditions", [1, 3])
@pytest.mark.parametrize("strength", [0.0, 0.1, -1.0])
def test_partial_correlation_matches_its_twin(conditions, strength):
    rng = np.random.default_rng(conditions)
    z = rng.standard_normal((300, conditions))
    x = z.sum(axis=1) + rng.standard_normal(300)
    y = z[:, 0] + strength * x + rng.standard_normal(300)
    expected = selection.partial_correlation(x, y, z)
    assert_allclose(partial_correlation(x, y, z)[:2], expected, rtol=1e-9)
    awkward = np.column_stack([z * 1e-9, z[:, 0] * 1e12, np.ones(300)])
    assert_allclose(partial_correlation(x * 1e150, y + 1e5, awkward)[:2], expected, rtol=1e-7)


def test_without_conditions_it_is_pearson_on_the_complete_rows():
    x, y = np.random.default_rng(0).standard_normal((2, 50))
    x[3], y[7] = np.nan, np.nan
    assert_allclose(partial_correlation(x, y)[:2], stats.pearsonr(*np.delete([x, y], [3, 7], axis=1)), rtol=1e-10)


def test_log_p_values_rank_what_underflows():
    x, noise = np.random.default_rng(0).standard_normal((2, 5000))
    weaker, stronger = (partial_correlation(x, x + level * noise) for level in (0.2, 0.1))
    assert weaker.p_value == stronger.p_value == 0
    assert -np.inf < stronger.log_p_value < weaker.log_p_value


def test_a_copy_of_the_condition_adds_nothing():
    x, z = np.random.default_rng(0).standard_normal((2, 100))
    assert partial_correlation(x + z, 3 * z + 1, z) == partial_correlation(3 * z + 1, x + z, z) == (0, 1, 0)


@pytest.mark.parametrize("kinds", [(True, False), (False, True), (True, True), (False, False)])
def test_the_mixed_type_test_matches_tigramite(kinds):
    oracle = pytest.importorskip("tigramite.independence_tests.regressionCI").RegressionCI()
    rng = np.random.default_rng(1)
    y, z = (rng.integers(0, 4, (400, 1)).astype(float) if kind else rng.normal(size=(400, 1)) for kind in kinds)
    x = 0.15 * y + z + rng.normal(size=(400, 1))
    types = {f"{name}_type": np.full((400, 1), int(kind)) for name, kind in zip("xyz", (False, *kinds), strict=True)}
    ours = mixed_type_test(x[:, 0], y[:, 0], z, categorical=kinds)
    assert_allclose(ours[:2], oracle.run_test_raw(x, y, z, **types)[:2], rtol=1e-8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: IncrementalLeastSquares([1, np.nan]), DataError, "nan in row 1"),
        (lambda: IncrementalLeastSquares([1, 2]).add([1]), DataError, "must have 2"),
        (lambda: IncrementalLeastSquares([1, 2]).remove(0), OptionError, "no column"),
        (lambda: partial_correlation([1, 2, 3], [1, np.inf, 3]), DataError, "inf in row 1"),
        (lambda: partial_correlation([1, 2, 3], [1, 2, 4], [1, 0, 1]), DataError, "at least 4 rows"),
        (lambda: mixed_type_test(range(9), range(9), categorical=[]), OptionError, "1 entries"),
        (lambda: mixed_type_test(range(999), range(999), categorical=[True]), LimitError, "200 categories"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
