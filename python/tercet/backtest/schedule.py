"""When a backtest's forecasts are made, and for which steps."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np

from tercet import _core
from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_FORECAST_ROWS
from tercet.tables import Batch

DEFAULT_WINDOWS = 10
MAX_WINDOWS = 100_000
_DAY_SECONDS = 86_400

Span = int | str


class Origin(NamedTuple):
    """One window: the last position that is known, and the steps or span from there to the forecast."""

    cutoff: int
    gap: Span | None


@dataclass(frozen=True)
class Schedule:
    """`first` and `last` are the positions that the history spans, and `start` is that of `start=`."""

    grid: _core.Grid
    horizon: Span
    gap: Span | None
    start: int | None
    first: int
    last: int

    def steps(self, option: str, span: Span | None, after: int) -> int:
        return self.grid.count(option, span, after + 1) if isinstance(span, str) else span or 0

    def lead(self, origin: Origin) -> int:
        """How far past its cutoff a forecast ends."""
        gap = self.steps("gap", origin.gap, origin.cutoff)
        return gap + self.steps("horizon", self.horizon, origin.cutoff + gap)

    def earlier(self, option: str, span: Span | None, position: int) -> int:
        """The position a span before. It is counted twice, since a day that the clocks change in is not as long."""
        guess = position - self.steps(option, span, position)
        return position - self.steps(option, span, guess)

    def regular(self, windows: int | None, step: Span | None) -> list[Origin]:
        """Oldest first. By default, up to ten windows that leave a third of the history before the first."""
        step = step or self._usual_step()
        if not self.steps("step", step, self.last):
            raise OptionError(f"step='{step}' is no length of time: give at least one step")
        if self.start is not None and self.start <= self.last:
            origins = list(islice(self._from_start(self.start, step), windows or MAX_WINDOWS))
        else:
            latest_first = self._latest(step) if self.start is None else self._like_the_job(self.start, step)
            origins = list(
                islice(takewhile(lambda each: each.cutoff > self.first, latest_first), windows or DEFAULT_WINDOWS)
            )
            floor = self.first if windows else self.first + (self.last - self.first) // 3
            origins = ([each for each in origins if each.cutoff >= floor] or origins[:1])[::-1]
        if not origins:
            raise DataError(
                f"the history has {self.last - self.first + 1} steps, too few to hold out horizon={self.horizon}"
                f"{'' if self.start is None else ' with this start='}: shorten it"
            )
        if windows and len(origins) < windows:
            raise OptionError(
                f"the history holds {len(origins)} windows of this step and horizon, not {windows}: "
                "ask for fewer, or shorten step="
            )
        return origins

    def explicit(self, batch: Batch, stamps: Any) -> list[Origin]:
        many = hasattr(stamps, "__len__") and not isinstance(stamps, str)
        if many and not 0 < len(stamps) <= MAX_WINDOWS:
            raise OptionError(f"cutoffs must hold from 1 to {MAX_WINDOWS:,} stamps, not {len(stamps):,}")
        cutoffs = np.unique(batch.positions(stamps if many else [stamps])).tolist()
        if cutoffs[0] < self.first or cutoffs[-1] >= self.last:
            first, last = self.grid.position_text(self.first), self.grid.position_text(self.last)
            raise OptionError(f"every cutoff must be from {first} on and before {last}, the last observed stamp")
        if self.start is None:
            return [Origin(cutoff, self.gap) for cutoff in cutoffs]
        return list(self._before_starts(cutoffs, self.start))

    def check_size(self, origins: Sequence[Origin], series: int) -> None:
        rows = len(origins) * series * self.steps("horizon", self.horizon, origins[-1].cutoff)
        if rows > MAX_FORECAST_ROWS:
            raise LimitError(
                f"the backtest would have {rows:,} rows, and the limit is {MAX_FORECAST_ROWS:,}: "
                "use fewer windows or series"
            )

    @property
    def _is_sub_daily(self) -> bool:
        return (self.grid.step_seconds or math.inf) < _DAY_SECONDS

    def _usual_step(self) -> Span:
        """The horizon; with `start=`, in whole days, so that every forecast starts at the same time of day."""
        if self.start is None or not self._is_sub_daily:
            return self.horizon
        days = self.steps("horizon", self.horizon, self.last) / max(self.steps("step", "1d", self.last), 1)
        return f"{max(round(days), 1)}d"

    def _latest(self, step: Span) -> Iterator[Origin]:
        """Back from the window that ends with the history."""
        cutoff = self.earlier("gap", self.gap, self.earlier("horizon", self.horizon, self.last))
        while True:
            yield Origin(cutoff, self.gap)
            cutoff = self.earlier("step", step, cutoff)

    def _like_the_job(self, start: int, step: Span) -> Iterator[Origin]:
        """The history's end and a `start` after it, both moved back a step at a time, where the whole is observed."""
        cutoff, before_start = self.last, start - 1
        while cutoff > self.first:
            cutoff, before_start = (self.earlier("step", step, each) for each in (cutoff, before_start))
            origin = Origin(cutoff, max(before_start - cutoff, 0))
            if cutoff + self.lead(origin) <= self.last:
                yield origin

    def _from_start(self, start: int, step: Span) -> Iterator[Origin]:
        """Onward from a `start` within the history."""
        before_start = start - 1
        while before_start + self.steps("horizon", self.horizon, before_start) <= self.last:
            if before_start >= self.first:
                yield Origin(before_start, None)
            before_start += self.steps("step", step, before_start)

    def _before_starts(self, cutoffs: Sequence[int], start: int) -> Iterator[Origin]:
        """Each cutoff with the next stamp that lies whole days from `start`, or whole horizons in coarser data."""
        step = "1d" if self._is_sub_daily else self.horizon
        before_start = start - 1
        while before_start > cutoffs[0]:
            before_start = min(self.earlier("step", step, before_start), before_start - 1)
        for cutoff in cutoffs:
            while before_start < cutoff:
                before_start += self.steps("step", step, before_start)
            yield Origin(cutoff, before_start - cutoff)
