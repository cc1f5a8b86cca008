"""`dates=`: stamps that are given beside the table, as the R package takes them."""

from typing import Any

import numpy as np

from tercet.errors import DataError
from tercet.tables import open_table

DEFAULT_NAME = "ds"


def with_dates(data: Any, dates: Any, name: str | None = None) -> tuple[Any, str]:
    """A table of the same kind with `dates` as its time column, and that column's name. Rows are matched by order."""
    frame = open_table(_without_index(data))
    name = name or _own_name(dates)
    if isinstance(dates, np.ndarray | list | tuple | range):
        rows, column = len(dates), dates if isinstance(dates, np.ndarray) else list(dates)
    else:
        given = open_table(_without_index(dates), "dates")
        last = given.column(list(given.places)[-1])
        if np.ndim(dates) != 1 and len(given.places) > 1:
            raise DataError(f"dates has {len(given.places)} columns: pass one")
        rows = given.rows
        column = frame.from_ticks(*last.ticks()) if last.content == "time" else last.to_list()
    if rows != frame.rows:
        raise DataError(f"dates has {rows:,} values, and the table {frame.rows:,} rows: give one for each row")
    everything = np.arange(rows)
    others = {other: frame.column(other).take(everything) for other in frame.places if other != name}
    return frame.table({name: column} | others), name


def _without_index(values: Any) -> Any:
    """A pandas index would be read as one more column."""
    return values.reset_index(drop=True) if hasattr(values, "reset_index") else values


def _own_name(dates: Any) -> str:
    name = getattr(dates, "name", None)
    return name if isinstance(name, str) and name else DEFAULT_NAME
