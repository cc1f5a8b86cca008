"""Grafana's augurs: MSTL with ETS on each series' last 56 seasons. No predictors. Only its points are scored."""

import augurs
import numpy as np
import pandas as pd

from benches.suite.adapters import Call, gapless
from benches.suite.protocol import KEYS, Task

SEASONS = 56
LEAST_DAYS_FOR_A_WEEK = 15


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    targets = gapless(history).groupby("unique_id", sort=False)["y"]
    series = [np.array(values.to_numpy(float)[-SEASONS * task.season :]) for _, values in targets]
    return lambda: future[KEYS].assign(forecast=np.concatenate([_forecast(task, values) for values in series]))


def _forecast(task: Task, values: np.ndarray) -> np.ndarray:
    has_week = task.sub_daily and len(values) > LEAST_DAYS_FOR_A_WEEK * task.season
    periods = [task.season, 7 * task.season] if has_week else [task.season]
    # MSTL must have a period, and two whole cycles of it. The shortest that it takes stands for no season.
    is_seasonal = 1 < task.season < len(values) / 2
    model = augurs.MSTL.ets(periods if is_seasonal else [2])
    model.fit(values)
    return model.predict(task.horizon, 0.8).point()
