"""Forecasts that add up. The work is in three stages, so that the series' histories can stay on a cluster.

window = max(Window.of(batch) for batch in parts)           # the stamps that all series are forecast for
branches = [Branch.of(source_of, batch, ...) for ...]       # each part's own forecasts, and its share of each sum
forecast = reconciled(sums_source_of, branches, ...)        # the sums' forecasts, and all made coherent
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from tercet import _core, options
from tercet.decisions.request import Request
from tercet.decisions.rows import Forecast, Rows, SourceOf, count_steps, without_gaps
from tercet.decisions.tree import Tree
from tercet.errors import DataError
from tercet.progress import Progress
from tercet.tables import Batch, Ids, Ints, frame_class
from tercet.tables.cells import free_name


class Window(NamedTuple):
    """The positions to forecast: from `first` to before `end`, or only the `picks` among them."""

    first: int
    end: int
    picks: tuple[int, ...]

    @classmethod
    def of(cls, batch: Batch, request: Request) -> Self:
        """That of the series whose forecast starts last. Of several parts' windows, the greatest holds."""
        first, end, picks = _core.latest_window(without_gaps(batch, request).panel)
        return cls(first, end, tuple(picks))


@dataclass(frozen=True)
class Nodes:
    """Names the sums and the series of a hierarchy in results, as a `Batch` names its series.

    `batch` gives the stamps and the kind of table. `native` has the columns of the tree in the table's own types.
    """

    tree: Tree
    batch: Batch
    native: Mapping[str, Any]

    @classmethod
    def of(cls, batch: Batch, tree: Tree) -> Self:
        """`tree` has the series of `batch`."""
        return cls(tree, batch, {name: batch.attribute_column(name) for name in tree.columns})

    def key_columns(self, nodes: Ints) -> dict[str, Any]:
        """Null where a node sums over a column."""
        frame = frame_class(self.batch.layout.kind)
        if not self.tree.levels:
            return {name: frame.take(own, nodes) for name, own in self.native.items()}
        return {name: frame.take_or_blank(own, self.tree.members_for(name, nodes)) for name, own in self.native.items()}

    def time_column(self, nodes: Ints, positions: Ints) -> Any:
        return self.batch.time_column(np.zeros(len(nodes), np.int64), positions)

    def table(self, series: Ints, positions: Ints, columns: Mapping[str, Any]) -> Any:
        keys = self.key_columns(series) | {self.batch.layout.time_name: self.time_column(series, positions)}
        return self.batch.plain_table(keys | {free_name(name, keys): column for name, column in columns.items()})


@dataclass(frozen=True)
class Summed:
    """Some series in one window, with their sums.

    Attributes:
        tree: Of all the series, those that have ended too.
        current: The series that have not.
        sums: The history of each of the tree's sums.
        is_like_for_like: Whether a series counts at its first value before it starts, and not as 0.
    """

    tree: Tree
    current: Ints
    sums: Batch
    is_like_for_like: bool = False

    @classmethod
    def of(cls, batch: Batch, request: Request, threads: int | None = None, is_like_for_like: bool = False) -> Self:
        """`batch` is `in_window`."""
        tree = Tree.of(batch, request.hierarchy or ())
        first, end = batch.panel.steps()
        request.check_size(count_steps(batch) + tree.sums * int((end - first).max()))
        sums = _sums(batch, tree.parents, tree.sum_names(), is_like_for_like, threads)
        return cls(tree, np.flatnonzero(end > first), sums, is_like_for_like)

    @classmethod
    def joined(cls, parts: Sequence[Self], threads: int | None) -> Self:
        if len(parts) == 1:
            return parts[0]
        tree = Tree.joined([part.tree for part in parts])
        offsets = np.cumsum([0, *(part.tree.series for part in parts)])
        shares, current = [], []
        for part, offset in zip(parts, offsets, strict=False):
            shares.append(part.tree.nodes_in(tree, offset + np.arange(part.tree.series))[: part.tree.sums])
            current.append(offset + part.current)
        partial = replace(parts[0].sums, panel=_core.join_panels([part.sums.panel for part in parts]))
        sums = _sums(partial, np.concatenate(shares), tree.sum_names(), parts[0].is_like_for_like, threads)
        return cls(tree, np.concatenate(current), sums, parts[0].is_like_for_like)

    def without_ended(self) -> "Summed":
        """Only the series that are forecast, and the sums that hold any."""
        if not len(self.current):
            raise DataError("there are no steps to forecast: give horizon= or future")
        tree = self.tree.select(self.current)
        sums = tree.nodes_in(self.tree, self.current)[: tree.sums]
        return Summed(tree, np.arange(tree.series), self.sums.select(sums.tolist()))


