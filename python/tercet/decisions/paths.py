"""Sample paths, as a long table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tercet.decisions.ended import current
from tercet.decisions.rows import SourceOf, warn_user
from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_FORECAST_ROWS
from tercet.options import shown
from tercet.progress import Progress
from tercet.tables import Batch, Floats, column_name, frame_class, free_name, open_table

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
    _check_size(batch, paths)
    values, notices = source_of(batch).sample(paths, seed, threads, progress)
    warn_user(notices)
    return _table(batch, values.reshape(-1, paths), {})


def ensemble_table(
    source_of: SourceOf,
    batch_of: Callable[[Any], Batch],
    future: Any,
    scenario: Any,
    paths: int,
    seed: int,
    threads: int | None,
) -> Any:
    """As `sample_table`, with the members of `future` taking the paths in turn. `batch_of` reads one member's rows."""
    if future is None:
        raise OptionError("scenario= names a column of future: pass the ensemble in future=")
    frame, name = open_table(future, "future"), column_name(scenario)
    frame.require([name], "scenario=", "future")
    codes, members = frame.column(name).distinct()
    if (codes < 0).any() or not len(codes):
        raise DataError(f"column '{name}' of future has blanks, or no rows: give every row its member")
    _, firsts = np.unique(codes, return_index=True)
    firsts = np.sort(firsts)
    if paths < len(firsts):
        raise OptionError(f"n={paths} paths cannot cover the {len(firsts)} members of the ensemble: ask for more")
    notices: list[str] = []
    for turn, code in enumerate(codes[firsts]):
        rows = np.flatnonzero(codes == code)
        own = frame.table({other: frame.column(other).take(rows) for other in frame.places if other != name})
        batch, ended = current(batch_of(own))
        if batch.issues is not None:
            batch = replace(batch, issues=replace(batch.issues, is_scenario=True))
        if turn == 0:
            _check_size(batch, paths)
            steps = batch.forecast_rows()
            values = np.empty((np.count_nonzero(steps[2]), paths))
        elif not all(map(np.array_equal, steps, batch.forecast_rows())):
            raise DataError(f"member {shown(members[code])} has other stamps than the first: give all the same ones")
        count = len(range(turn, paths, len(firsts)))
        drawn, told = source_of(batch).sample(count, (seed * len(firsts) + turn) % 2**64, threads, None)
        values[:, turn :: len(firsts)] = drawn.reshape(-1, count)
        notices += [*ended, *told]
    warn_user(list(dict.fromkeys(notices)))
    kind = frame_class(batch.layout.kind)
    labels = kind.from_values([members[code] for code in codes[firsts]])
    return _table(batch, values, {name: kind.take(labels, np.tile(np.arange(paths) % len(firsts), len(values)))})


def _check_size(batch: Batch, paths: int) -> None:
    series, _, _ = batch.forecast_rows()
    # A step that was not asked for is drawn too, since later ones depend on it.
    if len(series) * paths > MAX_FORECAST_ROWS:
        raise LimitError(
            f"n={paths:,} paths of {len(series):,} steps make {len(series) * paths:,} rows, and the limit is "
            f"{MAX_FORECAST_ROWS:,}: ask for fewer paths or series, or for totals with over="
        )


def _table(batch: Batch, values: Floats, others: dict[str, Any]) -> Any:
    """`values` is [rows that were asked for, paths]."""
    (series, positions, wanted), (rows, paths) = batch.forecast_rows(), values.shape
    columns = {"path": np.tile(np.arange(paths), rows), "value": values.ravel()}
    others = {free_name(name, columns): column for name, column in others.items()}
    return batch.table(series[wanted].repeat(paths), positions[wanted].repeat(paths), columns | others)
