"""From a table, and what is stored of an earlier one, to a panel."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from tercet import _core
from tercet import options as checks
from tercet.errors import DataError, TercetWarning
from tercet.tables import feeds, reading
from tercet.tables.backends import open_table
from tercet.tables.backends.frame import Frame, TimeType
from tercet.tables.calendars import stored_holidays, with_calendars
from tercet.tables.columns.attributes import Variation
from tercet.tables.columns.ids import Ids, read_ids
from tercet.tables.columns.roles import find_ids, find_roles
from tercet.tables.columns.time_column import PART_OF_A_DAY, check_unbroken
from tercet.tables.issues import Issues
from tercet.tables.layout import Layout, Roles
from tercet.tables.settings import TableOptions


class Skipped(NamedTuple):
    """A series that `on_error="skip"` left out. `key` holds its values of `Layout.key_names`."""

    key: tuple[Any, ...]
    reason: str


@dataclass(frozen=True)
class Ingested:
    """A panel, and what was found on the way to it.

    Attributes:
        notices: What was done to the rows that the user should know of.
        strangers: The ids that only `future` has, as text.
        names_its_stamps: Whether the user gave the stamps to forecast, and not just how far to look.
    """

    panel: _core.Panel
    layout: Layout
    options: TableOptions
    ids: Ids
    skipped: tuple[Skipped, ...] = ()
    notices: tuple[str, ...] = ()
    strangers: tuple[str, ...] = ()
    names_its_stamps: bool = True
    issues: Issues | None = None

    @property
    def issued_names(self) -> tuple[str, ...]:
        """The predictors that come in issues."""
        return () if self.issues is None else self.issues.names


@dataclass
class Ingestion:
    """One reading of a table.

    Attributes:
        layout: That of an earlier table, which this one is read like.
        stored: An earlier table, whose rows go in front.
        stored_stamps: The distinct stamps of the rows that its periods were summed from.
        end, whole: For a partition, what holds of the whole table's last rows.
        known_until: For each id and column in turn, the last position that may tell a code from a true value.
        data_read: `data` and its arrays, once it is read.
    """

    options: TableOptions
    threads: int | None
    layout: Layout | None = None
    stored: Ingested | None = None
    stored_stamps: Sequence[int] = ()
    end: int | None = None
    whole: bytes | None = None
    known_until: Sequence[int] = ()
    data_read: tuple[Frame, reading.Arrays] = field(init=False)
    _notices: list[str] = field(default_factory=list)

    def read(self, data: Any, future: Any) -> Ingested:
        """`data` may be None where there is a stored table."""
        past_frame = None if data is None else open_table(data)
        future_frame = None if future is None else open_table(future, "future")
        if self.options.issued is not None:
            return self._read_with_issues(past_frame, future_frame)
        roles = self._roles(past_frame, future_frame)
        with _telling_how_to_leave_out(roles, self.options if self.stored is None else None):
            return self._read(past_frame, future_frame, roles)

    def _read_with_issues(self, data: Frame | None, future: Frame | None) -> Ingested:
        """With no horizon and no blank rows, the steps go as far as the issues reach."""
        options, issues = self.options, None if self.stored is None else self.stored.issues
        if future is None and issues is None:
            raise DataError(f"issued='{options.issued}' names a column of future: pass the issues in future=")
        plain = replace(self, options=replace(options, needs_horizon=False))
        read = plain._read(data, None, plain._roles(data, None))
        if data is not None:
            self.data_read = plain.data_read
        if future is not None:
            issues = Issues.read(future, read.layout, read.ids, options, issues)
        first, end = read.panel.steps()
        if issues is not None and options.needs_horizon and options.horizon is None and (end <= first).any():
            if not (steps := issues.last_position(read.layout.end) - read.layout.end):
                raise DataError("no issue from before the last target reaches past it: pass newer issues, or horizon=")
            steps -= _steps_skipped(read, options)
            longer = Ingestion(replace(options, horizon=max(steps, 1)), self.threads, read.layout, read)
            read = replace(read, panel=longer._read(None, None, read.layout).panel)
        return replace(read, options=options, issues=issues)

    def _read(self, past_frame: Frame | None, future_frame: Frame | None, roles: Roles) -> Ingested:
        past, ids = self._read_data(past_frame, future_frame, roles)
        first, zone = self._clock(past)
        ahead = None if future_frame is None else self._read_future(future_frame, roles, ids, first, zone)
        tables = [(past_frame, past), (future_frame, ahead)]
        ids = self._with_attributes(ids, roles, [(frame, rows.ids) for frame, rows in tables if frame and rows])

        built = self._build(roles, ids, zone, first, past, ahead)
        if self.stored is None and past_frame is not None and past is not None:
            reading.check_holidays(past_frame, roles, past, built.panel.grid)
        if self.stored is not None and future_frame is not None:
            feeds.check_future(future_frame, roles, self.stored.panel, built.panel)
        layout = self._layout(roles, past_frame, first if past is None else past.time, built)
        skipped = skipped_series(built, layout, ids)
        strangers = () if future_frame is None else self._strangers(future_frame, roles, ids)
        stored = self.stored
        known = {} if stored is None else stored_holidays(stored.panel, stored.layout, stored.options, stored.ids)
        panel, lacking = with_calendars(built.panel, layout, self.options, ids, known)
        self._notices += lacking
        notices, is_named = (*self._notices, *built.notices), future_frame is not None or self.options.names_its_stamps
        return Ingested(panel, layout, self.options, ids, skipped, notices, strangers, is_named)

    def _roles(self, data: Frame | None, future: Frame | None) -> Roles:
        if data is not None and data.rows == 0:
            raise DataError("data has no rows")
        if self.layout is not None:
            return self.layout
        if data is None:
            raise DataError("data is None: pass a table")
        return roles_of(data, future, self.options)

    def _read_data(self, data: Frame | None, future: Frame | None, roles: Roles) -> tuple[reading.Arrays | None, Ids]:
        if data is None:
            return None, Ids(()) if self.stored is None else self.stored.ids
        check_unbroken(data, roles)
        past, ids = reading.read_data(data, roles, self.options)
        self.data_read = data, past
        if self.stored is None:
            return past, ids
        self._notices += feeds.check_later(
            data, future, roles, self.options, self.stored.panel, self.stored.issued_names
        )
        return past, ids

    def _clock(self, past: reading.Arrays | None) -> tuple[TimeType, str | None]:
        """The type of the first table's stamps, and the zone of the calendar."""
        if self.layout is not None:
            first, zone = self.layout.time_type, self.layout.grid.zone
        elif past is not None:
            first, zone = past.time, reading.calendar_zone(past, self.options)
        if past is not None:
            reading.check_clock(past, "data", first, zone)
        return first, zone

    def _read_future(self, future: Frame, roles: Roles, ids: Ids, first: TimeType, zone: str | None) -> reading.Arrays:
        feeds.check_types(future, "future", roles)
        ahead = reading.read_future(future, roles, self.options, ids, first)
        reading.check_clock(ahead, "future", first, zone)
        # A lone column is the stamps, whatever its name.
        is_stamps = len(future.places) == 1 and roles.time is not None
        if not is_stamps and (unknown := feeds.unknown_columns(future, roles, self.options)):
            finding = "future has columns that data lacks, so nothing was learnt of them"
            self._notices.append(f"{finding}: {checks.listed(unknown)}")
        return ahead

    def _with_attributes(self, ids: Ids, roles: Roles, sources: Sequence[feeds.Source]) -> Ids:
        ids, changed = feeds.with_attributes(ids, roles, None if self.stored is None else self.stored.ids, sources)
        if changed and self.options.columns == "predictors":
            self._notices.append(
                f"{checks.listed(changed)} never changed within a series in the fit, so nothing was learnt of such a "
                "change, and it is ignored: fit again on the new rows, or name the column in known="
            )
        return ids

    def _build(
        self,
        roles: Roles,
        ids: Ids,
        zone: str | None,
        first: TimeType,
        past: reading.Arrays | None,
        ahead: reading.Arrays | None,
    ) -> _core.Built:
        settings = reading.settings(roles, ids, self.options, zone, self.end)
        settings.attributes = reading.attributes(roles, ids)
        settings.start = reading.read_start(self.options, first, zone)
        settings.labels = first.names_periods
        settings.whole, settings.known_until = self.whole, self.known_until
        settings.stored_stamps = self.stored_stamps
        history = None if self.stored is None else self.stored.panel
        return _core.build_panel(settings, past, ahead, history, checks.threads(self.threads))

    def _layout(self, roles: Roles, data: Frame | None, time: TimeType, built: _core.Built) -> Layout:
        """Results take the kind and the stamps of the latest data."""
        if self.layout is not None and data is None:
            return replace(self.layout, end=built.end)
        described = {each.name: getattr(roles, each.name) for each in fields(Roles)}
        kind = "polars" if data is None else data.kind
        return Layout(**described, kind=kind, time_type=time, grid=built.panel.grid, end=built.end)

    def _strangers(self, future: Frame, roles: Roles, ids: Ids) -> tuple[str, ...]:
        if not roles.ids or roles.ids[0] not in future.places:
            return ()
        strangers = ids.strangers(future, roles.ids)
        if strangers and self.stored is not None:
            strangers = sorted(set(strangers) & set(self.stored.ids.strangers(future, roles.ids)))
        return tuple(strangers)


