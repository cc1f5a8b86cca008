"""A table's columns as those of `Rows`, and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.tables.backends import frame_class
from tercet.tables.backends.frame import BLANK, Frame
from tercet.tables.cells import as_number, free_name, plain_value
from tercet.tables.columns.ids import Ids, native_column
from tercet.tables.columns.values import read_compactly
from tercet.tables.history.rows import Labels, Rows
from tercet.tables.layout import Layout
from tercet.tables.reading import Arrays


class Read(NamedTuple):
    """A table's rows, the labels with its own at their ends, and the reason for each id that has an unusable stamp."""

    rows: Rows
    labels: Labels
    faults: dict[int, str]


def value_columns(layout: Layout) -> list[str]:
    return [name for name in layout.columns if name not in layout.ids]


def first_labels(frame: Frame, layout: Layout) -> Labels:
    """An empty list for each column that is not kept as numbers, or the two values of a flag."""
    categorical = [each.name for each in layout.predictors if each.kind == "categorical"]
    labels: Labels = {name: [] for name in (*categorical, *layout.attributes) if frame.column(name).content != "float"}
    labels |= {each.name: [False, True] for each in layout.predictors if each.kind == "flag"}
    return labels | ({} if layout.holiday is None else {layout.holiday: []})


def read_rows(arrays: Arrays, names: Sequence[str], labels: Labels, layout: Layout, skip: bool) -> Read:
    """A table's rows in some columns, which are blank where it lacks them. Rows with no usable stamp are left out."""
    frame, labels, columns = arrays.table.frame, dict(labels), {}
    stamps, faults = _core.instants(arrays, len(arrays.table.ids.names), len(layout.targets), layout.grid)
    # The arrays count categories as the model does so far, but rows must hold the new ones too.
    numbers = arrays.values | {each.name: None for each in layout.predictors if each.kind == "categorical"}
    if layout.exclude is not None and arrays.excluded is not None:
        numbers[layout.exclude] = arrays.excluded.view(np.int8)
    for name in names:
        if name not in frame.places:
            columns[name] = np.full(frame.rows, np.nan, np.float32)
        elif name in labels:
            codes, values = frame.column(name).distinct()
            # A blank among holidays is an ordinary day, which corrects a holiday like any other value.
            blank = False if name == layout.holiday else None
            places, labels[name] = placed([*values, None], labels[name], blank)
            columns[name] = places[codes]
        elif (read := numbers.get(name)) is not None:
            columns[name] = read
        else:
            columns[name] = read_compactly(frame.column(name), skip)
    rows = Rows(arrays.table.series_or_zeros(), stamps, np.zeros(frame.rows, bool), columns)
    return Read(rows if (stamps != BLANK).all() else rows.take(stamps != BLANK), labels, faults)


def placed(values: Sequence[Any], labels: list[Any], blank: bool | None = None) -> tuple[NDArray[Any], list[Any]]:
    """The place of each value among `labels`, to which the new ones are added. That of a blank is NaN."""
    places = {label: place for place, label in enumerate(labels)}
    are_numbers = bool(labels) and not any(isinstance(label, str) for label in labels)
    plain = (_plain(value, are_numbers) for value in values)
    filled = (blank if value is None else value for value in plain)
    found = [np.nan if value is None else places.setdefault(value, len(places)) for value in filled]
    return np.array(found, np.float32 if len(places) < 2**24 else np.float64), list(places)


def _plain(value: Any, among_numbers: bool) -> Any:
    """Numbers match by value, even where a later table has them as text."""
    if isinstance(value, str) and not value.strip():
        return None
    number = as_number(value) if among_numbers and isinstance(value, str) else None
    return plain_value(value if number is None else int(number) if number.is_integer() else number)


def as_table(rows: Rows, labels: Labels, ids: Ids, layout: Layout) -> Any:
    """A table of the user's kind. Its time column holds the bare stamps."""
    frame = frame_class(layout.kind)
    columns = dict(zip(layout.ids, ids.columns(rows.ids.astype(np.int64), frame), strict=True))
    for name, values in rows.columns.items():
        if labels.get(name):
            places = np.where(np.isnan(values), -1, values).astype(np.int64)
            columns[name] = frame.take_or_blank(native_column(_alike(labels[name]), frame), places)
        else:
            columns[name] = values.astype(np.float64, copy=False)
    return frame.table(columns | {time_name(rows, layout): rows.stamps})


def time_name(rows: Rows, layout: Layout) -> str:
    return free_name(layout.time_name, rows.columns)


def _alike(labels: list[Any]) -> list[Any]:
    """Numbers of several types become floats."""
    kinds = set(map(type, labels))
    return list(map(float, labels)) if len(kinds) > 1 and str not in kinds else labels
