"""Time columns: text and whole numbers into ticks, and stamps back into the user's type."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from tercet import _core
from tercet.errors import DataError, LimitError
from tercet.options import shown
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import BLANK, NANOS, PACKED, Column, Ints, TimeType, offset_text
from tercet.tables.cells import fiscal_year, is_date, looks_like_dates, value_text, value_texts
from tercet.tables.columns.values import read_numbers
from tercet.tables.columns.weeks import WeekYears, are_weeks, week_years
from tercet.tables.columns.zones import at_offset

_DAY = NANOS["D"] // 1000
_WEEKS = "YYYYWW"
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?)?)?(?=$|Z|[+-]\d\d:\d\d$)")
# The countries that write dates with points put the day first.
_DOTTED = re.compile(r"\s*\d\d?\. ?\d\d?\. ?\d{4}")
_ISO_UNITS = {7: "M", 10: "D", 16: "m", 19: "s", 23: "ms", 26: "us"}


def holds_dates(column: Column) -> bool:
    if not column.is_text:
        return column.content == "time"
    return looks_like_dates(column.head) and not holds_fiscal_years(column)


def holds_fiscal_years(column: Column) -> bool:
    """All of a column is needed to tell, since 2001-02 alone is a month."""
    if not column.is_text or not any(map(fiscal_year, column.head)):
        return False
    texts = {text.strip() for text in value_texts(column.runs.values)} - {""}
    return all(map(fiscal_year, texts)) and (len(texts) > 1 or not is_date(*texts))


def _fiscal_ticks(column: Column) -> tuple[Ints, TimeType]:
    codes, values = column.distinct()
    years = np.array([*(fiscal_year(value) or BLANK for value in values), BLANK], np.int64)
    return years[codes], TimeType("integer", spelling="int64")


def date_column(series: Any, dayfirst: bool | None = None) -> Any | None:
    """A polars column of text as dates or datetimes, or None if it does not start with dates.

    Day-first or month-first is settled by which reading gives a regular grid, unless `dayfirst` says.
    Stamps with offsets come out in a zone that has those offsets. If none has, they are in UTC where the offsets
    vary, and else stay text.

    Raises:
        DataError: Both readings are regular, or a later value is not a date.
    """
    frame = open_table(series)
    (column,) = map(frame.column, frame.places)
    if not column.is_text or not holds_dates(column):
        return None
    ticks, time = _text_ticks(column, dayfirst)
    blank = ticks == BLANK
    ticks = np.where(blank, 0, ticks)
    if len(time.spelling) <= len("0000-00-00"):
        dates = frame.from_ticks(ticks // _DAY, TimeType("date", "D"))
    elif time.zone and time.zone[0] in "+-":
        dates = at_offset(frame.from_ticks(ticks, replace(time, zone="UTC")), time.zone)
    else:
        dates = frame.from_ticks(ticks, time)
    return dates.scatter(np.flatnonzero(blank), None).alias(series.name)


def read_time(column: Column, dayfirst: bool | None, like: TimeType | None = None) -> tuple[Ints, TimeType]:
    """A column's ticks and type. `like` is the type that an earlier table had."""
    if column.content == "time":
        return column.ticks()
    if column.is_text:
        # After a first table, a few rows are read as that was.
        numbered = like is not None and not like.unit and all(map(fiscal_year, column.head))
        if numbered or (like is None and holds_fiscal_years(column)):
            return _fiscal_ticks(column)
        if not all(re.fullmatch(r"-?\d{1,18}", value_text(value)) for value in column.head):
            return _text_ticks(column, dayfirst)
        ticks, time = _whole(read_numbers(column), column.name), TimeType("integer", spelling="int64")
    elif column.content == "integer":
        ticks, time = column.ticks()
    elif column.content == "float":
        ticks, time = _whole(column.floats(), column.name), TimeType("integer", spelling="float64")
    else:
        raise DataError(f"column '{column.name}' holds neither dates nor whole numbers: name another column with time=")
    if like is not None and not like.unit:
        return ticks, time
    return _packed_dates(ticks, like) or (ticks, time)


def _whole(values: Any, name: str) -> Ints:
    blank = np.isnan(values)
    odd = np.flatnonzero(~blank & ((values != np.floor(values)) | (np.abs(values) > 2**61)))
    if len(odd):
        raise DataError(
            f"the time column '{name}' holds {values[odd[0]]} in row {odd[0]}: convert it to dates or whole numbers"
        )
    return np.where(blank, BLANK, np.where(blank, 0, values).astype(np.int64))


def _packed_dates(numbers: Ints, like: TimeType | None) -> tuple[Ints, TimeType] | None:
    """Whole numbers such as 20240301 or 202403 as dates. Counting on from them would give 202413."""
    first = str(numbers[np.argmax(numbers != BLANK)]) if len(numbers) else ""
    earlier = like.spelling if like is not None and like.kind == "digits" else None
    spellings = list(PACKED) if earlier is None else [earlier.partition("/")[0]]
    spellings = [each for each in spellings if len(each) == len(first) and "1900" <= first[:4] < "2200"]
    if not spellings:
        return None
    distinct, rows = np.unique(numbers, return_inverse=True)
    given = distinct[distinct != BLANK]
    if len(str(given[0])) != len(str(given[-1])) or given[0] < 0:
        return None
    for spelling in spellings:
        if spelling == _WEEKS and are_weeks(given):
            years = week_years(given) if earlier is None else WeekYears.spelled(earlier)
            stamps, spelling = years.days(given) * _DAY, years.spelling
        elif len(parsed := _core.parse_dates([PACKED[spelling].format(*str(each)) for each in given], None)) > 2:
            stamps = np.asarray(parsed[0])
        else:
            continue
        blanks = np.full(len(distinct) - len(given), BLANK)
        return np.concatenate([blanks, stamps])[rows], TimeType("digits", "us", spelling=spelling)
    return None


