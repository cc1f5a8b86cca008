"""Weeks written as 202452, in ISO years or in the 52- and 53-week years of retailers and health offices."""

import datetime
from dataclasses import dataclass
from typing import Self

import numpy as np

from tercet.errors import DataError
from tercet.tables.backends.frame import Ints

_EPOCH = datetime.date(1970, 1, 1)
_MONDAY, _SUNDAY = 0, 6


@dataclass(frozen=True)
class WeekYears:
    """Years of whole weeks. Each starts on the `weekday` nearest to the first of `month`.

    With `same_as`, every year has 52 weeks, and only that year starts so.
    """

    month: int
    weekday: int
    same_as: int | None = None

    @property
    def spelling(self) -> str:
        """As `TimeType` holds it."""
        parts = (self.month, self.weekday) if self.same_as is None else (self.month, self.weekday, self.same_as)
        return "YYYYWW" if self == ISO else "/".join(["YYYYWW", *map(str, parts)])

    @classmethod
    def spelled(cls, spelling: str) -> Self:
        return cls(*map(int, spelling.split("/")[1:] or (ISO.month, ISO.weekday)))

    def first_days(self, years: Ints) -> Ints:
        """In days since 1970."""
        if self.same_as is not None:
            return WeekYears(self.month, self.weekday).first_days(np.array([self.same_as])) + 364 * (
                years - self.same_as
            )
        firsts = ((years - 1970) * 12 + self.month - 1).astype("datetime64[M]").astype("datetime64[D]").view(np.int64)
        return firsts + (self.weekday - _EPOCH.weekday() - firsts + 3) % 7 - 3

    def lengths(self, years: Ints) -> Ints:
        return (self.first_days(years + 1) - self.first_days(years)) // 7

    def days(self, numbers: Ints) -> Ints:
        """The first day of each week."""
        years, weeks = np.divmod(numbers, 100)
        if len(beyond := numbers[weeks > self.lengths(years)]):
            raise DataError(
                f"there is a week {beyond[0]}, but the first table showed no year of 53 weeks there: "
                "fit again on all the rows"
            )
        days: Ints = self.first_days(years) + 7 * (weeks - 1)
        return days

    def numbers(self, days: Ints) -> Ints:
        """The week of each day."""
        years = days.astype("datetime64[D]").astype("datetime64[Y]").view(np.int64) + 1970
        if self.same_as is not None:
            years = self.same_as + (days - self.first_days(np.array([self.same_as]))) // 364
        years = years + (days >= self.first_days(years + 1)) - (days < self.first_days(years))
        return 100 * years + (days - self.first_days(years)) // 7 + 1


ISO = WeekYears(1, _MONDAY)
# The 4-5-4 calendar of the National Retail Federation.
_RETAIL = WeekYears(2, _SUNDAY)
# Between them, these give every rhythm of long years that a 52- and 53-week calendar can have.
_OTHERS = [WeekYears(month, weekday) for month in (1, 3) for weekday in range(_SUNDAY, -1, -1)]


def are_weeks(numbers: Ints) -> bool:
    """Whether distinct numbers of six digits are years with their weeks."""
    years, weeks = np.divmod(numbers, 100)
    if weeks.max() > 53 or years.min() < 1900 or years.max() >= 2200:
        return False
    if weeks.min() == 0 and years.min() < years.max():
        raise DataError(f"the week {numbers[weeks.argmin()]} is a part of one that New Year splits: give dates instead")
    return bool(weeks.min() > 0)


def week_years(numbers: Ints) -> WeekYears:
    """The likeliest calendar whose years have 53 weeks just where those of the distinct `numbers` do."""
    years, weeks = np.divmod(numbers, 100)
    long = years[weeks == 53]
    short = np.setdiff1d(np.intersect1d(years[weeks == 52], years[weeks == 1] - 1), long)
    possible = [each for each in (ISO, _RETAIL, *_OTHERS) if (each.lengths(long) == 53).all()]
    exact = [each for each in possible if (each.lengths(short) == 52).all()]
    if not len(long) and ISO not in exact:
        return WeekYears(ISO.month, ISO.weekday, same_as=int(years.max()))
    if not possible:
        raise DataError(
            f"no calendar has a week 53 in all of the years {', '.join(map(str, long[:6]))}: give dates instead"
        )
    # Where none is exact, the rows of some week 53 are missing.
    return (exact or possible)[0]
