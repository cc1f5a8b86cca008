"""Errors of forecasts, averaged over groups of points."""

from __future__ import annotations

from typing import Any

import numpy as np

from tercet.backtest.targets import Points
from tercet.decisions import Request
from tercet.tables import Floats, Ints


def score(
    values: Floats, points: Points, request: Request, probabilities: list[Floats], groups: Ints, count: int
) -> dict[str, Any]:
    """Each score for each of `count` groups. `values` has a row for each of the request's columns.

    `probabilities` are those of the other rows, at each point. Absent bands score NaN.
    """

    def mean(losses: Floats) -> Floats:
        return _means(losses, groups, count)

    actual = np.where(np.isnan(values[0]), np.nan, points.actual)
    error = values[0] - actual
    size, magnitude = np.abs(error), np.abs(values[0]) + np.abs(actual)
    with np.errstate(divide="ignore", invalid="ignore"):
        wape = mean(size) / mean(np.abs(actual))
        scores = {
            "mae": mean(size),
            "rmse": np.sqrt(mean(error**2)),
            "mase": mean(size / points.absolute_scale),
            "rmsse": _rmsse(error / points.squared_scale, points, groups, count),
            "wape": np.where(np.isfinite(wape), wape, np.nan),
            "smape": mean(np.where(magnitude == 0, 0, 200 * size / magnitude)),
            "bias": mean(error),
        }
        if probabilities:
            scores["pinball"] = mean(_pinball(values, actual, probabilities))
        edges, quantiles = np.split(values[1:], [2 * len(request.levels)])
        for level, low, high in zip(request.levels, edges[::2], edges[1::2], strict=True):
            inside = (low <= actual) & (actual <= high)
            scores[f"coverage-{level:.12g}"] = mean(np.where(np.isnan(low + high), np.nan, inside))
        for name, quantile in zip(request.columns("coverage")[1 + len(edges) :], quantiles, strict=True):
            scores[name] = mean(np.where(np.isnan(quantile), np.nan, actual <= quantile))
    return scores | {"rows": np.bincount(groups[np.isfinite(error)], minlength=count)}


def _means(losses: Floats, groups: Ints, count: int) -> Floats:
    """Of the losses that are finite."""
    counted = np.isfinite(losses)
    return np.bincount(groups[counted], losses[counted], count) / np.bincount(groups[counted], minlength=count)


def _rmsse(scaled: Floats, points: Points, groups: Ints, count: int) -> Floats:
    """The root is taken for each series and cutoff, and then the mean over those in a group."""
    # The points of one series and cutoff lie together.
    is_first = (np.diff(points.series, prepend=-1) != 0) | (np.diff(points.cutoff, prepend=0) != 0)
    pairs, numbers = np.unique(is_first.cumsum() * count + groups, return_inverse=True)
    return _means(np.sqrt(_means(scaled**2, numbers, len(pairs))), pairs % count, count)


def _pinball(values: Floats, actual: Floats, probabilities: list[Floats]) -> Floats:
    """The mean loss of the bands' edges and the quantiles, and of the forecast as the median."""
    total = np.zeros(len(actual))
    for probability, forecast in zip([0.5, *probabilities], values, strict=True):
        total += (actual - forecast) * (probability - (actual < forecast))
    return total / len(values)
