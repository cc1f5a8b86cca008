"""The Zoo's running summaries, a row at a time."""

import numpy as np


def lagged(values, lag):
    rows = np.arange(len(values)) - lag
    inside = (rows >= 0) & (rows < len(values))
    return np.where(inside, values[rows.clip(0, len(values) - 1)], np.nan)


def sma(values, window):
    return np.array([values[max(0, row + 1 - window) : row + 1].mean() for row in range(len(values))])


def ema(values, window):
    out, mean = np.empty(len(values)), 0.0
    for row, value in enumerate(values):
        mean += max(2 / (window + 1), 1 / (row + 1)) * (value - mean)
        out[row] = mean
    return out


def seasonal_ema(values, seasons, period):
    out = np.empty(len(values))
    for place in range(period):
        out[place::period] = ema(values[place::period], seasons)
    return out


def surprise(values, window, seasons, period):
    out = np.zeros(len(values))
    out[period:] = ema((values - lagged(seasonal_ema(values, seasons, period), period))[period:], window)
    return out


def season(values, seasons, period):
    """Row t holds the index of row t - period // 2, the latest one with a centred mean."""
    half = period // 2
    weights = np.ones(2 * half + 1)
    if period % 2 == 0:
        weights[[0, -1]] = 0.5
    windows = [values[row - 2 * half : row + 1] for row in range(2 * half, len(values))]
    out = np.zeros(len(values))
    out[2 * half :] = seasonal_ema(
        np.array([each[half] - each @ weights / period for each in windows]), seasons, period
    )
    return out


def level(values, window, seasons, period):
    """The EMA, less the EMA of an endless repetition of the latest seasonal index."""
    index, gain = season(values, seasons, period), 2 / (window + 1)
    weights = gain * (1 - gain) ** np.arange(period) / (1 - (1 - gain) ** period)
    ages = (np.arange(period) - period // 2) % period
    latest = np.nan_to_num(np.column_stack([lagged(index, age) for age in ages]))
    return ema(values, window) - latest @ weights


def slope(values, span, period):
    means = sma(values, period)
    spans = np.minimum(span, np.maximum(np.arange(len(values)) + 1 - period, 0))
    return (means - means[np.arange(len(values)) - spans]) / np.maximum(spans, min(period, span))


def gram(rows, weights):
    return rows.T @ (weights[:, None] * rows)


def median(values, seasons, period):
    return np.array([np.median(values[row::-period][:seasons]) for row in range(len(values))])


def like_days(values, days_off, seasons, period):
    """For each row, the average of its own type of day as it stood a period earlier."""
    out, averages = np.full(len(values), np.nan), {}
    for row, (value, is_off) in enumerate(zip(values, days_off, strict=True)):
        both = averages.setdefault(row % period, {False: value, True: value})
        if row >= period:
            out[row] = both[is_off]
        both[is_off] += 2 / (seasons + 1) * (value - both[is_off])
    return out
