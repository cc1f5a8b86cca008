"""Rows of totals at the foot of a table whose times run across. A series may have the same name, as Total Wine has."""

import re

import numpy as np
import numpy.typing as npt
import polars as pl

LABEL = re.compile(r"(?i)\W*(?:grand total|totals?|totaal|totale|sum|summe|gesamt|(average|mean))\b")

_LAST_ROWS = 100
_MOST_DECIMALS = 9
# Rounding explains no larger share of a sum.
_MOST_ROUNDING = 0.02


def total_rows(labels: list[pl.Series], values: pl.Series, height: int) -> list[int]:
    """Those of the last rows that are named as sums or means, and hold them. `values` run column by column."""
    named: dict[int, bool] = {}
    for row in range(height - 1, max(height - _LAST_ROWS, 0), -1):
        found = next(filter(None, (LABEL.match(label[row] or "") for label in labels)), None)
        if found is None:
            break
        named[row] = bool(found[1])
    if not named or not values.dtype.is_numeric():
        return []
    table = values.cast(pl.Float64).to_numpy().reshape(-1, height)
    is_series = np.ones(height, bool)
    for row, is_mean in reversed(named.items()):
        is_series[row] = not _holds_totals(table[:, row], table[:, :row][:, is_series[:row]], is_mean)
    return [row for row in named if not is_series[row]]


def _holds_totals(stated: npt.NDArray[np.float64], above: npt.NDArray[np.float64], is_mean: bool) -> bool:
    known = np.isfinite(stated)
    stated, above = stated[known], np.where(np.isfinite(above[known]), above[known], np.nan)
    counts, sums, sizes = np.isfinite(above).sum(axis=1), np.nansum(above, axis=1), np.nansum(np.abs(above), axis=1)
    decimals = next((count for count in range(_MOST_DECIMALS) if (stated.round(count) == stated).all()), _MOST_DECIMALS)
    rounding = 0.5 * 10.0**-decimals
    if is_mean:
        return bool((np.abs(stated * counts - sums) <= rounding * counts + 1e-9 * sizes).all())
    return bool(
        (np.abs(stated - sums) <= np.minimum(rounding * (counts + 1), _MOST_ROUNDING * sizes) + 1e-9 * sizes).all()
    )
