from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tercet._core.panel import Panel

def seasonal_naive(panel: Panel, season: int) -> list[NDArray[np.float64]]: ...
def categories_seen(panel: Panel) -> list[list[str]]: ...
def with_categories(panel: Panel, kept: Sequence[Sequence[str]]) -> Panel: ...
