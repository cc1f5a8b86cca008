"""A time that a file spreads over several columns, as one column."""

import re

import polars as pl

from tercet.io.layout.grid import MONTH_NAMES
from tercet.tables.columns.time_column import PART_OF_A_DAY

_CLOCK = r"(?i)^([0-9][0-9]?):([0-5][0-9])(?::([0-5][0-9]))? ?([ap]m)?$"
_CLOCK_NAME = re.compile(r"(?i)time|hour|heure|hora|zeit|interval|period|start|end|^(hr|he)$")
_HOUR_NAME = re.compile(r"(?i)hour([ _]?(ending|beginning))?|he|hr")
_FINER_PARTS = {"minute": 60, "second": 1}
_PART_NAMES = {
    "year": "year|yr|yyyy",
    "quarter": "quarter|qtr",
    "month": "month|mo|mon",
    "week": "week",
    "day": "day|dy",
    "day of year": "doy|yday|jday|day[ _]?of[ _]?year|julian[ _]?day",
}
_OTHER_TIME_NAME = re.compile(r"(?i)date|time|^(ds|period|step)$")
_MOST_WEEKS_IN_A_MONTH = 6
_GERMAN_MONTHS = {"mär": "3", "mai": "5", "okt": "10", "dez": "12"}
_PERIODS_IN_A_DAY = (24, 48, 96, 144, 288)


def with_calendar(table: pl.DataFrame) -> pl.DataFrame:
    """A year and its finer parts become a column `date`, if nothing else could be the time."""
    parts = {
        part: _whole(column)
        for part, names in _PART_NAMES.items()
        for column in table.iter_columns()
        if re.fullmatch(names, column.name.lower())
    }
    if "year" not in parts:
        return table
    others = [column for column in table.iter_columns() if _OTHER_TIME_NAME.search(column.name)]
    if not all(_is_decimal_date(column, parts["year"]) for column in others):
        return table
    dates = _dates(parts)
    if dates is None or dates.has_nulls() or (dates.dt.year() < 1000).any() or _is_fiscal(dates, "week" in parts):
        return table
    rest = table.drop(column.name for column in (*parts.values(), *others))
    return pl.DataFrame([dates.alias("date"), *rest])


def _whole(column: pl.Series) -> pl.Series:
    """Programs that hold every number as a float write the year 2024.0."""
    is_whole = column.dtype.is_float() and (column % 1 == 0).all()
    return column.cast(pl.Int64, strict=False) if is_whole else column


def _is_decimal_date(column: pl.Series, years: pl.Series) -> bool:
    """Whether a column only repeats the date, as 2022.125 does for February 2022."""
    return column.dtype.is_float() and years.dtype.is_integer() and bool((column - years).is_between(0, 1).all())


def _dates(parts: dict[str, pl.Series]) -> pl.Series | None:
    """Null where the parts make no date."""
    texts = {part: column.cast(pl.String) for part, column in parts.items()}
    year, day = texts["year"], texts.get("day", "1")
    if "day of year" in parts:
        return _parse(year + "-" + texts["day of year"], "%Y-%j")
    if "week" in parts and "day" not in parts:
        # Weeks that count within their month are not those of a year.
        if "month" in parts and parts["week"].n_unique() <= _MOST_WEEKS_IN_A_MONTH:
            return None
        return _parse(year + "-" + texts["week"].str.strip_chars_start("Ww") + "-1", "%G-%V-%u")
    if "month" in parts:
        return _parse(year + "-" + month_numbers(texts["month"]).cast(pl.String) + "-" + day, "%Y-%m-%d")
    if "quarter" in parts and "day" not in parts:
        months = (
            texts["quarter"]
            .str.strip_chars_start("Qq")
            .replace_strict(list("1234"), ["1", "4", "7", "10"], default=None)
        )
        return _parse(year + "-" + months + "-1", "%Y-%m-%d")
    return None


