"""polars tables."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tercet.tables.backends import periods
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
)

_TIME_UNITS = dict.fromkeys("YMW", "D") | dict.fromkeys("hms", "us")
_BY_TYPE: dict[Any, Content] = {
    pl.Boolean: "flag",
    pl.String: "text",
    pl.Categorical: "category",
    pl.Enum: "category",
    pl.Date: "time",
    pl.Datetime: "time",
}
_COMPACT_TYPES = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.Boolean}


class PolarsFrame(Frame):
    kind = "polars"

    def __init__(self, data: Any) -> None:
        if isinstance(data, pl.LazyFrame):
            data = data.collect()
        elif isinstance(data, pl.Series):
            data = data.to_frame(data.name or "y")
        self._series = data.get_columns()
        super().__init__(data.columns, data.height)

    def _fetch(self, name: str) -> Column:
        return PolarsColumn(name, _without_periods(self._series[self.places[name]]))

    @staticmethod
    def take(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
        return column.gather(rows)

    @staticmethod
    def take_or_blank(column: Any, rows: Ints) -> Any:
        return column.gather(pl.Series(rows).replace(-1, None))

    @staticmethod
    def to_list(column: Any) -> list[Any]:
        return list(column.to_list())

    @staticmethod
    def from_values(values: Sequence[Any]) -> Any:
        return pl.Series(values, strict=False)

    @staticmethod
    def from_ticks(ticks: Ints, time: TimeType) -> Any:
        if time.kind == "date":
            return pl.Series(ticks.astype(np.int32)).cast(pl.Date)
        unit: Any = time.unit
        if unit == "s":
            ticks, unit = ticks * 1000, "ms"
        # polars has no zones that are a bare offset.
        zone = "UTC" if time.zone and time.zone[0] in "+-" else time.zone
        return pl.Series(ticks).cast(pl.Datetime(unit, zone))

    @staticmethod
    def wall_ticks(column: Any) -> Ints:
        return np.asarray(column.dt.replace_time_zone(None).to_physical())

    @staticmethod
    def table(columns: Mapping[str, Any]) -> Any:
        plain = {name: _listed(column) for name, column in columns.items()}
        return pl.DataFrame(plain, strict=False)


class PolarsColumn(Column):
    library = PolarsFrame

    @once
    def content(self) -> Content:
        dtype = self.native.dtype
        if dtype.is_integer():
            return "integer"
        if dtype.is_numeric() or dtype == pl.Null:
            return "float"
        return _BY_TYPE.get(dtype.base_type(), "other")

    @once
    def head(self) -> list[Any]:
        return list(islice((value for value in self.native[:HEAD_ROWS] if value is not None), HEAD_VALUES))

    @once
    def numbers(self) -> NDArray[Any]:
        column = self.native
        is_compact = column.dtype.base_type() in _COMPACT_TYPES and not column.null_count()
        return np.asarray((column if is_compact else column.cast(pl.Float64)).to_numpy())

    def ticks(self) -> tuple[Ints, TimeType]:
        column = self.native
        dtype = column.dtype
        if dtype == pl.Datetime:
            # NumPy's NaT is `BLANK`.
            return column.to_numpy().view(np.int64), TimeType("datetime", dtype.time_unit, dtype.time_zone)
        if dtype == pl.Date:
            time = TimeType("date", "D")
        else:
            time = TimeType("integer", spelling=str(dtype).lower().replace("128", "64"))
        if dtype == pl.Date and not column.null_count():
            # In NumPy's memory, which goes back to the system at once, where polars keeps its own.
            return column.to_physical().to_numpy().astype(np.int64), time
        ticks = column.to_physical().cast(pl.Int64, strict=False)
        return (ticks.fill_null(BLANK) if ticks.null_count() else ticks).to_numpy(), time

    @staticmethod
    def factorise(column: Any) -> Distinct | None:
        if _is_nested(column):
            return None
        if column.dtype.is_float():
            column = column.fill_nan(None)
        if column.null_count() == len(column):
            return np.full(len(column), -1), []
        is_rising = column.dtype == pl.String and column.is_sorted() and column[1:].ne_missing(column[:-1]).all()
        values = (column if is_rising else column.unique(maintain_order=True)).drop_nulls()
        codes = np.arange(len(values), dtype=np.int32)
        if len(values) < len(column):
            codes = column.replace_strict(values, codes, default=-1, return_dtype=pl.Int32).to_numpy()
        return codes, values.to_list()

    @staticmethod
    def changes(column: Any) -> NDArray[np.bool_] | None:
        return None if _is_nested(column) else np.asarray(column[1:].ne_missing(column[:-1]).to_numpy())


def _is_nested(column: Any) -> bool:
    return bool(column.dtype.is_nested() or column.dtype == pl.Object)


def _without_periods(column: Any) -> Any:
    """pandas periods as the times at which they start. Older versions of polars have no extensions."""
    if not hasattr(column.dtype, "ext_name") or column.dtype.ext_name() != periods.EXTENSION:
        return column
    return period_column(column.ext.storage(), periods.frequency(column.dtype.ext_metadata()))


def period_column(counts: pl.Series, freq: str) -> pl.Series:
    starts = periods.period_starts(counts.fill_null(0).to_numpy(), freq)
    return pl.Series(counts.name, starts).scatter(counts.is_null().arg_true(), None)


def _listed(column: Any) -> Any:
    """In a type that polars takes."""
    if not isinstance(column, np.ndarray):
        return column
    if column.dtype.kind == "M" and (unit := _TIME_UNITS.get(np.datetime_data(column.dtype)[0])):
        return column.astype(f"datetime64[{unit}]")
    return column.tolist() if column.dtype == object else column
