"""A forecast's rows: each series' steps, or its periods."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from tercet import _core, options
from tercet.decisions.request import Request
from tercet.errors import DataError, TercetWarning
from tercet.progress import Progress
from tercet.tables import Batch, Floats, Ints

# A model, as the function that applies it to a batch.
SourceOf = Callable[[Batch], _core.Source]
# Takes what the user should know of a forecast.
Warn = Callable[[Sequence[str]], object]


def warn_user(notices: Sequence[str]) -> None:
    if notices:
        warnings.warn(options.first_few(notices), TercetWarning, stacklevel=5)


class Keys(Protocol):
    """What names a forecast's series: a `Batch`, or the `Nodes` of a hierarchy."""

    def table(self, series: Any, positions: Any, columns: Mapping[str, Any]) -> Any: ...


@dataclass(frozen=True)
class Rows:
    """For each row of a forecast: its series, its first position, and whether the user asked for it."""

    series: Ints
    positions: Ints
    wanted: Any
    # How many of its steps are forecast, the tally of the others, and whether the forecast ends before it does.
    # They are None where each row is one step.
    steps: Floats | None = None
    observed: Floats | None = None
    cut_short: Any = None
    notices: Sequence[str] = ()

    @classmethod
    def of(cls, batch: Batch, request: Request) -> Self:
        if (periods := request.periods(batch)) is None:
            return cls(*batch.forecast_rows())
        rows = periods.rows(batch.panel)
        notices = []
        if len(cut_short := np.flatnonzero(rows["cut_short"])):
            stamp = batch.layout.grid.position_text(rows["starts"][cut_short[0]])
            notices.append(
                f"the forecast ends within the period from {stamp}, so that row covers only a part of it: lengthen "
                "the horizon to cover it all"
            )
        wanted = np.ones(len(rows["series"]), bool)
        return cls(rows["series"], rows["starts"], wanted, rows["steps"], rows["observed"], rows["cut_short"], notices)

    def observed_part(self) -> Floats:
        return np.zeros(len(self.series)) if self.observed is None else self.observed

    def repeated(self, count: int) -> Self:
        """The rows of one series, for each of `count`."""
        series = np.arange(count).repeat(len(self.series))
        positions, wanted = np.tile(self.positions, count), np.tile(self.wanted, count)
        return type(self)(series, positions, wanted, notices=self.notices)


@dataclass(frozen=True)
class Forecast:
    """`values` has a row for each of `Request.columns`, and a column for each of `rows`. `batch` has their grid."""

    batch: Batch
    keys: Keys
    rows: Rows
    values: Floats
    notices: Sequence[str]

    def table(self, request: Request, warn: Warn = warn_user) -> Any:
        warn([*self.rows.notices, *self.notices])
        series, positions, values, wanted = self.rows.series, self.rows.positions, self.values, self.rows.wanted
        if not wanted.all():
            series, positions, values = series[wanted], positions[wanted], values[:, wanted]
        names = request.period_names(self.batch, positions)
        return self.keys.table(series, positions, names | dict(zip(request.columns(), values, strict=True)))


def without_gaps(batch: Batch, request: Request) -> Batch:
    """The batch with the steps before its forecast added, where the first period holds them."""
    periods = request.periods(batch)
    return batch if periods is None else replace(batch, panel=periods.without_gaps(batch.panel))


def require_observed_part(batch: Batch, request: Request) -> None:
    """For a history that has lost its oldest rows: refuses a period that reaches further back than it does."""
    if request.over is None:
        return
    rows, origins = Rows.of(batch, request), batch.panel.origins()
    if (origins[rows.series] - rows.positions).max(initial=0) > (origins - batch.panel.starts()).max():
        raise DataError(
            f"over='{request.over}' counts the values since {batch.layout.grid.position_text(rows.positions.min())}, "
            "but the model holds only later ones: pass the whole history as data"
        )


def count_steps(batch: Batch) -> int:
    """Of all series together."""
    first, end = batch.panel.steps()
    return int((end - first).sum())


def forecast_series(
    source_of: SourceOf, batch: Batch, request: Request, threads: int | None, progress: Progress
) -> Forecast:
    """Each series' own forecast."""
    batch = without_gaps(batch, request)
    request.check_size(count_steps(batch))
    rows = Rows.of(batch, request)
    values, notices = source_of(batch).forecast(request.for_core(batch), threads, progress)
    return Forecast(batch, batch, rows, values.reshape(request.width, -1), notices)
