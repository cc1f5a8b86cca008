"""What the rest of this package needs from a kind of table."""

import datetime
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_COLUMNS, MAX_ROWS
from tercet.options import listed, shown
from tercet.tables.cells import column_name, value_text

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Distinct = tuple[NDArray[np.integer[Any]], list[Any]]
Content = Literal["float", "integer", "flag", "text", "category", "time", "other"]

BLANK = np.iinfo(np.int64).min
NANOS: dict[str, int] = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# pandas gives Arrow and Parquet unnamed levels of an index under such names. Row numbers would pass for a predictor.
PANDAS_LEVEL = re.compile(r"__index_level_\d+__")
# So many rows show whether a column comes in runs.
_SAMPLE_ROWS = 1024
# So few are quicker to look up one by one than to search for runs.
_FEW_ROWS = 8192

# The ways to write a date as one number, each with a format that spreads its digits into date text.
PACKED: dict[str, str] = {
    "YYYYQ": "{}{}{}{}Q{}",
    "YYYYMM": "{}{}{}{}-{}{}",
    "YYYYWW": "{}{}{}{}W{}{}",
    "YYYYMMDD": "{}" * 8,
    "YYYYMMDDhh": "{}" * 8 + " {}{}:00",
    "YYYYMMDDhhmm": "{}" * 8 + " {}{}:{}{}",
    "YYYYMMDDhhmmss": "{}" * 8 + " {}{}:{}{}:{}{}",
}


@dataclass(frozen=True)
class TimeType:
    """The type of a time column, so that results can have the same.

    Attributes:
        kind: "datetime", "date", "period", "text", "digits" (20240301), "integer", or "order" for none.
        unit: The length of a tick, a key of `NANOS`; empty for whole numbers.
        zone: The column's own zone.
        spelling: A period's frequency, an integer type, a key of `PACKED`, or a pattern such as "0000-00-00 00:00".
        dayfirst: How text was read, where that was open to question.
    """

    kind: str
    unit: str = ""
    zone: str | None = None
    spelling: str = ""
    dayfirst: bool | None = None

    @property
    def names_periods(self) -> bool:
        """Whether a stamp stands for a week, month or quarter, and has no day of its own."""
        return (
            self.kind == "period" or self.spelling == "0000-00" or (self.kind == "digits" and "DD" not in self.spelling)
        )


class Runs(NamedTuple):
    """A column's distinct `values`, and for each run of rows an index among them, or -1 for blanks."""

    # The first row of each run. It is None where every row is one.
    starts: Ints | None
    codes: NDArray[np.integer[Any]]
    values: list[Any]


