"""Columns of text as the numbers and flags that they spell."""

from __future__ import annotations

import math
import re

import polars as pl

from tercet.errors import DataError

# Only a column of numbers, flags or dates loses these: among names, NA may be North America.
_MISSING = r"(?i)^(#?n/?a|n\.a\.|<na>|nan|nat|null|none|\?|-+|\.+|\\N|#(div/0|value|ref|num|null|name)[!?])$"
_FLAG = "(?i)^(true|false)$"
_UNITS = r"^\p{Sc}\s*|\s*[\p{Sc}%]$"
_ACCOUNTING_ZERO = r"^(\p{Sc}\s*-|-\s*\p{Sc})$"
_SPACERS = "[ \u00a0\u202f\u2009'\u2019]"
_PATTERNS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({group}\d{{2,3}})*{group}\d{{3}})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, group in ((".", f"(,|{_SPACERS})"), (",", rf"(\.|{_SPACERS})"))
}
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WHOLE = re.compile(r"[-+]?\d+")
_FRACTION = re.compile(r"[-+]?\d+([.,])\d+")
_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
_MOSTLY = 0.9
_GLANCE_ROWS, _PROBE_ROWS = 100, 1000


def without_missing(column: pl.Series) -> pl.Series:
    # No blank starts with a digit, and every cell does if the least and the greatest do.
    if all(re.match("[0-9]", str(cell)) for cell in (column.min(), column.max())):
        return column
    missing = column.str.contains(_MISSING)
    return column.clone().scatter(missing.arg_true(), None) if missing.any() else column


class Typing:
    """Types the columns of one file, which share one decimal mark."""

    def __init__(self, columns: list[pl.Series], lines: pl.Series, decimal: str | None, default: str | None) -> None:
        """`default` is the mark that the kind of file implies, for when no number settles it."""
        self._columns, self._lines, self._default = columns, lines, default
        self._stated = self._decimal = decimal

    def typed(self, column: pl.Series) -> pl.Series:
        """The column as whole numbers, numbers or flags if all its cells allow, and otherwise as it is."""
        # A look at the first cells spares the whole column the readings that cannot fit.
        first = [cell for cell in column.head(_GLANCE_ROWS).to_list() if cell is not None]
        if all(map(_WHOLE.fullmatch, first)):
            whole = column.cast(pl.Int64, strict=False)
            if whole.null_count() == column.null_count() < len(column):
                return column if _are_codes(column) else whole
        if all(map(_MONTH.fullmatch, first)) and _are_months(column):
            return column.str.replace(".", "/", literal=True)
        if (plain := self._plain_numbers(column, first)) is not None:
            return plain
        probe = without_missing(column.drop_nulls().head(_PROBE_ROWS)).drop_nulls()
        if len(probe) and _all_match(probe, _FLAG):
            spellings = without_missing(column.unique()).drop_nulls()
            flags = (spellings, spellings.str.to_lowercase() == "true")
            return column.replace_strict(*flags, default=None) if _all_match(spellings, _FLAG) else column
        if len(probe) and 2 * _numeric(_bare(probe)).sum() < len(probe):
            return column
        return self._numbers(column)

    def _plain_numbers(self, column: pl.Series, first: list[str]) -> pl.Series | None:
        """The column as numbers, if its first cells show its decimal mark and no cell has another sign."""
        fractions = (_FRACTION.fullmatch(cell) for cell in first if not re.match(_EITHER_WAY, cell))
        mark = next((found[1] for found in fractions if found), None)
        if mark is None or self._stated not in (None, mark):
            return None
        if mark == ",":
            if column.str.contains(".", literal=True).any():
                return None
            column = column.str.replace(",", ".", literal=True)
        plain = column.cast(pl.Float64, strict=False)
        if plain.null_count() > column.null_count():
            return None
        return plain.fill_nan(None) if math.isnan(plain.sum()) else plain

    def _numbers(self, column: pl.Series) -> pl.Series:
        cells = _bare(without_missing(column))
        if cells.null_count() == len(cells):
            return cells.cast(pl.Float64)
        if _all_match(cells, r"^[-+]?\d+$"):
            whole = cells.cast(pl.Int64, strict=False)
            return column if _are_codes(cells) or whole.null_count() > cells.null_count() else whole
        fits = {mark: _fits(cells, mark) for mark in self._stated or ".,"}
        marks = [mark for mark, fit in fits.items() if fit.all()]
        if not marks:
            self._refuse_stray_text(column, cells, max(fits.values(), key=pl.Series.sum))
            return column
        mark = marks[0] if len(marks) == 1 or not cells.str.contains("[.,]").any() else self._file_mark(cells)
        digits = cells.str.replace_all(f"{_SPACERS}|[{'.' if mark == ',' else ','}]", "").str.replace(",", ".")
        return digits.cast(pl.Int64 if _all_match(digits, r"^[-+]?\d{1,18}$") else pl.Float64)

    def _file_mark(self, ambiguous: pl.Series) -> str:
        """The decimal mark that the file's other columns show."""
        if self._decimal is None:
            shown = {_only_mark(_bare(without_missing(column.head(_PROBE_ROWS)))) for column in self._columns} - {None}
            self._decimal = shown.pop() if len(shown) == 1 else self._default
        if self._decimal is None:
            row = ambiguous.str.contains("[.,]").arg_true()[0]
            raise DataError(
                f"'{ambiguous[row]}' in column '{ambiguous.name}', row {self._lines[row]}, may have a decimal mark "
                "or a thousands separator: pass decimal='.' or decimal=','"
            )
        return self._decimal

    def _refuse_stray_text(self, column: pl.Series, cells: pl.Series, fit: pl.Series) -> None:
        """A column of numbers with a few words in it must not pass for categories. Ids may mix digits and letters."""
        if fit.sum() >= _MOSTLY * fit.count() and cells.filter(fit).str.contains(r"\D").any():
            row = (~fit).arg_true()[0]
            raise DataError(
                f"column '{column.name}' holds numbers, but row {self._lines[row]} has '{column[row][:40]}': "
                "correct or empty that cell"
            )


