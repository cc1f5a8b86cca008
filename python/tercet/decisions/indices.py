"""Arithmetic on arrays of indices."""

from typing import Any

import numpy as np

from tercet.tables import Floats, Ints


def sums_by(places: Ints, values: Any, count: int) -> Floats:
    """For each of `count` places, the sum of its values."""
    return np.bincount(places, values, count).astype(np.float64, copy=False)


def matches(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Every pair of a place in `wanted` and a place in `keys` that hold the same number, which is never negative."""
    order = np.argsort(keys, kind="stable")
    counts = np.bincount(keys, minlength=wanted.max(initial=0) + 1)
    own = counts[wanted]
    places = np.repeat(np.arange(len(wanted)), own)
    skipped = (counts.cumsum() - counts)[wanted] - (own.cumsum() - own)
    return places, order[np.arange(len(places)) + skipped[places]]
