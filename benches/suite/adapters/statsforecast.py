"""statsforecast, with no predictors: MSTL on the last 56 days of sub-daily data and on weeks, else AutoETS."""

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import MSTL, AutoETS

from benches.suite.adapters import Call, UnsuitedError, gapless
from benches.suite.protocol import KEYS, LEVELS, Task

WEEKS_A_YEAR = 52
HALF_HOURS = 48


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    if task.sub_daily and task.season > HALF_HOURS and history["unique_id"].nunique() > 1:
        raise UnsuitedError("a panel of such fine steps takes it minutes")
    target = gapless(history)[[*KEYS, "y"]]
    if task.sub_daily:
        target = target.groupby("unique_id").tail(56 * task.season)
        model = MSTL([task.season, 7 * task.season], alias="forecast")
    elif task.season == WEEKS_A_YEAR:
        model = MSTL(task.season, alias="forecast")
    else:
        model = AutoETS(task.season, alias="forecast")
    return lambda: StatsForecast([model], task.freq, n_jobs=threads).forecast(task.horizon, target, level=LEVELS)