def _all_match(cells: pl.Series, pattern: str) -> bool:
    return all(part.str.contains(pattern).all() for part in (cells.head(_PROBE_ROWS), cells))


def _are_codes(cells: pl.Series) -> bool:
    """Whether the zeros in front matter, as in postcodes. Hours and months are padded too, but to two digits."""
    return bool((cells.str.starts_with("0") & (cells.str.len_bytes() > 2)).any())


def _are_months(cells: pl.Series) -> bool:
    """Whether they are like 03.2024, which no number is."""
    return _all_match(cells, f"^{_MONTH.pattern}$") and bool(cells.str.starts_with("0").any())


def _bare(cells: pl.Series) -> pl.Series:
    """Without currency and percent signs, and with a plain minus for the typographic and the accountants'."""
    cells = cells.str.replace(_ACCOUNTING_ZERO, "0")
    signed = cells.str.replace(r"^(?:\p{Sc}\s*)?\((.*\d.*)\)$|^−(.*)|^(.*\d)-$", "-$1$2$3")
    return signed.str.replace(r"^-\p{Sc}\s*", "-").str.replace_all(_UNITS, "")


def _fits(cells: pl.Series, mark: str) -> pl.Series:
    return cells.str.contains(rf"{_PATTERNS[mark]}|^[-+]?(?i:inf|infinity)$")


def _numeric(cells: pl.Series) -> pl.Series:
    return _fits(cells, ".") | _fits(cells, ",")


def _only_mark(cells: pl.Series) -> str | None:
    marks = [mark for mark in ".," if _fits(cells, mark).all()]
    return marks[0] if len(marks) == 1 else None
