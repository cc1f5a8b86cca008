"""The table in parsed JSON. Services wrap it in notes, and cut it into parts: one for each page or series.

Every part is found. Those with the same columns are stacked, notes are passed over, and any other data is an error.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, Self

from tercet.errors import DataError, OptionError
from tercet.io import layout
from tercet.io.formats.json_columns import Builder, Columns, texts
from tercet.options import listed

_TIME_NAME = re.compile(r"(?i)ds|t|ts|step|period|year|month|week|day|date|time|date.?time|timestamps?")
_EPOCH = re.compile(r"1\d{9}(\d{3})?(\.\d+)?")
# These tell pages apart, and say nothing of their rows.
_PAGING = re.compile(
    r"(?i)(^|[._])(pag(e|ing|ination)|per.?page|offset|limit|skip|cursor|next|prev|links?\b|has.?more|(count|total)$)"
)
# So many numbers or times in a list of their own may be a place or a range.
_FEW_NUMBERS = 4
_GLANCE = 5
_LONGEST_FIGURE = 100

Notes = tuple[dict[str, Any], ...]


class _Kind(NamedTuple):
    names: frozenset[str]
    has_times: bool
    has_values: bool
    """Whether it has figures beside its first column of times."""

    @classmethod
    def of(cls, columns: Columns) -> Self:
        time = next((name for name, cells in columns.items() if _are_times(name, cells)), None)
        has_values = any(_has_figures(cells) for name, cells in columns.items() if name != time)
        return cls(frozenset(columns), time is not None, has_values)

    @property
    def has_figures(self) -> bool:
        return self.has_times or self.has_values

    @property
    def is_series(self) -> bool:
        return self.has_times and self.has_values


@dataclass
class _Part:
    """Some rows, the keys that lead to them, and the plain values of each object on that way."""

    columns: Columns
    path: tuple[str, ...]
    notes: Notes

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def keys(self) -> tuple[str, ...]:
        """Those that choose it. A lone list has its key for its name."""
        return (*self.path, *self.columns) if self.notes and len(self.columns) == 1 else self.path

    @cached_property
    def kind(self) -> _Kind:
        return _Kind.of(self.columns)


def table(value: Any, key: str | None, builder: Builder) -> Columns:
    """`key` chooses the parts that lie under it."""
    parts = [part for part in _Finder(builder).parts(value, (), ()) if len(part)]
    if key is not None and (keys := list(dict.fromkeys(chain.from_iterable(part.keys for part in parts)))):
        if key not in keys:
            raise OptionError(f"the JSON has no table under the key {key!r}: choose from {listed(keys)}")
        parts = [part for part in parts if key in part.keys]
    if not parts:
        return {}
    groups: dict[_Kind, list[_Part]] = {}
    for part in parts:
        groups.setdefault(part.kind, []).append(part)
    main = max(groups.values(), key=_rank)
    same = {kind for kind, group in groups.items() if group is main or _continues(group[0], main[0])}
    others = [group for kind, group in groups.items() if kind not in same and _is_data(group, main)]
    if others:
        places = listed(
            ["/".join(dict.fromkeys(group[0].keys)) or ", ".join(group[0].columns) for group in (main, *others)]
        )
        raise DataError(
            f"the JSON holds tables of different columns or lengths ({places}): choose one by its key with sheet=, "
            "or save each in its own file"
        )
    return _stacked([part for part in parts if part.kind in same], builder)


class _Finder:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def parts(self, value: Any, path: tuple[str, ...], notes: Notes) -> list[_Part]:
        if not value or not isinstance(value, dict | list):
            return []
        return self._in_list(value, path, notes) if isinstance(value, list) else self._in_object(value, path, notes)

    def _in_list(self, items: list[Any], path: tuple[str, ...], notes: Notes) -> list[_Part]:
        kinds = set(map(type, items))
        if not kinds & {dict, list}:
            return [_Part({"y": items}, path, notes)]
        if kinds == {list} and _are_rows(items):
            return [_Part(self._builder.from_rows(items, None), path, notes)]
        if kinds == {dict} and _is_flat(chain.from_iterable(map(dict.values, items))):
            return [_Part(self._builder.from_records(items), path, notes)]
        found, records = [], []
        for item in items:
            nested = [] if type(item) is dict and _is_record(item) else self.parts(item, path, notes)
            if type(item) is dict and not _wraps(item, nested):
                records.append(item)
            else:
                found += nested
        return [*found, _Part(self._builder.from_records(records), path, notes)] if records else found

    def _in_object(self, value: dict[str, Any], path: tuple[str, ...], notes: Notes) -> list[_Part]:
        columns, rest = self._own_table(value)
        plain: dict[str, Any] = {}
        notes = (*notes, plain)
        found = [_Part(columns, path, notes)] if columns else []
        for key, inner in rest.items():
            nested = self.parts(inner, (*path, key), notes)
            if not nested and not isinstance(inner, list):
                plain[key] = inner
            found += nested
        return found

    def _own_table(self, value: dict[str, Any]) -> tuple[Columns, dict[str, Any]]:
        """The columns that an object's entries are, and its other entries."""
        names, rows, entries = value.get("columns"), value.get("data"), list(value.values())
        if isinstance(names, list) and isinstance(rows, list) and set(map(type, rows)) == {list}:
            columns = _with_index(value.get("index"), self._builder.from_rows(rows, texts(names)))
            return columns, _without(value, {"columns", "data", "index"})
        are_columns = all(type(entry) is dict and _are_stamps(entry) and _is_flat(entry.values()) for entry in entries)
        # Where columns are numbered too, the rows are the more numerous.
        if _are_stamps(value) and not (are_columns and "0" in value and len(entries[0]) > len(entries)):
            columns = self._row_each(entries)
            return (_with_index(list(value), columns), {}) if columns else ({}, value)
        if are_columns:
            index = list(dict.fromkeys(chain.from_iterable(entries)))
            self._builder.reserve(len(index), len(entries))
            return _with_index(index, {name: list(map(entry.get, index)) for name, entry in value.items()}), {}
        lists = {name: entry for name, entry in value.items() if type(entry) is list and entry and _is_flat(entry)}
        # Lists of several lengths are series of their own, but for those that go with a list of times.
        lengths = set(map(len, lists.values()))
        if len(lengths) > 1:
            lengths = {len(cells) for name, cells in lists.items() if _are_times(name, cells)}
        columns = {name: cells for name, cells in lists.items() if len(cells) == max(lengths, default=0)}
        self._builder.reserve(max(lengths, default=0), len(columns))
        return columns, _without(value, columns)

    def _row_each(self, entries: list[Any]) -> Columns:
        """The rows under keys that are dates or row numbers. There are none if the keys name series or pages."""
        if _is_flat(entries):
            return {"y": entries}
        if all(type(entry) is list for entry in entries):
            return self._builder.from_rows(entries, None) if _are_rows(entries) else {}
        if all(entry is None or (type(entry) is dict and _is_record(entry)) for entry in entries):
            return self._builder.from_records([entry or {} for entry in entries])
        return {}


