"""Columns of text as the numbers and flags that they spell."""

import math
import re
import warnings
from collections import Counter
from functools import cached_property
from typing import TypeVar

import polars as pl

from tercet.errors import DataError, TercetWarning
from tercet.io.layout.blanks import MOST_WORDS, blanked, is_blank_word, own_words, without_missing, without_published
from tercet.io.layout.grid import GLANCE_ROWS, NUMBER, Spelling, spellings
from tercet.options import listed

Texts = TypeVar("Texts", pl.Series, pl.Expr)

ID_NAME = re.compile(r"(?i:(^|[ _])(id|code|key|sku|item|product|version))$|[a-z](ID|Id|Code|Key)$")
_FLAG = "(?i)^(true|false)$"
_UNITS = r"^\p{Sc}\s*|\s*[\p{Sc}%]$"
# Eurostat marks a value as provisional, estimated and so on by letters after it.
_STATUS = " [bcdefnprsuz]{1,3}$"
_ACCOUNTING_ZERO = r"^(\p{Sc}\s*-|-\s*\p{Sc})$"
_SPACERS = "[ \u00a0\u202f\u2009'\u2019]"
_INFINITY = "^[-+]?(?i:inf|infinity)$"
# A number has either its thousands parted or an exponent.
_PATTERNS = {
    mark: f"^[-+]?(([0-9]+([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    f"|[1-9][0-9]{{0,2}}({group}[0-9]{{2,3}})*{group}[0-9]{{3}}([{mark}][0-9]*)?)$"
    for mark, group in ((".", f"(,|{_SPACERS})"), (",", rf"(\.|{_SPACERS})"))
}
# East Asian keyboards type these characters twice as wide.
_FULL_WIDTH = {chr(ord(narrow) + 0xFEE0): narrow for narrow in "0123456789.,-"}
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WHOLE = re.compile(r"[-+]?\d+")
# Its mark is the first group, and a workbook's true number has none.
_FRACTION = re.compile(r"[-+]?\d+(?:([.,])\d+|e-\d+)")
# As in a name with digits, a date or a time.
_NO_NUMBER = re.compile(r"^[A-Za-z].*\d|\d[-/:]\d")
_MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
# A column with this share of numbers is one of numbers with slips in it, and not one of categories.
_MOSTLY = 0.9
# Up to this many whole numbers may be the codes of categories.
_FEW_CODES = 10
_FIRST_CELLS = 100


