"""A header that holds times: dates, years, months, times of day or numbered steps."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from tercet.io.layout.grid import DATE, MONTH_NAMES, NUMBER, Row, mostly
from tercet.tables.cells import fiscal_year, looks_like_dates

Kind = Literal["date", "year", "month", "quarter", "clock", "step"]

_FULL_MONTHS = "january|february|march|april|june|july|august|sept|september|october|november|december"
MONTH = re.compile(rf"(?i)({'|'.join(MONTH_NAMES)}|{_FULL_MONTHS})\.?")
_PACKED = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
# The first group is the time. R, the FAO and the IMF put a letter before it, and the World Bank a code after it.
_LABELS: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(r"X?(.+)"),
    "year": re.compile(r"(?:[A-Z]{1,2} ?)?(1[5-9]\d\d|2[01]\d\d)(?:\.0| \[YR\d{4}\]|\*)?"),
    "month": MONTH,
    "quarter": re.compile(r"(?i)(?:q|qtr|quarter) ?([1-4])"),
    "clock": re.compile(r"([0-2]?\d:[0-5]\d(?::[0-5]\d)?)"),
    "step": re.compile(r"(?i:d_|(?:day|week|month|period)[ _]?|(?-i:V(?!1$)))(\d{1,9})"),
}
_TIME_NAME = re.compile(r"(?i)ds|t|time|date|step|period|year|week|day|hour")
_FEWEST_LABELS = 3
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Across:
    """The columns that are times.

    Attributes:
        times: The time in the label of each, by its place.
        partner: The place of the column that holds the rest of each stamp, such as the years beside months.
    """

    kind: Kind
    times: dict[int, str]
    partner: int | None = None


def times_across(header: Row, below: list[Row]) -> Across | None:
    """`below` are the first rows under the header."""
    for kind in _LABELS:
        times = _times(kind, header)
        if len(times) < _FEWEST_LABELS or len(set(times.values())) < len(times) or not _is_in_order(kind, times):
            continue
        # A row of data may have several dates or years too, but then so has the next.
        if (
            below
            and 2 * len(_times(kind, [below[0][place] for place in times])) > len(times)
            and kind in ("date", "year")
        ):
            continue
        if not any(NUMBER.fullmatch(row[place]) for row in below for place in times):
            continue
        found = _with_partner(kind, times, header, below)
        if found is not None:
            return found
    return None


def month_number(text: str) -> int:
    return MONTH_NAMES.index(text[:3].lower()) + 1


def _times(kind: Kind, row: Row) -> dict[int, str]:
    matches = ((place, _LABELS[kind].fullmatch(cell)) for place, cell in enumerate(row) if len(cell) <= _LONGEST_LABEL)
    times = {place: found[1] for place, found in matches if found}
    if kind != "date":
        return times
    dates = {place: text for place, text in times.items() if DATE.fullmatch(text)}
    first = list(dates.values())[:_FEWEST_LABELS]
    if looks_like_dates(first) or any(map(fiscal_year, first)):
        return dates
    return {place: text for place, text in times.items() if _PACKED.fullmatch(text)}


def _is_in_order(kind: Kind, times: dict[int, str]) -> bool:
    """Months that run over New Year are of a fiscal year, and which of its two years names it is unknown."""
    if kind == "clock" or (kind == "date" and not all(text.isdecimal() for text in times.values())):
        return True
    numbers = list(map(month_number if kind == "month" else int, times.values()))
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if kind == "step":
        return set(steps) == {1}
    return min(steps) > 0 or max(steps) < 0


def _with_partner(kind: Kind, times: dict[int, str], header: Row, below: list[Row]) -> Across | None:
    """None where the rows lack the rest of the stamp, or have a time of their own."""
    others = [place for place in range(len(header)) if place not in times and any(row[place] for row in below)]
    dated = [place for place in others if mostly(DATE, below, place)]
    if kind == "clock":
        return Across(kind, times, dated[0]) if len(dated) == 1 else None
    if kind in ("month", "quarter"):
        years = [place for place in others if mostly(_LABELS["year"], below, place)]
        named = [place for place in years if header[place].lower() in ("year", "yr")]
        partners = named or [place for place in years if place < min(times)]
        return Across(kind, times, partners[0]) if partners else None
    if kind == "year":
        for place in others:
            if mostly(MONTH, below, place) or (header[place].lower() == "month" and mostly(NUMBER, below, place)):
                return Across(kind, times, place)
        # Numbers that only pass through those of years, as wavelengths do.
        if any(header[place].isdecimal() for place in others):
            return None
    if others and (
        others[0] in dated or (_TIME_NAME.fullmatch(header[others[0]]) and mostly(NUMBER, below, others[0]))
    ):
        return None
    if kind == "step" and (dated or not others or _are_variables(header, below, others)):
        return None
    return Across(kind, times)


def _are_variables(header: Row, below: list[Row], others: list[int]) -> bool:
    """R calls any columns V1, V2 and so on. They are steps only beside a column of the series' names."""
    if not any(re.fullmatch(r"V\d+", name) for name in header):
        return False
    names = [row[others[0]] for row in below]
    return others != [0] or mostly(NUMBER, below, 0) or len(set(names)) < len(names)
