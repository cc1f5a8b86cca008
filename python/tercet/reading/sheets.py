"""A workbook's sheet as a grid of cells."""

from __future__ import annotations

import fastexcel
import polars as pl

from tercet.errors import DataError, OptionError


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
        return pl.DataFrame(sheet.to_polars()[lines - lines[0]])
