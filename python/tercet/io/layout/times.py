"""A file's columns of dates."""

import datetime
import re

import polars as pl

from tercet.errors import DataError
from tercet.io.layout.blanks import without_missing
from tercet.io.layout.grid import GLANCE_ROWS
from tercet.io.layout.split_time import clock_columns, with_calendar, with_clock
from tercet.options import with_row_origin
from tercet.tables import date_column, looks_like_dates

_NAMES_A_DATE = re.compile(r"(?i)([a-z]+[ _])?(date|datum|fecha|date.?time|timestamp)|week|month")
_SERIAL_DAYS = (10_000, 80_000)  # 1927 to 2119, as spreadsheets count
_SERIAL_EPOCH = 25_569


def with_dates(table: pl.DataFrame, dayfirst: bool | None) -> pl.DataFrame:
    dates, faults = [], []
    for column in table.iter_columns():
        try:
            dates.append(as_dates(column, dayfirst))
        except DataError as fault:
            faults.append((column, fault))
    found = [column for column in dates if column is not None]
    # Beside a sound column of dates, a faulty one may not matter. It stays text, and is refused if it is used.
    if faults and not found:
        column, cause = faults[0]
        if (joined := _with_times_of_day(table, column, dayfirst)) is not None:
            return joined
        raise DataError(with_row_origin(str(cause)))
    if not found:
        return with_clock(with_calendar(table))
    return with_clock(table.with_columns(found)) if len(found) == 1 else table.with_columns(found)


def _with_times_of_day(table: pl.DataFrame, days: pl.Series, dayfirst: bool | None) -> pl.DataFrame | None:
    """A few days may be regular either way round, but their hours run on through midnight in only one."""
    clocks = clock_columns(table)
    if len(clocks) != 1 or clocks[0].dtype != pl.String:
        return None
    try:
        stamps = as_dates(days + " " + clocks[0], dayfirst)
    except DataError:
        return None
    return None if stamps is None else table.with_columns(stamps).drop(clocks[0].name)


def as_dates(column: pl.Series, dayfirst: bool | None) -> pl.Series | None:
    """None for a column that holds no dates."""
    if _is_serial(column):
        return _from_serial(column)
    if column.dtype.is_temporal():
        return column
    if column.dtype != pl.String:
        return None
    if not looks_like_dates(without_missing(column.head(GLANCE_ROWS)).drop_nulls().head(5).to_list()):
        return None
    dates: pl.Series | None = date_column(without_missing(column), dayfirst)
    return dates


def days_if_midnights(stamps: pl.Series) -> pl.Series:
    return stamps.cast(pl.Date) if (stamps.dt.time() == datetime.time()).all() else stamps


def _is_serial(column: pl.Series) -> bool:
    named = _NAMES_A_DATE.fullmatch(column.name) and column.dtype.is_numeric() and column.count()
    return bool(named and column.is_between(*_SERIAL_DAYS).all())


def _from_serial(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return (column - _SERIAL_EPOCH).cast(pl.Date)
    return (((column - _SERIAL_EPOCH) * 86_400).round().cast(pl.Int64) * 10**6).cast(pl.Datetime("us"))
