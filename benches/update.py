"""The daily job: load a model, add a day, forecast and save, with a new fit each day and with none."""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import pandas as pd

import tercet
from benches._measure import SHARED, show
from benches.suite import builtin, protocol
from benches.suite.protocol import Task, Window

TASKS = ("vic_load", "drugstores", "m5_items")
GENERATED = ("synthetic_load", "synthetic_sales")


def new_zoo(task: Task) -> tercet.Zoo:
    known = [*task.known, *[task.holiday] * bool(task.holiday)]
    options = {"holiday": task.holiday, "country": task.country, "point": "median", "threads": 1, "progress": False}
    return tercet.Zoo(task.horizon, known=known, **options)


def error(window: Window, model: tercet.Zoo) -> float:
    return protocol.losses(window, model.predict(future=window.future, level=[]))["mase"].mean()


def replay(task: Task, days: int, path: Path) -> pd.DataFrame:
    """A row for each day."""
    steps_a_day = task.season if task.sub_daily else 1
    windows = protocol.windows(replace(task, windows=days + 1, step=steps_a_day), days + 1)
    first = next(windows)
    stale = new_zoo(task).fit(first.history, first.future)
    stale.save(path)
    rows = []
    for window in windows:
        model, new_rows = tercet.load(path), window.history.groupby("unique_id").tail(steps_a_day)
        start = time.process_time()
        model.update(new_rows)
        updated = time.process_time()
        stale.update(new_rows, refit=False)
        times = {"update": updated - start, "store": time.process_time() - updated}
        errors = {"updated": error(window, model), "stale": error(window, stale)}
        model.save(path)
        rows.append(times | errors | {"bytes": path.stat().st_size})
    return pd.DataFrame(rows)


def summary(name: str, days: pd.DataFrame) -> list[str]:
    times = [f"{1e3 * median(days[each]):.0f}" for each in ("update", "store")]
    sizes = ", ".join(f"{size / 1e3:,.0f}" for size in days["bytes"].iloc[[0, -1]])
    return [f"`{name}`", *times, f"{days['stale'].mean() / days['updated'].mean():.3f}", sizes]


def main() -> None:
    suite = protocol.read_folder(SHARED / "suite") if (SHARED / "suite").is_dir() else builtin.TASKS
    default = [name for name in (*TASKS, *GENERATED) if name in suite]
    parser = argparse.ArgumentParser(prog=sys.argv[0], description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=suite, default=default, metavar="NAME", help="daily or finer")
    parser.add_argument("--days", type=int, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.tercet"
        rows = [summary(name, replay(suite[name], given.days, path)) for name in given.tasks]
    header = ["Task", "Update, ms", "With refit=False, ms", "Its MASE over an update's", "File: first, last kB"]
    show(f"{given.days} days, 1 thread", header, rows)
