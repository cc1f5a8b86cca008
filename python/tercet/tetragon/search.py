"""The options of Tetragon's search."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tercet import _core, options
from tercet.errors import LimitError, OptionError

SETTING_PARTS = ("seq_len", "method", "distr", "expansion", "form", "stride")


@dataclass(frozen=True)
class Search:
    """Values are checked and made plain on construction. Each of a setting's parts becomes a list, or None if open."""

    seq_len: Any
    method: Any
    distr: Any
    expansion: Any
    form: Any
    stride: Any
    n_windows: int
    n_sample: int
    n_best: int
    n_draws: int
    seed: int
    error_scale: str
    error_benchmark: str
    breaks: bool
    clock: str

    def __post_init__(self) -> None:
        checks: dict[str, Callable[[Any], Any]] = {"seed": partial(options.whole_number, "seed", low=0, high=2**64 - 1)}
        checks["breaks"] = partial(options.flag, "breaks")
        for name, least, most in _core.TETRAGON_LIMITS:
            checks[name] = partial(options.whole_number, name, low=least, high=most, limit=True)
        for name, names in _core.TETRAGON_CHOICES:
            checks[name] = partial(options.choice, name, choices=names)
        for name, check in checks.items():
            value = getattr(self, name)
            object.__setattr__(self, name, _each(name, value, check) if name in SETTING_PARTS else check(value))


def _each(name: str, value: object, check: Callable[[Any], Any]) -> list[Any] | None:
    if value is None:
        return None
    if isinstance(value, np.ndarray):
        value = value.tolist()
    most = _core.TETRAGON_MAX_CHOICES
    given = list(islice(value, most + 1)) if isinstance(value, Collection) and not isinstance(value, str) else [value]
    if not given:
        raise OptionError(f"{name} is empty: list at least one value, or pass None to search all")
    if len(given) > most:
        raise LimitError(f"{name} may list at most {most} values: list fewer")
    return sorted({check(each) for each in given})
