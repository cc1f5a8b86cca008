"""The models of one backtest, and the way that each reads the table."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tercet.backtest import function
from tercet.backtest.result import NAIVE
from tercet.backtest.windows import Replay
from tercet.errors import DataError, OptionError
from tercet.options import listed, shown
from tercet.tables import Batch, Cut, Layout, TableOptions, ingest
from tercet.tables.frame import Floats

# These settle which points there are to forecast, so all models must have the same.
COMMON = ("horizon", "gap", "time", "target", "id", "freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error")


class Entrant:
    """A copy of one of tercet's models, or a user's function."""

    def __init__(self, name: str, model: Any, changes: Mapping[str, Any]) -> None:
        self.name = name
        self._fitted_on: Batch | None = None
        self._is_ours = _is_ours(model)
        if self._is_ours:
            params = model.get_params()
            model = type(model)(**params | {name: value for name, value in changes.items() if name in params})
        self._model = model
        self.options: TableOptions = replace(model._table_options if self._is_ours else TableOptions(), **changes)

    def forecast(
        self, replay: Replay, cutoff: int, levels: Sequence[float], refit: int, turn: int
    ) -> tuple[Cut, Floats]:
        """The forecast at the `turn`-th cutoff. A model is fitted at every `refit`-th."""
        due = turn % refit == 0 or not self._is_ours
        cut = replay.cut(cutoff, None if due else self._fitted_on)
        if not self._is_ours:
            return cut, function.call(self.name, self._model, cut.batch, levels)
        if refit == 1:
            return cut, self._model._forecast_values(cut.batch, levels)
        if due:
            self._model._fit_batch(cut.batch)
            self._fitted_on = cut.batch
        return cut, self._model._predict_values(cut.batch, levels)


def _is_ours(model: Any) -> bool:
    return hasattr(model, "_forecast_values") and not isinstance(model, type)


def enter(model: Any, options: Mapping[str, Any]) -> list[Entrant]:
    """The entrants, all with `options`, and with any common option that one of them sets."""
    if strangers := options.keys() - {*COMMON, "known"}:
        raise OptionError(f"backtest has no option {listed(sorted(strangers))}: give it to the model itself")
    models = model if isinstance(model, Mapping) else {type(model).__name__.lower(): model}
    if not models or not all(isinstance(name, str) and name not in ("", NAIVE) for name in models):
        raise OptionError(f"a dict of models needs at least one, each under a name in text other than '{NAIVE}'")
    for each in models.values():
        if not _is_ours(each) and (not callable(each) or isinstance(each, type)):
            raise OptionError(
                f"a model must be a Zoo(...), a Tetragon(...) or a function of (history, future), not {shown(each)}"
            )
    given = {name: value for name, value in options.items() if value is not None}
    ours = [each for each in models.values() if _is_ours(each)]
    # A Tetragon has a horizon even where none was given, which yields to one that was.
    stated = [each for each in ours if each.get_params()["horizon"] is not None] or ours
    for name in set(COMMON) - given.keys():
        values = {getattr(each._table_options, name) for each in (stated if name == "horizon" else ours)}
        values.discard(getattr(TableOptions, name))
        if len(values) > 1:
            raise OptionError(f"the models differ in {name} ({listed(sorted(values, key=str))}): pass {name}= for all")
        if values:
            given[name] = values.pop()
    if "horizon" not in given:
        raise OptionError("a backtest needs horizon=: pass it to the model or to backtest")
    return [Entrant(name, each, given) for name, each in models.items()]


def read_for(entrants: Sequence[Entrant], data: Any) -> dict[str, Batch]:
    """Each entrant's batch. The table is read once for each different way of reading it."""
    batches: dict[str, Batch] = {}
    read: dict[TableOptions, Batch] = {}
    # A model that takes predictors goes first, since another would take them for targets.
    for entrant in sorted(entrants, key=lambda each: each.options.columns == "targets"):
        first = next(iter(read.values()), None)
        # How many categories a column has is only settled at each cutoff.
        options = replace(entrant.options, horizon=None, gap=None, needs_horizon=False, max_categories=sys.maxsize)
        if options not in read:
            read[options] = ingest(data, None, _with_roles(options, first.layout) if first else options)
        batches[entrant.name] = batch = read[options]
        if first and not np.array_equal(first.panel.keys(), batch.panel.keys()):
            raise DataError(
                "the models skip different series, so they cannot be compared: correct or drop those series"
            )
    return batches


def _with_roles(options: TableOptions, layout: Layout) -> TableOptions:
    return replace(options, time=layout.time, target=layout.targets, id=layout.ids)
