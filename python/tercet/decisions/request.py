"""What a user asks of a forecast, beyond its horizon."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tercet import _core, options
from tercet.errors import LimitError, OptionError
from tercet.limits import MAX_FORECAST_VALUES, MAX_LEVELS
from tercet.tables import band_names, column_name

# The names of the columns that a level of a hierarchy keeps. It sums over all others.
Level = tuple[str, ...]

MAX_HIERARCHY_LEVELS = 100
WHOLE_HORIZON = "all"


@dataclass(frozen=True)
class Request:
    """The columns and the rows of a forecast.

    Attributes:
        levels: The bands, in percent.
        quantiles: Probabilities between 0 and 1.
        over: The steps or the span of a period, "all", or None for a row per step.
        how: What is taken of each period.
        hierarchy: The levels between the series and their total, or None for the series alone.
    """

    levels: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    over: int | str | None = None
    how: str = "sum"
    hierarchy: tuple[Level, ...] | None = None

    @classmethod
    def of(
        cls, level: Any = (80,), quantiles: Any = None, over: Any = None, how: Any = "sum", hierarchy: Any = None
    ) -> Self:
        """From the arguments as users give them."""
        how = options.choice("how", "sum" if how is None else how, _core.HOWS)
        if over is None and how != "sum":
            raise OptionError(f"how='{how}' needs the periods to take it over: pass over=, such as '1d' or 'all'")
        period = over if isinstance(over, str) and over == WHOLE_HORIZON else options.span("over", over)
        return cls(tuple(options.levels(level)), _quantiles(quantiles), period, how, _hierarchy(hierarchy))

    @property
    def probabilities(self) -> list[float]:
        """That of each column after the point forecast."""
        return [*(0.5 + side * level / 200 for level in self.levels for side in (-1, 1)), *self.quantiles]

    @property
    def width(self) -> int:
        return 1 + len(self.probabilities)

    @property
    def periods(self) -> _core.Over | None:
        """`over` and `how` as the core takes them."""
        if self.over is None:
            return None
        return _core.Over(None if self.over == WHOLE_HORIZON else str(self.over), self.how)

    def columns(self, name: str = "forecast") -> list[str]:
        """The point forecast's column, the low and high one of each level, and one for each quantile."""
        return [*band_names(self.levels, name), *(f"{name}-q-{100 * each:.12g}" for each in self.quantiles)]

    def check_size(self, rows: int) -> None:
        """Refuses a forecast that would be too large. Call it before making one."""
        if rows * self.width > MAX_FORECAST_VALUES:
            raise LimitError(
                f"the forecast would hold {rows * self.width:,} values, and the limit is {MAX_FORECAST_VALUES:,}: ask "
                "for fewer levels, steps or series in one call"
            )


def _entries(option: str, value: object, most: int) -> list[Any]:
    """One value or several, as a list."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str) or not isinstance(value, Collection):
        return [value]
    if len(value) > most:
        raise LimitError(f"{option} has {len(value):,} entries, and the limit is {most}")
    return list(value)


def _quantiles(value: object) -> tuple[float, ...]:
    if value is None:
        return ()
    given = [options.number("each of quantiles", each, 0, 1) for each in _entries("quantiles", value, 2 * MAX_LEVELS)]
    # Two that would have the same column are one.
    return tuple(sorted({f"{100 * each:.12g}": each for each in given}.values()))


def _hierarchy(value: object) -> tuple[Level, ...] | None:
    if value is None:
        return None
    levels = []
    for level in _entries("hierarchy", value, MAX_HIERARCHY_LEVELS):
        names = _entries("a level of hierarchy", level, MAX_HIERARCHY_LEVELS)
        if isinstance(value, dict) or not all(
            isinstance(name, str | int) and not isinstance(name, bool) for name in names
        ):
            raise OptionError(
                "hierarchy must be a list of levels, each a list of column names, such as "
                f"[['state'], ['state', 'region']], not {options.shown(value)}"
            )
        levels.append(tuple(dict.fromkeys(map(column_name, names))))
    return tuple(levels)
