"""Small tables that come beside the data, such as overrides or a fiscal calendar, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.tables.backends import listed_columns
from tercet.tables.backends.frame import Ints
from tercet.tables.cells import looks_like_dates, plain_value, value_text
from tercet.tables.clock import Clock
from tercet.tables.layout import Layout


@dataclass(frozen=True)
class SideTable:
    """A blank is None, a stamp is ISO text, and a pandas period is its name. `option` is the one that gave it."""

    option: str
    columns: dict[str, tuple[Any, ...]]

    @classmethod
    def of(cls, table: Any, option: str) -> Self:
        """From any kind of table, a dict of columns or a list of records."""
        return cls(option, {name: _plain_column(column) for name, column in listed_columns(table, option).items()})

    @property
    def rows(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def time_column(self, layout: Layout) -> str | None:
        """The one that has the name of the data's, or else the only one of dates."""
        if layout.time_name in self.columns:
            return layout.time_name
        others = {name: values for name, values in self.columns.items() if name not in layout.columns}
        dated = [name for name, values in others.items() if looks_like_dates(list(filter(None, values))[:5])]
        return dated[0] if len(dated) == 1 else None

    def walls(self, column: str, layout: Layout, rows: Sequence[int] | None = None) -> Ints:
        """The stamps in some rows, or in all, as the core counts them on the local clock."""
        values = self.columns[column]
        chosen = values if rows is None else [values[row] for row in rows]
        clock, walls = Clock.of(layout), {}
        # Each is read alone, as one column may hold days, months and times with an offset.
        for value in set(chosen):
            try:
                stamp, is_wall = clock.stamp("" if value is None else value_text(value), self.option)
                layout.grid.floor(stamp, is_wall)
            except (DataError, OptionError):
                raise DataError(
                    f"row {values.index(value)} of {self.option} has {value!r} in '{column}': give a stamp like "
                    "those of the data, such as 2024-03-01"
                ) from None
            walls[value] = stamp if is_wall else _core.wall_times(str(layout.grid.zone), [stamp])[0]
        return np.array([walls[value] for value in chosen], np.int64)


def _plain_column(values: Sequence[Any]) -> tuple[Any, ...]:
    def plain(value: Any) -> Any:
        if type(value).__name__ == "Period":
            return "{}-W{:02}".format(*value.start_time.isocalendar()) if value.freqstr == "W-SUN" else str(value)
        return None if isinstance(value, str) and not value.strip() else plain_value(value)

    return tuple(map(plain, values))
