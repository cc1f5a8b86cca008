"""Where absent rows are zeros: whether a series that an update lacks has sold nothing, or has yet to report.

Its silence counts as zeros if it has been silent for as long before, and so has each group that it is in, such as its
store. Otherwise it stays as it was until an update has rows of it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tercet.tables.backends.frame import Ints
from tercet.tables.history.rows import Mask, Rows
from tercet.tables.layout import Layout

_DAY = 86_400_000_000
# Rows at fewer steps do not show whether a series is ever silent.
_TELLING_STEPS = 5


def late_ids(
    rows: Rows, new: Rows, reported: Ints, groupings: Sequence[Sequence[Any]], layout: Layout
) -> dict[int, int]:
    """The stamp up to which each late id has reported.

    Args:
        rows, new: All rows that have a target, and those of them that the update has.
        reported: For each id, the stamp up to which it had reported before.
        groupings: Each id's value in each column that groups them.
    """
    reported = reported.copy()
    reported[new.ids] = np.maximum(reported[new.ids], new.stamps.max(initial=reported.min()))
    if (reported == rows.stamps.max()).all():
        return {}
    # Only steps at which the table has any rows count, so that a day on which all are shut is no silence.
    steps, at = np.unique(_steps(rows.stamps, layout), return_inverse=True)
    heard = np.searchsorted(steps, _steps(reported, layout), "right") - 1
    is_late = np.zeros(len(reported), bool)
    for values in (range(len(reported)), *groupings):
        places: dict[Any, int] = {}
        groups = np.array([places.setdefault(value, len(places)) for value in values])
        is_late |= _is_unusually_silent(groups, heard, rows.ids, at, len(steps))[groups]
    return {id_: int(reported[id_]) for id_ in np.flatnonzero(is_late).tolist()}


def _steps(stamps: Ints, layout: Layout) -> Ints:
    """Weeks and months are told by their days, since a store can be late within one."""
    return stamps // _DAY if (layout.grid.step_seconds or 0) * 1e6 > _DAY else layout.grid.snapped(stamps)


def _is_unusually_silent(groups: Ints, heard: Ints, ids: Any, at: Ints, steps: int) -> Mask:
    """For each group. `groups` and the last step `heard` are for each id, and `ids` and `at` for each row."""
    last_heard = np.full(groups.max() + 1, -1)
    np.maximum.at(last_heard, groups, heard)
    silence = steps - 1 - last_heard
    of_row = groups[ids]
    group, step = np.divmod(np.unique((of_row * steps + at)[silence[of_row] > 0]), steps)
    is_last = np.diff(group, append=-1) != 0
    longest = np.zeros_like(silence)
    np.maximum.at(longest, group, np.where(is_last, last_heard[group] + 1, np.roll(step, -1)) - step - 1)
    found: Mask = (silence > longest) & (np.bincount(group, minlength=len(silence)) >= _TELLING_STEPS)
    return found
