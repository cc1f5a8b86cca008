"""Distances between rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet import _core, options
from tercet.errors import DataError
from tercet.kernels import arrays


def pairwise_distances(
    rows: ArrayLike, metric: str = "euclidean", *, other: ArrayLike | None = None, threads: int | None = None
) -> NDArray[np.float64]:
    """The matrix of distances from each of `rows` to each row of `other`, which defaults to `rows`.

    `metric` is "euclidean", "squared_euclidean", "manhattan", "chebyshev", "gower", "lorentzian", "jaccard",
    "dice", "divergence", "clark" or "avg". A term whose divisor is 0 counts as 0.

    >>> pairwise_distances([[0, 0], [3, 4]]).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    left = arrays.floats("rows", rows, 2)
    right = None if other is None else arrays.floats("other", other, 2)
    if left.shape[1] == 0:
        raise DataError("rows must have at least one column")
    if right is not None and right.shape[1] != left.shape[1]:
        raise DataError(f"rows has {left.shape[1]} columns and other has {right.shape[1]}: give both the same")
    out = arrays.result(len(left), len(left if right is None else right))
    _core.pairwise_distances(
        left, right, options.choice("metric", metric, _core.METRICS), out.ravel(), options.threads(threads)
    )
    return out
