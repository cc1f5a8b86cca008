import numpy as np
import pytest
from scipy import integrate, stats

import tercet
from tercet.kernels import sample_truncated

LAWS = {"norm": stats.norm, "cauchy": stats.cauchy, "logis": stats.logistic}
each_distr = pytest.mark.parametrize("distr", [*LAWS, "t", "exp"])


def fits(draws, log_tail):
    """A Kolmogorov-Smirnov test against the law with this log survival function, given a positive value."""
    return stats.kstest(draws, lambda x: -np.expm1(log_tail(x) - log_tail(0))).pvalue > 0.001


@pytest.mark.parametrize("distr", LAWS)
@pytest.mark.parametrize("bound", [-1000, -3, -0.5, 0, 1, 8, 29, 31, 500])
def test_draws_follow_scipy(distr, bound):
    draws = sample_truncated(distr, -2.5 * bound, 2.5, 20_000)[0]
    assert draws.min() > 0
    assert fits(draws, LAWS[distr](-2.5 * bound, 2.5).logsf)


@pytest.mark.parametrize("loc", [-24, 0, 5])
def test_exp_has_the_scale_as_its_mean(loc):
    assert fits(sample_truncated("exp", loc, 3, 20_000)[0], stats.expon(scale=3).logsf)


@pytest.mark.parametrize("df", [1, 1.5, 2, 9, 500])
@pytest.mark.parametrize(("loc", "scale"), [(0.4, 1), (-1, 1), (6, 2)])
def test_t_is_noncentral(loc, scale, df):
    draws = sample_truncated("t", loc, scale, 20_000, df=df)[0]
    assert fits(draws, stats.nct(df, loc / scale, scale=scale).logsf)


def test_t_far_below_the_bound():
    # SciPy's noncentral t has no digits left out here, so its tail is integrated from the definition.
    def log_tail(x):
        def integrand(chi):
            return stats.chi(9).pdf(chi) * stats.norm.sf(8 + x * chi / 3) / stats.norm.sf(8)

        return np.log(integrate.fixed_quad(lambda chi: integrand(chi[:, None]).T, 0, 10, n=100)[0]).squeeze()

    assert fits(sample_truncated("t", -8, 1, 20_000, df=9)[0], log_tail)


def test_each_row_has_its_own_law():
    loc = np.arange(10.0, 3010)
    draws = sample_truncated("norm", loc, 0.01, 7)
    assert draws.shape == (3000, 7)
    assert stats.kstest(((draws - loc[:, None]) / 0.01).ravel(), "norm").pvalue > 0.001


@each_distr
def test_draws_depend_on_the_seed_alone(distr):
    def draw(**options):
        return sample_truncated(distr, [0.0, 1.0, -2.0], [1.0, 2.0, 3.0], 10_000, df=4, **options)

    np.testing.assert_array_equal(draw(seed=1, threads=1), draw(seed=1, threads=3))
    assert len(np.unique([draw(seed=1), draw(seed=2)])) == 60_000


@each_distr
def test_extreme_laws_give_finite_positive_draws(distr):
    draws = sample_truncated(distr, [-1e99, 1e99, -1e-200, 1.0], [1, 1, 1e-290, 1e99], 1000, df=1)
    assert np.isfinite(draws).all()
    assert (draws > 0).all()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"distr": "gamma"}, tercet.OptionError, "norm.*cauchy.*logis.*t.*exp"),
        ({"distr": "t"}, tercet.OptionError, "df="),
        ({"distr": "t", "df": 0}, tercet.OptionError, "df="),
        ({"distr": "t", "df": "many"}, tercet.OptionError, "df"),
        ({"scale": 0}, tercet.OptionError, "scale must be above 0"),
        ({"loc": np.nan}, tercet.TercetError, "loc"),
        ({"loc": [1, 2], "scale": [1, 2, 3]}, tercet.DataError, "2 .* 3"),
        ({"n_columns": -1}, tercet.OptionError, "n_columns"),
        ({"n_columns": 10**10}, tercet.LimitError, "at most"),
        ({"seed": -1}, tercet.OptionError, "seed"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        sample_truncated(**{"distr": "norm", "loc": 0, "scale": 1, "n_columns": 5, **arguments})
