"""A result table of any kind, as the arrays and names that a plot needs."""

from __future__ import annotations

import datetime
import zoneinfo
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import OptionError
from tercet.options import listed, shown
from tercet.tables import open_table
from tercet.tables.dates import read_time
from tercet.tables.frame import BLANK, Floats, Frame, Ints, value_text
from tercet.tables.values import read_numbers


@dataclass(frozen=True)
class Rows:
    """Some rows of a table. Indexing gives a column of numbers."""

    frame: Frame
    chosen: Ints

    @classmethod
    def of(cls, table: Any, role: str = "the table") -> Self:
        frame = open_table(table, role)
        return cls(frame, np.arange(frame.rows))

    def __len__(self) -> int:
        return len(self.chosen)

    def __getitem__(self, name: str) -> Floats:
        return read_numbers(self.frame, name)[self.chosen]

    @property
    def names(self) -> list[str]:
        return list(self.frame.places)

    def before(self, name: str) -> list[str]:
        """The columns in front of one: the ids, in a result."""
        return self.names[: self.frame.places[name]]

    def take(self, rows: NDArray[Any]) -> Rows:
        return Rows(self.frame, self.chosen[rows])

    def text(self, name: str) -> list[str]:
        """A column as text, which is empty for a blank."""
        texts, codes = self._distinct(name)
        return [texts[code] for code in codes]

    def _distinct(self, name: str) -> tuple[list[str], NDArray[Any]]:
        codes, values = self.frame.distinct(name)
        return [*map(value_text, values), ""], codes[self.chosen] % (len(values) + 1)

    def times(self, name: str) -> tuple[NDArray[Any], datetime.tzinfo | None]:
        """A time column as datetimes or numbers. If it has a zone, they are in UTC."""
        ticks, time = read_time(self.frame, name, None)
        ticks = ticks[self.chosen]
        if not time.unit:
            return np.where(ticks == BLANK, np.nan, ticks), None
        stamps = ticks.view(f"datetime64[{time.unit}]").astype("datetime64[us]")
        if time.zone and time.zone[0] in "+-":
            return stamps, datetime.datetime.strptime(time.zone, "%z").tzinfo
        return stamps, zoneinfo.ZoneInfo(time.zone) if time.zone else None

    def keys(self, ids: Sequence[str]) -> list[tuple[str, ...]]:
        """The series, in the table's order. A table with no ids has one."""
        columns = [self._distinct(name) for name in ids]
        starts = np.arange(len(self)) == 0
        for _, codes in columns:
            starts[1:] |= codes[1:] != codes[:-1]
        return list(dict.fromkeys(tuple(texts[codes[row]] for texts, codes in columns) for row in starts.nonzero()[0]))

    def where(self, ids: Sequence[str], key: Sequence[str]) -> Rows:
        matches = np.ones(len(self), bool)
        for name, wanted in zip(ids, key, strict=True):
            texts, codes = self._distinct(name)
            matches &= (np.array(texts) == wanted)[codes]
        return self.take(matches)

    def one_series(self, ids: Sequence[str], series: object) -> tuple[str, Rows]:
        """The name and rows of `series`, or of the first."""
        keys = self.keys(ids)
        key = find_key(keys, series) if series is not None else keys[0] if keys else ("",) * len(ids)
        return series_name(key), self.where(ids, key)


def find_key(keys: Sequence[tuple[str, ...]], series: object) -> tuple[str, ...]:
    key = tuple(map(value_text, series if isinstance(series, tuple) else [series]))
    if key not in keys:
        choices = listed(each if len(each) > 1 else each[0] for each in keys if each)
        raise OptionError(f"there is no series {shown(series)}: " + (f"choose from {choices}" if choices else "no ids"))
    return key


def series_name(key: Sequence[str]) -> str:
    return " / ".join(key)


def ask(source: Any, name: str, kind: str = "a fitted Zoo") -> Any:
    """An attribute of what a plot was given, or an error that says what to give."""
    if not hasattr(type(source), name):
        raise OptionError(f"this plot takes {kind}, not {type(source).__name__}")
    return getattr(source, name)


def totals(keys: Sequence[str], values: Floats) -> tuple[list[str], list[float]]:
    """Each key's sum, largest first whatever its sign."""
    sums = dict.fromkeys(keys, 0.0)
    for key, value in zip(keys, values.tolist(), strict=True):
        sums[key] += value
    ranked = sorted(sums, key=lambda key: -abs(sums[key]))
    return ranked, [sums[key] for key in ranked]
