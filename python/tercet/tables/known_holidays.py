"""A fitted model's holidays, carried on to other days.

A model's effects go by the names in its stored calendar. From one version to the next, the `holidays` package renames,
splits and merges holidays, and moves them between its categories. So its days are matched to those names by date.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from tercet.tables.countries import Holiday, date_of, days_of

# A holiday of the package, and the name that the model has for it.
_Pair = tuple[Holiday, str]


class Known(NamedTuple):
    """The sorted holidays of a stored calendar, which are of whole years, and the days that its panel spans."""

    holidays: list[Holiday]
    span: range

    @property
    def years(self) -> range:
        return range(date_of(self.holidays[0].day).year, date_of(self.holidays[-1].day).year + 1)


def carried_on(
    known: Known, years: range, public: list[Holiday], categories: dict[str, list[Holiday]]
) -> tuple[list[Holiday], list[str]]:
    """The known holidays within their span and the package's outside it, and the known names that cannot go on.

    `public` and `categories` cover `years` and the known ones. A holiday that the model saw as an ordinary day stays
    one, or it would take the place of whatever the model learnt of that day.
    """
    public_names, known_names = _names(public), _names(known.holidays)
    # Two categories may have one name for different days, as the churches do for Easter.
    listed = public + [
        Holiday(day, f"{category}: {name}")
        for category, holidays in categories.items()
        for day, name in holidays
        if name not in public_names
    ]
    pairs, places = _pairs(known, listed), _places_in_runs(listed)
    precedents = defaultdict(list)
    for holiday, name in pairs:
        precedents[holiday.name].append((holiday, name))
    passed_over = {holiday.name for holiday in public if holiday.day in known.span} - known_names
    lost = _lost(known, pairs) - public_names

    found = {holiday for holiday in known.holidays if holiday.day in known.span or holiday.name in lost}
    for holiday in (holiday for holiday in listed if holiday.day not in known.span):
        if holiday.name in precedents:
            found.add(Holiday(holiday.day, _known_name(holiday, precedents[holiday.name], places, lost)))
        elif holiday.name in public_names and holiday.name not in passed_over:
            found.add(holiday)
    recent = [holiday for holiday in known.holidays if holiday.day >= known.span.stop - 366]
    by_rule = [holiday for name in lost for holiday in _by_rule(known, name, years)]
    in_years = {holiday for holiday in (*found, *by_rule) if date_of(holiday.day).year in years}
    return sorted(in_years), sorted((lost & _names(recent)) - _names(by_rule))


def _pairs(known: Known, listed: list[Holiday]) -> list[_Pair]:
    years, stored = known.years, set(known.holidays)
    today = {holiday for holiday in listed if date_of(holiday.day).year in years}
    unmatched = defaultdict(list)
    for day, name in sorted(stored - today):
        unmatched[day].append(name)
    taken = {holiday.day for holiday in today - stored}

    def names_for(holiday: Holiday) -> list[str]:
        if holiday in stored:
            return [holiday.name]
        # The dates of lunar holidays are often corrected by a day.
        beside = [day for day in (holiday.day - 1, holiday.day + 1) if day not in taken]
        return unmatched[holiday.day] or [name for day in beside for name in unmatched[day]]

    pairs = [(holiday, name) for holiday in sorted(today) for name in names_for(holiday)]
    shared = Counter((holiday.name, name) for holiday, name in pairs)
    count_today, count_stored = (Counter(holiday.name for holiday in each) for each in (today, stored))
    # Two holidays also meet by chance, but not on half of the days of either.
    return [
        (holiday, name)
        for holiday, name in pairs
        if 2 * shared[holiday.name, name] >= min(count_today[holiday.name], count_stored[name])
    ]


def _lost(known: Known, pairs: list[_Pair]) -> set[str]:
    """The known names that have no match on most of their days."""
    matched = Counter(name for _, name in {(holiday.day, name) for holiday, name in pairs})
    return {name for name, days in Counter(name for _, name in known.holidays).items() if 2 * matched[name] < days}


def _by_rule(known: Known, name: str, years: range) -> list[Holiday]:
    """A known holiday in `years`, if it fell on one date of each year or on one day of each week."""
    days = [holiday.day for holiday in known.holidays if holiday.name == name]
    for rule in (_month_and_day, lambda day: day % 7):
        if days[1:] and days == [day for day in days_of(known.years) if rule(day) == rule(days[0])]:
            return [Holiday(day, name) for day in days_of(years) if rule(day) == rule(days[0])]
    return []


def _known_name(holiday: Holiday, precedents: list[_Pair], places: dict[Holiday, int], lost: set[str]) -> str:
    """Where one name has replaced several, the days of the same date, or the same place in a run, tell them apart."""

    def likeness(name: str) -> tuple[bool, int, int, int]:
        days = [earlier for earlier, its_name in precedents if its_name == name]
        same_date = sum(_month_and_day(earlier.day) == _month_and_day(holiday.day) for earlier in days)
        return name not in lost, same_date, sum(places[earlier] == places[holiday] for earlier in days), len(days)

    return max(sorted({name for _, name in precedents}), key=likeness)


def _places_in_runs(holidays: list[Holiday]) -> dict[Holiday, int]:
    """How many days of the same name come directly before each."""
    places: dict[Holiday, int] = {}
    for holiday in sorted(holidays):
        places[holiday] = places.get(Holiday(holiday.day - 1, holiday.name), -1) + 1
    return places


def _month_and_day(day: int) -> tuple[int, int]:
    date = date_of(day)
    return date.month, date.day


def _names(holidays: list[Holiday]) -> set[str]:
    return {holiday.name for holiday in holidays}
