"""What a fit's `future` leaves in its history, so that reading the rows again gives the same panel.

A stored future only fills blanks, as newer rows know better. Its values are taken from the panel, where they are
already matched to their series, merged, and rid of codes and stray rows.
"""

from dataclasses import replace

import numpy as np

from tercet import _core
from tercet.tables.backends.frame import BLANK
from tercet.tables.batch import Batch
from tercet.tables.history import recovery
from tercet.tables.history.joining import row_keys
from tercet.tables.history.rows import Contents, Labels, Mask, Rows
from tercet.tables.layout import Layout
from tercet.tables.reading import Arrays


def with_future(rows: Rows, labels: Labels, future: Arrays, batch: Batch) -> Contents:
    """`rows` are those of the data that `batch` was read from, beside `future`."""
    layout = batch.layout
    names = [name for name in recovery.given_ahead(layout) if future.values[name] is not None]
    steps, labels = recovery.steps_ahead(batch, labels)
    ahead = recovery.without_empty_rows(steps, layout)
    if not names:
        return Contents(rows, ahead, labels, {})
    given = _given_steps(future, batch)
    if len(given) and (first := layout.grid.floor(int(given.stamps.min()), False)) <= layout.end:
        # A step early, as a series may have an anchor of its own.
        past, labels = recovery.steps_since(batch, first - 1, labels)
        is_filled = _is_among(past, given, future, layout.grid) & _is_lacking(past, rows, names, layout.grid)
        ahead = _only(past.take(is_filled), names, layout).followed_by(ahead).in_order()
    return Contents(_overruled(rows, steps, names, layout), ahead, labels, {})


def _given_steps(future: Arrays, batch: Batch) -> Rows:
    """The ids and stamps of `future`. There are none where its rows just follow the data's."""
    layout, series = batch.layout, future.table.series_or_zeros()
    stamps = np.full(future.rows, BLANK)
    if layout.time is not None:
        stamps, _ = _core.instants(future, len(batch.ids.names), len(layout.targets), layout.grid)
    return Rows(series, stamps, np.zeros(future.rows, bool), {}).take(stamps != BLANK)


def _is_among(past: Rows, given: Rows, future: Arrays, grid: _core.Grid) -> Mask:
    if future.ids is None:
        past = replace(past, ids=np.zeros_like(past.ids))
    return np.isin(*row_keys(past, given, grid))


def _is_lacking(past: Rows, rows: Rows, names: list[str], grid: _core.Grid) -> Mask:
    """The steps at which the data has no row with a value in all of some columns."""
    is_whole = np.ones(len(rows), bool)
    for name in names:
        values = rows.columns[name].astype(np.float64)
        is_whole &= ~np.isnan(values) & ~_core.are_codes(values)
    past_keys, keys = row_keys(past, rows, grid)
    return ~np.isin(past_keys, keys[is_whole])


def _only(past: Rows, names: list[str], layout: Layout) -> Rows:
    """Blank in the targets, and in the predictors that only the data had."""
    others = {*layout.targets, *recovery.given_ahead(layout)}.difference(names)
    blanks = {name: np.full(len(past), np.nan, np.float32) for name in others}
    return recovery.without_empty_rows(replace(past, columns=past.columns | blanks), layout)


def _overruled(rows: Rows, steps: Rows, names: list[str], layout: Layout) -> Rows:
    """The rows with no target take the values of their `steps`, since `future` had the last word on those."""
    blank = np.flatnonzero(~rows.has_any(layout.targets))
    if not len(blank):
        return rows
    keys, step_keys = row_keys(rows.take(blank), steps, layout.grid)
    is_ahead = np.isin(keys, step_keys)
    # The steps are in order, and so are their keys.
    changed, sources = blank[is_ahead], np.searchsorted(step_keys, keys[is_ahead])
    if not len(changed):
        return rows
    columns = dict(rows.columns)
    for name in names:
        columns[name] = columns[name].astype(np.float64)
        columns[name][changed] = steps.columns[name][sources]
    return replace(rows, columns=columns)
