"""Sample paths, as a long table."""

from typing import Any

import numpy as np

from tercet.decisions.rows import SourceOf, warn_user
from tercet.errors import LimitError
from tercet.limits import MAX_FORECAST_ROWS
from tercet.progress import Progress
from tercet.tables import Batch

MAX_PATHS = 1_000_000


def sample_table(
    source_of: SourceOf,
    batch: Batch,
    paths: int,
    seed: int,
    threads: int | None,
    progress: Progress,
) -> Any:
    """The ids, the time, `path` and `value`, sorted so."""
    series, positions, wanted = batch.forecast_rows()
    # A step that was not asked for is drawn too, since later ones depend on it.
    if len(series) * paths > MAX_FORECAST_ROWS:
        raise LimitError(
            f"n={paths:,} paths of {len(series):,} steps make {len(series) * paths:,} rows, and the limit is "
            f"{MAX_FORECAST_ROWS:,}: ask for fewer paths or series, or for totals with over="
        )
    values, notices = source_of(batch).sample(paths, seed, threads, progress)
    warn_user(notices)
    series, positions = series[wanted], positions[wanted]
    columns = {"path": np.tile(np.arange(paths), len(series)), "value": values}
    return batch.table(series.repeat(paths), positions.repeat(paths), columns)
