"""The Zoo and Tetragon as sktime forecasters. They need the extra `sktime`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sktime.forecasting.base import BaseForecaster, ForecastingHorizon

from tercet.adapters.indexed import Indexed
from tercet.decisions import Request
from tercet.errors import DataError, TercetError
from tercet.forecaster import Forecaster
from tercet.forecasting import make_model
from tercet.tables import Batch, TableOptions, ingest


class _Forecaster(BaseForecaster):  # type: ignore[misc]
    """A panel or hierarchy goes to the core in one call, so its series are fitted in parallel, and can pool."""

    _model: ClassVar[str]
    _tags: ClassVar[dict[str, Any]] = {
        "authors": "tercet",
        "maintainers": "tercet",
        "y_inner_mtype": ["pd.DataFrame", "pd-multiindex", "pd_multiindex_hier"],
        "X_inner_mtype": ["pd.DataFrame", "pd-multiindex", "pd_multiindex_hier"],
        "requires-fh-in-fit": False,
        "capability:multivariate": True,
        "capability:missing_values": True,
        "capability:insample": True,
        "capability:pred_int": True,
        "capability:pred_int:insample": False,
        "capability:update": True,
    }

    def _fit(self, y: Any, X: Any = None, fh: Any = None) -> Self:
        self._rows = Indexed(y.copy(), None if X is None else X.copy())
        self.model_: Any = None
        # Models are built for a horizon.
        if fh is not None and (steps := self._steps(fh))[-1] > 0:
            self._fitted_steps = steps[steps > 0]
            self.model_ = self._fitted_model(self._rows, self._index(fh)[1], knows_predictors=True)
        return self

    def _update(self, y: Any, X: Any = None, update_params: bool = True) -> Self:
        earlier, self._rows = self._rows, self._rows.extended(y, X)
        try:
            if update_params and self.model_ is not None:
                _, ahead = self._index(ForecastingHorizon(self._fitted_steps, is_relative=True))
                self.model_ = self._fitted_model(self._rows, ahead, knows_predictors=True)
        except TercetError:
            self._rows = earlier
            raise
        return self

    def _predict(self, fh: Any, X: Any = None) -> Any:
        rows, (past, ahead) = self._rows.extended(None, X), self._index(fh)
        parts = [self._in_sample(rows, past)] if len(past) else []
        if len(ahead):
            parts.append(rows.like_targets(self._forecast_table(rows, fh, ahead, Request()), "forecast", ahead))
        return parts[0] if len(parts) == 1 else pd.concat(parts).sort_index()

    def _predict_quantiles(self, fh: Any, X: Any, alpha: Sequence[float]) -> Any:
        rows, (_, ahead) = self._rows.extended(None, X), self._index(fh)
        table = self._forecast_table(rows, fh, ahead, Request.of((), list(alpha)))
        chosen = [rows.like_targets(table, Request(quantiles=(each,)).columns()[-1], ahead) for each in alpha]
        values = np.stack(chosen, axis=2).reshape(len(chosen[0]), -1)
        return pd.DataFrame(values, chosen[0].index, pd.MultiIndex.from_product([self._get_varnames(), alpha]))

    @property
    def _origin(self) -> Any:
        return self.cutoff[-1]

    def _grid(self, horizon: int = 1) -> Batch:
        """The panel's stamps on their grid. pandas knows no frequency in a panel, or with gaps."""
        past = pd.Series(0.0, self._rows.times(self._origin).sort_values())
        return ingest(past, None, TableOptions(horizon=max(horizon, 1), missing_rows="unknown"))

    def _steps(self, fh: Any) -> Any:
        """In order, from the panel's last stamp."""
        if fh.is_relative:
            return np.sort(fh.to_numpy())
        stamps = fh.to_pandas().sort_values()
        if isinstance(stamps, pd.DatetimeIndex) and self.cutoff.freq is None:
            grid = self._grid()
            return grid.positions(pd.Series(stamps)) - grid.layout.end
        return np.sort(fh.to_relative(self.cutoff).to_numpy())

    def _index(self, fh: Any) -> tuple[Any, Any]:
        """The rows in the sample, and those ahead. A relative horizon counts from each series' own end."""
        steps, origin = self._steps(fh), self._origin
        freq = fh.freq or getattr(self.cutoff, "freq", None)
        grid = self._grid(steps[-1]) if fh.is_relative and freq is None and isinstance(origin, pd.Timestamp) else None

        def stamps_after(end: Any) -> Any:
            if grid is not None:
                return pd.DatetimeIndex(
                    grid.time_column(np.zeros(len(steps)), grid.positions(pd.Series([end])) + steps)
                )
            cutoff = pd.DatetimeIndex([end], freq=freq) if isinstance(end, pd.Timestamp) else pd.Index([end])
            return fh.to_absolute_index(cutoff).sort_values()

        index = self._rows.index_at(stamps_after, origin)
        is_ahead = np.resize(steps > 0, len(index))
        return index[~is_ahead], index[is_ahead]

    def _new_model(self, rows: Indexed, knows_predictors: bool) -> Any:
        params = self.get_params(deep=False)
        with_roles = (params.get("exclude"), params.get("capacity"))
        known = [name for name in rows.predictor_names if name not in with_roles] if knows_predictors else None
        roles = {"time": rows.time_name, "id": rows.id_names, "target": rows.target_names, "known": known or None}
        # sktime counts whole-number stamps one by one, however far apart the rows are.
        freq = 1 if pd.api.types.is_integer(self._origin) else None
        return make_model(self._model, **params, **roles, freq=freq, missing_rows="unknown", progress=False)

    def _fitted_model(self, rows: Indexed, ahead: Any, knows_predictors: bool) -> Any:
        model = self._new_model(rows, knows_predictors)
        options = replace(model._table_options, horizon=None)
        data, future = rows.history(self._origin, ahead), rows.long(ahead)
        return model._fit_batch(ingest(data, future, options, threads=model._threads))

    def _forecast_table(self, rows: Indexed, fh: Any, ahead: Any, request: Request) -> Any:
        knows_predictors = rows.has_predictors_after(self._origin)
        is_ready = self.model_ is not None and {step for step in self._steps(fh) if step > 0} <= {*self._fitted_steps}
        if is_ready and (knows_predictors or not rows.predictor_names):
            model = self.model_
        else:
            model = self._fitted_model(rows, ahead, knows_predictors)
        data, future = rows.history(self._origin, ahead), rows.long(ahead)
        return Forecaster.predict(model, data, future, request.levels, quantiles=request.quantiles)

    def _in_sample(self, rows: Indexed, index: Any) -> Any:
        """Forecasts one step ahead. Reconcilers need one for every row, so the earliest get a neighbour's value."""
        model, history = self._new_model(rows, knows_predictors=True), rows.history(self._origin)
        options = replace(model._table_options, horizon=1)
        model._fit_batch(
            ingest(history[history[rows.time_name] <= self._origin], None, options, threads=model._threads)
        )
        table = self._one_step_forecasts(model, index.get_level_values(-1).unique())
        forecasts = rows.neighbours(self._origin).reindex(index)
        return forecasts if table is None else rows.like_targets(table, "forecast", index).fillna(forecasts)

    def _one_step_forecasts(self, model: Any, stamps: Any) -> Any:
        """A table with the column `forecast`, or None if no stamp has enough rows before it."""
        batch, tables = model._stored, []
        for position in batch.positions(pd.Series(stamps)):
            with suppress(DataError):
                earlier = batch.cut(position - 1, 0, 1).batch
                forecast = model._forecast(earlier, Request(), model._fitted_source)
                # What was set aside at an earlier origin is no news.
                tables.append(forecast.table(Request(), lambda notices: None))
        return pd.concat(tables) if tables else None


