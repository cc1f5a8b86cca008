"""One module per forecaster.

Each has `prepare(task, history, future, threads, **options)`, which does any table work that the forecaster needs and
returns the call to time. That call fits, forecasts and returns a table with tercet's output columns.
"""

from collections.abc import Callable

import holidays
import pandas as pd

from benches.suite.protocol import Task

Call = Callable[[], pd.DataFrame]


def gapless(history: pd.DataFrame) -> pd.DataFrame:
    """The history with holes in the target filled, for peers that refuse them."""
    if history["y"].notna().all():
        return history
    return history.assign(y=history.groupby("unique_id")["y"].transform(pd.Series.interpolate, limit_direction="both"))


def with_holidays(task: Task, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a flag for the holidays of the task's country, if it has one."""
    if not task.country:
        return table
    calendar = holidays.country_holidays(task.country, years=table["ds"].dt.year.unique().tolist())
    return table.assign(country_holiday=table["ds"].dt.date.isin(set(calendar)))
