"""From a grid of cells to a typed table."""

import numpy as np
import polars as pl

from tercet.errors import DataError
from tercet.io.layout import blanks, extent, totals
from tercet.io.layout.across import Across
from tercet.io.layout.extent import Header
from tercet.io.layout.grid import GLANCE_ROWS, Grid, Spelling
from tercet.io.layout.long import lengthen
from tercet.io.layout.split_time import month_numbers
from tercet.io.layout.times import with_dates
from tercet.io.layout.values import ID_NAME, Typing
from tercet.io.limits import CELL_BYTES, Room
from tercet.tables import free_name

# For a cell that the file does not spell: a label beside each value of its row, or a blank for an empty line.
_ADDED_BYTES = 12


def table_in(grid: Grid, spelling: Spelling, room: Room) -> pl.DataFrame:
    """The table among the titles and notes of `grid`."""
    header = extent.find_header(grid)
    return table_under(header, grid[header.first_row :], spelling, room)


def table_under(header: Header, rows: Grid, spelling: Spelling, room: Room) -> pl.DataFrame:
    """`rows` are all that follow the header. Some of their columns may be typed already."""
    body = extent.body_of(header, rows)
    columns = _named_columns(header, body, spelling)
    blank = blanks.stated_blank(header.titles)
    if header.across is not None:
        values, labels = len(body) * len(header.across.times), len(columns) - len(header.across.times)
        room.check(values * max(CELL_BYTES, labels * _ADDED_BYTES), f"{values:,} values with their labels")
        return _long(header.across, columns, body.lines, spelling, blank)
    texts = list(columns.values())
    typing = Typing(texts, body.lines, spelling, blank)
    typed = _with_ids(list(map(typing.typed, texts)), texts, spelling)
    if len(typed) == 1 and typed[0].dtype.is_numeric():
        room.check(body.lines[-1] * _ADDED_BYTES, f"{body.lines[-1]:,} rows")
        return _with_blanks(typed[0], body.lines).to_frame()
    return with_dates(pl.DataFrame(typed), spelling.dayfirst)


def _named_columns(header: Header, body: Grid, spelling: Spelling) -> dict[int, pl.Series]:
    """The columns of the table, by their places in the grid."""
    names = spelling.shown(pl.Series([" ".join(name.split()) for name in header.names], dtype=pl.String))
    columns = body.cells.get_columns()
    first_named = next((place for place, name in enumerate(names) if name), 1)
    named = {}
    for place, (name, column) in enumerate(zip(names, columns, strict=False)):
        if name:
            named[place] = column.alias(name)
        elif column.count() and place >= first_named:
            row = column.is_not_null().arg_true()[0]
            raise DataError(
                f"column {place + 1} has no name, but row {body.lines[row]} has '{str(column[row])[:40]}' in it: "
                "name the column, or put values that hold the separator in quotes"
            )
        elif column.count() and not _counts_rows(column):
            named[place] = column.alias(free_name(f"column_{len(named) + 1}", names.to_list()))
    return _with_year_and_month(named, names) if header.across is None else named


def _counts_rows(column: pl.Series) -> bool:
    """Unnamed columns in front are an index: kept if they hold stamps or names, and dropped if they count the rows."""
    if column.dtype not in (pl.String, pl.Int64):
        return False
    numbers = column.cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers[0] in (0, 1)


def _with_year_and_month(columns: dict[int, pl.Series], names: pl.Series) -> dict[int, pl.Series]:
    """Names for an index of years and of their months or quarters. A year may stand only beside its first month."""
    index = [place for place, column in columns.items() if not names[place] and column.dtype == pl.String]
    if len(index) != 2 or not columns[index[0]].str.contains(r"^[12]\d{3}$").all():
        return columns
    years, parts = (columns[place] for place in index)
    part = "quarter" if parts.str.contains(r"^[Qq][1-4]$").all() else "month"
    if {"year", part} & {name.lower() for name in names} or (part == "month" and month_numbers(parts).has_nulls()):
        return columns
    return columns | {index[0]: years.forward_fill().alias("year"), index[1]: parts.alias(part)}


def _long(
    across: Across, columns: dict[int, pl.Series], lines: pl.Series, spelling: Spelling, blank: float | None
) -> pl.DataFrame:
    cells = pl.concat([columns[place].alias("y") for place in across.times])
    values = Typing([cells], pl.concat([lines] * len(across.times)), spelling, blank).measurements(cells)
    others = {place: column for place, column in columns.items() if place not in across.times}
    kept = pl.repeat(True, len(lines), eager=True)
    if across.partner is None and values.has_nulls():
        # A row with no value is no series, so it has no say in how series are named.
        kept = pl.Series(np.asarray(values.is_not_null().to_numpy().reshape(-1, len(lines)).any(axis=0)))
    if total_rows := totals.total_rows(list(others.values()), values, len(lines)):
        kept = kept.scatter(sorted(total_rows), False)
    if not kept.any():
        raise DataError("there are no rows of data")
    if not kept.all():
        values, lines = values.filter(pl.concat([kept] * len(across.times))), lines.filter(kept)
        others = {place: column.filter(kept) for place, column in others.items()}
    partner = None if across.partner is None else others.pop(across.partner)
    typing = Typing([cells, *others.values()], lines, spelling)
    first, last = min(across.times), max(across.times)
    labels = [typing.label(column) for place, column in others.items() if place < first]
    labels = [label for label in labels if not (label.dtype.is_numeric() and totals.LABEL.fullmatch(label.name))]
    # Among and after the times stand their flags and totals.
    later = [typing.label(column) for place, column in others.items() if place > last]
    labels += [label for label in later if label.dtype == pl.String and not label.str.contains(r"^\W*\d").any()]
    table = lengthen(across, pl.DataFrame(labels), partner, values, spelling.dayfirst)
    if table.is_empty():
        raise DataError("there are no rows of data")
    return table


def _with_ids(typed: list[pl.Series], texts: list[pl.Series], spelling: Spelling) -> list[pl.Series]:
    """Ids such as 1.1 and 1.10 stay text, as they are one number. Among measurements, that does no harm."""
    labels = [column for column in typed if column.dtype == pl.String or column.dtype.is_temporal()]
    pairs = zip(typed, texts, strict=True)
    return [spelling.shown(text) if _are_ids(column, text, labels) else column for column, text in pairs]


def _are_ids(numbers: pl.Series, text: pl.Series, labels: list[pl.Series]) -> bool:
    if text.dtype != pl.String or not numbers.dtype.is_float():
        return False
    # Ids repeat, and a look at the first rows spares most measurements the count of all.
    is_named, first = bool(ID_NAME.search(text.name)), text.head(GLANCE_ROWS)
    if not (is_named or (labels and 2 * first.n_unique() <= len(first))):
        return False
    # Zero is left out, as rounded measurements spell it both 0.0 and -0.0.
    if text.filter(numbers != 0).n_unique() == numbers.filter(numbers != 0).n_unique():
        return False
    return is_named or (_are_key([*labels, text]) and not _are_key([*labels, numbers]))


def _are_key(columns: list[pl.Series]) -> bool:
    return pl.DataFrame(columns).n_unique() == len(columns[0])


def _with_blanks(column: pl.Series, lines: pl.Series) -> pl.Series:
    """In a lone column of numbers the line is the time, so an empty one is a blank, unless all lines stand apart."""
    if not (lines.diff() == 1).any():
        return column
    return column.clear(lines[-1] - lines[0] + 1).scatter(lines - lines[0], column)
