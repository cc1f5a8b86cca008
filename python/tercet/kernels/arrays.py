"""The arrays that kernels take and fill."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tercet.errors import DataError, LimitError

MAX_CELLS = 1_000_000_000


def floats(name: str, values: ArrayLike, dimensions: int) -> NDArray[np.float64]:
    """`values` as doubles in C order, copied only if they must be. A number will do for one dimension."""
    try:
        array = np.atleast_1d(np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"{name} must be an array of real numbers") from None
    if array.ndim != dimensions:
        raise DataError(f"{name} must have {dimensions} dimensions, but its shape is {array.shape}")
    return array


def result(rows: int, columns: int) -> NDArray[np.float64]:
    """Room for a kernel's output."""
    size = f"the result would have {rows:,} × {columns:,} values"
    if rows * columns > MAX_CELLS:
        raise LimitError(f"{size}, and the limit is {MAX_CELLS:,}: work in parts")
    try:
        return np.empty((rows, columns))
    except MemoryError:
        raise LimitError(f"{size}, which do not fit in memory: work in parts") from None
