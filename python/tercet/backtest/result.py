"""What a backtest returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tercet.backtest.function import target_name
from tercet.backtest.scores import score
from tercet.backtest.targets import Points
from tercet.backtest.windows import Reach
from tercet.decisions import Nodes, Request, group_numbers
from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables import Batch, Floats, Ints, column_name, frame_class
from tercet.tables.cells import free_name

NAIVE = "seasonal_naive"

Columns = list[tuple[str, Any]]


@dataclass(frozen=True, repr=False)
class Backtest:
    """A backtest's forecasts and scores, as tables of the user's kind."""

    _batch: Batch
    _nodes: Nodes | None
    _request: Request
    _points: Points
    _values: Mapping[str, Floats]
    _columns: Mapping[str, str]
    _reach: Sequence[Reach]

    @cached_property
    def forecasts(self) -> Any:
        """The ids, time, `cutoff` and actual value, then each model's forecast and bands."""
        keys, points = self._nodes or self._batch, self._points
        time = self._batch.layout.time_name, keys.time_column(points.series, points.position)
        columns = [
            *self._request.period_names(self._batch, points.position).items(),
            ("cutoff", keys.time_column(points.series, points.cutoff)),
            (target_name(self._batch), points.actual),
        ]
        for model, column in self._columns.items():
            bands = zip(self._request.columns(column), self._values[model], strict=True)
            columns += [(name, values) for name, values in bands if not np.isnan(values).all()]
        return self._table([*self._ids(points.series), time], columns)

    @cached_property
    def scores(self) -> Any:
        """A row for each model, and one for the seasonal naive forecast."""
        return self._table([], self._scored(np.zeros(len(self._points.actual), np.int64))[1])

    @cached_property
    def scores_by_series(self) -> Any:
        """A row for each series and model. The series with the first model's highest MASE come first."""
        series, scores = self._scored(self._points.series)
        models = len(self._values)
        mase, mae = (dict(scores)[name][::models] for name in ("mase", "mae"))
        # A series that never changed before has no MASE: it is the worst if it was missed, and else the best.
        badness = np.where(np.isnan(mase), np.where(mae > 0, np.inf, 0), mase)
        rows = (np.lexsort((-mae, -badness))[:, None] * models + np.arange(models)).ravel()
        return self._table(self._ids(series[rows]), [scores[0], *((name, each[rows]) for name, each in scores[1:])])

    @cached_property
    def scores_by_step(self) -> Any:
        """A row for each model and number of steps after the cutoff. That of a period is its first forecast one."""
        steps, scores = self._scored(np.maximum(self._points.position - self._points.cutoff, 1))
        return self._table([], [("step", steps), *scores])

    @cached_property
    def scores_by_level(self) -> Any:
        """A row for each model and level of the hierarchy, from the total down to the series."""
        if self._nodes is None:
            raise OptionError("this backtest has no levels: run it with hierarchy=, or call scores_by(column)")
        levels, scores = self._scored(self._nodes.tree.node_levels[self._points.series])
        names = self._nodes.tree.level_names()
        return self._table([], [("level", [names[level] for level in levels]), *scores])

    def scores_by(self, *columns: Any) -> Any:
        """The series' scores, for each model and each value of some id or attribute columns. Sums are left out."""
        given = (each if isinstance(each, list) else [each] for each in columns)
        names = list(dict.fromkeys(column_name(name) for each in given for name in each))
        batch, frame = self._batch, frame_class(self._batch.layout.kind)
        if names == ["level"] and "level" not in (*batch.layout.key_names, *batch.layout.attributes):
            return self.scores_by_level
        groups = group_numbers([batch.attribute(name) for name in names], len(batch.panel))
        series = self._points.series - (self._nodes.tree.sums if self._nodes else 0)
        rows = np.flatnonzero(series >= 0)
        found, scores = self._scored(groups[series[rows]], rows)
        members = np.unique(groups, return_index=True)[1][found]
        return self._table([(name, frame.take(batch.attribute_column(name), members)) for name in names], scores)

    @cached_property
    def reach(self) -> Any:
        """How many steps past a cutoff each model knew each predictor, at least and at most over the series."""
        return self._table([], [(name, [getattr(row, name) for row in self._reach]) for name in Reach._fields])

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

    def _ids(self, series: Ints) -> Columns:
        keys = (self._nodes or self._batch).key_columns(series)
        return list(keys.items()) or [("unique_id", [target_name(self._batch)] * len(series))]

    def _scored(self, keys: Ints, rows: Ints | None = None) -> tuple[Ints, Columns]:
        """A row for each distinct key and model: the key, and then the model and its scores.

        `keys` has one for each point, or for each at `rows`.
        """
        distinct, groups = np.unique(keys, return_inverse=True)
        points = self._points if rows is None else self._points.take(rows)
        series = np.maximum(points.series - (self._nodes.tree.sums if self._nodes else 0), 0)
        shares = [each[series] for each in self._request.probabilities(self._batch)]
        each = [
            score(values if rows is None else values[:, rows], points, self._request, shares, groups, len(distinct))
            for values in self._values.values()
        ]
        columns = [(name, np.column_stack([scores[name] for scores in each]).ravel()) for name in each[0]]
        return distinct.repeat(len(each)), [("model", list(self._values) * len(distinct)), *columns]

    def _table(self, keys: Columns, columns: Columns) -> Any:
        """`keys` are the user's columns. One of the others that has such a name takes an underscore."""
        names = [name for name, _ in columns]
        if clash := {name for name in names if names.count(name) > 1}:
            raise DataError(f"the result would have two columns called {listed(clash)}: rename that column or model")
        table = dict(keys)
        return self._batch.plain_table(table | {free_name(name, table): column for name, column in columns})
