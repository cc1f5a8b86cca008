"""The `Tetragon` forecaster."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import timedelta
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import numpy as np

from tercet import _core, options, summaries
from tercet.decisions import warn_user
from tercet.errors import DataError, NotFittedError, OptionError
from tercet.forecaster import Forecaster
from tercet.progress import Progress, progress_bar
from tercet.snapshots import reads, snapshot, writes
from tercet.tables import Batch, History, TableOptions
from tercet.tetragon import results
from tercet.tetragon.dates import with_dates
from tercet.tetragon.search import Search

DEFAULT_HORIZON = 10
_TABLE_OPTIONS = (
    *("time", "target", "id", "freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error"),
    *("gap", "start", "exclude", "capacity", "active"),
)
# What files of format version 1 were fitted with, and do not say.
_VERSION_1_OPTIONS = {"breaks": False, "clock": "elapsed"}


@dataclass
class _Fit:
    model: _core.TetragonModel
    batch: Batch
    seconds: float
    ci: float
    threads: int | None

    @cached_property
    def best(self) -> results.Result:
        return results.Result(self.model, self.batch, self.ci)

    @cached_property
    def exploration(self) -> results.Exploration:
        return results.Exploration(self.best, self.threads)


class Tetragon(Forecaster):
    """Forecasts the next sequence of each series as a weighted average of its earlier sequences.

    A random search tries `n_sample` settings in `n_windows` expanding windows, and each series blends its best
    ones. Each of the first six options below is one value, a list to search, or None to search them all.

    Args:
        seq_len: The length of the sequences that are compared.
        method: The distance, as in `tercet.kernels.pairwise_distances`.
        distr: What the distances to the next sequence are drawn from: "norm", "cauchy", "logis", "t", "exp"
            or "empirical".
        expansion: "continuation" favours what followed sequences like the latest; "centrality", typical ones.
        form: How continuation compares sequences: "centred", "level", "scaled" or "differenced".
        stride: The steps between two sequences that continuation compares. 0 stands for the series' season.
        n_best: The most settings in a blend.
        n_draws: The columns drawn for each expansion.
        ci: The share of outcomes within the band of `best.predictions` and `best.plots`.
        horizon: Steps or a span such as "1d". By default the longest `seq_len`, or else 10.
        error_scale: "naive" or "deviation", for the scaled testing errors.
        error_benchmark: "naive" or "average", for the relative testing errors.
        breaks: Whether wild values, closures and shocks are set aside, and level shifts followed.
        clock: "local" cuts sub-daily sequences by the wall clock, which people follow; "elapsed" ignores its changes.
        dates: A stamp for each row of the table that is fitted, or the name of its time column.
        time, target, id, freq, tz, aggregate, missing_rows, dayfirst, on_error, gap, start, exclude, capacity,
            active: See docs/input.md. Each numeric column of a wide table is a feature, unless `target` names some.

    >>> import numpy as np
    >>> model = Tetragon(seq_len=4).fit(np.tile([1, 5, 2, 8], 20))
    >>> model.predict()["forecast"].to_list()
    [1.0, 5.0, 2.0, 8.0]
    """

    def __init__(
        self,
        seq_len: int | Sequence[int] | None = None,
        method: str | Sequence[str] | None = None,
        distr: str | Sequence[str] | None = None,
        expansion: str | Sequence[str] | None = None,
        n_windows: int = 3,
        n_sample: int = 30,
        ci: float = 0.8,
        seed: int = 42,
        *,
        horizon: Any = None,
        form: str | Sequence[str] | None = None,
        stride: int | Sequence[int] | None = None,
        n_best: int = 12,
        n_draws: int = 1000,
        error_scale: str = "naive",
        error_benchmark: str = "naive",
        breaks: bool = True,
        clock: str = "local",
        dates: Any = None,
        time: Any = None,
        target: Any = None,
        id: Any = None,
        freq: Any = None,
        tz: Any = None,
        aggregate: str | None = None,
        missing_rows: str | None = None,
        dayfirst: bool | None = None,
        on_error: str = "raise",
        gap: Any = None,
        start: Any = None,
        exclude: Any = None,
        capacity: Any = None,
        active: Any = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        given = locals()
        self._search = Search(**{field.name: given[field.name] for field in fields(Search)})
        table = {name: given[name] for name in _TABLE_OPTIONS}
        if isinstance(dates, str):
            if time not in (None, dates):
                raise OptionError("dates and time name different columns: give one of them")
            table["time"], dates = dates, None
        self._dates = dates
        self._horizon = options.span("horizon", horizon)
        steps = self._horizon or max(self._search.seq_len or [], default=None)
        self._table_options = TableOptions(**table, horizon=steps, columns="targets")
        self._ci = options.number("ci", ci, 0, 1)
        self._threads = options.threads(threads)
        self._progress = options.flag("progress", progress)
        self._fit: _Fit | None = None

    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal `Tetragon`. Stamps in `dates` are data, and left out."""
        table = self._table_options.params(_TABLE_OPTIONS)
        own = {"horizon": self._horizon, "ci": self._ci, "threads": self._threads, "progress": self._progress}
        return asdict(self._search) | table | own

    @writes
    def fit(self, data: Any, dates: Any = None) -> Self:
        """Search the settings on each series of a wide table, a long panel, a Series or an array."""
        table = replace(self._table_options, horizon=self._table_options.horizon or DEFAULT_HORIZON)
        data, table = self._dated(data, table, dates)
        history = History.read(data, None, table, self._threads)
        with progress_bar(len(history.batch.panel), self._progress) as progress:
            fit = self._search_batch(history.batch, progress)
        notices = fit.model.notices(fit.batch.panel)
        if notices and not fit.model.series()["windows"].any():
            raise DataError(f"there is too little data to validate on: {options.first_few(notices)}")
        warn_user(notices)
        self._fit, self._history = fit, history
        return self

    def predict(self, data: Any = None, level: Any = (80,), *, dates: Any = None, **request: Any) -> Any:  # type: ignore[override]
        """The median forecast and a band for each `level`. Newer `data` moves the origin, with no new search.

        `horizon`, `start`, `quantiles`, `over`, `how`, `hierarchy` and `overrides` are as for the Zoo.
        `future` may give the stamps.
        """
        if dates is not None:
            data, _ = with_dates(data, dates, self._stored.layout.time)
        return super().predict(data, level=level, **request)

    @property
    def best(self) -> results.Result:
        """The blends of the best settings: their `predictions`, `testing_errors`, `settings` and `plots`."""
        return self._fitted.best

    @property
    def history(self) -> Any:
        """A table of every setting tried, best first, with its mean testing errors and its mean `weight`."""
        return results.history(self.best)

    @property
    def exploration(self) -> Sequence[results.Result]:
        """For each row of `history`, the full result of that setting alone."""
        return self._fitted.exploration

    @property
    def time_log(self) -> timedelta:
        """How long the search took."""
        return timedelta(seconds=self._fitted.seconds)

    @reads
    def breaks(self) -> Any:
        """A row for each wild value, outage, closure, shock or level shift that the forecasts look past."""
        found = self._fitted.model.breaks(self._stored.panel)
        series, positions, rows = (np.array([each[place] for each in found], np.int64) for place in (0, 1, 3))
        return self._stored.table(series, positions, {"kind": np.array([each[2] for each in found], str), "rows": rows})

    def _findings(self) -> list[summaries.Line]:
        if self._fit is None:
            return []
        batch, breaks = self._fit.batch, self._fit.model.breaks(self._fit.batch.panel)
        return [*summaries.of_table(batch), *results.describe(self.best), *summaries.set_aside(batch, breaks)]

    @reads
    def _only(self, series: int) -> Self:
        alone = snapshot(self)
        alone._history = History(self._stored.select([series]), None, self._held.is_whole)
        return alone

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise NotFittedError("this Tetragon is not fitted yet: call fit(data) first")
        return self._fit

    def _dated(self, data: Any, table: TableOptions, dates: Any = None) -> tuple[Any, TableOptions]:
        """The table with any stamps that were given beside it, and the options that read it."""
        dates = self._dates if dates is None else dates
        if dates is None:
            return data, table
        if isinstance(dates, str):
            return data, replace(table, time=dates)
        data, name = with_dates(data, dates, table.time)
        return data, replace(table, time=name)

    def _source(self, batch: Batch, shared: bytes | None = None) -> _core.Source:
        return _core.tetragon_source(self._search, batch.panel)

    def _fitted_source(self, batch: Batch) -> _core.Source:
        return self._fitted.model.source(batch.panel)

    def _learn(self, batch: Batch, progress: Progress) -> Batch:
        """Unlike in `fit`, series that are too short never raise: this may be one part of a panel."""
        self._fit = self._search_batch(batch, progress)
        warn_user(self._fit.model.notices(batch.panel))
        return batch

    def _search_batch(self, batch: Batch, progress: Progress) -> _Fit:
        start = perf_counter()
        model = _core.TetragonModel.fit(self._search, batch.panel, self._threads, progress)
        return _Fit(model, batch, perf_counter() - start, self._ci, self._threads)

    @reads
    def _state(self) -> tuple[dict[str, Any], bytes]:
        fit = self._fitted
        model = fit.model.to_bytes()
        header = {
            "params": self.get_params(),
            "batch": fit.batch.to_json(),
            "seconds": fit.seconds,
            "split": len(model),
        }
        return self._held.added_to(header, model + fit.batch.panel.to_bytes(), fit.batch)

    @classmethod
    def _from_state(cls, header: dict[str, Any], payload: bytes, version: int) -> Self:
        self, split = cls(**header["params"] | (_VERSION_1_OPTIONS if version == 1 else {})), header["split"]
        panel = _core.Panel(History.without(header, payload)[split:], version)
        batch, model = (
            Batch.from_json(header["batch"], panel),
            _core.TetragonModel.from_bytes(payload[:split], version, panel),
        )
        self._fit = _Fit(model, batch, options.number("seconds", header["seconds"], -1, 1e9), self._ci, self._threads)
        # Older releases kept only the rows that forecasts read, and did not say whether there had been more.
        is_full = bool((panel.origins() - panel.starts() + 1 >= model.memory(panel)).any())
        self._history = History.restored({"has_lost_rows": is_full} | header, payload, version, batch)
        return self
