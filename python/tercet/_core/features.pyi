from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def term_columns(terms: Sequence[str]) -> list[str]: ...
def feature_matrix(
    terms: Sequence[str],
    columns: Sequence[tuple[str, NDArray[np.float64], list[str]]],
    calendar: tuple[NDArray[np.int64] | None, NDArray[np.bool_]],
    step: int,
    out: NDArray[np.float64],
    threads: int | None,
) -> None: ...
def gram_matrix(
    rows: NDArray[np.float64], weights: NDArray[np.float64], out: NDArray[np.float64], threads: int | None
) -> None: ...
