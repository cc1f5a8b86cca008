from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from tercet._core.panel import Panel
from tercet.decisions import CoreRequest

HOWS: list[str]

class _PeriodRows(TypedDict):
    series: NDArray[np.int64]
    starts: NDArray[np.int64]
    steps: NDArray[np.float64]
    observed: NDArray[np.float64]
    cut_short: NDArray[np.bool_]

class Over:
    def __init__(
        self, how: str, spans: Sequence[str] = (), walls: Sequence[int] = (), are_stamps: bool = False
    ) -> None: ...
    def portions(self, panel: Panel) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]: ...
    def without_gaps(self, panel: Panel) -> Panel: ...
    def rows(self, panel: Panel) -> _PeriodRows: ...
    def totals(self, panel: Panel, by_step: NDArray[np.float64]) -> NDArray[np.float64]: ...

class Source:
    def forecast(
        self,
        request: CoreRequest,
        threads: int | None,
        progress: Callable[[int], object] | None,
    ) -> tuple[NDArray[np.float64], list[str]]: ...
    def sample(
        self, paths: int, seed: int, threads: int | None, progress: Callable[[int], object] | None
    ) -> tuple[NDArray[np.float64], list[str]]: ...

class Bases:
    def __init__(self, bytes: bytes) -> None: ...

def latest_window(panel: Panel) -> tuple[int, int, list[int]]: ...
def in_window(panel: Panel, window: tuple[int, int, Sequence[int]]) -> Panel: ...
def sum_series(
    panel: Panel, parents: NDArray[np.uint32], names: Sequence[str], is_like_for_like: bool, threads: int | None
) -> Panel: ...
def base_forecasts(
    source: Source, request: CoreRequest, threads: int | None, progress: Callable[[int], object] | None
) -> tuple[Bases, Panel, list[str]]: ...
def reconcile(
    source: Source,
    sums: Panel,
    series: Sequence[Bases],
    parents: NDArray[np.uint32],
    request: CoreRequest,
    threads: int | None,
) -> NDArray[np.float64]: ...
