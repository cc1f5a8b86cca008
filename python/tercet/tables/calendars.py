"""Each series' calendar, from `country=` and `events=`."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from tercet import _core
from tercet.errors import DataError, OptionError
from tercet.options import listed
from tercet.tables.backends.frame import BLANK, NANOS, TextColumn
from tercet.tables.cells import looks_like_dates, loose_text, value_text
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.ids import Ids
from tercet.tables.countries import Holiday, country_days, days_by_category, is_covered
from tercet.tables.events import NAME, WINDOW, Event, Events
from tercet.tables.known_holidays import Known, carried_on
from tercet.tables.layout import Layout
from tercet.tables.settings import TableOptions

# Terms look this many days before and after a series, for bridge days and the like.
_MARGIN = 45
# No calendar in the `holidays` package says anything useful outside these years.
_YEARS = range(1900, 2101)
# What every holiday is called in a file of format version 1.
_UNNAMED = "Public holiday"
_DAY = NANOS["D"] // 1000


def with_calendars(
    panel: _core.Panel, layout: Layout, options: TableOptions, ids: Ids, known: Mapping[Any, Known] | None = None
) -> tuple[_core.Panel, list[str]]:
    """The panel with its calendars, and notices of what they lack. `known` is what `stored_holidays` gives."""
    if (options.country is None and options.events is None) or (span := panel.day_span()) is None:
        return panel, []
    if layout.grid.step_seconds is None:
        option = "events" if options.country is None else "country"
        raise OptionError(
            f"{option}= needs dates, but the rows have none: name a column of dates with time=. Whole numbers, such as "
            "a spreadsheet's day numbers, count as steps until they are converted"
        )
    common, own = _events_by_id(options.events, layout, options.dayfirst, ids.described(layout.ids))
    codes = _codes(layout, options, ids)
    countries, notices = {}, []
    for code in dict.fromkeys(codes):
        calendar, lacks = _country(code, span, layout, (known or {}).get(code))
        countries[code] = calendar.with_events(common)
        notices += lacks
    if layout.country is None and not own:
        return panel.with_calendars(list(countries.values()), np.zeros(0, np.uint32)), notices
    places: dict[tuple[Any, tuple[Event, ...]], int] = {}
    keys = ((code, tuple(own.get(id_, ()))) for id_, code in enumerate(codes * (len(ids.names) // len(codes))))
    of_id = np.array([places.setdefault(key, len(places)) for key in keys], np.uint32)
    return panel.with_calendars([countries[code].with_events(events) for code, events in places], of_id), notices


def stored_holidays(panel: _core.Panel, layout: Layout, options: TableOptions, ids: Ids) -> dict[Any, Known]:
    """The named holidays that a stored panel has for each of its countries."""
    if options.country is None or (span := panel.day_span()) is None:
        return {}
    codes = _codes(layout, options, ids)
    of_series = codes if layout.country is None else [codes[id_] for id_ in panel.identities()[0].tolist()]
    examples = {code: index for index, code in enumerate(of_series)}
    found = {code: list(map(Holiday._make, panel.calendar(index).holidays())) for code, index in examples.items()}
    return {
        code: Known(holidays, range(span[0], span[1] + 1))
        for code, holidays in found.items()
        if any(holiday.name != _UNNAMED for holiday in holidays)
    }


def _codes(layout: Layout, options: TableOptions, ids: Ids) -> list[Any]:
    """The country of each id, or the one of all."""
    return [options.country] if layout.country is None else ids.described(layout.ids)[layout.country]


def _years(first_day: int, last_day: int) -> range:
    first, last = (min(max(_year(day), _YEARS[0]), _YEARS[-1]) for day in (first_day, last_day))
    return range(first, last + 1)


def _year(day: int) -> int:
    return 1970 + int(np.datetime64(day, "D").astype("M8[Y]").astype(int))


def _country(code: Any, span: tuple[int, int], layout: Layout, known: Known | None) -> tuple[_core.Calendar, list[str]]:
    if code is None:
        return _core.Calendar(), []
    code, years = value_text(code), _years(span[0] - _MARGIN, span[1] + _MARGIN)
    try:
        weekend, exceptions, holidays = country_days(code, years, own_weekend=not layout.from_version_1)
    except OptionError as error:
        if layout.country is None:
            raise
        raise DataError(f"in column '{layout.country}', {error}") from None
    notices = []
    in_hand = range(_year(span[0]), _year(span[1]) + 1)
    if lacking := [year for year in in_hand if year not in _YEARS or not is_covered(code, year)]:
        notices.append(
            f"the holidays package lacks some or all holidays of '{code}' in {_runs(lacking)}, so they count as "
            "ordinary days: upgrade it, or list them in events="
        )
    if known is not None and known.holidays != _public(code, known.years):
        both = range(min(years[0], known.years[0]), max(years[-1], known.years[-1]) + 1)
        holidays, lost = carried_on(known, years, _public(code, both), days_by_category(code, both))
        if lost:
            notices.append(
                f"the holidays package no longer lists {listed(lost)} for '{code}', so their later dates count as "
                "ordinary days: list them in events=, and fit again"
            )
    return _core.Calendar.of_country(weekend, exceptions, holidays), notices


def _public(code: str, years: range) -> list[Holiday]:
    return country_days(code, years, own_weekend=True).holidays


def _runs(years: list[int]) -> str:
    """Such as "1990 to 2000 and 2036"."""
    runs = [[year for _, year in run] for _, run in groupby(enumerate(years), lambda pair: pair[1] - pair[0])]
    return " and ".join(f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)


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
    rows = _rows(events, time, layout.grid.zone, layout.time_type.dayfirst if dayfirst is None else dayfirst)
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
def _rows(events: Events, time: str, zone: str | None, dayfirst: bool | None) -> list[Event]:
    """Stamps with an offset count for their day in `zone`, or on their own clock if the data has none."""
    texts = ["" if stamp is None else value_text(stamp) for stamp in events[time]]
    try:
        ticks, type_ = read_time(TextColumn(time, texts), dayfirst)
    except DataError as error:
        raise OptionError(f"in events, {error}") from None
    if not type_.unit or (ticks == BLANK).any():
        raise OptionError(f"column '{time}' of events must have a date in every row")
    stamps = ticks.tolist() if type_.zone is None else _core.wall_times(zone or type_.zone, ticks.tolist())
    before, after = (events.get(side, (0,) * len(texts)) for side in WINDOW)
    return list(map(Event, (stamp // _DAY for stamp in stamps), events[NAME], before, after))
