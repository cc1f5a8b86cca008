"""ChronoEpilogi's options."""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from tercet import _core, options
from tercet.errors import OptionError

PHASES = ("FB", "F", "Fg", "FgV", "FBG", "FBGV", "FBE", "FBEV")
_METHODS = ("lr-test", "f-test", "wald-test")
_THRESHOLDS = (
    "forward_test_threshold",
    "backward_test_threshold",
    "equivalence_test_threshold",
    "equivalence_correlation_threshold",
)
# What only steers the phases, so that every model and test computed so far still holds.
STEERING = frozenset(
    {
        *_THRESHOLDS,
        "phases",
        "equivalence_early_stopping",
        "equivalence_heuristic",
        "backward_removal_strategy",
        "maximal_selected_size",
        "threads",
    }
)
_MODULES = {
    "model": ("fit", "fittedvalues", "stopping_metric"),
    "association": ("association",),
    "partial_correlation": ("partial_corr",),
}
_BUILT_IN_KEYS = {"model": (), "association": ("numerical_method", "categorical_method"), "partial_correlation": ("k",)}


@dataclass(frozen=True)
class Settings:
    """Checked and made plain on construction. The core reads its attributes."""

    target: Any
    phases: Any
    default_max_lag: Any
    horizon: Any
    target_type: Any
    variable_types: Any
    groups: Any
    known: Any
    correction: Any
    forward_test_threshold: Any
    backward_test_threshold: Any
    equivalence_test_threshold: Any
    equivalence_correlation_threshold: Any
    equivalence_early_stopping: Any
    equivalence_heuristic: Any
    default_k: Any
    model_test_method: Any
    backward_removal_strategy: Any
    maximal_selected_size: Any
    valid_obs_param_ratio: Any
    start_with_univariate_autoregressive_model: Any
    model_class: Any
    model_config: Any
    association_class: Any
    association_config: Any
    partial_correlation_class: Any
    partial_correlation_config: Any
    time: Any
    freq: Any
    tz: Any
    aggregate: Any
    missing_rows: Any
    dayfirst: Any
    threads: Any

    def __post_init__(self) -> None:
        size, own_lags = self.maximal_selected_size, self.start_with_univariate_autoregressive_model
        unlimited = size is None or (isinstance(size, float) and size == math.inf)
        inferred = own_lags is None or (isinstance(own_lags, str) and own_lags == "infer")
        plain: dict[str, Any] = {
            "phases": options.choice("phases", self.phases, PHASES),
            "default_max_lag": None
            if self.default_max_lag is None
            else _lags("default_max_lag", self.default_max_lag, 0),
            "default_k": _lags("default_k", self.default_k, 1),
            "horizon": options.span("horizon", self.horizon) or 1,
            "target_type": options.choice("target_type", self.target_type, ("auto", "continuous", "count", "binary")),
            "variable_types": _variable_types(self.variable_types),
            "groups": _groups(self.groups),
            "known": _labels(self.known),
            "correction": options.choice("correction", self.correction, ("bonferroni", None)),
            "equivalence_early_stopping": options.flag("equivalence_early_stopping", self.equivalence_early_stopping),
            "equivalence_heuristic": options.choice(
                "equivalence_heuristic", self.equivalence_heuristic, ("parcorr", "resid", "exact")
            ),
            "model_test_method": _METHODS[0] if self.model_test_method is None else self.model_test_method,
            "backward_removal_strategy": options.choice(
                "backward_removal_strategy", self.backward_removal_strategy, ("max", "first")
            ),
            "maximal_selected_size": None if unlimited else options.whole_number("maximal_selected_size", size),
            "valid_obs_param_ratio": _ratio(self.valid_obs_param_ratio),
            "start_with_univariate_autoregressive_model": (
                None if inferred else options.flag("start_with_univariate_autoregressive_model", own_lags)
            ),
            "threads": options.threads(self.threads),
        }
        plain |= {name: _probability(name, getattr(self, name)) for name in _THRESHOLDS}
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        for module in _MODULES:
            self._check_module(module)
        if self.valid_obs_param_ratio and self.model_class and not hasattr(self.model_class, "has_too_many_parameters"):
            raise OptionError("valid_obs_param_ratio needs a model_class that defines has_too_many_parameters(ratio)")
        # Reading these checks them.
        _ = self.built_in_test_method, self.spearman, self.kruskal, self.paired_lags

    def updated(self, config: object) -> Self:
        names = [field.name for field in fields(self)]
        changes = _mapping("config", config)
        for name in changes.keys() - set(names):
            close = difflib.get_close_matches(str(name), names, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"the options are {options.listed(names, 40)}"
            raise OptionError(f"config has no option {options.shown(name)}: {hint}")
        return replace(self, **changes)

    def _check_module(self, module: str) -> None:
        replacement, methods = getattr(self, f"{module}_class"), _MODULES[module]
        if replacement is None:
            # Scripts for the authors' package repeat these two here, and it does not read them either.
            known = {*_BUILT_IN_KEYS[module], "lags", "variable_types", "categorical_method"}
            if unknown := self._built_in_config(module).keys() - known:
                raise OptionError(
                    f"{module}_config has {options.listed(unknown)}, which the built-in module does not take: "
                    f"pass {module}_class too, or leave that out"
                )
            return
        abstract = getattr(replacement, "__abstractmethods__", ())
        if not isinstance(replacement, type) or abstract or not all(hasattr(replacement, name) for name in methods):
            raise OptionError(
                f"{module}_class must be a class that defines {', '.join(methods)}, not {options.shown(replacement)}"
            )

    def _built_in_config(self, module: str) -> dict[Any, Any]:
        replaced = getattr(self, f"{module}_class") is not None
        return {} if replaced else _mapping(f"{module}_config", getattr(self, f"{module}_config"))

    @property
    def built_in_test_method(self) -> str:
        return options.choice("model_test_method", self.model_test_method, _METHODS) if self.model_class is None else ""

    @property
    def spearman(self) -> bool:
        method = self._built_in_config("association").get("numerical_method", "pearson")
        return options.choice("numerical_method", method, ("pearson", "spearman")) == "spearman"

    @property
    def kruskal(self) -> bool:
        method = self._built_in_config("association").get("categorical_method", "f_oneway")
        return options.choice("categorical_method", method, ("f_oneway", "kruskal")) == "kruskal"

    @property
    def paired_lags(self) -> int:
        return _lags("k", self._built_in_config("partial_correlation").get("k", self.default_k), 1)


def _lags(name: str, value: object, low: int) -> int:
    return options.whole_number(name, value, low, _core.MAX_LAGS, limit=True)


def _probability(name: str, value: object) -> float:
    level = options.number(name, value)
    if not 0 <= level <= 1:
        raise OptionError(f"{name} is a significance level, from 0 to 1, not {options.shown(value)}")
    return level


def _ratio(value: object) -> float:
    ratio = options.number("valid_obs_param_ratio", value)
    if ratio < 0:
        raise OptionError(f"valid_obs_param_ratio is a number of rows for each term, from 0 up, not {ratio:g}")
    return ratio


def _labels(value: Any) -> list[Any]:
    """One label, or any collection of them."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _mapping(name: str, value: object) -> dict[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise OptionError(f"{name} must be a dict, not {options.shown(value)}")
    return dict(value or {})


def _variable_types(value: object) -> dict[Any, str]:
    kinds = ("numerical", "categorical", "numeric")
    types = _mapping("variable_types", value)
    return {column: options.choice("each of variable_types", kind, kinds) for column, kind in types.items()}


def _groups(value: object) -> dict[Any, list[Any]] | None:
    groups = _mapping("groups", value)
    for group, columns in groups.items():
        if not isinstance(columns, list | tuple) or not columns:
            raise OptionError(f"group {options.shown(group)} must be a list of columns, not {options.shown(columns)}")
    return None if value is None else {group: list(columns) for group, columns in groups.items()}
