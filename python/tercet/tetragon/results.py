"""What a search found, as tables of the user's kind. Each is worked out when it is first asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from tercet import _core, options
from tercet.decisions import Request, forecast_series
from tercet.tables import Batch
from tercet.tetragon.search import SETTING_PARTS

_T = TypeVar("_T")


class ByFeature(Mapping[Any, _T]):
    """Maps each feature (a column's name, an id, or a tuple of them) to a result."""

    def __init__(self, indices: Mapping[Any, int], make: Callable[[int], _T]) -> None:
        self._indices, self._make = indices, make
        self._made: dict[int, _T] = {}

    def __getitem__(self, feature: Any) -> _T:
        if feature not in self:
            raise KeyError(f"there is no feature {options.shown(feature)}: choose from {options.listed(self)}")
        index = self._indices[feature]
        if index not in self._made:
            self._made[index] = self._make(index)
        return self._made[index]

    def __contains__(self, feature: object) -> bool:
        return feature in self._indices

    def __iter__(self) -> Iterator[Any]:
        return iter(self._indices)

    def __len__(self) -> int:
        return len(self._indices)

    def __repr__(self) -> str:
        return f"<results by feature: {options.listed(self)}>"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The forecasts of one blend or setting, and how it did in validation."""

    _model: _core.TetragonModel
    _batch: Batch
    _ci: float

    @cached_property
    def predictions(self) -> Mapping[Any, Any]:
        """For each feature, a table with a row per future stamp that describes its predictive sample."""
        return ByFeature(self._features, self._prediction)

    @cached_property
    def plots(self) -> Mapping[Any, Any]:
        """For each feature, a matplotlib figure of its history, median and `ci` band."""
        return ByFeature(self._features, self._plot)

    @cached_property
    def testing_errors(self) -> Any:
        """A row per feature: its mean errors over the validation `windows`, and its `order` of differencing."""
        series = self._model.series()
        columns = _score_columns(series["scores"]) | {"windows": series["windows"], "order": series["order"]}
        return self._batch.table(np.arange(len(self._batch.panel)), None, columns)

    @cached_property
    def settings(self) -> Any:
        """The settings that each feature's forecast blends, best first, with their `weight`."""
        members = self._model.members()
        columns = _setting_columns(self._model, members["setting"]) | {"weight": members["weight"]}
        return self._batch.table(members["series"], None, columns)

    def __repr__(self) -> str:
        return f"<predictions, testing_errors, settings and plots of {options.listed(self._features)}>"

    @cached_property
    def _features(self) -> dict[Any, int]:
        batch = self._batch
        ids, targets = (each.tolist() for each in batch.panel.identities())
        parts = [[column[each] for each in ids] for column in batch.ids.values]
        if len(batch.layout.targets) > 1 or not parts:
            parts.append([batch.layout.targets[each] for each in targets])
        names = parts[0] if len(parts) == 1 else zip(*parts, strict=True)
        return {name: index for index, name in enumerate(names)}

    def _prediction(self, index: int) -> Any:
        percents = sorted({round(50 - 50 * self._ci, 10), 25, 50, 75, round(50 + 50 * self._ci, 10)})
        names = ["min", *(f"{percent:.12g}%" for percent in percents), "max", *_core.TETRAGON_STATISTICS]
        values = self._model.summary(self._batch.panel, index, [percent / 100 for percent in percents])
        batch = self._batch.select([index])
        series, positions, _ = batch.forecast_rows()
        return batch.table(series, positions, dict(zip(names, values.reshape(-1, len(names)).T.copy(), strict=True)))

    def _plot(self, index: int) -> Any:
        from tercet import plot

        batch, request = self._batch.select([index]), Request((100 * self._ci,))
        forecast = forecast_series(lambda part: self._model.source(part.panel), batch, request, 1, None)
        observed = batch.panel.values(0)
        positions = batch.panel.starts()[0] + np.arange(len(observed))
        history = batch.table(np.zeros_like(positions), positions, {"y": observed})
        return plot.forecast(forecast.table(request, warn=lambda _: None), history)


class Exploration(Sequence[Result]):
    """The `Result` of each setting by itself, in the order of `history`."""

    def __init__(self, best: Result, threads: int | None) -> None:
        self._best, self._threads = best, threads
        self._ranking = _ranking(best._model)
        self._made: dict[int, Result] = {}

    @overload
    def __getitem__(self, rank: int) -> Result: ...
    @overload
    def __getitem__(self, rank: slice) -> list[Result]: ...
    def __getitem__(self, rank: int | slice) -> Result | list[Result]:
        if isinstance(rank, slice):
            return [self[each] for each in range(len(self))[rank]]
        setting, best = self._ranking[rank], self._best
        if setting not in self._made:
            model = best._model.explore(setting, best._batch.panel, self._threads)
            self._made[setting] = Result(model, best._batch, best._ci)
        return self._made[setting]

    def __len__(self) -> int:
        return len(self._ranking)

    def __repr__(self) -> str:
        return f"<the results of {len(self)} settings, best first>"


def history(best: Result) -> Any:
    """Every setting, best first, with its errors and its weight in the blends, as means over the features."""
    model = best._model
    ranking, members = _ranking(model), model.members()
    scores = {name: column[ranking] for name, column in _score_columns(model.scores()).items()}
    weight = np.bincount(members["setting"], members["weight"], len(ranking))[ranking] / len(best._batch.panel)
    return best._batch.plain_table(_setting_columns(model, ranking) | scores | {"weight": weight})


def describe(best: Result) -> list[tuple[str, str]]:
    """The search, its error in validation, and the settings that count most in the blends."""
    model, series = best._model, len(best._batch.panel)
    settings, members, validation = model.settings(), model.members(), model.series()
    weights = np.bincount(members["setting"], members["weight"], len(settings)) / series
    errors = _score_columns(validation["scores"])["mase"]
    lines = [("Search", f"{len(settings)} settings, in up to {validation['windows'].max()} windows")]
    if np.isfinite(errors).any():
        lines.append(("Error", f"MASE {np.median(errors[np.isfinite(errors)]):.3g} in those windows"))
    for rank, place in enumerate(np.argsort(-weights, kind="stable")[: min(3, np.count_nonzero(weights))]):
        parts = ", ".join(f"{part}={settings[place][part]}" for part in SETTING_PARTS)
        lines.append(("" if rank else "Blend", f"{weights[place]:.0%}: {parts}"))
    return lines


def _ranking(model: _core.TetragonModel) -> list[int]:
    ranking: list[int] = np.argsort(_score_columns(model.scores())["mase"], kind="stable").tolist()
    return ranking


def _score_columns(scores: NDArray[np.float64]) -> dict[str, Any]:
    return dict(zip(_core.TETRAGON_SCORES, scores.reshape(-1, len(_core.TETRAGON_SCORES)).T.copy(), strict=True))


def _setting_columns(model: _core.TetragonModel, rows: Any) -> dict[str, Any]:
    settings, columns = model.settings(), {}
    for part in SETTING_PARTS:
        values = [setting[part] for setting in settings]
        is_text = isinstance(values[0], str)
        columns[part] = np.array(values, object)[rows].tolist() if is_text else np.array(values, np.int64)[rows]
    return columns
