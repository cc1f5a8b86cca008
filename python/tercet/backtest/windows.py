"""The cutoffs of a backtest, and what was known at each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tercet import _core
from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_FORECAST_ROWS
from tercet.options import listed
from tercet.tables import Batch, Cut
from tercet.tables.frame import Ints

DEFAULT_WINDOWS = 10
MAX_WINDOWS = 100_000
# A series that has been silent for this many horizons and seasons at a cutoff has ended.
_SILENT_HORIZONS, _SILENT_SEASONS = 10, 7

Span = int | str


@dataclass(frozen=True)
class Schedule:
    """When forecasts are made, and for which steps. Cutoffs are positions, oldest first."""

    grid: _core.Grid
    horizon: Span
    gap: Span | None

    def steps(self, option: str, span: Span | None, after: int) -> int:
        return self.grid.count(option, span, after + 1) if isinstance(span, str) else span or 0

    def lead(self, cutoff: int) -> int:
        """How far past a cutoff its forecast ends."""
        gap = self.steps("gap", self.gap, cutoff)
        return gap + self.steps("horizon", self.horizon, cutoff + gap)

    def earlier(self, option: str, span: Span | None, position: int) -> int:
        """The position a span before. It is counted twice, since a day that the clocks change in is not as long."""
        guess = position - self.steps(option, span, position)
        return position - self.steps(option, span, guess)

    def regular(self, start: int, end: int, windows: int | None, step: Span | None) -> list[int]:
        """By default, up to ten windows that leave a third of the history before the first."""
        cutoffs = [self.earlier("gap", self.gap, self.earlier("horizon", self.horizon, end))]
        if cutoffs[0] <= start:
            raise DataError(
                f"the history has {end - start + 1} steps, too few to hold out horizon={self.horizon}: shorten it"
            )
        floor = start + 1 if windows else start + max(1, (end - start) // 3)
        while len(cutoffs) < (windows or DEFAULT_WINDOWS):
            if (cutoff := self.earlier("step", step or self.horizon, cutoffs[-1])) < floor:
                break
            cutoffs.append(cutoff)
        if windows and len(cutoffs) < windows:
            raise OptionError(
                f"the history holds {len(cutoffs)} windows of this step and horizon, not {windows}: "
                "ask for fewer, or shorten step="
            )
        return cutoffs[::-1]

    def explicit(self, batch: Batch, stamps: Any) -> list[int]:
        many = hasattr(stamps, "__len__") and not isinstance(stamps, str)
        if many and not 0 < len(stamps) <= MAX_WINDOWS:
            raise OptionError(f"cutoffs must hold from 1 to {MAX_WINDOWS:,} stamps, not {len(stamps):,}")
        cutoffs = np.unique(batch.positions(stamps if many else [stamps]))
        start, end = int(batch.panel.starts().min()), batch.layout.end
        if cutoffs[0] < start or cutoffs[-1] >= end:
            first, last = self.grid.position_text(start), self.grid.position_text(end)
            raise OptionError(f"every cutoff must be from {first} on and before {last}, the last observed stamp")
        return list(cutoffs.tolist())

    def check_size(self, cutoffs: Sequence[int], series: int) -> None:
        rows = len(cutoffs) * series * self.steps("horizon", self.horizon, cutoffs[-1])
        if rows > MAX_FORECAST_ROWS:
            raise LimitError(
                f"the backtest would have {rows:,} rows, and the limit is {MAX_FORECAST_ROWS:,}: "
                "use fewer windows or series"
            )


class Replay:
    """One model's view of the table at any cutoff."""

    def __init__(self, batch: Batch, schedule: Schedule, delay: Mapping[str, Span], offsets: Ints, limit: int) -> None:
        """`offsets` move each series' cutoffs. A column with over `limit` categories by a cutoff is left out."""
        self.batch, self._schedule, self._delay, self._offsets, self._limit = batch, schedule, delay, offsets, limit
        reach = batch.reaches()
        # Weather that goes on after one series has ended says nothing of what is known in advance.
        behind = batch.layout.end + offsets - batch.panel.origins()
        self._at_end = np.where(reach > 0, np.maximum(reach - behind[:, None], 0), reach)

    def reach(self, cutoff: int) -> Ints:
        """[series, predictors]: how many steps past the cutoff each is known."""
        reach, schedule = self._at_end.copy(), self._schedule
        for column, predictor in enumerate(self.batch.layout.predictors):
            if predictor.name in self._delay:
                reach[:, column] = schedule.earlier("delay", self._delay[predictor.name], cutoff) - cutoff
            elif predictor.known:
                reach[:, column] = np.maximum(reach[:, column], schedule.lead(cutoff))
        return reach

    def reach_rows(self, cutoff: int) -> list[tuple[str, int, int, str]]:
        """Each predictor, its least and greatest reach over the series, and what settled it."""
        rows = []
        for predictor, reach in zip(self.batch.layout.predictors, self.reach(cutoff).T, strict=True):
            source = "delay=" if predictor.name in self._delay else "known=" if predictor.known else "the table's end"
            rows.append((predictor.name, int(reach.min()), int(reach.max()), source))
        return rows

    def cut(self, cutoff: int, fitted_on: Batch | None = None) -> Cut:
        """The table as it stood. Its categories are those seen by then, or those of the batch a model was fitted on."""
        schedule = self._schedule
        cut = self.batch.cut(self._own_cutoffs(cutoff), self.reach(cutoff), schedule.horizon, schedule.gap)
        options = replace(cut.batch.options, horizon=schedule.horizon, gap=schedule.gap, max_categories=self._limit)
        batch = replace(cut.batch, options=options, layout=replace(cut.batch.layout, end=cutoff))
        return cut._replace(batch=self._with_categories(batch, fitted_on))

    def _own_cutoffs(self, cutoff: int) -> Ints:
        """Each series' cutoff, or its end if it has long been silent: reaching the cutoff from there is costly."""
        last = cutoff + self._offsets
        then = self.batch.cut(last, 0, 1)
        patience = _SILENT_HORIZONS * self._schedule.lead(cutoff) + _SILENT_SEASONS * self._schedule.grid.season
        origins = then.batch.panel.origins()
        ended = last[then.kept] - origins > patience
        last[then.kept[ended]] = origins[ended]
        return last

    def _with_categories(self, batch: Batch, fitted_on: Batch | None) -> Batch:
        predictors = batch.layout.predictors
        if not any(each.categories for each in predictors):
            return batch
        if fitted_on is None:
            seen = zip(predictors, _core.categories_seen(batch.panel), strict=True)
            kept = {each.name: tuple(names) for each, names in seen if len(names) <= self._limit}
        else:
            kept = {each.name: each.categories for each in fitted_on.layout.predictors}
        batch = batch.select_predictors(list(kept), f"it has more than {self._limit} categories")
        predictors = tuple(replace(each, categories=kept[each.name]) for each in batch.layout.predictors)
        panel = _core.with_categories(batch.panel, [each.categories for each in predictors])
        return replace(batch, panel=panel, layout=replace(batch.layout, predictors=predictors))


def check_delays(delay: Mapping[str, Span], batches: Sequence[Batch]) -> None:
    names = {each.name for batch in batches for each in batch.layout.predictors}
    if strangers := delay.keys() - names:
        raise OptionError(
            f"delay= names {listed(sorted(strangers))}, but the predictors are {listed(sorted(names)) or 'none'}. "
            "For a target that arrives late, use gap="
        )
