"""Tetragon's published steps and its testing errors, in plain NumPy and SciPy."""

import numpy as np
from scipy import stats

from reference.distance import pairwise_distances


def order(values):
    """How often a linear trend stays significant under differencing."""
    for times in range(3):
        changes = np.diff(values, times)
        if stats.linregress(np.arange(len(changes)), changes).pvalue >= 0.001:
            return times
    return 3


def _draws(row, index, distr, count, rng):
    if distr == "empirical":
        return rng.choice(np.delete(row, index), count)
    mean, deviation = row.mean(), row.std(ddof=1)
    if distr == "t":
        draws = stats.nct(len(row) - 1, mean).rvs(3 * count, rng)
        return draws[draws > 0][:count]
    laws = {"norm": stats.norm, "cauchy": stats.cauchy, "logis": stats.logistic}
    law = laws[distr](mean, deviation) if distr in laws else stats.expon(0, deviation)
    return law.isf(law.sf(0) * rng.random(count))


def centrality(values, seq_len, method, distr, columns, seed=0):
    """The mean path: difference, segment, measure, expand, average and integrate."""
    times, rng = order(values), np.random.default_rng(seed)
    changes = np.diff(values, times)
    rows = changes[len(changes) % seq_len :].reshape(-1, seq_len)
    matrix = pairwise_distances(rows / np.abs(np.diff(values)).mean(), method)
    matrix = (matrix - matrix.min(0)) / np.ptp(matrix, axis=0)
    weights = 1 / np.array([_draws(row, index, distr, columns, rng) for index, row in enumerate(matrix)])
    path = ((weights / weights.sum(0)).T @ rows).mean(0)
    for lower in reversed(range(times)):
        path = np.diff(values, lower)[-1] + path.cumsum()
    return path


def errors(history, actual, forecast, error_scale="naive", error_benchmark="naive"):
    """The testing errors of one window, but for the prediction score."""
    miss = actual - forecast
    other = actual - (history[-1] if error_benchmark == "naive" else history.mean())
    changes = np.diff(history)
    scale, squared = np.abs(changes).mean(), np.mean(changes**2)
    if error_scale == "deviation":
        scale, squared = history.std(ddof=1), history.var(ddof=1)
    mae, mse = np.abs(miss).mean(), np.mean(miss**2)
    return {
        "me": miss.mean(),
        "mae": mae,
        "mse": mse,
        "rmsse": np.sqrt(mse / squared),
        "mpe": np.mean(miss / actual),
        "mape": np.abs(miss / actual).mean(),
        "rmae": mae / np.abs(other).mean(),
        "rrmse": np.sqrt(mse / np.mean(other**2)),
        "rame": abs(miss.mean() / other.mean()),
        "mase": mae / scale,
        "smse": mse / scale**2,
        "sce": miss.sum() / scale,
        "gmrae": stats.gmean(np.abs(miss / other)),
    }
