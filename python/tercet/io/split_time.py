"""A time that a file spreads over several columns, as one column."""

from __future__ import annotations

import datetime
import re

import polars as pl

_CLOCK = r"(?i)^(\d\d?):([0-5]\d)(?::([0-5]\d))? ?([ap]m)?$"
_HOUR_NAME = re.compile(r"(?i)hour([ _]?(ending|beginning))?|he")
_FINER_PARTS = {"minute": 60, "second": 1}
_PART_NAMES = ("year", "quarter", "month", "week", "day")
_OTHER_TIME_NAME = re.compile(r"(?i)date|time|^(ds|period|step)$")
# A workbook's times of day count from this midnight, so that 24:00 lies on the day after.
_DAY_ZERO = datetime.datetime(1899, 12, 31)
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def with_calendar(table: pl.DataFrame) -> pl.DataFrame:
    """A year and its finer parts become a column `date`, if nothing else could be the time."""
    parts = {column.name.lower(): column for column in table.iter_columns() if column.name.lower() in _PART_NAMES}
    if "year" not in parts or any(map(_OTHER_TIME_NAME.search, table.columns)):
        return table
    day, pattern = parts.get("day", pl.lit(1)), "%Y-%m-%d"
    if "week" in parts and "day" not in parts:
        periods, pattern = parts["week"].cast(pl.String).str.strip_chars_start("Ww"), "%G-%V-%u"
        # Weeks that count within their month are not those of a year.
        if "month" in parts and periods.n_unique() <= 6:
            return table
    elif "month" in parts:
        names = parts["month"].cast(pl.String).str.head(3).str.to_lowercase()
        periods = names.replace(_MONTH_NAMES, [str(number) for number in range(1, 13)])
    elif "quarter" in parts and "day" not in parts:
        periods = 3 * parts["quarter"].cast(pl.String).str.strip_chars_start("Qq").cast(pl.Int64, strict=False) - 2
    else:
        return table
    text = pl.concat_str(parts["year"], periods, day, separator="-")
    dates = table.select(date=text.str.to_date(pattern, strict=False)).to_series()
    if dates.has_nulls() or (dates.dt.year() < 1000).any():
        return table
    # Where January follows December under one year, the years are fiscal ones, and which they are is unknown.
    # An ISO week's Thursday tells its year.
    months = (dates.dt.offset_by("3d") if "%V" in pattern else dates).dt.month()
    after_december = dates.diff().filter((months.shift() == 12) & (months == 1))
    if len(after_december) and after_december.dt.total_days().is_between(-366, -1).all():
        return table
    return table.drop(column.name for column in parts.values()).insert_column(0, dates)


def with_clock(table: pl.DataFrame) -> pl.DataFrame:
    """Where the only column of days repeats, a column of hours or of times of day is the rest of the stamp."""
    dated = [column for column in table.iter_columns() if column.dtype == pl.Date]
    if len(dated) != 1 or dated[0].n_unique() == table.height:
        return table
    clocks = [seconds for column in table.iter_columns() if (seconds := _seconds(column)) is not None]
    if len(clocks) != 1:
        return table
    seconds, used = dated[0].cast(pl.Int64) * 86_400 + clocks[0], [clocks[0].name]
    for column in table.iter_columns() if table[used[0]].dtype.is_integer() else ():
        unit = _FINER_PARTS.get(column.name.lower())
        if unit and column.dtype.is_integer() and column.is_between(0, 60).all():
            seconds, used = seconds + unit * column, [*used, column.name]
    return table.with_columns((seconds * 10**6).cast(pl.Datetime("us"))).drop(used)


def _seconds(column: pl.Series) -> pl.Series | None:
    if column.dtype.is_integer() and _HOUR_NAME.fullmatch(column.name):
        return column * 3600 if column.is_between(0, 24).all() else None
    if column.dtype == pl.Datetime:
        seconds = (column - _DAY_ZERO).dt.total_seconds()
        return seconds if seconds.is_between(0, 86_400).all() else seconds % 86_400
    # The format [h]:mm, which can show 24:00, also serves for lengths of time. Only the name tells them apart.
    if column.dtype == pl.Duration and (column.name.lower() == "time" or _HOUR_NAME.fullmatch(column.name)):
        return column.dt.total_seconds()
    if column.dtype != pl.String or not all(part.str.contains(_CLOCK).all() for part in (column.head(), column)):
        return None
    *numbers, half = column.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds = (each.cast(pl.Int64) for each in numbers)
    hours = (hours % 12 + 12 * (half.str.to_lowercase() == "pm").cast(pl.Int64)).fill_null(hours)
    return (hours * 3600 + minutes * 60 + seconds.fill_null(0)).alias(column.name)
