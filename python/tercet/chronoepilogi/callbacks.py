"""Calls the user's modules with tables, for phases that speak in numbers of series and in arrays."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, Self

import numpy as np

from tercet.chronoepilogi.problem import Problem
from tercet.chronoepilogi.settings import Settings
from tercet.errors import DataError
from tercet.options import shown
from tercet.tables import Floats, make_table


@dataclass(frozen=True)
class Replacements:
    """What the core calls in place of each built-in module. None keeps that."""

    model: "_Model | None"
    association: "_Association | None"
    partial_correlation: "_PartialCorrelation | None"

    @classmethod
    def of(cls, problem: Problem, settings: Settings) -> Self:
        return cls(
            _Model(problem, settings) if settings.model_class else None,
            _Association(problem, settings) if settings.association_class else None,
            _PartialCorrelation(problem, settings) if settings.partial_correlation_class else None,
        )


def _columns(problem: Problem, series: Any) -> list[int]:
    return [column for index in series for column in problem.members[index]]


def _table(problem: Problem, columns: list[int], blank: Any = False) -> Any:
    """Some columns under their own labels, with nothing in the `blank` rows."""
    values: dict[Any, Any] = {}
    for column in columns:
        numbers = np.where(blank, np.nan, problem.values(column))
        names = problem.predictors[column - 1].categories if column else ()
        codes = np.nan_to_num(numbers, nan=len(names)).astype(np.int64) if names else None
        values[problem.labels[column]] = numbers if codes is None else _decoded(names)[codes]
    return make_table(problem.kind, values)


def _decoded(names: tuple[str, ...]) -> Any:
    """Categories and then a blank, as numbers where all of them were."""
    try:
        return np.array([*map(float, names), np.nan])
    except ValueError:
        return np.array([*names, None], object)


def _residual_table(problem: Problem, residuals: Floats) -> Any:
    table = make_table(problem.kind, {problem.labels[0]: residuals})
    return table.dropna() if problem.kind == "pandas" else table


def _floats(answer: Any, method: str) -> Floats:
    try:
        return np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{method} must return numbers, not {shown(answer)}") from None


def _log_p(p_value: float) -> float:
    """NaN is no evidence."""
    if math.isnan(p_value):
        return 0.0
    return math.log(p_value) if p_value > 0 else -math.inf


def _config(given: Any) -> Any:
    return {} if given is None else given


class _Model:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem, self._settings = problem, settings
        # Each phase tests many models against one, and the forward phase then builds on the winner.
        self._fitted = lru_cache(maxsize=3)(self._fit)

    def _fit(self, series: tuple[int, ...], holed: tuple[int, ...]) -> tuple[Any, Any]:
        """A row that one of the `holed` columns lacks is blank throughout, so compared models lose the same."""
        problem, settings = self._problem, self._settings
        blank = np.any([np.isnan(problem.values(column)) for column in holed], axis=0)
        data = _table(problem, [0, *_columns(problem, series)], blank)
        model = settings.model_class(_config(settings.model_config), problem.labels[0])
        model.fit(data)
        return model, data

    def _model(self, series: list[int], rows_of: list[int]) -> tuple[Any, Any]:
        columns = [0, *_columns(self._problem, sorted(rows_of))]
        holed = tuple(column for column in columns if np.isnan(self._problem.values(column)).any())
        return self._fitted(tuple(sorted(series)), holed)

    def residuals(self, series: list[int]) -> Floats:
        model, data = self._model(series, series)
        answer, target = model.fittedvalues(data), self._problem.values(0)
        if self._problem.kind == "pandas" and hasattr(answer, "reindex"):
            answer = answer.reindex(data.index)
        fitted = _floats(answer, "fittedvalues").ravel()
        if len(fitted) > len(target) or np.isinf(fitted).any() or np.isnan(fitted).all():
            raise DataError(f"fittedvalues must return finite predictions, one at most for each of {len(target)} rows")
        return target - np.pad(fitted, (len(target) - len(fitted), 0), constant_values=np.nan)

    def compare(self, base: list[int], added: int) -> tuple[float, bool]:
        """The logarithm of the p-value, and whether the larger model has too many parameters."""
        smaller, larger = (self._model(series, [*base, added])[0] for series in (base, [*base, added]))
        answer = larger.stopping_metric(smaller, self._settings.model_test_method)
        p_value = _floats(answer, "stopping_metric")
        if answer is None or p_value.size != 1:
            raise DataError(f"stopping_metric must return one p-value, not {shown(answer)}")
        ratio = self._settings.valid_obs_param_ratio
        return _log_p(p_value.item()), bool(ratio and larger.has_too_many_parameters(ratio))


class _Association:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem = problem
        self._module = settings.association_class(_config(settings.association_config))

    def __call__(self, residuals: Floats, candidates: list[int]) -> Floats:
        problem = self._problem
        tables = _residual_table(problem, residuals), _table(problem, _columns(problem, candidates))
        scores = _floats(self._module.association(*tables), "association").ravel()
        if len(scores) != len(candidates):
            raise DataError(
                f"association must return one score for each of {len(candidates)} series, not {len(scores)}"
            )
        return scores


class _PartialCorrelation:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._problem = problem
        self._module = settings.partial_correlation_class(_config(settings.partial_correlation_config))

    def __call__(self, residuals: Floats, candidate: int, condition: int) -> list[list[list[float]]]:
        """For each pair of lags: both alone, and each given the other."""
        problem = self._problem
        tables = [_table(problem, problem.members[series]) for series in (candidate, condition)]
        answer = self._module.partial_corr(_residual_table(problem, residuals), *tables)
        try:
            first_given, second_given, first, second = (np.asarray(part, np.float64) for part in answer)
            first, second = first.ravel(), second.ravel()
            first_given = first_given.reshape(len(first), len(second))
            second_given = second_given.reshape(len(second), len(first))
        except (TypeError, ValueError):
            raise DataError("partial_corr must return four arrays, shaped [a, b], [b, a], [a] and [b]") from None
        return [
            [[_log_p(first[i]), _log_p(second[j])], [_log_p(first_given[i, j]), _log_p(second_given[j, i])]]
            for i, j in product(range(len(first)), range(len(second)))
        ]
