"""mlforecast with LightGBM: one recursive model per task, on lags, the calendar and the known predictors. No bands."""

import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.target_transforms import Differences, LocalStandardScaler

from benches.suite.adapters import Call, gapless, with_holidays
from benches.suite.protocol import KEYS, Task

SHORT_SERIES = 1200
WEEKS_A_YEAR = 52


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int) -> Call:
    lengths = history.groupby("unique_id").size()
    differenced = bool(lengths.median() < SHORT_SERIES) and task.freq != "D" and task.season != WEEKS_A_YEAR
    usable = lengths.min() - differenced * task.season
    model = MLForecast(
        {"forecast": LGBMRegressor(n_estimators=300, learning_rate=0.07, n_jobs=threads, verbose=-1)},
        task.freq,
        lags=[lag for lag in _lags(task) if lag < usable or lag == 1],
        lag_transforms={1: [RollingMean(max(task.season, 2), min_samples=1)]},
        date_features=_calendar(task),
        target_transforms=[*[Differences([task.season])] * differenced, LocalStandardScaler()],
        num_threads=threads,
    )
    train, ahead = _with_predictors(task, gapless(history), future)

    def call() -> pd.DataFrame:
        model.fit(train, static_features=[])
        return model.predict(task.horizon, X_df=ahead if ahead.shape[1] > 2 else None)

    return call


def _lags(task: Task) -> list[int]:
    season = task.season
    if task.sub_daily:
        return [1, 2, 3, season, season + 1, 2 * season, 3 * season, 7 * season, 14 * season]
    cycles = 4 if task.freq == "D" else 2
    return sorted({*range(1, max(min(season, 12), 3) + 1), *range(season, cycles * season + 1, season)})


def _calendar(task: Task) -> list[str]:
    if task.sub_daily:
        return ["hour", "dayofweek", "dayofyear", *["minute"] * task.freq.endswith("min")]
    return ["dayofweek", "dayofyear"] if task.freq == "D" else ["month"]


def _with_predictors(task: Task, history: pd.DataFrame, future: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    known = [*task.known, *[task.holiday] * bool(task.holiday)]
    both = pd.concat([history[[*KEYS, "y", *known]], future[[*KEYS, *known]]], ignore_index=True)
    for name in known:
        if not pd.api.types.is_numeric_dtype(both[name]):
            both[name] = pd.factorize(both[name], sort=True)[0]
    both = with_holidays(task, both)
    return both[: len(history)], both[len(history) :].drop(columns="y")
