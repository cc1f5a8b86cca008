"""`issued=`: a `future` that holds many forecasts of each stamp's predictors, each with the time of its issue."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables.backends.frame import Column, Floats, Frame, Ints
from tercet.tables.clock import Clock
from tercet.tables.columns.grouped import Grouped
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.values import read_numbers
from tercet.tables.layout import Layout, Predictor
from tercet.tables.settings import TableOptions


class Arrays(NamedTuple):
    """As `Panel.with_issues` takes them."""

    predictors: list[int]
    values: list[Floats]
    positions: Ints
    issued: Ints
    rows: list[tuple[int, int]]
    now: int
    is_scenario: bool


@dataclass(frozen=True, eq=False)
class Issues:
    """Nothing in it ever changes.

    Attributes:
        ids: The names that the ids in `keys` count through, or None where the rows hold for every series.
        keys: [3, rows], sorted: the id, the position, and the first position at which the row had been issued.
        values: [names, rows].
        is_scenario: Whether the latest issue is taken as true.
        is_replayed: Whether the origin is a past one, as in a backtest.
    """

    names: tuple[str, ...]
    ids: tuple[str, ...] | None
    keys: Ints
    values: Floats
    is_scenario: bool = False
    is_replayed: bool = False

    @classmethod
    def read(cls, frame: Frame, layout: Layout, ids: Ids, options: TableOptions, earlier: Self | None) -> Self:
        """With the `earlier` issues. Beside those, a table with no times of issue counts as issued at the origin."""
        if earlier is None:
            frame.require([options.issued], "issued=", "future")
        frame.require([layout.time_name], "the time", "future")
        names = _predictor_names(frame, layout, options) if earlier is None else earlier.names
        frame.require(names, "a predictor that comes in issues", "future")
        grouped = Grouped.of_future(frame, layout.ids, ids)
        of_row = grouped.series_or_zeros()
        stamps, positions = _positions(frame.column(layout.time_name), layout, rounds_up=False)
        issues = issued = np.full(frame.rows, layout.end)
        if options.issued in frame.places:
            issues, issued = _positions(frame.column(options.issued), layout, rounds_up=True)
        keys, is_own = np.stack([of_row, positions, issued, issues, stamps]), of_row < len(ids.names)
        values = np.stack([_values(frame.column(name)) for name in names])
        keys, values = _by_step(keys[:, is_own], values[:, is_own], layout, options)
        new = cls(names, None if grouped.series is None else tuple(ids.names), *_latest(keys[:3], values))
        return new if earlier is None else earlier._joined(new)

    def _joined(self, newer: Self) -> Self:
        if (self.ids is None) != (newer.ids is None):
            raise DataError("future has id columns where its earlier issues had none, or none where they had them")
        ids = None if self.ids is None else tuple(dict.fromkeys([*self.ids, *(newer.ids or ())]))
        places = {name: place for place, name in enumerate(ids or ())}
        renumbered = newer.keys.copy()
        renumbered[0] = np.array([places[name] for name in newer.ids or ()] or [0])[newer.keys[0]]
        keys, values = _latest(np.hstack([self.keys, renumbered]), np.hstack([self.values, newer.values]))
        return replace(self, ids=ids, keys=keys, values=values)

    def last_position(self, origin: int) -> int:
        """The furthest that they reach at an origin."""
        _, positions, issued = self.keys
        return int(positions[issued <= origin].max(initial=origin))

    def _now(self, panel: _core.Panel, end: int) -> int:
        """The table's end. But a late meter must not cost a forecast its weather: where no issue reaches the last step
        by then, it is the time of the next that does, if that came before the first step.
        """
        (_, positions, issued), (firsts, ends) = self.keys, panel.steps()
        first, last = (panel.origins() + firsts).max(initial=0), (panel.origins() + ends - 1).max(initial=0)
        needed = int(issued[positions >= last].min(initial=first))
        return end if self.is_replayed or needed >= first else max(end, needed)

    def applied(self, panel: _core.Panel, layout: Layout, ids: Ids, threads: int | None) -> tuple[_core.Panel, Layout]:
        """With each predictor as it was known at the table's end. Those that `data` lacks come last."""
        own = [each.name for each in layout.predictors]
        added = [name for name in self.names if name not in own]
        predictors = [each._replace(known=each.known or each.name in self.names) for each in layout.predictors]
        predictors += [Predictor(name, known=True) for name in added]
        ends = np.searchsorted(self.keys[0], np.arange(len(self.ids or [""]) + 1)).tolist()
        spans = dict(zip(self.ids or [""], pairwise(ends), strict=True))
        arrays = Arrays(
            [[*own, *added].index(name) for name in self.names],
            list(self.values),
            self.keys[1],
            self.keys[2],
            [spans.get("" if self.ids is None else name, (0, 0)) for name in ids.names],
            self._now(panel, layout.end),
            self.is_scenario,
        )
        panel = panel.with_empty_predictors(added).with_issues(arrays, threads)
        return panel, replace(layout, predictors=tuple(predictors))


