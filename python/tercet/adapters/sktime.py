"""The Zoo and Tetragon as sktime forecasters. They need the extra `sktime`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sktime.forecasting.base import BaseForecaster

from tercet.forecasting import make_model
from tercet.tables import TableOptions, band_names, column_name, ingest

_TIME = "(time)"
# The band, in percent, whose bounds are the median where the point forecast is the mean.
_NARROWEST = 1e-6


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
        "capability:insample": False,
        "capability:pred_int": True,
        "capability:pred_int:insample": False,
        "capability:update": True,
    }

    def _fit(self, y: Any, X: Any = None, fh: Any = None) -> Self:
        self._targets, self._predictors = y.copy(), None if X is None else X.copy()
        self._refit(fh)
        return self

    def _update(self, y: Any, X: Any = None, update_params: bool = True) -> Self:
        self._targets = _appended(self._targets, y)
        if X is not None and self._predictors is not None:
            self._predictors = _appended(self._predictors, X)
        if update_params:
            self._refit(self._fh)
        return self

    def _predict(self, fh: Any, X: Any = None) -> Any:
        return self._forecast(fh, X, [])["forecast"]

    def _predict_quantiles(self, fh: Any, X: Any, alpha: Sequence[float]) -> Any:
        narrowest = _NARROWEST if self.get_params().get("point") == "mean" else 0
        levels = [max(round(abs(200 * each - 100), 9), narrowest) for each in alpha]
        forecasts = self._forecast(fh, X, sorted(set(levels) - {0}))
        chosen = [
            forecasts[band_names([level])[0 if not level else 1 if each < 0.5 else 2]]
            for each, level in zip(alpha, levels, strict=True)
        ]
        values = np.stack(chosen, axis=2).reshape(len(chosen[0]), -1)
        return pd.DataFrame(values, chosen[0].index, pd.MultiIndex.from_product([self._get_varnames(), alpha]))

    def _refit(self, fh: Any) -> None:
        """Models are built for a horizon. Until there is one, `model_` is None."""
        steps = [] if fh is None else self._steps(fh)
        self._fitted_steps = steps if steps and steps[0] > 0 else []
        self.model_ = self._fitted_model(fh, self._predictors is not None) if self._fitted_steps else None

    def _steps(self, fh: Any) -> list[int]:
        return sorted(fh.to_relative(self.cutoff).to_numpy().tolist())

    def _fitted_model(self, fh: Any, knows_predictors: bool) -> Any:
        data, ids, targets = self._history(), self._ids(), self._target_names()
        known = [name for name in data if name not in (*ids, _TIME, *targets)] if knows_predictors else None
        # sktime counts whole-number stamps one by one, however far apart the rows are.
        freq = 1 if pd.api.types.is_integer_dtype(data[_TIME]) else None
        roles = {"time": _TIME, "id": ids, "target": targets, "known": known}
        model = make_model(self._model, **self.get_params(), **roles, freq=freq, missing_rows="unknown")
        options = replace(model._table_options, horizon=None)
        return model._fit_batch(ingest(data, self._future(fh, None), options, threads=model._threads))

    def _forecast(self, fh: Any, X: Any, levels: list[float]) -> dict[str, Any]:
        """A frame like `y` for each of `band_names`."""
        X = None if self._predictors is None else X
        is_ready = set(self._steps(fh)) <= set(self._fitted_steps) and (X is None) == (self._predictors is None)
        model: Any = self.model_ if is_ready else self._fitted_model(fh, X is not None)
        future = self._future(fh, X)
        batch = model._fitted.batch.updated(self._history(), future, model._threads, horizon=None)
        table = batch.forecast_table(model._predict_values(batch, levels), levels)

        index, targets = self._index(fh), self._target_names()
        # The table runs by id, target and time. Its stamps are those of `fh`, for every series.
        order = [sorted(targets).index(name) for name in targets]
        shape = -1, len(targets), len(fh)
        found = table.iloc[np.arange(len(table)).reshape(shape)[:, 0].ravel()]
        keys = [*(found[name] for name in self._ids()), index.get_level_values(-1)]
        rows = pd.MultiIndex.from_arrays(keys).get_indexer(index) if self._ids() else slice(None)
        columns = {name: table[name].to_numpy().reshape(shape).transpose(0, 2, 1) for name in band_names(levels)}
        return {
            name: pd.DataFrame(values.reshape(-1, len(targets))[rows][:, order], index, self._targets.columns)
            for name, values in columns.items()
        }

    def _ids(self) -> list[str]:
        return [f"(level {level})" for level in range(self._targets.index.nlevels - 1)]

    def _target_names(self) -> list[str]:
        return [column_name(label) for label in self._targets.columns]

    def _stamps(self, fh: Any) -> Any:
        """The horizon's stamps. Where pandas knows no frequency, as in a panel or with gaps, tercet finds it."""
        if not (fh.is_relative and fh.freq is None and isinstance(self.cutoff, pd.DatetimeIndex)):
            return fh.to_absolute_index(self.cutoff)
        times, steps = self._targets.index.get_level_values(-1).unique(), np.array(self._steps(fh))
        past = pd.Series(0.0, times[times <= self.cutoff[-1]])
        batch = ingest(past, None, TableOptions(horizon=steps[-1], missing_rows="unknown"))
        series, positions, _ = batch.forecast_rows()
        return pd.DatetimeIndex(batch.time_column(series, positions))[steps - 1]

    def _index(self, fh: Any) -> Any:
        """Every series at each stamp of the horizon."""
        stamps, past = self._stamps(fh), self._targets.index
        if past.nlevels == 1:
            return stamps.rename(past.name)
        series = past.droplevel(-1).unique().sort_values()
        levels = [series.get_level_values(level).repeat(len(stamps)) for level in range(series.nlevels)]
        times = stamps[np.tile(np.arange(len(stamps)), len(series))]
        return pd.MultiIndex.from_arrays([*levels, times], names=past.names)

    def _history(self) -> Any:
        """An update with older rows moves the cutoff back, and what lies after it must then stay unseen."""
        past = self._targets[self._targets.index.get_level_values(-1) <= self.cutoff[-1]]
        return self._long(past.index, self._predictors).join(
            past.set_axis(self._target_names(), axis=1).reset_index(drop=True)
        )

    def _future(self, fh: Any, X: Any) -> Any:
        """The stamps of the horizon, with what `X` holds for them."""
        return self._long(self._index(fh), X)

    def _long(self, index: Any, X: Any) -> Any:
        keys = pd.DataFrame({name: index.get_level_values(at) for at, name in enumerate([*self._ids(), _TIME])})
        if X is None:
            return keys
        taken = self._target_names()
        names = [f"{name} (X)" if name in taken else name for name in map(column_name, X.columns)]
        return keys.join(X.reindex(index).set_axis(names, axis=1).reset_index(drop=True))


def _appended(old: Any, new: Any) -> Any:
    both = pd.concat([old, new])
    return both[~both.index.duplicated(keep="last")].sort_index()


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
        point: str = "median",
        categorical: Any = None,
        threads: int | None = None,
    ) -> None:
        self.country, self.holiday, self.daily_cycle = country, holiday, daily_cycle
        self.transformations, self.max_terms, self.max_lag = transformations, max_terms, max_lag
        self.target_offsets, self.bounds, self.scale = target_offsets, bounds, scale
        self.pool, self.point, self.categorical, self.threads = pool, point, categorical, threads
        super().__init__()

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
    ) -> None:
        self.seq_len, self.method, self.distr, self.expansion = seq_len, method, distr, expansion
        self.form, self.stride, self.n_windows, self.n_sample = form, stride, n_windows, n_sample
        self.n_best, self.n_draws, self.seed, self.threads = n_best, n_draws, seed, threads
        super().__init__()

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The instances that sktime's `check_estimator` tries."""
        return [{"n_sample": 4}, {"seq_len": 2, "n_sample": 2, "n_windows": 1, "threads": 1}]
