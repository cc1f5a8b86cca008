"""The `Tetragon` forecaster."""

import time as clock
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet import _core, options
from tercet.errors import DataError, NotFittedError, TercetWarning
from tercet.forecaster import Forecaster
from tercet.progress import Progress, progress_bar
from tercet.tables import Batch, TableOptions, ingest
from tercet.tetragon import results
from tercet.tetragon.search import Search

DEFAULT_HORIZON = 10
_TABLE_OPTIONS = ("time", "target", "id", "freq", "tz", "aggregate", "missing_rows", "dayfirst", "on_error", "gap")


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
        time, target, id, freq, tz, aggregate, missing_rows, dayfirst, on_error, gap: See docs/input.md. Each
            numeric column of a wide table is a feature, unless `target` names some.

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
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        parts = seq_len, method, distr, expansion, form, stride
        self._search = Search(*parts, n_windows, n_sample, n_best, n_draws, seed, error_scale, error_benchmark)
        self._horizon = options.span("horizon", horizon)
        self._table_options = TableOptions(
            time=time,
            target=target,
            id=id,
            freq=freq,
            tz=tz,
            aggregate=aggregate,
            missing_rows=missing_rows,
            dayfirst=dayfirst,
            on_error=on_error,
            gap=gap,
            horizon=self._horizon or max(self._search.seq_len or [], default=None),
            columns="targets",
        )
        self._ci = options.number("ci", ci, 0, 1)
        self._threads = options.threads(threads)
        self._progress = options.flag("progress", progress)
        self._fit: _Fit | None = None

    def get_params(self) -> dict[str, Any]:
        """The options, as plain values that build an equal `Tetragon`."""
        table = {name: getattr(self._table_options, name) for name in _TABLE_OPTIONS}
        own = {"horizon": self._horizon, "ci": self._ci, "threads": self._threads, "progress": self._progress}
        return asdict(self._search) | table | own

    def fit(self, data: Any) -> Self:
        """Search the settings on each series of a wide table, a long panel, a Series or an array."""
        table = replace(self._table_options, horizon=self._table_options.horizon or DEFAULT_HORIZON)
        batch = ingest(data, None, table, threads=self._threads)
        with progress_bar(len(batch.panel), self._progress) as progress:
            fit = self._search_batch(batch, progress)
        shortfall = fit.model.shortfall(fit.batch.panel)
        if shortfall and not fit.model.series()[1].any():
            raise DataError(f"there is too little data to validate on: {shortfall}")
        _warn(shortfall)
        self._fit = fit
        return self

    def predict(self, data: Any = None, level: Any = (80,)) -> Any:
        """The median forecast and a band for each `level`. Newer `data` moves the origin, with no new search."""
        levels = options.levels(level)
        batch = self._fitted.batch.updated(data, threads=self._threads)
        with progress_bar(len(batch.panel), self._progress) as progress:
            values = self._predict_values(batch, levels, progress)
        return batch.forecast_table(values, levels)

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

    def __repr__(self) -> str:
        defaults = Tetragon().get_params()
        given = {name: value for name, value in self.get_params().items() if value != defaults[name]}
        return f"Tetragon({', '.join(f'{name}={options.shown(value)}' for name, value in given.items())})"

    @property
    def _stored(self) -> Batch:
        return self._fitted.batch

    @property
    def _fitted(self) -> _Fit:
        if self._fit is None:
            raise NotFittedError("this Tetragon is not fitted yet: call fit(data) first")
        return self._fit

    def _forecast_values(
        self, batch: Batch, levels: Sequence[float], progress: Progress = None, warn: Any = None
    ) -> NDArray[np.float64]:
        """Search and forecast in one pass that keeps nothing. On a cluster, `warn` takes the warning's text."""
        values, shortfall = _core.tetragon_forecast(self._search, batch.panel, levels, self._threads, progress)
        (warn or _warn)(shortfall)
        return values.reshape(1 + 2 * len(levels), -1)

    def _fit_batch(self, batch: Batch, progress: Progress = None) -> Self:
        """As `fit`, but series that are too short never raise: this may be one part of a panel."""
        self._fit = self._search_batch(batch, progress)
        _warn(self._fit.model.shortfall(self._fit.batch.panel))
        return self

    def _predict_values(self, batch: Batch, levels: Sequence[float], progress: Progress = None) -> NDArray[np.float64]:
        values, shortfall = self._fitted.model.predict(batch.panel, levels, self._threads, progress)
        if batch is not self._fitted.batch:
            _warn(shortfall)
        return values.reshape(1 + 2 * len(levels), -1)

    def _search_batch(self, batch: Batch, progress: Progress = None) -> _Fit:
        start = clock.perf_counter()
        model = _core.TetragonModel.fit(self._search, batch.panel, self._threads, progress)
        return _Fit(model, batch.tail(model.memory(batch.panel)), clock.perf_counter() - start, self._ci, self._threads)

    def _state(self) -> tuple[dict[str, Any], bytes]:
        fit = self._fitted
        model = fit.model.to_bytes()
        header = {
            "params": self.get_params(),
            "batch": fit.batch.to_json(),
            "seconds": fit.seconds,
            "split": len(model),
        }
        return header, model + fit.batch.panel.to_bytes()

    @classmethod
    def _from_state(cls, header: dict[str, Any], payload: bytes, version: int) -> Self:
        self, split = cls(**header["params"]), header["split"]
        batch = Batch.from_json(header["batch"], _core.Panel(payload[split:], version))
        model = _core.TetragonModel.from_bytes(payload[:split], batch.panel)
        self._fit = _Fit(model, batch, options.number("seconds", header["seconds"], -1, 1e9), self._ci, self._threads)
        return self


def _warn(message: str | None) -> None:
    if message:
        warnings.warn(message, TercetWarning, stacklevel=3)
