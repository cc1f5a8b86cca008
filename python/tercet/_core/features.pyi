from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def feature_matrix(
    terms: str,
    columns: Sequence[NDArray[np.float64]],
    calendar: tuple[NDArray[np.int64], NDArray[np.bool_]],
    step: int,
    out: NDArray[np.float64],
    threads: int | None,
) -> None: ...
def gram_matrix(
    rows: NDArray[np.float64], weights: NDArray[np.float64], out: NDArray[np.float64], threads: int | None
) -> None: ...
