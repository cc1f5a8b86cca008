"""A user's own function as a model: tables in, and its answer matched to the steps."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tercet.decisions import Request
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables import Batch, Floats, Frame, Ints, frame_class, open_table, read_numbers, value_text

Function = Callable[[Any, Any], Any]


def call(name: str, function: Function, batch: Batch, request: Request) -> Floats:
    """The function's forecast of each step, with a row for each of the request's columns: NaN if it gives none."""
    series, positions, _ = batch.forecast_rows()
    future = _table(batch, series, positions, with_target=False)
    returned = function(_history(batch), future)
    # The row numbers on a slice of the history are no stamps.
    is_numbered = type(returned).__name__ == "Series" and getattr(returned, "index", None) is not None
    if is_numbered and returned.index.dtype.kind == "i":
        returned = returned.reset_index(drop=True)
    answer = open_table(returned, f"the result of model '{name}'")
    if answer.rows != len(series):
        raise DataError(f"model '{name}' gave {answer.rows} values: give one for each of future's {len(series)} rows")
    order = _order(name, answer, batch, open_table(future), positions)
    values = np.full((request.width, len(series)), np.nan)
    for row, column in enumerate(request.columns(_point_column(name, answer, batch))):
        if column in answer.places:
            values[row] = read_numbers(answer.column(column))[order]
            if not np.isfinite(values[row]).all():
                raise DataError(f"model '{name}' gave blank or infinite values: give a finite forecast for every row")
    return values


def _history(batch: Batch) -> Any:
    starts = batch.panel.starts()
    lengths = batch.panel.origins() + 1 - starts
    series = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(series)) - (lengths.cumsum() - lengths - starts)[series]
    return _table(batch, series, positions, with_target=True)


def _table(batch: Batch, series: Ints, positions: Ints, *, with_target: bool) -> Any:
    """These rows of the panel. A predictor with no value in them is left out."""
    columns = {target_name(batch): _values(batch, None, series, positions)} if with_target else {}
    for index, predictor in enumerate(batch.layout.predictors):
        values = _values(batch, index, series, positions)
        if not np.isnan(values).all():
            columns[predictor.name] = batch.predictor_values(predictor, values)
    for name in batch.layout.attributes:
        columns[name] = frame_class(batch.layout.kind).take(batch.attribute_column(name), series)
    return batch.table(series, positions, columns)


def _values(batch: Batch, predictor: int | None, series: Ints, positions: Ints) -> Floats:
    parts = [batch.panel.values(index, predictor) for index in range(len(batch.panel))]
    lengths = np.array([len(part) for part in parts])
    rows = positions - batch.panel.starts()[series]
    cells = np.where(rows < lengths[series], (lengths.cumsum() - lengths)[series] + rows, -1)
    return np.concatenate([*parts, [np.nan]])[cells]


def _point_column(name: str, answer: Frame, batch: Batch) -> str:
    layout = batch.layout
    keys = {*layout.key_names, *layout.attributes, layout.time_name, *(each.name for each in layout.predictors)}
    columns = [
        column for column in answer.places if column not in keys and not re.search(r"-((lo|hi)-[\d.]+$|q-)", column)
    ]
    if "forecast" in columns or len(answer.places) == 1:
        return "forecast" if "forecast" in columns else next(iter(answer.places))
    if len(columns) != 1:
        raise DataError(f"model '{name}' gave the columns {listed(answer.places)}: call the forecast 'forecast'")
    return columns[0]


def _order(name: str, answer: Frame, batch: Batch, future: Frame, positions: Ints) -> Ints:
    """The answer's row for each row of `future`: by id and time if it has them, and otherwise in turn."""
    ids, time = batch.layout.key_names, batch.layout.time_name
    if not {*ids, time} <= answer.places.keys():
        return np.arange(answer.rows)

    def keys(frame: Frame, at: Ints) -> list[tuple[Any, ...]]:
        columns = (frame.column(name).distinct() for name in ids)
        texts = [np.array([*map(value_text, values), ""])[codes] for codes, values in columns]
        return list(zip(at.tolist(), *texts, strict=True))

    given = batch.positions(answer.table({time: answer.column(time).native}), f"the times of model '{name}'")
    rows = {key: row for row, key in enumerate(keys(answer, given))}
    order = np.array([rows.get(key, -1) for key in keys(future, positions)])
    if (order < 0).any():
        stamp = batch.layout.grid.position_text(positions[np.argmin(order)])
        raise DataError(f"model '{name}' gave no forecast for {stamp}: give the ids and stamps of future")
    return order


def target_name(batch: Batch) -> str:
    """The name of the observed values in a long table."""
    return batch.layout.targets[0] if len(batch.layout.targets) == 1 else "y"
