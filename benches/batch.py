"""Time and peak memory of `tercet.forecast` on large panels and long series."""

import argparse
import time

import numpy as np
import pandas as pd

import tercet
from benches._measure import alone, seconds_and_megabytes, show

POINTS, STEPS, LEVELS = 100, 18, [80]


def monthly(series: int) -> pd.DataFrame:
    """Series with a level, a drifting trend, a season and noise, each of its own size."""
    rng, shape = np.random.default_rng(0), (series, POINTS)

    def sizes(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (series, 1))

    trend = (sizes(-0.003, 0.008) + sizes(0, 0.02) * rng.normal(size=shape)).cumsum(1)
    season = sizes(0, 0.3) * np.sin(2 * np.pi * np.arange(POINTS) / 12 + sizes(0, 7))
    y = np.exp(sizes(3, 9) + trend + season + sizes(0.01, 0.1) * rng.normal(size=shape))
    ids = pd.Series([f"item_{number}" for number in range(series)]).array.repeat(POINTS)
    stamps = np.tile(pd.date_range("2015-01-01", periods=POINTS, freq="MS"), series)
    return pd.DataFrame({"unique_id": ids, "ds": stamps, "y": y.ravel()})


def panel(series: int, model: str, threads: int) -> tuple[float, float]:
    options = {"horizon": STEPS, "level": LEVELS, "model": model, "threads": threads, "progress": False}
    tercet.forecast(monthly(2), **options)
    table = monthly(series)
    return seconds_and_megabytes(lambda: tercet.forecast(table, **options))


def hourly(years: int, model: str, threads: int) -> tuple[float, float]:
    """The best of three runs, and the memory of the first."""
    options = {"horizon": 24, "level": LEVELS, "model": model, "threads": threads, "progress": False}
    tercet.forecast(monthly(2), **options | {"horizon": STEPS})
    table = tercet.datasets.synthetic_load(365 * years).to_pandas()
    runs = [seconds_and_megabytes(lambda: tercet.forecast(table, **options)) for _ in range(3)]
    return min(runs)[0], runs[0][1]


def auto_ets(series: int) -> float:
    """CPU seconds a series, on one thread."""
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    peer, table = StatsForecast([AutoETS(12)], "MS", n_jobs=1), monthly(series)
    peer.forecast(STEPS, monthly(2), level=LEVELS)
    start = time.process_time()
    peer.forecast(STEPS, table, level=LEVELS)
    return (time.process_time() - start) / series


def growth(title: str, labels: list[str], runs: list[tuple[float, float]]) -> None:
    rows = [[label, f"{seconds:.3f}", f"{memory:.1f}"] for label, (seconds, memory) in zip(labels, runs, strict=True)]
    ratios = [f"{large / small:.1f}" if small > 0 else "" for small, large in zip(*runs, strict=True)]
    show(title, ["Input", "Seconds", "Peak MB above the table"], [*rows, ["Growth", *ratios]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=100_000, help="the large panel; the small one has a tenth")
    parser.add_argument("--sample", type=int, default=200, help="the series that AutoETS forecasts; 0 leaves it out")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--models", nargs="+", default=["zoo", "tetragon"], choices=["zoo", "tetragon"])
    given = parser.parse_args()
    peer = alone(auto_ets, given.sample) if given.sample else None
    for model in given.models:
        sizes = [given.series // 10, given.series]
        runs = [alone(panel, series, model, given.threads) for series in sizes]
        title = f"{model}: monthly series of {POINTS} points, {STEPS} steps with a band, {given.threads} threads"
        growth(title, [f"{series:,} series" for series in sizes], runs)
        if peer:
            # Every thread counts as busy throughout, which favours the peer.
            own = runs[1][0] * given.threads / given.series
            print(f"A series takes {1e3 * own:.3f} ms of a core; AutoETS takes {1e3 * peer:.1f} ms,", end=" ")
            print(f"or {peer / own:.0f} times as long.\n")
        runs = [alone(hourly, years, model, given.threads) for years in (1, 10)]
        growth(f"{model}: one hourly series, 24 steps", ["1 year", "10 years"], runs)