class Frame(ABC):
    """A user's table, with its columns by name. It is only ever read."""

    kind: ClassVar[str]

    def __init__(self, labels: Sequence[object], rows: int) -> None:
        if len(labels) > MAX_COLUMNS or rows > MAX_ROWS:
            raise LimitError(
                f"the table has {rows:,} rows and {len(labels):,} columns, and the limits are {MAX_ROWS:,} and "
                f"{MAX_COLUMNS:,}: pass a part of it"
            )
        self.rows = rows
        # What is costly to find and asked for twice, as a column's role is found before it is read.
        self.memo: dict[tuple[Any, ...], Any] = {}
        self.places = {column_name(label): place for place, label in enumerate(labels)}
        if len(self.places) < len(labels):
            twice = [name for name, count in Counter(map(column_name, labels)).items() if count > 1]
            raise DataError(f"several columns are called {listed(twice)}: give each a name of its own")

    @abstractmethod
    def content(self, name: str) -> Content:
        """What a column holds."""

    @abstractmethod
    def numbers(self, name: str) -> Floats:
        """A column of floats, integers or flags, with NaN for blanks. It may share the table's memory."""

    def compact_numbers(self, name: str) -> NDArray[Any]:
        """As `numbers`, but in the column's own type where it has no blanks, which spares a copy."""
        return self.numbers(name)

    @abstractmethod
    def ticks(self, name: str) -> tuple[Ints, TimeType]:
        """A column of times or integers, with `BLANK` for blanks."""

    @staticmethod
    @abstractmethod
    def factorise(column: Any) -> Distinct | None:
        """Each row's index among a column's distinct values, or -1 for a blank; and those values. None if nested."""

    @staticmethod
    @abstractmethod
    def changes(column: Any) -> NDArray[np.bool_] | None:
        """For each row but the first, whether it may differ from the one before. None if that cannot be seen."""

    def runs(self, name: str) -> Runs:
        """A column's distinct values. Where they come in runs, as ids do, only the first of each is looked up."""
        if ("runs", name) in self.memo:
            kept: Runs = self.memo["runs", name]
            return kept
        column = self.column(name)
        starts = self._run_starts(column)
        found = self.factorise(column if starts is None else self.take(column, starts))
        if found is None:
            raise DataError(f"column '{name}' holds lists or other nested values: drop it")
        codes, values = found
        runs = Runs(starts, codes.astype(np.min_scalar_type(-1 - len(values)), copy=False), values)
        if starts is not None or runs.codes.itemsize <= 2 or self.rows <= _FEW_ROWS:
            self.memo["runs", name] = runs
        return runs

    def _run_starts(self, column: Any) -> Ints | None:
        if self.rows <= _FEW_ROWS or self._rare_changes(column[:_SAMPLE_ROWS]) is None:
            return None
        changes = self._rare_changes(column)
        return None if changes is None else np.append(0, np.flatnonzero(changes) + 1)

    def _rare_changes(self, column: Any) -> NDArray[np.bool_] | None:
        changes = self.changes(column)
        return None if changes is None or 2 * np.count_nonzero(changes) > len(changes) else changes

    def distinct(self, name: str) -> Distinct:
        """Each row's index among a column's distinct values, or -1 for a blank; and those values."""
        starts, codes, values = self.runs(name)
        return codes if starts is None else np.repeat(codes, np.diff(starts, append=self.rows)), values

    @abstractmethod
    def column(self, name: str) -> Any:
        """A column in the library's own type."""

    def head(self, name: str) -> list[Any]:
        """The first few values of a column that are not blank."""
        return self.first_values(self.column(name), 5)

    @staticmethod
    @abstractmethod
    def first_values(column: Any, count: int) -> list[Any]: ...

    @staticmethod
    @abstractmethod
    def take(column: Any, rows: NDArray[np.integer[Any]]) -> Any:
        """Some rows of a column in the library's own type."""

    @staticmethod
    @abstractmethod
    def take_or_blank(column: Any, rows: Ints) -> Any:
        """As `take`, with a blank for each row of -1. Whole numbers stay whole."""

    @staticmethod
    @abstractmethod
    def to_list(column: Any) -> list[Any]:
        """A column as Python's own values."""

    @staticmethod
    @abstractmethod
    def from_values(values: Sequence[Any]) -> Any:
        """A column in the library's own type."""

    @staticmethod
    @abstractmethod
    def from_ticks(ticks: Ints, time: TimeType) -> Any:
        """A column of datetimes, dates or periods."""

    @staticmethod
    @abstractmethod
    def wall_ticks(column: Any) -> Ints:
        """The local times of a column that `from_ticks` made, by the library's own rules for its zone."""

    @staticmethod
    @abstractmethod
    def table(columns: Mapping[str, Any]) -> Any:
        """A table from NumPy arrays, lists and the library's own columns."""


def offset_text(seconds: int) -> str:
    minutes = abs(seconds) // 60
    return f"{'-' if seconds < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"


def zone_name(zone: object) -> str:
    """The IANA name or fixed offset of a zone from zoneinfo, pytz, dateutil or datetime."""
    for name in (zone, getattr(zone, "key", None), getattr(zone, "zone", None), getattr(zone, "_filename", None)):
        if isinstance(name, str):
            return value_text(name.rpartition("zoneinfo/")[2])
    offset = zone.utcoffset(None) if isinstance(zone, datetime.tzinfo) else None
    if offset is None:
        raise OptionError(f"the time zone {shown(zone)} has no name: use one such as 'Europe/Berlin'")
    return offset_text(int(offset.total_seconds())) if offset else "UTC"
