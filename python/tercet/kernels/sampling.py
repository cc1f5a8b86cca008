"""Draws from distributions that are truncated to positive values."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet import _core, options
from tercet.errors import DataError
from tercet.kernels import arrays


def sample_truncated(
    distr: str,
    loc: ArrayLike,
    scale: ArrayLike,
    n_columns: int,
    *,
    df: float | None = None,
    seed: int = 42,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """A row of `n_columns` positive draws for each `loc` and `scale`. Either may be one number for all rows.

    Args:
        distr: "norm", "cauchy" and "logis" have the location `loc` and the scale `scale`. "exp" has the mean
            `scale` and ignores `loc`. "t" is `scale` times a noncentral t with non-centrality `loc / scale`.
        df: The degrees of freedom of "t", at least 1.
        seed: The draws depend on it, and not on `threads`.

    >>> draws = sample_truncated("norm", [-8, 0, 8], 1, 1000)
    >>> draws.shape, bool(draws.min() > 0)
    ((3, 1000), True)
    """
    locs, scales = arrays.floats("loc", loc, 1), arrays.floats("scale", scale, 1)
    if len(locs) != len(scales) and 1 not in (len(locs), len(scales)):
        raise DataError(f"loc has {len(locs)} values and scale has {len(scales)}: give both the same number")
    rows = np.broadcast_shapes(locs.shape, scales.shape)
    out = arrays.result(rows[0], options.whole_number("n_columns", n_columns, 0, arrays.MAX_CELLS, limit=True))
    _core.sample_truncated(
        options.choice("distr", distr, _core.DISTRIBUTIONS),
        np.broadcast_to(locs, rows),
        np.broadcast_to(scales, rows),
        math.nan if df is None else options.number("df", df),
        options.whole_number("seed", seed, 0, 2**64 - 1),
        out,
        options.threads(threads),
    )
    return out
