"""Errors of forecasts, averaged over groups of points."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tercet.tables.frame import Floats, Ints


def score(
    values: Floats, actual: Floats, scale: Floats, levels: Sequence[float], groups: Ints, count: int
) -> dict[str, Floats]:
    """Each score for each of `count` groups. `values` has the rows of `band_names`; absent bands score NaN."""

    def mean(losses: Floats) -> Floats:
        counted = np.isfinite(losses)
        return np.bincount(groups[counted], losses[counted], count) / np.bincount(groups[counted], minlength=count)

    error = values[0] - actual
    size, magnitude = np.abs(error), np.abs(values[0]) + np.abs(actual)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = {
            "mae": mean(size),
            "rmse": np.sqrt(mean(error**2)),
            "mase": mean(size / scale),
            "smape": mean(np.where(magnitude > 0, 200 * size / magnitude, 0)),
            "bias": mean(error),
        }
        if levels:
            scores["pinball"] = mean(_pinball(values, actual, levels))
        for level, low, high in zip(levels, values[1::2], values[2::2], strict=True):
            inside = (low <= actual) & (actual <= high)
            scores[f"coverage-{level:.12g}"] = mean(np.where(np.isnan(low + high), np.nan, inside))
    return scores


def _pinball(values: Floats, actual: Floats, levels: Sequence[float]) -> Floats:
    """The mean loss of the bands' edges, and of the forecast as the median."""
    quantiles = [0.5, *(0.5 + side * level / 200 for level in levels for side in (-1, 1))]
    total = np.zeros(len(actual))
    for quantile, forecast in zip(quantiles, values, strict=True):
        total += (actual - forecast) * (quantile - (actual < forecast))
    return total / len(quantiles)
