"""A few rows that say as much about a table's columns as all of it does."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from tercet.cluster.parts import take
from tercet.errors import DataError
from tercet.tables import (
    BLANK,
    NANOS,
    TIME_NAMES,
    Column,
    Frame,
    Ints,
    TableOptions,
    is_period,
    looks_like_dates,
    open_table,
    read_ids,
)

# A column's role is judged on this many of its distinct values at most.
_VALUES = 1000
# Local midnights lie at two times of day in UTC, so a third shows that the stamps are not plain days.
_TIMES_OF_DAY = 3


def digest(table: Any, ids: tuple[str, ...], options: TableOptions) -> Any:
    """Rows that show each column's categories, and each way in which its dates are written."""
    if table is None:
        return None
    frame = open_table(table)
    telling = [rows for name in frame.places if name not in ids for rows in _telling_rows(frame, name, ids, options)]
    return take(frame, np.unique(np.concatenate([[0], *telling])))


def _telling_rows(frame: Frame, name: str, ids: tuple[str, ...], options: TableOptions) -> Iterator[Ints]:
    column = frame.column(name)
    stated_time = options.time or ("ds" if "ds" in frame.places else None)
    # A column that cannot be read is reported by the driver, and only if it has a role.
    with suppress(DataError):
        period = stated_time is None and is_period(column)
        may_be_time = name == stated_time or period or (stated_time is None and name.lower() in TIME_NAMES)
        if column.content == "time":
            yield from _times_of_day(column)
        elif may_be_time or column.is_text or name in options.categorical:
            codes, values = column.distinct()
            firsts = np.zeros(len(values) + 1, np.int64)
            firsts[codes[::-1]] = np.arange(frame.rows)[::-1]
            is_time = may_be_time or (stated_time is None and looks_like_dates(values[:5]))
            yield firsts[:-1] if is_time else np.sort(firsts[:-1])[: max(_VALUES, 2 * options.max_categories)]
        if period:
            yield _rows_that_share_a_value(frame, (name, *ids))


def _times_of_day(column: Column) -> Iterator[Ints]:
    ticks, time = column.ticks()
    times, unseen = ticks % (NANOS["D"] // NANOS[time.unit]), ticks != BLANK
    for _ in range(_TIMES_OF_DAY):
        row = np.argmax(unseen, keepdims=True)
        unseen &= times != times[row]
        yield row


def _rows_that_share_a_value(frame: Frame, names: tuple[str, ...]) -> Ints:
    """Two rows that show, if any can, that a column such as `month` is not the time."""
    codes = read_ids(frame, names)[1]
    return np.flatnonzero(codes == np.bincount(codes).argmax())[:2]
