"""From stored rows to a panel, as from the table that has them."""

from dataclasses import dataclass, replace

import numpy as np

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError
from tercet.tables import feeds
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import TimeType
from tercet.tables.calendars import stored_holidays, with_calendars
from tercet.tables.clock import Clock
from tercet.tables.columns.grouped import Grouped
from tercet.tables.columns.ids import Ids
from tercet.tables.columns.roles import find_roles
from tercet.tables.columns.time_column import check_unbroken
from tercet.tables.history import cells
from tercet.tables.history.rows import Contents, Rows
from tercet.tables.ingested import Ingested, skipped_series
from tercet.tables.layout import Layout, Roles
from tercet.tables.reading import Arrays, Settings, attributes, read_data, read_future
from tercet.tables.settings import TableOptions


@dataclass(frozen=True)
class Rereading:
    """One reading of stored rows.

    Attributes:
        earlier: What the rows gave before some were added. Results keep its kind of table and its type of stamps.
        contents, ids: The rows, and the ids that they are numbered by.
    """

    earlier: Ingested
    options: TableOptions
    contents: Contents
    ids: Ids
    threads: int | None

    def anew(self) -> Ingested:
        """With the columns' roles and the grid found again. Only the step must stay."""
        # Stamps on another clock must not pass for a finer grid. The old one names the rows that do not keep to it.
        try:
            read = self._read(anew=True)
        except DataError:
            if not (read := self.as_before()).skipped:
                raise
        return read if _step(read.layout) == _step(self.earlier.layout) else self.as_before()

    def as_before(self) -> Ingested:
        """On the grid and with the roles of `earlier`, as its models need."""
        return self._read(anew=False)

    def _read(self, anew: bool) -> Ingested:
        earlier, options, ids = self.earlier, self.options, self.ids
        (rows, ahead, labels, late), first = self.contents, earlier.layout
        frames = [open_table(cells.as_table(each, labels, ids, first)) for each in (rows, ahead)]
        data = Grouped.of_data(frames[0], first.ids)
        future = Grouped.of_future(frames[1], first.ids, data.ids) if len(ahead) else None
        roles = self._roles(data, future, cells.time_name(rows, first)) if anew else first
        if anew:
            check_unbroken(data, roles)
        # The stamps are read already.
        untimed, clock = replace(roles, time=None), Clock.of(first)
        past, coming = self._stamped(read_data(data, untimed, options), rows), None
        if future is not None:
            coming = self._stamped(read_future(future.limited_to(past.table.ids), untimed, options, clock), ahead)
            if roles.holiday is not None and (marks := coming.values[roles.holiday]) is not None:
                # In a table a blank is an ordinary day, but here it is a step that `future` said nothing of.
                coming.values[roles.holiday] = np.where(np.isnan(ahead.columns[roles.holiday]), np.nan, marks)
        tables = [each.table for each in (past, coming) if each is not None]
        found, _ = feeds.with_attributes(past.table.ids, roles, None if anew else earlier.ids, tables)

        settings = Settings(roles, found, options, clock)
        settings.attributes = attributes(roles, found)
        settings.needs_steps, settings.future_is_old = False, True
        settings.reported = [None if place is None else late.get(place) for place in ids.places_of(found)]
        built = _core.build_panel(settings, past, coming, None, checks.threads(self.threads))

        layout = Layout.of(roles, first.kind, first.time_type, built.panel.grid, built.end)
        known = stored_holidays(earlier.panel, first, earlier.options, earlier.ids)
        if anew:
            # A fit takes every holiday as the package now has it, but under the name that the model had.
            known = {code: each._replace(span=range(0)) for code, each in known.items()}
        panel, lacking = with_calendars(built.panel.with_steps_of(earlier.panel), layout, options, found, known)
        skipped = skipped_series(built, layout, found)
        notices = (*lacking, *built.notices)
        return Ingested(panel, layout, options, found, skipped, notices, (), options.names_its_stamps, earlier.issues)

    def _roles(self, data: Grouped, future: Grouped | None, time: str) -> Roles:
        """What only the first table's names and types could tell is kept."""
        first, options = self.earlier.layout, self.options
        categorical = [each.name for each in first.predictors if each.kind == "categorical"]
        categorical += [name for name in options.categorical if name in data.frame.places]
        settled = replace(options, time=time, id=first.ids, target=first.targets, categorical=categorical)
        roles = find_roles(data, future, settled)
        left_out = {name: reason for name, reason in first.left_out.items() if name not in data.frame.places}
        return replace(roles, time=first.time, left_out=dict(sorted((left_out | roles.left_out).items())))

    def _stamped(self, arrays: Arrays, rows: Rows) -> Arrays:
        grid = self.earlier.layout.grid
        time = TimeType("integer") if grid.step_seconds is None else TimeType("datetime", "us", grid.zone)
        return replace(arrays, ticks=rows.stamps, time=time)


def _step(layout: Layout) -> str:
    return str(layout.grid).partition(",")[0]
