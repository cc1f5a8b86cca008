"""A table's time as the page shows it. Charts count in positions on the grid, so closed hours and days take no room."""

from __future__ import annotations

import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet.plot.rows import Rows
from tercet.plot.words import counted
from tercet.tables import Batch, Ints

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_NOUNS = {"minute": _MINUTE, "hour": _HOUR, "day": _DAY, "week": 7 * _DAY}
_NOUNS |= {"month": 30 * _DAY, "quarter": 91 * _DAY, "year": 365 * _DAY}
_MOST_TICKS = 8
_A_MONDAY = np.datetime64("1970-01-05")
# 52 weeks, so that a day meets the same weekday.
_YEAR = np.timedelta64(364, "D")


class Mark(NamedTuple):
    """A tick at the start of every `length` of a NumPy time unit, and how to write it."""

    unit: str
    length: int
    form: str


_MARKS = [
    *(Mark("s", count, "%H:%M:%S") for count in (1, 10)),
    *(Mark("m", count, "%H:%M") for count in (1, 5, 15, 30)),
    *(Mark("h", count, "%H:%M") for count in (1, 3, 6, 12)),
    *(Mark("D", count, "%a {day} %b") for count in (1, 2)),
    *(Mark("D", count, "{day} %b") for count in (7, 14)),
    *(Mark("M", count, "%b %Y") for count in (1, 3, 6)),
    *(Mark("Y", count, "%Y") for count in (1, 2, 5, 10, 25, 100, 1000)),
]


class Clock:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._seconds: float | None = batch.layout.grid.step_seconds
        # Months and their multiples vary in length.
        near = [noun for noun, size in _NOUNS.items() if abs((self._seconds or 0) / size - 1) < 0.04]
        self.noun = near[0] if near else "step"
        self._ticks: dict[tuple[int, int], dict[int, str]] = {}
        self._texts: dict[int, str] = {}

    def positions(self, table: Rows) -> Ints:
        """Those of all the rows of the result that `table` is a part of, to be indexed by any part's `chosen`."""
        name, frame = self._batch.layout.time_name, table.frame
        _, firsts, slots = np.unique(table.columns.labels(name).codes, return_index=True, return_inverse=True)
        return self._batch.positions(frame.table({name: frame.column(name).take(firsts)}))[slots]

    def _local(self, positions: Any) -> NDArray[Any]:
        """Local datetimes, or whole numbers where the table has no dates."""
        at = np.ascontiguousarray(positions, np.int64)
        stamps = self._batch.panel.stamps(np.zeros(len(at), np.int64), at, True)
        return stamps.view("M8[us]") if self._seconds else stamps

    def text(self, position: int) -> str:
        if position not in self._texts:
            self._texts[position] = self._written(self._local([position])[0].item())
        return self._texts[position]

    def _written(self, stamp: Any) -> str:
        if not self._seconds:
            return str(stamp)
        forms = {"year": "%Y", "quarter": "%b %Y", "month": "%b %Y", "week": "{day} %b %Y"}
        clock = "" if self._seconds >= _DAY else ", %H:%M" if self._seconds >= _MINUTE else ", %H:%M:%S"
        return _formatted(stamp, forms.get(self.noun, "%a {day} %b %Y" + clock))

    def span_text(self, positions: Ints) -> str:
        first, last = self.text(int(positions[0])), self.text(int(positions[-1]))
        day, _, time = last.partition(", ")
        return first if first == last else f"{first} to {time if time and first.startswith(day) else last}"

    def length_text(self, steps: int) -> str:
        """Such as "28 days"."""
        seconds = steps * (self._seconds or 0)
        if seconds >= 3 * _DAY and seconds < steps * _DAY and seconds % _DAY == 0:
            return counted(int(seconds // _DAY), "day")
        if self.noun == "step" and 0 < seconds < 3 * _DAY and seconds % _HOUR == 0:
            return counted(int(seconds // _HOUR), "hour")
        return counted(steps, self.noun)

    def a_year_before(self, position: int) -> int | None:
        if not self._seconds:
            return None
        return int(self._batch.layout.grid.floor(int((self._local([position])[0] - _YEAR).astype(np.int64)), True))

    def ticks(self, first: int, last: int) -> dict[int, str]:
        """The labels of an axis, by position."""
        if (first, last) not in self._ticks:
            self._ticks[first, last] = self._round_stamps(first, last)
        return self._ticks[first, last]

    def _round_stamps(self, first: int, last: int) -> dict[int, str]:
        stamps = self._local(np.arange(first - 1, last + 1))
        if not self._seconds:
            sizes = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
            every = next(size for size in sizes if (stamps[-1] - stamps[0]) / size <= _MOST_TICKS)
            return {first + row: str(stamps[row + 1]) for row in np.flatnonzero(np.diff(stamps // every)).tolist()}
        step = np.timedelta64(int(self._seconds * 0.9e6), "us")
        for mark in _MARKS:
            unit = f"M8[{mark.unit}]"
            periods = (stamps.astype(unit) - _A_MONDAY.astype(unit)).astype(np.int64) // mark.length
            rows = np.flatnonzero(np.diff(periods) > 0).tolist()
            if len(rows) <= _MOST_TICKS and np.array(mark.length, f"m8[{mark.unit}]").astype("m8[s]") >= step:
                break
        labels = {first + row: _tick_text(stamps[row + 1].item(), mark) for row in rows}
        return labels or {first: self.text(first)}


def _tick_text(stamp: datetime.datetime, mark: Mark) -> str:
    is_midnight = mark.unit in "hm" and stamp.time() == datetime.time()
    return _formatted(stamp, "%a {day} %b" if is_midnight else mark.form)


def _formatted(stamp: datetime.datetime, form: str) -> str:
    """No code of `strftime` gives the day without its 0 on every system."""
    return stamp.strftime(form.format(day=stamp.day))
