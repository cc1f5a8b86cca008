"""From a grid of text to a typed table."""

from __future__ import annotations

import re
from collections.abc import Callable

import polars as pl

from tercet.errors import DataError
from tercet.io import extent
from tercet.io.values import Typing

_ID_NAME = re.compile(r"(?i:(^|[ _])(id|code|key|sku|item|product|version))$|[a-z](ID|Id|Code|Key)$")
_GLANCE_ROWS = 1000


def table_of(
    grid: pl.DataFrame,
    decimal: str | None,
    default_decimal: str | None,
    native: Callable[[pl.Series], pl.DataFrame] | None = None,
) -> pl.DataFrame:
    """The table in `grid`. `native` gives a workbook's rows in their own types, which then count."""
    grid, lines = _filled_rows(grid)
    found = extent.locate(grid) if grid.height else None
    if found is None or not found.rows:
        raise DataError("there are no rows of data")
    rows = slice(found.rows.start, found.rows.stop)
    texts, lines = grid[rows].get_columns(), lines[rows]
    sources = texts
    if native:
        pairs = zip(texts, native(lines).get_columns(), strict=True)
        sources = [text if cells.dtype in (pl.String, pl.Null) else cells for text, cells in pairs]
    columns = [
        column.alias(name or "column_1")
        for place, (name, column) in enumerate(zip(found.names, sources, strict=True))
        if name or _keep_unnamed(place, texts, lines)
    ]
    typing = Typing([column for column in columns if column.dtype == pl.String], lines, decimal, default_decimal)
    typed = [_tidy(typing.typed(column)) if column.dtype == pl.String else _whole(column) for column in columns]
    typed = _with_ids(typed, columns)
    return pl.DataFrame(_with_blanks(typed[0], lines) if len(typed) == 1 and typed[0].dtype.is_numeric() else typed)


def _with_ids(typed: list[pl.Series], texts: list[pl.Series]) -> list[pl.Series]:
    """Ids such as 1.1 and 1.10 stay text, as they are one number. Among measurements, that does no harm."""
    labels = [column for column in typed if column.dtype == pl.String]

    def are_ids(numbers: pl.Series, text: pl.Series) -> bool:
        if text.dtype != pl.String or not numbers.dtype.is_float():
            return False
        # Ids repeat, and a look at the first rows spares most measurements the count of all.
        named, first = bool(_ID_NAME.search(text.name)), text.head(_GLANCE_ROWS)
        if not (named or (labels and 2 * first.n_unique() <= len(first))):
            return False
        # Zero is left out, as rounded measurements spell it both 0.0 and -0.0.
        if text.filter(numbers != 0).n_unique() == numbers.filter(numbers != 0).n_unique():
            return False
        return named or (_are_key([*labels, text]) and not _are_key([*labels, numbers]))

    return [text if are_ids(column, text) else column for column, text in zip(typed, texts, strict=True)]


def _are_key(columns: list[pl.Series]) -> bool:
    return pl.DataFrame(columns).n_unique() == len(columns[0])


def _with_blanks(column: pl.Series, lines: pl.Series) -> pl.Series:
    """In a lone column of numbers the line is the time, so an empty one is a blank, unless all lines stand apart."""
    if not (lines.diff() == 1).any():
        return column
    return column.clear(lines[-1] - lines[0] + 1).scatter(lines - lines[0], column)


def _filled_rows(grid: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The stripped cells of the rows that hold anything, and those rows' numbers in the file."""
    if not grid.width:
        return grid, pl.Series(dtype=pl.UInt32)
    grid = grid.select(pl.all().str.strip_chars()).select(pl.when(pl.all() != "").then(pl.all()).name.keep())
    filled = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return grid.filter(filled), filled.arg_true() + 1


def _keep_unnamed(place: int, texts: list[pl.Series], lines: pl.Series) -> bool:
    """An unnamed first column is an index: kept if it holds stamps or names, and dropped if it counts the rows."""
    column = texts[place]
    if column.null_count() == len(column):
        return False
    if all(earlier.null_count() == len(earlier) for earlier in texts[:place]):
        numbers = column.cast(pl.Int64, strict=False)
        return numbers.has_nulls() or numbers[0] not in (0, 1)
    row = column.is_not_null().arg_true()[0]
    raise DataError(
        f"column {place + 1} has no name, but row {lines[row]} has '{column[row][:40]}' in it: "
        "name the column, or put values that hold the separator in quotes"
    )


def _tidy(column: pl.Series) -> pl.Series:
    """Names that look the same are the same, or one series would split in two."""
    if column.dtype != pl.String or column.str.len_bytes().sum() == column.str.len_chars().sum():
        return column
    return column.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def _whole(column: pl.Series) -> pl.Series:
    """A workbook holds every number as a float, ids too."""
    if column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column
