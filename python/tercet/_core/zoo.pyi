from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet._core.panel import Panel

DICTIONARIES: list[str]
SCALES: list[str]
POOLED_ROWS: int
POOLED_SERIES: int

def zoo_pool(panel: Panel, settings: object, threads: int | None) -> bytes: ...
def zoo_forecast(
    panel: Panel,
    settings: object,
    levels: Sequence[float],
    known: tuple[bytes | None, Searches | None],
    threads: int | None,
    progress: Callable[[int], object] | None,
) -> NDArray[np.float64]: ...

class Searches: ...

class Zoo:
    @staticmethod
    def fit(stored: Panel, settings: object, threads: int | None, progress: Callable[[int], object] | None) -> Zoo: ...
    @staticmethod
    def from_bytes(bytes: bytes, stored: Panel) -> Zoo: ...
    def to_bytes(self) -> bytes: ...
    def memory(self) -> int: ...
    def holds_whole_history(self) -> bool: ...
    def reaches(self) -> list[str]: ...
    def predict(
        self, panel: Panel, levels: Sequence[float], threads: int | None
    ) -> tuple[NDArray[np.float64], list[str]]: ...
    def report(
        self, name: str, panel: Panel, number: float, threads: int | None
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], dict[str, Any], list[str]]: ...
