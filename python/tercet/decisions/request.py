"""What a user asks of a forecast, beyond its horizon."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from tercet import _core, options
from tercet.decisions.periods import Over, OwnSpans, PeriodTable, core_periods, read_over
from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_FORECAST_VALUES, MAX_LEVELS
from tercet.tables import Batch, Floats, Ints, band_names, column_name

# The names of the columns that a level of a hierarchy keeps. It sums over all others.
Level = tuple[str, ...]

MAX_HIERARCHY_LEVELS = 100


class CoreRequest(NamedTuple):
    """A request on one batch, as the core reads it. Each of `own_quantiles` has a probability for each series."""

    levels: tuple[float, ...]
    quantiles: tuple[float, ...]
    own_quantiles: list[list[float]]
    periods: _core.Over | None


@dataclass(frozen=True)
class Request:
    """The columns and the rows of a forecast.

    Attributes:
        levels: The bands, in percent.
        quantiles: Probabilities between 0 and 1.
        over: What the periods are, or None for a row per step.
        how: What is taken of each period.
        hierarchy: The levels between the series and their total, or None for the series alone.
        quantile_columns: Columns that give each series a probability of its own.
    """

    levels: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    over: Over | None = None
    how: str = "sum"
    hierarchy: tuple[Level, ...] | None = None
    quantile_columns: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, level: Any = (80,), quantiles: Any = None, over: Any = None, how: Any = "sum", hierarchy: Any = None
    ) -> Self:
        """From the arguments as users give them."""
        how = options.choice("how", "sum" if how is None else how, _core.HOWS)
        if over is None and how != "sum":
            raise OptionError(f"how='{how}' needs the periods to take it over: pass over=, such as '1d' or 'all'")
        asked = [] if quantiles is None else _entries("quantiles", quantiles, 2 * MAX_LEVELS)
        columns = tuple(dict.fromkeys(each for each in asked if isinstance(each, str)))
        shares = _quantiles([each for each in asked if not isinstance(each, str)])
        request = cls(tuple(options.levels(level)), shares, read_over(over), how, _hierarchy(hierarchy), columns)
        if hierarchy is not None and (columns or isinstance(request.over, OwnSpans)):
            option, name = ("quantiles", columns[0]) if columns else ("over", str(request.over))
            raise OptionError(f"{option}={name!r} names a column, of which sums have no value: leave out hierarchy=")
        return request

    def probabilities(self, batch: Batch) -> list[Floats]:
        """For each column after the point forecast, that of each series."""
        common = [*(0.5 + side * level / 200 for level in self.levels for side in (-1, 1)), *self.quantiles]
        return [*(np.full(len(batch.panel), each) for each in common), *map(np.array, self._own_quantiles(batch))]

    @property
    def width(self) -> int:
        return 1 + 2 * len(self.levels) + len(self.quantiles) + len(self.quantile_columns)

    def periods(self, batch: Batch) -> _core.Over | None:
        """`over` and `how` as the core takes them."""
        return None if self.over is None else core_periods(self.over, batch, self.how)

    def period_names(self, batch: Batch, positions: Ints) -> dict[str, Any]:
        """What a table in `over` calls the periods that start at these positions."""
        return self.over.names(batch, positions) if isinstance(self.over, PeriodTable) else {}

    def for_core(self, batch: Batch) -> CoreRequest:
        return CoreRequest(self.levels, self.quantiles, self._own_quantiles(batch), self.periods(batch))

    def columns(self, name: str = "forecast") -> list[str]:
        """The point forecast's column, the low and high one of each level, and one for each quantile."""
        quantiles = [*(f"{100 * each:.12g}" for each in self.quantiles), *self.quantile_columns]
        return [*band_names(self.levels, name), *(f"{name}-q-{each}" for each in quantiles)]

    def _own_quantiles(self, batch: Batch) -> list[list[float]]:
        return [_probabilities_in(batch, name) for name in self.quantile_columns]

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


def _probabilities_in(batch: Batch, name: str) -> list[float]:
    if not batch.has_column(name):
        raise OptionError(
            f"each of quantiles must be a number above 0 and below 1, or a column, not {options.shown(name)}"
        )
    values = batch.attribute(name)
    for place, value in enumerate(values):
        if not isinstance(value, float) or not 0 < value < 1:
            raise DataError(
                f"quantiles= names '{name}', which is {'blank' if value is None else options.shown(value)} for "
                f"{batch.panel.label(place)}: give each series a probability such as 0.95"
            )
    return values


def _quantiles(values: list[Any]) -> tuple[float, ...]:
    given = [options.number("each of quantiles", each, 0, 1) for each in values]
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
