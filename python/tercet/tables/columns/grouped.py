"""A table with the series of each row, and which of its columns change within a series."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tercet.tables.backends.frame import Frame
from tercet.tables.columns.attributes import Constant, agreed, constant_values
from tercet.tables.columns.ids import NO_SERIES, Ids, read_ids
from tercet.tables.settings import TableOptions


@dataclass(frozen=True)
class Grouped:
    """A table whose id columns are read. They come first, since the other columns' roles depend on them.

    Attributes:
        id_names: The id columns of `data`.
        series: Each row's place among `ids`, or beyond them if it has none. None where the table has no id column,
            so that its rows hold for every series.
        own_ids: Those that a `future` has itself, if it has id columns.
    """

    frame: Frame
    id_names: tuple[str, ...]
    ids: Ids
    series: NDArray[np.uint32] | None
    own_ids: Ids | None = None
    _constants: dict[str, Constant | None] = field(default_factory=dict)

    @classmethod
    def of_data(cls, frame: Frame, id_names: tuple[str, ...]) -> Self:
        if not id_names:
            return cls(frame, (), Ids(()), None)
        return cls(frame, id_names, *read_ids(frame, id_names))

    @classmethod
    def of_future(cls, frame: Frame, id_names: tuple[str, ...], ids: Ids) -> Self:
        """Its rows are matched to the `ids` of the data."""
        if not any(name in frame.places for name in id_names):
            return cls(frame, id_names, ids, None)
        frame.require(id_names, "an id", "future")
        own_ids, own_series = read_ids(frame, id_names)
        places = [NO_SERIES if place is None else place for place in ids.places_of(own_ids)]
        return cls(frame, id_names, ids, np.array(places, np.uint32)[own_series], own_ids)

    def limited_to(self, ids: Ids) -> Self:
        """`ids` are the first of its own. The rows of any others are then of no series."""
        return self if ids is self.ids else replace(self, ids=ids, _constants={})

    def series_or_zeros(self) -> NDArray[np.uint32]:
        return np.zeros(self.frame.rows, np.uint32) if self.series is None else self.series

    def constant(self, name: str) -> Constant | None:
        """The one value that each series has in a column, or None if any has two."""
        if name not in self._constants:
            self._constants[name] = constant_values(self.frame.column(name), self.series, len(self.ids.names))
        return self._constants[name]

    def strangers(self, known: Ids) -> list[str]:
        """The ids of a `future` that are not `known`, as text."""
        return [] if self.own_ids is None else known.strangers(self.own_ids)


def changes(name: str, data: Grouped, future: Grouped | None, options: TableOptions) -> bool:
    """Whether a column changes within any series, in `data` or on the way into `future`."""
    # These are no attributes in any case, so they are not looked at.
    if name == (options.time or "ds") or name in (options.target or ("y",)) or name in options.known:
        return True
    if (past := data.constant(name)) is None:
        return True
    if future is None or name not in future.frame.places:
        return False
    return agreed(past.values, future.constant(name)) is None


@dataclass(frozen=True)
class Variation:
    """Which columns change within a series. That of a table in parts is the merger of theirs."""

    series: int = 0
    changing: frozenset[str] = frozenset()

    @classmethod
    def of(cls, data: Grouped, future: Grouped | None, options: TableOptions) -> Self:
        """`data` holds whole series, and `future` their rows ahead."""
        if not data.id_names:
            return cls(1, frozenset(data.frame.places))
        others = data.frame.places.keys() - set(data.id_names)
        return cls(data.ids.count_named(), frozenset(name for name in others if changes(name, data, future, options)))

    def merged(self, other: "Variation") -> "Variation":
        return Variation(self.series + other.series, self.changing | other.changing)

    def is_static(self, name: str) -> bool:
        """A lone series has no attributes: what was constant in it may yet change, and says nothing of others."""
        return self.series > 1 and name not in self.changing
