"""What was known at each cutoff of a backtest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tercet import _core
from tercet.backtest.schedule import Origin, Schedule, Span
from tercet.backtest.table import Table
from tercet.errors import OptionError
from tercet.options import listed
from tercet.tables import Batch, Cut, Ints


class Reach(NamedTuple):
    """How many steps past a cutoff a model knew a predictor, at least and at most over the series, and why."""

    model: str
    column: str
    min_reach: int
    max_reach: int
    source: str


class Replay:
    """One model's view of the table at any cutoff."""

    def __init__(
        self, table: Table, schedule: Schedule, delay: Mapping[str, Span], offsets: Ints, patience: int, limit: int
    ) -> None:
        """`offsets` move each series' cutoffs. By a cutoff, a series that has been silent for over `patience` steps
        has ended, and a column with over `limit` categories is left out.
        """
        self.batch = batch = table.batch
        self._table, self._schedule, self._delay, self._offsets = table, schedule, delay, offsets
        self._patience, self._limit = patience, limit
        self._latest: tuple[Origin, Cut] | None = None
        reach = batch.reaches()
        # Weather that goes on after one series has ended says nothing of what is known in advance.
        behind = batch.layout.end + offsets - batch.panel.origins()
        self._at_end = np.where(reach > 0, np.maximum(reach - behind[:, None], 0), reach)

    def reach(self, origin: Origin) -> Ints:
        """[series, predictors]: how many steps past the cutoff each is known."""
        reach, schedule, cutoff = self._at_end.copy(), self._schedule, origin.cutoff
        for column, predictor in enumerate(self.batch.layout.predictors):
            if predictor.name in self._delay:
                reach[:, column] = schedule.earlier("delay", self._delay[predictor.name], cutoff) - cutoff
            elif predictor.known:
                reach[:, column] = np.maximum(reach[:, column], schedule.lead(origin))
        return reach

    def reach_rows(self, model: str, origin: Origin) -> list[Reach]:
        rows = []
        for predictor, reach in zip(self.batch.layout.predictors, self.reach(origin).T, strict=True):
            source = "delay=" if predictor.name in self._delay else "known=" if predictor.known else "the table's end"
            rows.append(Reach(model, predictor.name, int(reach.min()), int(reach.max()), source))
        lead = self._schedule.lead(origin)
        issued = [Reach(model, name, lead, lead, "issued=") for name in self.batch.issued_names]
        return [*(row for row in rows if row.column not in self.batch.issued_names), *issued]

    def cut(self, origin: Origin, fitted_on: Batch | None = None) -> Cut:
        """The table as it stood. Its categories are those seen by then, or those of the batch a model was fitted on."""
        if self._latest is None or self._latest[0] != origin:
            self._latest = origin, self._cut(origin)
        cut = self._latest[1]
        return cut._replace(batch=self._with_categories(cut.batch.with_static_columns(fitted_on), fitted_on))

    def _cut(self, origin: Origin) -> Cut:
        horizon = self._schedule.horizon
        batch = self._table.as_read_at(self.cutoffs(origin), self.reach(origin))
        cut = batch.cut(self._own_cutoffs(batch, origin), self.reach(origin), horizon, origin.gap)
        options = replace(cut.batch.options, horizon=horizon, gap=origin.gap, start=None, max_categories=self._limit)
        batch = replace(cut.batch, options=options, layout=replace(cut.batch.layout, end=origin.cutoff))
        return cut._replace(batch=replace(batch, issues=batch.issues and replace(batch.issues, is_replayed=True)))

    def cutoffs(self, origin: Origin) -> Ints:
        """That of each series."""
        return origin.cutoff + self._offsets

    def _own_cutoffs(self, batch: Batch, origin: Origin) -> Ints:
        """Each series' cutoff, or its end if it has long been silent: reaching the cutoff from there is costly."""
        last = self.cutoffs(origin)
        then = batch.cut(last, 0, 1)
        origins = then.batch.panel.origins()
        ended = last[then.kept] - origins > self._patience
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
        predictors = tuple(each._replace(categories=kept[each.name]) for each in batch.layout.predictors)
        panel = _core.with_categories(batch.panel, [each.categories for each in predictors])
        return replace(batch, panel=panel, layout=replace(batch.layout, predictors=predictors))


def check_delays(delay: Mapping[str, Span], batches: Sequence[Batch]) -> None:
    names = {each.name for batch in batches for each in batch.layout.predictors}
    if strangers := delay.keys() - names:
        raise OptionError(
            f"delay= names {listed(sorted(strangers))}, but the predictors are {listed(sorted(names)) or 'none'}. "
            "For a target that arrives late, use gap="
        )
