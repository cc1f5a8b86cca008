"""New rows add to stored ones, repeat them or correct them. Where it is unclear which, they are refused."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.tables.backends.frame import Ints
from tercet.tables.history.rows import Labels, Mask, Rows
from tercet.tables.layout import Layout
from tercet.tables.settings import TableOptions

# A row whose year is mistyped lies this many microseconds from the others, or more.
_NEARLY_A_YEAR = 0.9 * 365 * 86_400e6
# Rows are strays if the leap to them is this many times the time that they cover.
_FAR = 8
# Whole numbers that all lie between these are taken for years.
_YEARS = 1700, 2200
_REPLACE = "and pass replace=True"


class Joined(NamedTuple):
    """The new rows as they now stand, the stored ones that stay, and the reason for each id whose rows are refused."""

    new: Rows
    kept: Rows
    faults: dict[int, str]


def join(stored: Rows, new: Rows, labels: Labels, layout: Layout, options: TableOptions, replace: bool) -> Joined:
    faults = _far_rows(stored, new, layout.grid)
    old_periods, new_periods = row_keys(stored, new, layout.grid)
    if replace:
        return Joined(new, stored.take(~np.isin(old_periods, new_periods)), faults)
    if options.aggregate is None:
        corrected = _corrected(stored, new, old_periods, new_periods, labels, layout)
        return Joined(corrected, stored.take(~np.isin(old_periods, new_periods)), faults)

    old_keys, new_keys = row_keys(stored, new, None)
    # Readings have a stamp each, which names them. Order lines share theirs, so only their values tell them apart.
    has_target = stored.has_any(layout.targets)
    are_lines = options.freq is None or _has_copies(old_keys[has_target]) or _has_copies(new_keys)
    is_met = np.isin(old_keys, new_keys)
    is_line = is_met & np.isin(old_keys, old_keys[has_target & is_met]) & are_lines
    stays, is_repeat, is_unclear = _compared(stored, new, old_keys, new_keys, is_line, layout)
    unclear = (
        "shares its stamp with stored rows, and could add to them or take the place of some: give all rows of that "
        f"{'stamp' if options.freq is None else 'period'}, {_REPLACE}"
    )
    faults |= _faults(new, is_unclear, unclear, layout.grid)
    lost = "falls in a period of which the model holds only the merged value: give all rows of that period, "
    faults |= _faults(new, np.isin(new_periods, old_periods[stored.is_merged]), lost + _REPLACE, layout.grid)
    corrected = _corrected(stored, new, np.where(is_line, -1, old_keys), new_keys, labels, layout)
    return Joined(corrected.take(~is_repeat), stored.take(~is_met | stays), faults)


def row_keys(stored: Rows, new: Rows, grid: _core.Grid | None) -> tuple[Ints, Ints]:
    """For the rows of each, a number that is the same where id and stamp are. With a `grid`, where id and step are."""
    stamps, at = np.unique(np.concatenate([stored.stamps, new.stamps]), return_inverse=True)
    if grid is not None:
        at = np.unique(grid.snapped(stamps), return_inverse=True)[1][at]
    keys = np.concatenate([stored.ids, new.ids]).astype(np.int64) * len(stamps) + at
    return keys[: len(stored)], keys[len(stored) :]


def _has_copies(keys: Ints) -> bool:
    return len(np.unique(keys)) < len(keys)


def _faults(new: Rows, is_faulty: Mask, finding: str, grid: _core.Grid) -> dict[int, str]:
    rows = np.flatnonzero(is_faulty)
    ids, firsts = np.unique(new.ids[rows], return_index=True)
    stamps = map(grid.stamp_text, new.stamps[rows[firsts]].tolist())
    return {id_: f"the row for {stamp} {finding}" for id_, stamp in zip(ids.tolist(), stamps, strict=True)}


def _far_rows(stored: Rows, new: Rows, grid: _core.Grid) -> dict[int, str]:
    """A short stretch of new rows beyond a leap of about a year, unless the stored ones have such gaps."""
    known = np.unique(stored.stamps)
    if grid.step_seconds is not None:
        year, step = _NEARLY_A_YEAR, grid.step_seconds * 1e6
    elif _YEARS[0] <= known[0] and known[-1] <= _YEARS[1]:
        year, step = 1, 1
    else:
        return {}
    stamps = np.union1d(known, new.stamps)
    # A leap is longer than any that the stored rows have, so one stretch holds them all.
    is_leap = np.diff(stamps) >= max(year, _FAR * step, 1.5 * np.diff(known).max(initial=0))
    firsts, lasts = stamps[np.r_[True, is_leap]], stamps[np.r_[is_leap, True]]
    own, leaps = np.searchsorted(lasts, known[0]), firsts[1:] - lasts[:-1]
    is_far = np.insert(leaps, own, 0) >= _FAR * (lasts - firsts + step)
    finding = (
        f"lies far from the others, which run from {grid.stamp_text(firsts[own])} to "
        f"{grid.stamp_text(lasts[own])}: correct its stamp or, if that is right, add rows with a blank target for "
        "the time between"
    )
    return _faults(new, is_far[np.searchsorted(lasts, new.stamps)], finding, grid)


def _corrected(stored: Rows, new: Rows, old_keys: Ints, new_keys: Ints, labels: Labels, layout: Layout) -> Rows:
    """The new rows, with the values of the stored ones that they repeat in place of their blanks."""
    met = np.flatnonzero(np.isin(old_keys, new_keys))
    met = met[np.argsort(old_keys[met])]
    rows = np.flatnonzero(np.isin(new_keys, old_keys[met]))
    earlier = met[np.searchsorted(old_keys[met], new_keys[rows])]
    columns, is_valued = {}, np.zeros(len(rows), bool)
    for name, given in new.columns.items():
        values = columns[name] = given.astype(np.float64)
        is_blank = np.isnan(values[rows])
        if name not in labels:
            is_blank |= _stand_for_blanks(stored, new, rows, name, name in layout.targets)
        is_kept = is_blank & ~np.isnan(stored.columns[name][earlier])
        values[rows[is_kept]] = stored.columns[name][earlier[is_kept]]
        is_valued |= ~is_blank & (name in layout.targets)
    if layout.exclude is not None:
        # An excluded value comes back only with a new one.
        flags = columns[layout.exclude]
        flags[rows] = np.maximum(flags[rows], stored.columns[layout.exclude][earlier] * ~is_valued)
    return Rows(new.ids, new.stamps, new.is_merged, columns)


def _stand_for_blanks(stored: Rows, new: Rows, rows: Ints, name: str, is_target: bool) -> Mask:
    """Which of some new `rows` hold a code such as -999 in a column."""
    values, found = new.columns[name].astype(np.float64), np.zeros(len(new), bool)
    for id_ in np.unique(new.ids[rows][_core.are_codes(values[rows])]):
        earlier, own = stored.columns[name][stored.ids == id_], new.ids == id_
        found[own] = np.isnan(_core.without_codes(np.concatenate([earlier, values[own]]), is_target)[len(earlier) :])
    return found[rows]


def _compared(
    stored: Rows, new: Rows, old_keys: Ints, new_keys: Ints, is_line: Mask, layout: Layout
) -> tuple[Mask, Mask, Mask]:
    """At the stamps of the stored rows that `is_line` marks: those that stay, the new repeats, and the unclear rows.

    New rows that hold all the lines of a stamp are that stamp again. Rows that hold none are late lines, unless they
    are just as many, as corrections would be. Rows that hold nothing else are repeats, unless lines can be alike.
    """
    old, rows = np.flatnonzero(is_line), np.flatnonzero(np.isin(new_keys, old_keys[is_line]))
    stays, is_repeat, is_unclear = np.zeros(len(stored), bool), np.zeros(len(new), bool), np.zeros(len(new), bool)
    if not len(rows):
        return stays, is_repeat, is_unclear
    keys, at = np.unique(np.concatenate([old_keys[old], new_keys[rows]]), return_inverse=True)
    lines = _line_numbers(at, [np.concatenate([stored.columns[y][old], new.columns[y][rows]]) for y in layout.targets])
    sides = slice(len(old)), slice(len(old), None)
    (before, after), stamp_of = (np.bincount(at[side], minlength=len(keys)) for side in sides), np.zeros_like(lines)
    stamp_of[lines] = at
    in_both = np.minimum(*(np.bincount(lines[side], minlength=len(lines)) for side in sides))
    shared = np.bincount(stamp_of, in_both, len(keys))

    is_resent, is_late = shared == before, (shared == 0) & (before != after)
    is_part = (shared == after) & ~is_resent
    if is_part.any() and _has_copies(_line_numbers(old_keys, [stored.columns[name] for name in layout.targets])):
        is_part[:] = False
    stays[old] = ~is_resent[at[sides[0]]]
    is_repeat[rows], is_unclear[rows] = is_part[at[sides[1]]], ~(is_resent | is_late | is_part)[at[sides[1]]]
    return stays, is_repeat, is_unclear


def _line_numbers(keys: Ints, columns: list[NDArray[Any]]) -> Ints:
    """A number for each row, which is the same where the key and the values are."""
    for column in columns:
        keys = np.unique(keys, return_inverse=True)[1] * len(keys) + np.unique(column, return_inverse=True)[1]
    return np.unique(keys, return_inverse=True)[1]
