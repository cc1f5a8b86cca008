"""A table as the core takes it, and the way back to tables of the user's kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError, FormatError, TercetError
from tercet.tables.backends import frame_class, open_table
from tercet.tables.backends.frame import Floats, Ints
from tercet.tables.calendars import with_calendars
from tercet.tables.cells import free_name
from tercet.tables.clock import Clock
from tercet.tables.columns.dates import write_time
from tercet.tables.columns.ids import Ids, native_column
from tercet.tables.ingested import Ingested, report_skipped, warn_of
from tercet.tables.ingestion import Ingestion
from tercet.tables.layout import Layout, Predictor
from tercet.tables.reading import attributes, span_text
from tercet.tables.settings import TableOptions


class Cut(NamedTuple):
    """A batch as it stood earlier, each of its series' index in the whole, and what came true at all its steps."""

    batch: "Batch"
    kept: Ints
    actual: Floats


def band_names(levels: Sequence[float], name: str = "forecast") -> list[str]:
    """The point forecast's column, and then the low and high one of each level."""
    return [name, *(f"{name}-{side}-{level:.12g}" for level in levels for side in ("lo", "hi"))]


@dataclass(frozen=True)
class Batch(Ingested):
    """A panel, with all that is needed to give results back in the user's terms. It can be pickled.

    Series are numbered as in `panel`: by id, and then by target.
    """

    def updated(
        self,
        data: Any = None,
        future: Any = None,
        threads: int | None = None,
        stamps: Sequence[int] = (),
        **changes: Any,
    ) -> "Batch":
        """This batch brought up to date, for `predict(data, future)`. `changes` replace options, such as `horizon`.

        `data` may be the whole history again or only the latest rows: stored rows older than a series'
        first new row are put in front. Series may be new, and those absent from `data` are dropped.
        With no `data`, the stored series are joined with `future`. `stamps` are `Ingestion.stored_stamps`.
        """
        if data is None and future is None and not changes:
            return self
        if changes.get("start") is not None:
            changes.setdefault("gap", None)
        options = replace(self.options, **changes) if changes else self.options
        return reported(Ingestion(options, threads, self.layout, self, stamps).read(data, future))

    def starting_at(self, start: str | int | None, threads: int | None = None) -> "Batch":
        """This batch, which was read with no `start`, with that one unless its rows have reached it."""
        if start is None or not self._is_ahead(start):
            return self
        moved = self.updated(threads=threads, start=start, needs_horizon=False)
        return replace(moved, options=replace(self.options, start=start), skipped=self.skipped)

    def _is_ahead(self, stamp: str | int) -> bool:
        at, wall = Clock.of(self.layout).stamp(str(stamp), "start")
        return self.layout.grid.floor(at - 1, wall) >= self.layout.end

    def as_issued(self, threads: int | None = None) -> Self:
        """With any issues in the panel, as they were known at the table's end."""
        if self.issues is None:
            return self
        panel, layout = self.issues.applied(self.panel, self.layout, self.ids, threads)
        return replace(self, panel=panel, layout=layout, issues=None)

    def has_column(self, name: str) -> bool:
        return name in (*self.layout.key_names, *self.layout.columns, *self.layout.left_out)

    def attribute(self, name: str) -> list[Any]:
        """Each series' value of an id, or of any column that is constant within each series. A blank is None."""
        layout = self.layout
        ids, targets = self.panel.identities()
        if name in layout.key_names[len(layout.ids) :]:
            return [layout.targets[target] for target in targets.tolist()]
        values = self.ids.described(layout.ids).get(name)
        if values is None:
            values = self._constant_predictor(name)
        if values is not None:
            return [values[id_] for id_ in ids.tolist()]
        if name in (layout.time, *layout.columns, *layout.left_out):
            raise DataError(
                f"column '{name}' changes within a series, so it cannot group them: give each series one value"
            )
        choices = checks.listed([*layout.key_names, *layout.attributes]) or "none"
        raise DataError(f"the table has no column '{name}': those that can group its series are {choices}")

    def attribute_column(self, name: str) -> Any:
        """`attribute` as a column of the user's kind of table."""
        if name in self.layout.key_names:
            return self.key_columns(np.arange(len(self.panel)))[name]
        frame = frame_class(self.layout.kind)
        if name in self.ids.native_attributes:
            return frame.take(self.ids.native_attributes[name], self.panel.identities()[0])
        return native_column(self.attribute(name), frame)

    def predictor_values(self, predictor: Predictor, codes: Floats) -> Any:
        """Values from the panel as the user had them, with names for the codes of categories and holidays."""
        if predictor.name == self.layout.holiday and len(self.layout.holiday_names) > 1:
            return np.array([None, *self.layout.holiday_names], object)[np.nan_to_num(codes).astype(int)]
        if predictor.kind == "categorical":
            return np.array([*predictor.categories, None], object)[np.nan_to_num(codes, nan=-1).astype(int)]
        return codes

    def _constant_predictor(self, name: str, only: bool = True) -> list[Any] | None:
        """Each id's first value of a predictor. With `only`, it is None unless none has another."""
        for index, predictor in enumerate(self.layout.predictors):
            if predictor.name == name and (codes := self.panel.first_values(index, only)) is not None:
                values = self.predictor_values(predictor, codes).tolist()
                as_given = bool if predictor.kind == "flag" and name != self.layout.holiday else lambda value: value
                return [None if np.isnan(code) else as_given(value) for code, value in zip(codes, values, strict=True)]
        return None

    def with_static_columns(self, like: "Batch | None" = None) -> Self:
        """A cut, with the predictors that have not changed within any series so far made attributes.

        That is how the table would have been read at the time. With `like`, they are the attributes of that batch.
        """
        layout = self.layout
        if like is not None:
            names = [name for name in like.layout.attributes if name not in layout.attributes]
        elif len(set(self.panel.identities()[0].tolist())) > 1:
            names = [
                each.name
                for each in layout.predictors
                if not each.known and each.name not in (layout.holiday, *self.issued_names)
            ]
        else:
            names = []
        found = {name: self._constant_predictor(name, only=like is None) for name in names}
        static = {name: values for name, values in found.items() if values is not None}
        if not static:
            return self
        batch = self.select_predictors([each.name for each in layout.predictors if each.name not in static])
        ids = replace(self.ids, attributes=self.ids.attributes | static)
        layout = replace(batch.layout, attributes=tuple(sorted(ids.attributes)), left_out=layout.left_out)
        return replace(batch, panel=batch.panel.with_attributes(attributes(layout, ids)), layout=layout, ids=ids)

    def places_in(self, other: "Batch") -> Ints:
        """Each series' place among those of another batch, or -1."""
        places = np.full(len(self.panel), -1)
        _, here, there = np.intersect1d(self.panel.keys(), other.panel.keys(), return_indices=True)
        places[here] = there
        return places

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
            holiday_names=layout.holiday_names if layout.holiday in wanted else (),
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
        panel, kept, actual = self.panel.cut(at, known, str(horizon), span_text(gap))
        panel, _ = with_calendars(panel, self.layout, self.options, self.ids)
        return Cut(replace(self, panel=panel), kept, actual)

    def positions(self, stamps: Any, option: str = "cutoffs") -> Ints:
        """The last position at or before each of some stamps, given as a list or a column of any time type."""
        frame = open_table(stamps, option)
        if len(frame.places) != 1:
            raise DataError(f"{option} must be one list of stamps")
        found, wall = Clock.of(self.layout).stamps(frame.column(*frame.places), option)
        return np.array([self.layout.grid.floor(stamp, wall) for stamp in found.tolist()], np.int64)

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
        return self.plain_table(keys | {self.heading(name): column for name, column in columns.items()})

    def heading(self, name: str) -> str:
        """What a result calls a column of its own. Where an id or the time has that name, it takes an underscore."""
        return free_name(name, (*self.layout.key_names, self.layout.time_name))

    def plain_table(self, columns: Mapping[str, Any]) -> Any:
        """A table of the user's kind, from NumPy arrays, lists, and what `key_columns` and `time_column` give."""
        return frame_class(self.layout.kind).table(columns)

    def key_columns(self, series: ArrayLike) -> dict[str, Any]:
        """The columns of `layout.key_names` for these series. There are none for a lone series with no id."""
        names, frame = self.layout.key_names, frame_class(self.layout.kind)
        if not names:
            return {}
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
        return self.plain_table(keys | {self.heading("reason"): [each.reason for each in self.skipped]})

    def to_json(self) -> dict[str, Any]:
        """All but the panel and `skipped`, as plain values. The panel has `to_bytes`."""
        return {
            "layout": self.layout.to_json(),
            "options": self.options.params(),
            "names_its_stamps": self.names_its_stamps,
            **self.ids.to_json(),
        }

    @classmethod
    def from_json(cls, saved: Any, panel: _core.Panel) -> Self:
        """The batch that `to_json` described. Anything else, or a panel that is not its own, is a `FormatError`."""
        try:
            layout, ids = Layout.from_json(saved["layout"], panel.grid), Ids.from_json(saved)
            options = TableOptions(**saved["options"])
        except FormatError:
            raise
        except (KeyError, TypeError, TercetError):
            raise FormatError("the saved options of the table are damaged: fit again") from None
        outline = {
            "ids": ids.names,
            "targets": list(layout.targets),
            "predictors": [each.name for each in layout.predictors],
            "holidays": list(layout.holiday_names),
            "attributes": list(layout.grouping_columns),
            "capacities": [] if layout.capacity is None else [layout.capacity],
        }
        is_whole = len(ids.values) == len(layout.ids) and ids.attributes.keys() == set(layout.attributes)
        if not is_whole or panel.outline() != outline or len(panel) == 0:
            raise FormatError("the saved history does not match its description: fit again")
        return cls(panel, layout, options, ids, names_its_stamps=saved.get("names_its_stamps") is not False)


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
            mean zero then run to that table's end, it is no error if every series is skipped, and any
            warnings are left to the caller.
        whole: For a partition, what `_core.settle_coverage` found of that table's last rows.
    """
    if layout is not None and partition:
        return Batch(**vars(Ingestion(options, threads, layout, end=layout.end, whole=whole).read(data, future)))
    return reported(Ingestion(options, threads, layout).read(data, future))


def reported(read: Ingested) -> Batch:
    """The batch, once the user is told of all that reading found."""
    if read.skipped:
        report_skipped(read.skipped, len(read.panel) > 0)
    warn_of(read.notices, read.strangers, read.options)
    return Batch(**vars(read))
