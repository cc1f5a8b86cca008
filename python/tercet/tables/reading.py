"""Each column of a table, read by its role into the one record that the core builds a panel from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.options import listed, shown
from tercet.tables.backends.frame import BLANK, NANOS, Frame, Ints, TimeType
from tercet.tables.cells import value_text
from tercet.tables.clock import Clock
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.grouped import Grouped
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.time_column import check_unbroken, time_column
from tercet.tables.columns.values import read_categories, read_compactly, read_flags, read_holidays, read_switch
from tercet.tables.columns.zones import bare_name, with_library_rules
from tercet.tables.layout import Layout, Predictor, Roles
from tercet.tables.settings import TableOptions

# No holidays fill nine tenths of this many days, or of this many longer steps.
_LONGER_THAN_HOLIDAYS = 60
_MOST_DAYS = 10**7
_PIECE_ROWS = 1 << 20

# By column. None stands for one that the table lacks.
Values = dict[str, NDArray[Any] | None]


@dataclass
class Arrays:
    """One table, once it is read. `_core.build_panel` takes it as it is, and the properties are for that.

    Attributes:
        ticks: None where the rows simply follow one another.
        values: The targets, the predictors and any capacities, in that order.
        nanos: The length of a tick, or None for whole numbers.
    """

    table: Grouped
    ticks: Ints | None
    time: TimeType
    values: Values
    excluded: NDArray[np.bool_] | None = None
    nanos: int | None = field(init=False)

    def __post_init__(self) -> None:
        self.nanos = NANOS.get(self.time.unit)
        # Days that were widened for us become microseconds in place, which spares the core a second copy.
        days = self.ticks if self.time.unit == "D" and self.rows else None
        if days is not None and days.flags.owndata and -_MOST_DAYS < days.min() <= days.max() < _MOST_DAYS:
            days *= NANOS["D"] // NANOS["us"]
            self.nanos = NANOS["us"]

    @property
    def rows(self) -> int:
        return self.table.frame.rows

    @property
    def ids(self) -> NDArray[np.uint32] | None:
        return self.table.series

    @property
    def columns(self) -> list[NDArray[Any] | None]:
        return list(self.values.values())

    @property
    def zoned(self) -> bool:
        return self.time.zone is not None


class Attribute(NamedTuple):
    """A column that says which series are alike, with its text for each id."""

    name: str
    texts: list[str | None]


class Settings:
    """All else that `_core.build_panel` takes. `zone`, `freq` and `labels` serve only to find a `grid`."""

    # Only some ways of reading set these.
    attributes: Sequence[Attribute] = ()
    start: tuple[int, bool] | None = None
    end: int | None = None
    whole: bytes | None = None
    stored_stamps: Sequence[int] = ()
    known_until: Sequence[int] = ()
    reported: Sequence[int | None] = ()
    future_is_old = False

    def __init__(self, roles: Roles, ids: Ids, options: TableOptions, clock: Clock) -> None:
        predictors = roles.predictors
        self.names, self.targets, self.predictors = ids.names, roles.targets, predictors
        self.holiday = None if roles.holiday is None else [each.name for each in predictors].index(roles.holiday)
        self.holiday_names = roles.holiday_names
        self.fixed_capacity = options.capacity if isinstance(options.capacity, float) else None
        self.capacity_column = None
        if roles.capacity is not None:
            kind = "flag" if options.active else "numeric"
            self.capacity_column = Predictor(roles.capacity, kind, known=roles.capacity in options.known)
        self.id_candidates = listed([*(each.name for each in predictors if each.categories), *roles.left_out], 6)
        self.grid = roles.grid if isinstance(roles, Layout) else None
        self.zone, self.freq, self.labels = clock.zone, span_text(options.freq), clock.time_type.names_periods
        self.aggregate, self.missing_rows = options.aggregate, options.missing_rows
        self.horizon, self.gap = span_text(options.horizon), span_text(options.gap)
        self.needs_steps, self.launches = options.needs_horizon, options.launches
        self.skip = options.on_error == "skip"


def span_text(span: int | str | None) -> str | None:
    return None if span is None else str(span)


def attributes(roles: Roles, ids: Ids) -> list[Attribute]:
    described = ids.described(roles.ids)
    return [Attribute(name, _texts(described[name])) for name in roles.grouping_columns]


def _texts(values: list[Any]) -> list[str | None]:
    texts = {value: None if value is None else value_text(value).strip() for value in set(values)}
    return list(map(texts.__getitem__, values))


def read_data(data: Grouped, roles: Roles, options: TableOptions, clock: Clock | None = None) -> Arrays:
    """A first table has no `clock` to keep to."""
    frame, skip = data.frame, options.on_error == "skip"
    ticks, time = _read_stamps(frame, roles, options, clock, "data")
    targets = {name: read_compactly(frame.column(name), skip) for name in roles.targets}
    excluded = None if roles.exclude is None else read_flags(frame.column(roles.exclude), "exclude")
    values = targets | _read_others(frame, roles, options, "data")
    return Arrays(_without_empty_rows(data, list(targets.values())), ticks, time, values, excluded)


def read_later_data(frame: Frame, roles: Roles, options: TableOptions, clock: Clock) -> Arrays:
    """A table that is read as an earlier one was."""
    needed = [*roles.ids, *roles.targets, *(name for name in (roles.exclude, roles.capacity) if name is not None)]
    frame.require(needed, "which the first table had", "data")
    data = Grouped.of_data(frame, roles.ids)
    check_unbroken(data, roles)
    return read_data(data, roles, options, clock)


def read_future(future: Grouped, roles: Roles, options: TableOptions, clock: Clock) -> Arrays:
    """Any targets in it are not looked at."""
    ticks, time = _read_stamps(future.frame, roles, options, clock, "future")
    targets: Values = dict.fromkeys(roles.targets)
    return Arrays(future, ticks, time, targets | _read_others(future.frame, roles, options, "future"))


def first_clock(data: Arrays, tz: str | None) -> Clock:
    """The clock that a first table sets."""
    if tz is not None and not _core.is_zone(tz):
        raise OptionError(f"tz='{tz}' is unknown: give a name such as 'Europe/Berlin', or an offset '+05:30'")
    time = data.time
    if tz is None or bare_name(time.zone) == bare_name(tz):
        if time.zone and time.kind == "datetime":
            return Clock(time, with_library_rules(time.zone, data.table.frame.kind))
        return Clock(time, time.zone)
    if data.ticks is None or data.nanos is None:
        raise OptionError("tz= needs dates, but the rows have none: name a column of dates with time=")
    # Plain days are local days already, even where the clocks jump over midnight.
    day = NANOS["D"] // data.nanos
    timed = data.zoned or any((ticks[ticks != BLANK] % day).any() for ticks in (data.ticks[:100], data.ticks))
    return Clock(time, tz if timed else None)


def check_holidays(data: Arrays, name: str | None, grid: _core.Grid) -> None:
    """Refuses text whose word for an ordinary day passed for a holiday. Each series is judged alone, as in a part."""
    if name is None or (marks := data.values[name]) is None:
        return
    column = data.table.frame.column(name)
    if column.is_numeric:
        return
    series = data.table.series_or_zeros()
    rows, marked_rows = np.zeros((2, int(series.max()) + 1), np.int64)
    # In pieces, as counting widens what it counts.
    for first in range(0, data.rows, _PIECE_ROWS):
        own = series[first : first + _PIECE_ROWS]
        rows += np.bincount(own, minlength=len(rows))
        marked_rows += np.bincount(own[marks[first : first + _PIECE_ROWS] > 0], minlength=len(rows))
    long = rows >= _LONGER_THAN_HOLIDAYS * (grid.per_day or 1)
    if len(marked := np.flatnonzero(long & (marked_rows > 0.9 * rows))):
        codes, labels = column.distinct()
        usual = labels[np.bincount(codes[(series == marked[0]) & (codes >= 0)]).argmax()]
        raise DataError(
            f"column '{name}' marks nearly every day as a holiday, as {shown(usual)} is taken for the name of one: "
            "leave ordinary days blank, or give holiday= a column of booleans"
        )


def _read_stamps(
    frame: Frame, roles: Roles, options: TableOptions, clock: Clock | None, role: str
) -> tuple[Ints | None, TimeType]:
    if roles.time is None:
        return None, TimeType("order")
    like = None if clock is None else clock.time_type
    dayfirst = like.dayfirst if like is not None and options.dayfirst is None else options.dayfirst
    ticks, time = read_time(time_column(frame, roles.time, roles.left_out, role), dayfirst, like)
    if clock is not None:
        clock.check(time, role)
    if time.dayfirst is None and dayfirst is not None:
        time = replace(time, dayfirst=dayfirst)
    return np.require(ticks, np.int64, ["C", "A"]), time


def _read_others(frame: Frame, roles: Roles, options: TableOptions, role: str) -> Values:
    """The predictors and any capacities."""
    skip = options.on_error == "skip"
    values: Values = {}
    for each in roles.predictors if roles.capacity is None else (*roles.predictors, Predictor(roles.capacity)):
        name = each.name
        if name not in frame.places:
            values[name] = None
        elif name == options.active:
            values[name] = read_switch(frame.column(name), "active")
        elif name == roles.holiday:
            values[name] = read_holidays(frame.column(name), roles.holiday_names)
        elif each.kind == "categorical":
            values[name] = read_categories(frame.column(name), each.categories, role)
        else:
            values[name] = read_compactly(frame.column(name), skip)
    return values


def _without_empty_rows(data: Grouped, targets: list[NDArray[Any]]) -> Grouped:
    """Rows with no id and no target, as at the foot of a spreadsheet, are not a series."""
    ids, named = data.ids, data.ids.count_named()
    if named in (0, len(ids.names)) or not all(np.isnan(target[data.series == named]).all() for target in targets):
        return data
    native: Any = ids.native
    kept = Ids(tuple(column[:named] for column in ids.values), tuple(column[:named] for column in native))
    return data.limited_to(kept)
