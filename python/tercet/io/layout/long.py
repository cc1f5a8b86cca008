"""A row for each series and a column for each time, as a long table of `unique_id`, `ds` and `y`."""

import re

import numpy as np
import polars as pl

from tercet.errors import DataError
from tercet.io.layout.across import MONTH, Across, month_number
from tercet.io.layout.split_time import clock_seconds
from tercet.io.layout.times import as_dates

_ID, _TIME, _TARGET = "unique_id", "ds", "y"


def lengthen(
    across: Across, labels: pl.DataFrame, partner: pl.Series | None, values: pl.Series, dayfirst: bool | None
) -> pl.DataFrame:
    """`values` run column by column. `labels` has the other columns of each row, but for the `partner` of the times."""
    width = len(across.times)
    height = len(values) // width
    rows = pl.Series(np.repeat(np.arange(height, dtype=np.uint32), width))
    columns = pl.Series(np.tile(np.arange(width, dtype=np.uint32), height))
    values = values.rechunk().gather(columns * height + rows)
    times = _label_times(across, dayfirst)
    if partner is None:
        table = long_table(with_series_names(labels, height), rows, times.gather(columns), values)
        is_in_order = times.is_sorted()
    else:
        stamps = _stamps(across, times.gather(columns), _partner_times(across, partner, dayfirst).gather(rows))
        table = long_table(_with_names_beside(labels, partner), rows, stamps, values)
        is_in_order = False
    if not is_in_order and _ID in table:
        series = table[_ID].unique(maintain_order=True)
        table = table.sort(
            pl.lit(table[_ID].to_physical().replace_strict(series.to_physical(), range(len(series)))), _TIME
        )
    elif not is_in_order:
        table = table.sort(_TIME)
    return _without_outer_blanks(table)


def long_table(labels: pl.DataFrame, rows: pl.Series, times: pl.Series, values: pl.Series) -> pl.DataFrame:
    """`rows` gives the row of `labels` for each value. Labels come so often that text is held as categories."""
    columns = [times.alias(_TIME), values.alias(_TARGET)]
    for label in labels.iter_columns():
        column = (label.cast(pl.Categorical) if label.dtype == pl.String else label).gather(rows)
        name = label.name
        while name in (_TIME, _TARGET) or (name != label.name and name in labels):
            name += "_"
        columns.insert(0 if name == _ID else len(columns), column.alias(name))
    return pl.DataFrame(columns)


def with_series_names(labels: pl.DataFrame, height: int) -> pl.DataFrame:
    """Each row is a series. Where no labels tell them apart, they are numbered."""
    if _ID in labels:
        return labels
    names = _names(labels, [])
    return pl.DataFrame([(pl.int_range(1, height + 1, eager=True) if names is None else names).alias(_ID), *labels])


def _with_names_beside(labels: pl.DataFrame, partner: pl.Series) -> pl.DataFrame:
    """A series has a row for each value of `partner`, so there are several only if those repeat."""
    if _ID in labels:
        return labels
    if partner.n_unique() == len(partner):
        # What differs from row to row is about the year or the day, as a total is, and not about the series.
        return pl.DataFrame([label for label in labels if label.n_unique() == 1])
    names = _names(labels, [partner])
    if names is None:
        raise DataError(f"several rows have the same '{partner.name}', and no column tells them apart: add one")
    return labels.with_columns(names.alias(_ID))


def _names(labels: pl.DataFrame, beside: list[pl.Series]) -> pl.Series | None:
    """The first label that tells the rows apart, or else the first few that do, joined by slashes."""
    usable = [label for label in labels if label.dtype == pl.String or label.dtype.is_integer()]
    varied = [label for label in usable if label.n_unique() > 1]
    texts = [[label] for label in usable if label.dtype == pl.String and not label.has_nulls()]
    for parts in (*texts, *(varied[:count] for count in range(1, len(varied) + 1))):
        names = pl.select(pl.concat_str(parts, separator="/", ignore_nulls=True)).to_series()
        if (names != "").all() and pl.DataFrame([names, *beside]).n_unique() == len(names):
            return names
    return None


def _label_times(across: Across, dayfirst: bool | None) -> pl.Series:
    """Dates; or the number of each year, month or step; or the seconds since midnight."""
    texts = pl.Series("header", across.times.values(), pl.String)
    if across.kind == "month":
        return pl.Series(map(month_number, texts))
    if across.kind == "clock":
        return clock_seconds(texts)
    if not texts.str.contains(r"^[0-9]+$").all():
        try:
            dates = as_dates(texts, dayfirst)
        except DataError as error:
            raise DataError(re.sub(r"row \d+ of column 'header'", "the header", str(error))) from None
        # Fiscal years such as 2023/24 stay text.
        return texts if dates is None else dates
    numbers = texts.cast(pl.Int64)
    if across.kind == "quarter":
        return 3 * numbers - 2
    # M4 calls the column of names V1, and the first step V2.
    return numbers - 1 if across.kind == "step" and across.times.get(1) == "2" else numbers


def _partner_times(across: Across, partner: pl.Series, dayfirst: bool | None) -> pl.Series:
    if across.kind == "clock":
        times, what = as_dates(partner, dayfirst), "a date"
    elif across.kind == "year":
        months = [month_number(cell) if MONTH.fullmatch(cell or "") else cell for cell in partner.cast(pl.String)]
        times, what = pl.Series(map(str, months)).cast(pl.Int64, strict=False), "a month"
        times = times.scatter((~times.is_between(1, 12)).arg_true(), None)
    else:
        times, what = partner.cast(pl.String).str.extract(r"^\D{0,3}([12][0-9]{3})(\D|$)").cast(pl.Int64), "a year"
    if times is None or times.has_nulls():
        cell = partner[0 if times is None else times.is_null().arg_true()[0]]
        raise DataError(f"column '{partner.name}' has {str(cell or '')[:40]!r} in place of {what}: correct that row")
    return times


def _stamps(across: Across, labels: pl.Series, partners: pl.Series) -> pl.Series:
    if across.kind == "clock":
        return (partners.cast(pl.Datetime("us")).cast(pl.Int64) + labels * 10**6).cast(pl.Datetime("us"))
    years, months = (labels, partners) if across.kind == "year" else (partners, labels)
    return pl.select(pl.date(pl.lit(years), pl.lit(months), 1)).to_series()


def _without_outer_blanks(table: pl.DataFrame) -> pl.DataFrame:
    """Series start and end where their values do: the columns before and after are there for other rows."""
    if not table[_TARGET].has_nulls():
        return table
    seen = pl.col(_TARGET).is_not_null()
    inside = (seen.cum_sum() > 0) & (seen.cum_sum(reverse=True) > 0)
    return table.filter(inside.over(_ID) if _ID in table else inside)