def _steps_skipped(read: Ingested, options: TableOptions) -> int:
    """Those between the table's end and the first one to forecast."""
    grid, end = read.layout.grid, read.layout.end
    if start := reading.read_start(options, read.layout.time_type, grid.zone):
        return max(grid.floor(start[0] - 1, start[1]) - end, 0)
    return grid.count("gap", str(options.gap), end) if options.gap else 0


@contextmanager
def _telling_how_to_leave_out(roles: Roles, options: TableOptions | None) -> Iterator[None]:
    """For errors in a first table, which name their column. Any column is a predictor, though nobody asked for it."""
    try:
        yield
    except DataError as error:
        parts = [name for name in (*roles.columns, *roles.left_out) if PART_OF_A_DAY.search(name)]
        if parts and "are both for" in str(error):
            raise DataError(f"{error}. If '{parts[0]}' counts the parts of a day, add it to the stamps") from None
        if options is None or options.predictors is not None:
            raise
        unasked = [each.name for each in roles.predictors if not each.known and each.name != roles.holiday]
        if (name := next((name for name in unasked if f"column '{name}'" in str(error)), None)) is None:
            raise
        raise DataError(
            f"{error}. If '{name}' is no predictor, name those that are in predictors=, or pass predictors=[]"
        ) from None


