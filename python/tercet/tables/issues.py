"""`issued=`: a `future` that holds many forecasts of each stamp's predictors, each with the time of its issue."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from tercet import _core
from tercet.errors import DataError
from tercet.options import listed
from tercet.tables import reading
from tercet.tables.backends.frame import Floats, Frame, Ints
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.roles import require_columns
from tercet.tables.columns.values import NUMERIC, read_numbers
from tercet.tables.layout import Layout, Predictor
from tercet.tables.settings import TableOptions

_KEYS = ["id", "position", "issued"]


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
        ids: The names that the table's `id` counts through, or None where the rows hold for every series.
        table: Sorted by `id`, `position` and `issued`, which is the first position at which a row was known. Then comes
            a column for each of `names`, called by its place.
        is_scenario: Whether the latest issue is taken as true.
    """

    names: tuple[str, ...]
    ids: tuple[str, ...] | None
    table: pl.DataFrame
    is_scenario: bool = False

    @classmethod
    def read(cls, frame: Frame, layout: Layout, ids: Ids, options: TableOptions, earlier: Self | None) -> Self:
        """With the `earlier` issues. Beside those, a table with no times of issue counts as issued at the origin."""
        if earlier is None:
            require_columns(frame, [options.issued], "issued=", "future")
        require_columns(frame, [layout.time_name], "the time", "future")
        names = _predictor_names(frame, layout, options) if earlier is None else earlier.names
        require_columns(frame, names, "a predictor that comes in issues", "future")
        is_by_id = any(name in frame.places for name in layout.ids)
        if is_by_id:
            require_columns(frame, layout.ids, "an id", "future")
        columns: dict[str, Any] = {"id": ids.match(frame, layout.ids) if is_by_id else np.zeros(frame.rows, np.uint32)}
        columns["stamp"], columns["position"] = _positions(frame, layout.time_name, layout, rounds_up=False)
        columns["issue"] = columns["issued"] = np.full(frame.rows, layout.end)
        if options.issued in frame.places:
            columns["issue"], columns["issued"] = _positions(frame, options.issued, layout, rounds_up=True)
        columns |= {str(place): _values(frame, name) for place, name in enumerate(names)}
        rows = pl.DataFrame(columns, nan_to_null=True).filter(pl.col("id") < len(ids.names))
        new = cls(names, tuple(ids.names) if is_by_id else None, _by_step(rows, layout, options))
        return new if earlier is None else earlier._joined(new)

    def _joined(self, newer: Self) -> Self:
        if (self.ids is None) != (newer.ids is None):
            raise DataError("future has id columns where its earlier issues had none, or none where they had them")
        ids = None if self.ids is None else tuple(dict.fromkeys([*self.ids, *(newer.ids or ())]))
        places = {name: place for place, name in enumerate(ids or ())}
        renumbered = pl.Series([places[name] for name in newer.ids or ()] or [0], dtype=pl.Int64)
        table = pl.concat([self.table, newer.table.with_columns(id=renumbered.gather(newer.table["id"]))])
        return replace(self, ids=ids, table=_latest(table))

    def last_position(self, origin: int) -> int:
        """The furthest that they reach at an origin."""
        positions = self.table.filter(pl.col("issued") <= origin)["position"].to_numpy()
        return int(positions.max(initial=origin))

    def applied(self, panel: _core.Panel, layout: Layout, ids: Ids, threads: int | None) -> tuple[_core.Panel, Layout]:
        """With each predictor as it was known at the table's end. Those that `data` lacks come last."""
        own = [each.name for each in layout.predictors]
        added = [name for name in self.names if name not in own]
        predictors = [replace(each, known=each.known or each.name in self.names) for each in layout.predictors]
        predictors += [Predictor(name, known=True) for name in added]
        ends = np.searchsorted(self.table["id"].to_numpy(), np.arange(len(self.ids or [""]) + 1)).tolist()
        spans = dict(zip(self.ids or [""], zip(ends, ends[1:], strict=False), strict=True))
        arrays = Arrays(
            [[*own, *added].index(name) for name in self.names],
            [self.table[str(place)].to_numpy() for place in range(len(self.names))],
            self.table["position"].to_numpy(),
            self.table["issued"].to_numpy(),
            [spans.get("" if self.ids is None else name, (0, 0)) for name in ids.names],
            layout.end,
            self.is_scenario,
        )
        panel = panel.with_empty_predictors(added).with_issues(arrays, threads)
        return panel, replace(layout, predictors=tuple(predictors))

    def arrays(self) -> list[Any]:
        return [column.to_numpy() for column in self.table]

    @classmethod
    def from_arrays(cls, names: list[str], ids: list[str] | None, arrays: list[Any]) -> Self:
        """The inverse of `arrays`."""
        schema = dict.fromkeys(_KEYS, pl.Int64) | {str(place): pl.Float64 for place in range(len(names))}
        table = pl.DataFrame(dict(zip(schema, arrays, strict=True))).cast(pl.Schema(schema)).fill_nan(None)
        return cls(tuple(names), None if ids is None else tuple(ids), table)


