"""Attributes: columns that are constant within each series, such as a brand or a region. Blanks do not count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.tables.backends.frame import Frame, Ints
from tercet.tables.cells import loose_text
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.values import NUMERIC, category_names
from tercet.tables.settings import TableOptions

# Most columns change within their first rows, so they are looked at in pieces that start small.
_FIRST_PIECE, _LARGEST_PIECE = 1 << 10, 1 << 20


class Constant(NamedTuple):
    """Each series' value in a column, with None for a blank; and the same in the table's own type."""

    values: list[Any]
    native: Any


class Piece(NamedTuple):
    """The rows of a column at which its value or the series changes, with a number for each value. NaN is a blank."""

    rows: Ints
    numbers: NDArray[Any]


@dataclass(frozen=True)
class Variation:
    """Which columns change within a series. That of a table in parts is the merger of theirs."""

    series: int = 0
    changing: frozenset[str] = frozenset()

    @classmethod
    def of(cls, data: Frame, future: Frame | None, ids: tuple[str, ...], options: TableOptions) -> Self:
        """`data` holds whole series, and `future` their rows ahead."""
        if not ids:
            return cls(1, frozenset(data.places))
        found, codes = read_ids(data, ids)
        ahead, count = None if future is None else series_of_rows(future, ids, found), len(found.names)
        # These have another role in any case, so they are not looked at.
        targets = options.target or ("y",)
        changing = {options.time or "ds", *targets, *options.known} & data.places.keys()
        for name in data.places.keys() - changing - set(ids):
            past = constant_values(data, name, codes, count)
            values = None if past is None else past.values
            if values is not None and future is not None and name in future.places:
                values = agreed(values, constant_values(future, name, ahead, count))
            if values is None:
                changing.add(name)
        return cls(found.count_named(), frozenset(changing))

    def merged(self, other: "Variation") -> "Variation":
        return Variation(self.series + other.series, self.changing | other.changing)

    def is_static(self, name: str) -> bool:
        """A lone series has no attributes: what was constant in it may yet change, and says nothing of others."""
        return self.series > 1 and name not in self.changing


def series_of_rows(frame: Frame, names: tuple[str, ...], ids: Ids) -> NDArray[np.uint32] | None:
    """Which of `ids` each row of another table has, or None if its rows hold for every series."""
    return ids.match(frame, names) if names and all(name in frame.places for name in names) else None


def constant_values(frame: Frame, name: str, series: NDArray[np.uint32] | None, count: int) -> Constant | None:
    """The one value that each of `count` series has in a column, or None if any has two.

    `series` has that of each row. Without it, the rows hold for every series.
    """
    key = "constant", name, id(series), count
    if key not in frame.memo:
        # The array is kept too, so that no other can take its address.
        frame.memo[key] = series, _constant_values(frame, name, series, count)
    found: Constant | None = frame.memo[key][1]
    return found


def agreed(values: list[Any], later: Constant | None) -> list[Any] | None:
    """The values of two tables as one list, or None if they differ for any series."""
    if later is None:
        return None
    if values == later.values or values.count(None) == len(values):
        return later.values
    pairs = list(zip(values, later.values, strict=True))
    if any(one != other and None not in (one, other) and loose_text(one) != loose_text(other) for one, other in pairs):
        return None
    return [other if one is None else one for one, other in pairs]


def _constant_values(frame: Frame, name: str, series: NDArray[np.uint32] | None, count: int) -> Constant | None:
    content = frame.content(name)
    if content in ("time", "other"):
        return None
    own = np.zeros(frame.rows, np.uint32) if series is None else series
    try:
        pieces = _pieces(frame.compact_numbers(name), own) if content in NUMERIC else _text_pieces(frame, name, own)
        rows = _telling_rows(pieces, own, count)
    except DataError:
        return None
    if rows is None:
        return None
    if series is None:
        rows = np.full(count, rows[0])
    column = frame.column(name)
    if (rows >= 0).all():
        native = frame.take(column, rows)
        return Constant(frame.to_list(native), native)
    found = iter(frame.to_list(frame.take(column, rows[rows >= 0])))
    return Constant([None if row < 0 else next(found) for row in rows.tolist()], frame.take_or_blank(column, rows))


def _telling_rows(pieces: Iterator[Piece], series: NDArray[np.uint32], count: int) -> Ints | None:
    """For each series, a row that has its one value, or -1. None if any series has two."""
    telling, values = np.full(count, -1), np.full(count, np.nan)
    for rows, numbers in pieces:
        own = series[rows]
        counted = (own < count) & ~np.isnan(numbers)
        rows, own, numbers = rows[counted], own[counted], numbers[counted]
        unseen = telling[own] < 0
        telling[own[unseen]], values[own[unseen]] = rows[unseen], numbers[unseen]
        if (values[own] != numbers).any():
            return None
    return telling


def _pieces(numbers: NDArray[Any], series: NDArray[np.uint32]) -> Iterator[Piece]:
    first, size = 0, _FIRST_PIECE
    while first < len(numbers):
        piece, own = numbers[first : first + size], series[first : first + size]
        is_new = np.ones(len(piece), bool)
        is_new[1:] = (piece[1:] != piece[:-1]) | (own[1:] != own[:-1])
        yield Piece(first + np.flatnonzero(is_new), piece[is_new])
        first, size = first + size, min(8 * size, _LARGEST_PIECE)


def _text_pieces(frame: Frame, name: str, series: NDArray[np.uint32]) -> Iterator[Piece]:
    codes, values = frame.distinct(name)
    # Stray spaces make no new value, and blank text is none.
    places: dict[str, int] = {}
    texts = category_names(values)
    numbers = np.array([*(places.setdefault(text, len(places)) if text else np.nan for text in texts), np.nan])
    return (Piece(rows, numbers[piece]) for rows, piece in _pieces(codes, series))