def _is_record(value: dict[str, Any]) -> bool:
    """Whether no rows lie in an object, at any depth."""
    return _is_flat(value.values()) or all(
        _is_record(cell) and not _are_stamps(cell) if type(cell) is dict else type(cell) is not list or _is_remark(cell)
        for cell in value.values()
    )


def _is_remark(items: list[Any]) -> bool:
    return _is_flat(items) and not _has_figures(items)


def _without(value: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: entry for key, entry in value.items() if key not in keys} if keys else value


def _is_flat(cells: Iterable[Any]) -> bool:
    return {dict, list}.isdisjoint(map(type, cells))


def _are_rows(lists: list[list[Any]]) -> bool:
    """A row has some plain cell, where a page has only records or rows."""
    return any(lists) and all(not row or not {dict, list}.issuperset(map(type, row)) for row in lists)


def _are_stamps(keys: dict[str, Any]) -> bool:
    return bool(keys) and all(map(layout.is_figure, keys))


def _first_texts(cells: list[Any]) -> list[str]:
    return [
        cell for cell in islice(filter(None, cells), _GLANCE) if isinstance(cell, str) and len(cell) < _LONGEST_FIGURE
    ]


def _has_figures(cells: list[Any]) -> bool:
    return any(map(layout.is_figure, _first_texts(cells)))


