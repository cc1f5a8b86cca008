"""From tables to the arrays that the core builds a panel from."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.errors import DataError, OptionError, TercetWarning
from tercet.options import listed, shown
from tercet.tables.backends.frame import BLANK, NANOS, Floats, Frame, Ints, TimeType
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.roles import holds_dates, require_columns
from tercet.tables.columns.values import NUMERIC, read_numbers, read_predictor
from tercet.tables.layout import Layout, Predictor, Roles
from tercet.tables.settings import TableOptions

# No holidays fill nine tenths of this many days, or of this many longer steps.
_LONGER_THAN_HOLIDAYS = 60


@dataclass
class Arrays:
    """One table, as `_core.build_panel` takes it. `columns` are the targets and then the predictors."""

    rows: int
    ids: NDArray[np.uint32] | None
    ticks: Ints | None
    time: TimeType
    columns: list[Floats | None]

    @property
    def nanos(self) -> int | None:
        return NANOS.get(self.time.unit)

    @property
    def zoned(self) -> bool:
        return self.time.zone is not None


@dataclass
class Settings:
    """All else that `_core.build_panel` takes. `zone` and `freq` serve only to find a `grid`."""

    names: list[str]
    targets: tuple[str, ...]
    predictors: tuple[Predictor, ...]
    holiday: int | None
    id_candidates: str
    grid: _core.Grid | None
    zone: str | None
    freq: str | None
    aggregate: str | None
    missing_rows: str | None
    end: int | None
    horizon: str | None
    gap: str | None
    needs_steps: bool
    skip: bool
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
        id_candidates=listed([*(each.name for each in roles.predictors if each.categories), *roles.left_out], 6),
        grid=roles.grid if isinstance(roles, Layout) else None,
        zone=zone,
        freq=span_text(options.freq),
        aggregate=options.aggregate,
        missing_rows=options.missing_rows,
        end=end,
        horizon=span_text(options.horizon),
        gap=span_text(options.gap),
        needs_steps=options.needs_horizon,
        skip=options.on_error == "skip",
    )


def read_data(frame: Frame, roles: Roles, options: TableOptions) -> tuple[Arrays, Ids]:
    like = roles.time_type if isinstance(roles, Layout) else None
    require_columns(frame, [*roles.ids, *roles.targets], "which the first table had", "data")
    if like is not None and any(each.name not in frame.places for each in roles.predictors):
        _warn_of_strangers(frame, roles, options, "data lacks some predictors, and has columns that the fit lacked")
    ticks, time = _read_stamps(frame, roles, options, like, "data")
    ids, codes = read_ids(frame, roles.ids) if roles.ids else (Ids(()), None)
    targets = [read_numbers(frame, name, options.on_error == "skip") for name in roles.targets]
    arrays = Arrays(frame.rows, codes, ticks, time, [*targets, *_read_predictors(frame, roles, options)])
    return arrays, _without_empty_rows(ids, arrays, targets)


def read_future(frame: Frame, roles: Roles, options: TableOptions, ids: Ids, like: TimeType) -> Arrays:
    """A table with no id column holds for every series. Any targets in it are not looked at."""
    ticks, time = _read_stamps(frame, roles, options, like, "future")
    codes = None
    if any(name in frame.places for name in roles.ids):
        require_columns(frame, roles.ids, "an id", "future")
        codes = ids.match(frame, roles.ids)
    # A lone column is the stamps, whatever its name.
    if len(frame.places) > 1 or roles.time is None:
        _warn_of_strangers(frame, roles, options, "future has columns that data lacks")
    blanks: list[Floats | None] = [None] * len(roles.targets)
    return Arrays(frame.rows, codes, ticks, time, blanks + _read_predictors(frame, roles, options))


def _warn_of_strangers(frame: Frame, roles: Roles, options: TableOptions, finding: str) -> None:
    expected = {roles.time, *roles.ids, *roles.targets, *roles.left_out, *(each.name for each in roles.predictors)}
    strangers = [name for name in frame.places if name not in expected and frame.content(name) != "time"]
    if strangers and options.columns == "predictors":
        warnings.warn(f"{finding}, so nothing was learnt of them: {listed(strangers)}", TercetWarning, stacklevel=6)


def calendar_zone(data: Arrays, options: TableOptions) -> str | None:
    """The zone whose clock the calendar follows."""
    if options.tz is None:
        return data.time.zone
    if not _core.is_zone(options.tz):
        raise OptionError(f"tz='{options.tz}' is unknown: give a name such as 'Europe/Berlin', or an offset '+05:30'")
    if data.ticks is None or data.nanos is None:
        raise OptionError("tz= needs dates, but the rows have none: name a column of dates with time=")
    # Plain days are local days already, even where the clocks jump over midnight.
    day = NANOS["D"] // data.nanos
    timed = data.zoned or any((ticks[ticks != BLANK] % day).any() for ticks in (data.ticks[:100], data.ticks))
    return options.tz if timed else None


def check_clock(table: Arrays, role: str, first: TimeType, zone: str | None) -> None:
    """Refuses stamps that cannot be compared with those of the first table, which were of type `first`."""
    if bool(table.time.unit) != bool(first.unit):
        have = ("dates", "whole numbers") if table.time.unit else ("whole numbers", "dates")
        raise DataError(f"the times in {role} are {have[0]}, but the history's are {have[1]}: give both the same type")
    if table.zoned and zone is None:
        raise DataError(f"the times in {role} have a zone, but the history's have none: give both the same type")
    if not table.zoned and first.zone not in (None, zone):
        raise DataError(f"the times in {role} have no zone, so they could be in {first.zone} or {zone}: give them one")


def check_holidays(frame: Frame, roles: Roles, data: Arrays, grid: _core.Grid) -> None:
    """Refuses text whose word for an ordinary day passed for a holiday. Each series is judged alone, as in a part."""
    name = roles.holiday
    if name is None or name not in frame.places or frame.content(name) in NUMERIC:
        return
    marks = data.columns[len(roles.targets) + [each.name for each in roles.predictors].index(name)]
    series = np.zeros(data.rows, np.uint32) if data.ids is None else data.ids
    rows = np.bincount(series)
    long = rows >= _LONGER_THAN_HOLIDAYS * (grid.per_day or 1)
    if len(marked := np.flatnonzero(long & (np.bincount(series, marks) > 0.9 * rows))):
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
    return np.require(ticks, np.int64, ["C", "A"]), time if time.dayfirst is not None else replace(
        time, dayfirst=dayfirst
    )


def _read_predictors(frame: Frame, roles: Roles, options: TableOptions) -> list[Floats | None]:
    skip = options.on_error == "skip"
    return [
        read_predictor(frame, each, each.name == roles.holiday, skip) if each.name in frame.places else None
        for each in roles.predictors
    ]


def _without_empty_rows(ids: Ids, data: Arrays, targets: list[Floats]) -> Ids:
    """Rows with no id and no target, as at the foot of a spreadsheet, are not a series."""
    if data.ids is None or not all(column[-1] is None for column in ids.values):
        return ids
    last = len(ids.values[0]) - 1
    if last == 0 or not all(np.isnan(target[data.ids == last]).all() for target in targets):
        return ids
    native: Any = ids.native
    return Ids(tuple(column[:last] for column in ids.values), tuple(column[:last] for column in native))
