"""`overrides=`: which cells each row of the table sets the total of, and the forecast that results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tercet import options
from tercet.decisions.indices import matches, sums_by
from tercet.decisions.periods import WHOLE_HORIZON, Over, PeriodTable
from tercet.decisions.request import Request
from tercet.decisions.rows import Forecast, Rows
from tercet.decisions.spreading import Totals, spread
from tercet.decisions.steps import ForecastOf, Steps, portions
from tercet.errors import DataError, LimitError, OptionError
from tercet.limits import MAX_FORECAST_ROWS
from tercet.tables import Batch, Floats, Ints
from tercet.tables.cells import as_number, loose_text
from tercet.tables.side_tables import SideTable

_VALUE = "forecast"
# Text that names a period of the calendar, whatever the rows of the forecast are.
_NAMED_PERIODS = {"1mo": r"\d{4}-\d\d", "1q": r"\d{4}-?Q\d", "1w": r"\d{4}-?W\d\d"}
# A forecast of next to nothing says little of the band around a large value.
_MOST_STRETCH = 10


@dataclass(frozen=True)
class Overrides:
    table: SideTable
    values: Floats

    @classmethod
    def of(cls, table: Any, request: Request) -> Self | None:
        """None if there are none."""
        if table is None or (side := SideTable.of(table, "overrides")).rows == 0:
            return None
        if request.how != "sum":
            raise OptionError(f"overrides= set totals, so they cannot go with how='{request.how}'")
        if _VALUE not in side.columns:
            raise OptionError(f"overrides needs a column '{_VALUE}': its columns are {options.listed(side.columns)}")
        values = np.array([as_number(value) for value in side.columns[_VALUE]], float)
        if len(wrong := np.flatnonzero(~(np.abs(values) <= 1e100))):
            raise DataError(f"row {wrong[0]} of overrides has no number in '{_VALUE}': give it one, or drop the row")
        return cls(side, values)

    def forecast(self, forecast_of: ForecastOf, batch: Batch, request: Request) -> Forecast:
        """The answer to the request. A row's band keeps its shape, and grows or shrinks with what is forecast of it."""
        made = forecast_of(batch, request)
        steps = Steps.of(forecast_of, batch, request, made).adding_up_to(made, request.over)
        rows, (of_row, cells, shares) = portions(steps.batch, request.over)

        def by_row(of_series: Floats) -> Floats:
            if steps.tree is None:
                return of_series
            return np.append(steps.tree.add_up(of_series.reshape(steps.tree.series, -1)), of_series)

        before, after = (
            by_row(sums_by(of_row, shares * points[cells], len(rows.series)))
            for points in (steps.points, self.points(steps, request))
        )
        values, changed = made.values.copy(), np.flatnonzero(before != after)
        before, after, own = before[changed], after[changed], values[:, changed]
        are_amounts = (before > 0) & (after >= 0) & (own >= 0).all(axis=0)
        stretch = np.minimum(np.divide(after, before, out=np.ones(len(changed)), where=are_amounts), _MOST_STRETCH)
        ahead = np.maximum(after + stretch * (own - own[0]), np.where(are_amounts, 0, -np.inf))
        values[:, changed] = by_row(rows.observed_part())[changed] + ahead
        return replace(made, values=values)

    def points(self, steps: Steps, request: Request) -> Floats:
        """`steps.points`, changed so that every override holds."""
        levels = list(self._levels(steps.batch, request.over))
        points, missed = spread(steps.points, levels, len(self.values))
        if len(missed):
            named = options.first_few([f"row {row} ({self._text(row)})" for row in missed.tolist()], 6)
            cause = "contradict each other" if len(missed) > 1 else "ask for less than has been observed already"
            raise DataError(f"overrides {cause}: {named}. Change or drop one")
        return points

    def _levels(self, batch: Batch, over: Over | None) -> Iterator[Totals]:
        """The overrides that name the same columns and the same kind of period go together."""
        table, size = self._with_stamps(batch, over), 0
        time = table.time_column(batch.layout)
        keys = self._key_columns(table, batch, time, over)
        stamps = table.columns[time] if time else (None,) * table.rows
        kinds = {stamp: _kind_of_period(stamp, over) for stamp in set(stamps)}
        alike: dict[tuple[Any, ...], list[int]] = {}
        for row, (stamp, *values) in enumerate(zip(stamps, *(table.columns[name] for name in keys), strict=True)):
            alike.setdefault((kinds[stamp], *(value is not None for value in values)), []).append(row)
        for (kind, *are_named), chosen in alike.items():
            named, numbers = (
                [name for name, is_named in zip(keys, are_named, strict=True) if is_named],
                np.array(chosen),
            )
            rows, (of_row, cells, shares) = portions(batch, over if kind == "row" else kind)
            groups, own = self._groups(batch, named, chosen)
            if kind == WHOLE_HORIZON:
                places, found = matches(groups[rows.series], own)
            else:
                firsts = self._positions(table, str(time), batch, chosen, needs_stamps=kind == "row" and over is None)
                places, found = _rows_holding(rows, of_row, batch.forecast_rows()[1][cells], groups, own, firsts)
            is_wanted = rows.wanted[found]
            places, found = places[is_wanted], found[is_wanted]
            self._require(np.bincount(places, minlength=len(chosen)) > 0, numbers, "lies outside the forecast")
            if kind in _NAMED_PERIODS and kind != over:
                is_whole = sums_by(places, rows.cut_short[found], len(chosen)) == 0
                self._require(is_whole, numbers, "reaches beyond the horizon")
            if (size := size + np.bincount(of_row, minlength=len(rows.series))[found].sum()) > 4 * MAX_FORECAST_ROWS:
                raise LimitError(f"overrides cover over {4 * MAX_FORECAST_ROWS:,} steps between them: give fewer")
            pairs, portion = matches(of_row, found)
            wanted = self.values[numbers] - sums_by(places, rows.observed_part()[found], len(chosen))
            yield Totals(numbers, wanted, self.values[numbers] >= 0, places[pairs], cells[portion], shares[portion])

    def _with_stamps(self, batch: Batch, over: Over | None) -> SideTable:
        """Rows may name a period of the table in `over=` in place of a stamp."""
        table, time = self.table, batch.layout.time_name
        if not isinstance(over, PeriodTable) or time in table.columns:
            return table
        starts = np.unique(Rows.of(batch, Request(over=over)).positions)
        names = {name: values for name, values in over.plain_names(batch, starts).items() if name in table.columns}
        if not names:
            return table
        periods = [tuple(map(loose_text, each)) for each in zip(*names.values(), strict=True)]
        stamps: dict[Any, Any] = dict(zip(periods, map(batch.layout.grid.position_text, starts.tolist()), strict=True))
        given = [tuple(map(loose_text, each)) for each in zip(*(table.columns[name] for name in names), strict=True)]
        stamps[(loose_text(None),) * len(names)] = None
        is_known = np.array([each in stamps and periods.count(each) < 2 for each in given])
        self._require(is_known, np.arange(table.rows), "names no one period of the forecast")
        return replace(table, columns=table.columns | {time: tuple(stamps[each] for each in given)})

    def _key_columns(self, table: SideTable, batch: Batch, time: str | None, over: Over | None) -> list[str]:
        """A forecast's own table may come back edited, with its bands."""
        unread = {time, _VALUE, *(over.table.columns if isinstance(over, PeriodTable) else ())}
        keys = [name for name in table.columns if name not in unread and not name.startswith(f"{_VALUE}-")]
        if strangers := [name for name in keys if not batch.has_column(name)]:
            choices = options.listed([*batch.layout.key_names, *batch.layout.attributes, batch.layout.time_name])
            raise OptionError(
                f"overrides has the column {options.listed(strangers)}: beside '{_VALUE}' it may have {choices}"
            )
        return keys

    def _groups(self, batch: Batch, names: list[str], chosen: list[int]) -> tuple[Ints, Ints]:
        """A number for each series and for each chosen row, which is the same where they agree in these columns."""
        if not names:
            return np.zeros(len(batch.panel), np.int64), np.zeros(len(chosen), np.int64)
        numbers: dict[tuple[str, ...], int] = {}
        of_series = zip(*(_loose(batch.attribute(name)) for name in names), strict=True)
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in of_series])
        of_rows = zip(*(_loose([self.table.columns[name][row] for row in chosen]) for name in names), strict=True)
        own = np.array([numbers.get(key, -1) for key in of_rows])
        self._require(own >= 0, np.array(chosen), "matches no series that is forecast")
        return groups, own

    def _positions(self, table: SideTable, time: str, batch: Batch, chosen: list[int], needs_stamps: bool) -> Ints:
        """The first position at or after each chosen row's stamp."""
        grid = batch.layout.grid
        walls, places = np.unique(table.walls(time, batch.layout, chosen), return_inverse=True)
        firsts = np.array([grid.floor(wall - 1, True) + 1 for wall in walls.tolist()], np.int64)
        if needs_stamps:
            is_stamp = firsts == [grid.floor(wall, True) for wall in walls.tolist()]
            self._require(is_stamp[places], np.array(chosen), f"has a stamp that is not on the data's grid ({grid})")
        return firsts[places]

    def _require(self, holds: Any, rows: Ints, fault: str) -> None:
        if not holds.all():
            row = int(rows[np.argmin(holds)])
            raise DataError(f"row {row} of overrides ({self._text(row)}) {fault}")

    def _text(self, row: int) -> str:
        given = (
            (name, values[row]) for name, values in self.table.columns.items() if not name.startswith(f"{_VALUE}-")
        )
        texts = (f"{name} {options.shown(value)}" for name, value in given if value is not None)
        return ", ".join(texts).replace("T00:00:00'", "'")


