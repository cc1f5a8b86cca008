"""A table as an Excel workbook."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from tercet.errors import LimitError

if TYPE_CHECKING:
    import polars as pl

# Those of a sheet, below its header, and the letters of a cell.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_FIRST_YEAR = 1901
_WIDEST_COLUMN = 40


def workbook(table: pl.DataFrame) -> bytes:
    """Text is written as text, so no cell is ever a formula, a link or a number."""
    import polars as pl
    import xlsxwriter

    if table.height > _MOST_ROWS or table.width > _MOST_COLUMNS:
        raise LimitError(
            f"the result has {table.height:,} rows, and a sheet holds {_MOST_ROWS:,}: write .csv or .parquet"
        )
    columns = [_for_excel(column) for column in table]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(columns):
            sheet.write_string(0, place, column.name, bold)
            write, style = sheet.write_number, None
            if column.dtype == pl.String:
                write = sheet.write_string
            elif column.dtype == pl.Boolean:
                write = sheet.write_boolean
            elif column.dtype.is_temporal():
                pattern = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
                write, style = sheet.write_datetime, book.add_format({"num_format": pattern})
            for row, value in enumerate(column.to_list(), 1):
                if value is not None:
                    write(row, place, value, style)
            texts = [column.name, *map(str, column.head(100).to_list())]
            sheet.set_column(place, place, min(max(map(len, texts)) + 2, _WIDEST_COLUMN))
    return content.getvalue()


def _for_excel(column: pl.Series) -> pl.Series:
    """What Excel cannot hold becomes text: zones, early dates, and whole numbers of over 15 digits."""
    import polars as pl

    if column.dtype in (pl.Date, pl.Datetime):
        zone = getattr(column.dtype, "time_zone", None)
        if zone or (column.dt.year() < _FIRST_YEAR).any():
            return column.dt.to_string("%F" + " %T%.f" * (column.dtype != pl.Date) + "%:z" * bool(zone))
        return column
    if column.dtype == pl.Boolean or column.dtype.is_float():
        return column
    if column.dtype.is_integer() and not (column.cast(pl.Float64).abs() >= 1e15).any():
        return column
    texts = column.cast(pl.String)
    if (texts.str.len_chars() > _LONGEST_TEXT).any():
        raise LimitError(f"column '{column.name}' has text of over {_LONGEST_TEXT:,} letters: write .csv or .parquet")
    return texts