def roles_of(data: Frame, future: Frame | None, options: TableOptions) -> Roles:
    """Those of a first table."""
    ids = find_ids(data, options)
    is_panel = bool(ids) and read_ids(data, ids)[0].count_named() > 1
    return find_roles(data, options, variation=Variation.of(data, future, ids, options) if is_panel else None)


def skipped_series(built: _core.Built, layout: Layout, ids: Ids) -> tuple[Skipped, ...]:
    return tuple(Skipped(_key(layout, ids, *series), reason) for series, reason in built.skipped)


def _key(layout: Layout, ids: Ids, id_: int, target: int) -> tuple[Any, ...]:
    return (*(column[id_] for column in ids.values), layout.targets[target])[: len(layout.key_names)]


def report_skipped(skipped: tuple[Skipped, ...], any_kept: bool, what: str = "series left out") -> None:
    reasons = checks.first_few([f"{checks.listed(each.key) or 'the only one'}: {each.reason}" for each in skipped])
    if not any_kept:
        raise DataError(f"no series can be used. {reasons}")
    warning = TercetWarning(f"{len(skipped):,} {what}. {reasons}")
    warning.skipped = skipped  # type: ignore[attr-defined]
    warnings.warn(warning, stacklevel=5)


def warn_of(notices: Sequence[str], strangers: Sequence[str], options: TableOptions) -> None:
    """Tells of what reading found. Ids that only `future` has matter where they could have been launched."""
    if notices:
        warnings.warn(checks.first_few(notices, 5), TercetWarning, stacklevel=5)
    if strangers and options.launches:
        message = (
            f"future has ids that data lacks, and they are not forecast: {checks.listed(strangers, 5)}. To launch one, "
            "give it a row in data with a blank target"
        )
        warnings.warn(message, TercetWarning, stacklevel=5)