def _are_times(name: str, cells: list[Any]) -> bool:
    is_named = _TIME_NAME.fullmatch(name)
    return any(
        layout.is_figure(cell) if is_named else layout.is_date(cell) or _EPOCH.fullmatch(cell)
        for cell in _first_texts(cells)[:1]
    )


def _wraps(record: dict[str, Any], nested: list[_Part]) -> bool:
    """Whether an object stands for the rows inside it. A row of its own has a time and a value, and perhaps remarks."""
    nested = [part for part in nested if part.kind.has_figures]
    if not nested or any(part.kind.is_series or len(part) > 2 * _FEW_NUMBERS for part in nested):
        return bool(nested)
    return not _Kind.of({name: [cell] for name, cell in _leaves(record)}).is_series


def _leaves(value: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, cell in value.items():
        yield from _leaves(cell) if type(cell) is dict else [(key, cell)]


def _with_index(index: Any, columns: Columns) -> Columns:
    """Row numbers are left out, as in any other file."""
    if not isinstance(index, list) or any(len(values) != len(index) for values in columns.values()):
        return columns
    return columns if index[:1] in (["0"], ["1"]) else {"index": index} | columns


def _rank(group: list[_Part]) -> tuple[bool, bool, int]:
    kind, rows = group[0].kind, sum(map(len, group))
    return rows > 1 and kind.has_times, kind.has_figures, rows * len(kind.names)


def _continues(part: _Part, main: _Part) -> bool:
    """Records may leave a key out, so a page or a series may have some columns more or fewer."""
    fewer, more = sorted((part.kind.names, main.kind.names), key=len)
    if part.path == main.path:
        return not fewer.isdisjoint(more)
    return len(fewer) > 1 and fewer <= more and part.kind.has_times == main.kind.has_times and part.kind.has_figures


def _is_data(group: list[_Part], main: list[_Part]) -> bool:
    """Notes, such as lists of links, fields or coordinates, are short, or have no times where the table has."""
    kind, longest = group[0].kind, max(map(len, group))
    if not kind.has_figures:
        return False
    if longest >= sum(map(len, main)) and not main[0].kind.has_times:
        return True
    if kind.is_series:
        # One record beside the rows, under no key of its own, tells of the page and when it was made.
        return longest > 1 or group[0].path != main[0].path
    if len(kind.names) == 1 or kind.has_times:
        return longest > _FEW_NUMBERS
    return longest > 1 and not main[0].kind.has_times


def _stacked(parts: list[_Part], builder: Builder) -> Columns:
    if len(parts) == 1:
        return parts[0].columns
    lengths, labels = list(map(len, parts)), _labels(parts, builder)
    names = dict.fromkeys(chain.from_iterable(part.columns for part in parts))
    builder.reserve(sum(lengths), len(labels) + len(names))
    columns: Columns = {}
    for name, cells in labels.items():
        while name in names or name in columns:
            name += "_"
        columns[name] = list(chain.from_iterable(map(repeat, cells, lengths)))
    for name in names:
        pieces = (part.columns.get(name) or repeat(None, length) for part, length in zip(parts, lengths, strict=True))
        columns[name] = list(chain.from_iterable(pieces))
    return columns


def _labels(parts: list[_Part], builder: Builder) -> Columns:
    """What differs between the parts, with a value for each: their keys, and the values that stand beside them."""
    labels: Columns = {}
    if len({part.path for part in parts}) > 1:
        shared = set(parts[0].path).intersection(*(part.path for part in parts))
        labels["unique_id"] = ["/".join(key for key in part.path if key not in shared) for part in parts]
    for depth in range(max(len(part.notes) for part in parts)):
        objects = [part.notes[depth] if depth < len(part.notes) else {} for part in parts]
        if all(each is objects[0] for each in objects):
            continue
        builder.reserve(len(objects), max(map(len, objects)))
        for name, values in builder.from_records(objects).items():
            if len(set(cells := texts(values))) > 1 and not _PAGING.search(name):
                while name in labels:
                    name += "_"
                labels[name] = cells
    return labels
