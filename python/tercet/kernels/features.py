"""The Zoo's matrices: terms over columns, and their products."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet import _core, options
from tercet.errors import DataError, OptionError
from tercet.kernels import arrays
from tercet.limits import MAX_STEPS

_LATEST_SECOND = 2.5e11


class _Column(NamedTuple):
    name: str
    values: NDArray[np.float64]
    categories: list[str]


def _by_name(columns: Any) -> dict[str, Any]:
    names = getattr(columns, "columns", columns if isinstance(columns, Mapping) else None)
    given = {"y": columns} if names is None else {str(name): columns[name] for name in names}
    if not given:
        raise DataError("columns is empty")
    return given


def _column(given: dict[str, Any], name: str, rows: int) -> _Column:
    if name not in given:
        raise OptionError(f"'{name}' is neither a term nor among the columns: {options.listed(given)}")
    values, categories = given[name], []
    if any(isinstance(value, str) for value in np.atleast_1d(values)[:1000]):
        texts, values = np.unique(np.asarray(values, str), return_inverse=True)
        categories = texts.tolist()
    return _Column(name, _sized(f"column '{name}'", arrays.floats(f"column '{name}'", values, 1), rows), categories)


def _sized(name: str, values: NDArray[Any], rows: int) -> NDArray[Any]:
    if values.shape != (rows,):
        raise DataError(f"{name} has shape {values.shape}, but the first column has {rows} rows")
    return values


def _seconds(time: ArrayLike, rows: int) -> NDArray[np.int64]:
    stamps = np.asarray(time)
    if stamps.dtype.kind != "M":
        raise DataError("time must be an array of datetime64 values, on the local clock")
    seconds = _sized("time", stamps.astype("M8[s]").astype(np.int64), rows)
    if (np.abs(seconds.astype(float)) > _LATEST_SECOND).any():
        raise DataError("time has a blank stamp, or one outside the years -5000 to 9000")
    return seconds


def feature_matrix(
    columns: Any,
    terms: Sequence[str],
    *,
    time: ArrayLike | None = None,
    holiday: ArrayLike | None = None,
    step: int = 1,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """A column for each of `terms`, which are written as `Zoo.terms()` prints them.

    Args:
        columns: Arrays by name, with a row for each step of a regular grid. A lone array is named "y".
        time: The rows' stamps on the local clock, for calendar terms. A trend counts from the last row.
        holiday: True in the rows of public holidays.
        step: The `h` of terms that depend on how far ahead the forecast is.

    Lags count rows, also across a clock change. A value is NaN where its term reads a blank or absent row.

    >>> feature_matrix({"temp": [10, 20, 30]}, ["temp(t-1)", "max(0, temp(t) - 18.5)"]).tolist()
    [[nan, 0.0], [10.0, 1.5], [20.0, 11.5]]
    """
    if (
        isinstance(terms, str)
        or not isinstance(terms, Sequence | np.ndarray)
        or not all(isinstance(t, str) for t in terms)
    ):
        raise OptionError(f"terms must be a list of terms such as 'y(t-24)', not {options.shown(terms)}")
    given, texts = _by_name(columns), list(terms)
    rows = len(np.atleast_1d(next(iter(given.values()))))
    seconds = None if time is None else _seconds(time, rows)
    flags = np.zeros(rows) if holiday is None else _sized("holiday", arrays.floats("holiday", holiday, 1), rows)
    named = [_column(given, name, rows) for name in _core.term_columns(texts)]
    out = arrays.result(len(texts), rows)
    step = options.whole_number("step", step, 1, MAX_STEPS)
    _core.feature_matrix(texts, named, (seconds, flags > 0), step, out.ravel(), options.threads(threads))
    return out.T


def gram_matrix(
    rows: ArrayLike, weights: ArrayLike | None = None, *, threads: int | None = None
) -> NDArray[np.float64]:
    """`rows.T @ diag(weights) @ rows` in single precision, as the Zoo's search computes it.

    >>> gram_matrix([[1, 2], [3, 4]]).tolist()
    [[10.0, 14.0], [14.0, 20.0]]
    """
    matrix = arrays.floats("rows", rows, 2)
    given = (
        np.ones(len(matrix))
        if weights is None
        else _sized("weights", arrays.floats("weights", weights, 1), len(matrix))
    )
    out = arrays.result(matrix.shape[1], matrix.shape[1])
    _core.gram_matrix(matrix.ravel(), given, out.ravel(), options.threads(threads))
    return out
