"""A zoo's forecasts as parts in the target's units, over periods and sums, with any overrides."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.decisions import Nodes, Overrides, Parts, Request, Rows, Steps, warn_user
from tercet.tables import Batch

if TYPE_CHECKING:
    from tercet.zoo.model import Zoo


def parts_by_step(zoo: "Zoo", batch: Batch, request: Request) -> tuple[Steps, Parts]:
    """Parts that add up to the steps' points, which a hierarchy has reconciled."""
    steps = Steps.of(zoo._fitted_forecast, batch, request)
    first, end = steps.batch.panel.steps()
    current = np.flatnonzero(end > first)
    report = zoo._fitted.core.explain_by_column(zoo._prepared(steps.batch).select(current.tolist()).panel, zoo._threads)
    warn_user(report.notices)
    codes, names = report.columns["column"]
    amounts = report.columns["contribution"][:, None]
    parts = Parts(tuple(names), current[report.series], report.positions, codes.astype(np.int64), amounts)
    return steps, parts if steps.tree is None else parts.with_rest("(hierarchy)", steps, steps.points)


def explanation(zoo: "Zoo", batch: Batch, request: Request, overrides: Overrides | None) -> Any:
    """The parts of each row of `predict`."""
    steps, parts = parts_by_step(zoo, batch, request)
    if request.over is not None and request.hierarchy is None:
        steps = steps.adding_up_to(zoo._fitted_forecast(batch, Request(over=request.over)), request.over)
        parts = parts.with_rest("(skew)", steps, steps.points)
    if overrides is not None:
        parts = parts.with_rest("(override)", steps, overrides.points(steps, request))
    batch, parts = steps.batch, parts.by_period(steps.batch, request.over)
    rows = Rows.of(batch, request)
    observed = Parts.named("(observed)", rows.series, rows.positions, rows.observed_part())
    parts = Parts.joined([parts, observed.take(observed.amounts[:, 0] != 0)]).with_sums(steps.tree)
    keys = batch if steps.tree is None else Nodes.of(batch, steps.tree)
    columns = {"column": parts.name_column(batch.layout.kind), "contribution": parts.amounts[:, 0]}
    return keys.table(parts.series, parts.positions, request.period_names(batch, parts.positions) | columns)
