"""What changed between the forecasts of two fitted models."""

from dataclasses import replace
from typing import Any

import numpy as np

from tercet.decisions import Nodes, Parts, Request, Steps, Tree, Window, cells_at, current, in_window, warn_user
from tercet.errors import DataError, OptionError
from tercet.options import listed, shown
from tercet.snapshots import snapshot
from tercet.tables import Batch, Ints, frame_class
from tercet.tables.columns.ids import native_column
from tercet.zoo import Zoo
from tercet.zoo.explanation import parts_by_step

CAME, WENT = "(new series)", "(ended series)"


def compare(old: Zoo, new: Zoo, *, over: Any = None, hierarchy: Any = None) -> Any:
    """The change from one zoo's forecast to another's, at the stamps that both forecast, as parts that add up.

    Args:
        over, hierarchy: As in `predict`. A period holds only the steps that both forecast.

    Returns:
        The ids, the time, and a row for each `column` of `explain`, with its `old` and `new` contribution and their
        `change`. A series that only one of them forecasts has one part: `(new series)` or `(ended series)`.
    """
    request = Request.of((), None, over, "sum", hierarchy)
    for model in (old, new):
        if not isinstance(model, Zoo):
            raise OptionError(f"compare takes two fitted Zoos, which explain their forecasts, not {shown(model)}")
    old, new = snapshot(old), snapshot(new)
    _require_alike(old._stored, new._stored)
    (old_steps, old_parts), (new_steps, new_parts) = (_explained(zoo, request) for zoo in (old, new))
    before, after = old_steps.batch, new_steps.batch

    # The series of both are those of the new zoo, and then those that went.
    in_new, in_old = before.places_in(after), after.places_in(before)
    went = np.flatnonzero(in_new < 0)
    old_parts = _in_common(old_parts, before, after, in_new, WENT, request)
    new_parts = _in_common(new_parts, after, before, in_old, CAME, request)
    if not len(old_parts.series) or not len(new_parts.series):
        raise DataError("the two zoos forecast no stamp in common: give the older one a longer horizon")
    in_new[went] = len(after.panel) + np.arange(len(went))
    parts = Parts.joined(
        [
            replace(new_parts, amounts=new_parts.amounts * [0, 1]),
            replace(old_parts, amounts=old_parts.amounts * [1, 0], series=in_new[old_parts.series]),
        ]
    )
    nodes = _nodes(before.select(went.tolist()), after, request)
    parts = parts.with_sums(nodes.tree if nodes.tree.levels else None)
    (old_amounts, new_amounts), names = parts.amounts.T + 0.0, request.period_names(after, parts.positions)
    columns = {"column": parts.name_column(after.layout.kind), "old": old_amounts, "new": new_amounts}
    return nodes.table(parts.series, parts.positions, names | columns | {"change": new_amounts - old_amounts})


def _require_alike(old: Batch, new: Batch) -> None:
    if old.layout.key_names != new.layout.key_names:
        ids = " and ".join(listed(batch.layout.key_names) or "none" for batch in (old, new))
        raise DataError(f"the two zoos have different ids ({ids}): fit both with the same id=")
    if any(len({batch.layout.grid.position_text(at) for batch in (old, new)}) > 1 for at in (0, 1, new.layout.end)):
        raise DataError(
            f"the two zoos have different steps ({old.layout.grid}; {new.layout.grid}): give both one freq="
        )


def _explained(zoo: Zoo, request: Request) -> tuple[Steps, Parts]:
    batch, notices = (zoo._stored, []) if request.hierarchy is not None else current(zoo._stored)
    warn_user(notices)
    return parts_by_step(zoo, batch, Request(hierarchy=request.hierarchy))


def _in_common(parts: Parts, own: Batch, other: Batch, places: Ints, lone_name: str, request: Request) -> Parts:
    """The parts at the stamps that both forecast, by period. Those of a series that the other lacks get one name."""
    windows = [Window.of(batch, Request()) for batch in (own, other)]
    common = Window(max(each.first for each in windows), min(each.end for each in windows), ())
    first, end = other.panel.steps()
    is_lone = ((places < 0) | (first >= end)[places])[parts.series]
    shared, lone = (
        parts.take(~is_lone),
        parts.take(is_lone & (parts.positions >= common.first) & (parts.positions < common.end)),
    )
    cells = cells_at(other, places[shared.series], shared.positions)
    shared = shared.take((cells >= 0) & other.forecast_rows()[2][cells])
    parts = Parts.joined([shared, Parts.named(lone_name, lone.series, lone.positions, lone.amounts[:, 0])])
    return parts if request.over is None else parts.by_period(in_window(own, common), request.over)


def _nodes(went: Batch, after: Batch, request: Request) -> Nodes:
    batches, frame = (after, went) if len(went.panel) else (after,), frame_class(after.layout.kind)
    if request.hierarchy is not None:
        tree = Tree.joined([Tree.of(batch, request.hierarchy) for batch in batches])
    else:
        columns = {
            name: [each for batch in batches for each in batch.attribute(name)] for name in after.layout.key_names
        }
        tree = Tree(columns, (), len(after.panel) + len(went.panel))
    if not len(went.panel):
        return Nodes.of(after, tree)
    return Nodes(tree, after, {name: native_column(values, frame) for name, values in tree.columns.items()})
