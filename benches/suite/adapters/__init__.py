"""One module per forecaster.

Each has `prepare(task, history, future, threads, **options)`, which does any table work that the forecaster needs and
returns the call to time. That call fits, forecasts and returns a table with tercet's output columns.
"""

from collections.abc import Callable

import pandas as pd

Call = Callable[[], pd.DataFrame]


def gapless(history: pd.DataFrame) -> pd.DataFrame:
    """The history with holes in the target filled, for peers that refuse them."""
    if history["y"].notna().all():
        return history
    return history.assign(y=history.groupby("unique_id")["y"].transform(pd.Series.interpolate, limit_direction="both"))
