"""What a backtest returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tercet.backtest.function import target_name
from tercet.backtest.scores import score
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables import Batch, band_names
from tercet.tables.frame import Floats, Ints

NAIVE = "seasonal_naive"


class Points(NamedTuple):
    """The points that were forecast and then observed."""

    series: Ints
    cutoff: Ints
    position: Ints
    actual: Floats
    scale: Floats


@dataclass(frozen=True, repr=False)
class Backtest:
    """A backtest's forecasts and scores, as tables of the user's kind."""

    _batch: Batch
    _levels: Sequence[float]
    _points: Points
    _values: Mapping[str, Floats]
    _columns: Mapping[str, str]
    _reach: Sequence[tuple[str, str, int, int, str]]

    @cached_property
    def forecasts(self) -> Any:
        """The ids, time, `cutoff` and actual value, then each model's forecast and bands."""
        batch, points = self._batch, self._points
        columns = [
            *self._ids(points.series).items(),
            (batch.layout.time_name, batch.time_column(points.series, points.position)),
            ("cutoff", batch.time_column(points.series, points.cutoff)),
            (target_name(batch), points.actual),
        ]
        for model, column in self._columns.items():
            bands = zip(band_names(self._levels, column), self._values[model], strict=True)
            columns += [(name, values) for name, values in bands if not np.isnan(values).all()]
        return self._table(columns)

    @cached_property
    def scores(self) -> Any:
        """A row for each model, and one for the seasonal naive forecast."""
        return self._table(self._scored(np.zeros(len(self._points.actual), np.int64), 1))

    @cached_property
    def scores_by_series(self) -> Any:
        """A row for each series and model."""
        series, groups = np.unique(self._points.series, return_inverse=True)
        return self._table([*self._ids(series.repeat(len(self._values))).items(), *self._scored(groups, len(series))])

    @cached_property
    def scores_by_step(self) -> Any:
        """A row for each model and number of steps after the cutoff."""
        steps, groups = np.unique(self._points.position - self._points.cutoff, return_inverse=True)
        return self._table([("step", steps.repeat(len(self._values))), *self._scored(groups, len(steps))])

    @cached_property
    def reach(self) -> Any:
        """How many steps past a cutoff each model knew each predictor, at least and at most over the series."""
        names = ("model", "column", "min_reach", "max_reach", "source")
        return self._table([(name, [row[place] for row in self._reach]) for place, name in enumerate(names)])

    def __repr__(self) -> str:
        points = self._points
        heading = f"Backtest of {len(np.unique(points.series)):,} series on {len(points.actual):,} points"
        return "\n".join([heading, str(self.scores), *self.reach_lines()])

    def reach_lines(self) -> list[str]:
        """`reach` in words."""
        columns: dict[str, dict[str, None]] = {}
        for _, column, least, most, _ in self._reach:
            steps = abs(least) if least == most else f"{least} to {most}"
            way = "behind" if least == most < 0 else "ahead"
            known = "up to each cutoff" if least == most == 0 else f"{steps} steps {way}"
            columns.setdefault(known, {})[column] = None
        return [f"Known {known}: {listed(names)}" for known, names in columns.items()]

    def _ids(self, series: Ints) -> dict[str, Any]:
        return self._batch.key_columns(series) or {"unique_id": [target_name(self._batch)] * len(series)}

    def _scored(self, groups: Ints, count: int) -> list[tuple[str, Any]]:
        points = self._points
        each = [
            score(values, points.actual, points.scale, self._levels, groups, count) for values in self._values.values()
        ]
        columns = [(name, np.column_stack([scores[name] for scores in each]).ravel()) for name in each[0]]
        return [("model", list(self._values) * count), *columns]

    def _table(self, columns: Sequence[tuple[str, Any]]) -> Any:
        names = [name for name, _ in columns]
        if clash := {name for name in names if names.count(name) > 1}:
            raise DataError(f"the result would have two columns called {listed(clash)}: rename that column or model")
        return self._batch.plain_table(dict(columns))
