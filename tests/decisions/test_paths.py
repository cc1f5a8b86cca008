"""`sample` and `quantiles=`."""

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet import Tetragon, Zoo

models = pytest.mark.parametrize("model", [Zoo, Tetragon])


def table(**series):
    frames = [
        pd.DataFrame({"unique_id": name, "ds": pd.date_range("2022-01-03", periods=len(y)), "y": y})
        for name, y in series.items()
    ]
    return pd.concat(frames, ignore_index=True)


def noise(seed, days=400):
    return np.random.default_rng(seed).normal(size=days)


def matrix(paths, name):
    """[paths, steps]"""
    return paths[paths.unique_id == name].pivot(index="path", columns="ds", values="value").to_numpy()


@models
def test_paths_agree_with_the_bands_and_the_quantiles(model):
    fitted = model(horizon=7).fit(table(a=100 + 5 * noise(0), b=np.exp(3 + 0.5 * noise(1))))
    paths = fitted.sample(4000)
    assert list(paths) == ["unique_id", "ds", "path", "value"]
    assert sorted(paths.path.unique()) == list(range(4000))
    joined = paths.merge(fitted.predict(quantiles=[0.975, 0.5]))
    assert len(joined) == 2 * 7 * 4000
    for column, share in {"lo-80": 0.1, "hi-80": 0.9, "q-50": 0.5, "q-97.5": 0.975}.items():
        below = (joined.value <= joined[f"forecast-{column}"]).groupby([joined.unique_id, joined.ds]).mean()
        np.testing.assert_allclose(below, share, atol=0.03)


@models
def test_steps_move_together_only_where_errors_last(model):
    paths = model(horizon=10).fit(table(walk=500 + noise(0).cumsum(), flat=500 + noise(1))).sample(2000)
    walk, flat = (np.corrcoef(matrix(paths, name).T) for name in ("walk", "flat"))
    assert np.diag(walk, 1)[3:].mean() > 0.7
    assert abs(np.diag(flat, 1).mean()) < 0.25


@models
def test_a_path_is_one_scenario_for_all_series(model):
    common = 5 * noise(0)
    data = table(a=100 + common + noise(1), b=50 + common + noise(2), c=80 - common + noise(3), d=70 + 5 * noise(4))
    paths = model(horizon=5).fit(data).sample(2000)
    a, b, c, d = (matrix(paths, name) for name in "abcd")

    def correlation(other):
        return np.mean([np.corrcoef(a[:, step], other[:, step])[0, 1] for step in range(5)])

    assert correlation(b) > 0.6
    assert correlation(c) < -0.6
    assert abs(correlation(d)) < 0.25


@models
def test_paths_depend_on_the_seed_and_not_on_the_threads_or_their_number(model):
    data = table(**{name: 20 + noise(seed, 100) for seed, name in enumerate("abcde")})
    one, two = (model(horizon=4, threads=threads).fit(data) for threads in (1, 2))
    paths = one.sample(70, seed=3)
    pd.testing.assert_frame_equal(paths, two.sample(70, seed=3), check_exact=True)
    np.testing.assert_array_equal(paths[paths.path < 9].value, one.sample(9, seed=3).value)
    assert (paths.value != one.sample(70, seed=4).value).all()


def test_a_series_has_the_same_paths_in_any_part_of_a_panel():
    data = table(a=20 + noise(0), b=20 + noise(1))
    both, alone = (Zoo(4, pool=False).fit(rows).sample(20) for rows in (data, data[data.unique_id == "b"]))
    np.testing.assert_array_equal(matrix(both, "b"), matrix(alone, "b"))


@models
@pytest.mark.parametrize("rate", [0.3, 40])
def test_paths_of_counts_are_whole_and_never_negative(model, rate):
    values = model(horizon=7).fit(table(a=np.random.default_rng(0).poisson(rate, 400))).sample(500).value
    assert (values == values.round()).all()
    assert values.min() >= 0
    assert values.nunique() > 2


def test_paths_keep_the_bounds():
    values = Zoo(7, bounds=(0, 1)).fit(table(a=np.clip(0.8 + 0.3 * noise(0), 0, 1))).sample(500).value
    assert values.min() >= 0
    assert values.max() == 1


@pytest.mark.parametrize("days", [2, 5, 12])
def test_a_horizon_longer_than_the_history_has_paths_that_hang_together(days):
    paths = matrix(Zoo(30).fit(table(a=50 + noise(0, days))).sample(1000), "a")
    assert np.isfinite(paths).all()
    assert 0.1 < np.corrcoef(paths[:, -2], paths[:, -1])[0, 1] < 0.99


def test_newer_data_moves_the_paths_and_a_loaded_model_draws_the_same(tmp_path):
    data = table(a=100 + noise(0).cumsum())
    zoo = Zoo(3).fit(data[:-10])
    assert zoo.sample(2, data).ds.min() == data.ds.max() + pd.Timedelta(days=1)
    zoo.save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").sample(50), zoo.sample(50))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"n": 0}, tercet.OptionError, "n must be a whole number"),
        ({"n": 2.5}, tercet.OptionError, "n must be a whole number"),
        ({"seed": -1}, tercet.OptionError, "seed must be"),
        ({"n": 10**9}, tercet.LimitError, "n must be at most 1,000,000"),
        ({"n": 10**6}, tercet.LimitError, "60,000,000 rows, and the limit is 50,000,000"),
    ],
)
def test_bad_requests_for_paths_are_explained(options, error, message):
    with pytest.raises(error, match=message):
        Zoo(60).fit(table(a=noise(0, 100))).sample(**options)


@models
def test_paths_need_a_fit(model):
    with pytest.raises(tercet.NotFittedError):
        model(horizon=3).sample()


@pytest.mark.parametrize("model", ["zoo", "tetragon"])
def test_quantiles_are_the_edges_of_bands_by_another_name(model):
    result = tercet.forecast(table(a=50 + noise(0)), 3, level=90, model=model, quantiles=[0.95, 0.05, 0.95])
    assert list(result)[2:] == ["forecast", "forecast-lo-90", "forecast-hi-90", "forecast-q-5", "forecast-q-95"]
    np.testing.assert_allclose(result.iloc[:, 5:], result.iloc[:, 3:5])


@pytest.mark.parametrize("quantiles", [95, [0], [1], ["high"], [float("nan")]])
def test_a_quantile_must_be_a_probability(quantiles):
    with pytest.raises(tercet.OptionError, match="quantiles must be a number above 0 and below 1"):
        tercet.forecast([1.0, 2, 3], 1, quantiles=quantiles)
