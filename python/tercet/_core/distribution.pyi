from collections.abc import Callable
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from tercet._core.panel import Panel
from tercet.decisions import Request

HOWS: list[str]

class _PeriodRows(TypedDict):
    series: NDArray[np.int64]
    starts: NDArray[np.int64]
    steps: NDArray[np.int64]
    cut_short: NDArray[np.bool_]

class Over:
    def __init__(self, span: str | None, how: str) -> None: ...
    def without_gaps(self, panel: Panel) -> Panel: ...
    def rows(self, panel: Panel) -> _PeriodRows: ...
    def totals(self, panel: Panel, by_step: NDArray[np.float64]) -> NDArray[np.float64]: ...

class Source:
    def forecast(
        self,
        request: Request,
        threads: int | None,
        progress: Callable[[int], object] | None,
    ) -> tuple[NDArray[np.float64], list[str]]: ...
    def sample(
        self, paths: int, seed: int, threads: int | None, progress: Callable[[int], object] | None
    ) -> tuple[NDArray[np.float64], list[str]]: ...
