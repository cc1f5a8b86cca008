"""The clock that a first table sets. All other stamps, in tables and in options, must be comparable with it."""

from typing import NamedTuple, Self

import numpy as np

from tercet.errors import DataError, OptionError
from tercet.options import shown
from tercet.tables.backends.frame import BLANK, NANOS, Column, Ints, TextColumn, TimeType
from tercet.tables.cells import value_text
from tercet.tables.columns.dates import read_time
from tercet.tables.columns.zones import bare_name
from tercet.tables.layout import Layout

# No table has a stamp beyond this, and yet it is safe to count with.
FARTHEST = 2**61


class Clock(NamedTuple):
    """The type of the first table's stamps, and the zone that the calendar follows."""

    time_type: TimeType
    zone: str | None

    @classmethod
    def of(cls, layout: Layout) -> Self:
        return cls(layout.time_type, layout.grid.zone)

    def check(self, time: TimeType, role: str) -> None:
        """Refuses a table whose stamps, of type `time`, cannot be compared with the first one's."""
        first, zone = self
        if bool(time.unit) != bool(first.unit):
            own, other = ("dates", "whole numbers") if time.unit else ("whole numbers", "dates")
            raise DataError(f"the times in {role} are {own}, but the history's are {other}: give both the same type")
        if time.zone is not None and zone is None:
            raise DataError(f"the times in {role} have a zone, but the history's have none: give both the same type")
        if time.zone is None and bare_name(first.zone) not in (None, bare_name(zone)):
            zones = f"{first.zone} or {bare_name(zone)}"
            raise DataError(f"the times in {role} have no zone, so they could be in {zones}: give them one")

    def stamps(self, column: Column, subject: str) -> tuple[Ints, bool]:
        """A column of any time type as the core counts stamps, and whether they are on the local clock."""
        first = self.time_type
        ticks, time = read_time(column, first.dayfirst, first)
        if bool(time.unit) != bool(first.unit) or (time.zone and not self.zone) or (ticks == BLANK).any():
            raise DataError(f"{subject} must be stamps like those of the data, with no blanks")
        nanos = NANOS.get(time.unit, 1000)
        if nanos < 1000:
            return np.clip(ticks // 1000, -FARTHEST, FARTHEST), not time.zone
        micros = nanos // 1000
        return np.clip(ticks, -(FARTHEST // micros), FARTHEST // micros) * micros, not time.zone

    def stamp(self, text: str, option: str) -> tuple[int, bool]:
        """As `stamps`, for one that an option gives."""
        stamps, is_wall = self.stamps(TextColumn(option, [text]), option)
        return int(stamps[0]), is_wall

    def start(self, start: str | int | None) -> tuple[int, bool] | None:
        if start is None:
            return None
        try:
            return self.stamp(value_text(start), "start")
        except DataError as error:
            raise OptionError(f"start={shown(start)} cannot be placed among the data's stamps: {error}") from None
