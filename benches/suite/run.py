"""Runs forecasters on tasks, in turns and on equal threads."""

import ast
import importlib
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from threadpoolctl import threadpool_limits

from benches._measure import least_seconds
from benches.suite import protocol
from benches.suite.adapters import Call, UnsuitedError
from benches.suite.protocol import Task
from benches.suite.report import Scores

OURS = ("zoo", "tetragon")
PEERS = ("lightgbm", "statsforecast", "chronos2", "ridge", "augurs")

Prepare = Callable[[Task, pd.DataFrame, pd.DataFrame], Call]


def score(
    tasks: dict[str, Task], specs: Sequence[str], threads: int = 1, windows: int = sys.maxsize, budget: float = 0
) -> Scores:
    """Each task's scores and seconds on its last `windows`. A call repeats for `budget` seconds, for its least time.

    A spec is a forecaster's name, with any options after a colon: `zoo:pool=False`.
    """
    forecasters = {spec: _forecaster(spec, threads) for spec in specs}
    # On one thread, CPU time is the same as wall time but for what other processes take.
    clock = time.process_time if threads == 1 else time.perf_counter
    timer = partial(least_seconds, budget=budget, clock=clock)
    scores = {}
    with threadpool_limits(threads), warnings.catch_warnings(action="ignore"):
        for name, task in tasks.items():
            _warm_up(forecasters, task.country)
            scores[name] = _score_task(task, windows, forecasters, timer)
            notes = (f"{spec} {each['mase']:.4f} in {each['seconds']:.3f} s" for spec, each in scores[name].items())
            print(f"{name}: {', '.join(notes)}", file=sys.stderr)
    return scores


def _forecaster(spec: str, threads: int) -> Prepare:
    name, _, arguments = spec.partition(":")
    if name not in OURS + PEERS:
        sys.exit(f"unknown forecaster {name}: choose from {', '.join(OURS + PEERS)}")
    call = ast.parse(f"options({arguments})", mode="eval").body
    assert isinstance(call, ast.Call)
    options = {word.arg: ast.literal_eval(word.value) for word in call.keywords if word.arg}
    return partial(importlib.import_module(f"benches.suite.adapters.{name}").prepare, threads=threads, **options)


def _warm_up(forecasters: dict[str, Prepare], country: str | None) -> None:
    """One small call each, so that no lazy import is timed. Each country's holidays are a module of their own."""
    stamps = pd.date_range("2020-01-01", periods=120, freq="D")
    frame = pd.DataFrame({"unique_id": "a", "ds": stamps, "y": 10.5 + stamps.day_of_week + stamps.day % 3})
    task = Task(frame.copy, "D", horizon=7, season=7, country=country)
    window = next(protocol.windows(task, 1))
    for prepare in forecasters.values():
        prepare(task, window.history, window.future)()


def _score_task(
    task: Task, windows: int, forecasters: dict[str, Prepare], timer: Callable[[Callable], float]
) -> dict[str, dict[str, float]]:
    losses: dict[str, list[pd.DataFrame]] = {spec: [] for spec in forecasters}
    seconds = dict.fromkeys(forecasters, 0.0)
    for window in protocol.windows(task, windows):
        for spec in list(losses):
            try:
                call = forecasters[spec](task, window.history, window.future)
            except UnsuitedError as reason:
                print(f"{spec} is left out of the next task: {reason}", file=sys.stderr)
                del losses[spec]
                continue
            table, taken = _timed(call, timer)
            seconds[spec] += taken
            losses[spec].append(protocol.losses(window, table))
    return {spec: {**pd.concat(parts).mean().to_dict(), "seconds": seconds[spec]} for spec, parts in losses.items()}


def _timed(call: Call, timer: Callable[[Callable], float]) -> tuple[pd.DataFrame, float]:
    tables = []
    seconds = timer(lambda: tables.append(call()))
    return tables[0], seconds