class ZooForecaster(_Forecaster):
    """`tercet.Zoo` for sktime, with the same parameters. The columns of `X` are its predictors.

    Attributes:
        model_: The fitted `tercet.Zoo`, or None if `fit` was given no `fh`.

    >>> import pandas as pd
    >>> from tercet.adapters.sktime import ZooForecaster
    >>> y = pd.Series([1.0, 5, 2, 8] * 20, pd.period_range("2000Q1", periods=80, freq="Q"))
    >>> ZooForecaster().fit(y, fh=[1, 2]).predict().round().tolist()
    [1.0, 5.0]
    """

    _model = "zoo"
    _tags: ClassVar[dict[str, Any]] = {"capability:exogenous": True}

    def __init__(
        self,
        country: str | None = None,
        holiday: Any = None,
        daily_cycle: bool | None = None,
        transformations: Sequence[str] | None = None,
        max_terms: int = 40,
        max_lag: int | None = None,
        target_offsets: str = "auto",
        bounds: tuple[float | None, float | None] | None = None,
        scale: str = "auto",
        pool: bool = True,
        point: str = "auto",
        categorical: Any = None,
        threads: int | None = None,
        events: Any = None,
        exclude: Any = None,
        capacity: Any = None,
        effects: bool | None = None,
        monotone: Mapping[Any, int] | None = None,
    ) -> None:
        self.country, self.holiday, self.daily_cycle = country, holiday, daily_cycle
        self.transformations, self.max_terms, self.max_lag = transformations, max_terms, max_lag
        self.target_offsets, self.bounds, self.scale = target_offsets, bounds, scale
        self.pool, self.point, self.categorical, self.threads = pool, point, categorical, threads
        self.events, self.exclude, self.capacity = events, exclude, capacity
        self.effects, self.monotone = effects, monotone
        super().__init__()

    def _one_step_forecasts(self, model: Any, stamps: Any) -> Any:
        return model.fitted().rename(columns={"fitted": "forecast"})

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The instances that sktime's `check_estimator` tries."""
        return [{}, {"max_terms": 3, "pool": False, "point": "mean", "threads": 1}]


