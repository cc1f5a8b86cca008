"""From a table, and what is stored of an earlier one, to a panel: `Ingestion.tables`, and then `Ingestion.build`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError
from tercet.tables import feeds
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import Frame
from tercet.tables.calendars import stored_holidays, with_calendars
from tercet.tables.clock import Clock
from tercet.tables.columns.grouped import Grouped
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.roles import find_ids, find_roles
from tercet.tables.columns.time_column import PART_OF_A_DAY, check_unbroken
from tercet.tables.ingested import Ingested, skipped_series
from tercet.tables.issues import Issues
from tercet.tables.layout import Layout, Roles
from tercet.tables.reading import (
    Arrays,
    Settings,
    attributes,
    check_holidays,
    first_clock,
    read_data,
    read_future,
    read_later_data,
)
from tercet.tables.settings import TableOptions


class Tables(NamedTuple):
    """`data` and `future`, once they are read. With `issued=`, the latter is in `issues`, since it needs the grid."""

    roles: Roles
    clock: Clock
    ids: Ids
    data: Arrays | None
    future: Arrays | None
    notices: Sequence[str] = ()
    issues: Frame | None = None


@dataclass(frozen=True)
class Ingestion:
    """How one table is read.

    Attributes:
        layout: That of an earlier table, which this one is read like.
        stored: An earlier table, whose rows go in front.
        stored_stamps: The distinct stamps of the rows that its periods were summed from.
        end, whole: For a partition, what holds of the whole table's last rows.
        known_until: For each id and column in turn, the last position that may tell a code from a true value.
    """

    options: TableOptions
    threads: int | None
    layout: Layout | None = None
    stored: Ingested | None = None
    stored_stamps: Sequence[int] = ()
    end: int | None = None
    whole: bytes | None = None
    known_until: Sequence[int] = ()

    def read(self, data: Any, future: Any) -> Ingested:
        return self.build(self.tables(data, future))

    def tables(self, data: Any, future: Any) -> Tables:
        """`data` may be None where there is a stored table."""
        data_frame = None if data is None else open_table(data)
        future_frame = None if future is None else open_table(future, "future")
        if data_frame is not None and data_frame.rows == 0:
            raise DataError("data has no rows")
        if self.options.issued is None:
            return self._tables(data_frame, future_frame)
        if future_frame is None and (self.stored is None or self.stored.issues is None):
            raise DataError(f"issued='{self.options.issued}' names a column of future: pass the issues in future=")
        return self._tables(data_frame, None)._replace(issues=future_frame)

    def build(self, tables: Tables) -> Ingested:
        """With issues, no horizon and no blank rows, the steps go as far as the issues reach."""
        options = self.options
        if options.issued is None:
            return self._build(tables)
        read = replace(self, options=replace(options, needs_horizon=False))._build(tables)
        issues = None if self.stored is None else self.stored.issues
        if tables.issues is not None:
            issues = Issues.read(tables.issues, read.layout, read.ids, options, issues)
        first, end = read.panel.steps()
        if issues is not None and options.needs_horizon and options.horizon is None and (end <= first).any():
            if not (steps := issues.last_position(read.layout.end) - read.layout.end):
                raise DataError("no issue from before the last target reaches past it: pass newer issues, or horizon=")
            steps -= _steps_skipped(read.layout, options)
            longer = Ingestion(replace(options, horizon=max(steps, 1)), self.threads, read.layout, read)
            read = replace(read, panel=longer._build(longer._tables(None, None)).panel)
        return replace(read, options=options, issues=issues)

    def _tables(self, data: Frame | None, future: Frame | None) -> Tables:
        if self.layout is not None and data is not None:
            return self._later_tables(data, future, self.layout)
        if data is not None:
            return self._first_tables(data, future)
        if self.stored is None:
            raise DataError("data is None: pass a table")
        layout, ids = self.stored.layout, self.stored.ids
        ahead = None if future is None else Grouped.of_future(future, layout.ids, ids)
        return self._with_future(layout, Clock.of(layout), ids, None, ahead, [])

    def _first_tables(self, data: Frame, future: Frame | None) -> Tables:
        past = Grouped.of_data(data, find_ids(data, self.options))
        ahead = None if future is None else Grouped.of_future(future, past.id_names, past.ids)
        roles = find_roles(past, ahead, self.options)
        check_unbroken(past, roles)
        with self._telling_how_to_leave_out(roles):
            arrays = read_data(past, roles, self.options)
            ids, clock = arrays.table.ids, first_clock(arrays, self.options.tz)
            return self._with_future(roles, clock, ids, arrays, None if ahead is None else ahead.limited_to(ids), [])

    def _later_tables(self, data: Frame, future: Frame | None, layout: Layout) -> Tables:
        clock, stored = Clock.of(layout), self.stored
        with self._telling_how_to_leave_out(layout):
            arrays = read_later_data(data, layout, self.options, clock)
            notices = [] if stored is None else feeds.check_later(arrays.table, future, layout, self.options, stored)
            ids = arrays.table.ids
            ahead = None if future is None else Grouped.of_future(future, layout.ids, ids)
            return self._with_future(layout, clock, ids, arrays, ahead, notices)

    def _with_future(
        self, roles: Roles, clock: Clock, ids: Ids, data: Arrays | None, future: Grouped | None, notices: list[str]
    ) -> Tables:
        """Reads `future`, and then the attributes, which either table may give."""
        options, ahead = self.options, None
        if future is not None:
            ahead = read_future(future, roles, options, clock)
            # A lone column is the stamps, whatever its name.
            is_stamps = len(future.frame.places) == 1 and roles.time is not None
            if not is_stamps and (unknown := feeds.unknown_columns(future.frame, roles, options)):
                finding = "future has columns that data lacks, so nothing was learnt of them"
                notices.append(f"{finding}: {checks.listed(unknown)}")
        given = [each.table for each in (data, ahead) if each is not None]
        ids, changed = feeds.with_attributes(ids, roles, None if self.stored is None else self.stored.ids, given)
        if changed and options.columns == "predictors":
            notices.append(
                f"{checks.listed(changed)} never changed within a series in the fit, so nothing was learnt of such a "
                "change, and it is ignored: fit again on the new rows, or name the column in known="
            )
        return Tables(roles, clock, ids, data, ahead, notices)

    def _build(self, tables: Tables) -> Ingested:
        options, stored = self.options, self.stored
        roles, ids, data, future = tables.roles, tables.ids, tables.data, tables.future
        settings = Settings(roles, ids, options, tables.clock)
        settings.attributes, settings.start = attributes(roles, ids), tables.clock.start(options.start)
        settings.end, settings.whole = self.end, self.whole
        settings.known_until, settings.stored_stamps = self.known_until, self.stored_stamps
        history = None if stored is None else stored.panel
        with self._telling_how_to_leave_out(roles):
            built = _core.build_panel(settings, data, future, history, checks.threads(self.threads))
        if history is None and data is not None:
            check_holidays(data, roles.holiday, built.panel.grid)
        if history is not None and future is not None:
            feeds.check_future(future.table.frame, roles, history, built.panel)

        layout = _layout(tables, built)
        known = {} if stored is None else stored_holidays(stored.panel, stored.layout, stored.options, stored.ids)
        panel, lacking = with_calendars(built.panel, layout, options, ids, known)
        return Ingested(
            panel,
            layout,
            options,
            ids,
            skipped=skipped_series(built, layout, ids),
            notices=(*tables.notices, *lacking, *built.notices),
            strangers=() if future is None else self._strangers(future.table),
            names_its_stamps=future is not None or options.names_its_stamps,
        )

    def _strangers(self, future: Grouped) -> tuple[str, ...]:
        strangers = future.strangers(future.ids)
        if strangers and self.stored is not None:
            strangers = sorted(set(strangers) & set(future.strangers(self.stored.ids)))
        return tuple(strangers)

    @contextmanager
    def _telling_how_to_leave_out(self, roles: Roles) -> Iterator[None]:
        """For errors that name their column. In a first table any column is a predictor, though nobody asked for it."""
        try:
            yield
        except DataError as error:
            parts = [name for name in (*roles.columns, *roles.left_out) if PART_OF_A_DAY.search(name)]
            if parts and "are both for" in str(error):
                raise DataError(f"{error}. If '{parts[0]}' counts the parts of a day, add it to the stamps") from None
            if self.stored is not None or self.options.predictors is not None:
                raise
            unasked = [each.name for each in roles.predictors if not each.known and each.name != roles.holiday]
            if (name := next((name for name in unasked if f"column '{name}'" in str(error)), None)) is None:
                raise
            raise DataError(
                f"{error}. If '{name}' is no predictor, name those that are in predictors=, or pass predictors=[]"
            ) from None


def _layout(tables: Tables, built: _core.Built) -> Layout:
    """Results take the kind and the stamps of the latest data."""
    if tables.data is None:
        return replace(cast(Layout, tables.roles), end=built.end)
    return Layout.of(tables.roles, tables.data.table.frame.kind, tables.data.time, built.panel.grid, built.end)


def _steps_skipped(layout: Layout, options: TableOptions) -> int:
    """Those between the table's end and the first one to forecast."""
    if start := Clock.of(layout).start(options.start):
        return max(layout.grid.floor(start[0] - 1, start[1]) - layout.end, 0)
    return layout.grid.count("gap", str(options.gap), layout.end) if options.gap else 0
