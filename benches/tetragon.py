"""Tetragon's search and its long series, on one thread."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show
from benches._parts import run_parts

FEATURES = ["daily_cases", "daily_deaths"]


def epidemic(shared: Path) -> pd.DataFrame:
    """The published example's two daily series, or generated ones of their size."""
    covid = shared / "tetragon" / "covid_in_europe.csv"
    if covid.exists():
        return pd.read_csv(covid, parse_dates=["date"])[["date", *FEATURES]]
    rng, days = np.random.default_rng(0), np.arange(163)
    wave = np.exp(np.cos(days / 25)) * (1 + 0.3 * np.sin(2 * np.pi * days / 7))
    counts = dict(zip(FEATURES, (rng.poisson(5e4 * wave), rng.poisson(900 * wave)), strict=True))
    return pd.DataFrame({"date": pd.date_range("2021-03-02", periods=len(days)), **counts})


def search(shared: Path) -> None:
    data = epidemic(shared)

    def example(expansion: str | None):
        best = tercet.Tetragon(seq_len=10, n_sample=100, expansion=expansion, threads=1).fit(data).best
        return [best.predictions[name] for name in FEATURES], best.testing_errors

    rows = ([repr(kind), f"{1e3 * least_seconds(partial(example, kind)):.1f}"] for kind in ("centrality", None))
    show("The example with `n_sample=100`", ["`expansion`", "ms"], rows)


def cuts(shared: Path) -> None:
    data, errors = epidemic(shared), []
    values = data[FEATURES].to_numpy().T
    for end in len(data) - np.array([10, 20, 30, 40]):
        history, actual = values[:, :end], values[:, end : end + 10]
        forecast = tercet.Tetragon(10).fit(data[:end]).predict()["forecast"].to_numpy().reshape(2, 10)
        scale = np.abs(np.diff(history)).mean(axis=1, keepdims=True)
        errors.append([np.mean(np.abs(actual - guess) / scale) for guess in (forecast, history[:, -1:])])
    rows = zip(["Tetragon", "The last value"], np.mean(errors, axis=0).round(3), strict=True)
    show("The example, cut 10, 20, 30 and 40 days before its end", ["Forecast", "MASE"], map(list, rows))


def long_run(freq: str | None) -> tuple[float, float]:
    steps = np.arange(1_000_000)
    values = np.sin(steps / 229.2) + np.random.default_rng(0).normal(0, 0.01, len(steps)).cumsum()
    data = pd.Series(values, pd.date_range("1950", periods=len(steps), freq=freq)) if freq else values
    return seconds_and_megabytes(lambda: tercet.Tetragon(horizon=24, threads=1).fit(data).predict())


def scale(_: Path) -> None:
    runs = {name: alone(long_run, freq) for name, freq in (("None", None), ("Hours", "h"), ("Minutes", "min"))}
    rows = ([name, f"{seconds:.2f}", f"{memory:.0f}"] for name, (seconds, memory) in runs.items())
    show("A million points, with defaults", ["Stamps", "Seconds", "Peak MB above the table"], rows)


def main() -> None:
    run_parts(__doc__, search, cuts, scale)
