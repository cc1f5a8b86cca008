"""Workbooks: the sheet that holds the data, as a table."""

import datetime
import re
import warnings
from dataclasses import replace

import polars as pl

from tercet import _core
from tercet.errors import DataError, LimitError, OptionError, TercetWarning
from tercet.io import layout
from tercet.io.formats import workbook_size
from tercet.io.formats.archives import ZIP
from tercet.io.layout import Grid, Spelling
from tercet.io.limits import CELL_BYTES, Room, most_empty_cells
from tercet.options import listed

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")

_FRONT_MATTER = re.compile(
    r"(?i)\W*(table of |workbook )?(contents?|cover|notes|read ?me|about|info(rmation)?|meta ?data|instructions"
    r"|inhalt|sommaire|[ií]ndice)([ _]?(sheet|page))?\W*"
)
_TEXT_COPIES = 8
_JUDGED_ROWS = 100
_FEWEST_ROWS = 3
# Filling down `=A2+1/24` drifts by 2 ms in 10,000 rows.
_DRIFT = datetime.timedelta(milliseconds=5)
_DRIFT_ROWS = 10_000


def read(content: bytes, name: str | None, spelling: Spelling, room: Room) -> pl.DataFrame:
    if not content.startswith(ZIP):
        workbook_size.check_xls(content, room)
    # A filled cell takes more than a byte of the file.
    empty_cells = min(most_empty_cells(len(content)), room.memory // (2 * CELL_BYTES))
    book = _core.Workbook(content, min(room.unpacked, room.memory // _TEXT_COPIES), empty_cells)
    names = [each for each, _ in book.sheets]
    if name is not None and name not in names:
        raise OptionError(f"there is no sheet {name!r}: choose from {listed(names, 30)}")
    grid = _data_sheet(book) if name is None else _sheet(book, name)
    table = layout.table_in(grid, replace(spelling, exact_numbers=True), room)
    return table.with_columns(_without_drift(column) for column in table.iter_columns() if column.dtype == pl.Datetime)


def _sheet(book: _core.Workbook, name: str) -> Grid:
    text, lines = book.sheet(name)
    cells = pl.read_csv(text, infer_schema=False) if lines else pl.DataFrame()
    return Grid.of(cells, pl.Series(lines, dtype=pl.UInt32))


def _data_sheet(book: _core.Workbook) -> Grid:
    """The first visible sheet that holds data, or else the first that holds anything."""
    names = {name for name, _ in book.sheets}
    visible = [name for name, is_visible in book.sheets if is_visible]
    fallback = None
    rest = iter(sorted(visible, key=lambda name: bool(_FRONT_MATTER.fullmatch(name))))
    for name in rest:
        grid = _sheet(book, name)
        if _holds_data(grid, names - {name}):
            if other := next((each for each in rest if _may_hold_data(book, each, names - {each})), None):
                message = f"only sheet {name!r} is read, though {other!r} holds data too: choose one of"
                warnings.warn(f"{message} {listed(visible, 30)} with sheet=", TercetWarning, stacklevel=2)
            return grid
        if fallback is None and len(grid):
            fallback = grid
    if fallback is None:
        hidden = sorted(names.difference(visible))
        raise DataError(
            "there are no rows of data" + (f" but on hidden sheets: pass sheet={hidden[0]!r}" if hidden else "")
        )
    return fallback


def _may_hold_data(book: _core.Workbook, name: str, other_sheets: set[str]) -> bool:
    """A sheet that cannot be read must not cost the one that can."""
    try:
        return not _FRONT_MATTER.fullmatch(name) and _holds_data(_sheet(book, name), other_sheets)
    except (DataError, LimitError):
        return True


def _holds_data(grid: Grid, other_sheets: set[str]) -> bool:
    """A cover has mostly words, and a table of contents names each other sheet once."""
    rows = grid[:_JUDGED_ROWS].rows()
    with_figures = [row for row in rows if any(map(layout.is_figure, row))]
    if len(with_figures) < _FEWEST_ROWS or 2 * len(with_figures) < len(rows):
        return False
    if _only_counts_rows(with_figures):
        return False
    named = [cell for row in with_figures for cell in other_sheets.intersection(row) if not layout.is_figure(cell)]
    return 2 * len(named) < len(with_figures) or len(set(named)) < len(named)


def _only_counts_rows(rows: list[list[str]]) -> bool:
    """Whether the figures are 1, 2, 3 beside words, as in a list of tables or of notes."""
    figures = [cell for row in rows for cell in row if layout.is_figure(cell)]
    has_words = any(cell and not layout.is_figure(cell) for cell in rows[0])
    return has_words and figures == [str(count + 1) for count in range(len(rows))]


def _without_drift(column: pl.Series) -> pl.Series:
    """A workbook's stamps are floats, so those that were added up miss their seconds by a little."""
    rounded = column.dt.round("1s")
    is_near = ((column - rounded).abs() <= _DRIFT * (1 + len(column) // _DRIFT_ROWS)).all()
    # Readings within one second are milliseconds apart on purpose.
    return layout.days_if_midnights(rounded) if is_near and rounded.n_unique() > 1 else column