class TetragonForecaster(_Forecaster):
    """`tercet.Tetragon` for sktime, with the same parameters. It has no use for `X`.

    Attributes:
        model_: The fitted `tercet.Tetragon`, or None if `fit` was given no `fh`.

    >>> import pandas as pd
    >>> from tercet.adapters.sktime import TetragonForecaster
    >>> y = pd.Series([1.0, 5, 2, 8] * 20, pd.period_range("2000Q1", periods=80, freq="Q"))
    >>> TetragonForecaster().fit(y, fh=[1, 2]).predict().round().tolist()
    [1.0, 5.0]
    """

    _model = "tetragon"
    _tags: ClassVar[dict[str, Any]] = {"capability:exogenous": False}

    def __init__(
        self,
        seq_len: int | Sequence[int] | None = None,
        method: str | Sequence[str] | None = None,
        distr: str | Sequence[str] | None = None,
        expansion: str | Sequence[str] | None = None,
        form: str | Sequence[str] | None = None,
        stride: int | Sequence[int] | None = None,
        n_windows: int = 3,
        n_sample: int = 30,
        n_best: int = 12,
        n_draws: int = 1000,
        seed: int = 42,
        threads: int | None = None,
        breaks: bool = True,
        clock: str = "local",
    ) -> None:
        self.seq_len, self.method, self.distr, self.expansion = seq_len, method, distr, expansion
        self.form, self.stride, self.n_windows, self.n_sample = form, stride, n_windows, n_sample
        self.n_best, self.n_draws, self.seed, self.threads = n_best, n_draws, seed, threads
        self.breaks, self.clock = breaks, clock
        super().__init__()

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The instances that sktime's `check_estimator` tries."""
        return [{"n_sample": 4}, {"seq_len": 2, "n_sample": 2, "n_windows": 1, "threads": 1}]
