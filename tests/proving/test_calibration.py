"""The Zoo beside the true law of simple processes.

Each cell forecasts 40 independent series, each alone. Scores are expectations under the true law, so no test draws add
noise. `error`, `width` and `total` are ratios to the true law's: of the RMSE, and of the 80% band's width for a step
and for the horizon's sum. `holds` is the chance that lies inside the 80% band. A history is `long` if it has ten
horizons and ten seasons.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tercet

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

# Frequency: the season, the horizon, and the lengths of history.
GRIDS = {
    "h": (24, 24, [336, 2000]),
    "D": (7, 28, [30, 120, 1100]),
    "W-MON": (52, 13, [60, 260]),
    "MS": (12, 12, [30, 120]),
    "QS": (4, 8, [40]),
    "YS": (1, 6, [20]),
}
COUNT = 40


def gaussian(rng, rows, horizon, level, memory=0.0):
    """`level` plus AR(1) noise: the histories, the law of each step ahead, and the law of their sum."""
    noise = rng.normal(0, 5, (COUNT, rows))
    for row in range(1, rows):
        noise[:, row] += memory * noise[:, row - 1]
    level, weights = np.broadcast_to(level, (COUNT, rows + horizon)), memory ** np.arange(horizon)
    mean = level[:, rows:] + noise[:, -1:] * memory * weights
    total = stats.norm(mean.sum(axis=1), 5 * np.linalg.norm(weights.cumsum()))
    return level[:, :rows] + noise, stats.norm(mean, 5 * np.sqrt((weights**2).cumsum())), total


def draw(process, rng, rows, horizon, season):
    steps = np.arange(rows + horizon)
    if process == "poisson":
        return (
            rng.poisson(20, (COUNT, rows)),
            stats.poisson(np.full((COUNT, horizon), 20)),
            stats.poisson(np.full(COUNT, 20 * horizon)),
        )
    wave = 100 + 20 * np.sin(2 * np.pi * (steps / season + rng.random((COUNT, 1))))
    settings = {
        "white": (100, 0),
        "walk": (2000, 1),
        "reverting": (100, 0.7),
        "seasonal": (wave, 0),
        "line": (100 + 200 * steps / rows, 0),
    }
    return gaussian(rng, rows, horizon, *settings[process])


def cell(process, freq, rows, seed):
    season, horizon, _ = GRIDS[freq]
    history, law, total = draw(process, np.random.default_rng([seed, rows]), rows, horizon, season)
    stamps = pd.date_range(end="2024-01-01", periods=rows, freq=freq)
    table = pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(COUNT), rows),
            "ds": np.tile(stamps, COUNT),
            "y": history.ravel().astype(float),
        }
    )
    zoo = tercet.Zoo(horizon, pool=False, threads=1).fit(table)
    steps, sums = zoo.predict(), zoo.predict(over="all")
    point, low, high = (
        steps[name].to_numpy().reshape(COUNT, horizon) for name in ("forecast", "forecast-lo-80", "forecast-hi-80")
    )
    return {
        "process": process,
        "freq": freq,
        "rows": rows,
        "long": rows >= 10 * max(horizon, season),
        "error": np.sqrt(1 + ((point - law.mean()) ** 2).mean() / law.var().mean()),
        "holds": (law.cdf(high) - law.cdf(low - 1e-9)).mean(),
        "width": (high - low).mean() / np.diff(law.interval(0.8), axis=0).mean(),
        "total": (sums["forecast-hi-80"] - sums["forecast-lo-80"]).mean() / np.diff(total.interval(0.8), axis=0).mean(),
    }


def test_calibration(seed):
    grids = [(freq, rows, season) for freq, (season, _, lengths) in GRIDS.items() for rows in lengths]
    processes = ["white", "walk", "reverting", "seasonal", "line", "poisson"]
    found = pd.DataFrame(
        cell(name, freq, rows, seed)
        for name in processes
        for freq, rows, season in grids
        if name != "seasonal" or rows > 2 * season > 2
    )
    is_fair = (found.error <= 1.7) & found.holds.between(0.7, 0.9)
    is_sharp = (found.error <= 1.1) & (found.width <= 1.2) & found.total.between(0.8, 1.4)
    short = found[~is_fair | (found.long & ~is_sharp)]
    print(f"{len(found) - len(short)} of {len(found)} cells hold. The others:")
    print(short.to_string(index=False, float_format="%.2f"))
    assert len(short) <= 6
