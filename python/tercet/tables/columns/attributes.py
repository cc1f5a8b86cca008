"""Attributes: columns that are constant within each series, such as a brand or a region. Blanks do not count."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import DataError
from tercet.tables.backends.frame import Frame, Ints
from tercet.tables.cells import loose_text
from tercet.tables.columns.ids import NO_SERIES, Ids, read_ids
from tercet.tables.columns.values import NUMERIC
from tercet.tables.settings import TableOptions

# Most columns change within their first rows, so they are looked at in pieces that start small.
_FIRST_PIECE, _LARGEST_PIECE = 1 << 10, 1 << 20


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
        ahead = None if future is None else series_of_rows(future, ids, found)
        changing = {options.time, *(options.target or ()), *options.known} & data.places.keys()
        for name in data.places.keys() - changing - set(ids):
            values = constant_values(data, name, codes, len(found.names))
            if values is not None and future is not None and name in future.places:
                values = agreed(values, constant_values(future, name, ahead, len(found.names)))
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


def constant_values(frame: Frame, name: str, series: NDArray[np.uint32] | None, count: int) -> list[Any] | None:
    """The one value that each of `count` series has in a column, or None if any has two.

    `series` has that of each row. Without it, the rows hold for every series.
    """
    key = "constant", name, id(series)
    if key not in frame.memo:
        # The array is kept too, so that no other can take its address.
        frame.memo[key] = series, _constant_values(frame, name, series, count)
    values: list[Any] | None = frame.memo[key][1]
    return values if values is None else values[:count]


def agreed(values: Sequence[Any], later: Sequence[Any] | None) -> list[Any] | None:
    """The values of two tables as one list, or None if they differ for any series."""
    if later is None:
        return None
    pairs = list(zip(values, later, strict=True))
    if any(one != other and None not in (one, other) and loose_text(one) != loose_text(other) for one, other in pairs):
        return None
    return [other if one is None else one for one, other in pairs]


def _constant_values(frame: Frame, name: str, series: NDArray[np.uint32] | None, count: int) -> list[Any] | None:
    if frame.content(name) in ("time", "other"):
        return None
    try:
        rows = _telling_rows(frame, name, series, 1 if series is None else count)
    except DataError:
        return None
    if rows is None:
        return None
    found = iter(frame.to_list(frame.take(frame.column(name), rows[rows >= 0])))
    values = [None if row < 0 else next(found) for row in rows.tolist()]
    return values * count if series is None else values


def _telling_rows(frame: Frame, name: str, series: NDArray[np.uint32] | None, count: int) -> Ints | None:
    """For each series, a row that has its one value, or -1. None if any series has two."""
    rows, values = np.full(count, -1), np.full(count, np.nan)
    for first, piece in _pieces(frame, name):
        own = np.zeros(len(piece), np.uint32) if series is None else series[first : first + len(piece)]
        is_new = np.append(True, (piece[1:] != piece[:-1]) | (own[1:] != own[:-1]))
        new = np.flatnonzero(is_new & (piece == piece) & (own != NO_SERIES) & (own < count))
        own, piece = own[new], piece[new]
        unseen = rows[own] < 0
        rows[own[unseen]], values[own[unseen]] = first + new[unseen], piece[unseen]
        if (values[own] != piece).any():
            return None
    return rows


def _pieces(frame: Frame, name: str) -> Iterator[tuple[int, NDArray[Any]]]:
    """A column as numbers that are equal where its values are, with NaN for blanks: each piece after its first row."""
    if frame.content(name) in NUMERIC:
        numbers, of_code = frame.compact_numbers(name), None
    else:
        numbers, values = frame.distinct(name)
        places: dict[str, int] = {}
        texts = (value.strip() if isinstance(value, str) else loose_text(value) for value in values)
        of_code = np.array([*(places.setdefault(text, len(places)) if text else np.nan for text in texts), np.nan])
    first, size = 0, _FIRST_PIECE
    while first < frame.rows:
        piece = numbers[first : first + size]
        yield first, piece if of_code is None else of_code[piece]
        first, size = first + size, min(8 * size, _LARGEST_PIECE)
