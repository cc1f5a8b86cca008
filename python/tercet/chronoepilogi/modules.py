"""The three parts of ChronoEpilogi that a subclass can replace.

Their tables are of the user's kind, with one row for each step of time, in order, and no time column.
"""

from abc import ABC, abstractmethod
from typing import Any, Self


class LearningModel(ABC):
    """Predicts the target from the other columns of a table. A new one is made for each set of series.

    For `valid_obs_param_ratio=`, also define `has_too_many_parameters(ratio)`: whether the fit had fewer rows than
    `ratio` for each parameter.
    """

    def __init__(self, config: Any, target: Any) -> None:
        self.config = config
        self.target = target
        self.data: Any = None

    @abstractmethod
    def fit(self, data: Any) -> Any:
        """Learn from `data`, which holds the target and the series to use. Taking lags is the model's job."""

    @abstractmethod
    def fittedvalues(self, data: Any = None) -> Any:
        """Predictions for `data`, by default that of `fit`.

        A pandas Series is matched to the rows by its index. Anything else ends with the last row, and may
        start late or hold NaN.
        """

    @abstractmethod
    def stopping_metric(self, previous_model: Self, method: Any) -> float:
        """The p-value of this model being no better than `previous_model`, which has one series fewer."""


class Association(ABC):
    """Ranks the candidates by what they may tell about a model's residuals."""

    def __init__(self, config: Any) -> None:
        self.config = config

    @abstractmethod
    def association(self, residuals: Any, candidates: Any) -> Any:
        """One score for each series of `candidates`, in their order. Higher is stronger.

        `residuals` has one column, named as the target. In pandas it has only the rows that have a residual,
        with the index of `candidates`. In polars and pyarrow it has every row, with NaN where there is none.
        """


class PartialCorrelation(ABC):
    """Tests whether two series tell the same about a model's residuals."""

    def __init__(self, config: Any) -> None:
        self.config = config

    @abstractmethod
    def partial_corr(self, residuals: Any, candidate: Any, condition: Any) -> Any:
        """Four arrays of p-values, for any `a` lags of `candidate` and `b` lags of `condition`.

        They are the candidate given the condition [a, b], the condition given the candidate [b, a], the
        candidate alone [a] and the condition alone [b]. `residuals` is as for `Association.association`.
        """