def _predictor_names(frame: Frame, layout: Layout, options: TableOptions) -> tuple[str, ...]:
    own = {each.name: each for each in layout.predictors}
    others = {layout.time_name, options.issued, *layout.columns, *layout.left_out}
    asked_for = None if options.predictors is None else {*options.predictors, *options.known}
    names = []
    for name in sorted(frame.places):
        if name == layout.capacity or (name in own and (own[name].categories or frame.content(name) not in NUMERIC)):
            raise DataError(
                f"issues hold predictors that are numbers or flags, and '{name}' is none: drop it from future, and give "
                "its values ahead in data, in rows with a blank target"
            )
        is_wanted = frame.content(name) in NUMERIC if asked_for is None else name in asked_for
        if name in own or (name not in others and is_wanted):
            names.append(name)
    require_columns(
        frame, sorted({*options.known, *(asked_for or ())} - others), "a predictor that data lacks", "future"
    )
    if not names:
        raise DataError(f"future has no predictor to read as issued: its columns are {listed(frame.places)}")
    return tuple(names)


def _positions(frame: Frame, name: str, layout: Layout, *, rounds_up: bool) -> tuple[Ints, Ints]:
    """Each row's stamp, as a rank, and its position on the grid."""
    stamps, wall = reading.column_stamps(frame, name, f"column '{name}' of future", layout.time_type, layout.grid.zone)
    distinct, ranks = np.unique(stamps, return_inverse=True)
    positions = [layout.grid.floor(stamp - rounds_up, wall) + rounds_up for stamp in distinct.tolist()]
    return ranks, np.array(positions, np.int64)[ranks]


def _values(frame: Frame, name: str) -> Floats:
    values = read_numbers(frame, name)
    if not _core.within_magnitude([np.ascontiguousarray(values)]):
        raise DataError(f"column '{name}' of future holds infinite or huge values: correct them, or leave them blank")
    return values


def _by_step(rows: pl.DataFrame, layout: Layout, options: TableOptions) -> pl.DataFrame:
    rows = rows.unique().cast({"id": pl.Int64})
    step = [*_KEYS, "issue"]
    twice = rows.filter(rows.select(*step, *(["stamp"] if options.aggregate else [])).is_duplicated())
    if len(twice):
        raise DataError(
            f"one issue in future has several different rows for {layout.grid.position_text(twice['position'].min())}: "  # type: ignore[arg-type]
            "keep one, or pass the members of an ensemble to sample(scenario=)"
        )
    if options.aggregate:
        rows = rows.sort("stamp").group_by(step).mean()
    return _latest(rows.sort("issue").drop("stamp", "issue"))


def _latest(table: pl.DataFrame) -> pl.DataFrame:
    """Of rows that became known in the same step, the last one with a value holds."""
    table = table.select(*_KEYS, pl.exclude(_KEYS))
    if table.select(_KEYS).is_duplicated().any():
        table = table.group_by(_KEYS).agg(pl.all().drop_nulls().last())
    return table.sort(_KEYS)
