"""Attributes: columns that are constant within each series, such as a brand or a region. Blanks do not count."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.tables.backends.frame import Column, Ints
from tercet.tables.cells import loose_text
from tercet.tables.columns.values import category_names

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


def constant_values(column: Column, series: NDArray[np.uint32] | None, count: int) -> Constant | None:
    """The one value that each of `count` series has in a column, or None if any has two.

    `series` has that of each row. Without it, the rows hold for every series.
    """
    if column.content in ("time", "other"):
        return None
    own = np.zeros(len(column.native), np.uint32) if series is None else series
    try:
        pieces = _pieces(column.numbers, own) if column.is_numeric else _text_pieces(column, own)
        rows = _telling_rows(pieces, own, count)
    except DataError:
        return None
    if rows is None:
        return None
    if series is None:
        rows = np.full(count, rows[0])
    if (rows >= 0).all():
        native = column.take(rows)
        return Constant(column.library.to_list(native), native)
    found = iter(column.library.to_list(column.take(rows[rows >= 0])))
    values = [None if row < 0 else next(found) for row in rows.tolist()]
    return Constant(values, column.library.take_or_blank(column.native, rows))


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


def _text_pieces(column: Column, series: NDArray[np.uint32]) -> Iterator[Piece]:
    codes, values = column.distinct()
    # Stray spaces make no new value, and blank text is none.
    places: dict[str, int] = {}
    texts = category_names(values)
    numbers = np.array([*(places.setdefault(text, len(places)) if text else np.nan for text in texts), np.nan])
    return (Piece(rows, numbers[piece]) for rows, piece in _pieces(codes, series))
