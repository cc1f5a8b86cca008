"""The steps behind a forecast's rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tercet.decisions.hierarchy import Nodes, Window, in_window
from tercet.decisions.indices import sums_by
from tercet.decisions.periods import Over, Portions, core_periods
from tercet.decisions.request import Request
from tercet.decisions.rows import Forecast, Rows, without_gaps
from tercet.decisions.spreading import Totals, spread
from tercet.decisions.tree import Tree
from tercet.tables import Batch, Floats, Ints

# A difference of less than this share of a forecast is rounding.
ROUNDING = 1e-9

# A model, as the function that answers a request on a batch.
ForecastOf = Callable[[Batch, Request], Forecast]


@dataclass(frozen=True)
class Steps:
    """The point forecast at each step of each series. These are its *cells*, in the order of `Batch.forecast_rows`.

    Attributes:
        batch: The series that are forecast, with all the steps that the request needs.
        tree: Their hierarchy, to which the points are then reconciled.
    """

    batch: Batch
    tree: Tree | None
    points: Floats

    @classmethod
    def of(cls, forecast_of: ForecastOf, batch: Batch, request: Request, made: Forecast | None = None) -> Self:
        """`made` is the answer to the request, which spares a second forecast if its rows are steps."""
        if request.hierarchy is None:
            batch = without_gaps(batch, request)
        else:
            batch = in_window(batch, Window.of(batch, request))
        if made is None or request.over is not None:
            made = forecast_of(batch, Request(hierarchy=request.hierarchy))
        if not isinstance(made.keys, Nodes):
            return cls(batch, None, made.values[0])
        first, end = batch.panel.steps()
        tree = made.keys.tree
        return cls(
            batch.select(np.flatnonzero(end > first).tolist()), tree, made.values[0, made.rows.series >= tree.sums]
        )

    def adding_up_to(self, made: Forecast, over: Over | None) -> Self:
        """With points that add up to the sums over periods in `made`. Medians do not, as they are."""
        if over is None or self.tree is not None:
            return self
        rows, (of_row, cells, shares) = portions(self.batch, over)
        wanted = made.values[0] - rows.observed_part()
        gaps = wanted - sums_by(of_row, shares * self.points[cells], len(wanted))
        if not (rows.wanted & (np.abs(gaps) > ROUNDING * np.abs(made.values[0]))).any():
            return self
        totals = Totals(np.arange(len(wanted)), wanted, wanted >= 0, of_row, cells, shares)
        return replace(self, points=spread(self.points, [totals], len(wanted))[0])


def portions(batch: Batch, over: Over | None) -> tuple[Rows, Portions]:
    """Each series' rows, and the cells that they add up."""
    if over is not None:
        return Rows.of(batch, Request(over=over)), Portions(*core_periods(over, batch).portions(batch.panel))
    rows = Rows(*batch.forecast_rows())
    cells = np.flatnonzero(rows.wanted)
    return rows, Portions(cells, cells, np.ones(len(cells)))


def cells_at(batch: Batch, series: Ints, positions: Ints) -> Ints:
    """The cell of each series at its position, or -1 if that is not one of its steps."""
    first, end = batch.panel.steps()
    counts, step = end - first, positions - (batch.panel.origins() + first)[series]
    return np.where((step >= 0) & (step < counts[series]), (counts.cumsum() - counts)[series] + step, -1)