def month_numbers(texts: pl.Series) -> pl.Series:
    """Of months' numbers, or their English or German names. Null for anything else."""
    numbers = {name: str(place + 1) for place, name in enumerate(MONTH_NAMES)} | _GERMAN_MONTHS
    months = texts.str.head(3).str.to_lowercase().replace(numbers).cast(pl.Int64, strict=False)
    return months.scatter((~months.is_between(1, 12)).arg_true(), None)


def _parse(texts: pl.Series, pattern: str) -> pl.Series:
    return texts.str.to_date(pattern, strict=False)


def _is_fiscal(dates: pl.Series, are_weeks: bool) -> bool:
    """Where January follows December under one year, the years are fiscal ones, and which they are is unknown."""
    # An ISO week's Thursday tells its year.
    months = (dates.dt.offset_by("3d") if are_weeks else dates).dt.month()
    after_december = dates.diff().filter((months.shift() == 12) & (months == 1))
    return bool(len(after_december) and after_december.dt.total_days().is_between(-366, -1).all())


def with_clock(table: pl.DataFrame) -> pl.DataFrame:
    """Where the only column of days repeats, a column of hours or of times of day is the rest of the stamp."""
    dated = [column for column in table.iter_columns() if column.dtype == pl.Date]
    clocks = clock_columns(table)
    if len(dated) == 1 and not clocks:
        return _with_periods(table, dated[0])
    if len(dated) != 1 or len(clocks) != 1:
        return table
    days, clock = dated[0], clocks[0]
    # Beside ids, a column such as 08:30 may be a length of time.
    ids = [] if _CLOCK_NAME.search(clock.name) else [each for each in table.drop(clock.name) if each.dtype == pl.String]
    if pl.DataFrame([days, *ids]).n_unique() == table.height:
        return table
    seconds, used = clock * 3600 if clock.dtype.is_integer() else clock_seconds(clock), [clock.name]
    for column in table.iter_columns() if clock.dtype.is_integer() else ():
        unit = _FINER_PARTS.get(column.name.lower())
        if unit and column.dtype.is_integer() and column.is_between(0, 60).all():
            seconds, used = seconds + unit * column, [*used, column.name]
    stamps = ((days.cast(pl.Int64) * 86_400 + seconds) * 10**6).cast(pl.Datetime("us"))
    return table.with_columns(stamps).drop(used)


def _with_periods(table: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """Periods that count from 1 through every day. A day on which the clocks change has others, and needs its zone."""
    for column in table.iter_columns():
        if not (column.dtype.is_integer() and PART_OF_A_DAY.search(column.name)) or column.min() != 1:
            continue
        lasts = pl.DataFrame([days, column]).group_by(days.name).max().sort(days.name)[column.name]
        if (count := lasts[0]) in _PERIODS_IN_A_DAY and (lasts[:-1] == count).all() and lasts[-1] <= count:
            seconds = days.cast(pl.Int64) * 86_400 + (column - 1) * (86_400 // count)
            return table.with_columns((seconds * 10**6).cast(pl.Datetime("us"))).drop(column.name)
    return table


def clock_columns(table: pl.DataFrame) -> list[pl.Series]:
    """Those of hours, or of times of day in text."""
    columns = (_whole(column) if _HOUR_NAME.fullmatch(column.name) else column for column in table.iter_columns())
    return list(filter(_is_clock, columns))


def _is_clock(column: pl.Series) -> bool:
    if column.dtype.is_integer():
        return bool(_HOUR_NAME.fullmatch(column.name) and column.is_between(0, 24).all())
    return column.dtype == pl.String and all(part.str.contains(_CLOCK).all() for part in (column.head(), column))


def clock_seconds(texts: pl.Series) -> pl.Series:
    """The seconds since midnight of texts such as 13:30 or 1:30 PM."""
    *numbers, half = texts.str.extract_groups(_CLOCK).struct.unnest()
    hours, minutes, seconds = (each.cast(pl.Int64) for each in numbers)
    hours = (hours % 12 + 12 * (half.str.to_lowercase() == "pm").cast(pl.Int64)).fill_null(hours)
    return hours * 3600 + minutes * 60 + seconds.fill_null(0)
