"""tercet's Tetragon, which takes no predictors."""

from typing import Any

import pandas as pd

import tercet
from benches.suite.adapters import Call
from benches.suite.protocol import KEYS, LEVELS, Task


def prepare(task: Task, history: pd.DataFrame, future: pd.DataFrame, threads: int, **options: Any) -> Call:
    target, stamps = history[[*KEYS, "y"]], future[KEYS]
    return lambda: tercet.forecast(target, task.horizon, stamps, LEVELS, "tetragon", threads=threads, **options)
