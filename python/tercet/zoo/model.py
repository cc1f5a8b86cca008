"""The `Zoo` forecaster."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from tercet import _core, options
from tercet.decisions import Overrides, Request, current, warn_user
from tercet.errors import DataError, NotFittedError, OptionError, TercetWarning
from tercet.forecaster import Forecaster
from tercet.progress import Progress, progress_bar
from tercet.snapshots import reads, snapshot, writes
from tercet.summaries import Line
from tercet.tables import Batch, Feed, History, TableOptions, column_name, frame_class, readable_again
from tercet.zoo import summary
from tercet.zoo.explanation import explanation
from tercet.zoo.preparation import Preparation
from tercet.zoo.settings import Settings
from tercet.zoo.watching import PAGING_LEVEL, Alerting, Journal

_TABLE_OPTIONS = (
    *("horizon", "time", "target", "id", "known", "country", "holiday", "gap", "start", "events", "exclude"),
    *("capacity", "active", "predictors", "issued"),
    *("categorical", "freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error"),
)


@dataclass(frozen=True)
class _Fit:
    """Nothing in it ever changes, so copies of a zoo can share it."""

    core: _core.Zoo
    batch: Batch
    preparation: Preparation
    # As the models read it.
    prepared: Batch


class Zoo(Forecaster):
    """Builds a sparse linear model for each situation of each series, and forecasts with them.

    Args:
        horizon: Steps, or a span such as "1d". With none, the stamps of `future` or the blank rows are forecast.
        time, target, id: Column names, found by themselves where there is no doubt.
        predictors: The only columns to use as predictors, beside `known` and `holiday`. None means every other one.
        known: Predictors whose future values will come at `predict`.
        issued: The column of `future` that says when each row was issued, where it holds many forecasts of a stamp.
        country: Such as "DE" or "AU-VIC", for its public holidays and weekends, or a column of such codes.
        holiday: A column that marks public holidays, or names them.
        events: A table of `name`, the time, optional `before` and `after` in days, and optional id columns.
        start: The first stamp to forecast, however late a series' last value is.
        exclude: A column that flags rows not to learn from.
        capacity: A number or a column. The target is modelled as a share of it.
        active: A column that flags the rows in which a series is on sale. The others teach nothing, and get 0.
        rivals: Ids or attributes. The prices and promotions of series that share their values act on each other.
        effects: Whether calendar and predictor effects come first. None means yes, unless `max_terms` is small.
        monotone: For some predictors, 1 if they can only raise the forecast, or -1 if they can only lower it.
        gap: Steps, or a span, to skip before the first forecast.
        daily_cycle: Whether each time of day gets models of its own. None detects it.
        transformations: The dictionaries that terms come from. None means all.
        max_terms: The most terms in a model, beside its effects.
        max_lag: The longest lag of any term, in steps.
        target_offsets: "none" forecasts from predictors and the calendar alone.
        bounds: (low, high), with None for an open side. By default the history's floor and ceiling are kept.
        scale: "linear", "sqrt", "log" or "asinh". "auto" chooses per series.
        pool: Whether the series of a panel learn from each other.
        point: "mean", which adds up, or "median". "auto" is the mean of a target that is never negative.
        select: Whether each series first narrows its past-only predictors to those that matter, by ChronoEpilogi.
            A fitted `ChronoEpilogi`, or a list of columns, gives one choice for all series.
        cross: Whether each series may use the lags of the others that lead it.
        categorical, freq, tz, aggregate, missing_rows, dayfirst, on_error: See docs/input.md.
        threads: None means every core.
        progress: Whether long work shows a bar, on a terminal or in a notebook.
    """

    # For `_only`: the panel that its one series was taken from.
    _whole: Batch | None = None
    _journal = Journal()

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
        start: Any = None,
        events: Any = None,
        exclude: Any = None,
        capacity: Any = None,
        active: Any = None,
        predictors: Any = None,
        issued: Any = None,
        rivals: Any = None,
        effects: bool | None = None,
        monotone: Mapping[Any, int] | None = None,
        daily_cycle: bool | None = None,
        transformations: Sequence[str] | None = None,
        max_terms: int = 40,
        max_lag: int | None = None,
        target_offsets: str = "auto",
        bounds: tuple[float | None, float | None] | None = None,
        scale: str = "auto",
        pool: bool = True,
        point: str = "auto",
        select: Any = False,
        cross: bool = False,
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
            start=start,
            events=events,
            exclude=exclude,
            capacity=capacity,
            active=active,
            predictors=predictors,
            issued=issued,
            launches=options.flag("pool", pool),
        )
        self._settings = Settings(
            daily_cycle,
            transformations,
            max_terms,
            max_lag,
            target_offsets,
            bounds,
            scale,
            pool,
            point,
            effects,
            monotone,
        )
        self._threads = options.threads(threads)
        self._preparation = Preparation.of(select, cross, rivals, self._settings.uses_target, self._threads)
        if self._preparation.rivals and not self._settings.uses_effects:
            raise OptionError("rivals= act as effects, so it needs effects=True")
        self._progress = options.flag("progress", progress)
        self._fit: _Fit | None = None

    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal `Zoo`."""
        others = self._preparation.params() | {"threads": self._threads, "progress": self._progress}
        return self._table_options.params(_TABLE_OPTIONS) | asdict(self._settings) | others

    @writes
    def fit(self, data: Any, future: Any = None) -> Self:
        """Build the models for the steps after each series' last observed target."""
        history = History.read(data, future, self._table_options, self._threads)
        self._journal = Journal()
        with progress_bar(len(history.batch.panel), self._progress) as progress:
            return self._fit_history(history, progress)

    @reads
    def explain(
        self,
        data: Any = None,
        future: Any = None,
        by: str | None = None,
        *,
        horizon: Any = None,
        start: Any = None,
        events: Any = None,
        over: Any = None,
        hierarchy: Any = None,
        overrides: Any = None,
    ) -> Any:
        """Each forecast of `predict` as contributions that add up to it.

        `by="column"` gives the level, the season, and each predictor and event, in the target's units. `by="term"`
        gives the models' own algebra. That is the default, unless `over`, `hierarchy` or `overrides` is given.
        """
        core = self._fitted.core
        by, request = options.choice("by", by, (None, "term", "column")), Request.of((), None, over, "sum", hierarchy)
        overrides = Overrides.of(overrides, request)
        batch = self._updated(data, future, horizon=horizon, start=start, events=events)
        if hierarchy is None:
            batch, notices = current(batch)
            warn_user(notices)
        if over is not None or hierarchy is not None or overrides is not None:
            if by == "term":
                raise OptionError(
                    "terms are of each step of each series: with over=, hierarchy= or overrides=, pass by='column'"
                )
            return explanation(self, batch, request, overrides)
        first, end = batch.panel.steps()
        batch = self._prepared(batch).select(np.flatnonzero(end > first).tolist())
        explain = core.explain_by_column if by == "column" else core.explain_by_term
        return _table(batch, explain(batch.panel, self._threads), is_dated=True)

    @reads
    def effects(self) -> Any:
        """A row for each effect of each series: its `size` in a `unit`, and a 95% interval from `lo` to `hi`."""
        return _table(self._fitted.batch, self._fitted.core.effects(self._threads))

    @reads
    def breaks(self) -> Any:
        """A row for each wild value, outage, closure, shock or level shift that the models look past."""
        return _table(self._fitted.batch, self._fitted.core.breaks(self._threads), is_dated=True)

    @reads
    def situations(self) -> Any:
        """A row for each model: what it serves, its kind and scale, and its mean absolute `error` on that scale."""
        return _table(self._fitted.batch, self._fitted.core.situations(self._threads))

    @reads
    def terms(self) -> Any:
        """A row for each term of each model, with its coefficient, normalised coefficient and share."""
        return _table(self._fitted.batch, self._fitted.core.terms(self._threads))

    @reads
    def importance(self, by: str = "column") -> Any:
        """The terms' shares, summed `by` "column", by "dictionary", or by column within each "situation"."""
        grouping = options.choice("by", by, ("column", "dictionary", "situation"))
        return _table(self._fitted.batch, self._fitted.core.importance(grouping, self._threads))

    @reads
    def fitted(self, data: Any = None) -> Any:
        """Each observed target beside what the models forecast for it from the rows before."""
        batch = self._past(data, "fitted")
        return _table(batch, self._fitted.core.fitted(batch.panel, self._threads), is_dated=True)

    @reads
    def anomalies(self, data: Any = None, level: float = 99) -> Any:
        """The anomalous rows of `data`, or of the history, each judged from earlier rows alone.

        `kind` is "spike", "shift", "drift", "noise" or "stuck", and `event` numbers each run of points. `score` is over
        1, which is the threshold that `level` sets for every kind.
        """
        data = readable_again(data)
        (band,), batch = options.levels([level]), self._past(data, "anomalies")
        firsts: list[int] = []
        if data is not None:
            # The stored rows in front of the new ones are history, and are not scored.
            with warnings.catch_warnings(action="ignore", category=TercetWarning):
                passed = self._stored.select([]).updated(data, None, self._threads, needs_horizon=False, start=None)
            starts = dict(zip(passed.panel.keys().tolist(), passed.panel.starts().tolist(), strict=True))
            firsts = [starts[key] for key in batch.panel.keys().tolist()]
        return _table(batch, self._fitted.core.anomalies(batch.panel, firsts, band, self._threads), is_dated=True)

    @writes
    def watch(self, rows: Any, *, level: float = PAGING_LEVEL, direction: str = "both", min_duration: Any = 1) -> Any:
        """Judge new rows, store them, and give the events that they opened, continued or closed.

        The zoo is fitted again each time that its history has grown by a quarter. If a call fails, nothing changes.

        Args:
            level: As in `anomalies`. The default suits paging.
            direction: "up" or "down" for alarms on one side alone, or "both".
            min_duration: Steps, or a span such as "15min". An event opens once it has had so many anomalous rows.

        Returns:
            The ids, `event`, `opened`, `closed` (blank while it is open), `kind`, `score` and `explanation`.
        """
        fit, history = self._fitted, self._history
        alerting = Alerting.of(level, direction, min_duration, fit.batch)
        before = history if isinstance(history, Feed) else Feed(self._held, self._threads)
        self._history = feed = before.joined(rows)
        batch, earlier = feed.finished, before.finished
        places = batch.places_in(earlier)
        firsts = np.where(places < 0, batch.panel.starts(), earlier.panel.origins()[places] + 1)
        grown = np.flatnonzero((batch.panel.origins() >= firsts) & ~batch.panel.launches())
        batch, firsts = self._prepared(batch).select(grown.tolist()), firsts[grown]
        found = fit.core.events(batch.panel, firsts.tolist(), *alerting, self._threads)
        self._journal, events = self._journal.with_news(batch, firsts.tolist(), found)
        if _has_outgrown(feed.recent.batch, fit.batch):
            self._fit_history(feed.whole.read_anew(self._threads))
        return events

    @reads
    def response(self, column: Any) -> Any:
        """A predictor's fitted curve: the mean `effect` on the forecast of holding it at each `value`."""
        place = _predictor(self._fitted.prepared, column_name(column))
        return _table(self._fitted.batch, self._fitted.core.response(place, self._threads))

    def history(self) -> Any:
        """The observed targets that the zoo holds, in long form."""
        return self._observed()

    @reads
    def skipped(self) -> Any:
        """The series that `on_error="skip"` left out of the fit, each with its `reason`."""
        return self._stored.skipped_table()

    @reads
    def selected(self) -> Any:
        """A row for each past-only `column` that a series kept under `select=True`."""
        if (narrowing := self._fitted.preparation.narrowing) is None:
            raise OptionError("this Zoo selected nothing: build it with select=True")
        return narrowing.table(self._fitted.batch)

    @reads
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {
            name: value if name in ("_fit", "_history") else copy.deepcopy(value, memo)
            for name, value in vars(self).items()
        }
        return twin

    @reads
    def __reduce_ex__(self, protocol: Any) -> Any:
        reduced = super().__reduce_ex__(protocol)
        # Ids of any type can be pickled, though a saved file cannot hold them.
        return reduced if self._fit is None else (*reduced, {"skipped": self._stored.skipped})

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "skipped" in state:
            batch = replace(self._stored, skipped=state["skipped"])
            if self._fitted.batch is self._stored:
                self._fit = replace(
                    self._fitted, batch=batch, prepared=replace(self._fitted.prepared, skipped=batch.skipped)
                )
            self._history = replace(self._held, batch=batch)
        else:
            vars(self).update(state)

    def _findings(self) -> list[Line]:
        return [] if self._fit is None else summary.describe(self._fit.prepared, self._fit.core, self._threads)

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise NotFittedError("this Zoo is not fitted yet: call fit(data) first")
        return self._fit

    @reads
    def _only(self, series: int) -> Self:
        """A zoo of one of the series, which forecasts it as this one does."""
        fit, alone, batch = self._fitted, snapshot(self), self._stored.select([series])
        # A series that has come since the fit has no models of its own yet, and any will do in their place.
        place = int(np.argmax(fit.batch.panel.keys() == batch.panel.keys()[0]))
        alone._fit = _Fit(
            fit.core.only(place), fit.batch.select([place]), fit.preparation.only(place), fit.prepared.select([place])
        )
        alone._whole = self._stored
        alone._history = History(batch, None, self._held.is_whole)
        return alone

    def _past(self, data: Any, method: str) -> Batch:
        if data is not None:
            batch = self._held.updated(data, None, self._threads, needs_horizon=False, start=None)
            return self._prepared(batch)
        if not self._fitted.core.holds_whole_history():
            raise DataError(f"this zoo was saved with only the end of its history: call {method}(data)")
        return self._prepared(self._stored)

    def _prepared(self, batch: Batch) -> Batch:
        """As the fitted models read it."""
        fit = self._fitted
        if self._whole is not None and batch is self._stored and fit.preparation.joins_series:
            whole = fit.preparation.applied(self._whole)
            return whole.select(np.flatnonzero(whole.panel.keys() == batch.panel.keys()[0]).tolist())
        return fit.prepared if batch is fit.batch else fit.preparation.applied(batch)

    def _check(self, batch: Batch) -> None:
        if self._settings.daily_cycle and (batch.layout.grid.per_day or 1) == 1:
            raise OptionError(f"daily_cycle=True needs a whole number of steps in a day, not {batch.layout.grid}")
        for name, _ in self._settings.directions:
            if batch.layout.predictors[_predictor(batch, name, "monotone=")].kind == "categorical":
                raise OptionError(f"monotone= names '{name}', whose categories have no order: give a numeric column")

    def _learn_shared(self, sample: Batch) -> bytes:
        return _core.zoo_shared(self._settled(sample)[1].panel, self._settings, self._threads)

    def _settled(self, batch: Batch) -> tuple[Preparation, Batch]:
        preparation = self._preparation.settled_on(batch)
        prepared = preparation.applied(batch)
        self._check(prepared)
        return preparation, prepared

    def _source(self, batch: Batch, shared: bytes | None = None) -> _core.Source:
        return _core.zoo_source(self._settled(batch)[1].panel, self._settings, shared, self._threads)

    def _fitted_source(self, batch: Batch) -> _core.Source:
        return self._fitted.core.source(self._prepared(batch).panel)

    def _learn(self, batch: Batch, progress: Progress) -> Batch:
        preparation, prepared = self._settled(batch)
        core = _core.Zoo.fit(prepared.panel, self._settings, self._threads, progress)
        self._fit = _Fit(core, preparation.narrowed(batch), preparation, prepared)
        return self._fit.batch

    @reads
    def _state(self) -> tuple[dict[str, Any], bytes]:
        fit = self._fitted
        models = fit.core.to_bytes()
        header = {"params": self.get_params(), "batch": fit.batch.to_json(), "split": len(models)}
        header |= fit.preparation.to_json()
        if self._journal.latest:
            header["events"] = self._journal.to_json()
        return self._held.added_to(header, models + fit.batch.panel.to_bytes(), fit.batch)

    @classmethod
    def _from_state(cls, header: dict[str, Any], payload: bytes, version: int) -> Self:
        self, split = cls(**header["params"]), header["split"]
        batch = Batch.from_json(header["batch"], _core.Panel(History.without(header, payload)[split:], version))
        batch = replace(batch, issues=History.saved_issues(header, payload))
        preparation = self._preparation.restored(header, batch)
        prepared = preparation.applied(batch)
        core = _core.Zoo.from_bytes(payload[:split], version, prepared.panel, self._settings)
        self._fit = _Fit(core, batch, preparation, prepared)
        self._journal = Journal.from_json(header.get("events", []))
        history = History.restored(header, payload, version, batch)
        self._history = replace(history, is_whole=history.is_whole and core.holds_whole_history())
        return self


def _has_outgrown(now: Batch, fitted_on: Batch) -> bool:
    """Whether a new series has come, or the rows have grown by a quarter. Refits then cost the same for each row."""
    places, then = now.places_in(fitted_on), fitted_on.panel
    gained = now.panel.origins() - then.origins()[places]
    return bool((places < 0).any() or 4 * gained.sum() >= (then.origins() + 1 - then.starts()).sum())


def _predictor(batch: Batch, name: str, option: str = "") -> int:
    names = [predictor.name for predictor in batch.layout.predictors]
    if name not in names:
        subject = f"{option} names {options.shown(name)}, which" if option else options.shown(name)
        raise OptionError(f"{subject} is not among the predictors: {options.listed(names) or 'none'}")
    return names.index(name)


def _table(batch: Batch, report: _core.Report, *, is_dated: bool = False) -> Any:
    """A report as a table of the user's kind."""
    warn_user(report.notices)
    frame, columns = frame_class(batch.layout.kind), report.columns
    for heading, column in columns.items():
        if isinstance(column, tuple):
            codes, texts = column
            columns[heading] = frame.take(frame.from_values(texts or [""]), codes)
    return batch.table(report.series, report.positions if is_dated else None, columns)
