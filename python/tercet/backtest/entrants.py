"""The models of one backtest, and the way that each reads the table."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tercet import _core
from tercet.backtest import function
from tercet.backtest.result import NAIVE
from tercet.backtest.schedule import Origin
from tercet.backtest.targets import Targets
from tercet.backtest.windows import Replay
from tercet.decisions import Request, warn_user
from tercet.errors import DataError, OptionError
from tercet.forecaster import Forecaster
from tercet.options import listed, shown
from tercet.tables import Batch, Floats, Layout, TableOptions, ingest

# These settle which points there are to forecast, so all models must have the same.
COMMON = (
    *("horizon", "gap", "start", "time", "target", "id", "exclude", "active"),
    *("freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error"),
)


class ModelEntrant:
    """A copy of one of tercet's models."""

    def __init__(self, name: str, model: Forecaster, changes: Mapping[str, Any]) -> None:
        self.name = name
        self._model = model._copy_with(changes)
        self.options = replace(self._model._table_options, **changes)
        if self.options.columns == "targets":
            self.options = replace(self.options, issued=None)
        self._fitted_on: Batch | None = None

    def forecast(self, replay: Replay, origin: Origin, request: Request, refit: int, turn: int) -> Floats:
        """The forecast at the `turn`-th cutoff, with a row for each of the request's columns.

        The model is fitted at the first of every `refit` cutoffs, and only predicts at the others.
        """
        model, is_due = self._model, turn % refit == 0
        batch = replay.cut(origin, None if is_due else self._fitted_on).batch
        if refit > 1 and is_due:
            model._fit_batch(batch)
            self._fitted_on = batch
        forecast = model._forecast(batch, request, model._source if refit == 1 else model._fitted_source)
        warn_user(forecast.notices)
        return forecast.values


class OutsideEntrant:
    """Forecasts that tercet does not make."""

    def __init__(self, name: str, values_of: Callable[[Batch, Request], Floats], changes: Mapping[str, Any]) -> None:
        """`values_of` gives a row for each of the request's columns, and a column for each step of a batch."""
        self.name = name
        self._values_of = values_of
        self.options = TableOptions(**changes)

    def forecast(self, replay: Replay, origin: Origin, request: Request, refit: int, turn: int) -> Floats:
        """As `ModelEntrant.forecast`. Sums and periods follow from the points, and have no bands."""
        targets = Targets(replay.cut(origin), request)
        values = self._values_of(targets.series.as_issued(), request)
        if request.over is None and request.hierarchy is None:
            return values
        points = targets.by_row(targets.with_sums(values[0]))
        rows = np.full((request.width, len(points)), np.nan)
        rows[0] = points
        if request.over is None:
            rows[:, -values.shape[1] :] = values
        return rows


Entrant = ModelEntrant | OutsideEntrant


def enter_column(name: str, data: Any, like: Batch) -> OutsideEntrant:
    """A column of the table, such as a plan, on the grid and with the ids of `like`."""
    if len(like.layout.targets) > 1:
        raise OptionError("compare= needs one target, of which its columns are forecasts")
    read_alike = like.options.params(("freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error"))
    roles: dict[str, Any] = {"time": like.layout.time, "id": like.layout.ids, "target": name, "predictors": ()}
    plan = ingest(data, None, TableOptions(**read_alike, **roles, needs_horizon=False, launches=True))

    def values_of(batch: Batch, request: Request) -> Floats:
        series, positions, _ = batch.forecast_rows()
        values = np.full((request.width, len(series)), np.nan)
        values[0] = _core.targets_at(plan.panel, batch.places_in(plan)[series], positions)
        return values

    return OutsideEntrant(name, values_of, {})


def enter(model: Any, options: Mapping[str, Any]) -> list[Entrant]:
    """The entrants, all with `options`, and with any common option that one of them sets."""
    if strangers := options.keys() - {*COMMON, "known", "predictors", "issued"}:
        raise OptionError(f"backtest has no option {listed(sorted(strangers))}: give it to the model itself")
    models = model if isinstance(model, Mapping) else {type(model).__name__.lower(): model}
    if not models or not all(isinstance(name, str) and name not in ("", NAIVE) for name in models):
        raise OptionError(f"a dict of models needs at least one, each under a name in text other than '{NAIVE}'")
    for each in models.values():
        if not isinstance(each, Forecaster) and (not callable(each) or isinstance(each, type)):
            raise OptionError(
                f"a model must be a Zoo(...), a Tetragon(...) or a function of (history, future), not {shown(each)}"
            )
    given = {name: value for name, value in options.items() if value is not None}
    common = _agreed([each for each in models.values() if isinstance(each, Forecaster)], given)
    return [
        ModelEntrant(name, each, common)
        if isinstance(each, Forecaster)
        else OutsideEntrant(name, partial(function.call, name, each), common)
        for name, each in models.items()
    ]


def _agreed(models: Sequence[Forecaster], given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, and the common ones that any model sets."""
    agreed = dict(given)
    # A Tetragon has a horizon even where none was given, which yields to one that was.
    stated = [each for each in models if each.get_params()["horizon"] is not None] or models
    for name in set(COMMON) - given.keys():
        values = {getattr(each._table_options, name) for each in (stated if name == "horizon" else models)}
        values.discard(getattr(TableOptions, name))
        if len(values) > 1:
            raise OptionError(f"the models differ in {name} ({listed(sorted(values, key=str))}): pass {name}= for all")
        if values:
            agreed[name] = values.pop()
    if "horizon" not in agreed:
        raise OptionError("a backtest needs horizon=: pass it to the model or to backtest")
    return agreed


def dated(model: Any, data: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The table with any stamps that a model was given beside it, and the options that then hold for all models."""
    for each in model.values() if isinstance(model, Mapping) else [model]:
        if isinstance(each, Forecaster) and not isinstance(data, Batch):
            with_stamps, table = each._dated(data, each._table_options)
            if with_stamps is not data or table.time != each._table_options.time:
                return with_stamps, {**options, "time": table.time}
    return data, dict(options)


def read_for(entrants: Sequence[Entrant], data: Any, future: Any, scored: Sequence[str]) -> dict[str, Batch]:
    """Each entrant's batch. The table is read once for each different way of reading it, and a `Batch` not at all."""
    if isinstance(data, Batch):
        return {entrant.name: data for entrant in entrants}
    batches: dict[str, Batch] = {}
    read: dict[TableOptions, Batch] = {}
    # A model that takes predictors goes first, since another would take them for targets.
    for entrant in sorted(entrants, key=lambda each: each.options.columns == "targets"):
        first = next(iter(read.values()), None)
        options = replace(_for_whole_table(entrant.options), scored=scored)
        if options not in read:
            issues = future if options.issued else None
            read[options] = ingest(data, issues, _with_roles(options, first.layout) if first else options)
        batches[entrant.name] = batch = read[options]
        if first and not np.array_equal(first.panel.keys(), batch.panel.keys()):
            raise DataError(
                "the models skip different series, so they cannot be compared: correct or drop those series"
            )
    return batches


def _for_whole_table(options: TableOptions) -> TableOptions:
    """The steps, the categories of a column and the series that have values are only settled at each cutoff."""
    no_steps = replace(options, horizon=None, gap=None, start=None, needs_horizon=False)
    return replace(no_steps, max_categories=sys.maxsize, launches=True)


def _with_roles(options: TableOptions, layout: Layout) -> TableOptions:
    return replace(options, time=layout.time, target=layout.targets, id=layout.ids)
