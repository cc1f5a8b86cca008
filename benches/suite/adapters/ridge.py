"""mlforecast with scikit-learn's ridge: one recursive model per task, on lags and known numbers. No bands."""

import pandas as pd
from mlforecast import MLForecast
from sklearn.linear_model import Ridge

from benches.suite.adapters import Call, gapless
from benches.suite.protocol import KEYS, Task


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    known = [name for name in task.known if pd.api.types.is_numeric_dtype(history[name])]
    train, ahead = gapless(history[[*KEYS, "y", *known]], ["y", *known]), gapless(future[[*KEYS, *known]], known)
    shortest = history.groupby("unique_id").size().min()
    lags = [lag for lag in _lags(task) if lag < shortest or lag == 1]
    model = MLForecast({"forecast": Ridge()}, task.freq, lags=lags, num_threads=threads)

    def call() -> pd.DataFrame:
        model.fit(train, static_features=[])
        return model.predict(task.horizon, X_df=ahead if known else None)

    return call


def _lags(task: Task) -> list[int]:
    season = task.season
    if task.sub_daily:
        return [1, 2, 3, season, season + 1, 2 * season, 7 * season, 7 * season + 1]
    return list(range(1, 2 * max(min(season, 13), 4) + 1))
