"""The `Zoo` forecaster."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet import _core, options
from tercet.chronoepilogi.narrowing import Narrowing
from tercet.errors import DataError, NotFittedError, OptionError, TercetWarning
from tercet.forecaster import Forecaster
from tercet.progress import Progress, progress_bar
from tercet.tables import Batch, TableOptions, column_name, ingest
from tercet.tables.kinds import frame_class
from tercet.zoo import summary
from tercet.zoo.settings import Settings

_FIXED_TABLE_OPTIONS = ("needs_horizon", "columns", "max_categories", "numeric")


@dataclass(frozen=True)
class _Fit:
    core: _core.Zoo
    batch: Batch
    narrowing: Narrowing | None


class Zoo(Forecaster):
    """Builds a sparse linear model for each situation of each series, and forecasts with them.

    Args:
        horizon: Steps, or a span such as "1d". With none, the stamps of `future` or the blank rows are forecast.
        time, target, id: Column names, found by themselves where there is no doubt. Every other column is a predictor.
        known: Predictors whose future values will come at `predict`.
        country: Such as "DE" or "AU-VIC", for its public holidays.
        holiday: A column that marks public holidays.
        gap: Steps, or a span, to skip before the first forecast.
        daily_cycle: Whether each time of day gets models of its own. None detects it.
        transformations: The dictionaries that terms come from. None means all.
        max_terms: The most terms in a model.
        max_lag: The longest lag of any term, in steps.
        target_offsets: "none" forecasts from predictors and the calendar alone.
        bounds: (low, high), with None for an open side. By default a target that was never negative stays so.
        scale: "linear", "sqrt", "log" or "asinh". "auto" chooses per series.
        pool: Whether the short series of a panel learn from each other.
        point: "median", or "mean" for forecasts that will be added up.
        select: Whether each series first narrows its past-only predictors to those that matter, by ChronoEpilogi.
        categorical, freq, tz, aggregate, missing_rows, dayfirst, on_error: See docs/input.md.
        threads: None means every core.
        progress: Whether long work shows a bar, on a terminal or in a notebook.
    """

    def __init__(
        self,
        horizon: Any = None,
        time: Any = None,
        target: Any = None,
        id: Any = None,
        known: Any = None,
        country: str | None = None,
        holiday: Any = None,
        *,
        gap: Any = None,
        daily_cycle: bool | None = None,
        transformations: Sequence[str] | None = None,
        max_terms: int = 40,
        max_lag: int | None = None,
        target_offsets: str = "auto",
        bounds: tuple[float | None, float | None] | None = None,
        scale: str = "auto",
        pool: bool = True,
        point: str = "median",
        select: bool = False,
        categorical: Any = None,
        freq: Any = None,
        tz: Any = None,
        aggregate: str | None = None,
        missing_rows: str | None = None,
        dayfirst: bool | None = None,
        on_error: str = "raise",
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        self._table_options = TableOptions(
            time=time,
            target=target,
            id=id,
            known=known,
            country=country,
            holiday=holiday,
            freq=freq,
            tz=tz,
            aggregate=aggregate,
            missing_rows=missing_rows,
            dayfirst=dayfirst,
            on_error=on_error,
            horizon=horizon,
            gap=gap,
            categorical=categorical,
        )
        self._settings = Settings(
            daily_cycle, transformations, max_terms, max_lag, target_offsets, bounds, scale, pool, point
        )
        self._select = options.flag("select", select)
        self._threads = options.threads(threads)
        self._progress = options.flag("progress", progress)
        self._fit: _Fit | None = None
        self._searches: _core.Searches | None = None

    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal `Zoo`."""
        table = {name: value for name, value in asdict(self._table_options).items() if name not in _FIXED_TABLE_OPTIONS}
        others = {"select": self._select, "threads": self._threads, "progress": self._progress}
        return table | asdict(self._settings) | others

    def fit(self, data: Any, future: Any = None) -> Self:
        """Build the models for the steps after each series' last observed target."""
        batch = ingest(data, future, self._table_options, threads=self._threads)
        with progress_bar(len(batch.panel), self._progress) as progress:
            return self._fit_batch(batch, progress)

    def predict(self, data: Any = None, future: Any = None, level: Any = (80,)) -> Any:
        """The forecast and a band for each `level`.

        Newer `data`, which may be the whole history or only its latest rows, moves the origin with no refit.
        """
        levels, batch = options.levels(level), self._batch(data, future)
        return batch.forecast_table(self._predict_values(batch, levels), levels)

    def explain(self, data: Any = None, future: Any = None, by: str = "term") -> Any:
        """Each forecast of `predict` as contributions that add up to it, `by` "term" or "column"."""
        return self._table(f"explain by {options.choice('by', by, ('term', 'column'))}", self._batch(data, future))

    def situations(self) -> Any:
        """A row for each model: what it serves, its kind and scale, and its mean absolute `error` on that scale."""
        return self._table("situations")

    def terms(self) -> Any:
        """A row for each term of each model, with its coefficient, normalised coefficient and share."""
        return self._table("terms")

    def importance(self, by: str = "column") -> Any:
        """The terms' shares, summed `by` "column", by "dictionary", or by column within each "situation"."""
        return self._table(f"importance by {options.choice('by', by, ('column', 'dictionary', 'situation'))}")

    def fitted(self, data: Any = None) -> Any:
        """Each observed target beside what the models forecast for it from the rows before."""
        return self._table("fitted", self._past(data, "fitted"))

    def anomalies(self, data: Any = None, level: float = 99) -> Any:
        """The points outside their band, one step ahead. `score` is the distance in units of that side of the band."""
        (band,) = options.levels([level])
        return self._table("anomalies", self._past(data, "anomalies"), band)

    def response(self, column: Any) -> Any:
        """A predictor's fitted curve: the mean `effect` on the forecast of holding it at each `value`."""
        names = [predictor.name for predictor in self._fitted.batch.layout.predictors]
        if column_name(column) not in names:
            raise OptionError(f"{options.shown(column)} is not among the predictors: {options.listed(names) or 'none'}")
        return self._table("response", number=names.index(column_name(column)))

    def history(self) -> Any:
        """The observed targets that the zoo holds, in long form."""
        batch = self._fitted.batch
        series, positions, columns, _ = self._fitted.core.report("history", batch.panel, 0, self._threads)
        name = batch.layout.targets[0] if len(batch.layout.targets) == 1 else "y"
        return batch.table(series, positions, {name: columns["actual"]})

    def skipped(self) -> Any:
        """The series that `on_error="skip"` left out of the fit, each with its `reason`."""
        return self._fitted.batch.skipped_table()

    def selected(self) -> Any:
        """A row for each past-only `column` that a series kept under `select=True`."""
        if self._fitted.narrowing is None:
            raise OptionError("this Zoo selected nothing: build it with select=True")
        return self._fitted.narrowing.table(self._fitted.batch)

    def __repr__(self) -> str:
        return summary.as_text(*self._summary())

    def _repr_html_(self) -> str:
        return summary.as_html(*self._summary())

    def _summary(self) -> tuple[str, list[tuple[str, str]]]:
        defaults = Zoo().get_params()
        given = [
            f"{name}={options.shown(value)}" for name, value in self.get_params().items() if value != defaults[name]
        ]
        title = f"Zoo({', '.join(given)})"
        if self._fit is None:
            return title, []
        profiles = self._fit.core.report("profiles", self._fit.batch.panel, 0, self._threads)[2]
        return title, summary.describe(self._fit.batch, profiles, self._fit.core.reaches())

    @property
    def _stored(self) -> Batch:
        return self._fitted.batch

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise NotFittedError("this Zoo is not fitted yet: call fit(data) first")
        return self._fit

    def _batch(self, data: Any, future: Any) -> Batch:
        return self._fitted.batch.updated(data, future, self._threads)

    def _past(self, data: Any, method: str) -> Batch:
        if data is not None:
            return self._fitted.batch.updated(data, None, self._threads, needs_horizon=False)
        if not self._fitted.core.holds_whole_history():
            raise DataError(f"a loaded zoo holds only the end of its history: call {method}(data)")
        return self._fitted.batch

    def _narrowed(self, batch: Batch, fit: _Fit | None = None) -> tuple[Batch, Narrowing | None]:
        """The batch without the predictors that `select=True` drops, and that choice. That of a `fit` stands."""
        if not self._select:
            return batch, None
        narrowing = Narrowing.of(batch, self._settings.uses_target, self._threads, fit.narrowing if fit else None)
        return narrowing.applied(batch), narrowing

    def _table(self, name: str, batch: Batch | None = None, number: float = 0) -> Any:
        """A table from the core. One about a `batch` has a time column."""
        about = self._narrowed(batch, self._fitted)[0] if batch else self._fitted.batch
        series, positions, columns, notices = self._fitted.core.report(name, about.panel, number, self._threads)
        _warn(notices)
        frame = frame_class(about.layout.kind)
        for heading, column in columns.items():
            if isinstance(column, tuple):
                columns[heading] = frame.take(frame.from_values(column[1] or [""]), column[0])
        return about.table(series, positions if batch else None, columns)

    def _share_searches(self) -> None:
        """Later calls of `_forecast_values` skip a search that an earlier one made on the same rows."""
        self._searches = _core.Searches()

    def _learn_shared(self, batch: Batch) -> bytes:
        """The pooled models of a batch, for `_forecast_values` on each part of a larger panel."""
        return _core.zoo_pool(self._narrowed(batch)[0].panel, self._settings, self._threads)

    def _forecast_values(
        self, batch: Batch, levels: Sequence[float], progress: Progress = None, pool: bytes | None = None
    ) -> NDArray[np.float64]:
        """Fit and forecast in one pass that keeps nothing."""
        values = _core.zoo_forecast(
            self._narrowed(batch)[0].panel, self._settings, levels, (pool, self._searches), self._threads, progress
        )
        return values.reshape(1 + 2 * len(levels), -1)

    def _fit_batch(self, batch: Batch, progress: Progress = None) -> Self:
        batch, narrowing = self._narrowed(batch)
        self._fit = _Fit(_core.Zoo.fit(batch.panel, self._settings, self._threads, progress), batch, narrowing)
        return self

    def _predict_values(self, batch: Batch, levels: Sequence[float]) -> NDArray[np.float64]:
        batch.check_output(levels)
        values, notices = self._fitted.core.predict(self._narrowed(batch, self._fitted)[0].panel, levels, self._threads)
        _warn(notices)
        return values.reshape(1 + 2 * len(levels), -1)

    def _state(self) -> tuple[dict[str, Any], bytes]:
        core, batch = self._fitted.core, self._fitted.batch
        models = core.to_bytes()
        header = {"params": self.get_params(), "batch": batch.to_json(), "split": len(models)}
        if self._fitted.narrowing is not None:
            header["selection"] = self._fitted.narrowing.to_text()
        return header, models + batch.tail(core.memory()).panel.to_bytes()

    @classmethod
    def _from_state(cls, header: dict[str, Any], payload: bytes, version: int) -> Self:
        self, split = cls(**header["params"]), header["split"]
        batch = Batch.from_json(header["batch"], _core.Panel(payload[split:]))
        narrowing = Narrowing.from_text(header["selection"], batch) if self._select else None
        self._fit = _Fit(_core.Zoo.from_bytes(payload[:split], batch.panel), batch, narrowing)
        return self


def _warn(notices: list[str]) -> None:
    if notices:
        warnings.warn(options.first_few(notices), TercetWarning, stacklevel=4)
