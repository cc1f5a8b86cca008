import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import tercet
from reference import distance as twin
from tercet.kernels import pairwise_distances

each_metric = pytest.mark.parametrize("metric", twin.METRICS)
LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
    lambda rows: rows[::-1].copy()[::-1],
    lambda rows: rows.astype(">f8"),
    lambda rows: rows.tolist(),
]


@each_metric
@pytest.mark.parametrize("case", ["positive", "signed", "zeros"])
def test_matches_philentropy(shared, case, metric):
    recorded = json.loads((shared / "tetragon" / "distances.json").read_text())[case]
    rows, expected = np.array(recorded["rows"]), np.array(recorded[metric], float)
    empty = ~rows.any(axis=1)
    expected[np.ix_(empty, empty)] = 0  # where philentropy's jaccard is 1 and its dice NaN
    np.testing.assert_allclose(pairwise_distances(rows, metric), expected, rtol=1e-12, atol=0)


@each_metric
@given(
    counts=st.tuples(st.integers(1, 210), st.integers(1, 110)),
    width=st.integers(1, 40),
    layout=st.sampled_from(LAYOUTS),
    rounded=st.booleans(),
)
def test_matches_numpy(metric, counts, width, layout, rounded):
    rng = np.random.default_rng([*counts, width])
    rows, other = (rng.normal(size=(count, width)).round(0 if rounded else 12) for count in counts)
    square = pairwise_distances(layout(rows), metric)
    np.testing.assert_allclose(square, twin.pairwise_distances(rows, metric), rtol=1e-12)
    np.testing.assert_array_equal(square, square.T)
    between = pairwise_distances(layout(rows), metric, other=layout(other))
    np.testing.assert_allclose(between, twin.pairwise_distances(rows, metric, other), rtol=1e-12)


@pytest.mark.parametrize(("ours", "theirs"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("chebyshev",) * 2])
def test_matches_scipy_beside_a_large_offset(ours, theirs):
    rows = 1e9 + np.random.default_rng(0).normal(size=(50, 24))
    np.testing.assert_allclose(pairwise_distances(rows, ours), cdist(rows, rows, theirs), rtol=1e-13)


@each_metric
@pytest.mark.parametrize("size", [1e-30, 1e6, 1e130])
def test_is_exact_at_any_size(metric, size):
    rows = size * np.random.default_rng(0).lognormal(size=(20, 300))
    np.testing.assert_allclose(pairwise_distances(rows, metric), twin.pairwise_distances(rows, metric), rtol=1e-12)


def test_threads_change_nothing():
    rows = np.random.default_rng(0).normal(size=(700, 9))
    np.testing.assert_array_equal(*(pairwise_distances(rows, "dice", threads=count) for count in (1, 3)))


def test_no_rows_give_an_empty_matrix():
    assert pairwise_distances(np.empty((0, 3))).shape == (0, 0)
    assert pairwise_distances(np.ones((2, 3)), other=np.empty((0, 3))).shape == (2, 0)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"metric": "cosine"}, tercet.OptionError, "euclidean.*squared_euclidean.*avg"),
        ({"metric": 3}, tercet.OptionError, "euclidean"),
        ({"threads": "all"}, tercet.OptionError, "threads"),
        ({"rows": [1.0, 2.0]}, tercet.DataError, "rows"),
        ({"rows": [["a", "b"]]}, tercet.DataError, "rows"),
        ({"rows": np.empty((3, 0))}, tercet.DataError, "at least one"),
        ({"rows": [[1.0, np.nan]]}, tercet.DataError, "NaN"),
        ({"other": [[1.0, np.inf]]}, tercet.DataError, "infinity"),
        ({"other": [[1.0]]}, tercet.DataError, "2 .* 1"),
        ({"rows": np.zeros((100_000, 1))}, tercet.LimitError, "limit"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        pairwise_distances(**{"rows": [[1.0, 2.0]], **arguments})
