"""The options that shape the Zoo's models."""

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tercet import _core, options
from tercet.errors import OptionError
from tercet.tables import column_name

MAX_TERMS = 200
MAX_LAG = 100_000
# A model that must be smaller than this is for reading whole, so it has no effects beside its terms unless asked.
_TERMS_FOR_EFFECTS = 34
# Short forms, and Tangent's own names.
_SPELLINGS = {
    "sma": "simple_moving_average",
    "ema": "exponential_moving_average",
    "moving_average": "simple_moving_average",
    "public_holidays": "public_holiday",
    "rest_of_week": "weekrest",
    "day_of_week": "weekday",
    "time_offset": "time_offsets",
    "periodic_components": "periodic",
    "periodic_decomposition": "periodic",
    "piecewise_linearity": "piecewise_linear",
    "one_hot_encoding": "one_hot",
}


@dataclass(frozen=True)
class Settings:
    """Checked and made plain on construction. The core reads its attributes."""

    daily_cycle: Any
    transformations: Any
    max_terms: Any
    max_lag: Any
    target_offsets: Any
    bounds: Any
    scale: Any
    pool: Any
    point: Any
    effects: Any
    monotone: Any

    def __post_init__(self) -> None:
        detects = self.daily_cycle is None or (isinstance(self.daily_cycle, str) and self.daily_cycle == "auto")
        lag = self.max_lag
        plain = {
            "daily_cycle": None if detects else options.flag("daily_cycle", self.daily_cycle),
            "transformations": _dictionaries(self.transformations),
            "max_terms": options.whole_number("max_terms", self.max_terms, 1, MAX_TERMS, limit=True),
            "max_lag": None if lag is None else options.whole_number("max_lag", lag, 0, MAX_LAG, limit=True),
            "target_offsets": options.choice("target_offsets", self.target_offsets, ("auto", "none")),
            "bounds": _bounds(self.bounds),
            "scale": options.choice("scale", self.scale, ("auto", *_core.SCALES)),
            "pool": options.flag("pool", self.pool),
            "point": options.choice("point", self.point, _core.POINTS),
            "effects": None if self.effects is None else options.flag("effects", self.effects),
            "monotone": _monotone(self.monotone),
        }
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.monotone and self.effects is False:
            raise OptionError("monotone= fixes the direction of effects, so it cannot go with effects=False")

    @property
    def uses_effects(self) -> bool:
        if self.effects is None:
            return bool(self.max_terms >= _TERMS_FOR_EFFECTS or self.monotone)
        return bool(self.effects)

    @property
    def directions(self) -> list[tuple[str, int]]:
        return list((self.monotone or {}).items())

    @property
    def uses_target(self) -> bool:
        return bool(self.target_offsets != "none")

    @property
    def limits(self) -> tuple[float, float] | None:
        """`bounds`, with infinity for an open side."""
        if self.bounds is None:
            return None
        low, high = self.bounds
        return -math.inf if low is None else low, math.inf if high is None else high


def _dictionaries(value: object) -> tuple[str, ...]:
    if value is None:
        return tuple(_core.DICTIONARIES)
    given = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    spelled = [name.lower().replace(" ", "_").replace("-", "_") if isinstance(name, str) else name for name in given]
    names = [_SPELLINGS.get(name, name) if isinstance(name, str) else name for name in spelled]
    chosen = {options.choice("each of transformations", name, _core.DICTIONARIES) for name in names}
    return tuple(name for name in _core.DICTIONARIES if name in chosen or name == "intercept")


def _monotone(value: object) -> dict[str, int] | None:
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise OptionError(f"monotone must be a dict such as {{'price': -1}}, not {options.shown(value)}")
    for name, direction in value.items():
        if not isinstance(direction, numbers.Real) or direction not in (-1, 0, 1):
            raise OptionError(
                f"monotone must give {options.shown(name)} 1 (it only raises the forecast) or -1 (it only lowers it), "
                f"not {options.shown(direction)}"
            )
    return {column_name(name): int(direction) for name, direction in value.items() if direction} or None


def _bounds(value: object) -> tuple[float | None, float | None] | None:
    if value is None:
        return None
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise OptionError(f"bounds must be (low, high), with None for an open side, not {options.shown(value)}")
    low, high = (
        None if side is None or (isinstance(side, float) and side == open_) else options.number("a bound", side)
        for side, open_ in zip(value, (-math.inf, math.inf), strict=True)
    )
    if low is not None and high is not None and low > high:
        raise OptionError(f"bounds must be (low, high), but {low:g} is above {high:g}")
    return low, high
