"""What the rest of this package needs from a kind of table: a `Frame`, and a `Column` for each of its columns."""

import datetime
import difflib
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, cast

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
Value = TypeVar("Value")

BLANK = np.iinfo(np.int64).min
NANOS: dict[str, int] = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
# pandas gives Arrow and Parquet unnamed levels of an index under such names. Row numbers would pass for a predictor.
PANDAS_LEVEL = re.compile(r"__index_level_\d+__")
# So many rows show whether a column comes in runs.
_SAMPLE_ROWS = 1024
# So few are quicker to look up one by one than to search for runs.
_FEW_ROWS = 8192
# So few texts are looked up in Python before a library has started.
_FEW_TEXTS = 512
# A column's `head` is this many values, from no more than this many rows.
HEAD_VALUES, HEAD_ROWS = 5, 1000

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


class once(Generic[Value]):
    """As `cached_property`, which before Python 3.12 makes all threads share one lock that a fork can leave held."""

    def __init__(self, find: Callable[[Any], Value]) -> None:
        self._find = find

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = instance.__dict__[self._find.__name__] = self._find(instance)
        return value


class Column:
    """One column of a table. It keeps what it gets from the library, so finding its role and reading it share that.

    Attributes:
        native: The column in the library's own type.
    """

    library: ClassVar[type["Frame"]]

    def __init__(self, name: str, native: Any) -> None:
        self.name, self.native = name, native

    @once
    def content(self) -> Content:
        raise NotImplementedError

    @property
    def is_numeric(self) -> bool:
        return self.content in ("float", "integer", "flag")

    @property
    def is_text(self) -> bool:
        return self.content in ("text", "category")

    @once
    def head(self) -> list[Any]:
        """The first few values that are not blank."""
        raise NotImplementedError

    @once
    def numbers(self) -> NDArray[Any]:
        """A numeric column, in its own type where that spares a copy. Blanks are NaN. It may be the table's memory."""
        raise NotImplementedError

    def floats(self) -> Floats:
        return self.numbers.astype(np.float64, copy=False)

    def ticks(self) -> tuple[Ints, TimeType]:
        """A column of times or integers, with `BLANK` for blanks. They are not kept, as a reader may scale them."""
        raise NotImplementedError

    @once
    def runs(self) -> Runs:
        """The distinct values. Where they come in runs, as ids do, only the first of each is looked up."""
        if len(self.native) <= _FEW_TEXTS and self.content == "text":
            texts = self.to_list()
            if set(map(type, texts)) == {str}:
                return _text_runs(texts)
        starts = self._run_starts()
        found = self.factorise(self.native if starts is None else self.take(starts))
        if found is None:
            raise DataError(f"column '{self.name}' holds lists or other nested values: drop it")
        codes, values = found
        return Runs(starts, codes.astype(np.min_scalar_type(-1 - len(values)), copy=False), values)

    def distinct(self) -> Distinct:
        """Each row's index among the distinct values, or -1 for a blank; and those values."""
        starts, codes, values = self.runs
        if starts is None:
            return codes, values
        return np.repeat(codes, np.diff(starts, append=len(self.native))), values

    def take(self, rows: NDArray[np.integer[Any]]) -> Any:
        """Some rows, in the library's own type."""
        return self.library.take(self.native, rows)

    def to_list(self) -> list[Any]:
        return self.library.to_list(self.native)

    @staticmethod
    def factorise(native: Any) -> Distinct | None:
        """As `distinct`, by the library. None if the values are nested."""
        raise NotImplementedError

    @staticmethod
    def changes(native: Any) -> NDArray[np.bool_] | None:
        """For each row but the first, whether it may differ from the one before. None if that cannot be seen."""
        return None

    def _run_starts(self) -> Ints | None:
        if len(self.native) <= _FEW_ROWS or self._rare_changes(self.native[:_SAMPLE_ROWS]) is None:
            return None
        changes = self._rare_changes(self.native)
        return None if changes is None else np.append(0, np.flatnonzero(changes) + 1)

    def _rare_changes(self, native: Any) -> NDArray[np.bool_] | None:
        changes = self.changes(native)
        return None if changes is None or 2 * np.count_nonzero(changes) > len(changes) else changes


class TextColumn(Column):
    """A list of texts that an option gives. It needs no library, so a pandas user's never goes through polars."""

    @once
    def content(self) -> Content:
        return "text"

    @once
    def head(self) -> list[Any]:
        return list(self.native[:HEAD_VALUES])

    @once
    def runs(self) -> Runs:
        return _text_runs(self.native)


class Frame(ABC):
    """A user's table, which is only ever read. Its static methods make the results, in the same library."""

    kind: ClassVar[str]

    def __init__(self, labels: Sequence[object], rows: int) -> None:
        if len(labels) > MAX_COLUMNS or rows > MAX_ROWS:
            raise LimitError(
                f"the table has {rows:,} rows and {len(labels):,} columns, and the limits are {MAX_ROWS:,} and "
                f"{MAX_COLUMNS:,}: pass a part of it"
            )
        self.rows = rows
        self.places = {column_name(label): place for place, label in enumerate(labels)}
        if len(self.places) < len(labels):
            twice = [name for name, count in Counter(map(column_name, labels)).items() if count > 1]
            raise DataError(f"several columns are called {listed(twice)}: give each a name of its own")
        self._columns: dict[str, Column] = {}

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = self._fetch(name)
        return self._columns[name]

    def release(self, name: str) -> None:
        """Frees what is kept of a column that will not be read."""
        self._columns.pop(name, None)

    def require(self, names: Iterable[str], what: str, table: str = "the table") -> None:
        for name in names:
            if name not in self.places:
                close = difflib.get_close_matches(name, list(self.places)[:2000], 1)
                hint = f"did you mean '{close[0]}'? " if close else ""
                raise DataError(f"{table} has no column '{name}' ({what}): {hint}its columns are {listed(self.places)}")

    @abstractmethod
    def _fetch(self, name: str) -> Column: ...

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


def _text_runs(texts: list[str]) -> Runs:
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return Runs(None, np.fromiter(map(places.__getitem__, texts), np.int32, len(texts)), list(places))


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
