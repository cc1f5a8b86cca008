"""Where the table lies in a grid of cells: under titles, above totals and notes."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from tercet.errors import DataError

_EDGE_ROWS = 100
_NUMBER = re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?i)([a-z]+,? )?(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}([ T,].*)?|\d{{4}}[-/M]\d\d?|\d\d?[-/]\d{{4}}"
    rf"|(\d+[-/. ]*)?{_MONTH}[-/, ]*\d.*|\d{{4}}[- ]?([QW]\d\d?|{_MONTH})|Q\d[- ]?\d{{4}})"
)
_TIME_NAME = re.compile(r"(?i)dat[eu]|time|day|week|month|quarter|year|period|^ds$")
_TOTAL = re.compile(r"(?i)\W*(grand total|totals?|totaal|totale|sum|summe|gesamt|average|mean)\b")

Row = list[str]


@dataclass(frozen=True)
class Extent:
    names: Row
    """One for each column of the grid; empty where the header has none."""
    rows: range


def locate(grid: pl.DataFrame) -> Extent:
    """`grid` holds stripped text, with null for an empty cell, and has no empty row."""
    head, tail = (
        [[cell or "" for cell in row] for row in part.rows()] for part in (grid[:_EDGE_ROWS], grid[-_EDGE_ROWS:])
    )
    anchor = _anchor(head)
    if anchor is None:
        header = max(range(len(head)), key=lambda row: _filled(head[row]))
        return Extent(_unique(head[header]), range(header + 1, len(grid)))
    column, pattern = anchor
    first = next(row for row, cells in enumerate(head) if pattern.fullmatch(cells[column]))
    end = len(grid)
    while not pattern.fullmatch(tail[-1][column]) and _is_footer(tail[-1]) and len(tail) > 1:
        end, tail = end - 1, tail[:-1]
    if first == 0:
        return Extent([f"column_{place + 1}" for place in range(grid.width)], range(end))
    header = max(range(first), key=lambda row: _as_header(head[row], column))
    # Rows of units are skipped. A row with numbers is data, even if its stamp is bad or absent.
    first = next((row for row in range(header + 1, first) if any(map(_NUMBER.fullmatch, head[row]))), first)
    return Extent(_unique(head[header]), range(first, end))


def _anchor(head: list[Row]) -> tuple[int, re.Pattern[str]] | None:
    """The column that tells rows of data from the others: the first of dates, or else of numbers."""
    body = head[len(head) // 2 :]
    for pattern in (_DATE, _NUMBER):
        for column in range(len(head[0])):
            if 2 * sum(bool(pattern.fullmatch(row[column])) for row in body) >= len(body):
                return column, pattern
    return None


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _as_header(row: Row, anchor: int) -> tuple[int, bool, bool, bool]:
    """Sorts the likeliest header last. Its first cell may be empty, above an index."""
    remark = row[0].endswith(":") or row[0].startswith(("# ", "sep="))
    all_words = bool(row[0]) and not any(map(_NUMBER.fullmatch, row))
    return _filled(row[1:]), not remark, bool(_TIME_NAME.search(row[anchor])), all_words


def _is_footer(row: Row) -> bool:
    return any(map(_TOTAL.match, row)) or not any(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell) for cell in row)


def _unique(names: Row) -> Row:
    names = [" ".join(name.split()) for name in names]
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise DataError(f"{count} columns are named '{name}': give each its own name")
    return names
