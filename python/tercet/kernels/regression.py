"""Least squares that gain and lose columns, and tests of conditional independence."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet import _core, options
from tercet.errors import DataError, OptionError
from tercet.kernels.arrays import floats


class IncrementalLeastSquares:
    """The least-squares fit of `target` on the columns added so far. There is no implicit intercept.

    Adding or removing a column costs rows × columns, with no refit. Each step builds on the last, so it runs on
    one thread whatever `threads` is.

    >>> fit = IncrementalLeastSquares([1.0, 3.0, 5.0])
    >>> fit.add([1, 1, 1]), fit.add([0, 1, 2]), fit.add([1, 2, 3])
    (True, True, False)
    >>> fit.coefficients().round(9).tolist()
    [1.0, 2.0]
    """

    def __init__(self, target: ArrayLike, *, threads: int | None = None) -> None:
        options.threads(threads)
        values = _finite("target", target)
        self._rows, self._fit = len(values), _core.LeastSquares(values)

    def __len__(self) -> int:
        return len(self._fit)

    def add(self, column: ArrayLike) -> bool:
        """Append a column. One that the others already span, to 1e-10 of its length, is left out and gives False."""
        return self._fit.add(_of_length("column", _finite("column", column), self._rows))

    def remove(self, index: int) -> None:
        """Remove a column by its place among those in the fit. Later ones move down by one."""
        if not len(self):
            raise OptionError("the fit has no column to remove")
        self._fit.remove(options.whole_number("index", index, -len(self), len(self) - 1) % len(self))

    def coefficients(self) -> NDArray[np.float64]:
        return self._fit.coefficients()

    def residuals(self) -> NDArray[np.float64]:
        return self._fit.residuals()

    def rss(self) -> float:
        """The residual sum of squares."""
        return self._fit.rss()


class Dependence(NamedTuple):
    """A test's result. `log_p_value`, a natural logarithm, stays exact where `p_value` underflows to 0."""

    statistic: float
    p_value: float
    log_p_value: float


def partial_correlation(
    x: ArrayLike, y: ArrayLike, given: ArrayLike | None = None, *, threads: int | None = None
) -> Dependence:
    """Pearson's correlation of `x` and `y` once the columns `given` are regressed out, with its two-sided test.

    Rows with a NaN are left out. Where `given` explains `x` or `y` wholly, the correlation is 0.
    """
    return _test(x, y, given, None, threads)


def mixed_type_test(
    x: ArrayLike,
    y: ArrayLike,
    given: ArrayLike | None = None,
    *,
    categorical: Iterable[bool],
    threads: int | None = None,
) -> Dependence:
    """The likelihood-ratio test of `y` in a regression of the numbers `x` on the columns `given`.

    `categorical` says, for `y` and then each column of `given`, whether its values are codes of categories.
    """
    if not isinstance(categorical, Iterable):
        raise OptionError(f"categorical must be a list of True and False, not {options.shown(categorical)}")
    return _test(x, y, given, [options.flag("each of categorical", each) for each in categorical], threads)


def _test(x: ArrayLike, y: ArrayLike, given: ArrayLike | None, kinds: list[bool] | None, threads: object) -> Dependence:
    response = _finite("x", x, blanks=True)
    columns = [_of_length("y", _finite("y", y, blanks=True), len(response))]
    if given is not None:
        table = _of_length("given", _finite("given", given, blanks=True, table=True), len(response))
        columns += list(np.ascontiguousarray(np.atleast_2d(table.T)))
    if kinds is not None and len(kinds) != len(columns):
        raise OptionError(f"categorical needs {len(columns)} entries, one for y and one for each column of given")
    if len(response) < len(columns) + 2:
        raise DataError(f"the test needs at least {len(columns) + 2} rows, and has {len(response)}")
    inputs = list(zip(columns, kinds or [False] * len(columns), strict=True))
    statistic, log_p = _core.contribution(response, inputs, kinds is not None, options.threads(threads))
    return Dependence(statistic, math.exp(log_p), log_p)


def _finite(name: str, values: ArrayLike, *, blanks: bool = False, table: bool = False) -> NDArray[np.float64]:
    try:
        array = floats(name, values, 1)
    except DataError:
        if not table:
            raise
        array = floats(name, values, 2)
    wrong = np.isinf(array) if blanks else ~np.isfinite(array)
    if wrong.any():
        raise DataError(f"{name} holds {array[wrong][0]} in row {np.nonzero(wrong)[0][0]}: correct or drop that row")
    return array


def _of_length(name: str, values: NDArray[np.float64], rows: int) -> NDArray[np.float64]:
    if len(values) != rows:
        raise DataError(f"{name} has {len(values):,} rows, and must have {rows:,}")
    return values
