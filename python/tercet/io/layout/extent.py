"""Where the table lies in a grid of cells: under titles, above totals and notes, and beside its margin."""

import re
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from tercet.errors import DataError
from tercet.io.layout import totals
from tercet.io.layout.across import Across, times_across
from tercet.io.layout.grid import DATE, NUMBER, Grid, Row, filled, is_figure, is_header, mostly
from tercet.options import shown

_EDGE_ROWS = 100
_TIME_NAME = re.compile(r"(?i)dat[eu]|time|day|week|month|quarter|year|period|^ds$")
# As in `103.4 p`, which has a letter of status.
_VALUE = re.compile(r"\W*\d[\d\W]*( [a-z]{1,3})?")
# A header is followed by rows of data, where a note is followed by other notes.
_FEWEST_ROWS = 2


@dataclass(frozen=True)
class Anchor:
    """The column that tells rows of data from the others: the first of dates, or else of numbers."""

    place: int
    pattern: re.Pattern[str]

    def marks(self, row: Row) -> bool:
        return bool(self.pattern.fullmatch(row[self.place]))


@dataclass(frozen=True)
class Header:
    """What the top of a grid says.

    Attributes:
        names: One for each column of the grid; empty where the header has none.
        first_row: The first row of data.
        titles: The lines above the names.
    """

    names: Row
    first_row: int
    anchor: Anchor | None = None
    across: Across | None = None
    titles: list[str] = field(default_factory=list)


def find_header(grid: Grid) -> Header:
    head = grid[:_EDGE_ROWS].rows()
    if not head:
        raise DataError("there are no rows of data")
    widest = 0
    for row, cells in enumerate(head):
        # Below a row with as many names, times are data.
        names = len(set(cells) - {""})
        if names > widest and (across := times_across(cells, head[row + 1 :])):
            first = next(later for later in range(row + 1, len(head)) if not _are_units(head[later], across))
            return Header(cells, first, None, across, _titles(head[:row]))
        widest = max(widest, names)
    anchor = _anchor(head)
    if anchor is None:
        row = max(range(len(head)), key=lambda row: filled(head[row]))
        return Header(head[row], row + 1)
    first = next(row for row, cells in enumerate(head) if anchor.marks(cells))
    if first == 0:
        return Header([f"column_{place + 1}" for place in range(grid.cells.width)], 0, anchor)
    row = max(range(first), key=lambda row: _as_header(head[row], anchor.place))
    # Rows of units are skipped. A row with numbers is data, even if its stamp is bad or absent.
    first = next((later for later in range(row + 1, first) if any(map(NUMBER.fullmatch, head[later]))), first)
    return Header(head[row], first, anchor, None, _titles(head[:row]))


def header_of(names: Row, rows: Grid) -> Header:
    """The header of a format that names its columns itself."""
    return Header(names, 0, across=times_across(names, rows[:_EDGE_ROWS].rows()))


def _are_units(row: Row, across: Across) -> bool:
    cells = [row[place] for place in across.times]
    return is_header(cells) and not any(map(_VALUE.fullmatch, cells))


def _titles(rows: list[Row]) -> list[str]:
    return [" ".join(filter(None, row)) for row in rows]


