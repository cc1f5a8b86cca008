"""The Zoo's threads, memory, wide tables and backtests."""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tercet
from benches._measure import alone, least_seconds, seconds_and_megabytes, show
from benches._parts import run_parts
from benches.suite import builtin, protocol
from benches.suite.adapters.zoo import prepare


def tasks(shared: Path) -> dict[str, protocol.Task]:
    if not (shared / "suite").is_dir():
        return {name: builtin.TASKS[name] for name in ("synthetic_load", "england_load")}
    suite = protocol.read_folder(shared / "suite")
    return {name: suite[name] for name in ("vic_load", "bike_rentals", "price_de")}


def last_call(task: protocol.Task, threads: int):
    window = next(protocol.windows(task, 1))
    return prepare(task, window.history, window.future, threads)


def first_call_megabytes(shared: Path, name: str) -> float:
    return seconds_and_megabytes(last_call(tasks(shared)[name], 2))[1]


def threads(shared: Path) -> None:
    rows = []
    for name, task in tasks(shared).items():
        calls = [last_call(task, count) for count in (1, 2)]
        # In turns, so that a slow spell of the machine meets both.
        one, two = np.min([[least_seconds(call, 0.3, time.perf_counter) for call in calls] for _ in range(10)], axis=0)
        memory = alone(first_call_megabytes, shared, name)
        rows.append([name, f"{1e3 * one:.1f}", f"{1e3 * two:.1f}", f"{one / two:.2f}", f"{memory:.0f}"])
    show("Fit and predict", ["Task", "1 thread, ms", "2 threads, ms", "Ratio", "Peak MB above the table"], rows)


def wide_run(known: bool) -> tuple[float, float]:
    table = tercet.datasets.synthetic_load(365).to_pandas()
    noise = np.random.default_rng(0).normal(size=(len(table), 1998))
    noise[:, ::2] = noise[:, ::2].cumsum(axis=0)
    if not known:
        noise[-24:] = np.nan
    table = pd.concat([table, pd.DataFrame(noise).add_prefix("x")], axis=1)
    return seconds_and_megabytes(partial(tercet.forecast, table, holiday="holiday", threads=2))


def wide(_: Path) -> None:
    runs = {"Known ahead": alone(wide_run, True), "Past only": alone(wide_run, False)}
    rows = [[name, f"{seconds:.2f}", f"{memory:.0f}"] for name, (seconds, memory) in runs.items()]
    show("A year of hours with 2,000 predictors, 2 threads", ["Predictors", "Seconds", "Peak MB above the table"], rows)


def backtest(shared: Path) -> None:
    name, task = next(iter(tasks(shared).items()))
    data, single = task.load(), least_seconds(last_call(task, 1), 1)
    zoo = tercet.Zoo(task.horizon, known=[*task.known, task.holiday], holiday=task.holiday, threads=1)
    rows = []
    for step in (task.horizon, task.step):
        seconds = least_seconds(partial(tercet.backtest, zoo, data, 24, step, progress=False), 2)
        rows.append([step, f"{1e3 * seconds:.0f}", f"{seconds / single:.1f}"])
    show(f"24 windows of {name}, refit at each, 1 thread", ["Steps between windows", "ms", "In single fits"], rows)


def main() -> None:
    run_parts(__doc__, threads, wide, backtest)
