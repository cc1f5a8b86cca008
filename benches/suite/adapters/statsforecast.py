"""statsforecast: MSTL with a day and a week on the last 56 days of sub-daily data, else AutoETS. No predictors."""

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import MSTL, AutoETS

from benches.suite.adapters import Call, gapless
from benches.suite.protocol import LEVELS, Task


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    target = gapless(history)[["unique_id", "ds", "y"]]
    if task.sub_daily:
        target = target.groupby("unique_id").tail(56 * task.season)
        model = MSTL([task.season, 7 * task.season], alias="forecast")
    else:
        model = AutoETS(task.season, alias="forecast")
    return lambda: StatsForecast([model], task.freq, n_jobs=threads).forecast(task.horizon, target, level=LEVELS)
