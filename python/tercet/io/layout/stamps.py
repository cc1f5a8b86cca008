"""What marks a row of a grid as one of data: a stamp of the commonest spelling, or where there is none, numbers."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

import polars as pl

from tercet.io.layout import totals
from tercet.io.layout.blanks import is_blank_word
from tercet.io.layout.grid import DATE, MONTH_WORD, NUMBER, Grid, Row, mostly

# A day and a time of day are one spelling, as some programs leave out the time at midnight.
_SPELLINGS = {
    "year": r"(1[5-9]|2[01])\d\d",
    "quarter": r"\d{4}[- ]?Q\d|Q\d[- ]?\d{4}",
    "week": r"\d{4}[- ]?W\d\d?",
    "month": rf"\d{{4}}[-/M]\d\d?|\d\d?[-/]\d{{4}}|\d{{4}}[- ]?{MONTH_WORD}|{MONTH_WORD}[-/, ]*\d{{2,4}}",
    "day": DATE.pattern.removeprefix("(?i)"),
}
_PATTERNS = {name: f"(?i)^({pattern})$" for name, pattern in _SPELLINGS.items()}
_ANY_SPELLING = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SPELLINGS.items()), re.IGNORECASE)
# As in `103.4 p`, which has a letter of status.
VALUE = re.compile(r"[^\w=]*\d([\d]|[^\w=])*( [a-z]{1,3})?")
_SAMPLED_ROWS = 100
# Notes are looked for in so many rows at each end.
_EDGE_ROWS = 1000


def spelling_of(cell: str) -> str | None:
    match = _ANY_SPELLING.fullmatch(cell)
    return None if match is None else match.lastgroup


def sample_of(rows: Grid) -> list[Row]:
    """Rows from all over a grid, but fewer from its top, where the titles are."""
    later = rows[min(len(rows), _SAMPLED_ROWS) // 2 :]
    return list(map(later.row, range(0, len(later), len(later) // _SAMPLED_ROWS + 1)))


@dataclass(frozen=True)
class Stamps:
    """The first column of dates."""

    place: int
    spelling: str

    @classmethod
    def of(cls, sample: list[Row]) -> Self | None:
        for place in range(len(sample[0])):
            counts = Counter(filter(None, (spelling_of(row[place]) for row in sample)))
            # Years alone look like any numbers.
            if 2 * counts.total() >= len(sample) and 2 * counts["year"] < counts.total():
                del counts["year"]
                return cls(place, counts.most_common(1)[0][0])
        return None

    def marks(self, row: Row) -> bool:
        """Whether it has a stamp of any spelling."""
        return spelling_of(row[self.place]) is not None

    def stretch(self, rows: Grid) -> range:
        column = rows.cells.to_series(self.place)
        if column.dtype != pl.String:
            is_own = column.is_not_null()
        elif all(spelling_of(column[row] or "") == self.spelling for row in (0, -1)):
            return range(len(rows))
        else:
            is_own = column.str.contains(_PATTERNS[self.spelling])
            for coarser in list(_PATTERNS)[: list(_PATTERNS).index(self.spelling)]:
                is_own &= ~column.str.contains(_PATTERNS[coarser])
        own = is_own.arg_true()
        return range(own[0], own[-1] + 1) if len(own) else range(0)


@dataclass(frozen=True)
class Numbers:
    """The columns of numbers, in a table whose rows have no dates."""

    places: tuple[int, ...]
    # Whether the rows are series, which may be called Total.
    are_series: bool = False

    @classmethod
    def of(cls, sample: list[Row]) -> Self | None:
        places = tuple(place for place in range(len(sample[0])) if mostly(NUMBER, sample, place))
        return cls(places) if places else None

    @property
    def place(self) -> int:
        return self.places[0]

    def marks(self, row: Row) -> bool:
        return bool(NUMBER.fullmatch(row[self.place]))

    def stretch(self, rows: Grid) -> range:
        top = range(min(len(rows), _EDGE_ROWS))
        first = next((row for row in top if not self._is_heading(rows.row(row))), 0)
        end = len(rows)
        while end > max(first, len(rows) - _EDGE_ROWS) and self._is_note(rows.row(end - 1), rows[: end - 1]):
            end -= 1
        return range(first, end)

    def _is_heading(self, row: Row) -> bool:
        """Whether it has words over the numbers, such as their units, or only the name of a section."""
        cells = [row[place] for place in self.places if place < len(row)]
        return not any(map(VALUE.fullmatch, cells if self.are_series else row)) and not any(map(is_blank_word, cells))

    def _is_note(self, row: Row, above: Grid) -> bool:
        """A footnote may have a number of its own, in front. A total has no number where the rows are counted."""
        cells = [row[place] for place in self.places if place < len(row)]
        if not any(map(VALUE.fullmatch, cells if self.are_series else row)):
            return True
        if self.are_series:
            return False
        if self.marks(row):
            return len(cells) > 1 and row[0].isdecimal() and " " in row[1] and not any(row[2:]) and 1 in self.places
        labels = [place for place, cell in enumerate(row) if totals.LABEL.match(cell)]
        # The name of a series comes in other rows too.
        return any(
            place == self.place or row[place] not in above.cells.to_series(place).cast(pl.String) for place in labels
        )
