"""What holds for a whole table, settled from small summaries of its parts."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple, cast

import numpy as np

from tercet import _core
from tercet.cluster.digest import digest
from tercet.cluster.parts import Part, concat, take
from tercet.cluster.tasks import Parts
from tercet.errors import DataError
from tercet.tables import (
    BLANK,
    Batch,
    Clock,
    Frame,
    Grouped,
    Ids,
    Layout,
    TableOptions,
    TimeType,
    Variation,
    find_ids,
    find_roles,
    ingest,
    make_table,
    open_table,
)
from tercet.tables.columns.time_column import time_column
from tercet.tables.reading import Arrays, Settings, first_clock, read_data, read_future


@dataclass(frozen=True)
class Columns:
    """The columns of a table that are read, and the stamp of each of its dates if they are text.

    Text is read once, for the whole table: only all of it may tell the day from the month, or the century.
    """

    names: dict[str, str]
    time: str | None
    stamps: dict[Any, int] | None
    zoned: bool

    @classmethod
    def of(cls, read: Arrays, layout: Layout, role: str) -> "Columns":
        frame = read.table.frame
        names = {name: name for name in frame.places if name not in layout.left_out}
        if layout.time is None or read.ticks is None:
            return cls(names or {name: name for name in list(frame.places)[:1]}, None, None, False)
        column = time_column(frame, layout.time, layout.left_out, role)
        if column.name != layout.time:
            names[layout.time] = names.pop(column.name)
        stamps = None
        if read.time.kind == "text":
            codes, texts = column.distinct()
            stamps = dict(zip(map([*texts, None].__getitem__, codes.tolist()), read.ticks.tolist(), strict=True))
        return cls(names, layout.time, stamps, read.zoned)

    def select(self, table: Any) -> Any:
        frame = open_table(table)
        columns = {name: frame.column(source).native for name, source in self.names.items()}
        if self.time is not None and self.stamps is not None:
            codes, texts = frame.column(self.names[self.time]).distinct()
            ticks = np.array([*map(self.stamps.__getitem__, texts), BLANK])[codes]
            columns[self.time] = frame.from_ticks(ticks, TimeType("datetime", "us", "UTC" if self.zoned else None))
        return make_table(frame.kind, columns)


@dataclass(frozen=True)
class Reader:
    """Reads a part just as its series would be read within the whole table.

    Attributes:
        spare_future: Stands in for a part with no rows in `future`: a row of another part, which joins nothing.
        whole: What the core must know of the table's last rows.
    """

    options: TableOptions
    layout: Layout
    clock: Clock
    data: Columns
    future: Columns | None
    spare_future: Any
    whole: bytes | None = None

    def batch(self, part: Part, cores: int) -> Batch | None:
        data, future = self._tables(part)
        if data is None:
            return None
        batch = ingest(data, future, self.options, self.layout, cores, partition=True, whole=self.whole)
        return replace(batch, layout=self.layout)

    def spacing(self, part: Part, cores: int) -> bytes | None:
        arguments = self._arguments(*self._tables(part))
        return None if arguments is None else _core.survey_spacing(arguments[0], arguments[1], arguments[2], cores)

    def coverage(self, part: Part, cores: int) -> bytes | None:
        arguments = self._arguments(self._tables(part)[0], None)
        return None if arguments is None else _core.survey_coverage(arguments[0], arguments[1], cores)

    def settings(self, ids: Ids) -> Settings:
        return Settings(self.layout, ids, self.options, self.clock)

    def _tables(self, part: Part) -> Part:
        if part.data is None or self._is_only_empty_rows(part.data):
            return Part(None, None)
        future = self.spare_future if part.future is None else part.future
        return Part(self.data.select(part.data), self.future.select(future) if self.future else None)

    def _is_only_empty_rows(self, data: Any) -> bool:
        """Rows with no id and no target are no series, even where they are all that a part has."""
        frame, layout = open_table(data), self.layout
        if not layout.ids or any(frame.column(name).head for name in layout.ids):
            return False
        return not any(frame.column(name).runs.values for name in (*layout.ids, *layout.targets))

    def _arguments(self, data: Any, future: Any) -> Any:
        if data is None:
            return None
        layout, options, clock = self.layout, self.options, self.clock
        past = read_data(Grouped.of_data(open_table(data), layout.ids), layout, options, clock)
        ids = past.table.ids
        if future is not None:
            future = read_future(Grouped.of_future(open_table(future), layout.ids, ids), layout, options, clock)
        return self.settings(ids), past, future


def survey(parts: Parts, ids: tuple[str, ...], options: TableOptions) -> tuple[Reader, list[str]]:
    """How to read a part, and the ids that only `future` has.

    It takes three passes, as each needs the one before: the columns' roles, the grid, and where the table ends.
    """
    summary = _joined(list(parts.ask(partial(_summarise, ids, options))))
    reader, past = _settle_roles(summary, options)
    if parts.engine.future is not None:
        future = parts.engine.outline(parts.engine.future) if summary.future is None else summary.future
        reader = _with_future(reader, open_table(future))
    grid = _core.settle_grid(reader.settings(Ids(())), past, parts.ask(reader.spacing))
    reader = replace(reader, layout=replace(reader.layout, grid=grid))
    end, whole = _core.settle_coverage(reader.settings(Ids(())), parts.ask(reader.coverage))
    return replace(reader, layout=replace(reader.layout, end=end), whole=whole), summary.strangers


class Summary(NamedTuple):
    """Of some parts: the digests of their tables, what changes within their series, and the ids that have no data."""

    data: Any
    future: Any
    variation: Variation
    strangers: list[str]


def _summarise(ids: tuple[str, ...], options: TableOptions, part: Part, _cores: int) -> Summary:
    data = None if part.data is None else Grouped.of_data(open_table(part.data), ids)
    known = _nobody(ids) if data is None else data.ids
    future = None if part.future is None else Grouped.of_future(open_table(part.future), ids, known)
    variation = Variation() if data is None else Variation.of(data, future, options)
    strangers = [] if future is None else future.strangers(known)
    return Summary(digest(part.data, ids, options), digest(part.future, ids, options), variation, strangers)


def _joined(summaries: list[Summary]) -> Summary:
    return Summary(
        concat([each.data for each in summaries]),
        concat([each.future for each in summaries]),
        reduce(Variation.merged, (each.variation for each in summaries), Variation()),
        sorted(name for each in summaries for name in each.strangers),
    )


def _settle_roles(summary: Summary, options: TableOptions) -> tuple[Reader, Arrays]:
    if summary.data is None:
        raise DataError("data has no rows")
    frame = open_table(summary.data)
    data = Grouped.of_data(frame, find_ids(frame, options))
    roles = find_roles(data, None, options, variation=summary.variation)
    past = read_data(data, roles, options)
    # The grid and the end are still to be found.
    layout = Layout.of(roles, frame.kind, past.time, grid=cast(_core.Grid, None), end=0)
    return Reader(options, layout, first_clock(past, options.tz), Columns.of(past, layout, "data"), None, None), past


def _with_future(reader: Reader, future: Frame) -> Reader:
    layout = reader.layout
    grouped = Grouped.of_future(future, layout.ids, _nobody(layout.ids))
    ahead = read_future(grouped, layout, reader.options, reader.clock)
    spare = take(future, range(min(future.rows, 1)))
    return replace(reader, future=Columns.of(ahead, layout, "future"), spare_future=spare)


def _nobody(id_names: tuple[str, ...]) -> Ids:
    return Ids(tuple([] for _ in id_names))
