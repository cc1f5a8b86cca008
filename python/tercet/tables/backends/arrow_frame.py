"""pyarrow tables. Only imported once the user has imported pyarrow."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tercet.tables.backends import periods
from tercet.tables.backends.frame import (
    BLANK,
    HEAD_ROWS,
    HEAD_VALUES,
    PANDAS_LEVEL,
    Column,
    Content,
    Distinct,
    Frame,
    Ints,
    TimeType,
    once,
)


class ArrowFrame(Frame):
    kind = "pyarrow"

    def __init__(self, data: Any) -> None:
        self._data = pa.table({"y": data}) if isinstance(data, pa.Array | pa.ChunkedArray) else pa.table(data)
        levels = [field for field in self._data.schema if PANDAS_LEVEL.fullmatch(field.name)]
        if levels and pa.types.is_integer(levels[-1].type):
            self._data = self._data.drop_columns(levels[-1].name)
        for place, field in enumerate(self._data.schema):
            if (freq := _period_frequency(field)) is not None:
                self._data = self._data.set_column(place, field.name, _period_column(self._data.column(place), freq))
        super().__init__(self._data.column_names, self._data.num_rows)

    def _fetch(self, name: str) -> Column:
        return ArrowColumn(name, without_views(self._data.column(self.places[name])))

    @staticmethod
    def take(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
        return column.take(rows)

    @staticmethod
    def take_or_blank(column: Any, rows: Ints) -> Any:
        return column.take(pa.array(rows, mask=rows < 0))

    @staticmethod
    def to_list(column: Any) -> list[Any]:
        return list(column.to_pylist())

    @staticmethod
    def from_values(values: Sequence[Any]) -> Any:
        return pa.array(values)

    @staticmethod
    def from_ticks(ticks: Ints, time: TimeType) -> Any:
        if time.kind == "date":
            return pa.array(ticks.astype(np.int32), pa.date32())
        return pa.array(ticks, pa.timestamp(time.unit, time.zone))

    @staticmethod
    def wall_ticks(column: Any) -> Ints:
        return np.asarray(pc.local_timestamp(column).cast(pa.int64()))

    @staticmethod
    def table(columns: Mapping[str, Any]) -> Any:
        return pa.table(dict(columns))


class ArrowColumn(Column):
    library = ArrowFrame

    @once
    def content(self) -> Content:
        return arrow_content(self.native.type)

    @once
    def head(self) -> list[Any]:
        return list(self.native[:HEAD_ROWS].drop_null()[:HEAD_VALUES].to_pylist())

    @once
    def numbers(self) -> NDArray[Any]:
        column = self.native
        is_plain = pa.types.is_integer(column.type) or column.type in (pa.float32(), pa.bool_())
        is_compact = is_plain and not column.null_count
        return np.asarray((column if is_compact else column.cast(pa.float64(), safe=False)).to_numpy())

    def ticks(self) -> tuple[Ints, TimeType]:
        return arrow_ticks(self.native)

    @staticmethod
    def factorise(column: Any) -> Distinct | None:
        try:
            encoded = column.combine_chunks().dictionary_encode()
        except pa.ArrowException:
            return None
        codes, values = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()
        # A dictionary that came with the table may have entries that no row uses.
        used = np.zeros(len(values) + 1, bool)
        used[codes] = True
        kept = [
            index for index in np.flatnonzero(used[:-1]) if values[index] is not None and values[index] == values[index]
        ]
        if len(kept) == len(values):
            return codes, values
        renumbered = np.full(len(values) + 1, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        return renumbered[codes], [values[index] for index in kept]

    @staticmethod
    def changes(column: Any) -> NDArray[np.bool_] | None:
        try:
            if pa.types.is_dictionary(column.type):
                column = pa.chunked_array([column.combine_chunks().indices])
            differs = pc.not_equal(column[1:], column[:-1])
        except pa.ArrowException:
            return None
        if column.null_count:
            blank = column.is_null()
            differs = pc.coalesce(differs, pc.xor(blank[1:], blank[:-1]))
        return np.asarray(differs.to_numpy())


def _period_frequency(field: Any) -> str | None:
    """Where pandas has not registered its extension, that is only named in the field's metadata."""
    if getattr(field.type, "extension_name", None) == periods.EXTENSION:
        return periods.frequency(field.type.__arrow_ext_serialize__())
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == periods.EXTENSION.encode():
        return periods.frequency(metadata[b"ARROW:extension:metadata"])
    return None


def _period_column(column: Any, freq: str) -> Any:
    counts = column.cast(pa.int64())
    return pa.array(periods.period_starts(counts.fill_null(0).to_numpy(), freq), mask=counts.is_null().to_numpy())


def without_views(column: Any) -> Any:
    """pyarrow cannot take rows from string views."""
    dtype = column.type
    if pa.types.is_dictionary(dtype) and _is_string_view(dtype.value_type):
        return column.cast(pa.dictionary(dtype.index_type, pa.large_string()))
    return column.cast(pa.large_string()) if _is_string_view(dtype) else column


def _is_string_view(dtype: Any) -> bool:
    """By name, since pyarrow 15 has no test for it."""
    return str(dtype) == "string_view"


def arrow_content(dtype: Any) -> Content:
    types = pa.types
    tests: dict[Content, tuple[Any, ...]] = {
        "float": (types.is_floating, types.is_decimal, types.is_null),
        "integer": (types.is_integer,),
        "time": (types.is_timestamp, types.is_date),
        "flag": (types.is_boolean,),
        "text": (types.is_string, types.is_large_string, _is_string_view),
        "category": (types.is_dictionary,),
    }
    return next((content for content, checks in tests.items() if any(check(dtype) for check in checks)), "other")


def arrow_ticks(column: Any) -> tuple[Ints, TimeType]:
    dtype = column.type
    if pa.types.is_timestamp(dtype):
        time = TimeType("datetime", dtype.unit, dtype.tz)
    elif pa.types.is_date(dtype):
        column, time = column.cast(pa.date32(), safe=False).cast(pa.int32()), TimeType("date", "D")
    else:
        time = TimeType("integer", spelling=str(dtype))
    ticks = column.cast(pa.int64(), safe=False)
    return (ticks.fill_null(BLANK) if ticks.null_count else ticks).to_numpy(), time
