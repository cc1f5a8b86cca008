"""Tables from files as people save them. Each step imports its library only when a file needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tercet import options
from tercet.errors import DataError, OptionError
from tercet.io.paths import PathLike, as_path, reading
from tercet.tables.frame import PANDAS_INDEX

if TYPE_CHECKING:
    import polars as pl

_PARQUET, _WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(
    path: PathLike,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dayfirst: bool | None = None,
) -> pl.DataFrame:
    """Read a CSV, TSV, Parquet or Excel file as a polars table that the models take.

    The content tells the kind of file. Titles, empty rows and totals are dropped, and numbers, flags and dates get
    their types. The options are for a file that is ambiguous, and the error then names the one to pass.
    """
    decimal = options.choice("decimal", decimal, (None, ".", ","))
    dayfirst = None if dayfirst is None else options.flag("dayfirst", dayfirst)
    if separator is not None and not (isinstance(separator, str) and separator in set("\t ,;:|^~")):
        raise OptionError(f"separator must be a tab, a space or one of ,;:|^~ and not {options.shown(separator)}")
    source = as_path(path)
    with reading(source) as file:
        content = file.read()
    try:
        if content.startswith(_PARQUET):
            return _parquet(content)
        if content.startswith(_WORKBOOKS):
            return _workbook(content, sheet, decimal, dayfirst)
        return _delimited(content, separator, decimal, encoding, dayfirst)
    except DataError as error:
        raise DataError(f"in '{source}', {error}") from error.__cause__


def _parquet(content: bytes) -> pl.DataFrame:
    import polars as pl

    try:
        table = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"the Parquet data is damaged ({str(error).splitlines()[0]}): save it again") from error
    return table.drop(PANDAS_INDEX) if PANDAS_INDEX in table and table[PANDAS_INDEX].dtype.is_integer() else table


def _workbook(content: bytes, name: str | None, decimal: str | None, dayfirst: bool | None) -> pl.DataFrame:
    from tercet.io.grid import table_of
    from tercet.io.sheets import Sheet
    from tercet.io.times import with_dates

    sheet = Sheet(content, name)
    return with_dates(table_of(sheet.text, decimal, None, sheet.typed), dayfirst)


def _delimited(
    content: bytes, separator: str | None, decimal: str | None, encoding: str | None, dayfirst: bool | None
) -> pl.DataFrame:
    from tercet.io import text
    from tercet.io.grid import table_of
    from tercet.io.times import with_dates

    decoded = text.decode(content, encoding)
    separator = separator or text.sniff(decoded)
    # Where commas part the fields, the decimal mark is a point unless a number shows otherwise.
    return with_dates(table_of(text.split(decoded, separator), decimal, "." if separator == "," else None), dayfirst)
