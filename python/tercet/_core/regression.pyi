from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

MAX_CATEGORIES: int

class LeastSquares:
    def __new__(cls, target: NDArray[np.float64]) -> LeastSquares: ...
    def __len__(self) -> int: ...
    def add(self, column: NDArray[np.float64]) -> bool: ...
    def remove(self, index: int) -> None: ...
    def coefficients(self) -> NDArray[np.float64]: ...
    def residuals(self) -> NDArray[np.float64]: ...
    def rss(self) -> float: ...

def contribution(
    response: NDArray[np.float64], inputs: Sequence[tuple[NDArray[np.float64], bool]], mixed: bool, threads: int | None
) -> tuple[float, float]: ...
def pairwise_distances(
    left: NDArray[np.float64],
    right: NDArray[np.float64] | None,
    metric: str,
    out: NDArray[np.float64],
    threads: int | None,
) -> None: ...
def sample_truncated(
    distr: str,
    loc: NDArray[np.float64],
    scale: NDArray[np.float64],
    df: float,
    seed: int,
    out: NDArray[np.float64],
    threads: int | None,
) -> None: ...

METRICS: list[str]
DISTRIBUTIONS: list[str]
