from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from tercet._core.panel import Panel

class Naive(TypedDict):
    forecast: NDArray[np.float64]
    deviation: NDArray[np.float64]
    absolute_scale: NDArray[np.float64]
    squared_scale: NDArray[np.float64]

def seasonal_naive(panel: Panel, season: int) -> Naive: ...
def targets_at(
    panel: Panel, series: NDArray[np.int64], positions: NDArray[np.int64], bridged_until: int | None = None
) -> NDArray[np.float64]: ...
def categories_seen(panel: Panel) -> list[list[str]]: ...
def with_categories(panel: Panel, kept: Sequence[Sequence[str]]) -> Panel: ...
