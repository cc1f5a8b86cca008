"""ChronoEpilogi as a scikit-learn feature selector."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from tercet import options
from tercet.chronoepilogi import ChronoEpilogi
from tercet.errors import DataError


def _named(option: str, positions: Sequence[int] | None, names: list[str]) -> list[str]:
    places = [] if positions is None else np.ravel(positions).tolist()
    return [names[options.whole_number(f"each of {option}", place, 0, len(names) - 1)] for place in places]


class ChronoEpilogiSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns of `X` whose lags forecast `y`. Rows are steps of time, in order, and may hold NaN.

    `transform` only drops columns: taking their lags is the next step's job. With `default_max_lag=0` the rows are
    independent cases, and each is used for its own `y`.

    Args:
        keep: The first "boundary", or "all" members of every class.
        categorical: The positions of the columns whose values are codes of categories.
        known: The positions of the columns whose future is known. They count at the target's own step too.
        phases, default_max_lag, horizon and the rest: As for `ChronoEpilogi`.

    Attributes:
        equivalence_classes_: Lists of the positions of columns that can stand in for each other.
        support_: The mask of the columns that are kept.
    """

    def __init__(
        self,
        phases: str = "FB",
        *,
        default_max_lag: int = 1,
        horizon: int = 1,
        target_type: str = "auto",
        correction: str | None = "bonferroni",
        forward_test_threshold: float = 0.05,
        backward_test_threshold: float = 0.05,
        equivalence_test_threshold: float = 0.05,
        maximal_selected_size: int | None = None,
        keep: str = "boundary",
        categorical: Sequence[int] | None = None,
        known: Sequence[int] | None = None,
        threads: int | None = None,
    ) -> None:
        self.phases = phases
        self.default_max_lag = default_max_lag
        self.horizon = horizon
        self.target_type = target_type
        self.correction = correction
        self.forward_test_threshold = forward_test_threshold
        self.backward_test_threshold = backward_test_threshold
        self.equivalence_test_threshold = equivalence_test_threshold
        self.maximal_selected_size = maximal_selected_size
        self.keep = keep
        self.categorical = categorical
        self.known = known
        self.threads = threads

    def fit(self, X: Any, y: Any) -> Self:
        chosen = self.get_params()
        keep_all = options.choice("keep", chosen.pop("keep"), ("boundary", "all")) == "all"
        coded, known = chosen.pop("categorical"), chosen.pop("known")
        checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "ensure_min_samples": 2}
        X, y = validate_data(self, X, y, validate_separately=(checks, checks | {"ensure_2d": False}))
        if y.size != len(X):
            raise DataError(f"y must have one value for each of the {len(X):,} rows of X, but its shape is {y.shape}")
        # Ties between copies go by name, so names sort as the positions do.
        names = [str(place).zfill(len(str(X.shape[1]))) for place in range(X.shape[1])]
        kinds = dict.fromkeys(_named("categorical", coded, names), "categorical")
        chosen["known"] = _named("known", known, names)
        table = dict(zip(names, np.asfortranarray(X).T, strict=True)) | {"y": y.ravel()}
        classes = ChronoEpilogi(table, "y", variable_types=kinds, **chosen).fit().get_equivalence_classes()
        self.equivalence_classes_ = [list(map(int, members)) for members in classes if members != ["y"]]
        kept = [column for members in self.equivalence_classes_ for column in (members if keep_all else members[:1])]
        self.support_ = np.isin(np.arange(X.shape[1]), kept)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags
