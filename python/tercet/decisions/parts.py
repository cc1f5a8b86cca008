"""The named parts of forecasts, added up over periods and over the series of a hierarchy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tercet.decisions.indices import matches, sums_by
from tercet.decisions.periods import Over
from tercet.decisions.steps import ROUNDING, Steps, cells_at, portions
from tercet.decisions.tree import Tree
from tercet.tables import Batch, Floats, Ints, frame_class


@dataclass(frozen=True)
class Parts:
    """For each part: its series or node, its position, its place among `names`, and a row of `amounts`."""

    names: tuple[str, ...]
    series: Ints
    positions: Ints
    codes: Ints
    amounts: Floats

    @classmethod
    def named(cls, name: str, series: Ints, positions: Ints, amounts: Floats) -> Self:
        return cls((name,), series, positions, np.zeros(len(series), np.int64), amounts[:, None])

    @classmethod
    def joined(cls, all_parts: Sequence["Parts"]) -> Self:
        names = tuple(dict.fromkeys(name for parts in all_parts for name in parts.names))
        codes = [np.array([names.index(name) for name in parts.names], np.int64)[parts.codes] for parts in all_parts]
        series, positions, amounts = (
            np.concatenate([getattr(parts, field) for parts in all_parts])
            for field in ("series", "positions", "amounts")
        )
        return cls(names, series, positions, np.concatenate(codes), amounts)

    def take(self, chosen: Any) -> Self:
        columns = (self.series, self.positions, self.codes, self.amounts)
        return type(self)(self.names, *(column[chosen] for column in columns))

    def with_rest(self, name: str, steps: Steps, points: Floats) -> "Parts":
        """With one more part wherever the others do not add up to these points, of which each cell has one."""
        series, positions, wanted = steps.batch.forecast_rows()
        cells = cells_at(steps.batch, self.series, self.positions)
        rest = points - sums_by(cells, self.amounts[:, 0], len(points))
        chosen = wanted & (np.abs(rest) > ROUNDING * np.abs(points))
        return Parts.joined([self, Parts.named(name, series[chosen], positions[chosen], rest[chosen])])

    def by_period(self, batch: Batch, over: Over | None) -> "Parts":
        """At the start of their periods. Those that lie outside the batch's steps are dropped."""
        cells = cells_at(batch, self.series, self.positions)
        inside = self.take(cells >= 0)
        if over is None:
            return inside
        rows, (of_row, of_cell, shares) = portions(batch, over)
        places, found = matches(of_cell, cells[cells >= 0])
        split = inside.take(places)
        return replace(
            split, positions=rows.positions[of_row[found]], amounts=split.amounts * shares[found, None]
        ).merged()

    def with_sums(self, tree: Tree | None) -> "Parts":
        """Sorted, and numbered as the tree's nodes if there is one."""
        if tree is None:
            return self.merged()
        sums = [replace(self, series=parents[self.series]).merged() for parents in tree.parents.T]
        return Parts.joined([*sums, replace(self, series=self.series + tree.sums).merged()])

    def merged(self) -> Self:
        """One for each series, position and name, sorted so."""
        ranked, ranks = np.unique(self.positions, return_inverse=True)
        keys, places = np.unique(
            (self.series * len(ranked) + ranks) * len(self.names) + self.codes, return_inverse=True
        )
        amounts = np.column_stack([sums_by(places, column, len(keys)) for column in self.amounts.T])
        cells, codes = np.divmod(keys, len(self.names))
        series, ranks = np.divmod(cells, max(len(ranked), 1))
        return type(self)(self.names, series, ranked[ranks], codes, amounts)

    def name_column(self, kind: str) -> Any:
        frame = frame_class(kind)
        return frame.take(frame.from_values(list(self.names)), self.codes)
