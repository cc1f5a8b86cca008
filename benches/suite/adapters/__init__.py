"""One module per forecaster.

Each has `prepare(task, history, future, threads, **options)`, which does any table work that the forecaster needs and
returns the call to time. That call fits, forecasts and returns a table with tercet's output columns.
"""

from collections.abc import Callable, Sequence

import holidays
import pandas as pd

from benches.suite.protocol import Task

Call = Callable[[], pd.DataFrame]


class UnsuitedError(Exception):
    """The forecaster does not take this task, and gets no score on it."""


def gapless(table: pd.DataFrame, columns: Sequence[str] = ("y",)) -> pd.DataFrame:
    """The table with the holes in these columns filled, for peers that refuse them."""
    series, holed = table.groupby("unique_id"), [name for name in columns if table[name].hasnans]
    filled = {name: series[name].transform(pd.Series.interpolate, limit_direction="both") for name in holed}
    return table.assign(**filled)


def with_holidays(task: Task, table: pd.DataFrame) -> pd.DataFrame:
    """The table with a flag for the holidays of the task's country, if it has one."""
    if not task.country:
        return table
    calendar = holidays.country_holidays(task.country, years=table["ds"].dt.year.unique().tolist())
    return table.assign(country_holiday=table["ds"].dt.date.isin(set(calendar)))
