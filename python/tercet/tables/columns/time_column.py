"""Which column is the time, and whether rows that have none can be taken in order."""

import re
from collections.abc import Container, Iterable

import numpy as np

from tercet.errors import DataError
from tercet.options import listed
from tercet.tables.backends.frame import BLANK, NANOS, Column, Floats, Frame, TimeType
from tercet.tables.columns.dates import holds_dates, holds_fiscal_years, read_time
from tercet.tables.columns.grouped import Grouped
from tercet.tables.layout import Roles

TIME_NAMES = {"date", "datetime", "time", "timestamp"}
# These are the time only if no two rows of a series share a value. Otherwise they are predictors.
_PERIOD_NAMES = {"period", "step", "year", "quarter", "month", "week", "day", "hour"}
PART_OF_A_DAY = re.compile(r"(?i)period|interval|slot|half.?hour|quarter.?hour|^(sp|hh|ptu|isp|mtu)$")
_PER_YEAR = {"quarter": 4, "month": 12, "week": 52}


def is_period(column: Column) -> bool:
    """Whether a column is the time, provided that it tells the rows of each series apart."""
    return (column.name.lower() in _PERIOD_NAMES and column.content == "integer") or holds_fiscal_years(column)


def find_time(data: Grouped, free: dict[str, Column], dated: list[str], dayfirst: bool | None) -> str | None:
    """`free` are the columns that no option names, and `dated` those of them that hold dates."""
    if "ds" in free:
        return "ds"
    if len(dated) > 1:
        # A column of dates beside one of timestamps is that timestamp's day.
        timed = [name for name in dated if _has_times_of_day(free[name], dayfirst)]
        if len(timed) != 1:
            raise DataError(f"several columns hold dates ({listed(dated)}): choose one with time=")
        return timed[0]
    if dated:
        return dated[0]
    if len(data.frame.places) == 1:
        return None
    for name, column in free.items():
        if column.content == "float":
            continue
        if name.lower() in TIME_NAMES and column.content in ("integer", "text"):
            return name
        if is_period(column) and _is_key(column, data) and _follows_years(column, free.values(), data):
            return name
        if "date" in name.lower() and column.content == "integer" and read_time(column, None)[1].kind == "digits":
            return name
    return None


def time_column(frame: Frame, name: str, left_out: Container[str], role: str) -> Column:
    """The column that stands for the time column `name`. A bare index or list of stamps has no name to go by."""
    if name not in frame.places:
        dated = [other for other in frame.places if holds_dates(frame.column(other))]
        if len(dated) == 1 and dated[0] not in left_out:
            name = dated[0]
    frame.require([name], "the time", role)
    return frame.column(name)


def check_order(data: Grouped, free: Iterable[Column]) -> None:
    """With no time column the rows are taken in order, which years, months and so on can show to be wrong."""
    if not (parts := _calendar_parts(free)):
        return
    names, series = listed(part.name for part in parts), data.series_or_zeros()
    if any(part.content != "integer" for part in parts[1:]):
        raise DataError(f"the time is spread over the columns {names}: make them into one column of dates")
    by_time = np.lexsort(np.array([*map(_counts, reversed(parts)), series]))
    if not np.array_equal(by_time, np.argsort(series, kind="stable")):
        raise DataError(f"there is no time column, and the rows are not in the order of {names}: add one of dates")


def check_unbroken(data: Grouped, roles: Roles) -> None:
    """Rows that are taken in order must skip no period. Unlike their order, only all of a series can show that."""
    if roles.time is not None:
        return
    others = (name for name in data.frame.places if name not in roles.ids and name not in roles.targets)
    parts = _calendar_parts(map(data.frame.column, others))
    if len(parts) < 2 or parts[1].content != "integer":
        return
    year, part = parts[:2]
    series, per_year = data.series_or_zeros(), _PER_YEAR[part.name.lower()]
    order = np.argsort(series, kind="stable")
    periods = _counts(year) * per_year + np.minimum(_counts(part), per_year)
    steps = np.where(np.diff(series[order]) == 0, np.diff(periods[order]), 0)
    # Steps of several periods are sound where all are alike, give or take a year's 53rd week.
    least = steps[steps > 0].min(initial=np.inf)
    if len(skips := np.flatnonzero(steps >= 2 * least)):
        raise DataError(
            f"there is no time column, and {listed([year.name, part.name])} skip some periods before row "
            f"{order[skips[0] + 1]}: make them into one column of dates"
        )


def _calendar_parts(columns: Iterable[Column]) -> list[Column]:
    """The column of years, if there is one, and those that divide a year."""
    named = {column.name.lower(): column for column in columns}
    years = (column for name, column in named.items() if name == "year" or column.is_text)
    year = next(filter(is_period, years), None)
    finer = ("month", "day") if "month" in named else ("week",) if "week" in named else ("quarter",)
    return [] if year is None else [year, *(named[name] for name in finer if name in named)]


def _counts(column: Column) -> Floats:
    if column.content == "integer":
        return column.floats()
    years = read_time(column, None, TimeType("integer"))[0]
    return np.where(years == BLANK, np.nan, years)


def _follows_years(column: Column, free: Iterable[Column], data: Grouped) -> bool:
    """Weeks or months that start again at New Year are not the time, even if none comes twice."""
    if not (parts := _calendar_parts(free)):
        return True
    series = data.series_or_zeros()
    order = np.lexsort((_counts(column), series))
    return not ((np.diff(_counts(parts[0])[order]) < 0) & (np.diff(series[order]) == 0)).any()


def _is_key(column: Column, data: Grouped) -> bool:
    return len(set(zip(column.distinct()[0].tolist(), data.series_or_zeros().tolist(), strict=True))) == data.frame.rows


def _has_times_of_day(column: Column, dayfirst: bool | None) -> bool:
    ticks, time = read_time(column, dayfirst)
    times = ticks[ticks != BLANK] % (NANOS["D"] // NANOS[time.unit])
    # Local midnights are at two times of day in UTC.
    return len(set(times[:10_000].tolist())) > (2 if time.zone else 1)
