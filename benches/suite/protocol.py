"""Tasks, their windows and their scores. `benches/README.md` describes a suite folder."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

KEYS = ["unique_id", "ds"]
LEVELS = [20, 40, 60, 80]
DECILES = np.linspace(0.1, 0.9, 9)
QUANTILE_COLUMNS = [*(f"forecast-lo-{n}" for n in LEVELS[::-1]), "forecast", *(f"forecast-hi-{n}" for n in LEVELS)]


@dataclass(frozen=True)
class Task:
    load: Callable[[], pd.DataFrame]
    freq: str
    horizon: int
    season: int
    windows: int = 1
    step: int = 1
    known: list[str] = field(default_factory=list)
    past: list[str] = field(default_factory=list)
    holiday: str | None = None
    country: str | None = None

    @property
    def sub_daily(self) -> bool:
        return self.freq.endswith(("h", "min"))


@dataclass(frozen=True)
class Window:
    """What a forecaster sees at one cutoff, and what it is scored on. `future`, `actual` and `scale` share rows."""

    history: pd.DataFrame
    future: pd.DataFrame
    actual: np.ndarray
    scale: np.ndarray


def read_folder(folder: Path) -> dict[str, Task]:
    described = json.loads((folder / "tasks.json").read_text())
    return {
        name: Task(partial(pd.read_parquet, folder / f"{name}.parquet"), **task) for name, task in described.items()
    }


def windows(task: Task, count: int) -> Iterator[Window]:
    """The last `count` of the task's windows, oldest first. Each series is cut by its own end."""
    frame = task.load()
    series = frame.groupby("unique_id", sort=False)
    rows_after = series.cumcount(ascending=False).to_numpy()
    change = series["y"].diff(task.season).abs()
    for spare in task.step * np.arange(min(count, task.windows))[::-1]:
        seen = rows_after >= spare + task.horizon
        history, held_out = frame[seen], frame[~seen & (rows_after >= spare)]
        scale = held_out["unique_id"].map(change[seen].groupby(history["unique_id"]).mean())
        future = held_out.drop(columns=["y", *task.past])
        yield Window(history, future, held_out["y"].to_numpy(float), scale.to_numpy(float))


def losses(window: Window, table: pd.DataFrame) -> pd.DataFrame:
    """The scores of each observed point. `table` has tercet's output columns; without bands it gets a MASE alone."""
    table = window.future[KEYS].merge(table, on=KEYS, how="left", validate="one_to_one").drop(columns=KEYS)
    if not np.isfinite(table.to_numpy(float)).all():
        raise ValueError("the forecast lacks some stamps, or is not finite")
    scores = {"mase": np.abs(window.actual - table["forecast"].to_numpy()) / window.scale}
    if table.shape[1] > 1:
        excess = window.actual[:, None] - table[QUANTILE_COLUMNS].to_numpy()
        scores["sql"] = 2 * (excess * (DECILES - (excess < 0))).mean(axis=1) / window.scale
        scores["coverage80"] = (excess[:, 0] >= 0) & (excess[:, -1] <= 0)
    return pd.DataFrame(scores)[np.isfinite(window.actual)]