def _predictor_names(frame: Frame, layout: Layout, options: TableOptions) -> tuple[str, ...]:
    own = {each.name: each for each in layout.predictors}
    others = {layout.time_name, options.issued, *layout.columns, *layout.left_out}
    asked_for = None if options.predictors is None else {*options.predictors, *options.known}
    names = []
    for name in sorted(frame.places):
        is_numeric = frame.column(name).is_numeric
        if name == layout.capacity or (name in own and (own[name].categories or not is_numeric)):
            raise DataError(
                f"issues hold predictors that are numbers or flags, and '{name}' is none: drop it from future, and "
                "give its values ahead in data, in rows with a blank target"
            )
        is_wanted = is_numeric if asked_for is None else name in asked_for
        if name in own or (name not in others and is_wanted):
            names.append(name)
    frame.require(sorted({*options.known, *(asked_for or ())} - others), "a predictor that data lacks", "future")
    if not names:
        raise DataError(f"future has no predictor to read as issued: its columns are {listed(frame.places)}")
    return tuple(names)


def _positions(column: Column, layout: Layout, *, rounds_up: bool) -> tuple[Ints, Ints]:
    """Each row's stamp, as a rank, and its position on the grid."""
    stamps, wall = Clock.of(layout).stamps(column, f"column '{column.name}' of future")
    distinct, ranks = np.unique(stamps, return_inverse=True)
    positions = [layout.grid.floor(stamp - rounds_up, wall) + rounds_up for stamp in distinct.tolist()]
    return ranks, np.array(positions, np.int64)[ranks]


def _values(column: Column) -> Floats:
    values = read_numbers(column)
    if not _core.within_magnitude([np.ascontiguousarray(values)]):
        raise DataError(
            f"column '{column.name}' of future holds infinite or huge values: correct them, or leave them blank"
        )
    return values


def _by_step(keys: Ints, values: Floats, layout: Layout, options: TableOptions) -> tuple[Ints, Floats]:
    """One row for each id, position and issue, in that order. The last of `keys` are the rows' own stamps."""
    keys, values = _sorted(keys, values)
    is_same = ~_is_first(keys if options.aggregate else keys[:-1])[1:]
    is_blank = np.isnan(values)
    differs = ((values[:, 1:] != values[:, :-1]) & ~(is_blank[:, 1:] & is_blank[:, :-1])).any(axis=0)
    if len(twice := keys[1, 1:][is_same & differs]):
        raise DataError(
            f"one issue in future has several different rows for {layout.grid.position_text(twice.min())}: keep one, "
            "or pass the members of an ensemble to sample(scenario=)"
        )
    firsts = np.flatnonzero(_is_first(keys[:-1]))
    totals = np.add.reduceat(np.nan_to_num(values), firsts, axis=1)
    counts = np.add.reduceat(~is_blank, firsts, axis=1, dtype=np.int64)
    return keys[:-1, firsts], totals / np.where(counts, counts, np.nan)


def _latest(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Of rows with the same keys, the last one with a value holds."""
    keys, values = _sorted(keys, values)
    firsts = np.flatnonzero(_is_first(keys))
    lasts = np.maximum.reduceat(np.where(np.isnan(values), 0, np.arange(keys.shape[1])), firsts, axis=1)
    return keys[:, firsts], np.take_along_axis(values, np.maximum(lasts, firsts), axis=1)


def _sorted(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    order = np.lexsort(keys[::-1])
    return keys[:, order], values[:, order]


def _is_first(keys: Ints) -> NDArray[np.bool_]:
    is_first = np.ones(keys.shape[1], bool)
    is_first[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return is_first
