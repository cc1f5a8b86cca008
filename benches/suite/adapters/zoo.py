"""tercet's Zoo, with every predictor. Absolute error is judged on the median."""

from typing import Any

import pandas as pd

import tercet
from benches.suite.adapters import Call
from benches.suite.protocol import LEVELS, Task


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int, **options: Any) -> Call:
    options = {"holiday": task.holiday, "country": task.country, "point": "median", "threads": threads, **options}
    return lambda: tercet.forecast(history, task.horizon, future=future, level=LEVELS, **options)
