"""What `over=` may be: a span, the whole horizon, a column of each series' own span, or a table of periods."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from tercet import _core, options
from tercet.errors import DataError, OptionError
from tercet.tables import Batch, Floats, Ints, frame_class
from tercet.tables.columns.ids import native_column
from tercet.tables.side_tables import SideTable

WHOLE_HORIZON = "all"


class Portions(NamedTuple):
    """For each step of each row: the row, the step's place among all series' steps, and its share in the row."""

    rows: Ints
    cells: Ints
    shares: Floats


@dataclass(frozen=True)
class OwnSpans:
    """A column that gives each series a span of its own, such as a lead time."""

    column: str

    def core(self, batch: Batch, how: str) -> _core.Over:
        if not batch.has_column(self.column):
            raise OptionError(
                f"over={options.shown(self.column)} is neither a span, such as '1w' or '3mo', nor a column of the table"
            )
        values, spans = batch.attribute(self.column), {}
        for value in set(values):
            subject = f"over= names '{self.column}', whose value for {batch.panel.label(values.index(value))}"
            if value is None:
                raise DataError(f"{subject} is blank: give it a number of steps")
            spans[value] = str(options.span(subject, value))
        return _core.Over(how, [spans[value] for value in values])

    def __str__(self) -> str:
        return self.column


@dataclass(frozen=True)
class PeriodTable:
    """Stamps, and columns that name their period. A period lasts until a stamp has other names."""

    table: SideTable

    @classmethod
    def of(cls, table: Any) -> Self:
        side = SideTable.of(table, "over")
        if len(side.columns) < 2 or side.rows < 2:
            raise OptionError("a table in over= needs a column of stamps, one that names their periods, and two rows")
        return cls(side)

    def core(self, batch: Batch, how: str) -> _core.Over:
        walls, _, are_stamps = self._periods(batch)
        return _core.Over(how, [], walls.tolist(), are_stamps)

    def names(self, batch: Batch, positions: Ints) -> dict[str, Any]:
        """The table's other columns, for the periods that start at these positions."""
        starts, places = np.unique(positions, return_inverse=True)
        frame, names = frame_class(batch.layout.kind), self.plain_names(batch, starts)
        return {name: frame.take(native_column(values, frame), places) for name, values in names.items()}

    def plain_names(self, batch: Batch, positions: Ints) -> dict[str, list[Any]]:
        walls, rows, _ = self._periods(batch)
        firsts = [batch.layout.grid.floor(wall - 1, True) + 1 for wall in walls[:-1].tolist()]
        chosen = rows[np.searchsorted(firsts, positions, "right") - 1].tolist()
        return {name: [values[row] for row in chosen] for name, values in self._names(batch).items()}

    def _names(self, batch: Batch) -> dict[str, tuple[Any, ...]]:
        time = self.table.time_column(batch.layout)
        if time is None:
            raise OptionError(f"the table in over= has no column of stamps: call it '{batch.layout.time_name}'")
        return {name: values for name, values in self.table.columns.items() if name != time}

    def _periods(self, batch: Batch) -> tuple[Ints, Ints, bool]:
        """The start of each period and the end of the last; a row of each; and whether all stamps are the data's."""
        names, grid = list(zip(*self._names(batch).values(), strict=True)), batch.layout.grid
        walls = self.table.walls(str(self.table.time_column(batch.layout)), batch.layout)
        order = np.argsort(walls, kind="stable").tolist()
        firsts = order[:1]
        for before, row in pairwise(order):
            if names[row] != names[before] and walls[row] == walls[before]:
                raise OptionError(f"rows {before} and {row} of the table in over= put one stamp in two periods")
            if names[row] != names[before]:
                firsts.append(row)
        distinct = np.unique(walls)
        # The last row lasts as long as the one before it.
        end = distinct[-1] + np.diff(distinct[-2:]).max(initial=1)
        are_stamps = all(grid.floor(wall, True) > grid.floor(wall - 1, True) for wall in distinct.tolist())
        return np.append(walls[firsts], end), np.array(firsts), are_stamps

    def __str__(self) -> str:
        return "a table"


Over = int | str | OwnSpans | PeriodTable


def read_over(value: Any) -> Over | None:
    """Text that is no span names a column."""
    if isinstance(value, dict | list) or hasattr(value, "columns"):
        return PeriodTable.of(value)
    if isinstance(value, str) and value == WHOLE_HORIZON:
        return value
    try:
        return options.span("over", value)
    except OptionError:
        if isinstance(value, str) and any(map(str.isalpha, value)):
            return OwnSpans(value)
        raise


def core_periods(over: Over, batch: Batch, how: str = "sum") -> _core.Over:
    if isinstance(over, OwnSpans | PeriodTable):
        return over.core(batch, how)
    return _core.Over(how, [] if over == WHOLE_HORIZON else [str(over)])