def in_window(batch: Batch, window: Window) -> Batch:
    """Every series forecast for the same stamps, but those that ended long before, which get no steps."""
    return replace(batch, panel=_core.in_window(batch.panel, window))


def _sums(batch: Batch, parents: Ints, names: list[str], is_like_for_like: bool, threads: int | None) -> Batch:
    panel = _core.sum_series(batch.panel, parents.astype(np.uint32).ravel(), names, is_like_for_like, threads)
    layout = replace(batch.layout, ids=("sum",), targets=batch.layout.targets[:1], attributes=())
    return Batch(panel, layout, batch.options, Ids((names,)))


@dataclass(frozen=True)
class Branch:
    """What one part of a table adds to a hierarchy. It holds no series' own history, and can be pickled."""

    summed: Summed
    # Of `summed.current`, if any: their sums with no effect, capacity or break, and their forecasts.
    ordinary: Summed | None
    bases: _core.Bases | None
    notices: list[str]

    @classmethod
    def of(
        cls,
        source_of: SourceOf,
        batch: Batch,
        request: Request,
        window: Window,
        threads: int | None,
        progress: Progress,
    ) -> Self:
        late, batch = _late(batch, window), in_window(batch, window)
        summed = Summed.of(batch, request, threads)
        if not len(summed.current):
            return cls(summed, None, None, [])
        current = batch.select(summed.current.tolist())
        bases, ordinary, notices = _core.base_forecasts(
            source_of(current), request.for_core(current), threads, progress
        )
        notices = [*(late[index] for index in summed.current.tolist() if index in late), *notices]
        sums = Summed.of(replace(current, panel=ordinary), request, threads, is_like_for_like=True)
        return cls(summed, sums, bases, notices)


def reconciled(
    source_of: SourceOf, branches: Sequence[Branch], request: Request, threads: int | None, whole: Batch | None = None
) -> Forecast:
    """`source_of` forecasts the sums. Given the `whole` batch of a lone branch, the ids keep their types."""
    everything = Summed.joined([branch.summed for branch in branches], threads)
    summed = everything.without_ended()
    tree, sums = summed.tree, summed.sums
    rows = Rows.of(sums.select([0]), request).repeated(tree.sums + tree.series)
    request.check_size(len(rows.series))
    ordinary = Summed.joined([branch.ordinary for branch in branches if branch.ordinary], threads)
    source = source_of(_without_lacking_predictors(ordinary.sums))
    parts = [branch.bases for branch in branches if branch.bases is not None]
    parents = tree.parents.astype(np.uint32).ravel()
    values = _core.reconcile(source, sums.panel, parts, parents, request.for_core(sums), threads)
    if whole is None:
        frame = frame_class(sums.layout.kind)
        nodes = Nodes(tree, sums, {name: frame.from_values(column) for name, column in tree.columns.items()})
    else:
        nodes = Nodes.of(whole.select(everything.current.tolist()), tree)
    notices = [*_ended(everything), *(notice for branch in branches for notice in branch.notices)]
    return Forecast(sums, nodes, rows, values.reshape(request.width, -1), notices)


def _without_lacking_predictors(sums: Batch) -> Batch:
    """A sum does without a predictor in `known=` that it has no values ahead for.

    Its model is fitted on the spot, and would refuse that. But the series have refused it or warned of it already.
    """
    known = {each.name for each in sums.layout.predictors if each.known}
    if not known:
        return sums
    # The panel may also have predictors that the series' models derived.
    is_known = np.array([name in known for name in sums.panel.outline()["predictors"]])
    is_lacking = is_known & (sums.panel.reaches().reshape(len(sums.panel), -1) <= 0)
    return replace(sums, panel=_core.empty_predictors(sums.panel, is_lacking.ravel()))


def _late(batch: Batch, window: Window) -> dict[int, str]:
    """A notice for each series that lags the others by over a horizon and a season, as it may have closed."""
    panel, grid = batch.panel, batch.layout.grid
    origins = panel.origins()
    is_late = window.first - origins - panel.steps()[0] > max(window.end - window.first, grid.season)
    return {
        index: f"{panel.label(index)} has no values since {grid.position_text(origins[index])}, and is forecast as if "
        "its rows were late: if it has closed, give it rows with 0, or pass missing_rows='zero'"
        for index in np.flatnonzero(is_late).tolist()
    }


def _ended(summed: Summed) -> list[str]:
    ended = np.setdiff1d(np.arange(summed.tree.series), summed.current)
    if not len(ended):
        return []
    example = options.listed(values[ended[0]] for values in summed.tree.columns.values())
    return [
        f"{len(ended):,} series, such as ({example}), ended long before the others, so they count as 0 since and are "
        "not forecast: to forecast them, pass start=, or missing_rows='zero'"
    ]
