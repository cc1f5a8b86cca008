"""Zones as the library of the user's table knows them."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from tercet import _core
from tercet.tables.backends import frame_class
from tercet.tables.backends.frame import Ints, TimeType

Offsets = Callable[[Ints], Ints]
"""From seconds since 1970 to the seconds by which the local clock is ahead of UTC."""

_SECOND = 10**6
# Every library's rules cover the years 1970 to 2037, and no clocks change twice within a week.
_WEEKS = np.arange(0, 2**31, 7 * 86_400, dtype=np.int64)

# polars has fixed offsets only of whole hours. These zones keep the others all year.
_STEADY_ZONES = {
    "-09:30": "Pacific/Marquesas",
    "+03:30": "Asia/Tehran",
    "+04:30": "Asia/Kabul",
    "+05:30": "Asia/Kolkata",
    "+05:45": "Asia/Kathmandu",
    "+06:30": "Asia/Yangon",
    "+08:45": "Australia/Eucla",
    "+09:30": "Australia/Darwin",
}


def at_offset(instants: Any, offset: str) -> Any:
    """A polars column of instants on the clock of an offset such as +05:30. Where no zone has it, they are ISO text."""
    hours, minutes = int(offset[:3]), int(offset[0] + offset[4:])
    if minutes == 0 and -12 <= hours <= 14:
        return instants.dt.convert_time_zone(f"Etc/GMT{-hours:+}")
    walls = instants.dt.convert_time_zone("UTC").dt.replace_time_zone(None).dt.offset_by(f"{60 * hours + minutes}m")
    local = instants.dt.convert_time_zone(_STEADY_ZONES.get(offset, "UTC"))
    if local.dt.replace_time_zone(None).equals(walls):
        return local
    return walls.dt.to_string(f"%Y-%m-%dT%H:%M:%S%.f{offset}")


def bare_name(zone: str | None) -> str | None:
    """A zone's name without the amendments of `with_library_rules`."""
    return zone and _core.zone_name(zone)


@lru_cache(maxsize=64)
def with_library_rules(zone: str, kind: str) -> str:
    """The zone for the core, amended where the library of this kind of table has other rules.

    Each library has its own copy of the rules, of its own age. The stamps were made by that one, and the forecast's
    will be shown by it, so its midnight is the one that counts.
    """
    if "/" not in zone or not _core.is_zone(zone):
        return zone
    ours, theirs = partial(_core_offsets, zone), partial(_library_offsets, zone, kind)
    try:
        theirs(_WEEKS[:1])
    except ValueError:
        # pyarrow holds a zone that it cannot look up, as on Windows, and then has no rules of its own.
        return zone
    changes = _changes(ours)
    probes = np.concatenate([_WEEKS, changes - 1, changes])
    if np.array_equal(ours(probes), theirs(probes)):
        return zone
    bounds = np.unique(np.concatenate([_WEEKS[[0, -1]], changes, _changes(theirs)]))
    starts, ends = bounds[:-1], bounds[1:]
    offsets = theirs(starts)
    differing = np.flatnonzero(offsets != ours(starts))
    return zone + "".join(f";{starts[each]}/{ends[each]}/{offsets[each]}" for each in differing)


def _changes(offsets: Offsets) -> Ints:
    """The first second of each new offset, by bisection."""
    weekly = offsets(_WEEKS)
    weeks = np.flatnonzero(np.diff(weekly))
    before, after = _WEEKS[weeks], _WEEKS[weeks + 1]
    while (after - before > 1).any():
        middle = (before + after) // 2
        is_old = offsets(middle) == weekly[weeks]
        before, after = np.where(is_old, middle, before), np.where(is_old, after, middle)
    return after


def _core_offsets(zone: str, seconds: Ints) -> Ints:
    return np.array(_core.wall_times(zone, (seconds * _SECOND).tolist()), np.int64) // _SECOND - seconds


def _library_offsets(zone: str, kind: str, seconds: Ints) -> Ints:
    backend = frame_class(kind)
    walls: Ints = backend.wall_ticks(backend.from_ticks(seconds * _SECOND, TimeType("datetime", "us", zone)))
    return walls // _SECOND - seconds
