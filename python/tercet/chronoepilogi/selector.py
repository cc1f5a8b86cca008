"""The `ChronoEpilogi` selector."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tercet import _core, options
from tercet.chronoepilogi.callbacks import Replacements
from tercet.chronoepilogi.problem import Problem, read_problem
from tercet.chronoepilogi.settings import STEERING, Settings
from tercet.errors import NotFittedError, OptionError
from tercet.tables import column_name, make_table, readable_again


@dataclass(frozen=True)
class _Work:
    """A table as it was read, with every model and test computed on it so far. The core reads the attributes."""

    problem: Problem
    settings: Settings
    memo: _core.Selection
    replacements: Replacements

    @classmethod
    def on(cls, problem: Problem, settings: Settings) -> Self:
        return cls(problem, settings, _core.Selection(), Replacements.of(problem, settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Work.on, (self.problem, self.settings)


class ChronoEpilogi:
    """Finds a minimal set of series that forecasts a target best, and every series that could stand in for one.

    Args:
        data: A pandas, polars or pyarrow table. Without a time column, its rows are taken in their order.
        target: The column to forecast.
        phases: "FB" finds one set, and "FBEV" all of them. Also "F", "Fg", "FgV", "FBG", "FBGV" and "FBE".
        default_max_lag: How many lags each series enters with. 0 takes the rows as independent cases. None means
            a season of dated rows, and otherwise 1.
        horizon: How far ahead the target is forecast, in steps or as a span. It is the nearest lag.
        target_type: "continuous" (least squares), "count" (Poisson) or "binary" (logit). "auto" goes by its values.
        variable_types: `{column: "numerical" or "categorical"}`, where the column's type does not say it.
        groups: `{group: [columns]}`, each selected whole and without lags, as are columns with two levels.
        known: Columns whose future is known, such as a price. They count at the target's own step too.
        correction: "bonferroni" guards against false discoveries. None tests as the published algorithm does.
        equivalence_heuristic: "parcorr", "resid" or "exact".
        default_k: How many of each series' strongest lags "parcorr" pairs up.
        model_test_method: "lr-test", "f-test" or "wald-test".
        backward_removal_strategy: Remove the least significant series ("max"), or the "first" that is not.
        maximal_selected_size: The longest that the boundary may be, the target included.
        valid_obs_param_ratio: The forward phase stops before a model has fewer rows than this for each term.
        start_with_univariate_autoregressive_model: Whether every model has the target's own lags.
        model_class, association_class, partial_correlation_class: Subclasses of `LearningModel`, `Association`
            and `PartialCorrelation`. Each is built with its `_config`.
        time, freq, tz, aggregate, missing_rows, dayfirst: See docs/input.md.
        threads: None means every core.
    """

    def __init__(
        self,
        data: Any,
        target: Any = None,
        phases: str = "FB",
        equivalence_early_stopping: bool = True,
        forward_test_threshold: float = 0.05,
        backward_test_threshold: float = 0.05,
        equivalence_test_threshold: float = 0.05,
        equivalence_correlation_threshold: float = 0.05,
        equivalence_heuristic: str = "parcorr",
        maximal_selected_size: float | None = None,
        *,
        default_max_lag: int | None = None,
        horizon: Any = 1,
        target_type: str = "auto",
        variable_types: Mapping[Any, str] | None = None,
        groups: Mapping[Any, Any] | None = None,
        known: Any = None,
        correction: str | None = "bonferroni",
        default_k: int = 1,
        model_test_method: Any = "lr-test",
        backward_removal_strategy: str = "max",
        valid_obs_param_ratio: float = 0.0,
        start_with_univariate_autoregressive_model: bool | str = "infer",
        model_class: type | None = None,
        model_config: Any = None,
        association_class: type | None = None,
        association_config: Any = None,
        partial_correlation_class: type | None = None,
        partial_correlation_config: Any = None,
        time: Any = None,
        freq: Any = None,
        tz: Any = None,
        aggregate: str | None = None,
        missing_rows: str | None = None,
        dayfirst: bool | None = None,
        threads: int | None = None,
    ) -> None:
        settings = Settings(**{name: value for name, value in locals().items() if name not in ("self", "data")})
        self._classes: list[list[int]] | None = None
        self._data, self._work = _read(data, settings)

    def fit(self, data: Any = None, config: Mapping[str, Any] | None = None) -> Self:
        """Run the phases, on new `data` if given. `config` changes options, by their names.

        Where it changes only thresholds, phases and the like, the models and tests computed so far are reused.
        """
        settings = self._work.settings if config is None else self._work.settings.updated(config)
        if data is None and STEERING.issuperset(config or ()):
            data, work = self._data, replace(self._work, settings=settings)
        else:
            data, work = _read(self._data if data is None else data, settings)
        self._classes, self._data, self._work = work.memo.classes(work), data, work
        return self

    def get_equivalence_classes(self) -> list[list[Any]]:
        """Lists of series that can stand in for each other, each led by its member of the first boundary.

        The target's class comes first, if its own lags are used. Phases without g, G or E give classes of one.
        """
        problem = self._work.problem
        own = [[problem.labels[0]]] if problem.autoregressive else []
        return own + [[problem.series[member] for member in members] for members in self._fitted]

    def get_first_markov_boundary(self) -> list[Any]:
        """The selected series in the order of their selection, after the target if its own lags are used."""
        return [members[0] for members in self.get_equivalence_classes()]

    def get_total_number_markov_boundaries(self) -> int:
        """The number of ways to pick one member of each class."""
        return math.prod(map(len, self._fitted))

    def get_markov_boundary_from_index(self, index: int) -> list[Any]:
        """One of those ways. Index 0 is the first boundary."""
        rest = options.whole_number("index", index, 0, self.get_total_number_markov_boundaries() - 1)
        boundary = []
        for members in reversed(self.get_equivalence_classes()):
            rest, place = divmod(rest, len(members))
            boundary.append(members[place])
        return boundary[::-1]

    def cheapest(self, costs: Mapping[Any, float], default: float | None = None) -> list[Any]:
        """The boundary whose series cost least in total. `default` is the cost of those not in `costs`."""
        if not hasattr(costs, "items"):
            raise OptionError(f"costs must be a dict from series to cost, not {options.shown(costs)}")
        named = {column_name(label): cost for label, cost in costs.items()}

        def cost(member: Any) -> float:
            price = named.get(column_name(member), default)
            if price is None:
                raise OptionError(f"costs has no entry for {options.shown(member)}: add it, or pass default=")
            unavailable = isinstance(price, float) and price == math.inf
            return math.inf if unavailable else options.number(f"the cost of {options.shown(member)}", price)

        return [min(each, key=cost) if len(each) > 1 else each[0] for each in self.get_equivalence_classes()]

    def summary(self) -> Any:
        """A row for each `member` of each `class`, which is its place in `get_equivalence_classes()`.

        `best_lag` has the strongest association with what the other classes leave unexplained. `p_value` is the
        model test of adding the member to them; `log_p_value` still ranks those that underflow to 0.
        """
        work, classes = self._work, self._fitted
        questions = [([other[0] for other in classes if other is not members], members) for members in classes]
        places = np.repeat(np.arange(len(classes)) + work.problem.autoregressive, np.fromiter(map(len, classes), int))
        names = self._names([member for members in classes for member in members])
        lags = np.array([lag for lag, _ in work.memo.best_lags(work, questions)], np.int64)
        columns = {"class": places, "member": names, "best_lag": lags}
        return self._with_p_values(columns, work.memo.tests(work, questions))

    def associations(self, given: Any = ()) -> Any:
        """A row for each other `series`: how its `best_lag` relates to what the series `given` leave unexplained."""
        work, known = self._work, self._given(given)
        others = [series for series in range(len(work.problem.series)) if series not in known]
        best = work.memo.best_lags(work, [(known, others)])
        columns = {"series": self._names(others), "best_lag": np.array([lag for lag, _ in best], np.int64)}
        return self._with_p_values(columns, [log_p for _, log_p in best])

    def p_value(self, series: Any, given: Any = ()) -> float:
        """The model test of adding one series to the series `given`. A small value says that it tells more."""
        work = self._work
        return math.exp(work.memo.tests(work, [(self._given(given), work.problem.find([series]))])[0])

    def __repr__(self) -> str:
        problem = self._work.problem
        title = f"ChronoEpilogi(target={problem.labels[0]!r}, phases={self._work.settings.phases!r})"
        if self._classes is None:
            return title
        lines = [f"  {options.listed(problem.series[member] for member in members)}" for members in self._classes]
        return "\n".join([f"{title}: {len(lines)} of {len(problem.series):,} series, one from each line", *lines])

    @property
    def _fitted(self) -> list[list[int]]:
        if self._classes is None:
            raise NotFittedError("this ChronoEpilogi is not fitted yet: call fit() first")
        return self._classes

    def _selected_columns(self) -> list[str]:
        problem = self._work.problem
        return [column_name(problem.labels[column]) for first, *_ in self._fitted for column in problem.members[first]]

    def _given(self, labels: Any) -> list[int]:
        """The target may be among them, as it is in a boundary."""
        problem = self._work.problem
        listed = labels if isinstance(labels, list | tuple | set) else [labels]
        return sorted(
            set(problem.find([each for each in listed if column_name(each) != column_name(problem.labels[0])]))
        )

    def _names(self, series: list[int]) -> Any:
        problem = self._work.problem
        labels = [problem.series[each] for each in series]
        return labels if problem.kind == "pandas" else np.array([column_name(label) for label in labels], str)

    def _with_p_values(self, columns: dict[str, Any], log_p: list[float]) -> Any:
        logs = np.array(log_p, np.float64)
        with np.errstate(under="ignore"):
            return make_table(self._work.problem.kind, columns | {"p_value": np.exp(logs), "log_p_value": logs})


def _read(data: Any, settings: Settings) -> tuple[Any, _Work]:
    # The columns are borrowed. Holding a shallow copy makes pandas copy them before the user's next write.
    held = data.copy(deep=False) if hasattr(data, "iloc") else readable_again(data)
    return held, _Work.on(read_problem(held, settings), settings)