def _anchor(head: list[Row]) -> Anchor | None:
    body = head[len(head) // 2 :]
    for pattern in (DATE, NUMBER):
        for place in range(len(head[0])):
            if mostly(pattern, body, place):
                return Anchor(place, pattern)
    return None


def _as_header(row: Row, anchor: int) -> tuple[int, bool, bool, bool]:
    """Sorts the likeliest header last. Its first cell may be empty, above an index."""
    is_remark = row[0].endswith(":") or row[0].startswith(("# ", "sep="))
    all_words = bool(row[0]) and not any(map(NUMBER.fullmatch, row))
    return filled(row[1:]), not is_remark, bool(_TIME_NAME.search(row[anchor])), all_words


def body_of(header: Header, rows: Grid) -> Grid:
    """The rows of data among those under the header. Columns keep their places, but for a margin."""
    rows = _without_footer(header, _without_later_headers(header, _without_margin(header, rows)))
    if not len(rows):
        raise DataError("there are no rows of data")
    _check_neighbours(header, rows)
    return rows


def _gaps(header: Header, rows: Grid) -> list[int]:
    """The places of the columns that have no name and no value."""
    columns = zip(header.names, rows.cells.iter_columns(), strict=False)
    return [place for place, (name, column) in enumerate(columns) if not name and not column.count()]


def _without_margin(header: Header, rows: Grid) -> Grid:
    """Cells beyond an empty column, under no name, are side notes or strays."""
    gap = next((place for place in _gaps(header, rows) if not any(header.names[place:])), None)
    return rows if not gap else Grid(rows.cells[:, :gap], rows.lines).without_empty_rows()


def _without_later_headers(header: Header, rows: Grid) -> Grid:
    """Files that were joined end to end repeat their header. Any other header starts a second table."""
    place = max(header.across.times) if header.across else header.anchor.place if header.anchor else None
    if place is None or place >= rows.cells.width or rows.cells.dtypes[place] != pl.String:
        return rows
    column = rows.cells.to_series(place)
    is_suspect = (column == header.names[place]) | (column.str.contains(r"^\D*$") & ~column.str.contains(r"^\W*$"))
    repeats = []
    for row in is_suspect.arg_true().head(_EDGE_ROWS * _EDGE_ROWS):
        cells = rows[row : row + 1].rows()[0]
        is_apart = row > 0 and (rows.lines[row] > rows.lines[row - 1] + 1 or filled(rows[row - 1 : row].rows()[0]) == 1)
        is_repeat = cells == header.names[: len(cells)]
        is_dated = header.anchor is not None and header.anchor.pattern is DATE
        if is_repeat and not is_apart:
            repeats.append(row)
        elif (is_repeat or is_header(cells)) and (is_apart or is_dated or cells[0] == header.names[0]):
            following = rows[row + 1 : row + 1 + _FEWEST_ROWS].rows()
            if len(following) == _FEWEST_ROWS and all(any(map(NUMBER.fullmatch, each)) for each in following):
                raise second_table(rows.lines[row], cells)
    return rows.filter(~pl.int_range(len(rows), eager=True).is_in(repeats)) if repeats else rows


def second_table(line: int, header: Row) -> DataError:
    names = shown(", ".join(filter(None, header)))
    return DataError(f"there are two tables: a second starts on row {line}, under {names}. Save each in its own file")


def _without_footer(header: Header, rows: Grid) -> Grid:
    if header.anchor is None and header.across is None:
        return rows
    tail, end = rows[-_EDGE_ROWS:].rows(), len(rows)
    while len(tail) > 1 and _is_footer(header, tail.pop(), rows[: end - 1]):
        end -= 1
    return rows[:end]


def _is_footer(header: Header, row: Row, above: Grid) -> bool:
    """Notes, and totals that have no time. Where times run across, `totals` tells totals from series."""
    if header.anchor and header.anchor.marks(row):
        return False
    if not any(is_figure(cell) or _VALUE.fullmatch(cell) for cell in row):
        return True
    labels = [place for place, cell in enumerate(row) if totals.LABEL.match(cell)]
    if header.across:
        has_values = any(row[place] for place in header.across.times)
        return header.across.partner in labels or (bool(labels) and not has_values)
    # The name of a series comes in other rows too.
    time = header.anchor.place if header.anchor else None
    return any(place == time or row[place] not in above.cells.to_series(place).cast(pl.String) for place in labels)


def _check_neighbours(header: Header, rows: Grid) -> None:
    """Refuses tables that stand side by side, each with its own dates, and names that come twice."""
    first = rows[:_FEWEST_ROWS].rows()
    for gap in _gaps(header, rows):
        dated = [place for place in range(rows.cells.width) if mostly(DATE, first, place)]
        if dated and dated[0] < gap < dated[-1]:
            raise DataError(f"there are two tables side by side, parted by column {gap + 1}. Save each in its own file")
    for name, count in Counter(" ".join(name.split()) for name in header.names if name).items():
        if count > 1:
            raise DataError(f"{count} columns are named '{name[:80]}': give each its own name")