def _packed(stamps: Ints, spelling: str) -> Ints:
    if spelling.startswith(_WEEKS):
        return WeekYears.spelled(spelling).numbers(stamps // _DAY)
    moments = stamps.view("datetime64[us]").tolist()
    if spelling == "YYYYQ":
        return np.array([10 * moment.year + (moment.month + 2) // 3 for moment in moments], np.int64)
    return np.array([int(f"{moment:%Y%m%d%H%M%S}"[: len(spelling)]) for moment in moments], np.int64)


def _text_ticks(column: Column, dayfirst: bool | None) -> tuple[Ints, TimeType]:
    codes, values = column.distinct()
    texts = value_texts(values)
    parsed = _core.parse_dates(texts, dayfirst)
    if len(parsed) == 2 and parsed[0] == "ambiguous" and _DOTTED.match(texts[parsed[1]]):
        parsed = _core.parse_dates(texts, True)
    if len(parsed) == 2:
        trouble, index = parsed
        where = f"{shown(texts[index])} in row {np.argmax(codes == index)} of column '{column.name}'"
        raise DataError(
            {
                "not a date": f"{where} is not a date: correct it, or write the dates like 2024-03-01 13:30",
                "ambiguous": f"{where} can be read with the day first or the month first, and both give regular "
                "dates: pass dayfirst=True or dayfirst=False, or write the dates like 2024-03-01",
                "no offset": f"{where} has no offset from UTC, but other rows have: write them all alike",
                "unclear zone": f"{where} ends in an abbreviation that names no single zone: write an offset such as "
                "-06:00 in its place, or remove it and pass tz=",
                "no year": f"{where} seems to be a day with no year: write the dates like 2024-03-01",
            }[trouble]
        )
    stamps, zone, has_days, has_times, dayfirst = parsed
    longest = max(texts, key=len, default="").strip()
    if iso := _ISO.match(longest):
        spelling = re.sub(r"\d", "0", iso[0]) + ("Z" if longest.endswith("Z") else "")
    else:
        spelling = "0000-00-00 00:00:00" if has_times else "0000-00-00" if has_days else "0000-00"
    return np.append(stamps, BLANK)[codes], TimeType("text", "us", zone, spelling, dayfirst)


def write_time(stamps: Ints, time: TimeType, frame: Any) -> Any:
    """Stamps from the core, in microseconds or whole numbers, as a column like the user's own."""
    if not time.unit:
        narrow = stamps.astype(time.spelling or "int64")
        return narrow if np.array_equal(narrow, stamps) else stamps
    if time.kind == "text":
        return _text(stamps, time, frame)
    if time.kind == "digits":
        distinct, rows = np.unique(stamps, return_inverse=True)
        return _packed(distinct, time.spelling)[rows]
    if time.unit == "us":
        return frame.from_ticks(stamps, time)
    if time.unit == "ns":
        if len(stamps) and np.abs(stamps).max() > 2**63 // 1000:
            raise LimitError("stamps in nanoseconds end in the year 2262: convert the time column to microseconds")
        return frame.from_ticks(stamps * 1000, time)
    ticks, rest = np.divmod(stamps, NANOS[time.unit] // 1000)
    if rest.any():
        # The grid is finer than the column's type, as a `freq=` can make it.
        return frame.from_ticks(stamps, TimeType("datetime", "us", time.zone))
    return frame.from_ticks(ticks, time)


def _text(stamps: Ints, time: TimeType, frame: Any) -> Any:
    """ISO text, as precise as the user's was, or more so where the stamps need it."""
    distinct, rows = np.unique(stamps, return_inverse=True)
    walls = distinct if time.zone is None else np.array(_core.wall_times(time.zone, distinct.tolist()), np.int64)
    moments = walls.view("datetime64[us]")
    units = [unit for length, unit in _ISO_UNITS.items() if length >= len(time.spelling.rstrip("Z")) or unit == "us"]
    unit: Any = next(unit for unit in units if (moments.astype(f"datetime64[{unit}]") == moments).all())
    separator = "T" if "T" in time.spelling else " "
    texts = [text.replace("T", separator) for text in np.datetime_as_string(moments, unit).tolist()]
    if time.zone is not None:
        offsets = [offset_text(offset) for offset in ((walls - distinct) // 10**6).tolist()]
        zulu = {"+00:00": "Z"} if time.spelling.endswith("Z") else {}
        texts = [text + zulu.get(offset, offset) for text, offset in zip(texts, offsets, strict=True)]
    return frame.take(frame.from_values(texts), rows)
