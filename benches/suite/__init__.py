"""Score and time forecasters on a suite of tasks, side by side and on equal threads."""

import argparse
import ast
import fnmatch
import importlib
import json
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benches._measure import SHARED
from benches.suite import builtin, protocol, report
from benches.suite.adapters import Call
from benches.suite.protocol import Task

DEFAULT_FOLDER = SHARED / "suite"
OURS, PEERS = ("zoo", "tetragon"), ("lightgbm", "statsforecast", "chronos2")

Prepare = Callable[[Task, pd.DataFrame, pd.DataFrame], Call]


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    folder = None if options.suite == "builtin" else Path(options.suite)
    if folder and not (folder / "tasks.json").is_file():
        parser.error(f"{folder} has no tasks.json")
    tasks = protocol.read_folder(folder) if folder else builtin.TASKS
    for pattern in options.tasks:
        if not fnmatch.filter(tasks, pattern):
            parser.error(f"no task matches {pattern}; the suite has {', '.join(tasks)}")
    chosen = {name: tasks[name] for pattern in options.tasks for name in fnmatch.filter(tasks, pattern)}
    forecasters = {spec: _forecaster(spec, options.threads) for spec in options.run}
    # On one thread, CPU time is the same as wall time but for what other processes take.
    clock = time.process_time if options.threads == 1 else time.perf_counter
    with threadpool_limits(options.threads), warnings.catch_warnings(action="ignore"):
        _warm_up(forecasters)
        scores = {name: _score(name, task, options.windows, forecasters, clock) for name, task in chosen.items()}
    if options.save:
        options.save.write_text(json.dumps(scores, indent=1))
    for path in options.against:
        _add_recorded(scores, path, path.stem)
    if folder and (folder / "peers.json").is_file():
        whole = {name: row for name, row in scores.items() if tasks[name].windows <= options.windows}
        _add_recorded(whole, folder / "peers.json", "recorded")
    print(report.markdown(scores, [spec for spec in options.run if spec.startswith(OURS)] or options.run))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=sys.argv[0], description=__doc__)
    add = parser.add_argument
    default = str(DEFAULT_FOLDER) if DEFAULT_FOLDER.is_dir() else "builtin"
    add("suite", nargs="?", default=default, help="a folder, or 'builtin' (default: ../shared/suite if it exists)")
    add("--run", nargs="+", default=[*OURS, *PEERS[:2]], metavar="NAME", help="forecasters, such as zoo:pool=False")
    add("--tasks", nargs="+", default=["*"], metavar="PATTERN", help="task names, or patterns such as 'm3_*'")
    add("--windows", type=int, default=sys.maxsize, metavar="N", help="only each task's last N windows")
    add("--threads", type=int, default=1, metavar="N", help="for every forecaster (default: 1, timed by CPU time)")
    add("--save", type=Path, metavar="FILE", help="write the scores as JSON")
    add("--against", type=Path, nargs="+", default=[], metavar="FILE", help="compare with scores that --save wrote")
    return parser


def _forecaster(spec: str, threads: int) -> Prepare:
    name, _, arguments = spec.partition(":")
    if name not in OURS + PEERS:
        sys.exit(f"unknown forecaster {name}: choose from {', '.join(OURS + PEERS)}")
    call = ast.parse(f"options({arguments})", mode="eval").body
    assert isinstance(call, ast.Call)
    options = {word.arg: ast.literal_eval(word.value) for word in call.keywords if word.arg}
    return partial(importlib.import_module(f"benches.suite.adapters.{name}").prepare, threads=threads, **options)


def _warm_up(forecasters: dict[str, Prepare]) -> None:
    """One small call each, so that no lazy import or compilation is timed."""
    stamps = pd.date_range("2020-01-01", periods=120, freq="D")
    frame = pd.DataFrame({"unique_id": "a", "ds": stamps, "y": 10.5 + stamps.day_of_week + stamps.day % 3})
    task = Task(frame.copy, "D", horizon=7, season=7, country="US")
    window = next(protocol.windows(task, 1))
    for prepare in forecasters.values():
        prepare(task, window.history, window.future)()


def _score(
    name: str, task: Task, most_windows: int, forecasters: dict[str, Prepare], clock: Callable[[], float]
) -> dict[str, dict[str, float]]:
    losses: dict[str, list[pd.DataFrame]] = {spec: [] for spec in forecasters}
    seconds = dict.fromkeys(forecasters, 0.0)
    for window in protocol.windows(task, min(task.windows, most_windows)):
        for spec, prepare in forecasters.items():
            call = prepare(task, window.history, window.future)
            start = clock()
            table = call()
            seconds[spec] += clock() - start
            losses[spec].append(protocol.losses(window, table))
    scores = {spec: {**pd.concat(losses[spec]).mean().to_dict(), "seconds": seconds[spec]} for spec in forecasters}
    notes = (f"{spec} {score['mase']:.4f} in {score['seconds']:.2f} s" for spec, score in scores.items())
    print(f"{name}: {', '.join(notes)}", file=sys.stderr)
    return scores


def _add_recorded(scores: report.Scores, path: Path, origin: str) -> None:
    """Accuracy only: times from another run are not comparable."""
    recorded = json.loads(path.read_text())
    for task, row in scores.items():
        for name, score in recorded.get(task, {}).items():
            row[f"{name} ({origin})"] = {measure: value for measure, value in score.items() if "seconds" not in measure}
