"""The ids of a table's series: sorted, named for the core, and matched between tables."""

import datetime
import numbers
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tercet.errors import FormatError
from tercet.tables.backends.frame import Column, Frame, Ints
from tercet.tables.cells import loose_text, value_text, value_texts

NO_SERIES = np.iinfo(np.uint32).max
# The core splits a name here to print it.
_SEPARATOR = "\x1f"
_MISSING = "(blank)"
_PLAIN = str | int | float | None


@dataclass(frozen=True)
class Ids:
    """For each id column, its value in each series, in sorted order. With no id column there is one series."""

    values: tuple[list[Any], ...]
    # The same values in the table's own type, while the kind of table is the same.
    native: tuple[Any, ...] | None = field(default=None, compare=False, repr=False)
    # For each attribute column, its value in each series; None where it has none.
    attributes: dict[str, list[Any]] = field(default_factory=dict, compare=False, repr=False)
    native_attributes: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def names(self) -> list[str]:
        """Each id as text."""
        return _join([_texts(column) for column in self.values]) if self.values else [""]

    def loose_names(self) -> list[str]:
        """Text that is the same for any two ids that `places_of` could pair."""
        return _join([_loose_texts(column) for column in self.values])

    def count_named(self) -> int:
        """How many ids are not blank all through."""
        return len(self.names) - all(column[-1:] == [None] for column in self.values)

    def key(self, place: int) -> tuple[Any, ...]:
        """One id's value in each id column."""
        return tuple(column[place] for column in self.values)

    def described(self, names: tuple[str, ...]) -> dict[str, list[Any]]:
        """Each id's value in the id columns, which have these names, and in the attributes."""
        return dict(zip(names, self.values, strict=True)) | self.attributes

    def to_json(self) -> dict[str, Any]:
        """Plain values, ready for `json.dumps`. Those that JSON has no type for become text."""
        attributes = {name: _plain(column) for name, column in self.attributes.items()}
        return {"ids": [_plain(column) for column in self.values], "attributes": attributes}

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        """Format version 1 has no attributes."""
        values, attributes = saved["ids"], saved.get("attributes", {})

        def is_column(column: Any) -> bool:
            plain = isinstance(column, list) and all(isinstance(each, _PLAIN) for each in column)
            return plain and len(column) == (len(values[0]) if values else 1)

        if not isinstance(values, list) or not all(map(is_column, [*values, *dict.values(attributes)])):
            raise FormatError("the saved ids are damaged: fit again")
        return cls(tuple(values), attributes=attributes)

    def columns(self, indices: Ints, frame: Any) -> list[Any]:
        """The ids at `indices`, as columns for a table of the kind of `frame`."""
        native = self.native or [native_column(column, frame) for column in self.values]
        return [frame.take(column, indices) for column in native]

    def places_of(self, others: "Ids") -> list[int | None]:
        """The place among these of each of some other ids. Ids match by value, whatever their type."""
        if others is self or not self.values:
            return list(range(len(self.names)))
        if all(_is_text(mine) == _is_text(given) for mine, given in zip(self.values, others.values, strict=True)):
            own, other = self.names, others.names
        else:
            pairs = list(zip(self.values, others.values, strict=True))
            spell = [_texts if _is_text(mine) == _is_text(given) else _loose_texts for mine, given in pairs]
            own, other = (_join([how(pair[side]) for how, pair in zip(spell, pairs, strict=True)]) for side in (0, 1))
        if own == other:
            return list(range(len(own)))
        return list(map({name: place for place, name in enumerate(own)}.get, other))

    def strangers(self, others: "Ids") -> list[str]:
        """Those of some other ids that are not among these, as text."""
        places = self.places_of(others)[: others.count_named()]
        pairs = zip(others.names, places, strict=False)
        return [name.replace(_SEPARATOR, ", ") for name, place in pairs if place is None]

    def joined(self, others: "Ids") -> tuple["Ids", NDArray[np.uint32]]:
        """These ids and any new ones of `others`, sorted; and the place of each of `others`, and then of no id."""
        places = self.places_of(others)
        new = [index for index, place in enumerate(places) if place is None]
        if not new:
            return self, np.array([*places, NO_SERIES], np.uint32)
        columns = [
            mine + _like([given[index] for index in new], mine)
            for mine, given in zip(self.values, others.values, strict=True)
        ]
        order = np.lexsort([_ranks_of_each(column) for column in reversed(columns)])
        moved_to, fresh = np.argsort(order), iter(range(len(self.names), len(order)))
        found = [moved_to[next(fresh) if place is None else place] for place in places]
        ids = Ids(tuple([column[index] for index in order.tolist()] for column in columns))
        return ids, np.array([*found, NO_SERIES], np.uint32)


