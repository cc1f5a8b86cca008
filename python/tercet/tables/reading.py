"""From tables to the arrays that the core builds a panel from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.options import listed, shown
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import BLANK, NANOS, Frame, Ints, TimeType
from tercet.tables.cells import value_text
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.roles import require_columns
from tercet.tables.columns.time_column import holds_dates
from tercet.tables.columns.values import (
    NUMERIC,
    read_compactly,
    read_flags,
    read_holidays,
    read_predictor,
    read_switch,
)
from tercet.tables.columns.zones import bare_name, with_library_rules
from tercet.tables.layout import Layout, Predictor, Roles
from tercet.tables.settings import TableOptions

# No holidays fill nine tenths of this many days, or of this many longer steps.
_LONGER_THAN_HOLIDAYS = 60
# Beyond every stamp that a table can have, and yet safe to count with.
_FARTHEST = 2**61
_MOST_DAYS = 10**7
_PIECE_ROWS = 1 << 20


@dataclass
class Arrays:
    """One table, as `_core.build_panel` takes it. `columns` are the targets, predictors and any capacities."""

    rows: int
    ids: NDArray[np.uint32] | None
    ticks: Ints | None
    time: TimeType
    columns: list[NDArray[Any] | None]
    excluded: NDArray[np.bool_] | None = None
    kind: str = "polars"
    # The length of a tick, or None for whole numbers.
    nanos: int | None = field(init=False)

    def __post_init__(self) -> None:
        self.nanos = NANOS.get(self.time.unit)
        # Days that were widened for us become microseconds in place, which spares the core a second copy.
        days = self.ticks if self.time.unit == "D" and self.rows else None
        if days is not None and days.flags.owndata and -_MOST_DAYS < days.min() <= days.max() < _MOST_DAYS:
            days *= NANOS["D"] // NANOS["us"]
            self.nanos = NANOS["us"]

    @property
    def zoned(self) -> bool:
        return self.time.zone is not None


class Attribute(NamedTuple):
    """A column that says which series are alike, with its text for each id."""

    name: str
    texts: list[str | None]


@dataclass
class Settings:
    """All else that `_core.build_panel` takes. `zone`, `freq` and `labels` serve only to find a `grid`."""

    names: list[str]
    targets: tuple[str, ...]
    predictors: tuple[Predictor, ...]
    holiday: int | None
    holiday_names: tuple[str, ...]
    fixed_capacity: float | None
    capacity_column: Predictor | None
    id_candidates: str
    grid: _core.Grid | None
    zone: str | None
    freq: str | None
    labels: bool
    aggregate: str | None
    missing_rows: str | None
    end: int | None
    horizon: str | None
    gap: str | None
    needs_steps: bool
    launches: bool
    skip: bool
    attributes: Sequence[Attribute] = ()
    start: tuple[int, bool] | None = None
    stored_stamps: Sequence[int] = ()
    future_is_old: bool = False
    reported: Sequence[int | None] = ()
    known_until: Sequence[int] = ()
    whole: bytes | None = None


def span_text(span: int | str | None) -> str | None:
    return None if span is None else str(span)


def settings(roles: Roles, ids: Ids, options: TableOptions, zone: str | None, end: int | None) -> Settings:
    names = [predictor.name for predictor in roles.predictors]
    return Settings(
        names=ids.names,
        targets=roles.targets,
        predictors=roles.predictors,
        holiday=None if roles.holiday is None else names.index(roles.holiday),
        holiday_names=roles.holiday_names,
        fixed_capacity=options.capacity if isinstance(options.capacity, float) else None,
        capacity_column=None
        if roles.capacity is None
        else Predictor(roles.capacity, "flag" if options.active else "numeric", known=roles.capacity in options.known),
        id_candidates=listed([*(each.name for each in roles.predictors if each.categories), *roles.left_out], 6),
        grid=roles.grid if isinstance(roles, Layout) else None,
        zone=zone,
        freq=span_text(options.freq),
        labels=isinstance(roles, Layout) and roles.time_type.names_periods,
        aggregate=options.aggregate,
        missing_rows=options.missing_rows,
        end=end,
        horizon=span_text(options.horizon),
        gap=span_text(options.gap),
        needs_steps=options.needs_horizon,
        launches=options.launches,
        skip=options.on_error == "skip",
    )


def attributes(roles: Roles, ids: Ids) -> list[Attribute]:
    described = dict(zip(roles.ids, ids.values, strict=True)) | ids.attributes
    return [Attribute(name, _texts(described[name])) for name in roles.grouping_columns]


def _texts(values: list[Any]) -> list[str | None]:
    texts = {value: None if value is None else value_text(value).strip() for value in set(values)}
    return list(map(texts.__getitem__, values))


def read_data(frame: Frame, roles: Roles, options: TableOptions) -> tuple[Arrays, Ids]:
    like = roles.time_type if isinstance(roles, Layout) else None
    needed = [*roles.ids, *roles.targets, *(name for name in (roles.exclude, roles.capacity) if name is not None)]
    require_columns(frame, needed, "which the first table had", "data")
    ticks, time = _read_stamps(frame, roles, options, like, "data")
    ids, codes = read_ids(frame, roles.ids) if roles.ids else (Ids(()), None)
    targets = [read_compactly(frame, name, options.on_error == "skip") for name in roles.targets]
    excluded = None if roles.exclude is None else read_flags(frame, roles.exclude, "exclude")
    columns = [*targets, *_read_others(frame, roles, options)]
    arrays = Arrays(frame.rows, codes, ticks, time, columns, excluded, frame.kind)
    return arrays, _without_empty_rows(ids, arrays, targets)


def read_future(frame: Frame, roles: Roles, options: TableOptions, ids: Ids, like: TimeType) -> Arrays:
    """A table with no id column holds for every series. Any targets in it are not looked at."""
    ticks, time = _read_stamps(frame, roles, options, like, "future")
    codes = None
    if any(name in frame.places for name in roles.ids):
        require_columns(frame, roles.ids, "an id", "future")
        codes = ids.match(frame, roles.ids)
    return Arrays(frame.rows, codes, ticks, time, [*[None] * len(roles.targets), *_read_others(frame, roles, options)])


def read_stamps(stamps: Any, option: str, first: TimeType, zone: str | None) -> tuple[list[int], bool]:
    """Stamps that an option gives, as the core counts them, and whether they are on the local clock.

    `stamps` is a list or a column of any time type. The data's are of type `first`, and its calendar is in `zone`.
    """
    frame = open_table(stamps, option)
    if len(frame.places) != 1:
        raise DataError(f"{option} must be one list of stamps")
    found, wall = column_stamps(frame, next(iter(frame.places)), option, first, zone)
    return found.tolist(), wall


def column_stamps(frame: Frame, name: str, subject: str, first: TimeType, zone: str | None) -> tuple[Ints, bool]:
    """As `read_stamps`, from one column of a table."""
    ticks, time = read_time(frame, name, first.dayfirst, first)
    if bool(time.unit) != bool(first.unit) or (time.zone and not zone) or (ticks == BLANK).any():
        raise DataError(f"{subject} must be stamps like those of the data, with no blanks")
    nanos = NANOS.get(time.unit, 1000)
    if nanos < 1000:
        return np.clip(ticks // 1000, -_FARTHEST, _FARTHEST), not time.zone
    micros = nanos // 1000
    return np.clip(ticks, -(_FARTHEST // micros), _FARTHEST // micros) * micros, not time.zone


def read_start(options: TableOptions, first: TimeType, zone: str | None) -> tuple[int, bool] | None:
    if options.start is None:
        return None
    try:
        (stamp,), wall = read_stamps({"start": [value_text(options.start)]}, "start", first, zone)
    except DataError as error:
        raise OptionError(f"start={shown(options.start)} cannot be placed among the data's stamps: {error}") from None
    return stamp, wall


def calendar_zone(data: Arrays, options: TableOptions) -> str | None:
    """The zone whose clock the calendar follows."""
    if options.tz is None:
        return _own_zone(data)
    if not _core.is_zone(options.tz):
        raise OptionError(f"tz='{options.tz}' is unknown: give a name such as 'Europe/Berlin', or an offset '+05:30'")
    if data.ticks is None or data.nanos is None:
        raise OptionError("tz= needs dates, but the rows have none: name a column of dates with time=")
    if bare_name(data.time.zone) == bare_name(options.tz):
        return _own_zone(data)
    # Plain days are local days already, even where the clocks jump over midnight.
    day = NANOS["D"] // data.nanos
    timed = data.zoned or any((ticks[ticks != BLANK] % day).any() for ticks in (data.ticks[:100], data.ticks))
    return options.tz if timed else None


def _own_zone(data: Arrays) -> str | None:
    zone = data.time.zone
    return with_library_rules(zone, data.kind) if zone and data.time.kind == "datetime" else zone


def check_clock(table: Arrays, role: str, first: TimeType, zone: str | None) -> None:
    """Refuses stamps that cannot be compared with those of the first table, which were of type `first`."""
    if bool(table.time.unit) != bool(first.unit):
        have = ("dates", "whole numbers") if table.time.unit else ("whole numbers", "dates")
        raise DataError(f"the times in {role} are {have[0]}, but the history's are {have[1]}: give both the same type")
    if table.zoned and zone is None:
        raise DataError(f"the times in {role} have a zone, but the history's have none: give both the same type")
    if not table.zoned and bare_name(first.zone) not in (None, bare_name(zone)):
        zones = f"{first.zone} or {bare_name(zone)}"
        raise DataError(f"the times in {role} have no zone, so they could be in {zones}: give them one")


def check_holidays(frame: Frame, roles: Roles, data: Arrays, grid: _core.Grid) -> None:
    """Refuses text whose word for an ordinary day passed for a holiday. Each series is judged alone, as in a part."""
    name = roles.holiday
    if name is None or name not in frame.places or frame.content(name) in NUMERIC:
        return
    marks = data.columns[len(roles.targets) + [each.name for each in roles.predictors].index(name)]
    series = np.zeros(data.rows, np.uint32) if data.ids is None else data.ids
    rows, marked_rows = np.zeros((2, int(series.max()) + 1), np.int64)
    # In pieces, as counting widens what it counts.
    for first in range(0, data.rows, _PIECE_ROWS):
        own = series[first : first + _PIECE_ROWS]
        rows += np.bincount(own, minlength=len(rows))
        marked_rows += np.bincount(own[np.asarray(marks)[first : first + _PIECE_ROWS] > 0], minlength=len(rows))
    long = rows >= _LONGER_THAN_HOLIDAYS * (grid.per_day or 1)
    if len(marked := np.flatnonzero(long & (marked_rows > 0.9 * rows))):
        codes, labels = frame.distinct(name)
        usual = labels[np.bincount(codes[(series == marked[0]) & (codes >= 0)]).argmax()]
        raise DataError(
            f"column '{name}' marks nearly every day as a holiday, as {shown(usual)} is taken for the name of one: "
            "leave ordinary days blank, or give holiday= a column of booleans"
        )


def _read_stamps(
    frame: Frame, roles: Roles, options: TableOptions, like: TimeType | None, role: str
) -> tuple[Ints | None, TimeType]:
    if roles.time is None:
        return None, TimeType("order")
    name = roles.time
    if name not in frame.places:
        # A bare index or list of stamps has no name to go by.
        dated = [other for other in frame.places if holds_dates(frame, other, frame.content(other))]
        if len(dated) != 1 or dated[0] in roles.left_out:
            require_columns(frame, [name], "the time", role)
        name = dated[0]
    dayfirst = like.dayfirst if like is not None and options.dayfirst is None else options.dayfirst
    ticks, time = read_time(frame, name, dayfirst, like)
    if time.dayfirst is None:
        time = replace(time, dayfirst=dayfirst)
    return np.require(ticks, np.int64, ["C", "A"]), time


def _read_others(frame: Frame, roles: Roles, options: TableOptions) -> list[NDArray[Any] | None]:
    """The predictors and any capacities, with None for each that the table lacks."""
    skip = options.on_error == "skip"
    columns: list[NDArray[Any] | None] = []
    for each in roles.predictors if roles.capacity is None else (*roles.predictors, Predictor(roles.capacity)):
        if each.name not in frame.places:
            columns.append(None)
        elif each.name == options.active:
            columns.append(read_switch(frame, each.name, "active"))
        elif each.name == roles.holiday:
            columns.append(read_holidays(frame, roles.holiday_names))
        else:
            columns.append(read_predictor(frame, each, skip))
    return columns


def _without_empty_rows(ids: Ids, data: Arrays, targets: list[NDArray[Any]]) -> Ids:
    """Rows with no id and no target, as at the foot of a spreadsheet, are not a series."""
    if data.ids is None or not all(column[-1] is None for column in ids.values):
        return ids
    last = len(ids.values[0]) - 1
    if last == 0 or not all(np.isnan(target[data.ids == last]).all() for target in targets):
        return ids
    native: Any = ids.native
    return Ids(tuple(column[:last] for column in ids.values), tuple(column[:last] for column in native))