class Typing:
    """Types the columns of one file, which share one decimal mark. `blank` is a number that stands for none."""

    def __init__(
        self, columns: list[pl.Series], lines: pl.Series, spelling: Spelling, blank: float | None = None
    ) -> None:
        self._texts = [column for column in columns if column.dtype == pl.String]
        self._lines, self._spelling, self._blank = lines, spelling, blank
        self._decimal = spelling.decimal

    def typed(self, column: pl.Series, measured: bool | None = None) -> pl.Series:
        """The column as whole numbers, numbers or flags if all its cells allow, and otherwise as text.

        Words count as blanks only among `measured` values. By default the values themselves show if they are.
        """
        if column.dtype == pl.String:
            column = self._from_text(column, False if ID_NAME.search(column.name) else measured)
        if column.dtype == pl.String:
            return _tidy(self._spelling.shown(column))
        if self._blank is None or not column.dtype.is_numeric():
            return column
        return blanked(column, column == self._blank)

    def measurements(self, column: pl.Series) -> pl.Series:
        """A column that must be numbers."""
        if column.str.contains(" ", literal=True).any():
            column = column.str.replace(_STATUS, "")
        typed = self.typed(column, measured=True)
        if typed.dtype != pl.String:
            return typed
        cells = _bare(without_published(without_missing(column)))
        fit = max((_fits(cells, mark) for mark in self._spelling.decimal or ".,"), key=pl.Series.sum)
        if fit.all():
            return self._parsed(cells, ".").cast(pl.Float64)
        raise self._stray_text("the columns of times hold", column, fit)

    def label(self, column: pl.Series) -> pl.Series:
        """A column that describes series. It stays text where numbers would lose a name, as 1.10 beside 1.1."""
        try:
            typed = self.typed(column, measured=False)
        except DataError:
            typed = None
        if typed is None or typed.n_unique() < without_missing(column).n_unique():
            return _tidy(self._spelling.shown(column))
        return typed

    def _from_text(self, column: pl.Series, measured: bool | None) -> pl.Series:
        # A look at the first cells spares the whole column the readings that cannot fit.
        first = column.head(_FIRST_CELLS).drop_nulls().to_list()
        if all(map(_WHOLE.fullmatch, first)):
            whole = column.cast(pl.Int64, strict=False)
            if whole.null_count() == column.null_count() < len(column):
                return column if is_code(column).any() else whole
        if all(map(_MONTH.fullmatch, first)) and _are_months(column):
            return column.str.replace(".", "/", literal=True)
        if (plain := self._plain_numbers(column, first)) is not None:
            return plain
        if first and all(map(_NO_NUMBER.search, first)):
            return column
        if (
            all(re.match(_FLAG, cell) or is_blank_word(cell) for cell in first)
            and (flags := _flags(column)) is not None
        ):
            return flags
        probe = without_published(without_missing(column.drop_nulls().head(GLANCE_ROWS))).drop_nulls()
        bare = _bare(probe)
        numbers = (_fits(bare, ".") | _fits(bare, ",")).sum()
        if 2 * numbers < len(probe) and not (
            numbers and measured is not False and bare.is_in(self._words.to_list()).any()
        ):
            return column
        return self._numbers(column, measured)

    def _plain_numbers(self, column: pl.Series, first: list[str]) -> pl.Series | None:
        """The column as numbers, if its first cells show its decimal mark and no cell has another sign."""
        fractions = (_FRACTION.fullmatch(cell) for cell in first if not _EITHER_WAY.fullmatch(cell))
        fraction = next(filter(None, fractions), None)
        if fraction is None or (fraction[1] and self._spelling.decimal not in (None, fraction[1])):
            return None
        if fraction[1] != "." and column.str.contains(".", literal=True).any():
            return None
        if fraction[1] == ",":
            column = column.str.replace(",", ".", literal=True)
        plain = column.cast(pl.Float64, strict=False)
        if plain.null_count() > column.null_count():
            return None
        return plain.fill_nan(None) if math.isnan(plain.sum()) else plain

    def _numbers(self, column: pl.Series, measured: bool | None) -> pl.Series:
        cells = without_missing(column)
        if not cells.count():
            return cells.cast(pl.Float64)
        cells = _bare(cells if measured is False else without_published(cells))
        if not cells.count():
            return column
        words = self._blank_words(cells, measured)
        cells = blanked(cells, cells.is_in(words))
        numbers = self._as_numbers(column, cells)
        if words and numbers.dtype != pl.String:
            message = f"{listed(words)} among the numbers of column '{column.name}' is read as a blank"
            warnings.warn(message, TercetWarning, stacklevel=2)
        return numbers

    def _blank_words(self, cells: pl.Series, measured: bool | None) -> list[str]:
        has_digits = _has_digits(cells)
        if measured is False or has_digits.all():
            return []
        words = cells.filter(~has_digits)
        shared = sorted(set(self._words).intersection(words.unique()))
        if not (measured or _are_measured(cells.filter(has_digits))):
            return shared
        return [*shared, *own_words(words.filter(~words.is_in(shared)))]

    @cached_property
    def _words(self) -> pl.Series:
        """The file's own words for a blank: those among the numbers of several columns, of which one is measured."""
        columns: Counter[str] = Counter()
        beside_measurements: set[str] = set()
        for column in self._texts:
            if ID_NAME.search(column.name) or not any(map(NUMBER.fullmatch, column.drop_nulls().head(GLANCE_ROWS))):
                continue
            has_digits = _has_digits(column)
            words = without_published(without_missing(column.filter(~has_digits).unique())).drop_nulls()
            if 0 < len(words) <= MOST_WORDS:
                columns.update(words)
                beside_measurements.update(words if _are_measured(column.filter(has_digits)) else ())
        return pl.Series([word for word in beside_measurements if columns[word] > 1], dtype=pl.String)

    def _as_numbers(self, column: pl.Series, cells: pl.Series) -> pl.Series:
        """`cells` are those of `column` without their blanks and units."""
        if _all_match(cells, r"^[-+]?[0-9]+$"):
            whole = cells.cast(pl.Int64, strict=False)
            return column if is_code(cells).any() or whole.null_count() > cells.null_count() else whole
        fits = {mark: _fits(cells, mark) for mark in self._spelling.decimal or ".,"}
        marks = [mark for mark, fit in fits.items() if fit.all()]
        if not marks:
            # Numbers with a few words among them must not pass for categories. Ids may mix digits and letters.
            fit = max(fits.values(), key=pl.Series.sum)
            if fit.sum() >= _MOSTLY * fit.count() and cells.filter(fit).str.contains(r"\D").any():
                raise self._stray_text(f"column '{column.name}' holds", column, fit)
            return column
        is_settled = len(marks) == 1 or not cells.str.contains("[.,]").any()
        return self._parsed(cells, marks[0] if is_settled else self._file_mark(cells))

    @staticmethod
    def _parsed(cells: pl.Series, mark: str) -> pl.Series:
        digits = cells.str.replace_all(f"{_SPACERS}|[{'.' if mark == ',' else ','}]", "").str.replace(",", ".")
        return digits.cast(pl.Int64 if _all_match(digits, r"^[-+]?[0-9]{1,18}$") else pl.Float64, strict=False)

    def _file_mark(self, ambiguous: pl.Series) -> str:
        """The decimal mark that the file's other columns show."""
        if self._decimal is None:
            shown = {_only_mark(column.head(GLANCE_ROWS)) for column in self._texts} - {None}
            self._decimal = shown.pop() if len(shown) == 1 else self._spelling.usual_decimal
        if self._decimal is None:
            row = ambiguous.str.contains("[.,]").arg_true()[0]
            raise DataError(
                f"'{ambiguous[row]}' in column '{ambiguous.name}', row {self._lines[row]}, may have a decimal mark "
                "or a thousands separator: pass decimal='.' or decimal=','"
            )
        return self._decimal

    def _stray_text(self, holder: str, column: pl.Series, fit: pl.Series) -> DataError:
        row = (~fit).arg_true()[0]
        return DataError(
            f"{holder} numbers, but row {self._lines[row]} has '{column[row][:40]}': correct or empty that cell"
        )


