"""Which column is the time, and whether rows that have none can be taken in order."""

import re
from collections.abc import Iterable

import numpy as np

from tercet.errors import DataError
from tercet.options import listed
from tercet.tables.backends.frame import BLANK, NANOS, Content, Floats, Frame, TimeType
from tercet.tables.cells import looks_like_dates
from tercet.tables.columns.dates import holds_fiscal_years, read_time
from tercet.tables.columns.ids import read_ids
from tercet.tables.layout import Roles
from tercet.tables.settings import TableOptions

TIME_NAMES = {"date", "datetime", "time", "timestamp"}
# These are the time only if no two rows of a series share a value. Otherwise they are predictors.
_PERIOD_NAMES = {"period", "step", "year", "quarter", "month", "week", "day", "hour"}
PART_OF_A_DAY = re.compile(r"(?i)period|interval|slot|half.?hour|quarter.?hour|^(sp|hh|ptu|isp|mtu)$")
_PER_YEAR = {"quarter": 4, "month": 12, "week": 52}


def holds_dates(frame: Frame, name: str, content: Content) -> bool:
    if content not in ("text", "category"):
        return content == "time"
    return looks_like_dates(frame.head(name)) and not holds_fiscal_years(frame, name)


def is_period(frame: Frame, name: str) -> bool:
    """Whether a column is the time, provided that it tells the rows of each series apart."""
    return (name.lower() in _PERIOD_NAMES and frame.content(name) == "integer") or holds_fiscal_years(frame, name)


def find_time(
    frame: Frame, free: dict[str, Content], dated: list[str], ids: tuple[str, ...], options: TableOptions
) -> str | None:
    if "ds" in free:
        return "ds"
    if len(dated) > 1:
        # A column of dates beside one of timestamps is that timestamp's day.
        timed = [name for name in dated if _has_times_of_day(frame, name, options)]
        if len(timed) != 1:
            raise DataError(f"several columns hold dates ({listed(dated)}): choose one with time=")
        return timed[0]
    if dated:
        return dated[0]
    for name, content in free.items() if len(frame.places) > 1 else ():
        if content == "float":
            continue
        if name.lower() in TIME_NAMES and content in ("integer", "text"):
            return name
        if is_period(frame, name) and _is_key(frame, name, ids) and _follows_years(frame, name, free, ids):
            return name
        if "date" in name.lower() and content == "integer" and read_time(frame, name, None)[1].kind == "digits":
            return name
    return None


def _calendar_parts(frame: Frame, names: Iterable[str]) -> list[str]:
    """The column of years, if there is one, and those that divide a year."""
    columns = {name.lower(): name for name in names}
    years = (name for low, name in columns.items() if low == "year" or frame.content(name) in ("text", "category"))
    year = next((name for name in years if is_period(frame, name)), None)
    finer = ("month", "day") if "month" in columns else ("week",) if "week" in columns else ("quarter",)
    return [] if year is None else [year, *(columns[name] for name in finer if name in columns)]


def _counts(frame: Frame, name: str) -> Floats:
    if frame.content(name) == "integer":
        return frame.numbers(name)
    years = read_time(frame, name, None, TimeType("integer"))[0]
    return np.where(years == BLANK, np.nan, years)


def _follows_years(frame: Frame, name: str, free: dict[str, Content], ids: tuple[str, ...]) -> bool:
    """Weeks or months that start again at New Year are not the time, even if none comes twice."""
    if not (parts := _calendar_parts(frame, free)):
        return True
    series = _series(frame, ids)
    order = np.lexsort([_counts(frame, name), series])
    return not ((np.diff(_counts(frame, parts[0])[order]) < 0) & (np.diff(series[order]) == 0)).any()


def _series(frame: Frame, ids: tuple[str, ...]) -> Floats:
    return read_ids(frame, ids)[1].astype(np.float64) if ids else np.zeros(frame.rows)


def check_order(frame: Frame, free: dict[str, Content], ids: tuple[str, ...]) -> None:
    """With no time column the rows are taken in order, which years, months and so on can show to be wrong."""
    if not (names := _calendar_parts(frame, free)):
        return
    if any(free[name] != "integer" for name in names[1:]):
        raise DataError(f"the time is spread over the columns {listed(names)}: make them into one column of dates")
    series = _series(frame, ids)
    by_time = np.lexsort([*(_counts(frame, name) for name in reversed(names)), series])
    if not np.array_equal(by_time, np.argsort(series, kind="stable")):
        raise DataError(
            f"there is no time column, and the rows are not in the order of {listed(names)}: add one of dates"
        )


def check_unbroken(frame: Frame, roles: Roles) -> None:
    """Rows that are taken in order must skip no period. Unlike their order, only all of a series can show that."""
    others = (name for name in frame.places if name not in roles.ids and name not in roles.targets)
    names = _calendar_parts(frame, others)[:2] if roles.time is None else []
    if len(names) < 2 or frame.content(names[1]) != "integer":
        return
    series, per_year = _series(frame, roles.ids), _PER_YEAR[names[1].lower()]
    order = np.argsort(series, kind="stable")
    periods = _counts(frame, names[0]) * per_year + np.minimum(_counts(frame, names[1]), per_year)
    steps = np.where(np.diff(series[order]) == 0, np.diff(periods[order]), 0)
    # Steps of several periods are sound where all are alike, give or take a year's 53rd week.
    least = steps[steps > 0].min(initial=np.inf)
    if len(skips := np.flatnonzero(steps >= 2 * least)):
        raise DataError(
            f"there is no time column, and {listed(names)} skip some periods before row {order[skips[0] + 1]}: "
            "make them into one column of dates"
        )


def _is_key(frame: Frame, name: str, ids: tuple[str, ...]) -> bool:
    return len(set(zip(*(frame.distinct(column)[0].tolist() for column in (name, *ids)), strict=True))) == frame.rows


def _has_times_of_day(frame: Frame, name: str, options: TableOptions) -> bool:
    ticks, time = read_time(frame, name, options.dayfirst)
    times = ticks[ticks != BLANK] % (NANOS["D"] // NANOS[time.unit])
    # Local midnights are at two times of day in UTC.
    return len(set(times[:10_000].tolist())) > (2 if time.zone else 1)
