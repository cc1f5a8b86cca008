"""Where the table lies in a grid of cells: the stretch of its rows of data, the header above it, and its margin."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from tercet.errors import DataError, TercetWarning
from tercet.io.layout import totals
from tercet.io.layout.across import Across, times_across
from tercet.io.layout.blanks import is_blank_word
from tercet.io.layout.grid import DATE, NUMBER, Grid, Row, filled, is_date, is_figure, is_header, mostly
from tercet.io.layout.stamps import VALUE, Numbers, Stamps, sample_of
from tercet.options import shown

_EDGE_ROWS = 100
_TIME_NAME = re.compile(r"(?i)dat[eu]|time|day|week|month|quarter|year|period|^ds$")
# A header is followed by rows of data, where a note is followed by other notes.
_FEWEST_ROWS = 2
# More rows of numbers without a stamp than this are no totals or codes, but data whose stamps are faulty.
_MOST_STRAYS = 5


@dataclass(frozen=True)
class Header:
    """What the top of a grid says.

    Attributes:
        names: One for each column of the grid; empty where the header has none.
        first_row: The row after the names.
        anchor: What tells rows of data from the others.
        titles: The lines above the names.
    """

    names: Row
    first_row: int
    anchor: Stamps | Numbers | None = None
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
            return Header(cells, row + 1, Numbers(tuple(across.times), are_series=True), across, _titles(head[:row]))
        widest = max(widest, names)
    sample = sample_of(grid)
    anchor = Stamps.of(sample) or Numbers.of(sample)
    if anchor is None:
        row = max(range(len(head)), key=lambda row: filled(head[row]))
        return Header(head[row], row + 1)
    # A title may hold a date too, as that of an export does. Rows of data come several together.
    marked = [*map(anchor.marks, head), True]
    first = next(
        (row for row in range(len(head)) if marked[row] and (marked[row + 1] or _is_full(head[row], sample))), 1
    )
    if first == 0:
        return Header([f"column_{place + 1}" for place in range(grid.cells.width)], 0, anchor)
    row = max(range(first), key=lambda row: _as_header(head[row], anchor.place))
    return Header(head[row], row + 1, anchor, None, _titles(head[:row]))


def header_of(names: Row, rows: Grid) -> Header:
    """The header of a format that names its columns itself."""
    return Header(names, 0, across=times_across(names, rows[:_EDGE_ROWS].rows()))


def _is_full(row: Row, sample: list[Row]) -> bool:
    return sum(map(is_figure, row)) >= min(sum(map(is_figure, other)) for other in sample if any(map(is_figure, other)))


def _titles(rows: list[Row]) -> list[str]:
    return [" ".join(filter(None, row)) for row in rows]


def _as_header(row: Row, anchor: int) -> tuple[int, ...]:
    """Sorts the likeliest header last. Its first cell may be empty, above an index."""
    is_remark = row[0].endswith(":") or row[0].startswith(("#", "sep=")) or any(map(is_date, row))
    all_words = bool(row[0]) and not any(map(NUMBER.fullmatch, row))
    # Over numbers, a phrase such as "All months" is likelier a total.
    names_time = bool(_TIME_NAME.search(row[anchor])) and (all_words or " " not in row[anchor])
    return filled(row[1:]), not is_remark, names_time, all_words


def first_data_row(header: Header, rows: Grid) -> int:
    """Among those under the header."""
    return 0 if header.anchor is None or not len(rows) else header.anchor.stretch(rows).start


def body_of(header: Header, rows: Grid) -> Grid:
    """The rows of data among those under the header. Columns keep their places, but for a margin."""
    rows = _without_later_headers(header, _without_margin(header, rows))
    if header.anchor is not None and header.anchor.place < rows.cells.width and len(rows):
        rows = _stretch(header, header.anchor, rows)
    if not len(rows):
        raise DataError("there are no rows of data")
    _check_neighbours(header, rows)
    return rows


def _stretch(header: Header, anchor: Stamps | Numbers, rows: Grid) -> Grid:
    stretch = anchor.stretch(rows)
    if header.across is not None and (partner := header.across.partner) is not None:
        while len(stretch) and totals.LABEL.match(str(rows.cells[stretch[-1], partner])):
            stretch = stretch[:-1]
    if isinstance(anchor, Numbers):
        return rows[stretch.start : stretch.stop]
    outside = [*_with_numbers(rows[: stretch.start], anchor), *_with_numbers(rows[stretch.stop :], anchor)]
    unstamped = [(line, row) for line, row in outside if not anchor.marks(row)]
    inside = rows[stretch.start : stretch.stop]
    strays = sum(not any(map(totals.LABEL.match, row)) for _, row in unstamped)
    if strays > _MOST_STRAYS or any(_names_a_series(row, anchor, inside) for _, row in unstamped):
        first, last = (rows.lines.search_sorted(unstamped[end][0]) for end in (0, -1))
        return rows[min(stretch.start, first) : max(stretch.stop, last + 1)]
    # A row that is called a total holds nothing that the others lack.
    if outside := [(line, row) for line, row in outside if not any(map(totals.LABEL.match, row))]:
        (line, row), more = outside[0], len(outside) - 1
        warnings.warn(
            f"the table is the rows with a {anchor.spelling} in column {anchor.place + 1}. That leaves out the numbers "
            f"in row {line} ({shown(row[anchor.place])})" + (f" and in {more:,} more" if more else ""),
            TercetWarning,
            stacklevel=2,
        )
    return inside


def _names_a_series(row: Row, stamps: Stamps, inside: Grid) -> bool:
    """Whether a row without a stamp has the id of other rows, and so is one of theirs. Totals of each id are not."""
    words = {
        place: cell
        for place, cell in enumerate(row)
        if cell and inside.cells.dtypes[place] == pl.String and not is_figure(cell) and not is_blank_word(cell)
    }
    is_known = [cell in inside.cells.to_series(place) for place, cell in words.items() if place != stamps.place]
    return not totals.LABEL.match(row[stamps.place]) and bool(is_known) and all(is_known)


def _with_numbers(rows: Grid, stamps: Stamps) -> list[tuple[int, Row]]:
    """Each with its line."""
    return [
        (line, row)
        for line, row in zip(rows.lines, rows.rows(), strict=True)
        if any(VALUE.fullmatch(cell) and not is_date(cell) for place, cell in enumerate(row) if place != stamps.place)
    ]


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
    is_suspect = (column == header.names[place]) | column.str.contains(r"^\D*[^\W\d]\D*$")
    repeats = []
    for row in is_suspect.arg_true().head(_EDGE_ROWS * _EDGE_ROWS):
        cells = rows.row(row)
        is_apart = row > 0 and (rows.lines[row] > rows.lines[row - 1] + 1 or filled(rows.row(row - 1)) == 1)
        is_repeat = cells == header.names[: len(cells)]
        is_dated = isinstance(header.anchor, Stamps)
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
