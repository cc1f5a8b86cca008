"""The quick way through a large text: polars types the plain columns as it reads.

A column is plain if its first rows are. One later cell that is not sends the whole file the slow way.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from tercet.io.layout import Grid, Spelling, Typing, is_code

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?(Z|\+00:00)?)?")
# polars reads a short year too, as one of the first century.
_FIRST_YEAR = 1000
_HAS_CODE = "has code"
_ROW_BYTES, _PLAIN_BYTES, _TEXT_BYTES = 32, 12, 56


@dataclass(frozen=True)
class PlainType:
    dtype: Any
    pattern: str | None = None
    """How stamps are spelled."""


def plain_types(first_rows: Grid, spelling: Spelling) -> dict[str, PlainType]:
    """The columns whose first rows polars reads just as the slow way does."""
    texts = [column for column in first_rows.cells.iter_columns() if column.count()]
    typing = Typing(texts, first_rows.lines, spelling)
    typed = [typing.typed(text, measured=False) for text in texts]
    labels = [column for column in typed if column.dtype == pl.String]
    types = {}
    for text, column in zip(texts, typed, strict=True):
        if column.dtype == pl.String:
            found = _stamp_type(text.drop_nulls())
        elif column.count() < text.count() or (column.dtype.is_float() and _may_be_ids(column, labels)):
            found = None
        elif column.dtype == pl.Boolean or text.cast(column.dtype, strict=False).equals(column):
            found = PlainType(column.dtype)
        else:
            found = None
        if found is not None:
            types[text.name] = found
    return types


def _may_be_ids(numbers: pl.Series, labels: list[pl.Series]) -> bool:
    """Only their text tells the ids 1.1 and 1.10 apart. Ids hold for many rows, or tell the rows of one date apart."""
    if not labels or 2 * numbers.n_unique() > len(numbers):
        return False
    return numbers.n_unique() == 1 or pl.DataFrame(labels).n_unique() < len(numbers)


def _stamp_type(texts: pl.Series) -> PlainType | None:
    found = _ISO.fullmatch(texts[0])
    # Others may be spelled otherwise, or be no dates at all, as 2024-01-01 may be a name.
    if found is None or texts.str.len_bytes().n_unique() > 1:
        return None
    separator, seconds, fraction, utc = found.groups()
    if separator is None:
        return PlainType(pl.Date, "%Y-%m-%d")
    pattern = f"%Y-%m-%d{separator}%H:%M" + (":%S" if seconds else "") + (f".%{len(fraction) - 1}f" if fraction else "")
    return PlainType(pl.Datetime("us", "UTC" if utc else None), pattern + (utc or ""))


def row_bytes(width: int, types: dict[str, PlainType]) -> int:
    """What a row takes until the table is whole, beside its text."""
    return _ROW_BYTES + len(types) * _PLAIN_BYTES + (width - len(types)) * _TEXT_BYTES


def scan(
    source: bytes | Path, separator: str, skipped: int, names: list[str], types: dict[str, PlainType]
) -> Grid | None:
    """The rows after `skipped` lines, or None if some cell is not of its column's type."""
    direct = {name: each.dtype for name, each in types.items() if each.dtype in (pl.Float64, pl.Boolean)}
    schema = {name: direct.get(name, pl.String) for name in names}
    columns = [_typed(name, each) for name, each in types.items() if name not in direct]
    # polars would drop the zeros in front of a code such as 00501.
    if codes := [is_code(pl.col(name)) for name, each in types.items() if each.dtype == pl.Int64]:
        columns.append(pl.any_horizontal(codes).alias(_HAS_CODE))
    try:
        rows = pl.scan_csv(source, separator=separator, has_header=False, skip_lines=skipped, schema=schema, glob=False)
        cells = rows.with_columns(columns).collect(engine="streaming")
    except (pl.exceptions.PolarsError, OSError, TypeError, ValueError):
        return None
    earliest = [cells[name].min() for name, each in types.items() if each.pattern]
    if (codes and cells.drop_in_place(_HAS_CODE).any()) or any(
        getattr(day, "year", 0) < _FIRST_YEAR for day in earliest
    ):
        return None
    with_nan = [name for name, dtype in direct.items() if dtype == pl.Float64 and math.isnan(cells[name].sum())]
    lines = pl.int_range(skipped + 1, skipped + 1 + cells.height, dtype=pl.UInt32, eager=True)
    return Grid.of(cells.with_columns(pl.col(with_nan).fill_nan(None)), lines)


def _typed(name: str, plain: PlainType) -> pl.Expr:
    column = pl.col(name)
    if plain.pattern is None:
        return column.cast(plain.dtype)
    if plain.dtype == pl.Date:
        return column.str.to_date(plain.pattern, cache=False)
    return column.str.to_datetime(plain.pattern, time_unit="us", cache=False).cast(plain.dtype)