def is_code(cells: Texts) -> Texts:
    """Whether the zeros in front matter, as in postcodes. Hours and months are padded too, but to two digits."""
    return cells.str.starts_with("0") & (cells.str.len_bytes() > 2)


def _are_measured(numbers: pl.Series) -> bool:
    """Among whole numbers that repeat, a word is likelier an id or a category of its own."""
    return numbers.n_unique() > max(_FEW_CODES, len(numbers) / 2) or bool(numbers.str.contains("[.,e]").any())


def _has_digits(cells: pl.Series) -> pl.Series:
    return cells.str.contains(rf"\d|{_INFINITY}")


def _tidy(column: pl.Series) -> pl.Series:
    """Names that look the same are the same, or one series would split in two."""
    names = spellings(column)
    if names.str.len_bytes().sum() == names.str.len_chars().sum():
        return column
    return column.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def _all_match(cells: pl.Series, pattern: str) -> bool:
    return all(part.str.contains(pattern).all() for part in (cells.head(GLANCE_ROWS), cells))


def _flags(column: pl.Series) -> pl.Series | None:
    words = without_missing(column.unique()).drop_nulls()
    if not len(words) or not all(re.match(_FLAG, word) for word in words):
        return None
    return column.replace_strict(words, [word.lower() == "true" for word in words], default=None)


def _are_months(cells: pl.Series) -> bool:
    """Whether they are like 03.2024, which no number is."""
    return _all_match(cells, f"^{_MONTH.pattern}$") and bool(cells.str.starts_with("0").any())


def _bare(cells: pl.Series) -> pl.Series:
    """Without currency and percent signs, and with a plain minus for the typographic and the accountants'."""
    cells = cells.str.replace_many(_FULL_WIDTH).str.replace(_ACCOUNTING_ZERO, "0")
    signed = cells.str.replace(r"^(?:\p{Sc}\s*)?\((.*\d.*)\)$|^−(.*)|^(.*\d)-$", "-$1$2$3")
    return signed.str.replace(r"^-\p{Sc}\s*", "-").str.replace_all(_UNITS, "")


def _fits(cells: pl.Series, mark: str) -> pl.Series:
    return cells.str.contains(f"{_PATTERNS[mark]}|{_INFINITY}")


def _only_mark(column: pl.Series) -> str | None:
    cells = _bare(without_published(without_missing(column)))
    marks = [mark for mark in ".," if _fits(cells, mark).all()]
    return marks[0] if len(marks) == 1 else None
