"""pandas tables. Only imported once the user has imported pandas."""

import datetime
import warnings
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.tables.backends.frame import (
    BLANK,
    HEAD_ROWS,
    HEAD_VALUES,
    Column,
    Content,
    Distinct,
    Frame,
    Ints,
    TimeType,
    once,
    zone_name,
)
from tercet.tables.cells import column_name, fiscal_year, looks_like_dates

_BY_KIND: dict[str, Content] = {"f": "float", "i": "integer", "u": "integer", "b": "flag", "M": "time", "U": "text"}
_BY_VALUES: dict[str, Content] = {
    **dict.fromkeys(["floating", "mixed-integer-float", "decimal", "empty"], "float"),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], "time"),
    **dict.fromkeys(["string", "mixed", "mixed-integer"], "text"),
    "integer": "integer",
    "boolean": "flag",
}


class PandasFrame(Frame):
    """Levels of the index count as columns if they have a name or hold times."""

    kind = "pandas"

    def __init__(self, data: Any) -> None:
        if isinstance(data, pd.Index):
            data = pd.DataFrame(index=data)
        elif isinstance(data, pd.Series):
            data = data.to_frame("y" if data.name is None else data.name)
            if data.index.name is None and _counts_evenly(data.index):
                data = data.rename_axis("ds")
        self._data = data
        self._levels: dict[str, Any] = {}
        labels = data.columns.tolist()
        self._add_index(labels)
        super().__init__(labels, len(data))

    def _add_index(self, labels: list[object]) -> None:
        index = self._data.index
        if isinstance(index, pd.RangeIndex) and index.name is None:
            return
        taken = set(map(column_name, labels))
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        dated = [_holds_times(values.array) for values in levels]
        for place, (label, values) in enumerate(zip(index.names, levels, strict=True)):
            if label is None and dated[place]:
                label = "ds"
            # The last level may be only the old row numbers, which a groupby leaves there.
            elif label is None and len(levels) > 1 and (place == 0 or (any(dated) and not values.is_unique)):
                label = "unique_id"
            if label is not None and column_name(label) not in taken:
                taken.add(column_name(label))
                labels.append(label)
                self._levels[column_name(label)] = values.array

    def _fetch(self, name: str) -> Column:
        if name in self._levels:
            return PandasColumn(name, _without_views(self._levels[name]))
        data, place = self._data, self.places[name]
        # The public way builds a Series of each column, which costs most of a wide read.
        stored = data._get_column_array(place) if hasattr(data, "_get_column_array") else None
        if type(stored) is np.ndarray and stored.dtype.kind in "fiub":
            return NumpyColumn(name, stored)
        is_array = isinstance(stored, pd.api.extensions.ExtensionArray)
        return PandasColumn(name, _without_views(stored if is_array else data[data.columns[place]].array))

    @staticmethod
    def take(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
        return column.take(rows)

    @staticmethod
    def take_or_blank(column: Any, rows: Ints) -> Any:
        column = pd.array(np.asarray(column)) if _is_plain(column) and column.dtype.kind in "iub" else column
        return column.take(rows, allow_fill=True)

    @staticmethod
    def to_list(column: Any) -> list[Any]:
        # pandas' own way is ten times slower, and gives NumPy's scalars for plain numbers.
        if isinstance(column, pd.arrays.ArrowExtensionArray):
            return list(column.__arrow_array__().to_pylist())
        return list((np.asarray(column) if _is_plain(column) else column).tolist())

    @staticmethod
    def from_values(values: Sequence[Any]) -> Any:
        return pd.Series(values).array

    @staticmethod
    def from_ticks(ticks: Ints, time: TimeType) -> Any:
        stamps = ticks.view(f"datetime64[{time.unit}]")
        if time.kind == "date":
            return stamps.astype(object)
        if time.kind == "period":
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                return pd.DatetimeIndex(stamps).to_period(time.spelling).array
        unit: Any = time.unit
        return stamps if time.zone is None else pd.DatetimeIndex(ticks, dtype=pd.DatetimeTZDtype(unit, time.zone)).array

    @staticmethod
    def wall_ticks(column: Any) -> Ints:
        return np.asarray(column.tz_localize(None).asi8)

    @staticmethod
    def table(columns: Mapping[str, Any]) -> Any:
        return pd.DataFrame(dict(columns), copy=False)


class PandasColumn(Column):
    library = PandasFrame

    @once
    def content(self) -> Content:
        return _content(self.native)

    @once
    def head(self) -> list[Any]:
        start = self.native[:HEAD_ROWS]
        values = (value for value, blank in zip(start, start.isna(), strict=True) if not blank)
        return [value.item() if isinstance(value, np.generic) else value for value in islice(values, HEAD_VALUES)]

    @once
    def numbers(self) -> NDArray[Any]:
        if not _is_plain(self.native):
            return np.asarray(self.native.to_numpy(np.float64, na_value=np.nan))
        values = np.asarray(self.native)
        if values.dtype == object:
            values = np.where(pd.isna(values), np.nan, values)
        try:
            return values.astype(np.float64, copy=False)
        except OverflowError:
            raise DataError(f"column '{self.name}' holds a number that is too large: correct it") from None

    def ticks(self) -> tuple[Ints, TimeType]:
        return _ticks(self.native, self.name)

    @staticmethod
    def factorise(column: Any) -> Distinct | None:
        try:
            codes, values = pd.factorize(np.asarray(column) if _is_plain(column) else column)
        except (TypeError, NotImplementedError):
            return None
        return codes, PandasFrame.to_list(values)

    @staticmethod
    def changes(column: Any) -> NDArray[np.bool_] | None:
        if isinstance(column, pd.arrays.ArrowExtensionArray):
            from tercet.tables.backends.arrow_frame import ArrowColumn

            return ArrowColumn.changes(column.__arrow_array__())
        values = column.codes if isinstance(column.dtype, pd.CategoricalDtype) else np.asarray(column)
        try:
            return _changed_objects(values) if values.dtype == object else np.asarray(values[1:] != values[:-1])
        except (TypeError, ValueError, ArithmeticError):
            return None


class NumpyColumn(PandasColumn):
    """Numbers or flags that pandas holds as a NumPy array. A wide table has thousands, so they skip pandas."""

    is_numeric, is_text = True, False

    def __init__(self, name: str, values: NDArray[Any]) -> None:
        self.name, self.content, self.numbers = name, _BY_KIND[values.dtype.kind], values

    @once
    def native(self) -> Any:
        return pd.arrays.NumpyExtensionArray(self.numbers)


def _ticks(column: Any, name: str) -> tuple[Ints, TimeType]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.categories.array.take(column.codes, allow_fill=True)
    if isinstance(column.dtype, pd.ArrowDtype):
        from tercet.tables.backends.arrow_frame import arrow_ticks

        return arrow_ticks(column.__arrow_array__())
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.asi8, TimeType("datetime", column.unit, zone_name(column.tz))
    if isinstance(column.dtype, pd.PeriodDtype):
        return _period_ticks(column)
    if column.dtype.kind == "M":
        return column.asi8, TimeType("datetime", column.unit)
    if column.dtype.kind not in "iu":
        return _object_ticks(np.asarray(column), name)
    time = TimeType("integer", spelling=np.dtype(column.dtype.type).name)
    if _is_plain(column):
        return np.asarray(column, np.int64), time
    return np.where(column.isna(), BLANK, column.to_numpy(np.int64, na_value=0)), time


def _object_ticks(values: NDArray[Any], name: str) -> tuple[Ints, TimeType]:
    holds = pd.api.types.infer_dtype(values)
    if holds == "date":
        codes, days = pd.factorize(values)
        if not any(isinstance(day, datetime.datetime) for day in days):
            return np.append(days.astype("datetime64[D]").view(np.int64), BLANK)[codes], TimeType("date", "D")
    converted: Any
    try:
        if holds in ("integer", "period"):
            converted = pd.array(values, dtype="Int64" if holds == "integer" else None)
        else:
            zones = {getattr(value, "tzinfo", None) for value in values[~pd.isna(values)]}
            if None in zones and len(zones) > 1:
                raise ValueError("only some have a zone")
            converted = pd.to_datetime(values, utc=len(zones) > 1).array
    except (ValueError, TypeError, OverflowError) as cause:
        raise DataError(f"column '{name}' cannot be read as times ({cause}): give it one type") from None
    return _ticks(converted, name)


def _without_views(column: Any) -> Any:
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    from tercet.tables.backends.arrow_frame import without_views

    return pd.arrays.ArrowExtensionArray(without_views(column.__arrow_array__()))


def _changed_objects(values: NDArray[Any]) -> NDArray[np.bool_]:
    """A repeated id is mostly the very same object, which its address shows eight times sooner than its text."""
    addresses = np.frombuffer(np.ascontiguousarray(values), np.intp)
    changes = addresses[1:] != addresses[:-1]
    if 2 * np.count_nonzero(changes) > len(changes):
        return np.asarray(values[1:] != values[:-1])
    return np.asarray(changes)


def _counts_evenly(index: Any) -> bool:
    """Whether a Series' index is its time, as years are, and neither the default nor what a filter left."""
    if not isinstance(index.dtype, np.dtype) or index.dtype.kind != "i" or len(index) < 2 or index[0] == 0:
        return False
    gaps = np.diff(index)
    return bool(gaps[0] != 0 and (gaps == gaps[0]).all())


def _holds_times(column: Any) -> bool:
    content = _content(column)
    if content != "text":
        return content == "time"
    head = PandasColumn("", column).head
    return looks_like_dates(head) or (bool(head) and all(map(fiscal_year, head)))


def _is_plain(column: Any) -> bool:
    return type(column) is pd.arrays.NumpyExtensionArray


def _content(column: Any) -> Content:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "time" if _content(dtype.categories.array) == "time" else "category"
    if isinstance(dtype, pd.StringDtype):
        return "text"
    if isinstance(dtype, pd.PeriodDtype):
        return "time"
    if isinstance(dtype, pd.ArrowDtype):
        from tercet.tables.backends.arrow_frame import arrow_content

        return arrow_content(dtype.pyarrow_dtype)
    if dtype.kind == "O":
        return _BY_VALUES.get(pd.api.types.infer_dtype(np.asarray(column)), "other")
    return _BY_KIND.get(dtype.kind, "other")


def _period_ticks(column: Any) -> tuple[Ints, TimeType]:
    # pandas warns that business-day periods are on their way out.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        starts = column.to_timestamp(how="start")
        return starts.as_unit("us").asi8, TimeType("period", "us", spelling=column.freqstr)