def native_column(values: list[Any], frame: Any) -> Any:
    """Ids or attributes as a column for a table of the kind of `frame`."""
    return frame.from_values(_one_type(values))


def read_ids(frame: Frame, names: tuple[str, ...]) -> tuple[Ids, NDArray[np.uint32]]:
    """The sorted ids, and each row's place among them. A blank is an id like any other, and comes last."""
    columns = [frame.column(name) for name in names]
    if lone := _lone_id(columns):
        return lone, np.zeros(frame.rows, np.uint32)
    heads, head_codes = _common_runs(columns, frame.rows)
    places, count = np.zeros(1, np.uint32), 1
    for codes, column in zip(head_codes, columns, strict=True):
        ranks, distinct = _ranks(column.runs.values)
        own = ranks.astype(np.uint32)[codes]
        keys = own if count == 1 else places.astype(np.int64) * distinct + own
        places, count = _renumber(keys, count * distinct)
    # One run of each id.
    runs = np.zeros(count, np.uint32)
    runs[places] = np.arange(len(places), dtype=np.uint32)
    values = tuple(
        list(map([*column.runs.values, None].__getitem__, codes[runs].tolist()))
        for codes, column in zip(head_codes, columns, strict=True)
    )
    ids = Ids(values, tuple(column.take(runs if heads is None else heads[runs]) for column in columns))
    return ids, places if heads is None else np.repeat(places, np.diff(heads, append=frame.rows))


def _common_runs(columns: list[Column], rows: int) -> tuple[Ints | None, list[NDArray[Any]]]:
    """The first row of each run of one id, or None for all rows; and each column's codes in those rows."""
    starts = [column.runs.starts for column in columns if column.runs.starts is not None]
    if len(starts) < len(columns):
        return None, [column.distinct()[0] for column in columns]
    if len(columns) == 1:
        return starts[0], [columns[0].runs.codes]
    is_head = np.zeros(rows, bool)
    for own in starts:
        is_head[own] = True
    heads = np.flatnonzero(is_head)
    return heads, [
        column.runs.codes[np.searchsorted(own, heads, "right") - 1] for own, column in zip(starts, columns, strict=True)
    ]


def _lone_id(columns: list[Column]) -> Ids | None:
    """The id of a table that has just one, which is much quicker to see than to look up."""
    firsts = tuple(column.native[:1] for column in columns)
    for column, first in zip(columns, firsts, strict=True):
        native = column.native
        if column.content == "other" or not (first.equals(native[-1:]) and native[1:].equals(native[:-1])):
            return None
    values = tuple(column.library.to_list(first) for column, first in zip(columns, firsts, strict=True))
    return Ids(values, firsts) if all(value and isinstance(value[0], str | int) for value in values) else None


def _ranks_of_each(values: list[Any]) -> Ints:
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    ranks = dict(zip([*distinct, None], _ranks(distinct)[0].tolist(), strict=True))
    return np.array([ranks[value] for value in values])


def _like(values: list[Any], models: list[Any]) -> list[Any]:
    """New ids in the type of the earlier ones, where they can have it."""
    if _is_text(models):
        return [None if value is None else value_text(value) for value in values]
    if not isinstance(models[0], int) or isinstance(models[0], bool):
        return values
    texts = _loose_texts(values)
    return [
        int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else value for text, value in zip(texts, values, strict=True)
    ]


def _plain(values: list[Any]) -> list[Any]:
    return [each if isinstance(each, _PLAIN) else value_text(each) for each in values]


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
    return value_texts([_MISSING if value is None else value for value in values] if None in values else values)


def _loose_texts(values: list[Any]) -> list[str]:
    return list(map(loose_text, _texts(values)))


def _is_text(values: list[Any]) -> bool:
    return any(isinstance(value, str) for value in values[:2])


def _one_type(values: list[Any]) -> list[Any]:
    kinds = set(map(type, values)) - {type(None)}
    fits = kinds != {int} or all(abs(value or 0) < 2**63 for value in values)
    if len(kinds) > 1 or not fits or kinds == {str}:
        return [None if value is None else value_text(value) for value in values]
    return values


def _join(columns: list[list[str]]) -> list[str]:
    return columns[0] if len(columns) == 1 else list(map(_SEPARATOR.join, zip(*columns, strict=True)))
