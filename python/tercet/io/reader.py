"""`tercet.read`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tercet import options
from tercet.errors import DataError, LimitError, OptionError
from tercet.io.paths import PathLike, as_path

if TYPE_CHECKING:
    import polars as pl


def read(
    path: PathLike,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    dayfirst: bool | None = None,
) -> pl.DataFrame:
    """Read a CSV, Excel, Parquet, Arrow, JSON or `.tsf` file, compressed or not, as a polars table for the models.

    The content tells the kind of file. Titles, empty rows and totals are dropped, numbers, flags and dates get their
    types, and times across the columns become a long table. The options are for a file that is ambiguous, and the
    error then names the one to pass. `sheet` names a workbook's sheet, a file in a zip archive or a key in JSON.
    """
    # `import tercet` does not load polars.
    from tercet.io import formats
    from tercet.io.layout import Spelling

    decimal = options.choice("decimal", decimal, (None, ".", ","))
    dayfirst = None if dayfirst is None else options.flag("dayfirst", dayfirst)
    if separator is not None and not (isinstance(separator, str) and separator in set("\t ,;:|^~")):
        raise OptionError(f"separator must be a tab, a space or one of ,;:|^~ and not {options.shown(separator)}")
    source = as_path(path)
    try:
        return formats.read(source, sheet, separator, encoding, Spelling(decimal, dayfirst))
    except (DataError, LimitError) as error:
        raise type(error)(f"in '{source}', {error}") from error.__cause__
    except MemoryError:
        raise LimitError(f"in '{source}', the table does not fit in memory: split the file") from None
