"""The ids of a table's series: sorted, named for the core, and matched between tables."""

import datetime
import numbers
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import FormatError
from tercet.tables.backends.frame import Frame, Ints
from tercet.tables.cells import as_number, value_text

NO_SERIES = np.iinfo(np.uint32).max
# The core splits a name here to print it.
_SEPARATOR = "\x1f"
_MISSING = "(blank)"


@dataclass(frozen=True)
class Ids:
    """For each id column, its value in each series, in sorted order. With no id column there is one series."""

    values: tuple[list[Any], ...]
    # The same values in the table's own type, while the kind of table is the same.
    native: tuple[Any, ...] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def names(self) -> list[str]:
        """Each id as text."""
        return _join([_texts(column) for column in self.values]) if self.values else [""]

    def loose_names(self) -> list[str]:
        """Text that is the same for any two ids that `match` could pair."""
        return _join([_loose_texts(column) for column in self.values])

    def to_json(self) -> list[list[Any]]:
        """Plain values, ready for `json.dumps`. Ids that JSON has no type for become text."""
        plain = (str, int, float, type(None))
        return [[each if isinstance(each, plain) else value_text(each) for each in column] for column in self.values]

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        def is_column(column: Any) -> bool:
            plain = isinstance(column, list) and all(isinstance(each, str | int | float | None) for each in column)
            return plain and len(column) == len(saved[0])

        if not isinstance(saved, list) or not all(map(is_column, saved)):
            raise FormatError("the saved ids are damaged: fit again")
        return cls(tuple(saved))

    def columns(self, indices: Ints, frame: Any) -> list[Any]:
        """The ids at `indices`, as columns for a table of the kind of `frame`."""
        native = self.native or [frame.from_values(_one_type(column)) for column in self.values]
        return [frame.take(column, indices) for column in native]

    def match(self, frame: Frame, names: tuple[str, ...]) -> NDArray[np.uint32]:
        """The id of each row of another table, or `NO_SERIES`. Ids match by value, whatever their type."""
        theirs, codes = read_ids(frame, names)
        own, other = [], []
        for mine, given in zip(self.values, theirs.values, strict=True):
            alike = _is_text(mine) == _is_text(given)
            own.append(_texts(mine) if alike else _loose_texts(mine))
            other.append(_texts(given) if alike else _loose_texts(given))
        places = {name: place for place, name in enumerate(_join(own))}
        return np.array([places.get(name, NO_SERIES) for name in _join(other)], np.uint32)[codes]


def read_ids(frame: Frame, names: tuple[str, ...]) -> tuple[Ids, NDArray[np.uint32]]:
    """The sorted ids, and each row's place among them. A blank is an id like any other, and comes last."""
    if lone := _lone_id(frame, names):
        return lone, np.zeros(frame.rows, np.uint32)
    columns = [frame.distinct(name) for name in names]
    heads = _run_starts([codes for codes, _ in columns])
    places, count = np.zeros(1, np.uint32), 1
    for codes, values in columns:
        ranks, distinct = _ranks(values)
        own = ranks.astype(np.uint32)[codes[heads]]
        keys = own if count == 1 else places.astype(np.int64) * distinct + own
        places, count = _renumber(keys, count * distinct)
    rows = np.zeros(count, np.uint32)
    rows[places] = np.arange(frame.rows, dtype=np.uint32) if isinstance(heads, slice) else heads
    found = tuple(list(map([*values, None].__getitem__, codes[rows].tolist())) for codes, values in columns)
    ids = Ids(found, tuple(frame.take(frame.column(name), rows) for name in names))
    return ids, places if isinstance(heads, slice) else np.repeat(places, np.diff(heads, append=frame.rows))


def _run_starts(columns: list[Any]) -> Any:
    """Where ids come in runs, the first row of each, which alone need be sorted. Else a slice of all rows."""
    changes = np.ones(len(columns[0]), bool)
    changes[1:] = np.logical_or.reduce([codes[1:] != codes[:-1] for codes in columns])
    return np.flatnonzero(changes) if 2 * np.count_nonzero(changes) < len(changes) else slice(None)


def _lone_id(frame: Frame, names: tuple[str, ...]) -> Ids | None:
    """The id of a table that has just one, which is much quicker to see than to look up."""
    columns = [frame.column(name) for name in names]
    native = tuple(column[:1] for column in columns)
    for name, column, first in zip(names, columns, native, strict=True):
        if frame.content(name) == "other" or not (first.equals(column[-1:]) and column[1:].equals(column[:-1])):
            return None
    values = tuple(frame.first_values(first, 1) for first in native)
    return Ids(values, native) if all(value and isinstance(value[0], str | int) for value in values) else None


def _ranks(values: list[Any]) -> tuple[Ints, int]:
    """The rank of each value and then of the blank, and how many ranks there are."""
    kinds = set(map(type, values))
    if len(kinds) > 1 or not all(issubclass(kind, str | numbers.Number | datetime.date) for kind in kinds):
        # In a column of mixed types, 7 and "7" are one id.
        texts = _texts(values)
        order = {text: rank for rank, text in enumerate(sorted(set(texts)))}
        return np.array([*(order[text] for text in texts), len(order)]), len(order) + 1
    ranks = np.full(len(values) + 1, len(values))
    ranks[sorted(range(len(values)), key=values.__getitem__)] = np.arange(len(values))
    return ranks, len(values) + 1


def _renumber(keys: NDArray[Any], bound: int) -> tuple[NDArray[np.uint32], int]:
    """Keys below `bound` as their ranks among the keys that occur, and how many do."""
    if bound > 4 * len(keys) + 1024:
        distinct, ranks = np.unique(keys, return_inverse=True)
        return ranks.astype(np.uint32), len(distinct)
    used = np.zeros(bound, bool)
    used[keys] = True
    count = int(used.sum())
    return (keys if used[:count].all() else (np.cumsum(used) - 1)[keys]).astype(np.uint32, copy=False), count


def _texts(values: list[Any]) -> list[str]:
    return [_MISSING if value is None else value_text(value) for value in values]


def _loose_texts(values: list[Any]) -> list[str]:
    """Text in which "007" is 7, for comparing a column of text with one of numbers."""
    texts = _texts(values)
    return [text if len(text) > 15 or (number := as_number(text)) is None else value_text(number) for text in texts]


def _is_text(values: list[Any]) -> bool:
    return any(isinstance(value, str) for value in values[:2])


def _one_type(values: list[Any]) -> list[Any]:
    kinds = set(map(type, values)) - {type(None)}
    fits = kinds != {int} or all(abs(value or 0) < 2**63 for value in values)
    return _texts(values) if len(kinds) > 1 or not fits or (kinds == {str} and None not in values) else values


def _join(columns: list[list[str]]) -> list[str]:
    return columns[0] if len(columns) == 1 else list(map(_SEPARATOR.join, zip(*columns, strict=True)))
