"""The daily job: load a model, add a day, forecast and save, beside fitting afresh each day."""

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
    new_zoo(task).fit(first.history, first.future).save(path)
    rows = []
    for window in windows:
        model, new_rows = tercet.load(path), window.history.groupby("unique_id").tail(steps_a_day)
        start = time.process_time()
        model.update(new_rows)
        updated = time.process_time()
        refitted = new_zoo(task).fit(window.history, window.future)
        times = {"update": updated - start, "fit": time.process_time() - updated}
        errors = {"updated": error(window, model), "refitted": error(window, refitted)}
        model.save(path)
        rows.append(times | errors | {"bytes": path.stat().st_size})
    return pd.DataFrame(rows)


def summary(name: str, days: pd.DataFrame) -> list[str]:
    update, fit = median(days["update"]), median(days["fit"])
    times = [f"{1e3 * update:.1f}", f"{1e3 * fit:.1f}", f"{update / fit:.3f}"]
    sizes = ", ".join(f"{size / 1e3:,.0f}" for size in days["bytes"].iloc[[0, len(days) // 2, -1]])
    return [f"`{name}`", *times, f"{days['updated'].mean() / days['refitted'].mean():.3f}", sizes]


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
    header = ["Task", "Update, ms", "Fit, ms", "Ratio", "MASE over a daily refit's", "File: first, middle, last kB"]
    show(f"{given.days} days, 1 thread", header, rows)
