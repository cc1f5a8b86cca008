"""A user's table as the series that ChronoEpilogi chooses from."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.chronoepilogi.settings import Settings
from tercet.errors import DataError, OptionError, TercetWarning
from tercet.options import first_few, listed, shown
from tercet.tables import (
    Batch,
    Floats,
    Frame,
    Grouped,
    Predictor,
    Roles,
    TableOptions,
    Variation,
    column_name,
    find_ids,
    find_roles,
    ingest,
    open_table,
    read_categories,
    read_numbers,
)

# In values. A smaller table is copied onto its grid sooner than it is checked for being on it already.
_LARGE_TABLE = 1_000_000
# Whole numbers that are usually larger than this are as good as continuous.
_LARGE_COUNT = 100


@dataclass(frozen=True)
class Problem:
    """Columns are numbered from the target, then by name. The core reads the attributes.

    Attributes:
        columns: The table's own memory where its rows are already in order, else a panel of one series.
        labels: Each column as the user's table names it.
        series: The label of each column or group that can be selected, and `members` its columns.
        lags: The nearest, and one past the farthest.
    """

    kind: str
    columns: list[Floats] | _core.Panel
    predictors: tuple[Predictor, ...]
    labels: list[Any]
    series: list[Any]
    members: list[list[int]]
    lags: tuple[int, int]
    autoregressive: bool
    target_type: str = "continuous"

    @property
    def categories(self) -> list[int]:
        return [0, *(len(predictor.categories) for predictor in self.predictors)]

    @property
    def known(self) -> list[bool]:
        return [False, *(predictor.known for predictor in self.predictors)]

    def values(self, column: int) -> Floats:
        """A column, as long as the target."""
        if isinstance(self.columns, list):
            return self.columns[column]
        target = self.columns.values(0)
        known = self.columns.values(0, column - 1)[: len(target)] if column else target
        return np.concatenate([known, np.full(len(target) - len(known), np.nan)])

    def find(self, labels: list[Any]) -> list[int]:
        """The numbers of some series."""
        places = {column_name(label): place for place, label in enumerate(self.series)}
        if unknown := [label for label in labels if column_name(label) not in places]:
            raise OptionError(f"{listed(unknown)} is not among the candidates: {listed(self.series) or 'none'}")
        return [places[column_name(label)] for label in labels]


def read_problem(data: Any, settings: Settings) -> Problem:
    frame = open_table(data)
    if frame.rows == 0:
        raise DataError("data has no rows")
    own = data.columns.tolist() if frame.kind == "pandas" and data.ndim == 2 else []
    labels = {name: own[place] if place < len(own) else name for name, place in frame.places.items()}
    groups = _group_of_each(frame, labels, settings)
    options = _table_options(frame, groups, settings)
    lagged = groups is None and settings.default_max_lag != 0
    grouped = Grouped.of_data(frame, find_ids(frame, options))
    roles = find_roles(grouped, None, options, sequential=lagged, variation=Variation())
    _warn_of_left_out(roles)
    columns, batch = _read_columns(frame, roles, options, lagged, settings.threads)
    names = [roles.targets[0], *(predictor.name for predictor in roles.predictors)]
    owners = [(groups or {}).get(name, labels[name]) for name in names]
    members: dict[Any, list[int]] = {}
    for column, owner in enumerate(owners):
        members.setdefault(owner, []).append(column)
    del members[owners[0]]
    problem = Problem(
        frame.kind,
        columns,
        roles.predictors,
        [labels[name] for name in names],
        list(members),
        list(members.values()),
        *_lags(settings, lagged, batch),
    )
    return replace(problem, target_type=_target_type(problem.values(0), names[0], settings.target_type))


def _group_of_each(frame: Frame, labels: dict[str, Any], settings: Settings) -> dict[str, Any] | None:
    """By column name. None where the columns are not grouped."""
    if settings.groups is None:
        return {name: label[0] for name, label in labels.items() if isinstance(label, tuple)} or None
    groups: dict[str, Any] = {}
    for group, columns in settings.groups.items():
        frame.require(map(column_name, columns), "groups=")
        for name in map(column_name, columns):
            if groups.setdefault(name, group) != group:
                raise OptionError(f"column '{name}' is in two groups: keep it in one")
    if clashes := [group for group in settings.groups if column_name(group) in frame.places.keys() - groups.keys()]:
        raise OptionError(f"{listed(clashes)} names both a group and a column outside it: rename the group")
    return groups


def _table_options(frame: Frame, groups: dict[str, Any] | None, settings: Settings) -> TableOptions:
    within: dict[str, list[str]] = {}
    for name, group in (groups or {}).items():
        within.setdefault(column_name(group), []).append(name)

    def columns_of(label: Any) -> list[str]:
        return within.get(column_name(label), [column_name(label)])

    targets = settings.target
    if targets is not None and not isinstance(targets, list):
        targets = columns_of(targets)
    if targets is not None and len(targets) != 1:
        raise OptionError(f"target must be one column, not {listed(targets) or 'none'}")
    types = {name: kind for label, kind in settings.variable_types.items() for name in columns_of(label)}
    frame.require(types, "variable_types=")
    return TableOptions(
        target=targets,
        known=[name for label in settings.known for name in columns_of(label)],
        categorical=[name for name, kind in types.items() if kind == "categorical"],
        numeric=[name for name, kind in types.items() if kind != "categorical" and not frame.column(name).is_numeric],
        max_categories=_core.MAX_CATEGORIES,
        needs_horizon=False,
        **{name: getattr(settings, name) for name in ("time", "freq", "tz", "aggregate", "missing_rows", "dayfirst")},
    )


def _warn_of_left_out(roles: Roles) -> None:
    if roles.left_out:
        reasons = first_few([f"'{name}', as {reason}" for name, reason in roles.left_out.items()])
        warnings.warn(f"these columns cannot be selected: {reasons}", TercetWarning, stacklevel=5)


def _read_columns(
    frame: Frame, roles: Roles, options: TableOptions, lagged: bool, threads: int | None
) -> tuple[list[Floats] | _core.Panel, Batch | None]:
    timed = any(each is not None for each in (roles.time, options.freq, options.aggregate, options.tz))
    rows = _as_steps(frame, roles, options, threads) if lagged and timed else None
    if rows or not lagged or not (timed or roles.ids):
        target = read_numbers(frame.column(roles.targets[0]))
        predictors = [_read_predictor(frame, predictor) for predictor in roles.predictors]
        arrays = [np.ascontiguousarray(each, np.float64) for each in (target, *predictors)]
        # Otherwise the common way in finds the value, and names its column and row.
        if _core.within_magnitude(arrays):
            return arrays, rows
    batch = ingest(frame, None, options, threads=threads)
    if len(batch.panel) > 1:
        raise DataError(
            f"the table holds {len(batch.panel):,} series, told apart by {listed(roles.ids)}: pass the rows of one, "
            "or pivot them into columns"
        )
    return batch.panel, batch


def _read_predictor(frame: Frame, predictor: Predictor) -> NDArray[Any]:
    column = frame.column(predictor.name)
    return read_categories(column, predictor.categories) if predictor.kind == "categorical" else read_numbers(column)


def _as_steps(frame: Frame, roles: Roles, options: TableOptions, threads: int | None) -> Batch | None:
    """The row numbers of a large table on its grid, if each row is one step, so that it need not be copied."""
    if roles.time is None or roles.ids or options.aggregate or frame.rows * len(roles.predictors) < _LARGE_TABLE:
        return None
    target, numbers = roles.targets[0], np.arange(frame.rows) + 0.5
    if np.isnan(read_numbers(frame.column(target))[[0, -1]]).any():
        return None
    table = frame.table({roles.time: frame.column(roles.time).native, target: numbers})
    try:
        batch = ingest(table, None, replace(options, time=roles.time, categorical=(), numeric=()), threads=threads)
    except DataError:
        return None
    return batch if np.array_equal(batch.panel.values(0), numbers) else None


def _lags(settings: Settings, lagged: bool, batch: Batch | None) -> tuple[tuple[int, int], bool]:
    """The lags, and whether the target's own are in every model."""
    horizon, own_lags = settings.horizon, settings.start_with_univariate_autoregressive_model
    if not lagged:
        if horizon != 1 or own_lags:
            option = "start_with_univariate_autoregressive_model" if own_lags else "horizon"
            raise OptionError(f"grouped columns and default_max_lag=0 have no lags, so {option} cannot apply")
        return (0, 1), False
    if isinstance(horizon, str):
        if batch is None:
            raise OptionError(f"horizon={shown(horizon)} needs a time column: give a number of steps")
        horizon = batch.layout.grid.count("horizon", horizon, batch.layout.end)
    count = settings.default_max_lag or 1
    if settings.default_max_lag is None and batch is not None and batch.layout.grid.step_seconds is not None:
        count = _core.usual_lags(batch.layout.grid.season, len(batch.panel.values(0)))
    return (horizon, horizon + count), own_lags is not False


def _target_type(values: Floats, name: str, target_type: str) -> str:
    if target_type == "auto":
        return _type_by_values(values[~np.isnan(values)])
    if target_type == "continuous":
        return target_type
    wrong = (values < 0) | (values > np.floor(values)) | (values > (1 if target_type == "binary" else np.inf))
    if wrong.any():
        needs = "0 and 1 only" if target_type == "binary" else "whole numbers from 0 up"
        raise DataError(
            f"target_type='{target_type}' needs {needs}, but target '{name}' holds {values[wrong][0]:g}: "
            "recode it, or choose another target_type"
        )
    return target_type


def _type_by_values(values: Floats) -> str:
    if not len(values) or values.min() < 0 or (values > np.floor(values)).any() or np.median(values) > _LARGE_COUNT:
        return "continuous"
    if values.max() <= 1:
        return "binary"
    # Rare events come mostly one at a time. Orders that come in lumps are nothing like Poisson's.
    sizes, counts = np.unique(values[values > 0], return_counts=True)
    return "continuous" if np.median(values) == 0 and sizes[counts.argmax()] > 1 else "count"
