"""The weekends and named holidays of a country, from the `holidays` package."""

import datetime
import re
import statistics
import warnings
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

from tercet.errors import OptionError
from tercet.options import listed

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_SATURDAY_AND_SUNDAY = frozenset((5, 6))
# The package knows no populations, and a bare majority of regions may be the small ones: nine of Germany's 16 states
# keep Reformation Day, but most Germans work.
_MOST_REGIONS = Fraction(3, 5)
# A year that every supported version of the package knows.
_SAMPLE_YEAR = 2024
# A day off for a holiday that fell on a weekend is no feast itself: shops that shut on Christmas Day are open.
_IN_LIEU = "Day off in lieu"
_LIEU_NAME = re.compile(r"(?i)day off|alternative holiday|substitute holiday")
_LIEU_LABEL = re.compile(r" \((observed|in lieu|substitute)[^()]*\)")
_ESTIMATE_LABEL = re.compile(r" \(estimated\)|\*.*")

_Listed = list[tuple[datetime.date, str]]


class Holiday(NamedTuple):
    """Days count from 1970."""

    day: int
    name: str


class Country(NamedTuple):
    """`weekend` has a bit for each weekday, and `exceptions` are the days that break that rule. Holidays are sorted."""

    weekend: int
    exceptions: list[int]
    holidays: list[Holiday]


class _Place(NamedTuple):
    """The package's class for a country, any region of it, and the language of its English names."""

    country: Any
    region: str | None
    language: str | None

    def calendar(self, year: int, category: str | None = None) -> Any:
        return self.country(subdiv=self.region, years=year, language=self.language, categories=category)


class _Year(NamedTuple):
    weekend: frozenset[int]
    holidays: list[Holiday]
    # The days that break the rule of `weekend`.
    exceptions: frozenset[int]
    is_covered: bool


@lru_cache(maxsize=256)
def country_days(code: str, years: range, own_weekend: bool) -> Country:
    """Without `own_weekend`, the weekend is Saturday and Sunday, as the models of format version 1 learnt it."""
    found = [_year(code, year) for year in years]
    weekend, exceptions = _SATURDAY_AND_SUNDAY, list[int]()
    if own_weekend:
        weekend = found[-1].weekend
        for year, each in zip(years, found, strict=True):
            changed = each.weekend ^ weekend
            moved = {_day(date) for date in _dates(year) if date.weekday() in changed} if changed else set()
            exceptions += moved ^ each.exceptions
    holidays = sorted({holiday for each in found for holiday in each.holidays})
    return Country(sum(1 << weekday for weekday in weekend), exceptions, holidays)


@lru_cache(maxsize=256)
def days_by_category(code: str, years: range) -> dict[str, list[Holiday]]:
    """Bank holidays, half days, the feasts of each faith and the like."""
    place = _place(code)
    with warnings.catch_warnings(action="ignore"):
        return {
            category: [holiday for year in years for holiday in _named(_listed(place.calendar(year, category)))]
            for category in place.country.supported_categories
        }


def is_covered(code: str, year: int) -> bool:
    """Whether the package lists holidays for the year, and does not warn that some are missing."""
    return _year(code, year).is_covered


def date_of(day: int) -> datetime.date:
    return datetime.date.fromordinal(day + _EPOCH)


def days_of(years: range) -> range:
    return range(_day(datetime.date(years.start, 1, 1)), _day(datetime.date(years.stop, 1, 1)))


@lru_cache(maxsize=4096)
def _year(code: str, year: int) -> _Year:
    place = _place(code)
    with warnings.catch_warnings(record=True, action="always") as caught:
        calendar = place.calendar(year)
    is_partial = any(each.category in (Warning, UserWarning) for each in caught or ())
    regional = _kept_by_most(place, year) if len(calendar) and _has_widespread_days(place) else []
    holidays = _named(_listed(calendar) + regional)
    weekend = frozenset(calendar.weekend)
    ordinary = (date for date in _dates(year) if not dict.__contains__(calendar, date))
    exceptions = (_day(date) for date in ordinary if calendar.is_working_day(date) == (date.weekday() in weekend))
    return _Year(weekend, holidays, frozenset(exceptions), bool(holidays) and not is_partial)


@lru_cache(maxsize=1024)
def _has_widespread_days(place: _Place) -> bool:
    """Asking every region about every year is slow, and in most countries it would add nothing."""
    return place.region is None and bool(_kept_by_most(place, _SAMPLE_YEAR))


def _kept_by_most(place: _Place, year: int) -> _Listed:
    """The days that most regions keep beside the national ones, each under its most common name."""
    # Cities go by their names, not by codes, and lie in a region that has its own vote.
    regions = [place._replace(region=region) for region in place.country.subdivisions if len(region) <= 3]
    names = defaultdict(list)
    with warnings.catch_warnings(action="ignore"):
        national = place.calendar(year).keys()
        for calendar in (region.calendar(year) for region in regions):
            for date in calendar.keys() - national:
                names[date].append(calendar.get_list(date))
    return [
        (date, statistics.mode(sorted(chain.from_iterable(by_region))))
        for date, by_region in names.items()
        if len(by_region) >= _MOST_REGIONS * len(regions)
    ]


def _listed(calendar: Any) -> _Listed:
    return [(date, name) for date in calendar for name in calendar.get_list(date)]


def _named(days_of_a_year: _Listed) -> list[Holiday]:
    plain = [(date, _ESTIMATE_LABEL.sub("", name)) for date, name in days_of_a_year]
    names = {name for _, name in plain}
    return [Holiday(_day(date), _lasting_name(name, names)) for date, name in plain]


def _lasting_name(name: str, names_of_the_year: set[str]) -> str:
    """A name that is the same in every year. A holiday that is only moved, and not doubled, keeps its own."""
    plain = _LIEU_LABEL.sub("", name)
    return _IN_LIEU if _LIEU_NAME.match(name) or (plain != name and plain in names_of_the_year) else plain


@lru_cache(maxsize=1024)
def _place(code: str) -> _Place:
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
        with warnings.catch_warnings(action="ignore"):
            calendar = holidays.country_holidays(country, subdiv=region or None)
    except (NotImplementedError, TypeError):
        raise _unknown(code, country) from None
    # Asked for a language that it lacks, the package takes that of the user's locale.
    language = "en_US" if "en_US" in calendar.supported_languages else calendar.default_language
    return _Place(type(calendar), region or None, language)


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
