"""Which sums the series of a hierarchy are in."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from tercet import options
from tercet.decisions.request import Level
from tercet.errors import DataError
from tercet.tables import Batch, Ints, value_text


def group_numbers(columns: Sequence[Sequence[Any]], series: int) -> Ints:
    """Each series' rank among the distinct combinations of these columns' values."""
    return _combined([_ranks(column) for column in columns], series)


def _combined(ranks: Sequence[Ints], series: int) -> Ints:
    groups = np.zeros(series, np.int64)
    for own in ranks:
        groups = np.unique(groups * series + own, return_inverse=True)[1]
    return groups


def _ranks(values: Sequence[Any]) -> Ints:
    """Numbers come before text, and a blank comes last."""

    def order(value: Any) -> tuple[bool, bool, Any]:
        is_number = isinstance(value, numbers.Real)
        return value is None, not is_number, value if is_number else value_text(value)

    ranks = {value: rank for rank, value in enumerate(sorted(set(values), key=order))}
    return np.fromiter(map(ranks.__getitem__, values), np.int64, len(values))


@dataclass(frozen=True)
class Tree:
    """Its nodes are the sums, level by level and sorted within each, and then the series. Levels may cross.

    Attributes:
        columns: Each series' value for the ids, and for the attributes that the levels name.
        levels: The columns that each level keeps, the total first.
    """

    columns: dict[str, list[Any]]
    levels: tuple[Level, ...]
    series: int

    @classmethod
    def of(cls, batch: Batch, hierarchy: Sequence[Level]) -> Self:
        layout = batch.layout
        named = dict.fromkeys(name for level in hierarchy for name in level)
        columns = {name: batch.attribute(name) for name in (*layout.key_names, *named)}
        for name in named:
            if None in columns[name]:
                raise DataError(
                    f"{batch.panel.label(columns[name].index(None))} has no '{name}', and in a hierarchy a blank "
                    "stands for a sum: give it a value such as 'other'"
                )
        if not layout.key_names:
            raise DataError("a hierarchy needs several series, but the table has no id: name its columns with id=")
        # Several targets of one id, such as units and revenue, are never added to each other.
        kept = layout.key_names[len(layout.ids) :] if layout.ids else ()
        levels: dict[frozenset[str], Level] = {frozenset(kept): kept}
        for level in hierarchy:
            # A level that keeps every id is the series themselves.
            if not (names := frozenset((*level, *kept))).issuperset(layout.key_names):
                levels.setdefault(names, tuple(dict.fromkeys((*level, *kept))))
        return cls(columns, tuple(levels.values()), len(batch.panel))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The series of all parts, in turn."""
        if len(parts) == 1:
            return parts[0]
        columns = {name: [value for part in parts for value in part.columns[name]] for name in parts[0].columns}
        return cls(columns, parts[0].levels, sum(part.series for part in parts))

    def select(self, series: Ints) -> Self:
        """The series with these rising indices, and the sums that hold any."""
        if len(series) == self.series:
            return self
        columns = {name: [values[index] for index in series.tolist()] for name, values in self.columns.items()}
        return type(self)(columns, self.levels, len(series))

    @cached_property
    def parents(self) -> Ints:
        """[series, levels]: the sums that each series is in."""
        ranks = {name: _ranks(self.columns[name]) for name in set().union(*self.levels)}
        groups = np.column_stack([_combined([ranks[name] for name in level], self.series) for level in self.levels])
        counts = groups.max(axis=0) + 1
        parents: Ints = groups + (counts.cumsum() - counts)
        return parents

    @cached_property
    def sums(self) -> int:
        return int(self.parents.max()) + 1

    @cached_property
    def members(self) -> Ints:
        """For each node, one series that is in it."""
        members = np.arange(-self.sums, self.series)
        members[self.parents] = np.arange(self.series)[:, None]
        return members

    @cached_property
    def node_levels(self) -> Ints:
        """Each node's place among `levels`. That of the series comes after them."""
        levels = np.full(self.sums + self.series, len(self.levels))
        levels[self.parents] = np.arange(len(self.levels))
        return levels

    def level_names(self) -> list[str]:
        """For each of `node_levels`."""
        names = ([name for name in level if name not in self.levels[0]] for level in self.levels[1:])
        return ["total", *(" × ".join(level) for level in names), "series"]

    def sum_names(self) -> list[str]:
        """Text that is the same for a sum in any part of a table, and names it in messages."""
        sums = zip(self.members[: self.sums].tolist(), self.node_levels.tolist(), strict=False)
        keys = ([f"{name} {value_text(self.columns[name][member])}" for name in self.levels[at]] for member, at in sums)
        return [options.printable(f"sum of {', '.join(key) or 'all'}") for key in keys]

    def nodes_in(self, whole: "Tree", series: Ints) -> Ints:
        """Each node's number in a larger tree, given which of that tree's series this one has."""
        sums = whole.parents[series[self.members[: self.sums]], self.node_levels[: self.sums]]
        return np.concatenate([sums, whole.sums + series])

    def members_for(self, name: str, nodes: Ints) -> Ints:
        """For each of some nodes, a series that has its value of a column, or -1 if it sums over that column."""
        is_kept = np.array([*(name in level for level in self.levels), True])
        members: Ints = np.where(is_kept[self.node_levels], self.members, -1)[nodes]
        return members

    def add_up(self, values: Any) -> Any:
        """[sums, steps] from [series, steps]. A blank makes its sums blank."""
        totals = np.zeros((self.sums, values.shape[1]))
        for parents in self.parents.T:
            np.add.at(totals, parents, values)
        return totals
