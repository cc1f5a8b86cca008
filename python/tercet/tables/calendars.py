"""Each series' calendar, from `country=` and `events=`."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.backends import make_table, open_table
from tercet.tables.backends.frame import BLANK, NANOS
from tercet.tables.cells import looks_like_dates, loose_text, value_text
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.ids import Ids
from tercet.tables.countries import country_calendar
from tercet.tables.events import NAME, WINDOW, Event, Events
from tercet.tables.layout import Layout
from tercet.tables.settings import TableOptions

# Terms look this many days before and after a series, for bridge days and the like.
_MARGIN = 45
# No calendar in the `holidays` package says anything useful outside these years.
_YEARS = range(1900, 2101)
_DAY = NANOS["D"] // 1000


def with_calendars(panel: _core.Panel, layout: Layout, options: TableOptions, ids: Ids) -> _core.Panel:
    if (options.country is None and options.events is None) or (span := panel.day_span()) is None:
        return panel
    if layout.grid.step_seconds is None:
        option = "events" if options.country is None else "country"
        raise OptionError(f"{option}= needs dates, but the rows have none: name a column of dates with time=")
    years = range(_year(span[0] - _MARGIN), _year(span[1] + _MARGIN) + 1)
    described = dict(zip(layout.ids, ids.values, strict=True)) | ids.attributes
    common, own = _events_by_id(options.events, layout, options.dayfirst, described)
    codes = [options.country] if layout.country is None else described[layout.country]
    countries = {code: _country(code, years, layout).with_events(common) for code in dict.fromkeys(codes)}
    if layout.country is None and not own:
        return panel.with_calendars(list(countries.values()), np.zeros(0, np.uint32))
    places: dict[tuple[Any, tuple[Event, ...]], int] = {}
    keys = ((code, tuple(own.get(id_, ()))) for id_, code in enumerate(codes * (len(ids.names) // len(codes))))
    of_id = np.array([places.setdefault(key, len(places)) for key in keys], np.uint32)
    return panel.with_calendars([countries[code].with_events(events) for code, events in places], of_id)


def _year(day: int) -> int:
    return min(max(1970 + int(day // 365.2425), _YEARS[0]), _YEARS[-1])


def _country(code: Any, years: range, layout: Layout) -> _core.Calendar:
    if code is None:
        return _core.Calendar()
    try:
        return country_calendar(value_text(code), years, own_weekend=not layout.from_version_1)
    except OptionError as error:
        if layout.country is None:
            raise
        raise DataError(f"in column '{layout.country}', {error}") from None


def _events_by_id(
    events: Events | None, layout: Layout, dayfirst: bool | None, described: dict[str, list[Any]]
) -> tuple[list[Event], dict[int, list[Event]]]:
    """The events of all series, and those of single ids. A blank in an id column stands for any value."""
    if events is None:
        return [], {}
    time = _time_column(events, layout)
    scope = [name for name in events if name not in (NAME, time, *WINDOW)]
    if strangers := [name for name in scope if name not in described]:
        raise OptionError(
            f"events has {listed(strangers)}, but beside '{NAME}', '{time}', 'before' and 'after' it may have only "
            f"columns that are constant within each series: {listed(described) or 'data has none'}"
        )
    rows = _rows(
        events, time, layout.kind, layout.grid.zone, layout.time_type.dayfirst if dayfirst is None else dayfirst
    )
    common: list[Event] = []
    # By the columns that a row fills in, and then by its values in them.
    scoped: dict[tuple[str, ...], dict[tuple[str, ...], list[Event]]] = defaultdict(lambda: defaultdict(list))
    for row, event in enumerate(rows):
        given = {name: loose_text(events[name][row]) for name in scope if events[name][row] not in (None, "")}
        (scoped[tuple(given)][tuple(given.values())] if given else common).append(event)
    own: dict[int, list[Event]] = defaultdict(list)
    for names, by_values in scoped.items():
        for id_, values in enumerate(zip(*(map(loose_text, described[name]) for name in names), strict=True)):
            if values in by_values:
                own[id_] += by_values[values]
    return common, own


def _time_column(events: Events, layout: Layout) -> str:
    others = [name for name in events if name not in (NAME, *WINDOW, *layout.ids, *layout.attributes)]
    if layout.time in others:
        return layout.time_name
    dated = others if len(others) == 1 else [name for name in others if looks_like_dates(events[name][:5])]
    if len(dated) != 1:
        raise OptionError(f"events needs a column '{layout.time_name}' of dates: its columns are {listed(events)}")
    return dated[0]


@lru_cache(maxsize=4)
def _rows(events: Events, time: str, kind: str, zone: str | None, dayfirst: bool | None) -> list[Event]:
    """Stamps with an offset count for their day in `zone`, or on their own clock if the data has none."""
    texts = ["" if stamp is None else value_text(stamp) for stamp in events[time]]
    try:
        ticks, type_ = read_time(open_table(make_table(kind, {time: texts})), time, dayfirst)
    except DataError as error:
        raise OptionError(f"in events, {error}") from None
    if not type_.unit or (ticks == BLANK).any():
        raise OptionError(f"column '{time}' of events must have a date in every row")
    stamps = ticks.tolist() if type_.zone is None else _core.wall_times(zone or type_.zone, ticks.tolist())
    before, after = (events.get(side, (0,) * len(texts)) for side in WINDOW)
    return list(map(Event, (stamp // _DAY for stamp in stamps), events[NAME], before, after))
