"""What one window of a backtest forecasts, and what came true."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from tercet import _core
from tercet.decisions import Request, Rows, Summed, Tree, Window, in_window, without_gaps
from tercet.decisions.indices import sums_by
from tercet.tables import Batch, Cut, Floats, Ints

# A sum or a period is scored if no more than this share of its values is blank.
_MOST_BLANKS = 1 / 3


class Points(NamedTuple):
    """Rows that were forecast. `series` numbers the whole table's series, or the nodes of its hierarchy."""

    series: Ints
    cutoff: Ints
    position: Ints
    actual: Floats
    # The seasonal naive forecast's errors before the cutoff: the mean absolute one, and the root mean squared one.
    absolute_scale: Floats
    squared_scale: Floats

    def take(self, rows: Ints) -> Points:
        return Points._make(column[rows] for column in self)

    @staticmethod
    def joined(parts: Sequence[Points]) -> Points:
        return Points._make(np.concatenate(column) for column in zip(*parts, strict=True))


class Whole(NamedTuple):
    """The whole table, with its hierarchy if there is one, and which of its series have ended for good."""

    batch: Batch
    tree: Tree | None
    has_ended: Any

    @staticmethod
    def of(batch: Batch, request: Request, patience: int) -> Whole:
        tree = None if request.hierarchy is None else Tree.of(batch, request.hierarchy)
        return Whole(batch, tree, batch.layout.end - batch.panel.origins() > patience)


class Targets:
    """The rows of a window's forecast, in the order that a model gives them: any sums, and then the series."""

    def __init__(self, cut: Cut, request: Request) -> None:
        self._request, self._kept, self._summed = request, cut.kept, None
        if request.hierarchy is None:
            self.series = without_gaps(cut.batch, request)
            self._batches = [self.series]
            return
        batch = in_window(cut.batch, Window.of(cut.batch, request))
        everything = Summed.of(batch, request)
        self._kept, self._summed = cut.kept[everything.current], everything.without_ended()
        self.series = batch.select(everything.current.tolist())
        self._batches = [self._summed.sums, self.series]

    def with_sums(self, by_step: Floats) -> list[Floats]:
        """The values at each series' steps, after those of any sums."""
        if self._summed is None:
            return [by_step]
        return [self._summed.tree.add_up(by_step.reshape(len(self._kept), -1)).ravel(), by_step]

    def by_row(self, by_step: Sequence[Floats]) -> Floats:
        """The value in each row, from what `with_sums` gives."""
        pairs = [(self._request.periods(own), own, each) for own, each in zip(self._batches, by_step, strict=True)]
        return np.concatenate([each if over is None else over.totals(own.panel, each) for over, own, each in pairs])

    def observe(self, whole: Whole, cutoffs: Ints, season: int) -> tuple[Points, Floats]:
        """All rows, and the seasonal naive forecast of them. `cutoffs` has one for each of the whole's series."""
        nodes, actual = self._nodes_and_actual(whole)
        naive = [_core.seasonal_naive(batch.panel, season) for batch in self._batches]
        parts = [Rows.of(batch, self._request) for batch in self._batches]
        firsts = np.cumsum([0, *(len(batch.panel) for batch in self._batches)])
        own = np.concatenate([first + rows.series for first, rows in zip(firsts, parts, strict=False)])
        scales = [np.concatenate([each[name] for each in naive])[own] for name in ("absolute_scale", "squared_scale")]
        if self._request.over is not None and self._request.how == "sum":
            steps = np.concatenate([rows.steps for rows in parts if rows.steps is not None])
            scales = [scale * steps for scale in scales]
        positions = np.concatenate([rows.positions for rows in parts])
        cutoffs = cutoffs[nodes[own]] if whole.tree is None else np.full(len(own), cutoffs[0])
        points = Points(nodes[own], cutoffs, positions, actual, *scales)
        return points, self._naive_rows(naive, np.maximum(own - firsts[-2], 0))

    def _nodes_and_actual(self, whole: Whole) -> tuple[Ints, Floats]:
        """Each sum's and series' number in the whole, and the value of each row.

        A few blanks in a sum or a period take the value of a season before, so that one stock-out costs no whole score.
        """
        nodes = self._kept
        if self._summed is not None and whole.tree is not None:
            nodes = self._summed.tree.nodes_in(whole.tree, self._kept)
        recorded, bridged = (self._values(whole, until) for until in (None, whole.batch.layout.end))
        is_blank, every = [np.isnan(each) * 1.0 for each in recorded], [np.ones(len(each)) for each in recorded]
        blanks, cells = (self._counts(whole, nodes, each) for each in (is_blank, every))
        actual = self.by_row(self._with_whole_sums(whole, nodes, bridged))
        return nodes, np.where(blanks <= _MOST_BLANKS * cells, actual, np.nan)

    def _values(self, whole: Whole, bridged_until: int | None) -> list[Floats]:
        """At each step: of all series of the whole if there is a hierarchy, and then of those that are forecast."""
        panel, (series, positions, _) = whole.batch.panel, self.series.forecast_rows()
        own = _core.targets_at(panel, self._kept[series], positions, bridged_until)
        if self._summed is None:
            return [own]
        # A sum holds the series that started after the cutoff too, as it will in production.
        everyone, window = np.arange(len(panel)), positions[series == 0]
        values = _core.targets_at(panel, everyone.repeat(len(window)), np.tile(window, len(panel)), bridged_until)
        is_over = (window > panel.origins()[:, None]) & whole.has_ended[:, None]
        values[((window < panel.starts()[:, None]) | is_over | panel.launches()[:, None]).ravel()] = 0
        return [values, own]

    def _with_whole_sums(self, whole: Whole, nodes: Ints, values: list[Floats]) -> list[Floats]:
        """From what `_values` gives to what `by_row` takes."""
        if self._summed is None or whole.tree is None:
            return values
        sums = whole.tree.add_up(values[0].reshape(whole.tree.series, -1))
        return [sums[nodes[: self._summed.tree.sums]].ravel(), values[1]]

    def _counts(self, whole: Whole, nodes: Ints, flags: list[Floats]) -> Floats:
        """How many of each row's values to forecast are flagged."""
        counts = []
        for batch, by_step in zip(self._batches, self._with_whole_sums(whole, nodes, flags), strict=True):
            if (periods := self._request.periods(batch)) is not None:
                rows, cells, shares = periods.portions(batch.panel)
                by_step = sums_by(rows, shares * by_step[cells], rows.max(initial=-1) + 1)
            counts.append(by_step)
        return np.concatenate(counts)

    def _naive_rows(self, naive: Sequence[_core.Naive], series: Ints) -> Floats:
        """With normal bands, which a period does not get. `series` has the one whose probabilities each row takes."""
        points = self.by_row([each["forecast"] for each in naive])
        deviation = np.full(len(points), np.nan)
        if self._request.over is None:
            deviation = np.concatenate([each["deviation"] for each in naive])
        rows = [points]
        for probabilities in self._request.probabilities(self.series):
            distinct, places = np.unique(probabilities, return_inverse=True)
            # A level just below 100 rounds to a probability of 1.
            scores = np.array([NormalDist().inv_cdf(min(each, 1 - 1e-16)) for each in distinct.tolist()])
            rows.append(points + scores[places[series]] * deviation)
        return np.vstack(rows)
