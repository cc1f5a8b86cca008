"""A workbook's sheet as a grid of cells."""

from __future__ import annotations

import datetime
import logging

import fastexcel
import polars as pl

from tercet.errors import DataError, OptionError

# fastexcel logs each empty column, and Python prints what no handler takes.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

# Filling down `=A2+1/24` drifts by 2 ms in 10,000 rows.
_DRIFT = datetime.timedelta(milliseconds=5)
_DRIFT_ROWS = 10_000


class Sheet:
    def __init__(self, content: bytes, name: str | None) -> None:
        """The sheet `name`, or the first that is not empty."""
        try:
            self._book = fastexcel.read_excel(content)
            names = self._book.sheet_names
            if name is not None and name not in names:
                raise OptionError(f"there is no sheet {name!r}: choose from {', '.join(map(repr, names))}")
            for self._name in names if name is None else [name]:
                self.text = self._book.load_sheet(self._name, header_row=None, skip_rows=0, dtypes="string").to_polars()
                if self.text.height:
                    break
        except fastexcel.FastExcelError as error:
            raise DataError(f"this is not a workbook that can be opened ({str(error).splitlines()[0]})") from error

    def typed(self, lines: pl.Series) -> pl.DataFrame:
        """These rows, counted from 1, in the workbook's own types: as text, its numbers are rounded."""
        first, count = lines[0] - 1, lines[-1] - lines[0] + 1
        sheet = self._book.load_sheet(
            self._name, header_row=None, skip_rows=first, n_rows=count, schema_sample_rows=None
        )
        return pl.DataFrame(list(map(_without_drift, sheet.to_polars()[lines - lines[0]].get_columns())))


def _without_drift(column: pl.Series) -> pl.Series:
    """A workbook's stamps are floats, so those that were added up miss their seconds by a little."""
    if column.dtype != pl.Datetime:
        return column
    rounded = column.dt.round("1s")
    near = ((column - rounded).abs() <= _DRIFT * (1 + len(column) // _DRIFT_ROWS)).all()
    # Readings within one second are milliseconds apart on purpose.
    return rounded if near and rounded.n_unique() > 1 else column
