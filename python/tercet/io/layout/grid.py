"""A file's cells, and what a single cell looks like."""

import re
from dataclasses import dataclass
from typing import Self

import polars as pl

from tercet.io.layout.blanks import is_blank_word
from tercet.io.limits import check_cells

MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NUMBER = re.compile(r"[^\w=]*+\d(?:\d|[^\w=])*+([eE][-+]?\d+)?")
MONTH_WORD = rf"({'|'.join(MONTH_NAMES)})[a-z]*\.?"
DATE = re.compile(
    rf"(?i)([a-z]+,? )?(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}([ T,].*)?|\d{{4}}[-/M]\d\d?|\d\d?[-/]\d{{4}}"
    rf"|(\d+[-/. ]*)?{MONTH_WORD}[-/, ]*\d.*|\d{{4}}[- ]?([QW]\d\d?|{MONTH_WORD})|Q\d[- ]?\d{{4}})"
)
GLANCE_ROWS = 1000

Row = list[str]


@dataclass(frozen=True)
class Spelling:
    """How a file writes its numbers and dates.

    Attributes:
        decimal, dayfirst: What the user said.
        usual_decimal: The mark that the kind of file implies, for when no number settles it.
        exact_numbers: Whether true numbers stand among the text, spelled with no mark: 1.125 is `1125e-0003`.
    """

    decimal: str | None = None
    dayfirst: bool | None = None
    usual_decimal: str | None = None
    exact_numbers: bool = False

    def shown(self, texts: pl.Series) -> pl.Series:
        """Cells that stay text, with any true numbers as the sheet shows them."""
        if not self.exact_numbers:
            return texts
        exact = texts.str.contains(r"^-?[0-9]+e[-+][0-9]{4}$").arg_true()
        return (
            texts.clone().scatter(exact, texts.gather(exact).cast(pl.Float64).cast(pl.String)) if len(exact) else texts
        )


@dataclass(frozen=True)
class Grid:
    """Rows that hold anything, and their numbers in the file. Text has no spaces around it, and null for none."""

    cells: pl.DataFrame
    lines: pl.Series

    @classmethod
    def of(cls, cells: pl.DataFrame, lines: pl.Series | None = None) -> Self:
        if lines is None:
            lines = pl.int_range(1, cells.height + 1, dtype=pl.UInt32, eager=True)
        texts = [column for column in cells.iter_columns() if column.dtype == pl.String]
        check_cells(texts)
        # In a tall table, a look at each column costs less than a copy of it.
        if cells.height > GLANCE_ROWS * cells.width:
            texts = list(filter(_is_padded, texts))
        if texts:
            stripped = pl.col([column.name for column in texts]).str.strip_chars()
            cells = cells.with_columns(pl.when(stripped != "").then(stripped))
        return cls(cells, lines).without_empty_rows()

    def __len__(self) -> int:
        return self.cells.height

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.cells[rows], self.lines[rows])

    def filter(self, kept: pl.Series) -> Self:
        return type(self)(self.cells.filter(kept), self.lines.filter(kept))

    def without_empty_rows(self) -> Self:
        if not self.cells.width or not all(column.has_nulls() for column in self.cells.iter_columns()):
            return self
        return self.filter(self.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series())

    def rows(self) -> list[Row]:
        """For a few rows: each cell as text, which is empty for none."""
        return list(map(_as_text, self.cells.rows()))

    def row(self, place: int) -> Row:
        return _as_text(self.cells.row(place))


def _as_text(cells: tuple[object, ...]) -> Row:
    return ["" if cell is None else str(cell) for cell in cells]


def spellings(texts: pl.Series) -> pl.Series:
    """Every text of a column, without the repeats where it is quick to drop them."""
    first = texts.head(GLANCE_ROWS)
    if 2 * first.rle().len() <= len(first):
        texts = texts.rle().struct.field("value").alias(texts.name)
    return texts.unique() if 2 * first.n_unique() <= len(first) else texts


def _is_padded(texts: pl.Series) -> bool:
    texts = spellings(texts)
    return bool(((texts.str.strip_chars() != texts) | (texts == "")).any())


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def is_date(cell: str) -> bool:
    return bool(DATE.fullmatch(cell))


def is_header(row: Row) -> bool:
    """Whether a row has several words, and nothing else."""
    words = list(filter(None, row))
    return len(words) > 1 and not any(is_figure(word) or is_blank_word(word) for word in words)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def mostly(pattern: re.Pattern[str], rows: list[Row], column: int) -> bool:
    return 2 * sum(bool(pattern.fullmatch(row[column])) for row in rows) >= len(rows) > 0
