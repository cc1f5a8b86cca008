"""A table's rows as plain arrays, whatever library it came from, and as a model holds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import FormatError
from tercet.limits import MAX_ROWS
from tercet.tables.backends.frame import Ints
from tercet.tables.clock import FARTHEST
from tercet.tables.columns.ids import Ids
from tercet.tables.history import packing

Mask = NDArray[np.bool_]
# For each column of categories or flags, the values that its numbers stand for.
Labels = dict[str, list[Any]]


@dataclass(frozen=True)
class Rows:
    """Nothing in it ever changes.

    Attributes:
        ids: Each row's place among a table's `Ids`.
        stamps: As the core counts them: microseconds, in UTC if there is a zone, or whole numbers.
        is_merged: The rows that stand for several, which `aggregate=` merged and which are gone.
        columns: Numbers, or places among a column's `Labels`. NaN is a blank.
    """

    ids: NDArray[np.integer[Any]]
    stamps: Ints
    is_merged: Mask
    columns: dict[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Mask | Ints) -> "Rows":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Rows(self.ids[rows], self.stamps[rows], self.is_merged[rows], columns)

    def followed_by(self, other: "Rows") -> "Rows":
        return Rows(
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.stamps, other.stamps]),
            np.concatenate([self.is_merged, other.is_merged]),
            {name: np.concatenate([values, other.columns[name]]) for name, values in self.columns.items()},
        )

    def renumbered(self, places: Iterable[int | None]) -> "Rows":
        """With each id at its new place. The rows of one that has none are dropped."""
        ids = np.array([-1 if place is None else place for place in places], np.int64)[self.ids]
        rows = Rows(ids, self.stamps, self.is_merged, self.columns)
        return rows if (ids >= 0).all() else rows.take(ids >= 0)

    def in_order(self) -> "Rows":
        return self.take(np.lexsort([self.stamps, self.ids]))

    def has_any(self, names: Iterable[str]) -> Mask:
        """The rows with a value in any of some columns."""
        found = np.zeros(len(self), bool)
        for name in names:
            found |= ~np.isnan(self.columns[name])
        return found


@dataclass(frozen=True)
class PackedRows:
    """Rows as a model holds and saves them. `outline` is plain values."""

    outline: dict[str, Any]
    content: bytes

    @classmethod
    def of(cls, rows: Rows) -> Self:
        first = int(rows.stamps[0]) if len(rows) else 0
        steps = np.diff(rows.stamps, prepend=first)
        unit = int(np.gcd.reduce(steps)) or 1
        parts, content = packing.pack([rows.ids, steps // unit, rows.is_merged, *rows.columns.values()])
        outline = {"rows": len(rows), "first": first, "unit": unit, "columns": list(rows.columns), "parts": parts}
        return cls(outline, content)

    def unpacked(self) -> Rows:
        """Anything that `of` did not make, is a `ValueError` or the like."""
        outline = self.outline
        if outline["rows"] > MAX_ROWS:
            raise ValueError("there are too many rows")
        ids, steps, is_merged, *columns = packing.unpack(outline["parts"], self.content, outline["rows"])
        stamps = int(outline["first"]) + int(outline["unit"]) * steps.cumsum(dtype=np.int64)
        return Rows(ids.astype(np.int64), stamps, is_merged > 0, dict(zip(outline["columns"], columns, strict=True)))


class Contents(NamedTuple):
    """The rows of `data`, those that are left of `future`, and the stamp up to which each late id has reported."""

    rows: Rows
    ahead: Rows
    labels: Labels
    late: dict[int, int]


@dataclass(frozen=True)
class Packed:
    """`Contents` as a model holds and saves them."""

    rows: PackedRows
    ahead: PackedRows
    labels: Labels
    late: list[tuple[int, int]]

    @classmethod
    def of(cls, contents: Contents) -> Self:
        rows, ahead, labels, late = contents
        return cls(PackedRows.of(rows), PackedRows.of(ahead), labels, list(late.items()))

    def unpacked(self, ids: Ids, names: list[str]) -> Contents:
        """`names` are the columns that the rows must have."""
        try:
            rows, ahead = self.rows.unpacked(), self.ahead.unpacked()
            contents = Contents(rows, ahead, dict(self.labels), {int(id_): int(stamp) for id_, stamp in self.late})
            if len(rows) and {*names} <= rows.columns.keys() == ahead.columns.keys() and _is_sound(contents, ids):
                return contents
        except (ArithmeticError, LookupError, TypeError, ValueError):
            pass
        raise FormatError("the saved rows are damaged: fit again")


def _is_sound(contents: Contents, ids: Ids) -> bool:
    for rows in contents.rows, contents.ahead:
        if not ((rows.stamps >= -FARTHEST) & (rows.stamps <= FARTHEST)).all():
            return False
        for name, labels in contents.labels.items():
            codes = rows.columns[name]
            is_plain = isinstance(labels, list) and all(isinstance(each, str | int | float) for each in labels)
            if not is_plain or ((codes < 0) | (codes >= len(labels))).any():
                return False
    places = np.concatenate([contents.rows.ids, contents.ahead.ids, np.array(list(contents.late), np.int64)])
    return bool(((places >= 0) & (places < len(ids.names))).all())
