"""A table as the core takes it, and the way back to tables of the user's kind."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError, FormatError, LimitError, TercetError, TercetWarning
from tercet.limits import MAX_FORECAST_VALUES
from tercet.tables import reading
from tercet.tables.backends import frame_class, open_table
from tercet.tables.backends.frame import BLANK, NANOS, Floats, Ints
from tercet.tables.calendars import with_holidays
from tercet.tables.columns.dates import read_time, write_time
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.roles import check_unbroken, find_roles
from tercet.tables.layout import Layout, Roles
from tercet.tables.settings import TableOptions


class Skipped(NamedTuple):
    """A series that `on_error="skip"` left out. `key` holds its values of `Layout.key_names`."""

    key: tuple[Any, ...]
    reason: str


class Cut(NamedTuple):
    """A batch as it stood earlier, each of its series' index in the whole, and what came true at all its steps."""

    batch: "Batch"
    kept: Ints
    actual: Floats


def band_names(levels: Sequence[float], name: str = "forecast") -> list[str]:
    """The point forecast's column, and then the low and high one of each level."""
    return [name, *(f"{name}-{side}-{level:.12g}" for level in levels for side in ("lo", "hi"))]


@dataclass(frozen=True)
class Batch:
    """A panel, with all that is needed to give results back in the user's terms. It can be pickled.

    Series are numbered as in `panel`: by id, and then by target.
    """

    panel: _core.Panel
    layout: Layout
    options: TableOptions
    ids: Ids
    skipped: tuple[Skipped, ...] = ()

    def updated(self, data: Any = None, future: Any = None, threads: int | None = None, **changes: Any) -> "Batch":
        """This batch brought up to date, for `predict(data, future)`. `changes` replace options, such as `horizon`.

        `data` may be the whole history again or only the latest rows: stored rows older than a series'
        first new row are put in front. Series may be new, and those absent from `data` are dropped.
        With no `data`, the stored series are joined with `future`.
        """
        if data is None and future is None and not changes:
            return self
        options = replace(self.options, **changes) if changes else self.options
        return _read(data, future, options, self.layout, self, None, threads)

    def tail(self, rows: int) -> Self:
        """Only the last `rows` positions up to each origin, and the predictors' values beyond."""
        return replace(self, panel=self.panel.tail(rows))

    def select(self, series: Sequence[int]) -> Self:
        """The series with these rising indices."""
        return replace(self, panel=self.panel.select(series))

    def select_predictors(self, names: Sequence[str], reason: str = "it was not selected") -> Self:
        """Only these predictors. The others join `layout.left_out`, so newer data is read likewise."""
        wanted, layout = set(names), self.layout
        kept = [index for index, each in enumerate(layout.predictors) if each.name in wanted]
        layout = replace(
            layout,
            predictors=tuple(layout.predictors[index] for index in kept),
            holiday=layout.holiday if layout.holiday in wanted else None,
            left_out=layout.left_out | {each.name: reason for each in layout.predictors if each.name not in wanted},
        )
        return replace(self, panel=self.panel.select_predictors(kept), layout=layout)

    def reaches(self) -> Ints:
        """[series, predictors]: how many steps past its series' origin each predictor is known."""
        return self.panel.reaches().reshape(len(self.panel), len(self.layout.predictors))

    def cut(self, cutoffs: ArrayLike, reach: ArrayLike, horizon: int | str, gap: int | str | None = None) -> Cut:
        """What was known at earlier positions, sharing this batch's memory.

        `cutoffs` broadcasts to [series]. `reach` broadcasts to [series, predictors], and is how many steps
        past the cutoff each predictor is known (below 0 if it lags). Series that start later are left out.
        """
        shape = len(self.panel), len(self.layout.predictors)
        at = np.ascontiguousarray(np.broadcast_to(cutoffs, shape[:1]), np.int64)
        known = np.ascontiguousarray(np.broadcast_to(reach, shape), np.int64).ravel()
        panel, kept, actual = self.panel.cut(at, known, str(horizon), reading.span_text(gap))
        return Cut(replace(self, panel=with_holidays(panel, self.options.country)), kept, actual)

    def positions(self, stamps: Any, option: str = "cutoffs") -> Ints:
        """The last position at or before each of some stamps, given as a list or a column of any time type."""
        frame, first = open_table(stamps, option), self.layout.time_type
        if len(frame.places) != 1:
            raise DataError(f"{option} must be one list of stamps")
        ticks, time = read_time(frame, next(iter(frame.places)), first.dayfirst, first)
        if bool(time.unit) != bool(first.unit) or (time.zone and not self.layout.grid.zone) or (ticks == BLANK).any():
            raise DataError(f"{option} must be stamps like those of the data, with no blanks")
        nanos = NANOS.get(time.unit, 1000)
        return np.array(
            [
                self.layout.grid.floor(min(max(tick * nanos // 1000, -(2**62)), 2**62), not time.zone)
                for tick in ticks.tolist()
            ],
            np.int64,
        )

    def check_output(self, levels: Sequence[float]) -> None:
        """Refuses a forecast that would be too large with these bands. Call it before making one."""
        first, end = self.panel.steps()
        size = int((end - first).sum()) * (1 + 2 * len(levels))
        if size > MAX_FORECAST_VALUES:
            raise LimitError(
                f"the forecast would hold {size:,} values, and the limit is {MAX_FORECAST_VALUES:,}: ask for fewer "
                "levels, steps or series in one call"
            )

    def forecast_rows(self) -> tuple[Ints, Ints, Any]:
        """For all series' steps in turn: the series, the position, and a mask of those the user asked for."""
        return self.panel.forecast_rows()

    def forecast_table(self, values: Floats, levels: Sequence[float]) -> Any:
        """The common output. `values` is [1 + 2 * len(levels), all series' steps], in the order of `band_names`."""
        series, positions, wanted = self.forecast_rows()
        if not wanted.all():
            series, positions, values = series[wanted], positions[wanted], values[:, wanted]
        return self.table(series, positions, dict(zip(band_names(levels), values, strict=True)))

    def table(self, series: ArrayLike, positions: ArrayLike | None, columns: Mapping[str, Any]) -> Any:
        """A result table: the id columns of each row's series, its stamp if there are `positions`, and `columns`."""
        keys = self.key_columns(series)
        if positions is not None:
            keys[self.layout.time_name] = self.time_column(series, positions)
        if clash := keys.keys() & columns.keys():
            raise DataError(f"the result needs the column name {checks.listed(clash)} for itself: rename that column")
        return self.plain_table(keys | dict(columns))

    def plain_table(self, columns: Mapping[str, Any]) -> Any:
        """A table of the user's kind, from NumPy arrays, lists, and what `key_columns` and `time_column` give."""
        return frame_class(self.layout.kind).table(columns)

    def key_columns(self, series: ArrayLike) -> dict[str, Any]:
        """The columns of `layout.key_names` for these series. There are none for a lone series with no id."""
        names, frame = self.layout.key_names, frame_class(self.layout.kind)
        if not names:
            return {}
        if len({*names, self.layout.time_name}) <= len(names):
            raise DataError(f"the result needs the column name '{names[-1]}' for itself: rename that column")
        ids, targets = (identity[np.asarray(series, np.int64)] for identity in self.panel.identities())
        columns = self.ids.columns(ids, frame)
        if len(names) > len(columns):
            columns.append(frame.take(frame.from_values(list(self.layout.targets)), targets))
        return dict(zip(names, columns, strict=True))

    def time_column(self, series: ArrayLike, positions: ArrayLike) -> Any:
        """The stamps of these series at these positions, in the type of the user's time column."""
        time = self.layout.time_type
        rows = (np.ascontiguousarray(each, np.int64) for each in (series, positions))
        return write_time(
            self.panel.stamps(next(rows), next(rows), time.zone is None), time, frame_class(self.layout.kind)
        )

    def skipped_table(self) -> Any:
        """The series that were left out, each with its `reason`."""
        keys = {name: [each.key[place] for each in self.skipped] for place, name in enumerate(self.layout.key_names)}
        return self.plain_table(keys | {"reason": [each.reason for each in self.skipped]})

    def to_json(self) -> dict[str, Any]:
        """All but the panel and `skipped`, as plain values. The panel has `to_bytes`."""
        return {"layout": self.layout.to_json(), "options": asdict(self.options), "ids": self.ids.to_json()}

    @classmethod
    def from_json(cls, saved: Any, panel: _core.Panel) -> Self:
        """The batch that `to_json` described. Anything else, or a panel that is not its own, is a `FormatError`."""
        try:
            layout, ids = Layout.from_json(saved["layout"]), Ids.from_json(saved["ids"])
            options = TableOptions(**saved["options"])
        except FormatError:
            raise
        except (KeyError, TypeError, TercetError):
            raise FormatError("the saved options of the table are damaged: fit again") from None
        outline = ids.names, list(layout.targets), [each.name for each in layout.predictors]
        matches = panel.outline() == outline and panel.grid == layout.grid and len(ids.values) == len(layout.ids)
        if not matches or len(panel) == 0:
            raise FormatError("the saved history does not match its description: fit again")
        return cls(panel, layout, options, ids)


def ingest(
    data: Any,
    future: Any,
    options: TableOptions,
    layout: Layout | None = None,
    threads: int | None = None,
    *,
    partition: bool = False,
    whole: bytes | None = None,
) -> Batch:
    """Check a table, and put its series on one grid.

    Args:
        data: A pandas, polars or pyarrow table, a Series, or an array.
        future: Rows after the last targets, joined by id and time, or None.
        layout: That of an earlier table. This one is then read in the same way: the same positions,
            categories and order of predictors, of which an absent one is empty.
        partition: `data` holds some of the series of the table that `layout` describes. Absent rows that
            mean zero then run to that table's end, and it is no error if every series is skipped.
        whole: For a partition, what `_core.settle_coverage` found of that table's last rows.
    """
    if data is None:
        raise DataError("data is None: pass a table")
    return _read(data, future, options, layout, None, layout.end if layout and partition else None, threads, whole)


def _read(
    data: Any,
    future: Any,
    options: TableOptions,
    layout: Layout | None,
    stored: Batch | None,
    end: int | None,
    threads: int | None,
    whole: bytes | None = None,
) -> Batch:
    roles: Roles
    if data is None and stored is not None:
        roles, ids, kind = stored.layout, stored.ids, stored.layout.kind
        past, time, first, zone = None, roles.time_type, roles.time_type, roles.grid.zone
    else:
        frame = open_table(data)
        if frame.rows == 0:
            raise DataError("data has no rows")
        roles, kind = layout or find_roles(frame, options), frame.kind
        check_unbroken(frame, roles)
        past, ids = reading.read_data(frame, roles, options)
        time = past.time
        first, zone = (layout.time_type, layout.grid.zone) if layout else (time, reading.calendar_zone(past, options))
    ahead = None if future is None else reading.read_future(open_table(future, "future"), roles, options, ids, first)
    for table, role in ((past, "data"), (ahead, "future")):
        if table is not None:
            reading.check_clock(table, role, first, zone)

    settings = replace(reading.settings(roles, ids, options, zone, end), whole=whole)
    history = None if stored is None else stored.panel
    panel, faults, last = _core.build_panel(settings, past, ahead, history, checks.threads(threads))
    if stored is None and past is not None:
        reading.check_holidays(frame, roles, past, panel.grid)
    described = {field.name: getattr(roles, field.name) for field in fields(Roles)}
    layout = Layout(**described, kind=kind, time_type=time, grid=panel.grid, end=last)
    skipped = tuple(Skipped(_key(layout, ids, id_, target), reason) for id_, target, reason in faults)
    if skipped and end is None:
        report_skipped(skipped, len(panel) > 0)
    return Batch(with_holidays(panel, options.country), layout, options, ids, skipped)


def _key(layout: Layout, ids: Ids, id_: int, target: int) -> tuple[Any, ...]:
    return (*(column[id_] for column in ids.values), layout.targets[target])[: len(layout.key_names)]


def report_skipped(skipped: tuple[Skipped, ...], any_kept: bool) -> None:
    reasons = checks.first_few([f"{checks.listed(each.key) or 'the only one'}: {each.reason}" for each in skipped])
    if not any_kept:
        raise DataError(f"no series can be used. {reasons}")
    warning = TercetWarning(f"{len(skipped):,} series left out. {reasons}")
    warning.skipped = skipped  # type: ignore[attr-defined]
    warnings.warn(warning, stacklevel=5)
