"""Generated series whose structure is known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tercet


def frame(y, freq="D", start="2019-01-01", ahead=0, **predictors):
    """The last `ahead` targets are blank."""
    y = np.array(y, float)
    y[len(y) - ahead :] = np.nan
    return pd.DataFrame({"ds": pd.date_range(start, periods=len(y), freq=freq), "y": y, **predictors})


def wander(rng, rows, memory=0.8):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows))


def load(days=400, ahead=24, **options):
    return tercet.datasets.synthetic_load(days, ahead=ahead, **options).to_pandas()


def monthly_panel(series=40, rows=72, seed=0):
    rng = np.random.default_rng(seed)
    shape = np.sin(2 * np.pi * np.arange(rows) / 12 + rng.uniform(0, 6, (series, 1)))
    level = rng.uniform(20, 2000, (series, 1)) * np.exp(rng.normal(0.004, 0.02, (series, rows)).cumsum(axis=1))
    y = level * (1 + 0.2 * shape + rng.normal(0, 0.04, (series, rows)))
    ids = np.repeat([f"s{number:03}" for number in range(series)], rows)
    stamps = np.tile(pd.date_range("2015-01-01", periods=rows, freq="MS"), series)
    return pd.DataFrame({"unique_id": ids, "ds": stamps, "y": y.ravel()})


def holdout(table, steps):
    """The history, and the targets that follow it."""
    is_last = table.groupby("unique_id").cumcount(ascending=False) < steps
    return table[~is_last], table["y"][is_last].to_numpy()
