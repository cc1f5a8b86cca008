"""The weekends and named holidays of a country, from the `holidays` package."""

import datetime
import re
import warnings
from functools import lru_cache
from typing import Any, NamedTuple

from tercet import _core
from tercet.errors import OptionError
from tercet.options import listed

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SATURDAY_AND_SUNDAY = frozenset((5, 6))
# A day off for a holiday that fell on a weekend is no feast itself: shops that shut on Christmas Day are open.
_IN_LIEU = "Day off in lieu"
_LIEU_NAME = re.compile(r"(?i)day off|alternative holiday|substitute holiday")
_LIEU_LABEL = re.compile(r" \((observed|in lieu|substitute)[^()]*\)")
_ESTIMATE_LABEL = re.compile(r" \(estimated\)|\*.*")


class _Year(NamedTuple):
    """Days count from 1970."""

    weekend: frozenset[int]
    holidays: list[tuple[int, str]]
    # The days that break the rule of `weekend`.
    exceptions: frozenset[int]


@lru_cache(maxsize=256)
def country_calendar(code: str, years: range, own_weekend: bool) -> _core.Calendar:
    """Without `own_weekend`, the weekend is Saturday and Sunday, as the models of format version 1 learnt it."""
    found = [_year(code, year) for year in years]
    weekend, exceptions = _SATURDAY_AND_SUNDAY, list[int]()
    if own_weekend:
        weekend = found[-1].weekend
        for year, each in zip(years, found, strict=True):
            changed = each.weekend ^ weekend
            moved = {_day(date) for date in _dates(year) if date.weekday() in changed} if changed else set()
            exceptions += moved ^ each.exceptions
    holidays = [holiday for each in found for holiday in each.holidays]
    return _core.Calendar.of_country(sum(1 << weekday for weekday in weekend), exceptions, holidays)


@lru_cache(maxsize=4096)
def _year(code: str, year: int) -> _Year:
    calendar = _holidays_of(code, year)
    listed_days = [(date, _ESTIMATE_LABEL.sub("", name)) for date in calendar for name in calendar.get_list(date)]
    names = {name for _, name in listed_days}
    weekend = frozenset(calendar.weekend)
    ordinary = (date for date in _dates(year) if not dict.__contains__(calendar, date))
    exceptions = (_day(date) for date in ordinary if calendar.is_working_day(date) == (date.weekday() in weekend))
    return _Year(
        weekend, [(_day(date), _lasting_name(name, names)) for date, name in listed_days], frozenset(exceptions)
    )


def _lasting_name(name: str, names_of_the_year: set[str]) -> str:
    """A name that is the same in every year. A holiday that is only moved, and not doubled, keeps its own."""
    plain = _LIEU_LABEL.sub("", name)
    return _IN_LIEU if _LIEU_NAME.match(name) or (plain != name and plain in names_of_the_year) else plain


def _holidays_of(code: str, year: int) -> Any:
    # Some versions warn of their successors when they are imported.
    with warnings.catch_warnings(action="ignore"):
        import holidays
        from holidays.registry import COUNTRIES

    by_name = COUNTRIES.get(re.sub(r"[ -]", "_", code.strip().lower()))
    country, _, region = (by_name[1] if by_name else code.strip()).partition("-")
    # Codes have up to three letters. A few cities go by their names.
    country, region = country.upper(), region.upper() if len(region) <= 3 else region
    if not (country.isalpha() and 2 <= len(country) <= 4):
        raise _unknown(code, country)
    try:
        # Some calendars warn of years that they cover only in part.
        with warnings.catch_warnings(action="ignore"):
            return holidays.country_holidays(country, subdiv=region or None, years=year, language="en_US")
    except (NotImplementedError, TypeError):
        raise _unknown(code, country) from None


def _unknown(code: str, country: str) -> OptionError:
    import holidays

    regions = holidays.list_supported_countries().get(country)
    hint = f"the regions of {country} are {listed(regions, 60)}" if regions else "name a column, or use an ISO code"
    return OptionError(f"country='{code}' is unknown: {hint}, as in 'DE' or 'AU-VIC'")


def _dates(year: int) -> list[datetime.date]:
    days = range(datetime.date(year, 1, 1).toordinal(), datetime.date(year + 1, 1, 1).toordinal())
    return list(map(datetime.date.fromordinal, days))


def _day(date: datetime.date) -> int:
    return date.toordinal() - _EPOCH
