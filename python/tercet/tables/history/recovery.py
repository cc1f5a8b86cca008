"""Rows from a panel, where the table that it was made of is gone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.tables.backends.frame import Floats, Ints
from tercet.tables.batch import Batch
from tercet.tables.history.cells import placed, value_columns
from tercet.tables.history.rows import Labels, Mask, Rows
from tercet.tables.layout import Layout, Predictor


def labels_of(batch: Batch) -> Labels:
    """Those that `first_labels` would have found, in the order of the panel's own codes."""
    layout = batch.layout
    labels: Labels = {name: [] for name in layout.attributes}
    return labels | {each.name: _coded(batch, each) for each in layout.predictors if each.kind != "numeric"}


def past_rows(batch: Batch, labels: Labels) -> tuple[Rows, Labels]:
    """A row for each step of each id, up to its last value, but for the zeros that stand for absent rows."""
    rows, labels = steps_since(batch, int(batch.panel.starts().min()), labels)
    if batch.options.missing_rows == "zero":
        rows = rows.take(~_were_absent(rows, batch.layout))
    if batch.options.aggregate is None:
        return rows, labels
    return Rows(rows.ids, rows.stamps, rows.has_any(batch.layout.targets), rows.columns), labels


def rows_ahead(batch: Batch, labels: Labels) -> tuple[Rows, Labels]:
    """What is known of each id's predictors and capacities beyond its last value."""
    steps, labels = steps_ahead(batch, labels)
    return without_empty_rows(steps, batch.layout), labels


def steps_ahead(batch: Batch, labels: Labels) -> tuple[Rows, Labels]:
    """A row for each step of each id beyond its last value, as far as it is forecast or any predictor is known."""
    panel = batch.panel
    reach = np.maximum(batch.reaches().max(axis=1, initial=0), panel.steps()[1] - 1)
    first, last = (_of_each_id(batch, panel.origins() + steps, np.maximum) for steps in (1, reach))
    return _rows(batch, first, last + 1, labels)


def steps_since(batch: Batch, position: int, labels: Labels) -> tuple[Rows, Labels]:
    """A row for each step of each id from a position on, up to its last value."""
    first = _of_each_id(batch, batch.panel.starts(), np.minimum)
    end = _of_each_id(batch, batch.panel.origins(), np.maximum) + 1
    return _rows(batch, np.clip(position, first, end), end, labels)


def without_empty_rows(steps: Rows, layout: Layout) -> Rows:
    return steps.take(steps.has_any([*given_ahead(layout), *layout.targets]))


def given_ahead(layout: Layout) -> list[str]:
    """The columns that a `future` can give."""
    return [each.name for each in layout.predictors] + [name for name in [layout.capacity] if name]


def _were_absent(rows: Rows, layout: Layout) -> Mask:
    """Zeros that reading gives again. As rows, they would hide how long a series has been silent before."""
    is_zero: Mask = np.all([rows.columns[name] == 0 for name in layout.targets], axis=0)
    for name in given_ahead(layout):
        values, can_be_held = rows.columns[name], name not in (layout.holiday, layout.capacity)
        is_zero &= ~rows.has_any([name]) | (can_be_held & (values == np.roll(values, 1)))
    # Zeros run from each id's first row to the table's last.
    is_zero[np.unique(rows.ids, return_index=True)[1]] = False
    is_last = rows.stamps == rows.stamps.max()
    return is_zero & ~is_last if is_zero[is_last].all() else is_zero


def _coded(batch: Batch, predictor: Predictor) -> list[Any]:
    if predictor.name == batch.layout.holiday:
        return [False, True, *batch.layout.holiday_names[1:]]
    return [False, True] if predictor.kind == "flag" else list(predictor.categories)


def _series_of_ids(batch: Batch) -> Ints:
    """The first series of each id that has any."""
    return np.unique(batch.panel.identities()[0], return_index=True)[1]


def _of_each_id(batch: Batch, of_series: Ints, how: np.ufunc) -> Ints:
    found: Ints = how.reduceat(of_series, _series_of_ids(batch))
    return found


def _rows(batch: Batch, first: Ints, end: Ints, labels: Labels) -> tuple[Rows, Labels]:
    """The positions from `first` to before `end`, which have an entry for each id that has a series."""
    panel, layout, labels = batch.panel, batch.layout, dict(labels)
    (ids, targets), counts = panel.identities(), end - first
    # The series of an id share its predictors, and the one that starts first has most of them.
    leaders = np.lexsort([panel.starts(), ids])[_series_of_ids(batch)]
    series = np.repeat(leaders, counts)
    positions = np.arange(len(series)) - np.repeat(counts.cumsum() - end, counts)
    spans = list(zip(leaders.tolist(), (first - panel.starts()[leaders]).tolist(), counts.tolist(), strict=True))

    columns: dict[str, NDArray[Any]] = {name: np.zeros(len(series), np.int8) for name in value_columns(layout)}
    for target, name in enumerate(layout.targets):
        of_id = np.full(len(batch.ids.names), -1)
        of_id[ids[targets == target]] = np.flatnonzero(targets == target)
        own = of_id[ids[series]]
        columns[name] = np.where(own < 0, np.nan, _core.targets_at(panel, np.maximum(own, 0), positions))
    for place, predictor in enumerate(layout.predictors):
        values = np.concatenate([_part(panel.values(index, place), skip, count) for index, skip, count in spans])
        columns[predictor.name] = _decoded(values, _coded(batch, predictor), predictor, labels)
    for name in layout.attributes:
        if name in labels:
            values, labels[name] = placed(batch.ids.attributes[name], labels[name])
        else:
            values = np.array(batch.ids.attributes[name], np.float64)
        columns[name] = values[ids[series]]
    if layout.capacity is not None:
        columns[layout.capacity] = np.concatenate([_capacities(panel, *span) for span in spans])
    stamps = panel.stamps(series, positions, False)
    return Rows(ids[series], stamps, np.zeros(len(series), bool), columns), labels


def _part(values: Floats, skip: int, count: int) -> Floats:
    part = values[skip : skip + count]
    return np.concatenate([part, np.full(count - len(part), np.nan)])


def _decoded(codes: Floats, coded: list[Any], predictor: Predictor, labels: Labels) -> NDArray[Any]:
    """A predictor's values in a panel as a column of rows. It adds to `labels`."""
    if predictor.kind == "numeric":
        return codes
    if predictor.name in labels:
        values, labels[predictor.name] = placed([*coded, None], labels[predictor.name])
    else:
        values = np.array([*map(float, coded), np.nan])
    found: NDArray[Any] = values[np.clip(np.nan_to_num(codes, nan=-1), -1, len(coded) - 1).astype(np.int64)]
    return found


def _capacities(panel: _core.Panel, index: int, skip: int, count: int) -> Floats:
    """Only where they change, so that a change which is given later holds on."""
    values = panel.capacities(index, skip + count)
    if values is None:
        return np.full(count, np.nan)
    return np.where(np.diff(values, prepend=np.nan) == 0, np.nan, values)[skip:]
