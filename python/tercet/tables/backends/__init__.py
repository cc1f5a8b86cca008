"""The kinds of table that go in and come out. No library is imported before it is needed."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tercet.errors import DataError, OptionError
from tercet.tables.backends.frame import Frame
from tercet.tables.cells import value_text

_CLASSES = {
    "pandas": ("DataFrame", "Series", "Index"),
    "polars": ("DataFrame", "Series", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch", "Array", "ChunkedArray"),
}
KINDS = tuple(_CLASSES)
# Their tables may be far too large to collect.
_OWN_WAYS = ("pyspark", "dask")


def frame_class(kind: str) -> Any:
    """The `Frame` of a kind. Where that library is not installed, as for a loaded model, it is polars'."""
    try:
        if kind == "pandas":
            from tercet.tables.backends.pandas_frame import PandasFrame

            return PandasFrame
        if kind == "pyarrow":
            from tercet.tables.backends.arrow_frame import ArrowFrame

            return ArrowFrame
    except ModuleNotFoundError:
        pass
    from tercet.tables.backends.polars_frame import PolarsFrame

    return PolarsFrame


def open_table(table: Any, role: str = "data") -> Frame:
    """Read access to any table. Plain arrays, lists, records and dicts of columns count as polars tables."""
    if isinstance(table, Frame):
        return table
    table = readable_again(table, role)
    if (kind := _kind_of(table)) is not None:
        frame: Frame = frame_class(kind)(table)
        return frame
    if isinstance(table, np.ndarray | list | tuple | range | dict):
        return open_table(_from_arrays(table, role))
    hint = ": read the file with tercet.read" if isinstance(table, str | os.PathLike) else ""
    raise DataError(f"{role} must be a pandas, polars or pyarrow table, or an array, not {type(table).__name__}{hint}")


def listed_columns(table: Any, option: str) -> dict[str, Sequence[Any]]:
    """A small table that an option gives, as Python's own values. Lists and records need no table library."""
    if isinstance(table, list) and all(isinstance(record, dict) for record in table):
        names = dict.fromkeys(name for record in table for name in record)
        table = {name: [record.get(name) for record in table] for name in names}
    if not isinstance(table, dict) or not all(isinstance(column, list | tuple) for column in table.values()):
        frame = open_table(table, option)
        return {name: frame.column(name).to_list() for name in frame.places}
    if len({len(column) for column in table.values()}) > 1:
        raise OptionError(f"the columns of {option} differ in length")
    return {value_text(name): column for name, column in table.items()}


def readable_again(table: Any, role: str = "data") -> Any:
    """A table that is only an Arrow stream, such as a DuckDB relation, as one in memory. Any other as it is."""
    library = type(table).__module__.partition(".")[0]
    if not hasattr(type(table), "__arrow_c_stream__") or library in _OWN_WAYS or _kind_of(table) is not None:
        return table
    if library == "pyarrow":
        return table.read_all()
    import polars as pl

    try:
        return pl.DataFrame(table)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as cause:
        raise DataError(f"{role} cannot be made into a table: {cause}") from None


def _kind_of(table: Any) -> str | None:
    for kind, names in _CLASSES.items():
        module = sys.modules.get(kind)
        if module and isinstance(table, tuple(getattr(module, name) for name in names)):
            return kind
    return None


def make_table(kind: str, columns: Mapping[str, Any]) -> Any:
    """A table of a kind ("pandas", "polars" or "pyarrow") from NumPy arrays and lists."""
    return frame_class(kind).table(columns)


def _from_arrays(table: Any, role: str) -> Any:
    import polars as pl

    try:
        if isinstance(table, dict):
            return make_table("polars", table)
        if isinstance(table, list) and table and isinstance(table[0], dict):
            return pl.DataFrame(table, strict=False, infer_schema_length=None)
        if isinstance(table, np.ndarray) and table.dtype.names:
            return make_table("polars", {name: table[name] for name in table.dtype.names})
        values = (
            np.ma.filled(table.astype(float), np.nan) if isinstance(table, np.ma.MaskedArray) else np.asarray(table)
        )
        if values.dtype.kind == "M":
            values = values.astype("datetime64[us]")
        if values.ndim == 1:
            return make_table("polars", {"y": values})
        if values.ndim == 2:
            return make_table("polars", {str(place): column for place, column in enumerate(values.T)})
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as cause:
        raise DataError(f"{role} cannot be made into a table: {cause}") from None
    raise DataError(f"{role} has {values.ndim} dimensions: pass one series, or a table")