def _loose(values: list[Any]) -> list[str]:
    texts = {value: loose_text(value) for value in set(values)}
    return [texts[value] for value in values]


def _kind_of_period(stamp: Any, over: Over | None) -> str:
    """A span, or "row" for the forecast's own row at that stamp."""
    if stamp is None:
        return WHOLE_HORIZON
    return next((span for span, text in _NAMED_PERIODS.items() if re.fullmatch(text, str(stamp).strip())), "row")


def _rows_holding(rows: Rows, of_row: Ints, steps: Ints, groups: Ints, own: Ints, firsts: Ints) -> tuple[Ints, Ints]:
    """Pairs of an override and a row of one of its series that holds its position. `steps` are those of `of_row`."""
    places, series = matches(groups, own)
    lasts = rows.positions.copy()
    np.maximum.at(lasts, of_row, steps)
    # Ranks keep the keys small, whatever the grid.
    ranked = np.unique(rows.positions)
    keys = rows.series * (len(ranked) + 1) + np.searchsorted(ranked, rows.positions, "right")
    wanted = series * (len(ranked) + 1) + np.searchsorted(ranked, firsts, "right")[places]
    found = np.searchsorted(keys, wanted, "right") - 1
    holds = (found >= 0) & (rows.series[found] == series) & (firsts[places] <= lasts[found])
    return places[holds], found[holds]
