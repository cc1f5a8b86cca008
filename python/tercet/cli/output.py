"""Tables for a terminal, a pipe or a file."""

from __future__ import annotations

import datetime
import io
import math
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tercet.cli.workbook import workbook
from tercet.errors import FileError, OptionError
from tercet.io import as_path, replacing
from tercet.options import listed, printable
from tercet.tables import open_table

if TYPE_CHECKING:
    import polars as pl

_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t"}
_TERMINAL_ROWS = 200
_ROWS_A_WRITE = 100_000
# A spreadsheet runs a cell that starts so as a formula, unless an apostrophe comes first.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[-+]\d+(\.\d+)?$"


def check_paths(given: Namespace) -> None:
    """Refuses, before any work, an output that cannot be written or that would replace another file of the command."""
    paths = {
        name: as_path(path)
        for name in ("file", "future", "events", "overrides", "over", "saved", "output", "report")
        if (path := vars(given).get(name)) is not None
    }
    if given.command == "update":
        del paths["saved"]
    for name in ("output", "report"):
        if (path := paths.pop(name, None)) is None:
            continue
        for other in paths.values():
            both_exist = os.path.exists(path) and os.path.exists(other)
            if os.path.samefile(path, other) if both_exist else os.path.realpath(path) == os.path.realpath(other):
                raise OptionError(f"--{name} would replace '{other}': choose another name")
        if os.path.isdir(path) or not os.path.isdir(path.parent):
            raise FileError(f"cannot write '{path}': name a file in a folder that exists")
        is_table = name == "output" and given.command not in ("fit", "update")
        if is_table and path.suffix.lower() not in (*_SEPARATORS, ".jsonl", ".parquet", ".xlsx"):
            raise OptionError(
                f"--output must end in {listed(['.csv', '.tsv', '.jsonl', '.parquet', '.xlsx'])}, not '{path.suffix}'"
            )


def write(result: Any, path: str | None, *, as_json: bool = False) -> None:
    """`as_json` is for standard output. A file's own ending says what it holds."""
    table = as_polars(result)
    if path is None:
        if as_json:
            _send(_json_lines(table))
            sys.stdout.buffer.flush()
            return None
        if sys.stdout.isatty():
            return show(as_text(table))
        for part in _csv_parts(table, ","):
            _send(part)
        return None
    target = as_path(path)
    with replacing(target) as file:
        if target.suffix.lower() == ".parquet":
            # polars would turn a failure of the disk into an error of its own.
            table.write_parquet(content := io.BytesIO())
            file.write(content.getbuffer())
        elif target.suffix.lower() == ".jsonl":
            file.write(_json_lines(table))
        elif target.suffix.lower() == ".xlsx":
            file.write(workbook(table))
        else:
            file.writelines(_csv_parts(table, _SEPARATORS[target.suffix.lower()]))


def show(text: str) -> None:
    """Prints text, even where the terminal's encoding lacks some of its letters."""
    _send(f"{text}\n".encode(sys.stdout.encoding or "utf-8", "replace"))


def _send(content: bytes) -> None:
    """Unbuffered output may take only a part, as when the disk fills. It is the next write that then fails."""
    rest = memoryview(content)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]


def as_polars(result: Any) -> pl.DataFrame:
    """A model that was fitted in Python, on another kind of table, answers in that kind."""
    import polars as pl
    import polars.selectors as cs

    if open_table(result).kind == "pandas":
        periods = [name for name, dtype in result.dtypes.items() if str(dtype).startswith("period")]
        plain = result.astype(dict.fromkeys(periods, str)).astype(object)
        result = plain.where(result.notna(), None).to_dict("list")
    return pl.DataFrame(result, strict=False).with_columns(cs.float().fill_nan(None))


def _json_lines(table: pl.DataFrame) -> bytes:
    import polars.selectors as cs

    return table.with_columns(cs.datetime().dt.to_string("iso:strict")).write_ndjson().encode()


def _csv_parts(table: pl.DataFrame, separator: str) -> Iterator[bytes]:
    for start in range(0, max(table.height, 1), _ROWS_A_WRITE):
        yield _as_csv(table.slice(start, _ROWS_A_WRITE), separator, header=start == 0)


def _as_csv(table: pl.DataFrame, separator: str, header: bool) -> bytes:
    import polars as pl

    columns = []
    for column, name in zip(table, _defused(pl.Series(table.columns)), strict=True):
        if isinstance(column.dtype, pl.Datetime):
            column = column.dt.to_string("%F %T%.f" + "%:z" * bool(column.dtype.time_zone))
        elif column.dtype in (pl.String, pl.Categorical, pl.Enum):
            column = _defused(column.cast(pl.String))
        columns.append(column.alias(name))
    return pl.DataFrame(columns).write_csv(separator=separator, include_header=header).encode()


def _defused(texts: pl.Series) -> pl.Series:
    risky = (texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)).fill_null(False)
    return ("'" + texts).zip_with(risky, texts) if risky.any() else texts


def as_text(table: pl.DataFrame) -> str:
    """Aligned columns, with numbers rounded for reading."""
    columns = []
    for column in table.head(_TERMINAL_ROWS):
        texts = [printable(text) for text in (column.name, *cells(column))]
        align, width = str.rjust if column.dtype.is_numeric() else str.ljust, max(map(len, texts))
        columns.append([align(text, width) for text in texts])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if table.height > _TERMINAL_ROWS:
        lines.append(f"... and {table.height - _TERMINAL_ROWS:,} more rows: --output FILE.csv writes them all")
    return "\n".join(lines)


def cells(column: pl.Series) -> list[str]:
    """A column for people. Floats have four digits or more, and as many decimals as each other where they are alike."""
    values = column.to_list()
    if not column.dtype.is_float():
        whole_minutes = not any(getattr(value, "second", 0) or getattr(value, "microsecond", 0) for value in values)
        return [_cell(value, "minutes" if whole_minutes else "auto") for value in values]
    values = [value if value is not None and math.isfinite(value) else None for value in values]
    if column.name == "share":
        return ["" if value is None else f"{value:.1%}" for value in values]
    sizes = sorted(abs(value) for value in values if value) or [1.0]
    decimals = max(0, 3 - math.floor(math.log10(sizes[len(sizes) // 4])))
    alike = decimals <= 6 and sizes[0] >= 10.0 ** (1 - decimals) and sizes[-1] < 1e15
    return ["" if value is None else f"{value:,.{decimals}f}" if alike else _four_digits(value) for value in values]


def _four_digits(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0:.4g}"


def _cell(value: object, precision: str) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", precision)
    return "" if value is None else str(value)
