"""What every forecaster can do. The backtest, the cluster, the command line and the adapters need nothing else."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from tercet import _core, options, summaries
from tercet.decisions import (
    MAX_PATHS,
    Branch,
    Forecast,
    Overrides,
    Request,
    SourceOf,
    Warn,
    Window,
    current,
    ensemble_table,
    forecast_series,
    reconciled,
    require_observed_part,
    sample_table,
    warn_user,
)
from tercet.errors import NotFittedError
from tercet.progress import Progress, progress_bar
from tercet.snapshots import reads, writes
from tercet.storage import Saveable
from tercet.tables import Batch, Feed, History, TableOptions, readable_again


class Forecaster(Saveable):
    """The base of `Zoo` and `Tetragon`. An algorithm gives the hooks, whose names start with an underscore."""

    _table_options: TableOptions
    _threads: int | None
    _progress: bool
    _history: History | Feed | None = None

    @abstractmethod
    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal model."""

    @writes
    def update(self, rows: Any, *, future: Any = None, refit: bool = True, replace: bool = False) -> Self:
        """Add new or corrected rows, and fit again on all rows. If it fails, nothing changes.

        Args:
            future: With `issued=`, newer issues to store.
            refit: If false, the rows are only stored. They move the origin, as `data` does in `predict`.
            replace: Whether the rows take the place of all stored rows in their steps, even with blanks.
        """
        refit, replace = options.flag("refit", refit), options.flag("replace", replace)
        history = self._held.joined(rows, self._threads, anew=refit, replaces=replace)
        if future is not None:
            history = history.with_issues(future)
        if not refit:
            self._history = history
            return self
        with progress_bar(len(history.batch.panel), self._progress) as progress:
            return self._fit_history(history, progress)

    @reads
    def predict(
        self,
        data: Any = None,
        future: Any = None,
        level: Any = (80,),
        *,
        horizon: Any = None,
        start: Any = None,
        events: Any = None,
        quantiles: Any = None,
        over: Any = None,
        how: str = "sum",
        hierarchy: Any = None,
        overrides: Any = None,
    ) -> Any:
        """The forecast and a band for each `level`. The model stays as it was.

        Newer `data`, which may be the whole history or only its latest rows, moves the origin with no refit. `horizon`,
        `start` and `events` take the place of the model's own. The other arguments are those of `tercet.forecast`.
        """
        request = Request.of(level, quantiles, over, how, hierarchy)
        batch = self._updated(data, future, horizon=horizon, start=start, events=events)
        if not self._held.is_whole and batch.panel.starts().min() >= self._stored.panel.starts().min():
            require_observed_part(batch, request)
        with progress_bar(len(batch.panel), self._progress) as progress:
            return self._answer(batch, request, self._fitted_source, progress, Overrides.of(overrides, request))

    @reads
    def sample(
        self,
        n: int = 100,
        data: Any = None,
        future: Any = None,
        seed: int = 0,
        *,
        horizon: Any = None,
        start: Any = None,
        scenario: Any = None,
    ) -> Any:
        """`n` possible futures, as a long table of the ids, the time, `path` and `value`.

        Paths agree with the bands, and their steps and series move together as past errors did: path 7 of every
        series is one scenario. `data`, `future`, `horizon` and `start` are as in `predict`.

        `scenario` names a column of `future` that tells the members of an ensemble apart. They take the paths in turn,
        and the result has that column too.
        """
        paths = options.whole_number("n", n, high=MAX_PATHS, limit=True)
        seed = options.whole_number("seed", seed, 0, 2**64 - 1)
        batch_of = partial(self._updated, readable_again(data), horizon=horizon, start=start)
        if scenario is not None:
            return ensemble_table(self._fitted_source, batch_of, future, scenario, paths, seed, self._threads)
        batch, notices = current(batch_of(future))
        warn_user(notices)
        with progress_bar(len(batch.panel), self._progress) as progress:
            return sample_table(self._fitted_source, batch, paths, seed, self._threads, progress)

    def __repr__(self) -> str:
        return summaries.as_text(*self._summary())

    def _repr_html_(self) -> str:
        return summaries.as_html(*self._summary())

    @reads
    def _summary(self) -> tuple[str, list[summaries.Line]]:
        defaults = type(self)().get_params()
        given = [
            f"{name}={options.shown(value)}" for name, value in self.get_params().items() if value != defaults[name]
        ]
        return f"{type(self).__name__}({', '.join(given)})", self._findings()

    @abstractmethod
    def _findings(self) -> list[summaries.Line]:
        """What the fit found, if there was one."""

    @abstractmethod
    def _only(self, series: int) -> Self:
        """A model of one of the series, which forecasts it as this one does."""

    def _updated(self, data: Any, future: Any, **changes: Any) -> Batch:
        """`changes` that are not None take the place of the model's options."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self._held.updated(data, future, self._threads, **given)

    def _observed(self) -> Any:
        """The targets that the model holds, in long form."""
        batch = self._stored
        starts, counts = batch.panel.starts(), batch.panel.origins() + 1 - batch.panel.starts()
        series = np.repeat(np.arange(len(counts)), counts)
        positions = np.arange(len(series)) - (counts.cumsum() - counts - starts)[series]
        values = _core.targets_at(batch.panel, series, positions)
        name, seen = batch.layout.targets[0] if len(batch.layout.targets) == 1 else "y", ~np.isnan(values)
        return batch.table(series[seen], positions[seen], {name: values[seen]})

    @property
    def _held(self) -> History:
        if self._history is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit(data) first")
        return self._history.whole

    @property
    def _stored(self) -> Batch:
        """The history that a fitted model holds. It is longer than that of the fit after `update(refit=False)`."""
        return self._held.batch

    def _dated(self, data: Any, table: TableOptions) -> tuple[Any, TableOptions]:
        """The table with any stamps that were given beside it, and the options that read it."""
        return data, table

    @abstractmethod
    def _learn(self, batch: Batch, progress: Progress) -> Batch:
        """Fits the model, and gives the batch as the fit holds it."""

    def _fit_history(self, history: History, progress: Progress = None) -> Self:
        self._history = History(self._learn(history.batch, progress), history.packed, history.is_whole)
        return self

    def _fit_batch(self, batch: Batch, progress: Progress = None) -> Self:
        """As `fit`, on a table that is read already."""
        return self._fit_history(History(batch), progress)

    def _learn_shared(self, sample: Batch) -> bytes | None:
        """What the series of a panel learn from each other, for `_source` on each part of it."""
        return None

    @abstractmethod
    def _source(self, batch: Batch, shared: bytes | None = None) -> _core.Source:
        """Fits each series of the batch when its forecast is asked for, and keeps nothing."""

    @abstractmethod
    def _fitted_source(self, batch: Batch) -> _core.Source:
        """The fitted model, applied to a batch that was read as the fit's was."""

    def _forecast(self, batch: Batch, request: Request, source_of: SourceOf, progress: Progress = None) -> Forecast:
        """`source_of` is `_source` or `_fitted_source`."""
        if request.hierarchy is None:
            return forecast_series(source_of, batch, request, self._threads, progress)
        branch = Branch.of(source_of, batch, request, Window.of(batch, request), self._threads, progress)
        return reconciled(self._sums_source, [branch], request, self._threads, batch)

    def _fitted_forecast(self, batch: Batch, request: Request) -> Forecast:
        return self._forecast(batch, request, self._fitted_source)

    def _answer(
        self, batch: Batch, request: Request, source_of: SourceOf, progress: Progress, overrides: Overrides | None
    ) -> Any:
        """The table that a user gets for a whole panel."""
        if request.hierarchy is None:
            batch, notices = current(batch)
            warn_user(notices)
        forecast_of = partial(self._forecast, source_of=source_of, progress=progress)
        made = forecast_of(batch, request) if overrides is None else overrides.forecast(forecast_of, batch, request)
        return made.table(request)

    def _branch(self, batch: Batch, request: Request, window: Window, shared: bytes | None = None) -> Branch:
        """What one part of a table adds to a hierarchy. `window` is the greatest `Window.of` any part."""
        return Branch.of(partial(self._source, shared=shared), batch, request, window, self._threads, None)

    def _reconciled_table(self, branches: Sequence[Branch], request: Request, warn: Warn = warn_user) -> Any:
        """The forecast of a hierarchy, from all its parts."""
        return reconciled(self._sums_source, branches, request, self._threads).table(request, warn)

    def _sums_source(self, sums: Batch) -> _core.Source:
        """Sums get models of their own, which the bounds of one series do not hold for."""
        # A total is not like its parts. Only a sum of launches needs the others.
        unshared = {} if sums.panel.launches().any() else {"pool": False}
        return self._copy_with({"bounds": None, "rivals": None, "cross": False, "select": False, **unshared})._source(
            sums
        )

    def _copy_with(self, changes: Mapping[str, Any]) -> Self:
        """A model that is not fitted, with those of these options that it has."""
        params = self.get_params()
        return type(self)(**params | {name: value for name, value in changes.items() if name in params})

    def _forecast_part(self, batch: Batch, request: Request, shared: bytes | None, warn: Warn) -> Any:
        """Fit and forecast a part of a panel, in one pass that keeps nothing."""
        return self._forecast(batch, request, partial(self._source, shared=shared)).table(request, warn)
