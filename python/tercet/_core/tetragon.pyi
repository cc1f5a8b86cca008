from collections.abc import Sequence
from typing import Any, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

from tercet._core.distribution import Source
from tercet._core.panel import Panel

TETRAGON_CHOICES: list[tuple[str, list[str]]]
TETRAGON_LIMITS: list[tuple[str, int, int]]
TETRAGON_MAX_CHOICES: int
TETRAGON_SCORES: list[str]
TETRAGON_STATISTICS: list[str]

@type_check_only
class _SeriesColumns(TypedDict):
    scores: NDArray[np.float64]
    windows: NDArray[np.int64]
    order: NDArray[np.int64]

@type_check_only
class _MemberColumns(TypedDict):
    series: NDArray[np.int64]
    setting: NDArray[np.int64]
    weight: NDArray[np.float64]

def tetragon_source(search: object, panel: Panel) -> Source: ...

class TetragonModel:
    @staticmethod
    def fit(search: object, panel: Panel, threads: int | None, progress: object) -> TetragonModel: ...
    @staticmethod
    def from_bytes(bytes: bytes, version: int, panel: Panel) -> TetragonModel: ...
    def to_bytes(self) -> bytes: ...
    def source(self, panel: Panel) -> Source: ...
    def explore(self, setting: int, panel: Panel, threads: int | None) -> TetragonModel: ...
    def summary(self, panel: Panel, index: int, probabilities: Sequence[float]) -> NDArray[np.float64]: ...
    def notices(self, panel: Panel) -> list[str]: ...
    def memory(self, panel: Panel) -> int: ...
    def settings(self) -> list[dict[str, Any]]: ...
    def scores(self) -> NDArray[np.float64]: ...
    def series(self) -> _SeriesColumns: ...
    def members(self) -> _MemberColumns: ...
