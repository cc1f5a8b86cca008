"""Moves cells so that given totals of them hold, each in proportion to its size: iterative proportional fitting."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tercet.decisions.indices import sums_by
from tercet.tables import Floats, Ints

_MOST_SWEEPS = 2000
# Shares of a total: how near it is met, and how near two that a user has rounded must agree.
_EXACT, _AGREED = 1e-12, 1e-6


class Totals(NamedTuple):
    """Some totals, and an entry for each cell of each.

    Attributes:
        numbers, wanted: For each total, its number among all, and what its cells must add up to.
        keeps_sign: For each total, whether cells that were not negative must stay so.
        places, cells, shares: For each entry, its total's place among these, its cell, and that cell's share.
    """

    numbers: Ints
    wanted: Floats
    keeps_sign: Any
    places: Ints
    cells: Ints
    shares: Floats

    def sums(self, entries: Any) -> Floats:
        return sums_by(self.places, entries, len(self.numbers))


def spread(points: Floats, levels: Sequence[Totals], count: int) -> tuple[Floats, Ints]:
    """The new points, and the numbers of any totals that cannot all hold. There are `count` of them."""
    values, worst = points.copy(), np.inf
    levels = sorted(levels, key=lambda level: len(level.cells) / len(level.numbers))
    movable = _movable(levels, len(points), count)
    scales = [np.abs(level.wanted) + level.sums(np.abs(points[level.cells])) + 1e-300 for level in levels]
    for _ in range(_MOST_SWEEPS):
        for level, is_movable in zip(levels, movable, strict=True):
            _meet(values, points, level, is_movable)
        gaps = (level.wanted - level.sums(level.shares * values[level.cells]) for level in levels)
        misses = [np.abs(gap) / scale for gap, scale in zip(gaps, scales, strict=True)]
        before, worst = worst, max(miss.max() for miss in misses)
        if worst < _EXACT or worst > (1 - _AGREED) * before:
            break
    is_contested = np.zeros(len(points), bool)
    for level, miss in zip(levels, misses, strict=True):
        is_contested[level.cells[miss[level.places] > _AGREED]] = True
    involved = [level.numbers[level.sums(is_contested[level.cells]) > 0] for level in levels]
    return values, np.sort(np.concatenate(involved))


def _movable(levels: Sequence[Totals], cells: int, count: int) -> list[Any]:
    """For each entry, whether its total may move it. The cells of a smaller total that lies within are left to that."""
    numbers = np.concatenate([level.numbers[level.places] for level in levels])
    covered = np.concatenate([level.cells for level in levels])
    smallest_first = np.argsort(np.bincount(numbers, minlength=count), kind="stable")
    ranks = np.argsort(smallest_first)[numbers]
    owners = np.full(cells, count)
    np.minimum.at(owners, covered, ranks)
    _, pairs, common = np.unique(ranks * count + owners[covered], return_inverse=True, return_counts=True)
    is_movable = (owners[covered] == ranks) | (common[pairs] < np.bincount(owners)[owners[covered]])
    return np.split(is_movable, np.cumsum([len(level.cells) for level in levels])[:-1])


def _meet(values: Floats, points: Floats, level: Totals, is_movable: Any) -> None:
    """Where all of a total's movable cells are 0, they share it equally."""
    own = values[level.cells]
    sizes = np.abs(own) * is_movable
    sizes = np.where((level.sums(sizes) > 0)[level.places], sizes, is_movable)
    gaps, weights = level.wanted - level.sums(level.shares * own), level.sums(level.shares**2 * sizes)
    rates = np.divide(gaps, weights, out=np.zeros(len(gaps)), where=weights > 0)
    np.add.at(values, level.cells, rates[level.places] * level.shares * sizes)
    floored = level.cells[level.keeps_sign[level.places] & (points[level.cells] >= 0)]
    values[floored] = np.maximum(values[floored], 0)
